//! The timestamps of first unread records.

use std::collections::BTreeMap;

use super::FailureId;

/// A record's timestamp, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordTime {
    /// The newest timestamp up to the record, to within [`age_tolerance`]. In an ordered log that is its own.
    At(i64),
    /// A lookup gave this very record.
    Own(i64),
    /// From the header of the record's batch, to within [`age_tolerance`].
    InBatch(i64),
    /// The record's batch is older than a record before it. `own` is `None` if the header gives no first timestamp.
    OutOfOrder { own: Option<i64>, newest_before: i64 },
    /// Lookups stop before the record, as they do at an empty segment.
    Hidden { earliest: Option<i64>, latest: Option<i64> },
    /// The offset lies in a burst with the earlier time, or in a gap left by compaction. Lookups cannot tell which.
    Either { before_gap: i64, after_gap: i64 },
    /// The search was cut short, by a failure or by its bound on rounds.
    Unfinished { earliest: Option<i64>, latest: Option<i64>, failure: Option<FailureId> },
    /// The records have no timestamps.
    Missing,
}

impl RecordTime {
    /// The record is no older than this.
    pub fn earliest(self) -> Option<i64> {
        self.bounds().0
    }

    /// The earliest and the latest time that the record may have.
    pub fn bounds(self) -> (Option<i64>, Option<i64>) {
        match self {
            Self::At(time) | Self::Own(time) | Self::InBatch(time) => (Some(time), Some(time)),
            Self::OutOfOrder { own, newest_before } => (own, Some(newest_before)),
            Self::Either { before_gap, after_gap } => (Some(before_gap), Some(after_gap)),
            Self::Hidden { earliest, latest } | Self::Unfinished { earliest, latest, .. } => {
                (earliest, latest)
            }
            Self::Missing => (None, None),
        }
    }

    pub fn failure(self) -> Option<FailureId> {
        if let Self::Unfinished { failure, .. } = self { failure } else { None }
    }
}

/// By offset. There can be one for each row, so the usual kinds are kept apart, at half the size or less.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecordTimes {
    exact: Box<[(i64, i64)]>,
    own: Box<[(i64, i64)]>,
    /// The bounds of searches that ran out of lookups, with `NO_BOUND` for none.
    open: Box<[(i64, [i64; 2])]>,
    others: Box<[(i64, RecordTime)]>,
}

impl RecordTimes {
    const NO_BOUND: i64 = i64::MIN;

    fn unfinished(bounds: [i64; 2]) -> RecordTime {
        let [earliest, latest] = bounds.map(|time| (time != Self::NO_BOUND).then_some(time));
        RecordTime::Unfinished { earliest, latest, failure: None }
    }

    pub fn get(&self, offset: i64) -> Option<RecordTime> {
        fn find<T: Copy>(entries: &[(i64, T)], offset: i64) -> Option<T> {
            Some(entries.get(entries.binary_search_by_key(&offset, |&(at, _)| at).ok()?)?.1)
        }
        find(&self.exact, offset)
            .map(RecordTime::At)
            .or_else(|| find(&self.own, offset).map(RecordTime::Own))
            .or_else(|| find(&self.open, offset).map(Self::unfinished))
            .or_else(|| find(&self.others, offset))
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, RecordTime)> {
        let exact = self.exact.iter().map(|&(offset, time)| (offset, RecordTime::At(time)));
        let open = self.open.iter().map(|&(offset, bounds)| (offset, Self::unfinished(bounds)));
        let own = self.own.iter().map(|&(offset, time)| (offset, RecordTime::Own(time)));
        exact.chain(own).chain(open).chain(self.others.iter().copied())
    }
}

impl From<BTreeMap<i64, RecordTime>> for RecordTimes {
    fn from(times: BTreeMap<i64, RecordTime>) -> Self {
        let (mut exact, mut own) = (Vec::new(), Vec::new());
        let (mut open, mut others) = (Vec::new(), Vec::new());
        for (offset, time) in times {
            match time {
                RecordTime::At(time) => exact.push((offset, time)),
                RecordTime::Own(time) => own.push((offset, time)),
                RecordTime::Unfinished { earliest, latest, failure: None } => {
                    let bounds = [earliest, latest].map(|time| time.unwrap_or(Self::NO_BOUND));
                    open.push((offset, bounds));
                }
                _ => others.push((offset, time)),
            }
        }
        Self {
            exact: exact.as_slice().into(),
            own: own.as_slice().into(),
            open: open.as_slice().into(),
            others: others.as_slice().into(),
        }
    }
}

/// A second or a hundredth, whichever is larger. Both are in milliseconds.
pub(crate) fn age_tolerance(age: i64) -> i64 {
    (age / 100).max(1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_record_time_comes_back_as_it_went_in() {
        let open = |earliest, latest| RecordTime::Unfinished { earliest, latest, failure: None };
        let kinds = [
            open(None, None),
            RecordTime::At(5),
            open(Some(0), None),
            RecordTime::Missing,
            RecordTime::Own(6),
            open(Some(1), Some(2)),
        ];
        let plain: BTreeMap<i64, _> = (0..).zip(kinds).collect();
        let times = RecordTimes::from(plain.clone());
        assert!((-1..7).all(|offset| times.get(offset) == plain.get(&offset).copied()));
        assert_eq!(BTreeMap::from_iter(times.iter()), plain);
    }
}
