//! Records that are about to be deleted unread, and those that were.

use serde_json::json;

use super::timeline::Timeline;
use super::{HOUR, ago, app, ask, checked, place, reading};
use crate::sim::{Action, Api, Cluster, Operation, Topic, code};
use crate::support::{Report, assert_holds};

/// It keeps records for a day.
fn aged(hours: i64) -> Topic {
    let topic = Topic::new("events", [100]).config("retention.ms", "86400000");
    topic.written_at(0, 0..100, ago(hours * HOUR))
}

fn doctor(cluster: Cluster, flags: &str) -> Report {
    ask(&cluster.start(), "doctor --ignore slow-broker").args(flags).json()
}

fn command(report: &Report) -> String {
    let words = report.finding("retention-risk")["fixes"][0]["command"].as_array().unwrap();
    words.iter().skip(3).map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// A log of 10,000 offsets whose start gains 100 a minute on a commit that stands still at `commit`.
fn chased(cluster: Cluster, commit: i64) -> Timeline {
    Timeline::of(cluster, &[0, 60, 120], move |cluster, second| {
        let start = second / 60 * 100;
        place(cluster, 0, commit, start + 10_000);
        cluster.partition_mut("events", 0).log_start = start;
    })
}

#[test]
fn the_risk_comes_with_the_least_time_left_and_the_command_that_buys_more() {
    let report = doctor(reading(aged(20), [25]), "");
    report.is("complete", 0).warns(&["retention-risk"]);
    report.finds(
        "retention-risk",
        &["at least 3h 5", "events-0", "20h", "confirmed", "kafka-configs.sh"],
    );
    assert_eq!(
        report.finding("retention-risk")["subject"],
        json!({"group": "app", "topic": "events"})
    );
    assert_eq!(
        command(&report),
        "--entity-type topics --entity-name events --alter --add-config retention.ms=172800000"
    );
    doctor(reading(aged(30), [25]), "").finds("retention-risk", &["at any moment"]);
}

#[test]
fn retention_is_never_raised_to_nothing() {
    let topic = Topic::new("events", [100]).config("retention.ms", "0");
    let report = doctor(reading(topic.written_at(0, 0..100, ago(-50)), [25]), "");
    assert!(command(&report).ends_with("retention.ms=7200000"), "{report}");
}

#[test]
fn the_time_left_is_no_promise_where_size_may_delete_first() {
    let report = doctor(reading(aged(20).config("retention.bytes", "1000"), [25]), "");
    report.finds("retention-risk", &["unless retention.bytes comes first"]);
}

#[test]
fn it_warns_at_eighty_percent_or_where_told() {
    doctor(reading(aged(19), [25]), "").warns(&[]);
    doctor(reading(aged(19), [25]), "--retention-warn 75%").warns(&["retention-risk"]);
    doctor(reading(aged(20), [25]), "--retention-warn 90").warns(&[]);
}

#[test]
fn records_that_were_read_or_are_never_deleted_are_not_at_risk() {
    doctor(reading(aged(23), [100]), "").warns(&[]);
    doctor(reading(aged(23), [99]), "--allowed-lag 1").warns(&[]);
    doctor(reading(aged(23).config("retention.ms", "-1"), [25]), "").warns(&[]);
    doctor(reading(aged(23).config("cleanup.policy", "compact"), [25]), "").warns(&[]);
    let both = aged(23).config("cleanup.policy", "compact,delete");
    doctor(reading(both, [25]), "").warns(&["retention-risk"]);
}

#[test]
fn lag_looks_only_when_asked_about_time_and_nothing_looks_when_it_is_ignored() {
    let sim = reading(aged(20), [25]).start();
    ask(&sim, "lag").json().warns(&[]);
    ask(&sim, "lag --window 10ms --ignore retention-risk").json().warns(&[]);
    checked(ask(&sim, "check -g app --ignore retention-risk"), "OK");
    assert_eq!(sim.log().count(Api::DescribeConfigs), 0);

    ask(&sim, "lag --age").json().warns(&["retention-risk"]);
    ask(&sim, "lag --window 10ms").json().warns(&["retention-risk"]);
    checked(ask(&sim, "check -g app"), "WARNING").says(&["retention will soon delete"]);
    checked(ask(&sim, "check"), "OK");
}

#[test]
fn doctor_says_when_it_has_no_right_to_look() {
    let unchecked =
        "retention.ms was not checked on events: that needs the DescribeConfigs permission";
    let may = |operation| {
        let cluster = reading(aged(1), [25]).allow_anonymous(operation, &["*"], &["*"]);
        doctor(cluster, "").json["steps"].to_string()
    };
    assert!(may(Operation::Describe).contains(unchecked));
    assert!(!may(Operation::All).contains(unchecked));
}

#[test]
fn a_log_start_that_gains_on_the_commit_needs_no_right_to_the_settings() {
    let cluster = app(1, 1).allow_anonymous(Operation::Describe, &["*"], &["*"]);
    let report = chased(cluster, 2200).is("unknown", &["retention-risk"]);
    report.finds("retention-risk", &["about 20m", "from 0 to 200", "2000 offsets", "suspected"]);
    assert_eq!(command(&report), "--entity-type topics --entity-name events --describe --all");
    chased(app(1, 1), 2201).is("unknown", &[]);
}

#[test]
fn retention_by_size_is_doubled_where_it_is_known() {
    let mut cluster = app(1, 1);
    cluster.add_topic(Topic::new("events", [0]).config("retention.bytes", "5000000"));
    let report = chased(cluster, 500).is("unknown", &["retention-risk"]);
    assert!(
        command(&report).ends_with("--alter --add-config retention.bytes=10000000"),
        "{report}"
    );
}

#[test]
fn a_log_start_that_follows_the_commit_is_no_threat() {
    let purged = Timeline::of(app(1, 1), &[0, 60, 120], |cluster, second| {
        let commit = [1000, 1100, 1110][usize::try_from(second / 60).unwrap()];
        place(cluster, 0, commit, commit + 9000);
        cluster.partition_mut("events", 0).log_start = if second == 120 { 1100 } else { 0 };
    });
    purged.is("ok", &[]);
}

#[test]
fn a_jump_over_deleted_records_is_reported_for_an_hour() {
    let from = |commit| {
        Timeline::of(app(1, 1), &[0, 60, 60 + HOUR - 1, 60 + HOUR], move |cluster, second| {
            place(cluster, 0, if second == 0 { commit } else { 1000 }, 1000);
            cluster.partition_mut("events", 0).log_start = 600;
        })
    };
    let overtaken = from(100);
    let report = overtaken.before_last().is("ok", &["offsets-skipped"]);
    report
        .totals(&["app 0"])
        .finds("offsets-skipped", &["error", "between 500 and 900 offsets", "events-0"]);
    overtaken.is("ok", &[]);
    from(600).before_last().is("ok", &[]);
}

#[test]
fn settings_that_could_not_be_read_are_no_good_news_and_not_blamed_on_rights() {
    for (fault, evidence) in [
        (Action::Error(code::INVALID_REQUEST), "INVALID_REQUEST"),
        (Action::Close, "DescribeConfigs"),
    ] {
        let sim = reading(aged(23), [25]).start();
        sim.on(Api::DescribeConfigs).reply(fault);
        let doctor = || ask(&sim, "doctor -g app --ignore slow-broker");
        let report = doctor().json();
        report.warns(&["retention-unchecked"]).finds("retention-unchecked", &["events", evidence]);
        let output = doctor().run();
        assert_holds(&output.stdout, &["not checked on events: the request for the topic's"]);
        assert!(!output.stdout.contains("permission"), "{output:?}");
        ask(&sim, "lag -g app --age --ignore retention-risk").json().warns(&[]);

        sim.change(|cluster| cluster.group_mut("app").set_commit("events", 0, 100));
        doctor().json().warns(&[]);
    }
}

#[test]
fn a_passing_failure_to_read_settings_is_retried() {
    let sim = reading(aged(23), [25]).start();
    sim.on(Api::DescribeConfigs).times(1).reply(Action::Close);
    ask(&sim, "lag -g app --age").json().warns(&["retention-risk"]);
}

#[test]
fn settings_that_are_denied_or_empty_are_each_called_so() {
    let denied = reading(aged(23), [25]).start();
    denied.on(Api::DescribeConfigs).reply(Action::Error(code::TOPIC_AUTHORIZATION_FAILED));
    let mut bare = aged(23);
    bare.configs.clear();
    let empty = reading(bare, [25]).start();
    for (sim, reason) in [(denied, "needs the DescribeConfigs"), (empty, "did not give that")] {
        ask(&sim, "doctor --ignore slow-broker").json().warns(&[]);
        assert_holds(
            &ask(&sim, "doctor").run().stdout,
            &["retention.ms was not checked on events", reason],
        );
    }
}

#[test]
fn a_failed_search_for_the_age_is_no_good_news_either() {
    let sim = reading(aged(23), [25]).start();
    sim.on(Api::ListOffsets).skip(3).reply(Action::Error(code::INVALID_REQUEST));
    assert_holds(
        &ask(&sim, "check -g app").run().stdout,
        &["retention-unchecked", "INVALID_REQUEST"],
    );
}
