//! The sums and judgements of a report. They are worked out once a round, so that a scrape only has to write.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::analysis::{
    Age, Coverage, GroupReport, Motion, PartitionReport, Report, State, Status, Total, Verdict,
};
use crate::findings::Finding;
use crate::model::TopicId;

/// One entry for each of a report's groups.
#[derive(Debug)]
pub(crate) struct Figures(pub(super) Vec<GroupFigures>);

#[derive(Debug)]
pub(super) struct GroupFigures {
    pub state: State,
    pub is_watched: bool,
    pub motion: Option<Motion>,
    pub findings: Vec<(FindingKind, usize)>,
    /// All unknown, unless the whole group could be read.
    pub sums: Sums,
    pub known_age: Option<Duration>,
    pub lost: Option<u128>,
    pub topics: Vec<TopicFigures>,
}

#[derive(Debug)]
pub(super) struct TopicFigures {
    pub id: TopicId,
    pub sums: Sums,
    pub commits: Option<u128>,
    pub retention_left: Option<Duration>,
}

/// Figures over the partitions that have a commit. Each is `None` if one of those is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub lag: Option<u64>,
    pub largest_lag: Option<u64>,
    pub age: Option<Duration>,
    /// No partition without a commit holds records and none may be hidden, so these figures are those of all partitions.
    pub is_whole: bool,
}

/// A code and a severity.
pub(super) type FindingKind = (&'static str, &'static str);

impl Figures {
    pub fn of(report: &Report) -> Self {
        let groups = Verdict::of_each_group(report);
        Self(groups.map(|(group, verdict)| GroupFigures::of(report, group, &verdict)).collect())
    }
}

type AgedRow<'a> = (PartitionReport<'a>, Age);

impl GroupFigures {
    fn of(report: &Report, group: GroupReport<'_>, verdict: &Verdict<'_>) -> Self {
        let rows: Vec<_> = group.partitions().map(|row| (row, report.age_of(&row))).collect();
        let is_read = group.coverage() <= Coverage::Unverified;
        // A topic that rights hide would add to every figure of the group.
        let is_verified = group.coverage() == Coverage::Complete;
        let sums = if is_read { Sums::of(&rows) } else { Sums::default() };
        let lost: u128 = rows.iter().filter_map(|(row, _)| row.lost).map(u128::from).sum();
        let allowed_lag = report.options.policy.of(group.name()).allowed_lag();
        let known_ages = rows.iter().filter(|(_, age)| *age != Age::default()).map(|(row, age)| {
            if is_unread(row, allowed_lag) { age.for_alarm() } else { Duration::ZERO }
        });
        let topics = rows
            .chunk_by(|(a, _), (b, _)| a.topic == b.topic)
            .filter_map(|rows| TopicFigures::of(report, rows, allowed_lag));
        Self {
            state: verdict.state,
            is_watched: report.watches(group),
            motion: report.motion(group).filter(|_| group.other_protocol().is_none()),
            findings: count_kinds(verdict.findings.iter().copied()),
            sums: Sums { is_whole: sums.is_whole && is_verified, ..sums },
            known_age: known_ages.max().filter(|_| report.shows_ages()),
            lost: Some(lost).filter(|&lost| lost > 0 || (is_verified && group.lag().is_some())),
            topics: topics.collect(),
        }
    }
}

impl TopicFigures {
    fn of(report: &Report, rows: &[AgedRow<'_>], allowed_lag: u64) -> Option<Self> {
        let id = report.snapshot.topic_id(rows.first()?.0.topic)?;
        let unread = rows.iter().filter(|(row, _)| is_unread(row, allowed_lag));
        let oldest = unread.filter_map(|(_, age)| age.at_most).max();
        let retention = report.snapshot.topic(id).configs.retention();
        let commits = with_commit(rows).map(|(row, _)| u128::try_from(row.committed?).ok());
        Some(Self {
            id,
            sums: Sums::of(rows),
            commits: commits.reduce(|a, b| Some(a? + b?)).flatten(),
            retention_left: retention.zip(oldest).map(|(kept, age)| kept.saturating_sub(age)),
        })
    }
}

impl Sums {
    fn of(rows: &[AgedRow<'_>]) -> Self {
        let total = Total::of(with_commit(rows).map(|&(row, _)| row));
        if total.is_lower_bound() {
            return Self::default();
        }
        let age = Age::largest(with_commit(rows).map(|&(_, age)| age));
        Self {
            lag: total.lag,
            largest_lag: rows.iter().filter_map(|(row, _)| row.lag).max(),
            age: age.value.filter(|_| age.at_most.is_some()),
            is_whole: rows.iter().all(|(row, _)| row.retained.unwrap_or(0) == 0),
        }
    }

    pub fn whole(self) -> Option<Self> {
        self.is_whole.then_some(self)
    }
}

/// Whether alarms go by its age.
fn is_unread(row: &PartitionReport<'_>, allowed_lag: u64) -> bool {
    row.lag_without_markers() > Some(allowed_lag)
}

fn with_commit<'r, 'a>(rows: &'r [AgedRow<'a>]) -> impl Iterator<Item = &'r AgedRow<'a>> {
    rows.iter().filter(|(row, _)| row.status != Status::NoCommit)
}

pub(super) fn count_kinds<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> Vec<(FindingKind, usize)> {
    let mut counts = BTreeMap::new();
    for finding in findings {
        *counts.entry((finding.code(), finding.severity().as_str())).or_default() += 1;
    }
    counts.into_iter().collect()
}
