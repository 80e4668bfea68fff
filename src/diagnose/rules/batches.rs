//! What `--read-batches` found in the tails of logs, and what it could not read.

use std::collections::{BTreeMap, BTreeSet};

use super::grants::allow_read;
use super::groups_not_ignoring;
use super::principal::principal;
use super::wording::partition_of;
use crate::analysis::{Age, Analysis, GroupReport, PartitionReport};
use crate::findings::{Code, Finding};
use crate::model::{
    Cause, FailureId, OFFSETS_TOPIC, Observed, Partition, RecordTime, Tail, listed, named,
};

pub(super) fn findings(analysis: &Analysis) -> Vec<Finding> {
    if !analysis.snapshot.query.needs.batches {
        return Vec::new();
    }
    let markers = analysis.groups().filter_map(|group| markers_only(analysis, group));
    markers
        .chain(unread_tails(analysis))
        .chain(unread_first_batches(analysis))
        .chain(unread_commit_times(analysis))
        .chain(commits_elsewhere(analysis))
        .chain(unread_offsets_retention(analysis))
        .chain(super::ages::out_of_order(analysis))
        .collect()
}

fn tail(analysis: &Analysis, row: &PartitionReport<'_>) -> Option<Observed<Tail>> {
    let partition = row.source(&analysis.snapshot)?;
    partition.log.ok()?.stable_end_near(row.committed?)?;
    partition.tail
}

fn markers_only(analysis: &Analysis, group: GroupReport<'_>) -> Option<Finding> {
    let rows: Vec<_> = group.partitions().filter(PartitionReport::is_markers_only).collect();
    if rows.is_empty() {
        return None;
    }
    let holds_aborted = |row: &PartitionReport<'_>| {
        tail(analysis, row)
            .is_some_and(|tail| tail.is_ok_and(|tail| tail.aborted_end > row.committed))
    };
    let any_aborted = rows.iter().any(holds_aborted);
    let what = |aborted| {
        if aborted { "transaction markers and aborted records" } else { "transaction markers" }
    };
    let lines = rows.iter().filter_map(|row| {
        let (commit, end, what) = (row.committed?, row.log_end?, what(holds_aborted(row)));
        let name = partition_of(row);
        Some(format!(
            "{name}: between the commit at {commit} and the log end at {end} are only {what}"
        ))
    });
    let summary = format!(
        "group {} is caught up on {}: its lag of {} there is only {}",
        group.name(),
        listed(rows.iter().map(partition_of)),
        rows.iter().filter_map(|row| row.lag).sum::<u64>(),
        what(any_aborted)
    );
    let caveat = "a consumer skips aborted records only with isolation.level=read_committed";
    let finding = Finding::new(Code::MarkersOnly, summary)
        .about_groups([group.name()])
        .about_topics(rows.iter().map(|row| row.topic))
        // With Kafka's default isolation they are delivered, and a consumer can be stuck on one.
        .suspected_if(any_aborted)
        .with_evidence_all(lines)
        .with_evidence_if(any_aborted, caveat);
    Some(finding.usual_fix())
}

fn unread_tails(analysis: &Analysis) -> Vec<Finding> {
    let failure = |row: &PartitionReport<'_>| tail(analysis, row)?.err();
    let unread = FailedReads::of_rows(analysis, |it| matches!(it.tail, Some(Err(_))), failure);
    unread.findings(analysis, |groups| {
        format!("whether the lag of {groups} is only transaction markers")
    })
}

fn unread_first_batches(analysis: &Analysis) -> Vec<Finding> {
    let snapshot = &analysis.snapshot;
    let failure = |row: &PartitionReport<'_>| {
        let partition = row.source(snapshot)?;
        let is_checked = matches!(
            Age::record_time(snapshot, row)?,
            RecordTime::Own(_) | RecordTime::InBatch(_) | RecordTime::OutOfOrder { .. }
        );
        partition.first_batch_failure.filter(|_| !is_checked && row.lag_without_markers() > Some(0))
    };
    let unread = FailedReads::of_rows(analysis, |it| it.first_batch_failure.is_some(), failure);
    unread
        .findings(analysis, |groups| format!("the timestamp of the first unread batch of {groups}"))
}

fn unread_commit_times(analysis: &Analysis) -> Vec<Finding> {
    let mut unread = FailedReads::default();
    for GroupReport { group, .. } in groups_not_ignoring(analysis, Code::BatchesUnread) {
        if let Some(Err(failure)) = group.commit_times.as_deref() {
            unread.add(analysis, *failure, &group.name, OFFSETS_TOPIC);
        }
    }
    unread.findings(analysis, |groups| format!("when the offsets of {groups} expire"))
}

/// A scan that finds no commit of a group that has some has read the wrong partition.
fn commits_elsewhere(analysis: &Analysis) -> Option<Finding> {
    let is_absent = |it: &GroupReport<'_>| matches!(it.group.commit_times.as_deref(), Some(Ok(times)) if times.latest.is_empty());
    let groups = groups_not_ignoring(analysis, Code::BatchesUnread).filter(is_absent);
    let groups: Vec<_> = groups.map(|group| group.name()).collect();
    let summary = format!(
        "when the offsets of {} expire is not known: the commits were not found in {OFFSETS_TOPIC}",
        named("group", &groups)
    );
    let finding = Finding::new(Code::BatchesUnread, summary)
        .about_groups(&groups)
        .with_evidence(
            "lagprobe read the partition that Apache Kafka would use. Redpanda uses another",
        )
        .fix("If the brokers are not Apache Kafka's, pass --ignore offsets-expiring");
    (!groups.is_empty()).then_some(finding)
}

/// A denial is left to `offsets-expiring`, since most users lack that permission.
fn unread_offsets_retention(analysis: &Analysis) -> Option<Finding> {
    let failure =
        |it: GroupReport<'_>| it.group.commit_times.as_deref()?.as_ref().ok()?.retention_failure;
    let ids: BTreeSet<_> =
        groups_not_ignoring(analysis, Code::RetentionUnchecked).filter_map(failure).collect();
    let failures = ids.into_iter().map(|id| &analysis.snapshot.failures[id]);
    let failures: Vec<_> = failures.filter(|failure| !failure.is_denial()).collect();
    let summary = "offsets may expire without a warning: offsets.retention.minutes could not be read, so 7 days were assumed";
    (!failures.is_empty()).then(|| {
        Finding::new(Code::RetentionUnchecked, summary).with_evidence_all(failures).usual_fix()
    })
}

/// By whether they were denials.
#[derive(Default)]
struct FailedReads<'a>(BTreeMap<bool, Affected<'a>>);

#[derive(Default)]
struct Affected<'a> {
    failures: BTreeSet<FailureId>,
    groups: BTreeSet<&'a str>,
    topics: BTreeSet<&'a str>,
}

impl<'a> FailedReads<'a> {
    /// The rows are read only if some partition `has_failed`, which is far quicker to see.
    fn of_rows(
        analysis: &'a Analysis,
        has_failed: fn(&Partition) -> bool,
        failure: impl Fn(&PartitionReport<'_>) -> Option<FailureId>,
    ) -> Self {
        let mut unread = Self::default();
        let any_failed =
            analysis.snapshot.topics.iter().flat_map(|it| &it.partitions).any(has_failed);
        for group in groups_not_ignoring(analysis, Code::BatchesUnread).filter(|_| any_failed) {
            for (id, row) in group.partitions().filter_map(|row| Some((failure(&row)?, row))) {
                unread.add(analysis, id, group.name(), row.topic);
            }
        }
        unread
    }

    fn add(&mut self, analysis: &Analysis, failure: FailureId, group: &'a str, topic: &'a str) {
        let affected = self.0.entry(analysis.snapshot.failures[failure].is_denial()).or_default();
        affected.failures.insert(failure);
        affected.groups.insert(group);
        affected.topics.insert(topic);
    }

    fn findings(self, analysis: &Analysis, question: impl Fn(String) -> String) -> Vec<Finding> {
        let finding = |(is_denial, Affected { failures, groups, topics }): (bool, Affected<'_>)| {
            let (question, what) = (question(named("group", &groups)), named("topic", &topics));
            let reason = match is_denial {
                true => format!("{} may not read {what}", principal(analysis).name),
                false => format!("{what} could not be read"),
            };
            let failures = || failures.iter().map(|&id| &analysis.snapshot.failures[id]);
            let finding =
                Finding::new(Code::BatchesUnread, format!("{question} is not known: {reason}"))
                    .about_groups(&groups)
                    .about_topics(&topics)
                    .with_evidence_all(failures());
            let is_late = failures().any(|failure| {
                matches!(failure.cause, Cause::TimedOut | Cause::OutOfTime | Cause::TooManyBatches)
            });
            if is_denial {
                finding.fix_all(allow_read(analysis, topics))
            } else if is_late {
                finding.fix("Allow more time with --timeout, or read less by naming groups with -g")
            } else {
                finding.fix("Try again. If it continues, look in that broker's log")
            }
        };
        self.0.into_iter().map(finding).collect()
    }
}
