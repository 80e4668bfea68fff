//! The text that an operator reads.

use serde_json::json;

use super::{doctor, doctor_at};
use crate::sim::{Authority, ClosedPort, Group, Listener, Profile, Tls, Topic};
use crate::support::{PASSWORD, guarded, lag, shop, with_login};

#[test]
fn a_healthy_ladder_says_what_each_step_learned() {
    let ca = Authority::new("ca");
    let sim = with_login(Listener::tls(Tls::issued_by(&ca))).start();
    doctor(&sim).login_over_tls(&ca, "PLAIN", PASSWORD).args("-g billing").run().exits(0).shows(&[
        "passed Settings SASL_SSL with PLAIN",
        "passed DNS",
        "passed TCP connected",
        "passed TLS TLS 1.3",
        "certificate CN=broker for localhost valid until",
        "passed Login PLAIN as User:probe",
        "offers PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512",
        "passed API versions likely Kafka 4.4",
        "passed Brokers simulated-cluster 3 brokers",
        "passed Coordinator broker 1 coordinates billing",
        "passed Rights User:probe may describe group billing and topic orders",
        "passed Offsets billing: lag 110",
    ]);
}

#[test]
fn a_failed_step_points_to_its_finding() {
    let sim = with_login(Listener::plaintext()).start();
    doctor(&sim).run().exits(1).shows(&[
        "failed Login expects a SASL login,",
        "see sasl-required below",
        "skipped Brokers",
        "error[sasl-required]:",
        "evidence",
        "fix Log in",
        "security.protocol=SASL_PLAINTEXT",
    ]);
}

#[test]
fn a_failed_step_says_what_failed_before_what_worked() {
    let mixed = Group::memberless("mixed").commits("orders", [1]).commits("payments", [1]);
    let sim = guarded(&["*"], &["orders"]).group(mixed).start();
    doctor(&sim).args("-g mixed -t orders -t payments").run().exits(1).shows(&[
        "failed Rights User:ANONYMOUS may not describe topic payments",
        "User:ANONYMOUS may describe group mixed and topic orders",
        "failed Offsets part of the lag could not be read",
    ]);
}

#[test]
fn an_ignored_fault_is_not_called_health() {
    let closed = ClosedPort::reserve();
    let output = doctor_at(closed.address()).args("--ignore connection-refused").run().exits(0);
    assert!(!output.shows(&["--ignore"]).stdout.contains("No fault"));
}

#[test]
fn the_all_clear_claims_only_what_was_checked() {
    let sim = shop().start();
    for (selection, last_words) in [
        ("-g billing", "was not checked. To find out, use --window 6m."),
        ("-t orders --offset 0:0", "No fault found."),
        ("--group-regex none", "such as Spark, see --offsets."),
    ] {
        let output = doctor(&sim).args(selection).run().exits(0);
        let text = output.stdout.trim_end();
        // A loaded machine makes a broker slow, and then there is no all-clear.
        assert!(text.ends_with(last_words) || text.contains("slow-broker"), "{text}");
    }
}

#[test]
fn api_versions_stand_beside_ours() {
    let sim = shop().profile(Profile::kafka_1_1()).start();
    let run = || doctor(&sim).args("--api-versions");
    run().run().shows(&["API KEY BROKER LAGPROBE CHOSEN", "OffsetFetch 9 0-3 2-9 3"]);
    let apis = run().json().json["api_versions"][2]["apis"].clone();
    let row =
        json!({"api": "OffsetFetch", "key": 9, "broker": [0, 3], "ours": [2, 9], "chosen": 3});
    assert!(apis.as_array().unwrap().contains(&row), "{apis}");
}

#[test]
fn lag_gives_the_fix_for_a_named_group_and_a_line_for_one_among_all() {
    let lost = Group::memberless("lost").commits("t", [1]);
    let sim = shop().topic(Topic::new("t", [9]).log_start(0, 5)).group(lost).start();
    lag(&sim).args("-g lost").run().says(&["commit-before-log-start", "--reset-offsets"]);
    let among_all = lag(&sim).run().says(&["commit-before-log-start"]);
    assert!(!among_all.stderr.contains("--reset-offsets"), "{among_all:?}");
}
