//! What Kafka leaves out of its answers, with no error, must not pass for an exact lag or for OK.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::clinic::{Clinic, Door};
use crate::support::server::eventually;
use crate::support::{Client, LAGPROBE, Lab, Mechanism, Outcome, partitions};

const CLINIC: &str = "localhost:19600";

/// Runs `check`, and asserts its exit status and a fact of its output.
#[track_caller]
fn check(client: &Client, flags: &str, status: i32, fact: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, client.properties()).unwrap();
    let mut check = Command::new(LAGPROBE);
    check.args(["check", "--timeout", "1m", "-F"]).arg(file.path()).args(flags.split(' '));
    let output = check.output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(status) && said.contains(fact), "{flags}: {said}");
}

fn total(outcome: &Outcome, group: &str) -> Value {
    json!([outcome.group(group)["lag"], outcome.group(group)["lag_exact"]])
}

#[test]
#[ignore = "needs the lab"]
fn a_partition_that_was_added_under_a_consumer_counts_once_it_holds_records() {
    let clinic = Clinic::shared();
    let client = clinic.client(Door::Open);
    clinic.create_topic("grown", "");
    clinic.run("fill grown 10; commit grown-idle grown 10; commit grown-live grown 10");
    clinic.run(&format!(
        "join grown-live classic grown;
         kafka-topics.sh --bootstrap-server {CLINIC} --alter --topic grown --partitions 2;
         await-partitions grown 2"
    ));
    let groups = ["grown-idle", "grown-live"];
    for group in groups {
        let outcome = client.lag(&["-g", group]);
        assert_eq!(partitions(outcome.group(group)).len(), 2, "{outcome}");
        assert_eq!(total(&outcome, group), json!([0, true]), "{outcome}");
        check(&client, &format!("-g {group} --crit-lag 1"), 0, "OK");
    }

    clinic.run("fill grown 0 5000");
    for group in groups {
        let outcome = client.lag(&["-g", group]);
        outcome.assert_coverage("complete", 0).assert_finding("partition-unread");
        assert_eq!(total(&outcome, group), json!([0, false]), "{outcome}");
        check(&client, &format!("-g {group} --crit-lag 5000"), 3, "between 0 and 5000");
        check(&client, &format!("-g {group} --crit-lag 5001"), 0, "partition-unread");
        check(&client, &format!("-g {group} --crit-lag 1 --ignore partition-unread"), 0, "OK");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_deny_acl_shows_through_another_group_and_through_history() {
    let clinic = Clinic::shared();
    let acl = |rule: &str| {
        clinic.run(&format!(
            "kafka-acls.sh --bootstrap-server {CLINIC} --add --operation Describe {rule}"
        ));
    };
    let client = clinic.client(Door::Sasl).login(Mechanism::Plain, "u9");
    clinic.create_topic("deny-open", "");
    clinic.create_topic("deny-secret", "");
    clinic.run(
        "fill deny-open 10; fill deny-secret 5000; commit deny-idle deny-open 9; commit deny-idle deny-secret 0;
         join deny-live classic deny-secret",
    );
    // The broker learns of an ACL a moment after the controller has stored it.
    let await_access = |is_allowed| {
        eventually(|| {
            let outcome = client.lag(&["-g", "deny-idle", "-t", "deny-secret"]);
            if (outcome.status == 0) == is_allowed { Ok(()) } else { Err(outcome.to_string()) }
        })
    };
    acl("--allow-principal User:u9 --topic * --group *");
    await_access(true);
    let directory = tempfile::tempdir().unwrap();
    let flags =
        format!("-g deny-idle --crit-lag 100 --state {}", directory.path().join("state").display());
    check(&client, &flags, 2, "lag of 5001");

    acl("--deny-principal User:u9 --topic deny-secret");
    await_access(false);
    let outcome = client.lag(&["-g", "deny-idle", "-g", "deny-live"]);
    outcome.assert_finding("topics-may-be-hidden");
    assert_eq!(total(&outcome, "deny-idle"), json!([1, false]), "{outcome}");
    check(&client, &flags, 3, "may not describe topic deny-secret");
}

#[test]
#[ignore = "needs the lab"]
fn a_share_group_that_retention_has_overtaken_has_lost_what_the_broker_still_counts() {
    let clinic = Clinic::shared();
    let client = clinic.client(Door::Open);
    clinic.create_topic("overtaken", "");
    clinic.run(
        "fill overtaken 10; share overtaken overtaken 10; fill overtaken 990; trim overtaken 900",
    );
    let outcome = client.lag(&["-g", "overtaken"]);
    let group = outcome.group("overtaken");
    let row = &partitions(group)[0];
    assert_eq!(row["status"], "before_log_start", "{outcome}");
    // The broker stores the start offset lazily. While that is 0, the ten that are done may lie anywhere.
    let expected = match row["committed"].as_i64() {
        Some(10) => json!([100, null, 890]),
        _ => json!([null, [90, 100], 890]),
    };
    assert_eq!(json!([row["lag"], row["lag_bounds"], row["lost"]]), expected, "{outcome}");
    check(&client, "-g overtaken", 2, "890");
}

#[test]
#[ignore = "needs the lab"]
fn a_storm_spout_may_have_read_what_it_did_not_commit() {
    let clinic = Clinic::shared();
    clinic.create_topic("ahead", "");
    clinic.run(
        r#"fill ahead 200; commit ahead ahead 0 {"topologyId":"t-1-1","taskId":4}; trim ahead 150"#,
    );
    check(
        &clinic.client(Door::Open),
        "-g ahead",
        2,
        "were deleted before group ahead committed them",
    );
}

#[test]
#[ignore = "needs the lab"]
fn a_threshold_between_the_bounds_is_unknown() {
    let lab = Lab::take();
    let probe = lab.as_user("probe");
    check(&probe, "-g fresh --crit-lag 100", 3, "between 0 and 100");
    check(&probe, "-g fresh --crit-lag 101", 0, "OK");
    check(&probe, "--group-regex biling", 3, "selects no group");
}

#[test]
#[ignore = "needs the lab"]
#[cfg(feature = "serve")]
fn no_metric_is_whole_while_a_topic_is_hidden() {
    let lab = Lab::take();
    let flags = ["-g", "mixed-modern", "-g", "mixed-idle", "--compat", "kafka-lag-exporter"];
    let server = lab.as_user("partial").serve(&flags);
    server
        .await_metric(r#"lagprobe_group_known_lag{group="mixed-idle"}"#, 1.0)
        .has(r#"lagprobe_group_health{group="mixed-idle",health="unknown"} 1"#)
        .lacks(&["lagprobe_group_lag{", r#"topic_lag{group="mixed-modern""#, "group_sum_lag{"]);
}
