//! The rules about offsets, and lag that is not what it seems.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::incident::Cost;
use super::invalid_commits;
use super::kafka_tools::Command;
use super::wording::{group_finding, partition_of};
use crate::analysis::coverage::Completeness;
use crate::analysis::rows::{MOST_UNREAD_ROWS, unowned};
use crate::analysis::time::settled_topics;
use crate::analysis::{Analysis, Coverage, GroupReport, Health, PartitionReport, lag};
use crate::findings::{Code, Finding, Severity};
use crate::model::{FailureId, Position, Row, counted, named};
use crate::wire::ApiKey;

/// The offsets that the user gave, judged as if they were commits.
pub(crate) fn given_offsets(analysis: &Analysis) -> impl Iterator<Item = PartitionReport<'_>> {
    let snapshot = &analysis.snapshot;
    snapshot.query.topics.iter().filter_map(|name| snapshot.topic_id(name)).flat_map(move |topic| {
        snapshot.query.given_offsets.iter().map(move |&(partition, offset)| {
            lag::of(snapshot, &unowned(topic, partition, Position::Committed(offset)))
        })
    })
}

pub(super) fn findings(analysis: &Analysis) -> Vec<Finding> {
    // A given offset that is also a group's commit is reported once, with the group.
    let is_a_commit = |given: &PartitionReport<'_>| {
        let mut rows =
            analysis.groups().filter_map(|group| group.partition(given.topic, given.partition));
        rows.any(|row| row.committed == given.committed)
    };
    let mut findings = invalid_commits::findings(
        analysis,
        None,
        given_offsets(analysis).filter(|row| !is_a_commit(row)),
    );
    let mut held: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let (mut unchecked, mut unchecked_failures) = (Cost::default(), BTreeSet::new());
    for group in analysis.groups() {
        let unusual = group.unusual_partitions();
        let is_reported = !analysis.ignores(Code::OpenTransaction, Some(group.name()));
        // A group that is blocked has a finding of its own.
        let is_blocked = |row: &PartitionReport<'_>| {
            row.is_at_open_transaction() && group.health_of(row) == Some(Health::Stalled)
        };
        let is_held = |row: &&PartitionReport<'_>| row.held_by_transaction().is_some();
        for &row in unusual.iter().filter(is_held).filter(|row| is_reported && !is_blocked(row)) {
            held.entry(row.topic).or_default().push((group.name(), row));
        }
        if !analysis.ignores(Code::LastStableUnknown, Some(group.name())) {
            for row in &unusual {
                let Some(failure) = row.last_stable_failure else { continue };
                unchecked_failures.insert(failure);
                unchecked.add_row(Some(group.name()), row);
            }
        }
        findings.extend(invalid_commits::findings(analysis, Some(group), unusual));
        findings.extend(no_offsets_at_all(analysis, group));
        findings.extend(abandoned(analysis, group));
    }
    findings.extend(held.into_iter().map(|(topic, rows)| open_transaction(topic, &rows)));
    findings.extend(last_stable_unknown(analysis, &unchecked, unchecked_failures));
    findings.extend(too_many_unread(analysis));
    findings.extend(compacted(analysis));
    findings
}

/// Only for a group that the user named: a cluster is full of short-lived groups like this.
fn no_offsets_at_all(analysis: &Analysis, group: GroupReport<'_>) -> Option<Finding> {
    let has_no_partitions = group.total.partitions == 0
        && group.coverage() == Coverage::Complete
        && group.other_protocol().is_none();
    (has_no_partitions && analysis.snapshot.query.groups.contains(group.name())).then(|| {
        group_finding(Code::NoCommit, group, "has no commits and no assigned partitions, so it has no lag")
            .with_evidence(format!("its state is {}", group.state().unwrap_or("unknown")))
            .fix_if(!analysis.snapshot.query.selects_every_topic(), "Only the selected topics were read, so check --topic-regex and --exclude-topic")
            .fix("Check that the consumer's topics exist and that it commits. Name its topics with -t to see what they hold")
    })
}

fn abandoned(analysis: &Analysis, group: GroupReport<'_>) -> Option<Finding> {
    let snapshot = &analysis.snapshot;
    let subscribed = settled_topics(group.group).filter(|_| group.other_protocol().is_none())?;
    let is_committed = |row: &Row| matches!(row.position, Position::Committed(_));
    let unread = group.group.rows_by_topic().filter_map(|(topic, rows)| {
        let is_unread = subscribed.binary_search(&topic).is_err() && rows.iter().any(is_committed);
        is_unread.then(|| snapshot.topic(topic).name.as_str())
    });
    let topics = Some(Vec::from_iter(unread)).filter(|topics| !topics.is_empty())?;
    let summary = group.summary();
    let lag = summary.only(|row| topics.contains(&row.topic)).lag();
    let lag = lag.and_then(|lag| lag.known());
    let mut offered = snapshot.offered_versions().into_values();
    let cannot_delete = offered.any(|ranges| ranges.offered(ApiKey::OffsetDelete).is_none());
    let delete = Command::for_offsets(analysis, group.name(), &topics).flag("--delete-offsets");
    let predicate =
        format!("has commits on {}, which none of its members reads", named("topic", &topics));
    let finding = group_finding(Code::TopicAbandoned, group, &predicate)
        .about_topics(&topics)
        .with_evidence(format!("it is Stable with {}", counted(group.members().count(), "member")))
        .with_evidence_all(lag.map(|lag| format!("{lag} of the group's lag is there")))
        .fix("If that should still be read, start its consumers again")
        .fix(match cannot_delete {
            true => "Otherwise name the topics that it reads with -t: these brokers cannot delete a live group's offsets, as Kafka can from 2.4 on".into(),
            false => delete.fix("Otherwise delete those offsets. This cannot be undone"),
        });
    Some(finding)
}

fn open_transaction(topic: &str, rows: &[(&str, PartitionReport<'_>)]) -> Finding {
    let groups: BTreeSet<_> = rows.iter().map(|&(group, _)| group).collect();
    let lines = rows.iter().filter_map(|(group, row)| {
        let (stable, end, held, lag) = (row.last_stable?, row.log_end?, row.held_by_transaction()?, row.lag?);
        Some(fmt::from_fn(move |f| {
            write!(f, "{}: last stable offset {stable}, log end {end}; group {group} has a lag of {lag} there, of which {held} is held back", partition_of(row))
        }))
    });
    let who = named("group", &groups);
    let summary =
        format!("an open transaction on {topic} holds back read_committed consumers in {who}");
    Finding::new(Code::OpenTransaction, summary)
        .about_groups(&groups)
        .about_topics([topic])
        .with_evidence_all(lines)
        .fix("A transaction in progress is normal: run this again, and see whether the last stable offset has moved")
        .fix_all(rows.first().map(|(_, row)| {
            let number = row.partition;
            format!("If not, find the producer with kafka-transactions.sh describe-producers --topic {topic} --partition {number}, and restart it or abort its transaction")
        }))
}

fn too_many_unread(analysis: &Analysis) -> Option<Finding> {
    let truncated =
        analysis.groups().filter(|group| group.total.completeness == Completeness::Truncated);
    let groups = Vec::from_iter(truncated.map(|group| group.name()));
    let summary =
        format!("the unread partitions of {} are too many to list", named("group", &groups));
    let finding = Finding::new(Code::PartitionUnread, summary)
        .with_severity(Severity::Error)
        .about_groups(&groups)
        .with_evidence(format!(
            "a round lists at most {MOST_UNREAD_ROWS} partitions that have no commit and no owner"
        ))
        .fix("Read fewer groups, with -g, --group-regex or --exclude-group")
        .fix("If the groups read only some partitions by design, pass --ignore partition-unread");
    (!groups.is_empty()).then_some(finding)
}

fn last_stable_unknown(
    analysis: &Analysis,
    cost: &Cost<'_>,
    failures: BTreeSet<FailureId>,
) -> Option<Finding> {
    let summary = format!("whether a transaction is open on {} is not known", cost.partitions());
    let finding = Finding::new(Code::LastStableUnknown, summary)
        .about_groups(&cost.groups)
        .about_topics(cost.topics.keys())
        .with_evidence_all(failures.into_iter().map(|id| &analysis.snapshot.failures[id]))
        .with_evidence(format!("it affects {}", named("group", &cost.groups)));
    (!cost.is_nothing()).then(|| finding.usual_fix())
}

fn compacted(analysis: &Analysis) -> Option<Finding> {
    let snapshot = &analysis.snapshot;
    let is_read = |name| {
        snapshot
            .topic_id(name)
            .is_some_and(|id| snapshot.groups.iter().any(|group| !group.rows_of(id).is_empty()))
    };
    let topics = snapshot.topics.iter();
    let policies = topics.filter_map(|it| Some((&it.name, it.configs.get("cleanup.policy")?)));
    let topics: Vec<_> = policies
        .filter(|&(name, policy)| {
            policy.contains("compact") && (!snapshot.query.needs.all_topics || is_read(name))
        })
        .collect();
    let names = || topics.iter().map(|&(name, _)| name);
    let on = named("topic", names());
    let summary = format!("lag on {on} counts offsets whose records compaction may have removed");
    let finding = Finding::new(Code::TopicCompacted, summary)
        .about_topics(names())
        .with_evidence_all(
            topics.iter().map(|(name, policy)| format!("{name} has cleanup.policy={policy}")),
        )
        .usual_fix();
    (!topics.is_empty()).then_some(finding)
}
