//! What the brokers see: only reading, and not much of it.

use std::collections::BTreeSet;

use kafka_protocol::messages::{ListOffsetsRequest, MetadataRequest, OffsetFetchRequest};

use crate::sim::{
    Api, Cluster, Group, Listener, Log, Member, OFFSETS_TOPIC, Profile, Resource, Topic,
};
use crate::support::{PASSWORD, USER, guarded, lag, shop, with_login};

const READING: [Api; 15] = [
    Api::DescribeAcls,
    Api::ApiVersions,
    Api::SaslHandshake,
    Api::SaslAuthenticate,
    Api::Metadata,
    Api::DescribeConfigs,
    Api::FindCoordinator,
    Api::ListGroups,
    Api::DescribeGroups,
    Api::ConsumerGroupDescribe,
    Api::ShareGroupDescribe,
    Api::StreamsGroupDescribe,
    Api::OffsetFetch,
    Api::DescribeShareGroupOffsets,
    Api::ListOffsets,
];

#[test]
fn nothing_is_written_and_no_missing_topic_is_created() {
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1()] {
        let group = Group::classic("g").member(Member::new("m").subscribed("awaited"));
        let sim = shop().group(group.commits("deleted", [5])).profile(profile).start();
        for arguments in ["", "-t absent", "-g g -g absent -t absent -t orders"] {
            lag(&sim).args(arguments).run();
        }
        let log = sim.log();
        assert!(log.count(Api::Metadata) >= 3);
        assert_eq!(
            log.requests.iter().find(|request| !READING.contains(&request.api)).map(|r| r.api),
            None
        );
        assert_eq!(log.auto_created, [""; 0]);
        for request in log.of(Api::Metadata) {
            assert!(!request.decode::<MetadataRequest>().allow_auto_topic_creation);
        }
    }
}

#[test]
fn a_broker_too_old_to_turn_auto_creation_off_is_not_asked_for_topics() {
    let sim = shop().profile(Profile::kafka_1_1().with(Api::Metadata, 0..=3)).start();
    lag(&sim).args("-t absent").json().is("none", 1).finds("api-version-mismatch", &["Metadata"]);
    assert_eq!(sim.log().count(Api::Metadata), 0);
}

#[test]
fn the_offsets_topic_is_not_created_on_a_cluster_that_has_none() {
    let sim = Cluster::new(1).start();
    sim.change(|cluster| cluster.topics.remove(OFFSETS_TOPIC));
    let report = lag(&sim).args("-g absent").without_deadline().json();
    report.is("none", 1).warns(&["group-not-found"]);
    report.finds("group-not-found", &[OFFSETS_TOPIC, "offsets.topic.replication.factor"]);
    assert_eq!(sim.log().auto_created, [""; 0]);
}

/// What it takes to read this many groups, half of them classic, on ten shared topics.
fn cost_of(groups: usize, partitions: usize) -> Log {
    let mut cluster = Cluster::new(3);
    for topic in 0..10 {
        cluster.add_topic(Topic::new(&format!("t{topic}"), vec![10; partitions]));
    }
    for index in 0..groups {
        let kind = [Group::classic, Group::consumer][index % 2];
        let topic = format!("t{}", index % 10);
        cluster.add_group(kind(&format!("g{index}")).commits(&topic, vec![9; partitions]));
    }
    let sim = cluster.start();
    let report = lag(&sim).without_deadline().json();
    let totals = report.is("complete", 0).json["groups"].as_array().unwrap();
    assert_eq!(totals.iter().filter(|group| group["lag"] == partitions).count(), groups);
    sim.log()
}

#[test]
fn requests_do_not_grow_with_groups_or_partitions() {
    let (few, many) = (cost_of(30, 3), cost_of(600, 20));
    assert_eq!(many.requests.len(), few.requests.len());
    assert!(many.requests.len() <= 40, "{}", many.requests.len());
    assert!(many.connections.len() <= 4, "{:?}", many.connections);
    assert_eq!(many.count(Api::FindCoordinator), 0);
}

#[test]
fn a_partition_that_many_groups_share_is_asked_for_once() {
    let mut asked = BTreeSet::new();
    for request in cost_of(100, 3).of(Api::ListOffsets) {
        let ListOffsetsRequest { isolation_level, topics, .. } = request.decode();
        for topic in topics {
            for partition in topic.partitions {
                let (index, timestamp) = (partition.partition_index, partition.timestamp);
                assert!(asked.insert((topic.name.clone(), index, timestamp, isolation_level)));
            }
        }
    }
    // The start, the high watermark and the last stable offset of 10 topics of 3 partitions.
    assert_eq!(asked.len(), 3 * 30);
}

#[test]
fn full_rights_leave_no_denial_on_a_group_or_topic_in_the_audit_log() {
    let sim = guarded(&["*"], &["*"]).start();
    lag(&sim).run().exits(0);
    assert!(sim.log().denials.iter().all(|resource| *resource == Resource::Cluster));
}

#[test]
fn the_trace_has_a_line_for_each_request_and_leaves_the_results_alone() {
    let sim = with_login(Listener::plaintext()).start();
    let report = lag(&sim).login("PLAIN", USER, PASSWORD).args("--trace").json();
    report.is_the_whole_shop().output.hides(PASSWORD);
    let log = sim.log();
    for api in READING {
        let name = format!("{api:?} v");
        let lines = report.output.stderr.lines().filter(|line| line.contains(&name)).count();
        assert_eq!(lines, log.count(api), "{api:?} in:\n{}", report.output.stderr);
    }
}

#[test]
fn throwaway_groups_are_fetched_in_bounded_batches_and_only_where_they_have_committed() {
    let mut cluster = Cluster::new(1).topic(Topic::new("wide", [10; 200]));
    for index in 0..1200 {
        cluster.add_group(Group::classic(&format!("console-{index}")).commits("wide", [9]));
    }
    let sim = cluster.start();
    let csv = lag(&sim)
        .args("--format csv --ignore partition-unread")
        .without_deadline()
        .run()
        .exits(0)
        .stdout;
    assert_eq!(csv.lines().count(), 1 + 1200);
    let log = sim.log();
    let batches = log.of(Api::OffsetFetch).map(|it| it.decode::<OffsetFetchRequest>().groups.len());
    assert_eq!(batches.max(), Some(1000));
    for request in log.of(Api::ListOffsets) {
        assert_eq!(request.decode::<ListOffsetsRequest>().topics[0].partitions.len(), 1);
    }
}
