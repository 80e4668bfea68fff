//! A deny ACL on one topic, for a user who may describe every other.

use serde_json::json;

use super::check;
use crate::sim::{ANONYMOUS, Cluster, Group, Member, Operation, Resource, Sim, Topic};
use crate::support::{lag, lagprobe};

/// The group `idle` has no members, and a lag of 1 on `open` and 5000 on `secret`.
fn two_topics() -> Cluster {
    let idle = Group::memberless("idle").commits("open", [9]).commits("secret", [0]);
    let cluster =
        Cluster::new(1).topic(Topic::new("open", [10])).topic(Topic::new("secret", [5000]));
    cluster.group(idle).allow_anonymous(Operation::Describe, &["*"], &["*"])
}

fn denying(cluster: Cluster) -> Cluster {
    cluster.deny(ANONYMOUS, Operation::Describe, Resource::topic("secret"))
}

fn deny(sim: &Sim) {
    sim.change(|cluster| *cluster = denying(std::mem::replace(cluster, Cluster::new(1))));
}

#[test]
fn a_denial_for_one_group_casts_doubt_on_those_without_members() {
    for (live, fact) in
        [(Group::classic("live"), "topic secret"), (Group::consumer("live"), "group live")]
    {
        let live = live.member(Member::new("m").assigned("secret", [0]));
        let (sim, directory) =
            (denying(two_topics().group(live)).start(), tempfile::tempdir().unwrap());
        let file = directory.path().join("saved");
        let doubted = json!({"lag": 1, "lag_exact": false, "coverage": "unverified"});
        let report = lag(&sim).arg("--save").path(&file).json();
        report
            .group_has("idle", doubted.clone())
            .finds("topics-may-be-hidden", &["group idle", fact]);
        lagprobe("lag -g idle --from")
            .path(&file)
            .json()
            .is("unverified", 0)
            .group_has("idle", doubted);
        for way_out in ["-t open", "--ignore topics-may-be-hidden"] {
            lag(&sim).args(way_out).json().group_has("idle", json!({"lag_exact": true}));
        }
    }
}

#[test]
fn history_tells_a_denied_topic_from_a_deleted_one() {
    let changes: [(fn(&Sim), _, _); 3] = [
        (deny, 3, "may not describe topic secret"),
        (|sim| sim.change(|it| drop(it.group_mut("idle").commits.remove("secret"))), 0, "lag is 1"),
        (
            |sim| {
                sim.change(|it| {
                    drop((
                        it.topics.remove("secret"),
                        it.group_mut("idle").commits.remove("secret"),
                    ))
                })
            },
            0,
            "lag is 1",
        ),
    ];
    for (change, status, fact) in changes {
        let (sim, directory) = (two_topics().start(), tempfile::tempdir().unwrap());
        let flags = format!("--crit-lag 100 --state {}", directory.path().join("state").display());
        check(&sim, &flags, 2, &["lag of 5001"]);
        change(&sim);
        // The second run has only what the first one kept.
        for _ in 0..2 {
            check(&sim, &flags, status, &[fact]);
        }
    }
}

#[test]
fn commits_that_vanish_between_two_snapshots_leave_a_doubt() {
    let (sim, directory) = (two_topics().start(), tempfile::tempdir().unwrap());
    let [before, after] = ["before", "after"].map(|name| directory.path().join(name));
    lag(&sim).arg("--save").path(&before).run().exits(0);
    deny(&sim);
    lag(&sim).arg("--save").path(&after).run().exits(0);
    let report = lagprobe("lag --from").path(before).arg("--from").path(after).json();
    report.is("unverified", 0).finds("topics-may-be-hidden", &["topic secret are no longer shown"]);
}

#[test]
#[cfg(feature = "serve")]
fn a_server_does_not_take_a_new_denial_for_a_recovery() {
    let sim = two_topics().start();
    let server = super::served(&sim, "--crit-lag 100");
    server.metrics().has(r#"lagprobe_group_lag{group="idle"} 5001"#);
    deny(&sim);
    server
        .await_rounds(3)
        .has(
            r#"lagprobe_group_check_state{group="idle"} 3
            lagprobe_partition_unknown{group="idle",topic="secret",status="denied",partition="0"} 1"#,
        )
        .lacks(&["lagprobe_group_lag{", "group_sum_lag{"]);
}

#[test]
#[cfg(feature = "serve")]
fn a_group_whose_topics_may_be_hidden_has_no_exact_sum_and_no_good_health() {
    let mixed = Group::memberless("mixed").commits("payments", [50, 50]).commits("orders", [0]);
    let sim = crate::support::guarded(&["*"], &["payments"]).group(mixed).start();
    let server = super::served(&sim, "-g mixed");
    server
        .metrics()
        .has(
            r#"lagprobe_group_health{group="mixed",health="unknown"} 1
            lagprobe_group_topic_lag{group="mixed",topic="payments"} 0"#,
        )
        .lacks(&["group_sum_lag{", "group_max_lag{", "group_max_lag_seconds{", "_rate{"]);
    let members = server.get("/api/page/group?name=mixed&tab=members").json();
    let found = &members["view"]["found"];
    assert_eq!([&found["group"]["lag"], &found["listing"]["rows"][0]["lag"]], [">=0"; 2]);
}
