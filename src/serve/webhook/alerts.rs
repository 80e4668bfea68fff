//! Which changes a round brings, for each group and for the cluster as a whole.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::alarm::Alarm;
use super::tracker::{Condition, Tracker};
use crate::analysis::{Coverage, Report, State, Verdict};

/// A group that has been out of sight this long is taken to be gone.
const FORGET_AFTER: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// It was deleted, or its offsets expired. That is no recovery, but nothing more will be said of it.
    Gone,
    Checked(State),
}

const UNKNOWN: Standing = Standing::Checked(State::Unknown);

impl Condition for Standing {
    const WELL: Self = Self::Checked(State::Ok);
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

pub(super) struct Change {
    /// `None` for the cluster as a whole.
    pub group: Option<String>,
    pub previous: Standing,
    pub standing: Standing,
    pub reasons: Vec<String>,
}

pub(super) struct Alerts {
    after: Duration,
    cluster: Tracker<Coverage>,
    /// Only the groups that are in trouble or were.
    groups: BTreeMap<String, Followed>,
}

struct Followed {
    tracker: Tracker<Standing>,
    /// When it was last in a report.
    seen_at: Instant,
    /// Set once it has been told of as WARNING or CRITICAL.
    alarm: Option<Alarm>,
}

impl Followed {
    fn new(seen_at: Instant) -> Self {
        Self { tracker: Tracker::default(), seen_at, alarm: None }
    }
}

impl Alerts {
    pub fn new(after: Duration) -> Self {
        Self { after, cluster: Tracker::default(), groups: BTreeMap::new() }
    }

    /// The cluster's first, since it may explain the rest, and then the most pressing.
    pub fn changes(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.of_cluster(report, now));
        changes.extend(self.of_present_groups(report, now));
        changes.extend(self.of_absent_groups(report, now));
        self.groups.retain(|_, Followed { tracker, .. }| {
            !tracker.is_at_rest() && tracker.told() != Standing::Gone
        });
        changes.sort_by_key(|change| (change.group.is_some(), Reverse(change.standing)));
        changes
    }

    fn of_cluster(&mut self, report: &Report, now: Instant) -> Option<Change> {
        let previous = self.cluster.see(report.coverage(), now, self.after)?;
        Some(Change {
            group: None,
            previous: Standing::of_cluster(previous),
            standing: Standing::of_cluster(report.coverage()),
            reasons: vec![report.shortfall().unwrap_or_else(|| "all lag can be read".into())],
        })
    }

    fn of_present_groups(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let changes = Verdict::of_each_group(report).filter_map(|(group, mut verdict)| {
            let followed = match self.groups.get_mut(group.name()) {
                Some(followed) => followed,
                None if verdict.state == State::Ok => return None,
                None => self.groups.entry(group.name().into()).or_insert(Followed::new(now)),
            };
            followed.seen_at = now;
            if verdict.state == State::Ok
                && let Some(doubt) = followed.alarm.and_then(|alarm| alarm.doubt(report, group))
            {
                verdict.add(State::Unknown, doubt);
            }
            let standing = Standing::Checked(verdict.state);
            let previous = followed.tracker.see(standing, now, self.after);
            let is_alarm = matches!(verdict.state, State::Warning | State::Critical);
            if is_alarm && followed.tracker.told() == standing {
                followed.alarm.get_or_insert_default().renew(group, &verdict);
            }
            let previous = previous?;
            let mut reasons = Vec::from_iter(verdict.reasons.into_iter().map(|(_, reason)| reason));
            if reasons.is_empty() {
                reasons.push(format!("its lag is {}", group.total));
            }
            Some(Change { group: Some(group.name().into()), previous, standing, reasons })
        });
        changes.collect()
    }

    /// Of a group that was well and was not named, the cluster's change says enough.
    fn of_absent_groups(&mut self, report: &Report, now: Instant) -> Vec<Change> {
        let named = &report.snapshot.query.groups;
        for name in named {
            self.groups.entry(name.clone()).or_insert(Followed::new(now));
        }
        let (is_all_listed, shortfall) = (report.lists_every_group(), report.shortfall());
        let absent = self.groups.iter_mut().filter(|(name, _)| report.group(name).is_none());
        let changes = absent.filter_map(|(name, Followed { tracker, seen_at, .. })| {
            let is_missing = report.snapshot.missing_groups.iter().any(|group| group.name == *name);
            let is_forgotten = now.saturating_duration_since(*seen_at) > FORGET_AFTER;
            let (standing, reason) = match named.contains(name) {
                true if is_missing => (UNKNOWN, "it does not exist"),
                false if tracker.told() == Standing::WELL => (Standing::WELL, ""),
                false if is_all_listed => (Standing::Gone, "the cluster no longer has it"),
                false if is_forgotten => (Standing::Gone, "it has been out of sight for a day"),
                _ => (UNKNOWN, shortfall.as_deref().unwrap_or("it cannot be seen")),
            };
            let previous = tracker.see(standing, now, self.after)?;
            Some(Change {
                group: Some(name.clone()),
                previous,
                standing,
                reasons: vec![reason.into()],
            })
        });
        changes.collect()
    }
}
