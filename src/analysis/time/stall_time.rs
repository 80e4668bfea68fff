//! How long a group's lag may wait for a commit.

use std::time::Duration;

use super::rhythm::{Rhythm, commit_interval};
use super::{HOUR, MINUTE, duration};
use crate::model::{GroupHistory, Limits, PartitionHistory};

const STALL_TIME: i64 = 5 * MINUTE;
/// A snapshot can come this much early, and the next would be a whole interval late.
const JITTER: i64 = 500;
/// For a group that has not shown how often it commits.
const WITHOUT_RHYTHM: i64 = 30 * MINUTE;
/// For a batch job that has run once, and may be daily.
const AFTER_ONE_RUN: i64 = 25 * HOUR;
/// A job without members may miss a checkpoint, unless they are so far apart that they are the runs of a batch job.
const LONGEST_FOR_CHECKPOINTS: i64 = 90 * MINUTE;

#[derive(Clone, Copy, Debug)]
pub(super) struct StallTime {
    pub millis: i64,
    /// Lag from before this moment does not count.
    fresh_start: Option<i64>,
    is_set_by_user: bool,
}

impl StallTime {
    pub fn of(group: &GroupHistory, limits: &Limits) -> Self {
        if let Some(limit) = limits.stall_after {
            let millis = i64::try_from(limit.as_millis()).unwrap_or(i64::MAX);
            return Self { millis, fresh_start: None, is_set_by_user: true };
        }
        let (rhythm, interval) = (Rhythm::of(group), commit_interval(group));
        let and_a_half = |time: i64| time.saturating_add(time / 2);
        let two_and_a_half = |time: i64| time.saturating_add(and_a_half(time));
        let by_rhythm = match rhythm {
            Rhythm::Idle | Rhythm::OneRun { has_members: false } => WITHOUT_RHYTHM,
            Rhythm::OneRun { has_members: true } => AFTER_ONE_RUN,
            // With members, one slow commit is more likely a stall than its usual pace.
            Rhythm::Service => {
                interval.filter(|_| group.commit_waits.len() >= 3).map_or(0, and_a_half)
            }
            Rhythm::Committer => interval.map_or(WITHOUT_RHYTHM, two_and_a_half),
            Rhythm::Periodic { period, has_members: true } => and_a_half(period),
            Rhythm::Periodic { period, has_members: false } => {
                two_and_a_half(period).min(LONGEST_FOR_CHECKPOINTS).max(and_a_half(period))
            }
        };
        let runs_steadily = matches!(rhythm, Rhythm::Service | Rhythm::Committer);
        let fresh_start = group.joined_at.filter(|_| runs_steadily);
        Self { millis: by_rhythm.max(STALL_TIME), fresh_start, is_set_by_user: false }
    }

    pub fn is_over(self, waited: i64) -> bool {
        waited >= if self.is_set_by_user { self.millis.max(1) } else { self.millis - JITTER }
    }

    /// As of the partition's latest sample.
    pub fn has_expired(self, past: &PartitionHistory) -> bool {
        self.waited(past)
            .is_some_and(|waited| self.is_over(waited) || (past.is_overdue && !self.is_set_by_user))
    }

    /// Whether it may run out before the snapshot after the next.
    pub fn may_expire_soon(self, past: &PartitionHistory) -> bool {
        let is_long = |waited| waited >= self.millis / 4 || !past.was_well || past.is_overdue;
        past.telling_mark().is_some() && self.waited(past).is_some_and(is_long)
    }

    fn waited(self, past: &PartitionHistory) -> Option<i64> {
        let since = past.waiting_since.filter(|_| past.is_in_use())?;
        let since = since.max(self.fresh_start.unwrap_or(i64::MIN));
        Some(past.marks.last()?.at.saturating_sub(since).saturating_sub(past.blind_for))
    }
}

/// The longest that a history which began now would take to show a stall.
pub(crate) fn first_stall_time(has_members: bool, limits: &Limits) -> Duration {
    limits.stall_after.unwrap_or(duration(if has_members { STALL_TIME } else { WITHOUT_RHYTHM }))
}
