//! Topics and their logs, held once however many groups read them.

use super::{BrokerId, FailureId, Observed, RecordTimes, TopicConfigs};

/// An index into a snapshot's topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TopicId(pub u32);

impl TopicId {
    pub fn at(index: usize) -> Self {
        Self(u32::try_from(index).unwrap_or(u32::MAX))
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Topic {
    pub name: String,
    /// Kafka's id for it, in hexadecimal. Brokers before 2.8 give none.
    pub uuid: Option<String>,
    /// The partitions whose logs were asked for, by number.
    pub partitions: Vec<Partition>,
    /// How many partitions it has, or why Metadata would not say.
    pub partition_count: Observed<usize>,
    /// Kafka's bit field of the operations that we may perform on the topic.
    pub authorized_operations: Option<i32>,
    pub configs: TopicConfigs,
}

impl Topic {
    pub fn partition(&self, number: i32) -> Option<&Partition> {
        // Most often every partition is there, each at its number.
        let at_number = self.partitions.get(usize::try_from(number).ok()?);
        at_number.filter(|partition| partition.number == number).or_else(|| {
            let index = self.partitions.binary_search_by_key(&number, |partition| partition.number);
            self.partitions.get(index.ok()?)
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub number: i32,
    /// Its replicas, kept only where it has no leader.
    pub replicas: Vec<BrokerId>,
    /// For live metrics only, so it is not stored.
    pub placement: Option<Placement>,
    pub log: Observed<LogOffsets>,
    /// The time of the first record at or after each offset that was searched for.
    pub record_times: RecordTimes,
    /// Why `--read-batches` could not check every one of those times against its batch.
    pub first_batch_failure: Option<FailureId>,
    /// Read only with `--read-batches`, and only where a group lags a little.
    pub tail: Option<Observed<Tail>>,
}

/// A partition's leader and replicas, as Metadata gave them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    /// -1 if it has none.
    pub leader: BrokerId,
    pub leader_is_preferred: bool,
    pub replicas: u16,
    pub in_sync: u16,
}

/// `start <= last_stable <= end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LogOffsets {
    pub start: i64,
    /// The high watermark.
    pub end: i64,
    pub last_stable: LastStable,
}

/// Where `read_committed` consumers stop. It takes a request of its own, which can fail alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LastStable {
    At(i64),
    Failed { failure: FailureId },
}

impl LastStable {
    pub fn offset(self) -> Option<i64> {
        if let Self::At(offset) = self { Some(offset) } else { None }
    }

    pub fn failure(self) -> Option<FailureId> {
        if let Self::Failed { failure } = self { Some(failure) } else { None }
    }
}

impl LogOffsets {
    /// The last stable offset, if this commit is before it, and near enough for the batches between to be read.
    pub fn stable_end_near(self, commit: i64) -> Option<i64> {
        const SMALL_LAG: u64 = 1000;
        let is_near =
            |&end: &i64| (self.start..end).contains(&commit) && end.abs_diff(commit) <= SMALL_LAG;
        self.last_stable.offset().filter(is_near)
    }

    /// Where a consumer with this commit would read next, if there is anything there.
    pub fn first_unread(self, commit: i64) -> Option<i64> {
        Some(commit.max(self.start)).filter(|&offset| offset < self.end)
    }
}

/// The range from `start` to the last stable offset, in which a `read_committed` consumer receives no records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tail {
    pub start: i64,
    /// Where the last aborted batch in it ends.
    pub aborted_end: Option<i64>,
}
