//! Whether a stall would have been seen.

use std::time::Duration;

use super::Report;
use crate::analysis::{Analysis, GroupReport, Health, duration, first_stall_time};
use crate::findings::{Code, Severity};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stalls<'a> {
    Checked,
    /// `needed` is the longest stall time of a group with lag, if there is one.
    NoHistory {
        needed: Option<Duration>,
    },
    /// Some lag has not moved since history began, and that is less than its stall time ago.
    TooEarly {
        covered: Duration,
        /// The longest of those stall times.
        needed: Duration,
    },
    /// Stalls were checked, but these groups have lag that has waited for less than their stall time.
    Undecided {
        groups: Vec<&'a str>,
        needed: Duration,
    },
}

impl<'a> Stalls<'a> {
    /// Among the groups that could page someone.
    pub fn of_watched(report: &'a Report) -> Self {
        // Until a second snapshot, any group may turn out to be one that runs.
        let is_first_look = covered(&report.analysis).is_none_or(|covered| covered.is_zero());
        Self::among(report, |group| is_first_look || group.is_watched(), false)
    }

    /// Among the groups whose stall would be a finding.
    pub fn of_all(report: &'a Report) -> Self {
        let matters =
            |it: GroupReport<'_>| !report.analysis.ignores(Code::Stalled, Some(it.name()));
        Self::among(report, matters, true)
    }

    /// A late commit is reported only in the last round. Otherwise the next round will decide.
    fn among(
        report: &'a Report,
        matters: impl Fn(GroupReport<'_>) -> bool,
        is_last_look: bool,
    ) -> Self {
        let lagging =
            report.groups().filter(|&it| it.lag_without_markers() > Some(0) && matters(it));
        let Some(covered) = covered(&report.analysis) else {
            let times = lagging.filter_map(|group| {
                let limits = group.limits();
                let mut lags = group.partitions().map(|row| row.lag_without_markers());
                lags.any(|lag| lag > Some(limits.allowed_lag()))
                    .then(|| first_stall_time(group.member_count() > Some(0), limits))
            });
            return Self::NoHistory { needed: times.max() };
        };
        let undecided = lagging.filter_map(|group| {
            let trend = group.trend().filter(|trend| trend.health() < Health::Stalled)?;
            let mut unknown = trend.partitions().filter(|(.., past)| {
                past.waiting_since.is_some() && trend.health_of(past) == Some(Health::Unknown)
            });
            let is_open = unknown.any(|(.., past)| {
                trend.stall_after() > covered || (is_last_look && trend.is_late(&past))
            });
            is_open.then(|| (group.name(), trend.stall_after()))
        });
        let (groups, times): (Vec<_>, Vec<_>) = undecided.unzip();
        let has_stall =
            report.findings().iter().any(|it| it.code.is_stall() && it.severity == Severity::Error);
        match times.into_iter().max() {
            Some(needed) if has_stall || needed <= covered => Self::Undecided { groups, needed },
            Some(needed) => Self::TooEarly { covered, needed },
            None => Self::Checked,
        }
    }
}

/// The time from the first snapshot to the latest.
pub(super) fn covered(analysis: &Analysis) -> Option<Duration> {
    let (first, latest) = analysis.history.as_ref()?.span?;
    Some(duration(latest.saturating_sub(first)))
}
