//! The figures that have a series, taken from the summaries once a round, so that a scrape only has to write.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::analysis::{CheckState, GroupReport, Health, Rates, Summary};
use crate::findings::Finding;
use crate::report::{Report, Verdict};

/// A figure is `None` unless it is exact, except those named `known_*`.
pub(crate) struct GroupFigures {
    pub state: CheckState,
    pub is_watched: bool,
    pub findings: Vec<(FindingKind, usize)>,
    pub age: Option<Duration>,
    pub known_age: Option<Duration>,
    pub known_lost: Option<u64>,
    pub health: Option<Health>,
    pub rates: Rates,
    /// This and the next two cover only the partitions that have a commit, as other exporters do.
    pub committed_lag: Option<u64>,
    pub largest_committed_lag: Option<u64>,
    pub committed_age: Option<Duration>,
    /// One for each of its topics.
    pub topics: Vec<TopicFigures>,
}

pub(crate) struct TopicFigures {
    pub lag: Option<u64>,
    pub committed_lag: Option<u64>,
    pub commit_sum: Option<u128>,
    pub retention_left: Option<Duration>,
}

/// A code and a severity.
pub(super) type FindingKind = (&'static str, &'static str);

impl GroupFigures {
    /// One for each of the report's groups.
    pub fn all(report: &Report) -> Vec<Self> {
        let groups = Verdict::of_each_group(report);
        groups.map(|(group, verdict)| Self::of(report, group, &verdict)).collect()
    }

    fn of(report: &Report, group: GroupReport<'_>, verdict: &Verdict<'_>) -> Self {
        let summary = group.summary();
        let (committed, lost, age) = (summary.committed(), summary.lost(), exact_age(&summary));
        let has_ages = report.analysis.shows_ages() && !summary.has_no_partitions();
        let all_committed = committed.row_count() == summary.row_count();
        let default_health = group.other_protocol().is_none().then_some(Health::Unknown);
        Self {
            state: verdict.state,
            is_watched: group.is_watched(),
            findings: count_kinds(verdict.findings.iter().copied()),
            age,
            known_age: has_ages.then(|| summary.age_for_alarm().known()).flatten(),
            known_lost: lost.known().filter(|_| !summary.has_no_partitions()),
            health: summary.health().or(default_health),
            rates: summary.rates().unwrap_or_default(),
            committed_lag: exact_lag(&committed),
            largest_committed_lag: committed.largest_lag().and_then(|lag| lag.exact()),
            committed_age: if all_committed { age } else { exact_age(&committed) },
            topics: group.by_topic().map(|(_, summary)| TopicFigures::of(&summary)).collect(),
        }
    }
}

impl TopicFigures {
    fn of(summary: &Summary<'_>) -> Self {
        let committed = summary.committed();
        Self {
            lag: exact_lag(summary),
            committed_lag: exact_lag(&committed),
            commit_sum: committed.commit_sum(),
            retention_left: summary.retention_left(),
        }
    }
}

fn exact_lag(summary: &Summary<'_>) -> Option<u64> {
    summary.lag()?.exact()
}

fn exact_age(summary: &Summary<'_>) -> Option<Duration> {
    summary.age()?.figure().exact()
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
