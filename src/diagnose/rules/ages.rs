//! Ages that are not known exactly.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use super::groups_not_ignoring;
use super::wording::partition_of;
use crate::analysis::{Age, Analysis, GroupReport, PartitionReport, duration};
use crate::findings::{Code, Finding, Severity};
use crate::model::{ErrorCode, Failure, RecordTime, counted, human_duration, listed};

/// Producers that share a partition are often out of order by less than this.
const USUAL_DISORDER: Duration = Duration::from_secs(60);
/// What a broker answers when its remote storage is busy or fails.
const UNKNOWN_SERVER_ERROR: ErrorCode = ErrorCode(-1);

/// The rows that have lag and were searched for. They are not collected, since a large cluster has a million.
fn searched_rows(
    analysis: &Analysis,
    code: Code,
) -> impl Iterator<Item = (GroupReport<'_>, PartitionReport<'_>, RecordTime)> {
    let was_searched = analysis.snapshot.query.needs.ages != crate::model::Ages::No;
    groups_not_ignoring(analysis, code).filter(move |_| was_searched).flat_map(move |group| {
        let lagging = group.partitions().filter(|row| row.lag_without_markers() != Some(0));
        lagging.filter_map(move |row| Some((group, row, Age::record_time(group.snapshot(), &row)?)))
    })
}

#[derive(Clone, Copy)]
enum Reason<'a> {
    InTheFuture,
    Failed(&'a Failure),
    OutOfLookups,
    BurstOrGap { is_compacted: bool },
    Hidden,
    NoTimestamp,
}

impl<'a> Reason<'a> {
    fn of(analysis: &'a Analysis, row: &PartitionReport<'_>, time: RecordTime) -> Option<Self> {
        let snapshot = &analysis.snapshot;
        Some(match time {
            _ if Age::is_in_the_future(snapshot, time) => Self::InTheFuture,
            RecordTime::Unfinished { failure, .. } => {
                failure.map_or(Self::OutOfLookups, |id| Self::Failed(&snapshot.failures[id]))
            }
            RecordTime::Either { .. } => Self::BurstOrGap {
                is_compacted: snapshot.topic_named(row.topic)?.configs.compacts() == Some(true),
            },
            RecordTime::Hidden { .. } => Self::Hidden,
            RecordTime::Missing => Self::NoTimestamp,
            RecordTime::At(_)
            | RecordTime::Own(_)
            | RecordTime::InBatch(_)
            | RecordTime::OutOfOrder { .. } => return None,
        })
    }

    fn fix(self, has_read_batches: bool) -> &'static str {
        match self {
            Self::Failed(failure) if failure.code() == Some(UNKNOWN_SERVER_ERROR) => {
                "Look in that broker's log. On a tiered topic, this error means that remote storage failed or that the queue for remote reads is full. Try again later, and allow more time with --timeout"
            }
            Self::Failed(_) | Self::OutOfLookups => "Allow more time with --timeout or --interval",
            Self::BurstOrGap { is_compacted: false } => {
                "To find out, allow DescribeConfigs on the topic, which is enough unless the topic is compacted. Or pass --read-batches, which needs Read on the topic"
            }
            Self::BurstOrGap { .. } | Self::Hidden if !has_read_batches => {
                "To find out, pass --read-batches, which needs Read on the topic"
            }
            Self::BurstOrGap { .. } | Self::Hidden => {
                "--read-batches could not find the exact age. It will be known when the group commits again"
            }
            Self::InTheFuture => {
                "Correct the producers' clocks, or this host's. --read-batches shows whether the first unread record is itself in the future"
            }
            Self::NoTimestamp => {
                "Have the producers set timestamps, or judge this group by its lag"
            }
        }
    }
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed(failure) => return failure.fmt(f),
            Self::InTheFuture => "a record at or before the commit is stamped in the future",
            Self::OutOfLookups => "the search used up its lookups",
            Self::BurstOrGap { .. } => "the commit is in a burst of records with one timestamp, or in a gap left by compaction",
            Self::Hidden => {
                "lookups by time do not reach the first unread record. An empty segment may hide it, or it shares an earlier record's timestamp, or it has no timestamp"
            }
            Self::NoTimestamp => "the first unread record has no timestamp",
        })
    }
}

/// What would make a row's age exact.
pub(crate) fn how_to_get_exact_age(analysis: &Analysis, row: &PartitionReport<'_>) -> &'static str {
    match Age::record_time(&analysis.snapshot, row) {
        Some(RecordTime::OutOfOrder { .. }) => {
            "Its timestamps are out of order: correct the producers' clocks"
        }
        Some(RecordTime::At(_)) => "Its batch could not be read: see batches-unread",
        time => match time.and_then(|time| Reason::of(analysis, row, time)) {
            Some(reason) => reason.fix(analysis.shows_markers()),
            None => "Allow more time with --timeout",
        },
    }
}

fn has_inexact_ages(analysis: &Analysis) -> bool {
    analysis.shows_ages() && !Age::are_all_known(&analysis.snapshot)
}

pub(super) fn unknown(analysis: &Analysis) -> Option<Finding> {
    if !has_inexact_ages(analysis) {
        return None;
    }
    let (mut groups, mut fixes, mut count) = (BTreeSet::new(), BTreeSet::new(), 0usize);
    let mut severity = Severity::Note;
    let lines = searched_rows(analysis, Code::AgeUnknown).filter_map(|(group, row, time)| {
        let reason = Reason::of(analysis, &row, time)?;
        if matters(group, &row) {
            severity = Severity::Warning;
        }
        groups.insert(group.name());
        fixes.insert(reason.fix(analysis.snapshot.query.needs.batches));
        count += 1;
        Some(fmt::from_fn(move |f| {
            write!(f, "{} in {}: {reason}", partition_of(&row), group.name())
        }))
    });
    let finding = Finding::new(Code::AgeUnknown, "").with_evidence_all(lines).about_groups(&groups);
    let (partitions, names) = (counted(count, "partition"), listed(&groups));
    let summary = format!("the age of the lag is not known exactly on {partitions} of {names}");
    let finding = Finding { summary, severity, ..finding }.fix_all(fixes);
    (count > 0).then(|| finding.fix("Or accept it with --ignore age-unknown"))
}

/// What is most likely a burst is worth a warning only if a threshold lies between its bounds.
fn matters(group: GroupReport<'_>, row: &PartitionReport<'_>) -> bool {
    let age = Age::of(group.snapshot(), row);
    let Some(at_most) = age.value.and(age.at_most) else { return true };
    let mut thresholds = [group.limits().warn_age, group.limits().crit_age].into_iter().flatten();
    thresholds.any(|threshold| age.at_least < threshold && threshold <= at_most)
}

pub(super) fn out_of_order(analysis: &Analysis) -> Option<Finding> {
    if !has_inexact_ages(analysis) {
        return None;
    }
    let (mut groups, mut count, mut largest) = (BTreeSet::new(), 0usize, Duration::ZERO);
    let lines = searched_rows(analysis, Code::TimestampsOutOfOrder).filter_map(|(group, row, time)| {
        let RecordTime::OutOfOrder { own, newest_before } = time else { return None };
        let lead = own.map(|own| duration(newest_before.saturating_sub(own)));
        largest = largest.max(lead.unwrap_or(Duration::MAX));
        groups.insert(group.name());
        count += 1;
        Some(fmt::from_fn(move |f| {
            let lead = lead.map(|lead| format!("{} ", human_duration(lead))).unwrap_or_default();
            let (partition, group) = (partition_of(&row), group.name());
            write!(f, "{partition} in {group}: an earlier record is stamped {lead}later than the first unread batch")
        }))
    });
    let finding =
        Finding::new(Code::TimestampsOutOfOrder, "").with_evidence_all(lines).about_groups(&groups);
    let (partitions, names) = (counted(count, "partition"), listed(&groups));
    let summary = format!(
        "timestamps are out of order on {partitions} of {names}, so the age of the lag is known only between bounds"
    );
    let severity = if largest < USUAL_DISORDER { Severity::Note } else { Severity::Warning };
    (count > 0).then(|| Finding { summary, ..finding.with_severity(severity).usual_fix() })
}
