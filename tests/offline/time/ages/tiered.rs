//! Topics with tiered storage, whose lookups share a queue with consumers' remote reads.

use std::sync::atomic::Ordering::Relaxed;

use super::super::{HOUR, MINUTE, ago, ask, reading};
use super::{assert_near, searched, steady};
use crate::sim::{Api, Batch, Cluster, Operation, Profile, Sim, Topic};
use crate::support::Report;

const PARTITIONS: usize = 300;
const HOURS: [i64; 5] = [90, 80, 9, 6, 3];

/// A record for each of [`HOURS`] in every partition, and the same commit on all.
fn spread(local_start: i64, commit: i64) -> Cluster {
    let mut topic = Topic::new("events", [0; PARTITIONS]).tiered(local_start);
    let batches = HOURS.map(|hours| Batch::of(1, "v").at(ago(hours * HOUR)));
    topic.partitions.iter_mut().for_each(|partition| partition.append(batches.clone()));
    reading(topic, [commit; PARTITIONS])
}

fn with_queue(mut cluster: Cluster, room: usize) -> Cluster {
    let configs = &mut cluster.broker_mut(1).configs;
    configs.insert("remote.log.reader.max.pending.tasks".into(), room.to_string());
    cluster
}

/// The rejections, and the reads of remote storage.
fn harm(sim: &Sim) -> (usize, usize) {
    let mut sums = (0, 0);
    sim.change(|cluster| {
        for partition in &cluster.topics["events"].partitions {
            sums.0 += partition.rejections.load(Relaxed);
            sums.1 += partition.remote_reads.load(Relaxed);
        }
    });
    sums
}

#[track_caller]
fn assert_every_age(report: &Report, seconds: i64) {
    let rows = report.warns(&[]).group("app")["partitions"].as_array().unwrap();
    assert_eq!(rows.len(), PARTITIONS);
    rows.iter().for_each(|row| assert_near(&row["age_seconds"], seconds));
}

#[test]
fn a_local_commit_causes_no_rejection_and_no_remote_read_whatever_the_rights() {
    let describe_only = |it: Cluster| it.allow_anonymous(Operation::Describe, &["*"], &["*"]);
    let kafka_3_9 = Profile::kafka_4_4().with(Api::ListOffsets, 0..=9);
    for (cluster, commit) in [
        (spread(2, 4), 4),
        (spread(2, 2), 2),
        (describe_only(spread(2, 3)), 3),
        (describe_only(spread(2, 3)).profile(kafka_3_9), 3),
        // Nothing was uploaded yet. Before Kafka 4.2, nothing then shows that the topic is tiered.
        (describe_only(spread(0, 3)), 3),
        (
            describe_only(spread(0, 3))
                .profile(Profile::kafka_4_4().with(Api::ListOffsets, 1..=10)),
            3,
        ),
    ] {
        let sim = cluster.start();
        assert_every_age(&ask(&sim, "lag --age").json(), HOURS[commit] * HOUR);
        assert_eq!(harm(&sim), (0, 0), "commit {commit}");
    }
}

#[test]
fn a_commit_near_the_start_of_local_storage_is_found_from_above() {
    let sim = reading(steady(1).tiered(500), [520]).start();
    assert_near(&ask(&sim, "lag --age").json().group("app")["age_seconds"], 480 * MINUTE);
    assert_eq!(harm(&sim), (0, 0));
}

#[test]
fn remote_commits_are_looked_up_and_fetched_a_few_at_a_time() {
    let sim = with_queue(spread(5, 1), 5).start();
    assert_every_age(&ask(&sim, "lag --age --read-batches").json(), 80 * HOUR);
    let (rejections, reads) = harm(&sim);
    assert!(rejections == 0 && reads >= PARTITIONS, "{rejections} and {reads}");
}

#[test]
fn after_a_rejection_it_asks_for_less_and_still_finds_every_age() {
    let sim = with_queue(spread(0, 4), 15).start();
    assert_every_age(&ask(&sim, "lag --age").json(), 3 * HOUR);
    assert_eq!(harm(&sim), (10, 0));
}

#[test]
fn a_queue_that_stays_full_is_left_alone() {
    let sim = with_queue(spread(2, 3), 0).start();
    let report = ask(&sim, "lag --age").json();
    report.is("complete", 0).finds("age-unknown", &["UNKNOWN_SERVER_ERROR", "remote reads"]);
    let sizes =
        sim.log().requests.iter().map(|request| searched(request).len()).collect::<Vec<_>>();
    assert_eq!(Vec::from_iter(sizes.into_iter().filter(|&size| size > 0)), [25, 1, 1, 1]);
}

#[test]
fn a_topic_that_is_not_tiered_is_not_held_back_whatever_the_rights() {
    for operation in [Operation::DescribeConfigs, Operation::Describe] {
        let cluster = spread(0, 4).allow_anonymous(Operation::Describe, &["*"], &["*"]);
        let mut cluster = cluster.allow_anonymous(operation, &[], &["*"]);
        cluster.topics.get_mut("events").unwrap().configs.remove("remote.storage.enable");
        let sim = cluster.start();
        assert_every_age(&ask(&sim, "lag --age").json(), 3 * HOUR);
        assert!(sim.log().requests.iter().any(|request| searched(request).len() == PARTITIONS));
    }
}
