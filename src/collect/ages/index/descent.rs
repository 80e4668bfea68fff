//! The search for a record in the local part of a tiered log.
//!
//! A lookup for a time at or before that of any remote record reads remote storage, and Kafka does not say which
//! times those are. So this search does not bisect. It goes back from the newest record in short steps, until it
//! finds a local record before the one that it wants.

use super::{Around, Entry, Search};
use crate::model::RecordTime;

impl Around<'_> {
    pub(super) fn descend(&self, local_start: i64) -> Search {
        let from = self.limit().min(self.log.now);
        let shortest = self.tolerance(from);
        let step = match self.above {
            Some(above) => self.step_before(above, local_start),
            // Only misses so far: nothing was written since then.
            None if self.max_timestamp().is_none() => self.log.now.saturating_sub(from) / 4,
            None => 0,
        };
        let back = |step: i64| from.saturating_sub(step.max(shortest)).max(0);
        match self.earliest() {
            Some(remote) if self.is_close(remote, from) => Search::Found(RecordTime::At(remote)),
            Some(remote) if back(step) <= remote => Search::Ask(back(shortest)),
            None if from <= 0 => Search::Found(RecordTime::Missing),
            _ => Search::Ask(back(step)),
        }
    }

    /// A quarter of the time that the local records before `above` should cover, at the rate seen since. Where
    /// the producers paused before `above`, a quarter of the pause seen so far.
    fn step_before(&self, above: Entry, local_start: i64) -> i64 {
        let last = self.index.entries.last().unwrap_or(&above);
        let span = |newer: i64, older: i64| i128::from(newer.saturating_sub(older));
        let local = (span(last.timestamp, above.timestamp) * span(above.offset, local_start))
            .checked_div(span(last.offset, above.offset));
        let by_rate = i64::try_from(local.unwrap_or(0) / 4).unwrap_or(i64::MAX);
        let by_pause = above.timestamp.saturating_sub(above.reached_from) / 4;
        // The rate of a short while says little about a long one.
        by_rate.min(last.timestamp.saturating_sub(above.reached_from) / 2).max(by_pause)
    }
}
