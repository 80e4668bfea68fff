//! What the header of the first unread batch says of the first unread record's time. No I/O.

use crate::model::{Cause, RecordTime, age_tolerance};
use crate::wire::batch::{Batch, BatchKind};
use crate::wire::fetch::Fetched;

/// The times between which a record was stamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamped {
    earliest: Option<i64>,
    latest: i64,
}

/// The search for the batch that holds the first record at or after an offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FirstBatch {
    /// The offset to fetch.
    pub next: i64,
    /// From a batch that compaction has thinned, and that may or may not hold the record.
    perhaps: Option<Stamped>,
}

impl FirstBatch {
    pub fn at(offset: i64) -> Self {
        Self { next: offset, perhaps: None }
    }

    /// Takes in the batches from [`next`](Self::next) on. Gives `None` if more are needed.
    pub fn learn(&mut self, fetched: &Fetched, end: i64) -> Result<Option<Stamped>, Cause> {
        for batch in fetched.batches() {
            let batch = batch?;
            if batch.end <= self.next {
                continue;
            }
            let is_first = self.next <= batch.start;
            self.next = batch.end;
            if batch.kind != BatchKind::Empty {
                let stamped = Stamped::in_batch(&batch, is_first).or(self.perhaps);
                if is_first || !batch.is_thinned() {
                    return Ok(Some(stamped));
                }
                self.perhaps = Some(stamped);
            }
        }
        Ok(self.perhaps.filter(|_| self.next >= end))
    }
}

impl Stamped {
    /// One producer wrote the batch, so its first record is taken to be its oldest.
    fn in_batch(batch: &Batch<'_>, is_first: bool) -> Self {
        let (earliest, latest) = batch.times();
        Self { earliest, latest: earliest.filter(|_| is_first).unwrap_or(latest) }
    }

    fn or(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or(self);
        Self { earliest: self.earliest.min(other.earliest), latest: self.latest.max(other.latest) }
    }

    /// Sets this against what lookups found, which is the newest timestamp up to the record.
    pub fn check(self, found: RecordTime, now: i64) -> RecordTime {
        let Self { earliest, latest } = self;
        let is_later = |newer: i64, older: i64| {
            newer.saturating_sub(older) > age_tolerance(now.saturating_sub(newer))
        };
        let narrowed = |from: Option<i64>, to: Option<i64>| {
            (from.max(earliest), Some(to.map_or(latest, |to| to.min(latest))))
        };
        match (found, found.earliest(), earliest) {
            // The header of a batch from before Kafka 0.11 is not read.
            _ if latest < 0 => found,
            (_, Some(newest_before), _) if is_later(newest_before, latest) => {
                RecordTime::OutOfOrder { own: earliest, newest_before }
            }
            (_, _, Some(time)) if !is_later(latest, time) => RecordTime::InBatch(time),
            // The batch lies before the record after the gap, so there is no gap.
            (RecordTime::Either { before_gap, after_gap }, ..) if latest < after_gap => {
                RecordTime::At(before_gap)
            }
            (RecordTime::Hidden { earliest, latest }, ..) => {
                let (earliest, latest) = narrowed(earliest, latest);
                RecordTime::Hidden { earliest, latest }
            }
            (RecordTime::Unfinished { earliest, latest, failure }, ..) => {
                let (earliest, latest) = narrowed(earliest, latest);
                RecordTime::Unfinished { earliest, latest, failure }
            }
            _ => found,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_000_000;

    #[test]
    fn a_header_settles_narrows_or_contradicts_the_lookups() {
        use RecordTime::*;
        let (point, wide) = ((Some(5000), 5000), (Some(5000), 60_000));
        let either = |after_gap| Either { before_gap: 5000, after_gap };
        let hidden = |earliest, latest| Hidden { earliest, latest };
        for ((earliest, latest), found, expected) in [
            (point, At(5500), InBatch(5000)),
            (point, At(90_000), OutOfOrder { own: Some(5000), newest_before: 90_000 }),
            (point, either(90_000), InBatch(5000)),
            (point, hidden(None, None), InBatch(5000)),
            (wide, At(30_000), At(30_000)),
            (wide, either(90_000), At(5000)),
            (wide, either(60_000), either(60_000)),
            (wide, hidden(Some(1), Some(50_000)), hidden(Some(5000), Some(50_000))),
            ((None, 5000), At(90_000), OutOfOrder { own: None, newest_before: 90_000 }),
            ((None, -1), At(90_000), At(90_000)),
        ] {
            assert_eq!(Stamped { earliest, latest }.check(found, NOW), expected, "{found:?}");
        }
    }
}
