//! Which way a partition's lag is going, judged at its commits.

use super::{Health, MINUTE};
use crate::model::{OffsetSample, PartitionHistory};

/// A clear trend over either span overrules that of a longer span, where a change of direction averages out.
const JUST_NOW: i64 = MINUTE;
const LATELY: i64 = 10 * MINUTE;
/// A change in lag is noise below this many offsets, or below one in `NOISE_SHARE` of the traffic.
const NOISE_OFFSETS: i64 = 10;
const NOISE_SHARE: i64 = 50;

#[derive(Clone, Copy)]
pub(super) struct DirectionRule {
    pub allowed_lag: i64,
    /// The time between snapshots. A commit may be that old when it is seen.
    pub step: i64,
}

impl DirectionRule {
    pub fn apply(self, past: &PartitionHistory) -> Health {
        let troughs = troughs(past);
        let Some(latest) = troughs.last() else { return Health::Ok };
        if troughs.len() == 1 && past.resumed_at.is_some() && !past.keeps_up {
            return Health::Unknown;
        }
        let recent = [JUST_NOW, LATELY].into_iter().filter_map(|span| {
            let older =
                troughs.partition_point(|sample| latest.at.saturating_sub(sample.at) > span);
            troughs
                .get(older..)
                .filter(|recent| older > 0 && recent.len() >= 3 && self.is_beyond_doubt(recent))
        });
        let mut directions = recent.map(|recent| self.direction(past, recent));
        directions.find(|&it| it != Health::Ok).unwrap_or_else(|| self.direction(past, &troughs))
    }

    /// Compares the bottoms of the sawtooth, which show the trend however rarely the group commits.
    fn direction(self, past: &PartitionHistory, troughs: &[OffsetSample]) -> Health {
        let lags: Vec<i64> = troughs.iter().filter_map(|sample| sample.lag()).collect();
        let ([first, .., last], [first_lag, .., last_lag]) = (troughs, lags.as_slice()) else {
            return Health::Ok;
        };
        let third = lags.len().div_ceil(3);
        let (early, late) = (|| lags.iter().take(third), || lags.iter().rev().take(third));
        let (growth, produced) =
            (last_lag.saturating_sub(*first_lag), last.end.saturating_sub(first.end));
        let is_noise = growth.saturating_abs() <= (produced / NOISE_SHARE).max(self.allowed_lag);
        // Each commit clears what was there at the one before, so the lag is only that of committing now and then.
        let is_sawtooth = past.keeps_up && growth <= produced / 2;
        // With only two snapshots, no more evidence will come.
        let is_clear = || !first.is_trough || self.is_beyond_doubt(troughs);
        if is_noise || is_sawtooth {
            Health::Ok
        } else if growth >= NOISE_OFFSETS && late().min() > early().max() && is_clear() {
            Health::FallingBehind
        } else if late().max() < early().min() {
            Health::CatchingUp
        } else {
            Health::Ok
        }
    }

    /// Whether the lag changed by more than is produced while a commit waits to be seen.
    fn is_beyond_doubt(self, troughs: &[OffsetSample]) -> bool {
        let [first, .., last] = troughs else { return false };
        let change = last.lag().zip(first.lag()).map_or(0, |(last, first)| last.abs_diff(first));
        let (produced, span) = (last.end.abs_diff(first.end), last.at.abs_diff(first.at));
        change.saturating_mul(span) > produced.saturating_mul(self.step.unsigned_abs())
    }
}

/// The samples at which the commit had just moved, since its last pause. The first sample, which can lie anywhere on a
/// tooth, is counted among them only while there is too little else.
pub(super) fn troughs(past: &PartitionHistory) -> Vec<OffsetSample> {
    let needs_first = past.marks.iter().filter(|sample| sample.is_trough).count() < 3;
    let marks =
        past.marks.iter().enumerate().filter(|(_, sample)| Some(sample.at) >= past.resumed_at);
    let kept = marks.filter(|&(index, sample)| sample.is_trough || (index == 0 && needs_first));
    kept.map(|(_, &sample)| sample).collect()
}
