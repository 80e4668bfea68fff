//! Whether groups have drained. Only a lag that is exact can prove it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Report;
use super::selection::empty_selections;
use crate::analysis::{Coverage, GroupReport, PartitionReport, Status, whole_seconds};
use crate::findings::{Certainty, Code, Finding, Severity};
use crate::model::{MOST_MARKERS, human_duration};

#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// For each group.
    pub max_lag: Option<u64>,
    pub max_age: Option<Duration>,
    /// Only what was in the logs at first counts.
    pub current_end: bool,
}

pub(crate) struct Drain {
    goal: Goal,
    /// Each partition's end when it was first read.
    first_ends: BTreeMap<String, BTreeMap<i32, i64>>,
}

/// How far one round is from the goal.
#[derive(Default)]
pub(crate) struct Remaining {
    /// The offsets that are known to be left.
    pub offsets: u64,
    /// What was read, and falls short.
    pub obstacles: Vec<String>,
    /// Why something could not be read.
    pub gap: Option<String>,
    pub may_be_markers: bool,
}

impl Remaining {
    pub fn is_nothing(&self) -> bool {
        self.obstacles.is_empty() && self.gap.is_none()
    }
}

impl Drain {
    pub fn new(goal: Goal) -> Self {
        Self { goal, first_ends: BTreeMap::new() }
    }

    pub fn judge(&mut self, report: &Report) -> Remaining {
        for row in
            report.groups().filter(|_| self.goal.current_end).flat_map(|group| group.partitions())
        {
            let ends = self.first_ends.entry(row.topic.into()).or_default();
            row.log_end.into_iter().for_each(|end| _ = ends.entry(row.partition).or_insert(end));
        }
        let nothing =
            || (report.groups().len() == 0).then(|| "there is no group to wait for".into());
        let gap = report.shortfall().or_else(|| empty_selections(report).pop()).or_else(nothing);
        let mut remaining = Remaining { gap, ..Remaining::default() };
        report.groups().for_each(|group| self.judge_group(group, &mut remaining));
        remaining
    }

    fn judge_group(&self, group: GroupReport<'_>, remaining: &mut Remaining) {
        let (name, summary) = (group.name(), group.summary());
        if summary.has_no_partitions() && group.analysis.snapshot.query.names_or_matches(name) {
            let topics = if group.analysis.snapshot.query.selects_every_topic() {
                ""
            } else {
                " on the selected topics"
            };
            remaining
                .obstacles
                .push(format!("{name}: it has no commits and no partitions{topics}"));
        }
        let rows = Vec::from_iter(group.partitions().map(|row| (self.left_on(group, &row), row)));
        let left = rows.iter().filter_map(|&(left, _)| left).fold(0, u64::saturating_add);
        remaining.offsets = remaining.offsets.saturating_add(left);
        let is_behind = self.goal.max_lag.is_some_and(|most| left > most);
        for (left, row) in &rows {
            let is_too_old = |limit| {
                lost_on(group, row) > 0 || group.age_of(row).most().is_none_or(|age| age > limit)
            };
            let why = match (left, row.status) {
                (Some(0), _) | (None, Status::Denied | Status::Unavailable) => continue,
                (None, Status::BeyondLogEnd) => "its commit is past the log end".into(),
                (None, _) if row.is_unread => {
                    "it holds records, and has no commit and no owner".into()
                }
                (None, Status::NoCommit) => "it holds records, and has no commit".into(),
                (None, _) => "its lag is not exact".into(),
                (Some(left), _) if is_behind || self.goal.max_age.is_some_and(is_too_old) => {
                    remaining.may_be_markers |= *left <= MOST_MARKERS
                        && row.lost.is_none()
                        && row.in_markers.is_none()
                        && row.last_stable.is_none()
                        && !group.analysis.shows_markers();
                    self.describe(group, row, *left)
                }
                _ => continue,
            };
            remaining.obstacles.push(format!("{name}, {}-{}: {why}", row.topic, row.partition));
        }
    }

    /// `None` if it is not known. Records that were deleted unread have not been read, so they count.
    fn left_on(&self, group: GroupReport<'_>, row: &PartitionReport<'_>) -> Option<u64> {
        let end = self.first_ends.get(row.topic).and_then(|ends| ends.get(&row.partition)).copied();
        if row.status == Status::NoCommit && end.is_some() && end <= row.log_start {
            return Some(0);
        }
        let lost = lost_on(group, row);
        let all =
            row.bounds.exact()?.saturating_sub(row.in_markers.unwrap_or(0)).saturating_add(lost);
        let before_end = end
            .zip(row.committed)
            .map(|(end, commit)| end.saturating_sub(commit).max(0).unsigned_abs());
        Some(before_end.map_or(all, |it| it.min(all)))
    }

    fn describe(&self, group: GroupReport<'_>, row: &PartitionReport<'_>, left: u64) -> String {
        let age = self.goal.max_age.map(|limit| {
            let (age, limit) = (group.age_of(row), human_duration(limit));
            match age.reaches(self.goal.max_age.unwrap_or_default()) {
                Some(_) => {
                    format!("the oldest from {} ago (limit {limit})", whole_seconds(age.least()))
                }
                None => format!("and it is not known whether the oldest is within {limit}"),
            }
        });
        let parts = [
            Some(format!("{left} left")),
            row.lost
                .filter(|&lost| lost > 0)
                .map(|lost| format!("{lost} deleted before they were read (--ignore commit-before-log-start accepts that)")),
            row.held_by_transaction().map(|held| format!("{held} behind an open transaction")),
            age,
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}

/// Even a few offsets count, since nothing can show any more that they were only markers.
fn lost_on(group: GroupReport<'_>, row: &PartitionReport<'_>) -> u64 {
    row.lost
        .filter(|_| !group.analysis.ignores(Code::CommitBeforeLogStart, Some(group.name())))
        .unwrap_or(0)
}

impl Report {
    /// Whether the settings are refused, so that trying again would be useless and could lock the account.
    ///
    /// A token endpoint or a KDC that has worked before may only be restarting.
    pub(crate) fn is_refused(&self, has_worked: bool) -> bool {
        use Code::*;
        let is_refusal = |finding: &Finding| match finding.code {
            SaslCredentialsRejected
            | SaslRequired
            | SaslNotOffered
            | SaslMechanismDisabled
            | TlsClientCertRejected
            | TlsClientCertRequired
            | TlsRequired
            | TlsNotOffered
            | TlsUntrusted
            | TlsNameMismatch => {
                !has_worked
                    || finding.certainty == Certainty::Confirmed
                        && finding.code == SaslCredentialsRejected
            }
            TokenUnavailable | KerberosFailed => !has_worked,
            _ => false,
        };
        let mut errors = self
            .findings()
            .iter()
            .chain(&self.silenced)
            .filter(|it| it.severity == Severity::Error);
        self.coverage() >= Coverage::Partial && errors.any(is_refusal)
    }
}
