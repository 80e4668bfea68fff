//! When a coordinator deletes a group's offsets. Times are milliseconds since the Unix epoch.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Api, ApiKey, ApiRanges, Description, FailureId, TopicId};

/// What decides when a group's offsets expire.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CommitTimes {
    /// The latest commit, by topic and partition.
    pub latest: BTreeMap<String, BTreeMap<i32, CommitTime>>,
    /// When a classic group took on its present state.
    pub state_since: Option<i64>,
    /// The coordinator's `offsets.retention.minutes`, if we may see it.
    pub retention: Option<Duration>,
    /// Why that setting could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retention_failure: Option<FailureId>,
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
