//! Which changes of state a round brings, for each group and for the cluster as a whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::tracker::{Condition, Tracker};
use crate::analysis::{CheckState, Coverage};
use crate::report::{ReasonKind, Report, Verdict};
use crate::store::Posted;

const USUAL_DELAY: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AlertState {
    /// It was deleted, or its offsets expired. This is not a recovery, but it is the group's last post.
    Gone,
    Checked(CheckState),
}

const UNKNOWN: AlertState = AlertState::Checked(CheckState::Unknown);

impl Condition for AlertState {
    const HEALTHY: Self = Self::Checked(CheckState::Ok);
}

/// The cluster is tracked by coverage, so that a lasting `Unverified` cannot hide an outage.
impl Condition for Coverage {
    const HEALTHY: Self = Self::Complete;
}

impl AlertState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gone => "GONE",
            Self::Checked(state) => state.as_str(),
        }
    }

    fn of_cluster(coverage: Coverage) -> Self {
        if coverage == Coverage::HEALTHY { Self::HEALTHY } else { UNKNOWN }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    /// With its coverage now.
    Cluster(Coverage),
    Group(String),
}

#[derive(Clone, Debug)]
pub(super) struct Change {
    pub subject: Subject,
    pub previous: AlertState,
    pub state: AlertState,
    pub reasons: Vec<String>,
}

impl Change {
    pub fn group(&self) -> Option<&str> {
        if let Subject::Group(name) = &self.subject { Some(name) } else { None }
    }

    pub fn is_trouble(&self) -> bool {
        ![AlertState::Gone, AlertState::HEALTHY].contains(&self.state)
    }

    /// One line, with names unescaped.
    pub fn in_words(&self) -> String {
        let subject = self.group().map_or("the cluster".into(), |name| format!("group {name}"));
        let (state, previous) = (self.state.as_str(), self.previous.as_str());
        let reasons = self.reasons.join("; ");
        match (self.state, self.previous) {
            (AlertState::HEALTHY, _) => {
                format!("{state}: {subject} has recovered from {previous}: {reasons}")
            }
            (_, AlertState::HEALTHY) if reasons.starts_with(&subject) => {
                format!("{state}: {reasons}")
            }
            (_, AlertState::HEALTHY) => format!("{state}: {subject}: {reasons}"),
            _ => format!("{state}: {subject}, which was {previous}: {reasons}"),
        }
    }
}

impl Posted {
    /// Of the saved alarms, all that is known is that they have not ended.
    pub(super) fn of_alarms<'a>(groups: impl Iterator<Item = &'a String>) -> Self {
        let groups = groups.map(|name| (name.clone(), CheckState::Unknown)).collect();
        Self { coverage: None, groups }
    }

    pub(super) fn note(&mut self, change: &Change) {
        match (&change.subject, change.state) {
            (Subject::Cluster(coverage), state) => {
                self.coverage = (state != AlertState::HEALTHY).then(|| coverage.as_str().into());
            }
            (Subject::Group(name), AlertState::Gone | AlertState::HEALTHY) => {
                self.groups.remove(name);
            }
            (Subject::Group(name), AlertState::Checked(state)) => {
                self.groups.insert(name.clone(), state);
            }
        }
    }

    fn coverage(&self) -> Coverage {
        let mut gaps = [Coverage::Unverified, Coverage::Partial, Coverage::None].into_iter();
        gaps.find(|gap| self.coverage.as_deref() == Some(gap.as_str())).unwrap_or(Coverage::HEALTHY)
    }
}

/// How long a change must last before it is reported.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delay {
    /// A problem that has already lasted, such as a stall, is reported at once.
    Usual,
    Always(Duration),
}

impl Delay {
    pub(super) fn longest(self) -> Duration {
        if let Self::Always(delay) = self { delay } else { USUAL_DELAY }
    }

    fn of(self, verdict: &Verdict<'_>) -> Duration {
        let mut deciding = verdict.reasons.iter().filter(|reason| reason.state == verdict.state);
        match self {
            Self::Usual if deciding.any(|reason| reason.kind == ReasonKind::LastingTrouble) => {
                Duration::ZERO
            }
            _ => self.longest(),
        }
    }
}

pub(super) struct Changes {
    delay: Delay,
    cluster: Tracker<Coverage>,
    /// Only the groups that are in trouble or were.
    groups: BTreeMap<String, Tracker<AlertState>>,
}

impl Changes {
    pub fn since(reported: &Posted, delay: Delay) -> Self {
        let mut changes = Self { delay, cluster: Tracker::default(), groups: BTreeMap::new() };
        changes.go_back_to(reported);
        changes
    }

    /// Resets to what was delivered, so that a lost change is found again if it still applies.
    pub fn go_back_to(&mut self, reported: &Posted) {
        if self.cluster.reported() != reported.coverage() {
            self.cluster = Tracker::with_reported(reported.coverage());
        }
        self.groups.retain(|_, tracker| tracker.reported() == AlertState::HEALTHY);
        for (name, &state) in &reported.groups {
            self.groups.insert(name.clone(), Tracker::with_reported(AlertState::Checked(state)));
        }
    }

    /// The cluster's change comes first, since it may explain the rest. Then the most serious.
    pub fn of(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.of_cluster(report, now));
        changes.extend(self.of_present_groups(report, now));
        changes.extend(self.of_absent_groups(report, now));
        self.groups
            .retain(|_, tracker| !tracker.is_idle() && tracker.reported() != AlertState::Gone);
        changes.sort_by_key(|change| (change.group().is_some(), Reverse(change.state)));
        changes
    }

    fn of_cluster(&mut self, report: &Report, now: Instant) -> Option<Change> {
        let previous = self.cluster.see(report.coverage(), now, self.delay.longest())?;
        Some(Change {
            subject: Subject::Cluster(report.coverage()),
            previous: AlertState::of_cluster(previous),
            state: AlertState::of_cluster(report.coverage()),
            reasons: vec![report.shortfall().unwrap_or_else(|| "all lag can be read".into())],
        })
    }

    fn of_present_groups(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let changes = Verdict::of_each_group(report).filter_map(|(group, verdict)| {
            let tracker = match self.groups.get_mut(group.name()) {
                Some(tracker) => tracker,
                None if verdict.state == CheckState::Ok => return None,
                None => self.groups.entry(group.name().into()).or_default(),
            };
            let state = AlertState::Checked(verdict.state);
            let previous = tracker.see(state, now, self.delay.of(&verdict))?;
            let mut reasons = Vec::from_iter(verdict.reasons.into_iter().map(|reason| reason.text));
            if reasons.is_empty() {
                let lag = group.summary().lag().map(|lag| format!("its lag is {lag}"));
                reasons.push(lag.unwrap_or_else(|| "it has no partitions".into()));
            }
            let subject = Subject::Group(group.name().into());
            Some(Change { subject, previous, state, reasons })
        });
        changes.collect()
    }

    /// A healthy group that was not named gets no change of its own: the cluster's change covers it.
    fn of_absent_groups(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let named = report.analysis.named_groups();
        for name in named {
            self.groups.entry(name.clone()).or_default();
        }
        let hidden =
            BTreeSet::from_iter(report.analysis.unseen_groups().into_iter().map(|it| it.name));
        let (shortfall, is_outage) = (report.shortfall(), report.analysis.brokers().is_none());
        let absent = self.groups.iter_mut().filter(|(name, _)| report.group(name).is_none());
        let changes = absent.filter_map(|(name, tracker)| {
            let unseen = (UNKNOWN, shortfall.as_deref().unwrap_or("it cannot be seen"));
            let (state, reason) = match named.contains(name) {
                true if report.analysis.is_missing(name) => (UNKNOWN, "it does not exist"),
                true => unseen,
                false if tracker.reported() == AlertState::HEALTHY => (AlertState::HEALTHY, ""),
                false if !report.analysis.selects(name) => {
                    (AlertState::Gone, "it is no longer selected")
                }
                false if is_outage || hidden.contains(name.as_str()) => unseen,
                false => (AlertState::Gone, "the cluster no longer has it"),
            };
            let previous = tracker.see(state, now, self.delay.longest())?;
            let subject = Subject::Group(name.clone());
            Some(Change { subject, previous, state, reasons: vec![reason.into()] })
        });
        changes.collect()
    }
}
