//! Groups, topics, leaders and coordinators that are not there.

use std::collections::{BTreeMap, BTreeSet};

use super::failure_group::FailureGroup;
use super::incident::{Cost, unanswered_rows};
use super::wording::{absent_brokers, verb};
use crate::analysis::Analysis;
use crate::findings::{Code, Finding, Fix, sole};
use crate::model::{Cause, ErrorCode, OFFSETS_TOPIC, Snapshot, closest, counted, named};

pub(super) fn coordinator(failures: &FailureGroup<'_>) -> Finding {
    let whose = match failures.cost.groups.is_empty() {
        true => format!("{} cannot list its groups", failures.who()),
        false => format!("no coordinator answers for {}", named("group", &failures.cost.groups)),
    };
    let finding = match (failures.cause(), failures.first.failure.code()) {
        (Cause::NoShareLag, _) => failures
            .finding(format!("the broker gives no lag for {} in {}", failures.cost.partitions(), named("share group", &failures.cost.groups)))
            .suspected()
            .fix("If the group has not read there yet, there is nothing to fix. Otherwise check that __share_group_state and the topic have leaders"),
        (_, Some(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)) => failures
            .finding(format!("{whose}: it is still loading their offsets"))
            .fix(format!("Wait, or allow more time with --timeout. If loading always takes long, check that the log cleaner is compacting {OFFSETS_TOPIC}")),
        (_, Some(ErrorCode::COORDINATOR_NOT_AVAILABLE)) => failures
            .finding(whose)
            .fix(format!("Bring back the brokers that hold {OFFSETS_TOPIC}"))
            .fix(format!(
                "If that topic was never created, offsets.topic.replication.factor may be more than the {} of this cluster",
                counted(failures.snapshot.brokers().len(), "live broker")
            )),
        _ => failures.finding(whose).suspected().fix("Try again in case it is moving, and then look in that broker's log"),
    };
    finding.with_evidence_all(leaderless_offsets(failures.snapshot))
}

fn leaderless_offsets(snapshot: &Snapshot) -> Option<String> {
    let partitions = &snapshot.cluster.as_ref()?.leaderless_offsets_partitions;
    (!partitions.is_empty())
        .then(|| format!("{OFFSETS_TOPIC} has no leader for {}", named("partition", partitions)))
}

pub(super) fn leader(failures: &FailureGroup<'_>) -> Finding {
    let snapshot = failures.snapshot;
    let rows = failures.cost.topics.iter().flat_map(|(name, numbers)| {
        numbers.iter().filter_map(|&number| snapshot.topic_named(name)?.partition(number))
    });
    let replicas = BTreeSet::from_iter(rows.flat_map(|partition| &partition.replicas).copied());
    let is_absent = |&id: &_| snapshot.brokers().iter().all(|broker| broker.id != id);
    let absent: Vec<_> = replicas.into_iter().filter(is_absent).collect();
    let code = failures.first.failure.code();
    let has_no_leader = matches!(
        code,
        Some(ErrorCode::LEADER_NOT_AVAILABLE | ErrorCode::LISTENER_NOT_FOUND) | None
    ) && !matches!(failures.cause(), Cause::NoRecords { .. });
    let summary = match has_no_leader {
        true => format!("there is no leader for {}", failures.cost.partitions()),
        false => format!("the leader of {} gives no offsets", failures.cost.partitions()),
    };
    let finding = failures.finding(summary).suspected_if(!has_no_leader);
    match (absent.is_empty(), code) {
        (false, _) => finding
            .with_evidence(absent_brokers(&absent))
            .fix(format!("Bring {} back. A broker that is up is also left out if it lacks the listener that lagprobe connected through", named("broker", &absent))),
        (true, Some(ErrorCode::NOT_LEADER_OR_FOLLOWER)) => finding
            .with_evidence("the cluster kept naming it as the leader")
            .fix("Try again in case leadership is moving. If it continues, check that the broker's advertised address leads to that broker alone"),
        (true, Some(ErrorCode::OFFSET_NOT_AVAILABLE)) => finding
            .with_evidence("a new leader gives this error until its in-sync followers have fetched from it")
            .fix("Try again: a follower that does not fetch leaves the ISR after replica.lag.time.max.ms, 30 seconds by default. If it continues, look in the followers' logs")
            .fix("If min.insync.replicas has just been lowered, this ends with the next record that is written there"),
        (true, _) => finding.fix("Look in the log of the partition's brokers, and at kafka-topics.sh --describe --unavailable-partitions"),
    }
}

pub(super) fn under_min_isr(failures: &FailureGroup<'_>) -> Finding {
    let mut causes = failures.incidents.iter().map(|incident| &incident.failure.cause);
    let is_sure = !causes.any(|cause| matches!(cause, Cause::UnderMinIsr { min_isr: None, .. }));
    let absent = failures.snapshot.cluster.iter().flat_map(|cluster| &cluster.absent_brokers);
    let absent = Vec::from_iter(absent.copied());
    let has = verb(failures.cost.topics.values().map(BTreeSet::len).sum(), "has", "have");
    let subject = format!("{} {has}", failures.cost.partitions());
    let summary = format!("{subject} too few in-sync replicas, so the leader gives no log end");
    failures.finding(summary)
        .with_evidence("after an election, the high watermark cannot move until min.insync.replicas are in sync")
        .with_evidence_if(!is_sure, "min.insync.replicas could not be read; that needs the DescribeConfigs permission on the topic")
        .with_evidence_if(!absent.is_empty(), absent_brokers(&absent))
        .suspected_if(!is_sure)
        .usual_fix()
        .fix("If a replica is lost for good, reassign the partition. Lowering min.insync.replicas also works, but risks acknowledged writes")
}

pub(super) fn name_too_long(failures: &FailureGroup<'_>) -> Finding {
    let summary = format!("Kafka cannot describe {}", counted(failures.cost.groups.len(), "group"));
    failures.finding(format!("{summary} whose name is too long")).usual_fix()
}

pub(super) fn external_offsets(failures: &FailureGroup<'_>) -> Finding {
    let problems =
        Vec::from_iter(failures.incidents.iter().filter_map(|it| match &it.failure.cause {
            Cause::OffsetsUnreadable(problem) => Some(problem),
            _ => None,
        }));
    let cause = sole(&problems).map(|problem| format!(": {problem}"));
    let summary =
        format!("the offsets of {} cannot be read", named("group", &failures.cost.groups));
    Finding::new(failures.code, summary + cause.as_deref().unwrap_or_default())
        .with_evidence_all(problems.iter().filter(|_| problems.len() > 1))
        .with_evidence("nothing is known of its lag until they can be read")
        .fix_all(BTreeSet::from_iter(problems.iter().map(|problem| problem.fix.as_str())))
}

pub(super) fn topic(failures: &FailureGroup<'_>) -> Finding {
    let names: Vec<_> = failures.cost.topics.keys().copied().collect();
    failures
        .finding(not_here("topic", &names))
        .fix_all(suggestions(&names, &failures.snapshot.other_topics))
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

pub(super) fn findings(analysis: &Analysis, earlier: &[Finding]) -> Vec<Finding> {
    let is_reported = earlier.iter().any(|finding| finding.code == Code::CoordinatorUnavailable);
    let unlisted = unlisted_groups(&analysis.snapshot).filter(|_| !is_reported);
    // A connection that reaches the wrong broker looks like an election that never ends.
    let is_misrouted = earlier.iter().any(|finding| finding.code == Code::AdvertisedWrongBroker);
    let unsettled = unsettled_election(&analysis.snapshot).filter(|_| !is_misrouted);
    let missing = [groups(&analysis.snapshot), partitions(analysis), unlisted, unsettled];
    missing.into_iter().flatten().chain(groups_of_other_kinds(&analysis.snapshot)).collect()
}

fn groups(snapshot: &Snapshot) -> Option<Finding> {
    let names: Vec<_> = snapshot.missing_groups.iter().map(|group| group.name.as_str()).collect();
    let cluster = snapshot.cluster.as_ref().filter(|_| !names.is_empty())?;
    let never_used = snapshot.visibility.offsets_topic_absent;
    let finding = Finding::new(Code::GroupNotFound, not_here("group", &names))
        .about_groups(&names)
        .with_evidence(format!("cluster {} has no members or offsets under that name", cluster.id.as_deref().unwrap_or("(no id)")))
        .with_evidence_if(never_used, format!("it has no {OFFSETS_TOPIC} topic, so no group has ever worked here"))
        .fix_if(never_used && cluster.brokers.len() < 3, "If a consumer is trying, set offsets.topic.replication.factor to the number of brokers: it is 3 by default, and with fewer Kafka cannot create that topic")
        .fix_if(names.iter().any(|name| name.contains(',')), "-g takes one name. For several groups, repeat it: -g a -g b")
        .fix_all(names.iter().find_map(|name| as_pattern(name)))
        .fix_all(suggestions(&names, &snapshot.other_groups))
        .fix("Check the application's group.id and cluster. A group appears when it first joins or commits, and goes when its offsets expire, by default 7 days after it stops")
        .fix("Some consumers keep offsets elsewhere, and have no group: Spark Structured Streaming, MirrorMaker 2, Storm Trident, and those that use ZooKeeper. Read their lag with --offsets NAME=PATH");
    Some(finding)
}

/// For a name that looks like a shell's pattern, or a regular expression.
fn as_pattern(name: &str) -> Option<Fix> {
    let pattern =
        if name.contains(".*") { name.into() } else { name.replace('*', ".*").replace('?', ".") };
    let mut fix = Fix::from("-g takes an exact name. For a pattern, use a regular expression");
    fix.command = vec!["lagprobe".into(), "lag".into(), format!("--group-regex={pattern}")];
    name.contains(['*', '?']).then_some(fix)
}

/// Groups that were named as consumer groups, and are not.
fn groups_of_other_kinds(snapshot: &Snapshot) -> impl Iterator<Item = Finding> {
    let groups = snapshot.groups.iter().filter(|_| !snapshot.query.needs.non_consumer_groups);
    groups.filter(|group| !group.is_consumer_group()).map(|group| {
        let name = &group.name;
        let summary = format!("group {name} is not a consumer group");
        let finding = Finding::new(Code::GroupNotFound, summary).about_groups([name]);
        match (group.group_type, &group.protocol_type) {
            (_, Some(protocol)) if group.is_non_consumer() => finding
                .with_evidence(format!(
                    "its protocol type is {protocol}, so it distributes work and has no lag"
                ))
                .fix("Name the group that consumes. That of a sink connector is connect-NAME"),
            (group_type, _) => finding
                .with_evidence_all(
                    group_type.map(|group_type| format!("it is a {group_type} group")),
                )
                .fix("Read it with lagprobe lag -g, which knows every type of group"),
        }
    })
}

/// Rows on a partition that its topic does not have.
fn partitions(analysis: &Analysis) -> Option<Finding> {
    let mut cost = Cost::default();
    for (group, row) in unanswered_rows(analysis).filter(|(_, row)| row.failure.is_none()) {
        cost.add_row(group, &row);
    }
    if cost.is_nothing() {
        return None;
    }
    let Cost { groups, topics, .. } = &cost;
    let sizes = topics.keys().filter_map(|name| {
        let count = analysis.snapshot.topic_named(name)?.partition_count.ok()?;
        Some(format!("{name} has {}", counted(count, "partition")))
    });
    let summary = format!("there is no partition {}", cost.partitions());
    let finding = Finding::new(Code::TopicNotFound, summary)
        .about_groups(groups)
        .about_topics(topics.keys())
        .with_evidence_all(sizes)
        .with_evidence_if(!groups.is_empty(), format!("it affects {}", named("group", groups)))
        .fix(match groups.is_empty() {
            true => "Check the partition's number, which counts from 0",
            false if groups.iter().all(|name| analysis.group(name).is_some_and(|it| it.group.is_external())) => {
                "Check that the offsets are from this cluster, and that the topic was not created again"
            }
            false => "If the topic was created again with fewer partitions, delete the old offsets with kafka-consumer-groups.sh --delete-offsets",
        });
    Some(finding)
}

fn unlisted_groups(snapshot: &Snapshot) -> Option<Finding> {
    let summary = "some groups have no coordinator, so no broker lists them";
    let finding = Finding::new(Code::CoordinatorUnavailable, summary)
        .with_evidence(leaderless_offsets(snapshot)?);
    Some(finding.fix(format!("Bring back the brokers that hold {OFFSETS_TOPIC}")))
}

/// Partitions of the offsets topic whose leader lists groups, but not as their coordinator.
fn unsettled_election(snapshot: &Snapshot) -> Option<Finding> {
    let leaderless = &snapshot.cluster.as_ref()?.leaderless_offsets_partitions;
    let mut by_failure: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &(partition, failure) in snapshot.visibility.listing.unanswered() {
        let is_reported = leaderless.contains(&partition)
            || snapshot.brokers().iter().any(|broker| broker.listing == Some(Err(failure)));
        if !is_reported {
            by_failure.entry(failure).or_default().push(partition);
        }
    }
    let lines = by_failure.iter().map(|(&id, partitions)| {
        let (failure, partitions) = (&snapshot.failures[id], named("partition", partitions));
        let endpoint = &failure.endpoint;
        match (endpoint.broker, failure.code()) {
            (None, _) => format!("the brokers name different leaders for {partitions}"),
            (_, Some(code)) => format!("{endpoint} should lead {partitions}, but answers {code}"),
            (_, None) => format!("{endpoint} should lead {partitions}, but did not say so both before and after it listed its groups"),
        }
    });
    let all: BTreeSet<_> = by_failure.values().flatten().collect();
    let summary = format!(
        "groups may be missing: no broker answered as the coordinator of {OFFSETS_TOPIC} {}",
        named("partition", &all)
    );
    let finding = Finding::new(Code::CoordinatorUnavailable, summary)
        .with_evidence_all(lines)
        .with_evidence("while such a partition changes its leader, no broker lists its groups, and none gives an error")
        .fix("Run this again: an election usually ends within seconds")
        .fix(format!("If it continues, check that the broker can reach its controller, and look in its log for a failure to load {OFFSETS_TOPIC}"));
    (!all.is_empty()).then_some(finding)
}
