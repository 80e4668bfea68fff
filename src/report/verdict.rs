//! Whether someone should be paged.

use self::ReasonKind::{Doubt, LastingTrouble, PresentTrouble};
use super::selection::empty_selections;
use super::silenced::hidden_cause;
use super::{Report, alarm};
use crate::analysis::{CheckState, Coverage, GroupReport, PartitionReport, Status, Trend};
use crate::diagnose::thresholds;
use crate::findings::{Code, Finding, Severity};

/// Why a state is not OK.
#[derive(Clone, Debug)]
pub struct Reason {
    /// The state that this alone would give.
    pub state: CheckState,
    pub(crate) kind: ReasonKind,
    /// It comes in part from the cluster, so escape it before showing it.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReasonKind {
    /// Something could not be read or judged.
    Doubt,
    /// What one round shows, such as a threshold that is reached. It may be gone in the next.
    PresentTrouble,
    /// History shows that it has lasted, as a stall has.
    LastingTrouble,
}

impl Reason {
    fn doubt(text: String) -> Self {
        Self { state: CheckState::Unknown, kind: Doubt, text }
    }
}

/// A check state, with the reasons for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict<'a> {
    /// That of the most urgent reason.
    pub state: CheckState,
    /// The most urgent first.
    pub reasons: Vec<Reason>,
    /// Those that affect the state, and the rest of those about watched groups.
    pub findings: Vec<&'a Finding>,
}

impl<'a> Verdict<'a> {
    pub(crate) fn of(report: &'a Report) -> Self {
        let is_relevant = |finding: &&Finding| match report.group_of(finding) {
            _ if finding.severity == Severity::Note => false,
            // Thresholds apply to every group, and so does the reason that one could not be applied.
            _ if finding.code == Code::AgeUnknown => true,
            Some(group) if group.limits().has_threshold() && !group.total.lag.is_exact() => true,
            Some(group) => group.is_watched() || group.coverage() != Coverage::Complete,
            None => true,
        };
        let findings = report.findings().iter().filter(is_relevant).collect();
        let mut verdict = Self::decide(report, report.groups(), findings, report.shortfall());
        empty_selections(report).into_iter().rev().for_each(|text| verdict.add_doubt(text));
        verdict
    }

    /// A verdict on each group, as if no other had been read. Each holds all the findings about its group alone.
    pub(crate) fn of_each_group(
        report: &'a Report,
    ) -> impl Iterator<Item = (GroupReport<'a>, Self)> {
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
            (group, Self::decide(report, [group], own, shortfall))
        })
    }

    fn decide(
        report: &'a Report,
        groups: impl IntoIterator<Item = GroupReport<'a>>,
        findings: Vec<&'a Finding>,
        shortfall: Option<String>,
    ) -> Self {
        let mut reasons = Vec::from_iter(shortfall.map(Reason::doubt));
        reasons.extend(findings.iter().filter_map(|finding| reason_in(report, finding)));
        for group in groups {
            for (state, text) in thresholds::reasons(group) {
                let kind = if state == CheckState::Unknown { Doubt } else { PresentTrouble };
                reasons.push(Reason { state, kind, text });
            }
            reasons.extend(report.doubts.get(group.name()).cloned().map(Reason::doubt));
        }
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.state));
        let state = reasons.first().map_or(CheckState::Ok, |reason| reason.state);
        Self { state, reasons, findings }
    }

    pub(crate) fn add_doubt(&mut self, text: String) {
        let place = self.reasons.partition_point(|other| other.state > CheckState::Unknown);
        self.reasons.insert(place, Reason::doubt(text));
        self.state = self.state.max(CheckState::Unknown);
    }
}

impl Report {
    /// Whether someone should be paged, as `lagprobe check` judges it.
    pub fn check(&self) -> Verdict<'_> {
        Verdict::of(self)
    }

    /// The same for each group alone, by name.
    pub fn check_each_group(&self) -> impl Iterator<Item = (GroupReport<'_>, Verdict<'_>)> {
        Verdict::of_each_group(self)
    }

    fn group_of(&self, finding: &Finding) -> Option<GroupReport<'_>> {
        self.group(finding.subject.group.as_deref()?)
    }

    /// Why the coverage is not complete, if it is not.
    pub(crate) fn shortfall(&self) -> Option<String> {
        shortfall(self, self.coverage(), self.findings().iter(), &self.silenced)
    }

    /// What hides the cause of a gap, unless a finding that is shown gives one.
    pub(crate) fn hidden_cause(&self) -> Option<String> {
        hidden_cause(&self.analysis.options, self.findings(), &self.silenced)
    }

    /// The shortfall, where something is missing and every finding that says why is ignored.
    pub(crate) fn silenced_shortfall(&self) -> Option<String> {
        self.hidden_cause()?;
        self.shortfall().filter(|_| self.coverage() >= Coverage::Partial)
    }
}

/// What a finding means for the state of its group.
fn reason_in(report: &Report, finding: &Finding) -> Option<Reason> {
    use CheckState::{Critical, Warning};
    let group = report.group_of(finding)?;
    if finding.severity == Severity::Note || !group.is_watched() {
        return None;
    }
    let (trend, is_selected) =
        (group.trend(), report.analysis.snapshot.query.names_or_matches(group.name()));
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
    let (state, kind, applies) = match finding.code {
        code if code.is_stall() || code == Code::OffsetsSkipped => (Critical, LastingTrouble, true),
        Code::CommitBeforeLogStart => (Critical, PresentTrouble, matters_on(&has_lost)),
        Code::CommitBeyondLogEnd => {
            (Critical, PresentTrouble, matters_on(&|row| row.status == Status::BeyondLogEnd))
        }
        Code::FallingBehind => (Warning, LastingTrouble, has_lasted(trend?)),
        Code::NoCommit | Code::PartitionUnread => {
            (Warning, LastingTrouble, group.partitions().any(|row| never_commits(&row)))
        }
        Code::RetentionRisk => {
            // A second snapshot will show whether it keeps up with records that carry old times.
            let is_early = !is_selected
                && group.member_count() > Some(0)
                && trend.is_some_and(|trend| trend.is_first_look());
            let topic = finding.subject.topic.as_deref();
            (Warning, PresentTrouble, !is_early && matters_on(&|row| topic == Some(row.topic)))
        }
        _ => return None,
    };
    applies.then(|| Reason { state, kind, text: finding.summary.clone() })
}

/// Why the coverage is not complete, and how to confirm it where it is only unverified.
fn shortfall<'a>(
    report: &Report,
    coverage: Coverage,
    mut findings: impl Iterator<Item = &'a Finding> + Clone,
    silenced: impl IntoIterator<Item = &'a Finding>,
) -> Option<String> {
    let snapshot = &report.analysis.snapshot;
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
            let how_much = match coverage {
                Coverage::None => "no lag could be read",
                _ => "part of the lag could not be read",
            };
            let hidden = hidden_cause(&report.analysis.options, findings.clone(), silenced);
            let cause =
                hidden.or_else(|| Some(findings.find(|it| it.explains_a_gap())?.summary.clone()));
            Some(cause.map_or(how_much.into(), |cause| format!("{how_much}: {cause}")))
        }
    }
}
