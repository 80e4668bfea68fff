//! Whether a stall would have been seen.

use std::time::Duration;

use super::time::{Health, duration, first_stall_time};
use super::{GroupReport, Report};
use crate::findings::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stalls {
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
}

impl Stalls {
    /// Among the groups that could page someone.
    pub fn of_watched(report: &Report) -> Self {
        // Until a second look, any group may turn out to be one that runs.
        let is_first_look = covered(report).is_none_or(|covered| covered.is_zero());
        Self::among(report, |group| is_first_look || report.watches(group))
    }

    /// Among the groups whose stall would be a finding.
    pub fn of_all(report: &Report) -> Self {
        Self::among(report, |group| !report.ignores(Code::Stalled, Some(group.name())))
    }

    fn among(report: &Report, matters: impl Fn(GroupReport<'_>) -> bool) -> Self {
        let lagging = report
            .groups()
            .filter(|&group| group.lag_without_markers() > Some(0) && matters(group));
        let Some(covered) = covered(report) else {
            let times = lagging.filter_map(|group| {
                let limits = report.options.policy.of(group.name());
                let mut lags = group.partitions().map(|row| row.lag_without_markers());
                lags.any(|lag| lag > Some(limits.allowed_lag()))
                    .then(|| first_stall_time(group.member_count() > Some(0), limits))
            });
            return Self::NoHistory { needed: times.max() };
        };
        let undecided = lagging.filter_map(|group| report.trend(group)).filter(|trend| {
            trend.stall_after() > covered
                && trend
                    .partitions()
                    .any(|(.., past)| trend.health_of(&past) == Some(Health::Unknown))
        });
        match undecided.map(|trend| trend.stall_after()).max() {
            Some(needed) => Self::TooEarly { covered, needed },
            None => Self::Checked,
        }
    }
}

fn covered(report: &Report) -> Option<Duration> {
    let (first, latest) = report.history.as_ref()?.span?;
    Some(duration(latest.saturating_sub(first)))
}
