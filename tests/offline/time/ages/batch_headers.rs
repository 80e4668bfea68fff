//! `--age` with `--read-batches`.

use serde_json::json;

use super::super::{HOUR, ago, ask, checked, reading};
use super::{assert_exact, assert_near, bounds_in_hours, first_row};
use crate::sim::{Action, Api, Batch, Operation, Topic, code};

/// Places in the header of a batch.
const ATTRIBUTES: usize = 21;
const LAST_OFFSET_DELTA: usize = 23;
const BASE_TIMESTAMP: usize = 27;

/// In each partition, a batch of 2,000 records for each age in hours. That is too much lag to look for markers in.
fn batches(partitions: usize, hours: &[i64]) -> Topic {
    let mut topic = Topic::new("events", vec![0; partitions]);
    let batches: Vec<_> =
        hours.iter().map(|hours| Batch::of(2000, "v").at(ago(hours * HOUR))).collect();
    topic.partitions.iter_mut().for_each(|partition| partition.append(batches.clone()));
    topic
}

#[test]
fn a_fast_clock_gives_bounds_and_a_finding_and_no_all_clear() {
    let sim = reading(batches(3, &[2, 40, 20, 3]), [2050, 4000, 50]).start();
    let report = ask(&sim, "lag --age --read-batches").json();
    report.warns(&["timestamps-out-of-order"]);
    report.finds("timestamps-out-of-order", &["2 partitions", "events-0", "LogAppendTime"]);
    assert_eq!(bounds_in_hours(&report), [Some(2), Some(40)]);
    assert_near(&first_row(&report)["age_seconds"], 40 * HOUR);
    let output = ask(&sim, "check -g app --crit-age 15h --read-batches").run();
    assert!(!output.stdout.starts_with("KAFKA LAG OK"), "{output:?}");
}

#[test]
fn with_describe_only_a_fast_clock_passes_for_a_burst() {
    let sim = reading(batches(1, &[2, 40, 20]), [2050]).start();
    assert_exact(&ask(&sim, "lag --age").json(), 2 * HOUR);
    assert_eq!(sim.log().count(Api::Fetch), 0);
}

#[test]
fn a_record_from_the_future_no_longer_hides_the_age() {
    let sim = reading(batches(1, &[-5, 40, 20]), [2050]).start();
    let report = ask(&sim, "lag --age --read-batches").json();
    assert_eq!(bounds_in_hours(report.warns(&["timestamps-out-of-order"])), [Some(0), Some(40)]);
}

#[test]
fn the_header_tells_a_burst_from_a_gap_and_sees_behind_an_empty_segment() {
    let compacted = || batches(1, &[40, 20, 9, 3]).config("cleanup.policy", "compact");
    let mut gap = compacted();
    gap.partitions[0].batches.remove(1);
    gap.partitions[0].timestamps.remove(1);
    let hidden = compacted().empty_segment(0, 2000, ago(HOUR));
    for (topic, hours) in [(compacted(), 20), (gap, 9), (hidden, 20)] {
        let sim = reading(topic, [2050]).start();
        ask(&sim, "lag --age").json().row_has("app", 0, json!({"age_seconds": null}));
        assert_exact(&ask(&sim, "lag --age --read-batches").json(), hours * HOUR);
        checked(ask(&sim, "check -g app --crit-age 21h --read-batches"), "OK");
    }
}

#[test]
fn a_record_that_a_lookup_gave_is_not_fetched() {
    let sim = reading(batches(1, &[40, 20, 9]), [2000]).start();
    assert_exact(&ask(&sim, "lag --age --read-batches").json(), 20 * HOUR);
    assert_eq!(sim.log().count(Api::Fetch), 0);
}

#[test]
fn a_batch_that_cannot_be_read_is_reported_and_leaves_the_age_of_the_lookups() {
    let cluster = || reading(batches(1, &[40, 20]), [50]);
    let denied = cluster().allow_anonymous(Operation::Describe, &["*"], &["*"]).start();
    let failing = cluster().start();
    failing.on(Api::Fetch).reply(Action::Error(code::INVALID_REQUEST));
    let mut hollow = cluster();
    hollow.partition_mut("events", 0).batches.clear();
    for (sim, why) in
        [(denied, "may not read"), (failing, "INVALID_REQUEST"), (hollow.start(), "offset 50")]
    {
        let report = ask(&sim, "lag --age --read-batches").json();
        report.is("complete", 0).finds("batches-unread", &["first unread batch", why]);
        assert_near(&first_row(&report)["age_seconds"], 40 * HOUR);
    }
}

/// Overwrites part of a batch's header, as the cleaner does.
fn rewrite(topic: &mut Topic, batch: usize, at: usize, new: &[u8]) {
    let bytes = &mut topic.partitions[0].batches[batch].bytes;
    bytes[at..at + new.len()].copy_from_slice(new);
    let checksum = crc32c::crc32c(&bytes[ATTRIBUTES..]);
    bytes[ATTRIBUTES - 4..ATTRIBUTES].copy_from_slice(&checksum.to_be_bytes());
}

#[test]
fn a_header_that_the_cleaner_rewrote_gives_no_false_age() {
    let compacted = || batches(1, &[40, 20, 9]).config("cleanup.policy", "compact");

    // The first batch still spans the offsets of the second, whose records are gone.
    let mut thinned = compacted();
    thinned.partitions[0].batches.remove(1);
    thinned.partitions[0].timestamps.remove(1);
    thinned.partitions[0].batches[0].offsets.end = 4000;
    rewrite(&mut thinned, 0, LAST_OFFSET_DELTA, &3999i32.to_be_bytes());
    let report = ask(&reading(thinned, [2050]).start(), "lag --age --read-batches").json();
    assert_eq!(bounds_in_hours(&report), [Some(9), Some(40)]);

    // A batch with tombstones holds their delete horizon in place of its first timestamp.
    let mut horizon = compacted();
    rewrite(&mut horizon, 1, ATTRIBUTES, &0x40i16.to_be_bytes());
    rewrite(&mut horizon, 1, BASE_TIMESTAMP, &ago(HOUR).to_be_bytes());
    let report = ask(&reading(horizon, [2050]).start(), "lag --age --read-batches").json();
    assert_exact(&report, 20 * HOUR);
}
