//! What `__consumer_offsets` holds about a group. Times are milliseconds since the Unix epoch.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Api, ApiKey, ApiRanges, Description, FailureId, TopicId};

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
    pub start: i64,
    pub next: i64,
    pub end: i64,
    /// The batches and records that could not be decoded, and the reasons for the first few.
    pub undecoded: u64,
    pub reasons: Vec<String>,
    /// Why it stopped short.
    pub failure: Option<FailureId>,
}

impl Scan {
    pub fn is_whole(&self) -> bool {
        self.partition.is_some()
            && self.failure.is_none()
            && self.undecoded == 0
            && self.next >= self.end
    }

    /// By offsets, so a compacted stretch passes in a leap.
    pub fn percent(&self) -> u128 {
        let span = |end: i64| u128::from(end.abs_diff(self.start));
        (span(self.next.min(self.end)) * 100).checked_div(span(self.end)).unwrap_or(100)
    }
}

/// What decides when a group's offsets expire.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CommitTimes {
    /// The latest commit, by topic and partition.
    pub latest: BTreeMap<String, BTreeMap<i32, CommitTime>>,
    /// When a classic group took on its present state.
    pub state_since: Option<i64>,
    /// The coordinator's `offsets.retention.minutes`, if we may see it.
    pub retention: Option<Duration>,
    pub expiry: Expiry,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CommitTime {
    pub at: i64,
    pub expires: Option<i64>,
}

/// Which offsets of a group that has members a coordinator lets expire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expiry {
    /// Before Kafka 2.1.
    All,
    None,
    /// From Kafka 2.4.
    #[default]
    Unsubscribed,
}

impl Expiry {
    /// Each change came in the same release as one that ApiVersions shows.
    pub fn of(versions: &ApiRanges) -> Self {
        const OFFSET_FETCH_OF_2_1: i16 = 5;
        match versions.of(Api::OffsetFetch) {
            Some(range) if range.max < OFFSET_FETCH_OF_2_1 => Self::All,
            _ if versions.offered(ApiKey::OffsetDelete).is_some() => Self::Unsubscribed,
            _ => Self::None,
        }
    }

    /// Whether an offset on this topic can expire while the group is as described.
    pub fn reaches(self, description: &Description, topic: TopicId) -> bool {
        match self {
            _ if description.members.is_empty() => true,
            Self::All => true,
            Self::None => false,
            Self::Unsubscribed => {
                description.topics_are_known && !description.topics.contains(&topic)
            }
        }
    }
}
