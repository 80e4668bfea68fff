//! Which changes of state a round brings, for each group and for the cluster as a whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::tracker::{Condition, Tracker};
use crate::analysis::{CheckState, Coverage};
use crate::report::{Ground, Report, Verdict};
use crate::store::Posted;

const USUAL_DELAY: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// It was deleted, or its offsets expired. That is no recovery, but nothing more will be said of it.
    Gone,
    Checked(CheckState),
}

const UNKNOWN: Standing = Standing::Checked(CheckState::Unknown);

impl Condition for Standing {
    const WELL: Self = Self::Checked(CheckState::Ok);
}

/// The cluster is followed by its coverage, so that a lasting doubt cannot hide an outage.
impl Condition for Coverage {
    const WELL: Self = Self::Complete;
}

impl Standing {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gone => "GONE",
            Self::Checked(state) => state.as_str(),
        }
    }

    fn of_cluster(coverage: Coverage) -> Self {
        if coverage == Coverage::WELL { Self::WELL } else { UNKNOWN }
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
    pub previous: Standing,
    pub standing: Standing,
    pub reasons: Vec<String>,
}

impl Change {
    pub fn group(&self) -> Option<&str> {
        if let Subject::Group(name) = &self.subject { Some(name) } else { None }
    }

    /// In a line, which holds names as they are.
    pub fn in_words(&self) -> String {
        let subject = self.group().map_or("the cluster".into(), |name| format!("group {name}"));
        let (state, previous) = (self.standing.as_str(), self.previous.as_str());
        let reasons = self.reasons.join("; ");
        match (self.standing, self.previous) {
            (Standing::WELL, _) => {
                format!("{state}: {subject} has recovered from {previous}: {reasons}")
            }
            (_, Standing::WELL) if reasons.starts_with(&subject) => format!("{state}: {reasons}"),
            (_, Standing::WELL) => format!("{state}: {subject}: {reasons}"),
            _ => format!("{state}: {subject}, which was {previous}: {reasons}"),
        }
    }
}

impl Posted {
    /// Those who were told of the remembered alarms know no more than that they have not ended.
    pub(super) fn of_alarms<'a>(groups: impl Iterator<Item = &'a String>) -> Self {
        Self {
            coverage: None,
            groups: groups.map(|name| (name.clone(), CheckState::Unknown)).collect(),
        }
    }

    pub(super) fn note(&mut self, change: &Change) {
        match (&change.subject, change.standing) {
            (Subject::Cluster(coverage), standing) => {
                self.coverage = (standing != Standing::WELL).then(|| coverage.as_str().into());
            }
            (Subject::Group(name), Standing::Gone | Standing::WELL) => {
                self.groups.remove(name);
            }
            (Subject::Group(name), Standing::Checked(state)) => {
                self.groups.insert(name.clone(), state);
            }
        }
    }

    fn coverage(&self) -> Coverage {
        let mut gaps = [Coverage::Unverified, Coverage::Partial, Coverage::None].into_iter();
        gaps.find(|gap| self.coverage.as_deref() == Some(gap.as_str())).unwrap_or(Coverage::WELL)
    }
}

/// How long a change must last before it is told.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delay {
    /// Trouble that history has already seen last, such as a stall, is told at once.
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
            Self::Usual if deciding.any(|reason| reason.ground == Ground::LastingTrouble) => {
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
    groups: BTreeMap<String, Tracker<Standing>>,
}

impl Changes {
    pub fn since(told: &Posted, delay: Delay) -> Self {
        let mut changes = Self { delay, cluster: Tracker::default(), groups: BTreeMap::new() };
        changes.go_back_to(told);
        changes
    }

    /// Where a change did not arrive, it will be found again, if it still holds.
    pub fn go_back_to(&mut self, told: &Posted) {
        if self.cluster.told() != told.coverage() {
            self.cluster = Tracker::having_told(told.coverage());
        }
        self.groups.retain(|_, tracker| tracker.told() == Standing::WELL);
        let trackers = told
            .groups
            .iter()
            .map(|(name, &state)| (name.clone(), Tracker::having_told(Standing::Checked(state))));
        self.groups.extend(trackers);
    }

    /// The cluster's first, since it may explain the rest, and then the most pressing.
    pub fn of(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.of_cluster(report, now));
        changes.extend(self.of_present_groups(report, now));
        changes.extend(self.of_absent_groups(report, now));
        self.groups.retain(|_, tracker| !tracker.is_at_rest() && tracker.told() != Standing::Gone);
        changes.sort_by_key(|change| (change.group().is_some(), Reverse(change.standing)));
        changes
    }

    fn of_cluster(&mut self, report: &Report, now: Instant) -> Option<Change> {
        let previous = self.cluster.see(report.coverage(), now, self.delay.longest())?;
        Some(Change {
            subject: Subject::Cluster(report.coverage()),
            previous: Standing::of_cluster(previous),
            standing: Standing::of_cluster(report.coverage()),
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
            let standing = Standing::Checked(verdict.state);
            let previous = tracker.see(standing, now, self.delay.of(&verdict))?;
            let mut reasons = Vec::from_iter(verdict.reasons.into_iter().map(|reason| reason.text));
            if reasons.is_empty() {
                let lag = group.summary().lag().map(|lag| format!("its lag is {lag}"));
                reasons.push(lag.unwrap_or_else(|| "it has no partitions".into()));
            }
            Some(Change {
                subject: Subject::Group(group.name().into()),
                previous,
                standing,
                reasons,
            })
        });
        changes.collect()
    }

    /// Of a group that was well and was not named, the cluster's change says enough.
    fn of_absent_groups(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let named = report.analysis.named_groups();
        for name in named {
            self.groups.entry(name.clone()).or_default();
        }
        let (out_of_sight, shortfall) = (
            BTreeSet::from_iter(
                report.analysis.unseen_groups().into_iter().map(|group| group.name),
            ),
            report.shortfall(),
        );
        let absent = self.groups.iter_mut().filter(|(name, _)| report.group(name).is_none());
        let changes = absent.filter_map(|(name, tracker)| {
            let unseen = (UNKNOWN, shortfall.as_deref().unwrap_or("it cannot be seen"));
            let (standing, reason) = match named.contains(name) {
                true if report.analysis.is_missing(name) => (UNKNOWN, "it does not exist"),
                true => unseen,
                false if tracker.told() == Standing::WELL => (Standing::WELL, ""),
                false if !report.analysis.selects(name) => {
                    (Standing::Gone, "it is no longer selected")
                }
                false
                    if out_of_sight.contains(name.as_str())
                        || report.analysis.brokers().is_none() =>
                {
                    unseen
                }
                false => (Standing::Gone, "the cluster no longer has it"),
            };
            let previous = tracker.see(standing, now, self.delay.longest())?;
            Some(Change {
                subject: Subject::Group(name.clone()),
                previous,
                standing,
                reasons: vec![reason.into()],
            })
        });
        changes.collect()
    }
}
