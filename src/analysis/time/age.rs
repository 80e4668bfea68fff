//! The age of the first unread record.

use std::fmt;
use std::time::Duration;

use super::offset_samples::arrival_of_first_unread;
use super::{MINUTE, duration};
use crate::analysis::{Figure, PartitionReport};
use crate::model::{PartitionHistory, RecordTime, Snapshot, human_duration};

/// A timestamp further ahead than this is more than ordinary clock skew.
const CLOCK_SKEW: i64 = MINUTE;

/// The default is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Age {
    /// The figure to report. Unless it is exact, it must be shown with the bounds.
    pub value: Option<Duration>,
    pub at_least: Duration,
    pub at_most: Option<Duration>,
    /// `None` where no timestamp was found or needed, and for the largest of several ages.
    pub basis: Option<AgeBasis>,
}

/// Whose timestamp an age rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AgeBasis {
    /// The first unread record's own, which a lookup gave.
    Record,
    /// That in the header of its batch.
    Batch,
    /// The newest up to that record. An earlier record from a fast clock makes the age too low.
    RunningMax,
    /// None: history saw when the log end passed the record.
    History,
}

impl AgeBasis {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Batch => "batch",
            Self::RunningMax => "running_max",
            Self::History => "history",
        }
    }
}

impl Age {
    pub const ZERO: Self = Self {
        value: Some(Duration::ZERO),
        at_least: Duration::ZERO,
        at_most: Some(Duration::ZERO),
        basis: None,
    };

    pub fn of(snapshot: &Snapshot, row: &PartitionReport<'_>) -> Self {
        if row.lag_without_markers() == Some(0) {
            return Self::ZERO;
        }
        let time = Self::record_time(snapshot, row)
            .filter(|&time| !Self::is_in_the_future(snapshot, time));
        let Some(time) = time else { return Self::default() };
        let (value, basis) = match time {
            RecordTime::Own(time) => (Some(time), AgeBasis::Record),
            RecordTime::InBatch(time) => (Some(time), AgeBasis::Batch),
            RecordTime::OutOfOrder { own, .. } => (own, AgeBasis::Batch),
            RecordTime::At(time) => (Some(time), AgeBasis::RunningMax),
            RecordTime::Either { before_gap, .. } => {
                // Bursts are everywhere and gaps only in compacted topics, so the burst is assumed unless it is one.
                let compacts = snapshot.topic_named(row.topic).and_then(|it| it.configs.compacts());
                ((compacts != Some(true)).then_some(before_gap), AgeBasis::RunningMax)
            }
            RecordTime::Hidden { .. } | RecordTime::Unfinished { .. } | RecordTime::Missing => {
                (None, AgeBasis::RunningMax)
            }
        };
        let since = |time: i64| duration(snapshot.taken_at.as_millisecond().saturating_sub(time));
        let (earliest, latest) = time.bounds();
        // The user asked for the running maximum to be checked, and that failed.
        let is_unchecked =
            || row.source(snapshot).is_some_and(|it| it.first_batch_failure.is_some());
        let earliest = earliest.filter(|_| basis != AgeBasis::RunningMax || !is_unchecked());
        let at_most = earliest.map(since);
        let at_least = latest.map(since).unwrap_or_default().min(at_most.unwrap_or(Duration::MAX));
        let age = Self { value: value.map(since), at_least, at_most, basis: None };
        Self { basis: (age != Self::default()).then_some(basis), ..age }
    }

    /// History knows how long the record has waited, whatever its producer's clock said. A timestamp that agrees with
    /// that is kept, since it is the more precise.
    pub fn corrected_by(self, past: &PartitionHistory, now: i64) -> Self {
        let Some((absent_at, held_at)) = arrival_of_first_unread(past) else { return self };
        let since = |moment: i64| duration(now.saturating_sub(moment));
        let (least, most) = (since(held_at), absent_at.map(since));
        let slack = duration(CLOCK_SKEW);
        let agrees = self.at_most.is_none_or(|age| age.saturating_add(slack) >= least)
            && most.is_none_or(|most| self.at_least <= most.saturating_add(slack));
        if agrees && self.figure().is_exact() {
            return self;
        }
        let (at_least, at_most) = match agrees {
            true => (least.max(self.at_least), most.into_iter().chain(self.at_most).min()),
            false => (least, most),
        };
        let at_least = at_least.min(at_most.unwrap_or(Duration::MAX));
        if (at_least, at_most) == (self.at_least, self.at_most) {
            return self;
        }
        let is_between =
            |value: &Duration| *value >= at_least && at_most.is_none_or(|most| *value <= most);
        let value = self.value.filter(is_between).or(at_most.map(|_| at_least));
        Self { value, at_least, at_most, basis: Some(AgeBasis::History) }
    }

    pub fn largest(ages: impl IntoIterator<Item = Self>) -> Self {
        let larger = |a: Self, b: Self| Self {
            value: a.value.max(b.value),
            at_least: a.at_least.max(b.at_least),
            at_most: a.at_most.zip(b.at_most).map(|(a, b)| a.max(b)),
            basis: None,
        };
        let age = ages.into_iter().reduce(larger).unwrap_or_default();
        // Drops a value that is known to be too low, and a zero that would stand for an unknown age.
        let value =
            age.value.filter(|&it| it >= age.at_least && (!it.is_zero() || age.at_most.is_some()));
        Self { value, basis: None, ..age }
    }

    /// The bounds of an age that is neither exact nor wholly unknown.
    pub fn bounds(self) -> Option<(Duration, Option<Duration>)> {
        (self.at_most != Some(self.at_least) && self != Self::default())
            .then_some((self.at_least, self.at_most))
    }

    pub fn figure(self) -> Figure<Duration> {
        match (self.at_least, self.at_most) {
            (Duration::ZERO, None) => Figure::default(),
            (Duration::ZERO, Some(most)) => Figure::at_most(most),
            (least, None) => Figure::at_least(least),
            (least, Some(most)) => Figure::between(least, most),
        }
    }

    /// Whether every search ended in an exact age. It is far quicker to see than each row's.
    pub fn are_all_known(snapshot: &Snapshot) -> bool {
        let partitions = snapshot.topics.iter().flat_map(|topic| &topic.partitions);
        let mut times = partitions.flat_map(|partition| partition.record_times.iter());
        times.all(|(_, time)| {
            matches!(time, RecordTime::At(_) | RecordTime::Own(_) | RecordTime::InBatch(_))
                && !Self::is_in_the_future(snapshot, time)
        })
    }

    /// Whether the record, or one before it, is stamped so far ahead that no age can be taken from it.
    pub fn is_in_the_future(snapshot: &Snapshot, time: RecordTime) -> bool {
        time.earliest() > Some(snapshot.taken_at.as_millisecond() + CLOCK_SKEW)
    }

    /// What the search found for a row's first unread record.
    pub fn record_time(snapshot: &Snapshot, row: &PartitionReport<'_>) -> Option<RecordTime> {
        let partition = row.source(snapshot)?;
        let offset =
            partition.log.ok()?.first_unread(row.committed.filter(|_| row.lag.is_some())?)?;
        partition.record_times.get(offset)
    }
}

/// `20h 5m`, `>=3m`, `<=20h`, `1m..20h` or `unknown`.
impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.value, self.bounds()) {
            (None, None) => f.write_str("unknown"),
            (Some(value), None) => f.write_str(&whole_seconds(value)),
            (_, Some((least, None))) => write!(f, ">={}", whole_seconds(least)),
            (Some(value), Some((_, Some(most)))) if value == most => {
                write!(f, "<={}", whole_seconds(most))
            }
            (_, Some((least, Some(most)))) => {
                write!(f, "{}..{}", whole_seconds(least), whole_seconds(most))
            }
        }
    }
}

pub(crate) fn whole_seconds(age: Duration) -> String {
    match age.as_secs() {
        0 => "0s".into(),
        seconds => human_duration(Duration::from_secs(seconds)),
    }
}
