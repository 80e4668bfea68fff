//! The health of a partition and of its group, as a pure function of their history.

use std::time::Duration;

use super::{MINUTE, Rates, SECOND, duration};
use crate::analysis::PartitionReport;
use crate::model::{GroupHistory, Limits, Mark, PartitionHistory};

const STALL_WITH_MEMBERS: i64 = 5 * MINUTE;
/// Storm commits on a timer and Flink at checkpoints, and neither joins its group.
const STALL_WITHOUT_MEMBERS: i64 = 30 * MINUTE;
/// A commit is late after this many of the group's usual intervals.
const INTERVALS: i64 = 3;
/// Just over the 5 seconds at which Kafka's consumer commits by default.
const NEVER_LATE_WITHIN: i64 = 6 * SECOND;
const STUCK_REBALANCE: i64 = MINUTE;
const REPEATED_REBALANCES: usize = 3;
/// A trend over this long overrules that of the whole history, which a turn averages out.
const LATELY: i64 = 10 * MINUTE;
/// A change in lag is noise below this many offsets, or below one in `NOISE_SHARE` of the traffic.
const NOISE_OFFSETS: i64 = 10;
const NOISE_SHARE: i64 = 50;

/// The worst sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Health {
    Ok,
    CatchingUp,
    Unknown,
    FallingBehind,
    Rebalancing,
    Rewound,
    Stalled,
    Stopped,
}

impl Health {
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
    stall_after: i64,
    /// The usual time between its commits, once two have been seen.
    commit_interval: Option<i64>,
    allowed_lag: i64,
}

impl<'a> Trend<'a> {
    pub fn new(past: &'a GroupHistory, limits: &Limits) -> Self {
        let mut waits = past.commit_waits.clone();
        waits.sort_unstable();
        // The median, so that one long stall does not excuse the next.
        let commit_interval = waits.get(waits.len() / 2).copied().filter(|_| waits.len() >= 2);
        // Killing or restarting a stuck consumer must not pass for its recovery.
        let default = if is_attended(past) || past.is_stuck {
            STALL_WITH_MEMBERS
        } else {
            STALL_WITHOUT_MEMBERS.max(commit_interval.unwrap_or(0).saturating_mul(INTERVALS))
        };
        let stall_after = limits
            .stall_after
            .map_or(default, |limit| i64::try_from(limit.as_millis()).unwrap_or(i64::MAX));
        Self {
            past,
            stall_after,
            commit_interval,
            allowed_lag: i64::try_from(limits.allowed_lag()).unwrap_or(i64::MAX),
        }
    }

    pub fn stall_after(&self) -> Duration {
        duration(self.stall_after)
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
        partition.marks.last().is_some_and(|mark| mark.at == self.past.seen_at)
    }

    /// The worst of its partitions, since one poison record pins one partition.
    pub fn health(&self) -> Health {
        let worst =
            self.partitions().filter_map(|(.., partition)| self.health_of(&partition)).max();
        let is_rebalancing = self.past.rebalancing_since.is_some() || self.rebalances_repeatedly();
        worst.max(is_rebalancing.then_some(Health::Rebalancing)).unwrap_or(Health::Unknown)
    }

    /// `None` for a partition that says nothing of the group.
    pub fn health_of(&self, partition: &PartitionHistory) -> Option<Health> {
        // A saved history may have been gathered with less lag allowed.
        let is_allowed = telling_mark(partition)?.lag()? <= self.allowed_lag;
        let Some(waiting_since) = partition.waiting_since.filter(|_| !is_allowed) else {
            return Some(Health::Ok);
        };
        let waited = self.millis_since(waiting_since);
        Some(if waited >= self.stall_after && waited > 0 {
            if self.past.members == Some(0) && !self.is_alive() {
                Health::Stopped
            } else {
                Health::Stalled
            }
        } else if partition.rewind.is_some() {
            Health::Rewound
        } else if !partition.was_well || self.is_late(partition) {
            Health::Unknown
        } else {
            self.trend_of(partition).0
        })
    }

    /// Whether any of its commits has moved lately.
    pub fn is_alive(&self) -> bool {
        self.past.moved_at.is_some_and(|moved| self.millis_since(moved) < self.stall_after)
    }

    /// Whether a partition with no commit has had records waiting for the stall time.
    pub fn never_commits(&self, partition: &PartitionHistory) -> bool {
        partition.marks.last().is_some_and(|mark| mark.commit.is_none())
            && partition
                .waiting_since
                .is_some_and(|since| self.millis_since(since) >= self.stall_after)
    }

    pub fn is_stuck_rebalancing(&self) -> bool {
        self.past
            .rebalancing_since
            .is_some_and(|since| self.millis_since(since) >= STUCK_REBALANCE.min(self.stall_after))
    }

    pub fn rebalances_repeatedly(&self) -> bool {
        self.past.rebalances.len() >= REPEATED_REBALANCES
    }

    /// A late commit may be a pause or the start of a stall.
    fn is_late(&self, partition: &PartitionHistory) -> bool {
        let Some(waited) = partition.waiting_since.map(|since| self.millis_since(since)) else {
            return false;
        };
        match self.commit_interval {
            Some(interval) => waited > interval.saturating_mul(INTERVALS).max(NEVER_LATE_WITHIN),
            None if self.past.members == Some(0) => self.past.moved_at.is_none(),
            None => self.past.moved_at.is_none() || waited > NEVER_LATE_WITHIN,
        }
    }

    /// Which way lag is going, and the troughs that show it.
    fn trend_of(&self, partition: &PartitionHistory) -> (Health, Vec<Mark>) {
        let mut troughs = troughs(partition);
        let overall = self.direction(partition, &troughs);
        let since = self.past.seen_at.saturating_sub(LATELY);
        let older = troughs.partition_point(|mark| mark.at < since);
        let recent = troughs.get(older..).filter(|recent| older > 0 && recent.len() >= 3);
        match recent.map(|recent| self.direction(partition, recent)) {
            Some(lately) if lately != Health::Ok && lately != overall => {
                (lately, troughs.split_off(older))
            }
            _ => (overall, troughs),
        }
    }

    /// Compares the bottoms of the sawtooth, which tell the trend however seldom the group commits.
    fn direction(&self, partition: &PartitionHistory, troughs: &[Mark]) -> Health {
        let lags: Vec<i64> = troughs.iter().filter_map(|mark| mark.lag()).collect();
        let ([first, .., last], [first_lag, .., last_lag]) = (troughs, lags.as_slice()) else {
            return Health::Ok;
        };
        let third = lags.len().div_ceil(3);
        let (early, late) = (|| lags.iter().take(third), || lags.iter().rev().take(third));
        let (growth, produced) =
            (last_lag.saturating_sub(*first_lag), last.end.saturating_sub(first.end));
        let is_noise = growth.saturating_abs() <= (produced / NOISE_SHARE).max(self.allowed_lag);
        // Each commit clears what was there at the one before, so the lag is only that of committing now and then.
        let is_sawtooth = partition.keeps_up && growth <= produced / 2;
        if is_noise || is_sawtooth {
            Health::Ok
        } else if growth >= NOISE_OFFSETS && late().min() > early().max() {
            Health::FallingBehind
        } else if late().max() < early().min() {
            Health::CatchingUp
        } else {
            Health::Ok
        }
    }

    /// The marks that a partition's rates are taken over: from commit to commit while it commits as usual.
    pub fn span_of(&self, partition: &PartitionHistory) -> Vec<Mark> {
        Some(self.trend_of(partition).1)
            .filter(|troughs| troughs.len() >= 3 && !self.is_late(partition))
            .unwrap_or_else(|| partition.marks.clone())
    }

    pub fn rates_of(&self, partition: &PartitionHistory) -> Option<Rates> {
        let span = self.span_of(partition);
        Rates::between(*span.first()?, *span.last()?)
    }

    pub fn rates_on(&self, row: &PartitionReport<'_>) -> Option<Rates> {
        self.rates_of(&self.partition(row.topic, row.partition)?)
    }

    /// `None` unless every partition has a rate, as a sum with some left out would be false.
    pub fn rates(&self) -> Option<Rates> {
        self.partitions().next()?;
        self.partitions().map(|(.., partition)| self.rates_of(&partition)).sum()
    }

    /// When the slowest of the partitions that are catching up will have done so.
    pub fn time_to_catch_up(&self) -> Option<Duration> {
        let catching_up = self
            .partitions()
            .filter(|(.., partition)| self.health_of(partition) == Some(Health::CatchingUp));
        let times = catching_up.map(|(.., partition)| {
            self.rates_of(&partition)?.time_to_clear(partition.marks.last()?.lag()?.unsigned_abs())
        });
        times.collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

/// The stall time that a group would have in a history that began now.
pub(crate) fn first_stall_time(has_members: bool, limits: &Limits) -> Duration {
    let default = if has_members { STALL_WITH_MEMBERS } else { STALL_WITHOUT_MEMBERS };
    limits.stall_after.unwrap_or(duration(default))
}

/// Whether it has members that have had time to commit. Lag that built up before a batch job started is no sign
/// that the job is stuck.
pub(super) fn is_attended(past: &GroupHistory) -> bool {
    let has_just_started = past
        .joined_at
        .is_some_and(|joined| past.seen_at.saturating_sub(joined) < STALL_WITH_MEMBERS);
    past.members > Some(0) && !has_just_started
}

/// Whether, when it was last seen, its commit had stood for too long for a group with members.
pub(super) fn is_overdue(partition: &PartitionHistory) -> bool {
    let latest = telling_mark(partition).zip(partition.waiting_since);
    latest.is_some_and(|(mark, since)| mark.at.saturating_sub(since) >= STALL_WITH_MEMBERS)
}

/// The latest mark, unless the partition has no commit or the group gave it up long ago.
fn telling_mark(partition: &PartitionHistory) -> Option<Mark> {
    let is_in_use = partition.has_moved || !partition.is_abandoned;
    partition.marks.last().copied().filter(|mark| is_in_use && mark.commit.is_some())
}

/// The marks at which the commit had just moved. The first mark, which can lie anywhere on a tooth, is counted
/// among them only while there is too little else.
fn troughs(partition: &PartitionHistory) -> Vec<Mark> {
    let needs_first = partition.marks.iter().filter(|mark| mark.is_trough).count() < 3;
    let kept = partition
        .marks
        .iter()
        .enumerate()
        .filter(|&(index, mark)| mark.is_trough || (index == 0 && needs_first));
    kept.map(|(_, &mark)| mark).collect()
}
