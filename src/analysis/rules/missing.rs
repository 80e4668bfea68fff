//! Groups, topics, leaders and coordinators that are not there.

use std::collections::BTreeSet;

use super::case::Case;
use super::incident::{Cost, unanswered_rows};
use super::wording::{absent_brokers, verb};
use crate::analysis::Report;
use crate::findings::{Code, Finding, Fix};
use crate::model::{Cause, ErrorCode, OFFSETS_TOPIC, Snapshot, closest, counted, named};

pub(super) fn coordinator(case: &Case<'_>) -> Finding {
    let whose = match case.cost.groups.is_empty() {
        true => format!("{} cannot list its groups", case.who()),
        false => format!("no coordinator answers for {}", named("group", &case.cost.groups)),
    };
    let finding = match (case.cause(), case.first.failure.code()) {
        (Cause::NoShareLag, _) => case
            .finding(format!("the broker gives no lag for {} in {}", case.cost.partitions(), named("share group", &case.cost.groups)))
            .suspected()
            .fix("If the group has not read there yet, there is nothing to mend. Otherwise check that __share_group_state and the topic have leaders"),
        (_, Some(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)) => case
            .finding(format!("{whose}: it is still loading their offsets"))
            .fix(format!("Wait, or allow more time with --timeout. If loading always takes long, check that the log cleaner is compacting {OFFSETS_TOPIC}")),
        (_, Some(ErrorCode::COORDINATOR_NOT_AVAILABLE)) => case
            .finding(whose)
            .fix(format!("Bring back the brokers that hold {OFFSETS_TOPIC}"))
            .fix(format!(
                "If that topic was never created, offsets.topic.replication.factor may be more than the {} of this cluster",
                counted(case.snapshot.brokers().len(), "live broker")
            )),
        _ => case.finding(whose).suspected().fix("Try again in case it is moving, and then look in that broker's log"),
    };
    finding.seen_all(leaderless_offsets(case.snapshot))
}

fn leaderless_offsets(snapshot: &Snapshot) -> Option<String> {
    let partitions = &snapshot.cluster.as_ref()?.leaderless_offsets_partitions;
    (!partitions.is_empty())
        .then(|| format!("{OFFSETS_TOPIC} has no leader for {}", named("partition", partitions)))
}

pub(super) fn leader(case: &Case<'_>) -> Finding {
    let snapshot = case.snapshot;
    let topics = case
        .cost
        .topics
        .iter()
        .filter_map(|(name, numbers)| Some((snapshot.topic_named(name)?, numbers)));
    let partitions = topics
        .flat_map(|(topic, numbers)| numbers.iter().filter_map(|&number| topic.partition(number)));
    let replicas: BTreeSet<_> =
        partitions.flat_map(|partition| &partition.replicas).copied().collect();
    let is_absent = |&id: &_| snapshot.brokers().iter().all(|broker| broker.id != id);
    let absent: Vec<_> = replicas.into_iter().filter(is_absent).collect();
    let code = case.first.failure.code();
    let has_no_leader = matches!(
        code,
        Some(ErrorCode::LEADER_NOT_AVAILABLE | ErrorCode::LISTENER_NOT_FOUND) | None
    ) && !matches!(case.cause(), Cause::NoRecords { .. });
    let summary = match has_no_leader {
        true => format!("there is no leader for {}", case.cost.partitions()),
        false => format!("the leader of {} gives no offsets", case.cost.partitions()),
    };
    let finding = case.finding(summary).suspected_if(!has_no_leader);
    match (absent.is_empty(), code) {
        (false, _) => finding
            .seen(absent_brokers(&absent))
            .fix(format!("Bring {} back. A broker that is up is also left out if it lacks the listener that we came in by", named("broker", &absent))),
        (true, Some(ErrorCode::NOT_LEADER_OR_FOLLOWER)) => finding
            .seen("the cluster kept naming it as the leader")
            .fix("Try again in case leadership is moving. If it stays, check that the broker's advertised address leads to that broker alone"),
        (true, _) => finding.fix("Look in the log of the partition's brokers, and at kafka-topics.sh --describe --unavailable-partitions"),
    }
}

pub(super) fn topic(case: &Case<'_>) -> Finding {
    let names: Vec<_> = case.cost.topics.keys().copied().collect();
    case.finding(not_here("topic", &names))
        .fix_all(suggestions(&names, &case.snapshot.other_topics))
        .usual_fix()
}

fn not_here(noun: &str, names: &[&str]) -> String {
    format!("{} {} not exist on this cluster", named(noun, names), verb(names.len(), "does", "do"))
}

fn suggestions(missing: &[&str], known: &[String]) -> Option<Fix> {
    let known: BTreeSet<_> = known.iter().map(String::as_str).collect();
    let near: Vec<_> =
        missing.iter().flat_map(|name| closest(name, known.iter().copied())).collect();
    (!near.is_empty()).then(|| format!("Did you mean {}?", near.join(" or ")).into())
}

pub(super) fn findings(report: &Report, earlier: &[Finding]) -> Vec<Finding> {
    let is_told = earlier.iter().any(|finding| finding.code == Code::CoordinatorUnavailable);
    let unlisted = unlisted_groups(&report.snapshot).filter(|_| !is_told);
    let missing = [groups(&report.snapshot), partitions(report), unlisted].into_iter().flatten();
    missing.chain(groups_of_other_kinds(&report.snapshot)).collect()
}

fn groups(snapshot: &Snapshot) -> Option<Finding> {
    let names: Vec<_> = snapshot.missing_groups.iter().map(|group| group.name.as_str()).collect();
    let cluster = snapshot.cluster.as_ref().filter(|_| !names.is_empty())?;
    let never_used = snapshot.visibility.offsets_topic_absent;
    let finding = Finding::new(Code::GroupNotFound, not_here("group", &names))
        .about_groups(&names)
        .seen(format!("cluster {} has no members or offsets under that name", cluster.id.as_deref().unwrap_or("(no id)")))
        .seen_if(never_used, format!("it has no {OFFSETS_TOPIC} topic, so no group has ever worked here"))
        .fix_if(never_used && cluster.brokers.len() < 3, "If a consumer is trying, set offsets.topic.replication.factor to the number of brokers: it is 3 by default, and with fewer Kafka cannot create that topic")
        .fix_all(suggestions(&names, &snapshot.other_groups))
        .fix("Check the application's group.id and cluster. A group appears when it first joins or commits, and goes when its offsets expire, by default 7 days after it stops")
        .fix("Some consumers keep offsets elsewhere, and Kafka cannot know their lag: those from before Kafka 0.9 and the old storm-kafka spout (ZooKeeper), Storm Trident, and Spark Structured Streaming (its checkpoint)");
    Some(finding)
}

/// Groups that were named as consumer groups, and are not.
fn groups_of_other_kinds(snapshot: &Snapshot) -> impl Iterator<Item = Finding> {
    let groups = snapshot.groups.iter().filter(|_| snapshot.query.extent.is_for_consumers_only());
    groups.filter(|group| !group.is_consumer_group()).map(|group| {
        let name = &group.name;
        let finding =
            Finding::new(Code::GroupNotFound, format!("group {name} is not a consumer group"))
                .about_groups([name]);
        match (group.group_type, &group.protocol_type) {
            (_, Some(protocol)) if group.is_non_consumer() => finding
                .seen(format!(
                    "its protocol type is {protocol}, so it shares out work and has no lag"
                ))
                .fix("Name the group that consumes. That of a sink connector is connect-NAME"),
            (group_type, _) => finding
                .seen_all(group_type.map(|group_type| format!("it is a {group_type} group")))
                .fix("Read it with lagprobe lag -g, which knows every type of group"),
        }
    })
}

/// Rows on a partition that its topic does not have.
fn partitions(report: &Report) -> Option<Finding> {
    let mut cost = Cost::default();
    for (group, row) in unanswered_rows(report).filter(|(_, row)| row.failure.is_none()) {
        cost.add_row(group, &row);
    }
    if cost.is_nothing() {
        return None;
    }
    let Cost { groups, topics, .. } = &cost;
    let sizes = topics.keys().filter_map(|name| {
        let count = report.snapshot.topic_named(name)?.partition_count.ok()?;
        Some(format!("{name} has {}", counted(count, "partition")))
    });
    let summary = format!("there is no partition {}", cost.partitions());
    let finding = Finding::new(Code::TopicNotFound, summary)
        .about_groups(groups)
        .about_topics(topics.keys())
        .seen_all(sizes)
        .seen_if(!groups.is_empty(), format!("it affects {}", named("group", groups)))
        .fix(match groups.is_empty() {
            true => "Check the partition's number, which counts from 0",
            false => "If the topic was created again with fewer partitions, delete the old offsets with kafka-consumer-groups.sh --delete-offsets",
        });
    Some(finding)
}

fn unlisted_groups(snapshot: &Snapshot) -> Option<Finding> {
    let finding = Finding::new(
        Code::CoordinatorUnavailable,
        "some groups have no coordinator, so no broker lists them",
    );
    Some(
        finding
            .seen(leaderless_offsets(snapshot)?)
            .fix(format!("Bring back the brokers that hold {OFFSETS_TOPIC}")),
    )
}
