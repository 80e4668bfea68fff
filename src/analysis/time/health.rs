//! The health of a partition and of its group, as a pure function of their history.

use std::time::Duration;

use super::climb::{Climbing, climbing};
use super::direction::DirectionRule;
use super::rhythm::{Rhythm, commit_interval, is_late};
use super::slide::long_slide;
use super::stall_time::StallTime;
use super::{MINUTE, OffsetRates, duration};
use crate::analysis::{Figure, PartitionReport};
use crate::model::{GroupHistory, Limits, PartitionHistory};

const STUCK_REBALANCE: i64 = MINUTE;
/// A trend that restarts after a pause is only noise at first.
const SHORTEST_TURN: Duration = Duration::from_secs(20);
const REPEATED_REBALANCES: usize = 3;
/// Falling behind is worth a page after this long, which is twice the usual stall time.
const BEHIND_FOR_LONG: i64 = 10 * MINUTE;

/// Which way a group or a partition is going. The worst sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Health {
    /// It keeps up.
    Ok,
    /// Its lag is shrinking.
    CatchingUp,
    /// There is too little history, or part of its lag is not known.
    Unknown,
    /// It commits, but its lag keeps growing.
    FallingBehind,
    /// A rebalance does not end, or keeps coming back.
    Rebalancing,
    /// A commit has moved back.
    Rewound,
    /// It has members, and records wait with no commit.
    Stalled,
    /// It has no members, and records wait with no commit.
    Stopped,
}

impl Health {
    /// The part of a lag that is not known may be in any state, so the health is at best `Unknown`.
    pub(in crate::analysis) fn unless_unmeasured(self, lag: Figure<u64>) -> Self {
        if lag.is_exact() { self } else { self.max(Self::Unknown) }
    }

    pub(crate) const ALL: [Self; 8] = [
        Self::Ok,
        Self::CatchingUp,
        Self::Unknown,
        Self::FallingBehind,
        Self::Rebalancing,
        Self::Rewound,
        Self::Stalled,
        Self::Stopped,
    ];

    /// The name in lagprobe's JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::CatchingUp => "catching_up",
            Self::Unknown => "unknown",
            Self::FallingBehind => "falling_behind",
            Self::Rebalancing => "rebalancing",
            Self::Rewound => "rewound",
            Self::Stalled => "stalled",
            Self::Stopped => "stopped",
        }
    }
}

/// A group's history, read under the user's limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trend<'a> {
    pub past: &'a GroupHistory,
    stall_time: StallTime,
    commit_interval: Option<i64>,
    allowed_lag: i64,
}

impl<'a> Trend<'a> {
    pub fn new(past: &'a GroupHistory, limits: &Limits) -> Self {
        Self {
            past,
            stall_time: StallTime::of(past, limits),
            commit_interval: commit_interval(past),
            allowed_lag: i64::try_from(limits.allowed_lag()).unwrap_or(i64::MAX),
        }
    }

    pub fn rhythm(&self) -> Rhythm {
        Rhythm::of(self.past)
    }

    pub fn stall_after(&self) -> Duration {
        duration(self.stall_time.millis)
    }

    pub fn since(&self, moment: i64) -> Duration {
        duration(self.millis_since(moment))
    }

    fn millis_since(&self, moment: i64) -> i64 {
        self.past.seen_at.saturating_sub(moment)
    }

    /// The history of a partition that the latest snapshot could read.
    pub fn partition(&self, topic: &str, number: i32) -> Option<PartitionHistory> {
        self.past.topics.get(topic, number).filter(|partition| self.is_current(partition))
    }

    /// Each is unpacked as it is reached.
    pub fn partitions(&self) -> impl Iterator<Item = (&'a str, i32, PartitionHistory)> + Clone {
        self.past.topics.iter().filter(|(.., past)| self.is_current(past))
    }

    fn is_current(&self, partition: &PartitionHistory) -> bool {
        partition.marks.last().is_some_and(|sample| sample.at == self.past.seen_at)
    }

    /// The worst of its partitions, since one poison record pins one partition.
    pub fn health(&self) -> Health {
        let worst =
            self.partitions().filter_map(|(.., partition)| self.health_of(&partition)).max();
        let is_rebalancing = self.past.rebalancing_since.is_some() || self.rebalances_repeatedly();
        let whole = [
            is_rebalancing.then_some(Health::Rebalancing),
            worst.and(self.climbing()).map(|_| Health::FallingBehind),
        ];
        whole.into_iter().fold(worst, Option::max).unwrap_or(Health::Unknown)
    }

    /// `None` for a partition that shows nothing about the group's health.
    pub fn health_of(&self, partition: &PartitionHistory) -> Option<Health> {
        // A saved history may have been gathered with less lag allowed.
        let is_allowed = partition.telling_mark()?.lag()? <= self.allowed_lag;
        Some(if !is_allowed && partition.is_idle_unproven() {
            Health::Unknown
        } else if is_allowed || partition.waiting_since.is_none() {
            Health::Ok
        } else if self.stall_time.has_expired(partition) {
            if self.past.members == Some(0) && !self.is_alive() {
                Health::Stopped
            } else {
                Health::Stalled
            }
        } else if partition.rewind.is_some() {
            Health::Rewound
        } else if self.long_slide(partition).is_some() {
            Health::FallingBehind
        } else if !partition.was_well || self.is_late(partition) {
            Health::Unknown
        } else {
            self.direction(partition)
        })
    }

    fn direction(&self, partition: &PartitionHistory) -> Health {
        DirectionRule { allowed_lag: self.allowed_lag, step: self.past.step }.apply(partition)
    }

    /// For how long a partition has been falling behind, if that is worth a page and it has not begun to recover.
    pub fn long_slide(&self, partition: &PartitionHistory) -> Option<Duration> {
        let is_believable = |rates: OffsetRates| rates.span >= SHORTEST_TURN;
        let has_turned = || {
            self.direction(partition) == Health::CatchingUp
                && self.rates_of(partition).is_some_and(is_believable)
        };
        long_slide(partition).filter(|_| !has_turned()).map(duration)
    }

    pub fn has_been_falling_behind_for_long(&self) -> bool {
        self.long_climb().is_some()
            || self.partitions().any(|(.., past)| self.long_slide(&past).is_some())
    }

    /// Whether any of its commits has moved lately.
    pub fn is_alive(&self) -> bool {
        self.past.moved_at.is_some_and(|moved| !self.stall_time.is_over(self.millis_since(moved)))
    }

    /// Whether a partition with no commit has had records waiting for the stall time.
    pub fn never_commits(&self, partition: &PartitionHistory) -> bool {
        partition.marks.last().is_some_and(|sample| sample.commit.is_none())
            && self.stall_time.has_expired(partition)
    }

    /// How its whole lag grows, unless that has begun to fall.
    pub fn climbing(&self) -> Option<Climbing> {
        let has_turned = |climb: &Climbing| {
            climb.has_fallen && self.rates().is_some_and(|now| now.consume > now.produce)
        };
        climbing(self.past).filter(|climb| !has_turned(climb))
    }

    /// A climb that is worth a page. One dip does not end it.
    pub fn long_climb(&self) -> Option<Climbing> {
        climbing(self.past).filter(|climb| climb.is_large && climb.lasted >= BEHIND_FOR_LONG)
    }

    pub fn is_stuck_rebalancing(&self) -> bool {
        let limit = STUCK_REBALANCE.min(self.stall_time.millis);
        self.past.rebalancing_since.is_some_and(|since| self.millis_since(since) >= limit)
    }

    pub fn rebalances_repeatedly(&self) -> bool {
        self.past.rebalances.len() >= REPEATED_REBALANCES
    }

    /// Whether its commits clear what arrives, and the next one is not late.
    pub fn keeps_up(&self, partition: &PartitionHistory) -> bool {
        partition.keeps_up && partition.has_moved && self.health_of(partition) == Some(Health::Ok)
    }

    /// Whether it has been seen only once, so that nothing is known of how it moves.
    pub fn is_first_look(&self) -> bool {
        self.past.step == 0
    }

    /// Whether lag waits on a partition, and nothing shows that the group is reading it.
    pub fn is_in_doubt(&self, partition: &PartitionHistory) -> bool {
        let is_silent =
            self.past.moved_at.is_none_or(|moved| self.is_long(self.millis_since(moved)));
        self.health_of(partition) == Some(Health::Unknown)
            && (!partition.was_well || (is_silent && self.is_late(partition)))
    }

    pub fn is_late(&self, partition: &PartitionHistory) -> bool {
        partition.waiting_since.is_some_and(|since| self.is_long(self.millis_since(since)))
    }

    fn is_long(&self, waited: i64) -> bool {
        match self.commit_interval {
            None if self.past.moved_at.is_none() => true,
            None if self.past.members == Some(0) && self.rhythm() != Rhythm::Service => false,
            interval => is_late(waited, interval),
        }
    }

    pub fn rates_of(&self, partition: &PartitionHistory) -> Option<OffsetRates> {
        // A service that has left consumes nothing, however recently it committed.
        let has_left = self.past.members == Some(0)
            && self.past.runs.last().is_some_and(|run| run.has_members && run.quiet_for > 0);
        OffsetRates::now(partition, has_left || self.is_late(partition), self.past.step)
    }

    pub fn rates_on(&self, row: &PartitionReport<'_>) -> Option<OffsetRates> {
        self.rates_of(&self.partition(row.topic, row.partition)?)
    }

    /// `None` unless every partition has a rate, as a sum with some left out would be false.
    pub fn rates(&self) -> Option<OffsetRates> {
        self.partitions().next()?;
        self.partitions().map(|(.., partition)| self.rates_of(&partition)).sum()
    }

    /// When the slowest of the partitions that are catching up will have done so.
    pub fn time_to_catch_up(&self) -> Option<Duration> {
        let pasts = self.partitions().map(|(.., past)| past);
        let catching_up = pasts.filter(|past| self.health_of(past) == Some(Health::CatchingUp));
        let times = catching_up.map(|past| {
            self.rates_of(&past)?.time_to_clear(past.marks.last()?.lag()?.unsigned_abs())
        });
        times.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
