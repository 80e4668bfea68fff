//! Segments at which a lookup by time finds nothing, although later records exist.

use super::super::{HOUR, ago, ask, checked, reading};
use super::{assert_exact, bounds_in_hours};
use crate::sim::{Operation, Profile, Topic};

/// One key three days old, what the cleaner emptied, and then records of 5, 4 and 3 hours.
fn cleaned(file_hours: i64) -> Topic {
    let topic = Topic::new("events", [100]).config("cleanup.policy", "compact");
    let topic =
        topic.written_at(0, 0..1, ago(72 * HOUR)).empty_segment(0, 70, ago(file_hours * HOUR));
    [(70, 5), (80, 4), (90, 3)]
        .into_iter()
        .fold(topic, |topic, (from, hours)| topic.written_at(0, from..from + 10, ago(hours * HOUR)))
}

/// DeleteRecords has removed 0 to 49, whose segment is still there.
fn trimmed(deleted_hours: i64) -> Topic {
    let topic = Topic::new("events", [100]).log_start(0, 50);
    let topic = topic.empty_segment(0, 50, ago(deleted_hours * HOUR));
    topic.written_at(0, 50..60, ago(5 * HOUR)).written_at(0, 60..100, ago(2 * HOUR))
}

#[test]
fn records_behind_an_empty_segment_have_their_own_age() {
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1()] {
        for (commit, hours) in [(70, 5), (80, 4), (90, 3)] {
            let sim = reading(cleaned(30), [commit]).profile(profile.clone()).start();
            assert_exact(&ask(&sim, "lag --age").json(), hours * HOUR);
        }
    }
}

#[test]
fn the_largest_timestamp_settles_or_bounds_what_lookups_cannot_reach() {
    let hidden = |commit| {
        reading(cleaned(1), [commit]).allow_anonymous(Operation::Describe, &["*"], &["*"]).start()
    };
    let newest = hidden(95);
    assert_exact(&ask(&newest, "lag --age").json(), 3 * HOUR);
    checked(ask(&newest, "check -g app --crit-age 10h"), "OK");

    let older = hidden(80);
    let report = ask(&older, "lag --age").json();
    report.finds("age-unknown", &["empty segment", "--read-batches"]);
    assert_eq!(bounds_in_hours(&report), [Some(3), Some(72)]);
    checked(ask(&older, "check -g app --crit-age 10h"), "UNKNOWN");
}

#[test]
fn before_kafka_3_0_a_lookup_that_finds_nothing_proves_nothing() {
    let sim = reading(cleaned(1), [95]).profile(Profile::kafka_1_1()).start();
    assert_eq!(bounds_in_hours(&ask(&sim, "lag --age").json()), [Some(0), Some(72)]);
    checked(ask(&sim, "check -g app --crit-age 10h"), "UNKNOWN");

    // Except in a log that was never compacted or cut.
    let burst = Topic::new("events", [100]).written_at(0, 0..100, ago(5 * HOUR));
    let sim = reading(burst, [25]).profile(Profile::kafka_1_1()).start();
    assert_exact(&ask(&sim, "lag --age").json(), 5 * HOUR);
}

#[test]
fn deleted_records_do_not_pass_for_missing_timestamps() {
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1()] {
        for (commit, hours) in [(50, 5), (55, 5), (60, 2)] {
            let sim = reading(trimmed(9), [commit]).profile(profile.clone()).start();
            assert_exact(&ask(&sim, "lag --age").json(), hours * HOUR);
        }
    }
    let report = ask(&reading(trimmed(4), [55]).start(), "lag --age").json();
    assert_eq!(bounds_in_hours(&report), [Some(4), None]);
}

#[test]
fn an_age_with_no_upper_bound_promises_no_time_before_retention() {
    let topic = trimmed(4).config("retention.ms", "16200000");
    let report = ask(&reading(topic, [55]).start(), "lag --age").json();
    report.finds("retention-risk", &["or sooner"]).omits("retention-risk", "at least");
}
