//! Topics and their logs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use super::batch::{Aborted, Stored};

pub struct Topic {
    pub name: String,
    /// Given by the cluster when the topic is added.
    pub id: u128,
    pub partitions: Vec<Partition>,
    pub configs: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Partition {
    pub leader: Option<i32>,
    pub leader_epoch: i32,
    /// Left empty, the cluster puts a replica on every broker.
    pub replicas: Vec<i32>,
    pub log_start: i64,
    pub high_watermark: i64,
    /// The first offset of an open transaction.
    pub last_stable: Option<i64>,
    /// Records past the high watermark, which only a request with a replica's id is shown.
    pub unreplicated: i64,
    /// Runs of records that share a timestamp, by offset. A gap is a compacted stretch.
    pub timestamps: Vec<(Range<i64>, i64)>,
    /// Segments with no record to give, as the cleaner and DeleteRecords leave them: the offset that each comes
    /// before, and the time that it counts as its largest.
    pub empty_segments: Vec<(i64, i64)>,
    /// Records before this are only in remote storage.
    pub local_start: i64,
    pub remote_reads: AtomicUsize,
    /// Lookups and fetches for which the queue of remote reads had no room.
    pub rejections: AtomicUsize,
    /// What [`Partition::append`] wrote, for Fetch.
    pub batches: Vec<Stored>,
    pub aborted: Vec<Aborted>,
    /// The first offset of each, by producer.
    pub open_transactions: BTreeMap<i64, i64>,
}

impl Topic {
    /// A partition for each high watermark. Partition 0 is led by broker 1, 1 by 2, and so on.
    pub fn new(name: &str, high_watermarks: impl IntoIterator<Item = i64>) -> Self {
        let partitions = high_watermarks
            .into_iter()
            .map(|high_watermark| Partition { high_watermark, ..Partition::default() })
            .collect();
        let topic = Self { name: name.into(), id: 0, partitions, configs: BTreeMap::new() };
        topic
            .config("cleanup.policy", "delete")
            .config("retention.bytes", "-1")
            .config("retention.ms", "604800000")
    }

    /// Gives each partition one replica, so that it goes offline with its broker.
    pub fn only_on(mut self, brokers: impl IntoIterator<Item = i32>) -> Self {
        for (partition, broker) in self.partitions.iter_mut().zip(brokers) {
            partition.replicas = vec![broker];
        }
        self
    }

    pub fn log_start(mut self, partition: usize, offset: i64) -> Self {
        self.partitions[partition].log_start = offset;
        self
    }

    pub fn last_stable(mut self, partition: usize, offset: i64) -> Self {
        self.partitions[partition].last_stable = Some(offset);
        self
    }

    /// Stamps these records, in milliseconds since 1970. Call it in order of offset.
    pub fn written_at(mut self, partition: usize, offsets: Range<i64>, timestamp: i64) -> Self {
        self.partitions[partition].timestamps.push((offsets, timestamp));
        self
    }

    /// Lookups for times up to `file_time` stop here, unless they find a record before `offset`.
    pub fn empty_segment(mut self, partition: usize, offset: i64, file_time: i64) -> Self {
        self.partitions[partition].empty_segments.push((offset, file_time));
        self
    }

    /// Turns on tiered storage, with only remote copies of the records before `local_start` in every partition.
    pub fn tiered(mut self, local_start: i64) -> Self {
        self.partitions.iter_mut().for_each(|partition| partition.local_start = local_start);
        self.config("remote.storage.enable", "true")
    }

    pub fn config(mut self, key: &str, value: &str) -> Self {
        self.configs.insert(key.into(), value.into());
        self
    }
}

impl Partition {
    /// Holds an election that `broker` wins, or that nobody does.
    pub fn elect(&mut self, broker: Option<i32>) {
        self.leader = broker;
        self.leader_epoch += 1;
    }

    /// The first offset and the timestamp of each run that is retained and starts before `end`.
    pub fn runs_before(&self, end: i64) -> impl DoubleEndedIterator<Item = (i64, i64)> {
        self.timestamps.iter().filter_map(move |(offsets, timestamp)| {
            let first = offsets.start.max(self.log_start);
            (first < offsets.end.min(end)).then_some((first, *timestamp))
        })
    }
}
