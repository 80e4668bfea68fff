//! `--age`, in each format.

mod batch_headers;
mod empty_segments;
mod tiered;

use kafka_protocol::messages::ListOffsetsRequest;
use serde_json::{Value, json};

use super::{HOUR, MINUTE, ago, ask, checked, reading};
use crate::sim::{Action, Api, Cluster, Group, Operation, Request, Topic, code};
use crate::support::{Report, assert_holds, guarded, lag};

/// Half of it 20 hours old, and the rest 2.
fn two_bursts() -> Topic {
    let topic = Topic::new("events", [100]).written_at(0, 0..50, ago(20 * HOUR));
    topic.written_at(0, 50..100, ago(2 * HOUR))
}

/// A record a minute on each partition: offset N is 1000 - N minutes old.
fn steady(partitions: usize) -> Topic {
    let records = (0..partitions).flat_map(|partition| (0..1000).map(move |at| (partition, at)));
    records.fold(Topic::new("events", vec![1000; partitions]), |topic, (partition, offset)| {
        topic.written_at(partition, offset..offset + 1, ago((1000 - offset) * MINUTE))
    })
}

/// The partitions that a request looks up by time.
fn searched(request: &Request) -> Vec<i32> {
    // Version 11 is past kafka-protocol's last, and is never sent with a time.
    if request.api != Api::ListOffsets || request.version > 10 {
        return Vec::new();
    }
    let topics = request.decode::<ListOffsetsRequest>().topics;
    let partitions = topics.into_iter().flat_map(|topic| topic.partitions);
    partitions.filter(|asked| asked.timestamp >= 0).map(|asked| asked.partition_index).collect()
}

/// To within 1%, which for ages of hours also covers the time that a test takes.
#[track_caller]
fn assert_near(found: &Value, seconds: i64) {
    assert!(found.as_i64().is_some_and(|age| (age - seconds).abs() <= seconds / 100), "{found}");
}

fn first_row(report: &Report) -> &Value {
    &report.group("app")["partitions"][0]
}

#[track_caller]
fn assert_exact(report: &Report, seconds: i64) {
    let row = first_row(report.warns(&[]));
    assert!(row.get("age_bounds_seconds").is_none(), "{report}");
    assert_near(&row["age_seconds"], seconds);
}

/// Both ends of the first row's bounds, in whole hours.
#[track_caller]
fn bounds_in_hours(report: &Report) -> [Option<i64>; 2] {
    let bounds = first_row(report)["age_bounds_seconds"].as_array();
    let bounds = bounds.unwrap_or_else(|| panic!("no bounds in {report}"));
    [0, 1].map(|end| bounds[end].as_i64().map(|seconds| seconds / HOUR))
}

/// The age and its least and most, from the first row of the CSV.
fn csv_ages(csv: &str) -> Vec<Value> {
    let (header, rows) = csv.split_once('\n').unwrap();
    assert!(header.ends_with(",host,age_seconds,age_min_seconds,age_max_seconds"), "{csv}");
    let cells = rows.lines().next().unwrap().split(',').skip(header.split(',').count() - 3);
    cells.map(|cell| cell.parse::<i64>().ok().into()).collect()
}

/// The age in the row of the group, with only the larger unit of each figure: `<=20h`, `2h..20h`.
fn table_age(table: &str) -> String {
    let (header, row) = table.split_once('\n').unwrap();
    let end_of = |title: &str| header.find(title).unwrap() + title.len();
    let cell = row.get(end_of(" LAG")..end_of(" AGE")).unwrap();
    let figures = cell.trim().split("..").map(|figure| figure.split(' ').next().unwrap());
    figures.collect::<Vec<_>>().join("..")
}

#[test]
fn an_exact_age_is_the_same_in_every_format() {
    let sim = reading(two_bursts(), [25]).start();
    let report = ask(&sim, "lag --age").json();
    report.is("complete", 0).warns(&[]);
    for holder in [report.group("app"), first_row(&report)] {
        assert_near(&holder["age_seconds"], 20 * HOUR);
        assert_eq!(holder.get("age_bounds_seconds"), None);
    }
    let csv = ask(&sim, "lag --age --format csv").run().exits(0).stdout;
    csv_ages(&csv).iter().for_each(|age| assert_near(age, 20 * HOUR));
    assert_eq!(table_age(&ask(&sim, "lag --age").run().stdout), "20h");
    for view in ["topic", "partition", "member"] {
        ask(&sim, "lag --age --by").arg(view).run().shows(&["LAG AGE", "app 75 20h"]);
    }
}

#[test]
fn without_the_flag_nothing_is_searched_for_or_shown() {
    let sim = reading(two_bursts(), [25]).start();
    for format in ["table", "json", "csv"] {
        let output = ask(&sim, "lag --format").arg(format).run().exits(0).stdout;
        assert!(!output.contains("age_") && !output.contains("AGE"), "{output}");
    }
    assert!(sim.log().requests.iter().all(|request| searched(request).is_empty()));
}

#[test]
fn each_partition_has_its_own_age_and_the_group_the_largest() {
    let sim = reading(steady(4).log_start(3, 600), [700, 200, 1000, 5]).start();
    let report = ask(&sim, "lag --age").json();
    let age = |row: usize| &report.group("app")["partitions"][row]["age_seconds"];
    // What is lost is not waiting, so the last row is as old as the first retained record.
    for (row, minutes) in [300, 800, 0, 400].into_iter().enumerate() {
        assert_near(age(row), minutes * MINUTE);
    }
    assert_eq!(&report.group("app")["age_seconds"], age(1));
    assert!(!sim.log().requests.iter().flat_map(searched).any(|partition| partition == 2));
}

#[test]
fn lookups_are_batched_over_partitions_and_shared_between_groups() {
    let requests = |partitions: usize, groups: usize| {
        let group = |number| {
            Group::memberless(&format!("g{number}")).commits("events", vec![321; partitions])
        };
        let sim = Cluster::new(1).topic(steady(partitions)).groups((0..groups).map(group)).start();
        let report = ask(&sim, "lag --age").json();
        assert_near(&report.group(&format!("g{}", groups - 1))["age_seconds"], 679 * MINUTE);
        sim.log().requests.iter().filter(|request| !searched(request).is_empty()).count()
    };
    let counts = [requests(1, 1), requests(30, 20)];
    assert!(counts.iter().all(|count| (2..=16).contains(count)), "{counts:?}");
}

#[test]
fn with_describe_only_a_burst_is_an_upper_bound_and_only_the_acls_are_denied() {
    let sim =
        reading(two_bursts(), [25]).allow_anonymous(Operation::Describe, &["*"], &["*"]).start();
    let report = ask(&sim, "lag --age").json();
    let row = first_row(report.is("complete", 0).warns(&[]));
    assert_near(&row["age_seconds"], 20 * HOUR);
    assert_near(&row["age_bounds_seconds"][0], 2 * HOUR);
    assert_near(&row["age_bounds_seconds"][1], 20 * HOUR);
    assert_eq!(table_age(&ask(&sim, "lag --age").run().stdout), "<=20h");
    report.finds("age-unknown", &["note", "DescribeConfigs on the topic", "--read-batches"]);
    assert_holds(
        &ask(&sim, "check -g app --crit-age 10h").run().exits(3).stdout,
        &["warning[age-unknown]"],
    );
    checked(ask(&sim, "check -g app --crit-age 10h --ignore age-unknown"), "CRITICAL");
    checked(ask(&sim, "check -g app --crit-age 1h"), "CRITICAL");
    checked(ask(&sim, "check -g app --crit-age 30h"), "OK");
    // Each run asks once for the ACLs, since the group has no members.
    assert_eq!(sim.log().denials, vec![crate::sim::Resource::Cluster; 6]);

    // Nothing newer follows this burst, so a gap would make no difference.
    sim.change(|cluster| cluster.group_mut("app").set_commit("events", 0, 75));
    assert_exact(&ask(&sim, "lag --age").json(), 2 * HOUR);
}

#[test]
fn a_commit_in_a_gap_left_by_compaction_has_only_bounds() {
    let compacted = || {
        let topic = Topic::new("events", [100]).config("cleanup.policy", "compact");
        topic.written_at(0, 0..1, ago(20 * HOUR)).written_at(0, 50..100, ago(2 * HOUR))
    };
    let sim = reading(compacted(), [25]).start();
    let report = ask(&sim, "lag --age").json();
    report.is("complete", 0).finds("age-unknown", &["events-0", "compaction"]);
    report.group_has("app", json!({"age_seconds": null}));
    assert_eq!(table_age(&ask(&sim, "lag --age").run().stdout), "2h..20h");
    let csv = csv_ages(&ask(&sim, "lag --age --format csv").run().stdout);
    assert!(csv[0].is_null());
    assert_near(&csv[1], 2 * HOUR);
    assert_near(&csv[2], 20 * HOUR);

    let on_a_record = reading(compacted(), [50]).start();
    assert_eq!(table_age(&ask(&on_a_record, "lag --age").run().stdout), "2h");
}

#[test]
fn a_topic_that_is_no_longer_compacted_keeps_its_gaps() {
    let topic = || {
        Topic::new("events", [100]).written_at(0, 9..10, ago(20 * HOUR)).written_at(
            0,
            50..100,
            ago(2 * HOUR),
        )
    };
    for (commit, age) in [(25, "<=20h"), (5, ">=20h")] {
        assert_eq!(
            table_age(&ask(&reading(topic(), [commit]).start(), "lag --age").run().stdout),
            age
        );
    }
}

#[test]
fn an_age_that_could_not_be_checked_against_its_batch_is_a_lower_bound() {
    let sim =
        reading(two_bursts(), [75]).allow_anonymous(Operation::Describe, &["*"], &["*"]).start();
    checked(ask(&sim, "check -g app --crit-age 3h"), "OK");
    checked(ask(&sim, "check -g app --crit-age 3h --read-batches"), "UNKNOWN")
        .says(&["batches-unread"]);
    checked(ask(&sim, "check -g app --crit-age 1h --read-batches"), "CRITICAL");
}

#[test]
fn records_before_the_first_timestamp_are_at_least_that_old() {
    let sim = reading(Topic::new("events", [100]).written_at(0, 50..100, ago(HOUR)), [25]).start();
    assert_eq!(table_age(&ask(&sim, "lag --age").run().says(&["age-unknown"]).stdout), ">=1h");
}

#[test]
fn missing_and_future_timestamps_give_no_age_and_say_why() {
    let events = || Topic::new("events", [100]);
    for (topic, why) in [
        (events(), "no timestamp"),
        (events().written_at(0, 0..100, ago(-HOUR)), "in the future"),
        (events().written_at(0, 0..1, i64::MAX).written_at(0, 1..100, ago(HOUR)), "in the future"),
    ] {
        let sim = reading(topic, [25]).start();
        let report = ask(&sim, "lag --age").json();
        report
            .is("complete", 0)
            .totals(&["app 75"])
            .warns(&["age-unknown"])
            .finds("age-unknown", &[why]);
        report.group_has("app", json!({"age_seconds": null})).row_has(
            "app",
            0,
            json!({"age_seconds": null}),
        );
        assert_eq!(
            table_age(&ask(&sim, "lag --age").run().says(&["age-unknown"]).stdout),
            "unknown"
        );
        assert!(
            csv_ages(&ask(&sim, "lag --age --format csv").run().stdout).iter().all(Value::is_null)
        );
    }
}

#[test]
fn a_clock_that_is_a_little_ahead_or_a_later_record_from_the_future_does_no_harm() {
    let ahead = reading(Topic::new("events", [100]).written_at(0, 0..100, ago(-50)), [25]).start();
    let report = ask(&ahead, "lag --age").json();
    assert!(report.warns(&[]).group("app")["age_seconds"].as_i64().unwrap() < MINUTE);

    let topic = Topic::new("events", [100]).written_at(0, 0..99, ago(5 * HOUR));
    let later = reading(topic.written_at(0, 99..100, ago(-1000 * HOUR)), [25]).start();
    assert_near(&ask(&later, "lag --age").json().warns(&[]).group("app")["age_seconds"], 5 * HOUR);
}

#[test]
fn timestamps_out_of_order_give_the_newest_one_up_to_the_commit() {
    let hours = [9, 3, 20, 7, 2];
    let topic = (0..).zip(hours).fold(Topic::new("events", [50; 1]), |topic, (run, hours)| {
        topic.written_at(0, run * 10..run * 10 + 10, ago(hours * HOUR))
    });
    let sim = reading(topic, [0]).start();
    for (commit, hours) in [(5, 9), (15, 3), (25, 3), (35, 3), (45, 2)] {
        sim.change(|cluster| cluster.group_mut("app").set_commit("events", 0, commit));
        assert_near(&ask(&sim, "lag --age").json().group("app")["age_seconds"], hours * HOUR);
    }
}

#[test]
fn a_group_with_a_partition_of_unknown_age_has_a_lower_bound_and_never_a_zero() {
    let topic = Topic::new("events", [100, 100]).written_at(0, 0..100, ago(5 * HOUR));
    let sim = reading(topic, [25, 25]).start();
    let report = ask(&sim, "lag --age").json();
    assert_near(&report.group("app")["age_bounds_seconds"][0], 5 * HOUR);
    assert!(report.group("app")["age_bounds_seconds"][1].is_null());
    assert_eq!(table_age(&ask(&sim, "lag --age").run().stdout), ">=5h");

    sim.change(|cluster| cluster.group_mut("app").set_commit("events", 0, 100));
    ask(&sim, "lag --age").json().group_has("app", json!({"lag": 75, "age_seconds": null}));
}

#[test]
fn a_search_that_is_cut_short_gives_the_bounds_reached_and_keeps_the_lag() {
    for (fault, why) in [
        (Action::Silence, "ListOffsets"),
        (Action::Error(code::INVALID_REQUEST), "INVALID_REQUEST"),
    ] {
        let (sim, mut lookups) = (reading(steady(1), [300]).start(), 0);
        sim.intercept(move |request, _| {
            lookups += searched(request).len();
            if lookups > 3 && !searched(request).is_empty() {
                fault.clone()
            } else {
                Action::Answer
            }
        });
        let report = lag(&sim).args("--age").with_short_deadline().json();
        report.is("complete", 0).totals(&["app 700"]).finds("age-unknown", &[why, "--timeout"]);
        let row = first_row(&report);
        let [least, most] = [0, 1].map(|end| row["age_bounds_seconds"][end].as_i64().unwrap());
        assert!(
            row["age_seconds"].is_null() && least < 700 * MINUTE && 700 * MINUTE < most,
            "{row}"
        );
    }
}

#[test]
fn a_leader_that_moves_in_mid_search_is_followed() {
    let cluster = Cluster::new(2).topic(steady(1));
    let sim = cluster.group(Group::memberless("app").commits("events", [300])).start();
    sim.on(Api::ListOffsets)
        .at(1)
        .skip(5)
        .times(1)
        .change(|cluster| cluster.partition_mut("events", 0).elect(Some(2)));
    assert_near(
        &ask(&sim, "lag --age").json().warns(&[]).group("app")["age_seconds"],
        700 * MINUTE,
    );
    assert!(
        sim.log()
            .requests
            .iter()
            .any(|request| request.broker == 2 && !searched(request).is_empty())
    );
}

#[test]
fn a_group_with_no_rows_has_an_unknown_age_only_if_some_may_be_missing() {
    let sim = guarded(&["bare"], &["*"]).group(Group::classic("bare")).start();
    let output = ask(&sim, "lag -g bare -g billing --age --by topic").run().exits(1);
    let output = output.shows(&["PARTITIONS LAG AGE", "bare 0 - -", "billing - unknown unknown"]);
    assert_eq!(output.stdout.matches("unknown").count(), 2, "{output:?}");
}
