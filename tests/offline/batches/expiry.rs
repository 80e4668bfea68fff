//! `offsets-expiring`, each case beside a near miss. Retention is 168 hours, and the warning comes after 134.4.

use super::hours_ago;
use crate::sim::{
    Action, Api, Batch, Cluster, Group, Member, OFFSETS_TOPIC, Operation, Profile, Sim, Topic, code,
};
use crate::support::{Report, Saved, at};

/// The group `g`, caught up on `t-0` and `t-1`, which it committed so many hours ago.
fn committed(group: Group, hours: [i64; 2]) -> Cluster {
    let topics = Cluster::new(1).topic(Topic::new("t", [5, 5])).topic(Topic::new("u", [0]));
    let mut cluster = topics.group(group.commits("t", [5, 5]));
    let commit = |(partition, hours)| Batch::offset("g", "t", partition, Some(5), hours_ago(hours));
    cluster.offsets_partition_mut("g").append([(0, 999), (0, hours[0]), (1, hours[1])].map(commit));
    cluster
}

fn doctor(sim: &Sim) -> Report {
    at(sim, "doctor --read-batches -g g").json()
}

/// The finding's summary, from the partitions on.
fn warning(cluster: Cluster) -> Option<String> {
    let report = doctor(&cluster.start());
    let findings = report.json["findings"].as_array().unwrap();
    assert!(findings.iter().all(|finding| finding["code"] != "batches-unread"), "{report}");
    let finding = findings.iter().find(|finding| finding["code"] == "offsets-expiring")?;
    let summary = finding["summary"].as_str().unwrap().split_once(" on ").unwrap().1;
    // The minutes depend on how long the run took.
    Some(
        summary
            .split(' ')
            .filter(|word| !word.ends_with("9m") && *word != "58m")
            .collect::<Vec<_>>()
            .join(" "),
    )
}

#[test]
fn a_job_that_never_joins_loses_each_partition_by_its_own_last_commit() {
    let job = |hours| warning(committed(Group::memberless("g"), hours));
    assert_eq!(job([134, 1]), None);
    assert_eq!(job([1, 160]).unwrap(), "t-1 expire in 7h");
    assert_eq!(job([135, 200]).unwrap(), "t-0 and t-1 expire at any moment");
}

#[test]
fn a_classic_group_counts_from_when_it_emptied_and_a_newer_one_from_its_commits() {
    let left = |group, hours| {
        let mut cluster = committed(group, [500, 500]);
        cluster.offsets_partition_mut("g").append([Batch::emptied("g", hours_ago(hours))]);
        warning(cluster)
    };
    assert_eq!(left(Group::classic("g"), 100), None);
    assert_eq!(left(Group::classic("g"), 160).unwrap(), "t-0 and t-1 expire in 7h");
    assert_eq!(left(Group::consumer("g"), 100).unwrap(), "t-0 and t-1 expire at any moment");
}

#[test]
fn members_protect_what_they_subscribe_to_except_on_the_oldest_brokers() {
    let live = |topic| {
        committed(Group::classic("g").member(Member::new("m").assigned(topic, [0])), [500, 1])
    };
    let sim = live("t").start();
    doctor(&sim).warns(&[]);
    assert_eq!(sim.log().count(Api::Fetch), 0);
    assert_eq!(warning(live("u")).unwrap(), "t-0 expire at any moment");
    assert_eq!(warning(live("u").profile(Profile::redpanda())), None);
    assert_eq!(
        warning(live("t").profile(Profile::kafka_1_1())).unwrap(),
        "t-0 expire at any moment"
    );
}

#[test]
fn the_brokers_own_retention_is_used_and_the_default_is_only_a_suspicion() {
    let job = |hours| committed(Group::memberless("g"), [hours, 1]);
    let one_day = job(20).each_broker(|broker| {
        broker.configs.insert("offsets.retention.minutes".into(), "1440".into());
    });
    doctor(&one_day.start()).finds("offsets-expiring", &["confirmed", "kept for 1d"]);
    let reader = |read: &str| {
        let cluster = job(160).allow_anonymous(Operation::Read, &[], &[read]);
        doctor(&cluster.allow_anonymous(Operation::Describe, &["*"], &[]).start())
    };
    reader("*").finds("offsets-expiring", &["suspected", "DescribeConfigs on the cluster"]);
    reader("t")
        .warns(&["batches-unread", "topics-may-be-hidden"])
        .finds("batches-unread", &["may not read", OFFSETS_TOPIC]);
}

#[test]
fn only_doctor_reads_for_it_unless_told_not_to_and_a_snapshot_keeps_it() {
    let sim = committed(Group::memberless("g"), [160, 1]).start();
    for command in ["lag --read-batches", "doctor --read-batches --ignore offsets-expiring"] {
        at(&sim, command).json().warns(&[]);
    }
    assert_eq!(sim.log().count(Api::Fetch), 0);
    let (saved, output) = Saved::by(at(&sim, "doctor --read-batches"));
    output.exits(0);
    saved.replay("doctor").json().warns(&["offsets-expiring"]);
    saved.replay("doctor --retention-warn 99").json().warns(&[]);
}

#[test]
fn a_consumer_is_not_said_to_need_the_offsets_topic() {
    let cluster = committed(Group::memberless("g"), [1, 1]);
    let sim = cluster.allow_anonymous(Operation::Read, &["g"], &["t"]).start();
    at(&sim, "doctor --read-batches --as-consumer -g g -t t").json().warns(&["batches-unread"]);
}

#[test]
fn a_failed_read_of_the_setting_is_reported_and_not_blamed_on_rights() {
    let sim = committed(Group::memberless("g"), [1, 160]).start();
    sim.on(Api::DescribeConfigs).reply(Action::Error(code::INVALID_REQUEST));
    let report = doctor(&sim);
    report.finds("offsets-expiring", &["suspected", "the request for it failed"]);
    report.finds("retention-unchecked", &["offsets.retention.minutes", "INVALID_REQUEST"]);
}

#[test]
fn commits_that_are_not_where_kafka_keeps_them_are_no_good_news() {
    let group = Group::memberless("g").commits("t", [5]);
    let sim = Cluster::new(1).topic(Topic::new("t", [5])).group(group).start();
    doctor(&sim).finds("batches-unread", &["group g", "not found in __consumer_offsets"]);
}
