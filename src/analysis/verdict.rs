//! Whether someone should be paged.

use std::time::Duration;

use super::time::Age;
use super::{Coverage, GroupReport, Report, hidden_cause};
use crate::findings::{Code, Finding, Severity};
use crate::model::{counted, human_duration};

/// Kafka's console consumer makes up a group like this on every run, and leaves it behind.
const THROWAWAY_PREFIX: &str = "console-consumer-";

/// The most pressing sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Ok,
    Warning,
    Unknown,
    Critical,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "OK",
            Self::Warning => "WARNING",
            Self::Critical => "CRITICAL",
            Self::Unknown => "UNKNOWN",
        }
    }

    /// By the convention of monitoring plugins.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }
}

pub(crate) struct Verdict<'a> {
    pub state: State,
    /// The most pressing first.
    pub reasons: Vec<(State, String)>,
    /// Those that bear on the state, and the rest of those about watched groups.
    pub findings: Vec<&'a Finding>,
}

impl<'a> Verdict<'a> {
    pub fn of(report: &'a Report) -> Self {
        let is_relevant = |finding: &&Finding| match finding
            .subject
            .group
            .as_deref()
            .and_then(|name| report.group(name))
        {
            _ if finding.severity == Severity::Note => false,
            // Thresholds apply to every group, and so does the reason that one could not be applied.
            _ if finding.code == Code::AgeUnknown => true,
            Some(group) => report.watches(group) || group.coverage() != Coverage::Complete,
            None => true,
        };
        let findings = report.findings().iter().filter(is_relevant).collect();
        Self::weigh(report, report.groups(), findings, report.shortfall())
    }

    /// A verdict on each group, as if no other had been read. Each holds all the findings about its group alone.
    #[cfg(feature = "serve")]
    pub fn of_each_group(report: &'a Report) -> impl Iterator<Item = (GroupReport<'a>, Self)> {
        let mut by_group = std::collections::HashMap::<_, Vec<_>>::new();
        for finding in report.findings() {
            by_group.entry(finding.subject.group.as_deref()).or_default().push(finding);
        }
        let mut shared = by_group.remove(&None).unwrap_or_default();
        shared.retain(|finding| finding.code != Code::GroupsMayBeHidden);
        report.groups().map(move |group| {
            let own = by_group.remove(&Some(group.name())).unwrap_or_default();
            let silenced = report.silenced.iter().filter(|finding| {
                finding.subject.group.as_deref().is_none_or(|name| name == group.name())
            });
            let shortfall =
                shortfall(report, group.coverage(), own.iter().chain(&shared).copied(), silenced);
            (group, Self::weigh(report, [group], own, shortfall))
        })
    }

    fn weigh(
        report: &'a Report,
        groups: impl IntoIterator<Item = GroupReport<'a>>,
        findings: Vec<&'a Finding>,
        shortfall: Option<String>,
    ) -> Self {
        let mut reasons = Vec::from_iter(shortfall.map(|reason| (State::Unknown, reason)));
        reasons.extend(
            findings
                .iter()
                .filter(|finding| finding.severity != Severity::Note)
                .filter_map(|finding| Some((state_of(report, finding)?, finding.summary.clone()))),
        );
        reasons.extend(
            groups
                .into_iter()
                .flat_map(|group| [over_lag(report, group), over_age(report, group)])
                .flatten(),
        );
        reasons.sort_by_key(|&(state, _)| std::cmp::Reverse(state));
        Self { state: reasons.first().map_or(State::Ok, |&(state, _)| state), reasons, findings }
    }

    pub fn add(&mut self, state: State, reason: String) {
        self.reasons
            .insert(self.reasons.partition_point(|&(other, _)| other > state), (state, reason));
        self.state = self.state.max(state);
    }
}

impl Report {
    /// A group that nobody asked about and that was never seen to run may well be abandoned.
    pub(crate) fn watches(&self, group: GroupReport<'_>) -> bool {
        let has_moved = self.trend(group).is_some_and(|trend| trend.past.moved_at.is_some());
        self.snapshot.query.singles_out(group.name())
            || (has_moved && !group.name().starts_with(THROWAWAY_PREFIX))
    }

    /// Why the coverage is not complete, if it is not.
    pub(crate) fn shortfall(&self) -> Option<String> {
        shortfall(self, self.coverage(), self.findings().iter(), &self.silenced)
    }

    /// The shortfall, where something is missing and every finding that says why is ignored.
    pub(crate) fn silenced_shortfall(&self) -> Option<String> {
        hidden_cause(&self.options, self.findings(), &self.silenced)?;
        self.shortfall().filter(|_| self.coverage() >= Coverage::Partial)
    }
}

fn state_of(report: &Report, finding: &Finding) -> Option<State> {
    let group =
        report.group(finding.subject.group.as_deref()?).filter(|&group| report.watches(group))?;
    match finding.code {
        code if code.is_consumer_trouble() => Some(State::Critical),
        Code::RetentionRisk => Some(State::Warning),
        Code::NoCommit => {
            let trend = report.trend(group)?;
            trend
                .partitions()
                .any(|(.., partition)| trend.never_commits(&partition))
                .then_some(State::Warning)
        }
        _ => None,
    }
}

/// Why the coverage is not complete, and how to settle it where it is only a doubt.
fn shortfall<'a>(
    report: &Report,
    coverage: Coverage,
    mut findings: impl Iterator<Item = &'a Finding> + Clone,
    silenced: impl IntoIterator<Item = &'a Finding>,
) -> Option<String> {
    let snapshot = &report.snapshot;
    match coverage {
        Coverage::Complete => None,
        Coverage::Unverified => {
            let doubts = [
                (Code::GroupsMayBeHidden, snapshot.visibility.groups, "group", "-g"),
                (Code::TopicsMayBeHidden, snapshot.visibility.topics, "topic", "-t"),
            ];
            let ways = doubts.into_iter().filter_map(|(code, rights, noun, flag)| {
                let summary = &findings.clone().find(|finding| finding.code == code)?.summary;
                let others = format!("with {flag}, or pass --ignore {}", code.as_str());
                Some(match rights {
                    Some(Err(failure)) if snapshot.failures[failure].is_denial() => {
                        format!("rights may hide {noun}s: allow Describe on every {noun}, name them {others}")
                    }
                    _ => format!("{summary}: name the {noun}s {others}"),
                })
            });
            Some(format!("unverified, as {}", ways.collect::<Vec<_>>().join("; ")))
        }
        coverage => {
            let how_much = if coverage == Coverage::None {
                "no lag could be read"
            } else {
                "part of the lag could not be read"
            };
            let cause = hidden_cause(&report.options, findings.clone(), silenced).or_else(|| {
                Some(findings.find(|finding| finding.explains_a_gap())?.summary.clone())
            });
            Some(cause.map_or(how_much.into(), |cause| format!("{how_much}: {cause}")))
        }
    }
}

/// The more serious of two thresholds that `value` is at or above.
fn reached<T: PartialOrd + Copy>(value: T, warn: Option<T>, crit: Option<T>) -> Option<(State, T)> {
    [(State::Critical, crit), (State::Warning, warn)]
        .into_iter()
        .find_map(|(state, limit)| Some((state, limit.filter(|&limit| value >= limit)?)))
}

fn over_lag(report: &Report, group: GroupReport<'_>) -> Option<(State, String)> {
    let limits = report.options.policy.of(group.name());
    let (state, limit) = reached(group.lag_without_markers()?, limits.warn_lag, limits.crit_lag)?;
    Some((state, format!("group {} has a lag of {} (limit {limit})", group.name(), group.total)))
}

fn over_age(report: &Report, group: GroupReport<'_>) -> Option<(State, String)> {
    let limits =
        Some(report.options.policy.of(group.name())).filter(|limits| limits.has_age_threshold())?;
    let lagging =
        group.partitions().filter(|row| row.lag_without_markers() > Some(limits.allowed_lag()));
    let ages: Vec<_> = lagging.map(|row| Age::of(&report.snapshot, &row)).collect();
    let level = |age: Duration| reached(age, limits.warn_age, limits.crit_age);
    let largest = Age::largest(ages.iter().copied());
    let known = level(ages.iter().map(|age| age.for_alarm()).max()?);
    let may_be_worse = |age: &&Age| {
        age.value.is_none()
            && level(age.at_most.unwrap_or(Duration::MAX)).map(|(state, _)| state)
                > known.map(|(state, _)| state)
    };
    let accepts_unknown = report.ignores(Code::AgeUnknown, Some(group.name()));
    match ages.iter().filter(may_be_worse).filter(|_| !accepts_unknown).count() {
        0 => known.map(|(state, limit)| {
            (
                state,
                format!(
                    "group {} is {largest} behind (limit {})",
                    group.name(),
                    human_duration(limit)
                ),
            )
        }),
        unknown => Some((
            State::Unknown,
            format!(
                "the age of group {} is unknown on {}",
                group.name(),
                counted(unknown, "partition")
            ),
        )),
    }
}
