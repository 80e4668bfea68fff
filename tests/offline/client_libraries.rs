//! `doctor --client`: whether an application's client library works on a cluster.

use crate::sim::{Api, Cluster, Listener, Profile};
use crate::support::{Invocation, PASSWORD, Report, USER, at, lagprobe, shop, with_login};

const CODE: &str = "client-incompatible";

fn judge_with(cluster: Cluster, client: &str, settings: fn(Invocation) -> Invocation) -> Report {
    let sim = cluster.start();
    settings(at(&sim, &format!("doctor -g billing --client {client}"))).without_deadline().json()
}

fn judge(profile: Profile, client: &str) -> Report {
    judge_with(shop().profile(profile), client, |run| run)
}

/// Asserts the exit status, and that the API-versions rung holds each of these.
#[track_caller]
fn assert_rung(report: &Report, status: i32, facts: &[&str]) {
    let steps = report.json["steps"].as_array().unwrap();
    let rung = steps.iter().find(|step| step["step"] == "api_versions").unwrap().to_string();
    assert!(facts.iter().all(|fact| rung.contains(fact)), "not all of {facts:?} in {rung}");
    assert_eq!(report.output.status, Some(status), "{report}");
}

#[test]
fn an_old_client_is_told_what_it_loses_to_which_api_and_what_to_upgrade_to() {
    let cases: [(&str, &str, &[&str]); 5] = [
        (
            "kafka-clients:0.10.0.1",
            "can neither fetch lag nor consume",
            &["Fetch, needed to consume: the client speaks 2,", "ListOffsets", "fixed versions"],
        ),
        ("kafka-clients:0.10.1", "can fetch lag, but cannot consume", &["speaks 3, against 4-18"]),
        (
            "kafka-clients:0.10.2",
            "can fetch lag, but cannot consume",
            &["0-3, against 4-18 on brokers 1, 2 and 3", "to kafka-clients 2.1.0", "0.11.0 would"],
        ),
        (
            "librdkafka:1.2.2",
            "can neither fetch lag nor consume",
            &["OffsetCommit, needed to consume: the client speaks 1, against 2-10"],
        ),
        (
            "librdkafka:1.7",
            "cannot fetch lag, and can consume only from a valid commit",
            &["speaks 0, against 1-11", "to librdkafka 2.6.1", "1.8.0 would", "confirmed"],
        ),
    ];
    for (client, verdict, facts) in cases {
        let report = judge(Profile::kafka_4_4(), client);
        report.warns(&[CODE]).finds(CODE, &[verdict]).finds(CODE, facts);
        assert_rung(&report, 1, &["failed", verdict]);
    }
}

#[test]
fn a_client_that_works_gets_a_line_on_the_ladder_and_no_finding() {
    let (old, new) = (Profile::kafka_1_1, Profile::kafka_4_4);
    for (profile, client, line) in [
        (new(), "kafka-clients:0.11", "0.11.0 can fetch lag and consume, but Kafka 4"),
        (new(), "kafka-clients:2.1", "2.1.0 can fetch lag and consume\""),
        (new(), "kafka-clients:4.4.9", "4.4.9 can fetch lag and consume\""),
        (new(), "kafka-clients:6.2.1-ce", "(Confluent's build of 2.8) can fetch lag"),
        (new(), "librdkafka:1.8", "1.8.0 can fetch lag and consume, but a SCRAM login"),
        (new(), "librdkafka:2.10", "2.10.0 can fetch lag and consume\""),
        (old(), "kafka-clients:0.10.0.1", "0.10.0.1 can fetch lag and consume\""),
        (old(), "kafka-clients:3.9.1", "3.9.1 can fetch lag and consume\""),
    ] {
        let report = judge(profile, client);
        assert_rung(report.warns(&[]), 0, &["passed", line]);
    }
}

#[test]
fn librdkafka_before_2_6_1_cannot_log_in_to_kafka_4_with_scram() {
    let with_scram = |client| {
        let cluster = with_login(Listener::plaintext());
        judge_with(cluster, client, |run| run.login("SCRAM-SHA-512", USER, PASSWORD))
    };
    let broken = with_scram("librdkafka:2.6.0");
    broken.finds(CODE, &["cannot log in", "right password", "to librdkafka 2.6.1 or later"]);
    assert_rung(&broken, 1, &["failed"]);
    assert_rung(with_scram("librdkafka:2.6.1").warns(&[]), 0, &["can fetch lag and consume"]);
}

#[test]
fn kafka_clients_4_on_a_broker_before_2_1_is_a_warning() {
    for client in ["kafka-clients:4.0", "kafka-clients:8.1.0-ccs"] {
        let report = judge(Profile::kafka_1_1(), client);
        report.finds(CODE, &["warning", "from Kafka 2.1", "kafka-clients 3.9"]);
        assert_rung(&report, 0, &["passed"]);
    }
}

#[test]
fn one_upgraded_broker_is_enough_to_break_a_client() {
    let cluster = shop().each_broker(|broker| {
        broker.profile =
            Profile::kafka_4_4().with(Api::Fetch, if broker.id == 2 { 4..=18 } else { 0..=17 });
    });
    judge_with(cluster, "kafka-clients:0.10.2", |run| run).finds(CODE, &["4-18 on broker 2\""]);
}

#[test]
fn the_cluster_is_blamed_where_no_release_would_work() {
    let report = judge(Profile::kafka_4_4().without(Api::Heartbeat), "librdkafka:2.8");
    report.finds(CODE, &["Heartbeat", "against none", "Upgrade the brokers"]);
}

#[test]
fn a_release_newer_than_any_known_is_not_passed_off_as_known() {
    let works = judge(Profile::kafka_4_4(), "kafka-clients:7.5.0");
    assert_rung(&works, 0, &["newer than any", "judged in its place", "kafka-clients:7.5.0-ccs"]);
    let breaks = judge(Profile::kafka_4_4().with(Api::Fetch, 30..=31), "librdkafka:9.0");
    breaks.finds(CODE, &["suspected", "newer than any"]);
}

#[test]
fn nothing_is_claimed_where_no_broker_gave_its_versions() {
    let report = judge(Profile::controller(), "kafka-clients:3.9");
    assert_rung(report.warns(&["controller-listener"]), 1, &["was not judged"]);
}

#[test]
fn a_bad_value_is_a_usage_error_that_shows_the_form() {
    let form = "expected LIBRARY:VERSION";
    for (value, hint) in [
        ("3.9", form),
        ("ruby-kafka:1.4", form),
        ("kafka-clients:", form),
        ("kafka-clients:3", form),
        ("kafka-clients:3.x", form),
        ("kafka-clients:3.+9", form),
        ("kafka-clients:0.10.2.2.1", form),
        ("kafka-clients:3.99999", form),
        ("librdkafka:7.5-ccs", form),
        ("kafka-clients:6.3.0-ccs", "Confluent Platform"),
        ("kafka-clients:0.8.2", "from 0.9.0 on"),
    ] {
        lagprobe("doctor --client").arg(value).run().exits(2).says(&[hint]);
    }
}
