//! Commits and logs that move while they are read.

use std::time::Duration;

use serde_json::json;

use crate::sim::{Action, Api, Cluster, Group, Sim, Topic, code};
use crate::support::lag;

fn one_partition(end: i64, commit: i64) -> Sim {
    let group = Group::memberless("g").commits("t", [commit]).coordinator(2);
    Cluster::new(2).topic(Topic::new("t", [end])).group(group).start()
}

#[test]
fn commits_are_read_before_log_ends_so_a_busy_group_never_overtakes() {
    let sim = one_partition(0, 0);
    sim.intercept(|_, cluster| {
        let partition = cluster.partition_mut("t", 0);
        partition.high_watermark += 10;
        let end = partition.high_watermark;
        cluster.group_mut("g").set_commit("t", 0, end);
        Action::Answer
    });
    sim.on(Api::OffsetFetch).reply(Action::Delay(Duration::from_millis(100)));
    lag(&sim).json().is("complete", 0).row_has("g", 0, json!({"status": "ok"}));

    let requests = sim.log().requests;
    let last_commit = requests.iter().rposition(|request| request.api == Api::OffsetFetch);
    let first_end = requests.iter().position(|request| request.api == Api::ListOffsets);
    assert!(last_commit.unwrap() < first_end.unwrap());
}

/// How many ListOffsets requests one reading of a partition takes.
fn requests_per_reading() -> usize {
    let sim = one_partition(100, 100);
    lag(&sim).run().exits(0);
    sim.log().count(Api::ListOffsets)
}

#[test]
fn a_log_end_behind_the_commit_is_read_again_before_it_is_believed() {
    let sim = one_partition(90, 100);
    let second_reading = sim.on(Api::ListOffsets).skip(requests_per_reading());
    second_reading.change(|cluster| cluster.partition_mut("t", 0).high_watermark = 105);
    lag(&sim).json().rows("g", &["t-0 ok 5"]).warns(&[]);
}

#[test]
fn a_commit_is_not_called_beyond_the_end_if_the_second_reading_fails() {
    let sim = one_partition(90, 100);
    let second_reading = sim.on(Api::ListOffsets).skip(requests_per_reading());
    second_reading.reply(Action::Error(code::UNKNOWN_SERVER_ERROR));
    lag(&sim).json().rows("g", &["t-0 unavailable ?"]);
}

#[test]
fn a_log_that_is_written_and_trimmed_between_two_readings_never_starts_after_its_end() {
    let sim = one_partition(100, 100);
    sim.on(Api::ListOffsets).change(|cluster| {
        let partition = cluster.partition_mut("t", 0);
        partition.high_watermark += 100;
        partition.log_start = partition.high_watermark;
    });
    let report = lag(&sim).json();
    let row = &report.is("complete", 0).group("g")["partitions"][0];
    assert!(row["log_start"].as_i64().unwrap() <= row["log_end"].as_i64().unwrap(), "{row}");
}

#[test]
fn a_log_start_that_follows_the_commit_is_not_lost_data() {
    // Kafka Streams deletes from a repartition topic whatever it has just committed.
    let sim = one_partition(100, 100);
    sim.on(Api::ListOffsets).times(1).change(|cluster| {
        cluster.group_mut("g").set_commit("t", 0, 150);
        let partition = cluster.partition_mut("t", 0);
        (partition.log_start, partition.high_watermark) = (150, 160);
    });
    lag(&sim).json().warns(&[]).row_has("g", 0, json!({"status": "ok"}));
}

#[test]
fn lost_data_on_one_partition_does_not_vouch_for_a_log_start_that_is_read_later() {
    let group = Group::memberless("g").commits("t", [0, 100]).coordinator(1);
    let sim = Cluster::new(2).topic(Topic::new("t", [100, 100]).log_start(0, 50)).group(group);
    let (sim, mut fetches) = (sim.start(), 0);
    sim.intercept(move |request, cluster| {
        fetches += usize::from(request.api == Api::OffsetFetch);
        if (request.api, request.broker) != (Api::ListOffsets, 2) {
            return Action::Answer;
        } else if fetches < 2 {
            return Action::Error(code::OFFSET_NOT_AVAILABLE);
        }
        cluster.group_mut("g").set_commit("t", 1, 150);
        let partition = cluster.partition_mut("t", 1);
        (partition.log_start, partition.high_watermark) = (150, 160);
        Action::Answer
    });
    lag(&sim).without_deadline().json().rows("g", &["t-0 before_log_start 50", "t-1 ok 10"]);
}

#[test]
fn a_last_stable_offset_that_fails_once_is_asked_for_again() {
    let sim = one_partition(100, 40);
    sim.change(|cluster| cluster.partition_mut("t", 0).last_stable = Some(70));
    sim.on(Api::ListOffsets).skip(2).times(1).reply(Action::Error(code::OFFSET_NOT_AVAILABLE));
    lag(&sim).json().row_has("g", 0, json!({"lag": 60, "last_stable": 70}));
}
