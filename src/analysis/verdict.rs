//! Whether someone should be paged.

use super::selection::empty_selections;
use super::silenced::hidden_cause;
use super::time::{Rhythm, Trend};
use super::{Coverage, GroupReport, PartitionReport, Report, Status, alarm, thresholds};
use crate::findings::{Code, Finding, Severity};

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

/// Why a state is not OK.
pub(crate) struct Reason {
    pub state: State,
    pub ground: Ground,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    /// Something could not be read or judged.
    Doubt,
    /// What one round shows, such as a threshold that is reached. It may be gone in the next.
    PresentTrouble,
    /// History shows that it has lasted, as a stall has.
    LastingTrouble,
}

impl Reason {
    fn doubt(text: String) -> Self {
        Self { state: State::Unknown, ground: Ground::Doubt, text }
    }
}

pub(crate) struct Verdict<'a> {
    pub state: State,
    /// The most pressing first.
    pub reasons: Vec<Reason>,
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
            Some(group) if group.limits().has_threshold() && group.total.is_lower_bound() => true,
            Some(group) => report.watches(group) || group.coverage() != Coverage::Complete,
            None => true,
        };
        let findings = report.findings().iter().filter(is_relevant).collect();
        let mut verdict = Self::weigh(report, report.groups(), findings, report.shortfall());
        empty_selections(report).into_iter().rev().for_each(|text| verdict.add_doubt(text));
        verdict
    }

    /// A verdict on each group, as if no other had been read. Each holds all the findings about its group alone.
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
        let mut reasons = Vec::from_iter(shortfall.map(Reason::doubt));
        reasons.extend(findings.iter().filter_map(|finding| reason_in(report, finding)));
        for group in groups {
            reasons.extend(thresholds::reasons(group).into_iter().map(
                |(state, text)| match state {
                    State::Unknown => Reason::doubt(text),
                    _ => Reason { state, ground: Ground::PresentTrouble, text },
                },
            ));
            reasons.extend(report.doubts.get(group.name()).cloned().map(Reason::doubt));
        }
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.state));
        Self { state: reasons.first().map_or(State::Ok, |reason| reason.state), reasons, findings }
    }

    pub fn add_doubt(&mut self, text: String) {
        let place = self.reasons.partition_point(|other| other.state > State::Unknown);
        self.reasons.insert(place, Reason::doubt(text));
        self.state = self.state.max(State::Unknown);
    }
}

impl Report {
    /// A group that nobody asked about, and that is not known to run, may well be abandoned.
    pub(crate) fn watches(&self, group: GroupReport<'_>) -> bool {
        // A stall time that the user set says how long a group that has run once may be away.
        let is_expected = |rhythm: Rhythm| {
            rhythm.is_expected() || (rhythm != Rhythm::Idle && group.limits().stall_after.is_some())
        };
        let runs = || {
            group.member_count() > Some(0)
                || self.trend(group).is_some_and(|trend| is_expected(trend.rhythm()))
        };
        self.snapshot.query.singles_out(group.name())
            || (!group.name().starts_with(THROWAWAY_PREFIX) && runs())
    }

    /// Why the coverage is not complete, if it is not.
    pub(crate) fn shortfall(&self) -> Option<String> {
        shortfall(self, self.coverage(), self.findings().iter(), &self.silenced)
    }

    /// What hides the cause of a gap, unless a finding that is shown gives one.
    pub(crate) fn hidden_cause(&self) -> Option<String> {
        hidden_cause(&self.options, self.findings(), &self.silenced)
    }

    /// The shortfall, where something is missing and every finding that says why is ignored.
    pub(crate) fn silenced_shortfall(&self) -> Option<String> {
        self.hidden_cause()?;
        self.shortfall().filter(|_| self.coverage() >= Coverage::Partial)
    }
}

/// What a finding means for the state of its group.
fn reason_in(report: &Report, finding: &Finding) -> Option<Reason> {
    use Ground::*;
    let group = report.group(finding.subject.group.as_deref()?)?;
    if finding.severity == Severity::Note || !report.watches(group) {
        return None;
    }
    let (trend, is_selected) =
        (report.trend(group), report.snapshot.query.singles_out(group.name()));
    // What is left on a topic that the group gave up only grows, and is no fault of its consumers.
    let matters_on = |is_meant: &dyn Fn(&PartitionReport<'_>) -> bool| {
        is_selected || group.partitions().any(|row| is_meant(&row) && group.still_reads(&row))
    };
    let has_lost =
        |row: &PartitionReport<'_>| row.lost > Some(0) && !group.may_have_lost_only_markers(row);
    let never_commits = |row: &PartitionReport<'_>| {
        let past =
            trend.and_then(|trend| Some((trend, trend.partition(row.topic, row.partition)?)));
        row.is_unread == (finding.code == Code::PartitionUnread)
            && past.is_some_and(|(trend, past)| trend.never_commits(&past))
    };
    // A group that was in trouble has not recovered while it falls behind.
    let has_lasted =
        |trend: Trend<'_>| trend.has_been_falling_behind_for_long() || alarm::is_raised(group);
    let (state, ground, applies) = match finding.code {
        code if code.is_stall() => (State::Critical, LastingTrouble, true),
        Code::OffsetsSkipped => (State::Critical, LastingTrouble, true),
        Code::CommitBeforeLogStart => (State::Critical, PresentTrouble, matters_on(&has_lost)),
        Code::CommitBeyondLogEnd => {
            (State::Critical, PresentTrouble, matters_on(&|row| row.status == Status::BeyondLogEnd))
        }
        Code::FallingBehind => (State::Warning, LastingTrouble, has_lasted(trend?)),
        Code::NoCommit | Code::PartitionUnread => {
            (State::Warning, LastingTrouble, group.partitions().any(|row| never_commits(&row)))
        }
        Code::RetentionRisk => {
            // A second look will tell whether it keeps up with records that carry old times.
            let is_early = !is_selected
                && group.member_count() > Some(0)
                && trend.is_some_and(|trend| trend.is_first_look());
            (
                State::Warning,
                PresentTrouble,
                !is_early && matters_on(&|row| finding.subject.topic.as_deref() == Some(row.topic)),
            )
        }
        _ => return None,
    };
    applies.then(|| Reason { state, ground, text: finding.summary.clone() })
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
