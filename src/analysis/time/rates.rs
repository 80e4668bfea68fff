//! Offsets a second.

use std::time::Duration;

use super::direction::troughs;
use super::{MINUTE, SECOND, duration};
use crate::model::{Level, OffsetSample, PartitionHistory};

/// A commit is seen up to one snapshot late, so a rate takes several of those, within these bounds.
const STEPS: i64 = 4;
const SHORTEST_SPAN: i64 = 30 * SECOND;
const LONGEST_SPAN: i64 = MINUTE;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct OffsetRates {
    pub produce: f64,
    pub consume: f64,
    /// The time that they were taken over. For a sum, the longest.
    pub span: Duration,
}

impl OffsetRates {
    /// The present ones: from commit to commit while it commits as usual, and since the last commit once it is late.
    pub(super) fn now(past: &PartitionHistory, is_late: bool, step: i64) -> Option<Self> {
        let latest = past.marks.last()?;
        let since_commit = past.marks.iter().copied().filter(|&it| !latest.has_moved_since(it));
        let mut marks = if is_late { since_commit.collect() } else { troughs(past) };
        if marks.len() < 2 {
            marks.clone_from(&past.marks);
        }
        let (&last, earlier) = marks.split_last()?;
        let wanted = step.saturating_mul(STEPS).clamp(SHORTEST_SPAN, LONGEST_SPAN);
        let misfit = |first: &&OffsetSample| {
            let span = last.at.saturating_sub(first.at).max(1);
            span.max(wanted).saturating_mul(1000) / span.min(wanted)
        };
        Self::between(*earlier.iter().min_by_key(misfit)?, last)
    }

    /// Over the earlier and the later half of the commits that history holds.
    pub fn halves(past: &PartitionHistory) -> Option<(Self, Self)> {
        let marks = troughs(past);
        let (&first, &last) = marks.first().zip(marks.last())?;
        let middle =
            *marks.iter().min_by_key(|sample| sample.at.abs_diff(first.at.midpoint(last.at)))?;
        Self::between(first, middle).zip(Self::between(middle, last))
    }

    pub fn between(first: OffsetSample, last: OffsetSample) -> Option<Self> {
        let progress =
            first.progress().zip(last.progress()).filter(|_| last.has_moved_since(first));
        let consumed = progress.map_or(0, |(from, to)| to.saturating_sub(from));
        Self::over(last.at.saturating_sub(first.at), last.end.saturating_sub(first.end), consumed)
    }

    pub(super) fn between_levels(first: Level, last: Level) -> Option<Self> {
        let (produced, growth) =
            (last.end.saturating_sub(first.end), last.lag.saturating_sub(first.lag));
        Self::over(last.at.saturating_sub(first.at), produced, produced.saturating_sub(growth))
    }

    fn over(millis: i64, produced: i64, consumed: i64) -> Option<Self> {
        let span = Some(duration(millis)).filter(|span| !span.is_zero())?;
        let rate = |offsets: i64| offsets.max(0) as f64 / span.as_secs_f64();
        Some(Self { produce: rate(produced), consume: rate(consumed), span })
    }

    /// How long until `lag` is gone at these rates, if it ever is.
    pub fn time_to_clear(self, lag: u64) -> Option<Duration> {
        Duration::try_from_secs_f64(lag as f64 / (self.consume - self.produce)).ok()
    }
}

impl std::iter::Sum for OffsetRates {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |sum, rates| Self {
            produce: sum.produce + rates.produce,
            consume: sum.consume + rates.consume,
            span: sum.span.max(rates.span),
        })
    }
}
