//! When a coordinator deletes a group's offsets. Times are milliseconds since the Unix epoch.

use std::collections::BTreeMap;
use std::time::Duration;

use super::FailureId;

/// What decides when a group's offsets expire.
#[derive(Clone, Debug, Default)]
pub(crate) struct CommitTimes {
    /// The latest commit, by topic and partition.
    pub latest: BTreeMap<String, BTreeMap<i32, CommitTime>>,
    /// When a classic group entered its current state.
    pub state_since: Option<i64>,
    /// The coordinator's `offsets.retention.minutes`, if we may see it.
    pub retention: Option<Duration>,
    /// Why that setting could not be read.
    pub retention_failure: Option<FailureId>,
    pub expiry: Expiry,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CommitTime {
    pub at: i64,
    pub expires: Option<i64>,
}

/// Which offsets can expire while a group has members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Expiry {
    /// Before Kafka 2.1.
    All,
    None,
    /// From Kafka 2.4.
    #[default]
    Unsubscribed,
}

impl Expiry {
    /// Whether an offset can expire. `is_unsubscribed` says that the members are known not to read its topic.
    pub fn reaches(self, has_members: bool, is_unsubscribed: bool) -> bool {
        !has_members || self == Self::All || (self == Self::Unsubscribed && is_unsubscribed)
    }
}
