//! What `__consumer_offsets` holds about a group. Times are milliseconds since the Unix epoch.

use super::{BrokerId, FailureId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CommitRecord {
    /// The record's own offset in the offsets topic.
    pub position: i64,
    pub time: i64,
    pub topic: String,
    pub partition: i32,
    /// `None` where the offset was deleted, or expired.
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Commit {
    pub offset: i64,
    pub leader_epoch: Option<i32>,
    pub metadata: String,
    /// Set by brokers before Kafka 2.1, and for old clients that chose their own retention.
    pub expires: Option<i64>,
}

/// How a record was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Written {
    Directly,
    InTransaction,
    /// In a transaction at or past the first open one, so it may yet turn out to be aborted.
    Unsettled,
}

/// How far the scan of a partition has come.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scan {
    pub partition: Option<i32>,
    pub leader: Option<BrokerId>,
    /// It found a record of a wanted group, which shows that this is that group's partition.
    pub has_wanted_records: bool,
    pub start: i64,
    pub next: i64,
    pub end: i64,
    /// The batches and records that could not be decoded, and the reasons for the first few.
    pub undecoded: u64,
    pub reasons: Vec<String>,
    /// Why it stopped before the end.
    pub failure: Option<FailureId>,
}

impl Scan {
    pub fn is_whole(&self) -> bool {
        self.partition.is_some()
            && self.failure.is_none()
            && self.undecoded == 0
            && self.next >= self.end
    }

    /// Measured in offsets, so it jumps over a compacted range.
    pub fn percent(&self) -> u128 {
        let span = |end: i64| u128::from(end.abs_diff(self.start));
        (span(self.next.min(self.end)) * 100).checked_div(span(self.end)).unwrap_or(100)
    }
}
