//! The age of the first unread record.

use std::fmt;
use std::time::Duration;

use super::{MINUTE, duration};
use crate::analysis::{GroupReport, PartitionReport};
use crate::model::{RecordTime, Snapshot, human_duration};

/// A timestamp further ahead than this is not a matter of two clocks that differ a little.
const CLOCK_SKEW: i64 = MINUTE;

/// The default knows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Age {
    /// The figure to report. Unless it is exact, it must be shown with the bounds.
    pub value: Option<Duration>,
    pub at_least: Duration,
    pub at_most: Option<Duration>,
}

impl Age {
    fn exactly(age: Duration) -> Self {
        Self { value: Some(age), at_least: age, at_most: Some(age) }
    }

    pub fn of(snapshot: &Snapshot, row: &PartitionReport<'_>) -> Self {
        let since = |time: i64| duration(snapshot.taken_at.as_millisecond().saturating_sub(time));
        match record_time(snapshot, row) {
            _ if row.lag_without_markers() == Some(0) => Self::exactly(Duration::ZERO),
            Some(time) if is_in_the_future(snapshot, time) => Self::default(),
            Some(RecordTime::At(time)) => Self::exactly(since(time)),
            Some(RecordTime::Either { before_gap, after_gap }) => {
                // Bursts are everywhere and gaps only in compacted topics, so the burst is assumed unless it is one.
                let is_compacted =
                    snapshot.topic_named(row.topic).and_then(|topic| topic.configs.compacts())
                        == Some(true);
                let value = (!is_compacted).then(|| since(before_gap));
                Self { value, at_least: since(after_gap), at_most: Some(since(before_gap)) }
            }
            Some(RecordTime::Unfinished { earliest, latest, .. }) => Self {
                value: None,
                at_least: latest.map(since).unwrap_or_default(),
                at_most: earliest.map(since),
            },
            Some(RecordTime::Missing) | None => Self::default(),
        }
    }

    /// The largest among a group's partitions.
    pub fn of_group(snapshot: &Snapshot, group: GroupReport<'_>) -> Self {
        let largest = Self::largest(group.partitions().map(|row| Self::of(snapshot, &row)));
        Self { at_most: largest.at_most.filter(|_| !group.total.is_lower_bound()), ..largest }
            .tidied()
    }

    pub fn largest(ages: impl IntoIterator<Item = Self>) -> Self {
        let larger = |a: Self, b: Self| Self {
            value: a.value.max(b.value),
            at_least: a.at_least.max(b.at_least),
            at_most: a.at_most.zip(b.at_most).map(|(a, b)| a.max(b)),
        };
        ages.into_iter().reduce(larger).unwrap_or_default().tidied()
    }

    /// Drops a figure that is known to be too low, and a zero that would stand for an unknown age.
    fn tidied(self) -> Self {
        let is_telling = |value: &Duration| {
            *value >= self.at_least && (!value.is_zero() || self.at_most.is_some())
        };
        Self { value: self.value.filter(is_telling), ..self }
    }

    /// Bounds that say something, for an age that is not exact.
    pub fn bounds(self) -> Option<(Duration, Option<Duration>)> {
        (self.at_most != Some(self.at_least) && self != Self::default())
            .then_some((self.at_least, self.at_most))
    }

    /// What a threshold is compared with.
    pub fn for_alarm(self) -> Duration {
        self.value.unwrap_or(self.at_least)
    }

    /// Whether every search ended in an exact age. It is far quicker to see than each row's.
    pub fn are_all_known(snapshot: &Snapshot) -> bool {
        let partitions = snapshot.topics.iter().flat_map(|topic| &topic.partitions);
        let mut times = partitions.flat_map(|partition| partition.record_times.iter());
        times
            .all(|(_, time)| matches!(time, RecordTime::At(_)) && !is_in_the_future(snapshot, time))
    }

    /// Why a partition that has a lag has no age, if one was searched for.
    pub fn why_unknown<'a>(
        snapshot: &'a Snapshot,
        row: &PartitionReport<'_>,
    ) -> Option<&'a dyn fmt::Display> {
        let time =
            record_time(snapshot, row).filter(|_| Self::of(snapshot, row).value.is_none())?;
        Some(match time {
            RecordTime::At(_) => &"a record at or before the commit is stamped in the future",
            RecordTime::Unfinished { failure: Some(failure), .. } => &snapshot.failures[failure],
            RecordTime::Unfinished { .. } => &"the search used up its lookups",
            RecordTime::Either { .. } => {
                &"the commit lies in a burst or in a gap left by compaction"
            }
            RecordTime::Missing => &"the first unread record has no timestamp",
        })
    }
}

fn record_time(snapshot: &Snapshot, row: &PartitionReport<'_>) -> Option<RecordTime> {
    let partition = snapshot.topic_named(row.topic)?.partition(row.partition)?;
    let offset = partition.log.ok()?.first_unread(row.committed.filter(|_| row.lag.is_some())?)?;
    partition.record_times.get(offset)
}

fn is_in_the_future(snapshot: &Snapshot, time: RecordTime) -> bool {
    matches!(time, RecordTime::At(time) if time > snapshot.taken_at.as_millisecond() + CLOCK_SKEW)
}

/// `20h 5m`, `>=3m`, `<=20h`, `1m..20h` or `unknown`.
impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |age: Duration| {
            if age.as_secs() == 0 {
                "0s".into()
            } else {
                human_duration(Duration::from_secs(age.as_secs()))
            }
        };
        match (self.value, self.bounds()) {
            (None, None) => f.write_str("unknown"),
            (Some(value), None) => f.write_str(&text(value)),
            (_, Some((least, None))) => write!(f, ">={}", text(least)),
            (Some(value), Some((_, Some(most)))) if value == most => write!(f, "<={}", text(most)),
            (_, Some((least, Some(most)))) => write!(f, "{}..{}", text(least), text(most)),
        }
    }
}
