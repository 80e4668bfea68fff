//! Topics and their logs, held once however many groups read them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{BrokerId, FailureId, Observed};

/// An index into a snapshot's topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct TopicId(pub u32);

impl TopicId {
    pub fn at(index: usize) -> Self {
        Self(u32::try_from(index).unwrap_or(u32::MAX))
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Topic {
    pub name: String,
    /// The partitions whose logs were asked for, by number.
    pub partitions: Vec<Partition>,
    /// How many partitions it has, or why Metadata would not say.
    pub partition_count: Observed<usize>,
    /// Kafka's bit field of the operations that we may perform on the topic.
    pub authorized_operations: Option<i32>,
    pub configs: TopicConfigs,
}

impl Topic {
    #[inline(always)]
    pub fn partition(&self, number: i32) -> Option<&Partition> {
        // Most often every partition is there, each at its number.
        let at_number = self.partitions.get(usize::try_from(number).ok()?);
        at_number.filter(|partition| partition.number == number).or_else(|| self.search(number))
    }

    fn search(&self, number: i32) -> Option<&Partition> {
        let index = self.partitions.binary_search_by_key(&number, |partition| partition.number);
        self.partitions.get(index.ok()?)
    }
}

/// A topic's cleanup and retention settings. It is empty unless they were asked for and allowed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TopicConfigs(BTreeMap<String, String>);

impl TopicConfigs {
    pub const KEYS: [&str; 3] = ["cleanup.policy", "retention.ms", "retention.bytes"];

    pub fn compacts(&self) -> Option<bool> {
        self.0.get("cleanup.policy").map(|policy| policy.contains("compact"))
    }

    pub fn deletes(&self) -> Option<bool> {
        self.0.get("cleanup.policy").map(|policy| policy.contains("delete"))
    }

    /// The size of a partition from which its oldest records are deleted, if there is one.
    pub fn retention_bytes(&self) -> Option<i64> {
        self.0.get("retention.bytes")?.parse().ok().filter(|&bytes| bytes >= 0)
    }

    /// The age from which records may be deleted, if there is one.
    pub fn retention(&self) -> Option<Duration> {
        let millis = self.0.get("retention.ms")?.parse().ok()?;
        (self.deletes() == Some(true)).then_some(Duration::from_millis(millis))
    }
}

impl FromIterator<(String, String)> for TopicConfigs {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(configs: I) -> Self {
        Self(configs.into_iter().filter(|(key, _)| Self::KEYS.contains(&key.as_str())).collect())
    }
}

impl std::ops::Deref for TopicConfigs {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Partition {
    pub number: i32,
    /// Its replicas, kept only where it has no leader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replicas: Vec<BrokerId>,
    /// For live metrics only, so it is not stored.
    #[serde(skip)]
    #[cfg_attr(not(feature = "serve"), allow(dead_code))]
    pub placement: Option<Placement>,
    pub log: Observed<LogOffsets>,
    /// The time of the first record at or after each offset that was searched for.
    #[serde(default, skip_serializing_if = "RecordTimes::is_empty")]
    pub record_times: RecordTimes,
    /// Read only with `--read-batches`, and only where a group lags a little.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail: Option<Observed<Tail>>,
}

/// A partition's leader and replicas, as Metadata gave them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub(crate) struct Placement {
    /// -1 if it has none.
    pub leader: BrokerId,
    pub leader_is_preferred: bool,
    pub replicas: u16,
    pub in_sync: u16,
}

/// `start <= last_stable <= end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LogOffsets {
    pub start: i64,
    /// The high watermark.
    pub end: i64,
    pub last_stable: i64,
}

impl LogOffsets {
    /// Whether a commit is near enough to the last stable offset for the batches between them to be read.
    pub fn is_a_little_ahead_of(self, commit: i64) -> bool {
        const SMALL_LAG: u64 = 1000;
        (self.start..self.last_stable).contains(&commit)
            && self.last_stable.abs_diff(commit) <= SMALL_LAG
    }

    /// Where a consumer with this commit would read next, if there is anything there.
    pub fn first_unread(self, commit: i64) -> Option<i64> {
        Some(commit.max(self.start)).filter(|&offset| offset < self.end)
    }
}

/// The stretch from `start` to the last stable offset, in which a `read_committed` consumer is given nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tail {
    pub start: i64,
    /// Where the last aborted batch in it ends.
    pub aborted_end: Option<i64>,
}

/// A record's timestamp, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecordTime {
    /// To within [`age_tolerance`].
    At(i64),
    /// The offset lies in a burst with the earlier time, or in a gap left by compaction. Lookups cannot tell which.
    Either { before_gap: i64, after_gap: i64 },
    /// The search was cut short, by a failure or by its bound on rounds.
    Unfinished { earliest: Option<i64>, latest: Option<i64>, failure: Option<FailureId> },
    /// The records have no timestamps.
    Missing,
}

/// By offset. There can be one for each row, so the two usual kinds are kept apart, at a third and a half of the size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "BTreeMap<i64, RecordTime>", into = "BTreeMap<i64, RecordTime>")]
pub(crate) struct RecordTimes {
    exact: Box<[(i64, i64)]>,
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
            .or_else(|| find(&self.open, offset).map(Self::unfinished))
            .or_else(|| find(&self.others, offset))
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, RecordTime)> {
        let exact = self.exact.iter().map(|&(offset, time)| (offset, RecordTime::At(time)));
        let open = self.open.iter().map(|&(offset, bounds)| (offset, Self::unfinished(bounds)));
        exact.chain(open).chain(self.others.iter().copied())
    }

    fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl From<BTreeMap<i64, RecordTime>> for RecordTimes {
    fn from(times: BTreeMap<i64, RecordTime>) -> Self {
        let (mut exact, mut open, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (offset, time) in times {
            match time {
                RecordTime::At(time) => exact.push((offset, time)),
                RecordTime::Unfinished { earliest, latest, failure: None } => {
                    open.push((
                        offset,
                        [earliest, latest].map(|time| time.unwrap_or(Self::NO_BOUND)),
                    ));
                }
                _ => others.push((offset, time)),
            }
        }
        Self {
            exact: exact.as_slice().into(),
            open: open.as_slice().into(),
            others: others.as_slice().into(),
        }
    }
}

impl From<RecordTimes> for BTreeMap<i64, RecordTime> {
    fn from(times: RecordTimes) -> Self {
        times.iter().collect()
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
            open(Some(1), Some(2)),
        ];
        let plain: BTreeMap<i64, _> = (0..).zip(kinds).collect();
        let times = RecordTimes::from(plain.clone());
        assert!((-1..6).all(|offset| times.get(offset) == plain.get(&offset).copied()));
        assert_eq!(BTreeMap::from(times), plain);
    }
}
