//! One partition's share of a step.

use crate::collect::metadata::Route;
use crate::model::{FailureId, LogOffsets, Name};
use crate::wire::fetch::Place;
use crate::wire::list_offsets::Lookup;

pub(crate) struct Job<T> {
    pub target: Target,
    pub state: T,
    /// Why its latest attempt did not finish.
    pub failure: Option<FailureId>,
}

/// A partition, and what is known of it so far.
#[derive(Clone)]
pub(crate) struct Target {
    pub topic: Name,
    pub partition: i32,
    pub route: Route,
    pub log: Option<LogOffsets>,
    /// `None` where the topic's settings are not known.
    pub is_tiered: Option<bool>,
    /// `None` until its leader has been asked in this round.
    pub storage: Option<Storage>,
}

impl Target {
    pub fn job<T>(self, state: T) -> Job<T> {
        Job { target: self, state, failure: None }
    }

    pub fn lookup(&self, timestamp: i64) -> Lookup {
        Lookup {
            topic: self.topic.clone(),
            partition: self.partition,
            leader_epoch: self.route.epoch,
            timestamp,
        }
    }

    pub fn place(&self, offset: i64, max_bytes: i32) -> Place {
        Place {
            topic: self.topic.clone(),
            partition: self.partition,
            leader_epoch: self.route.epoch,
            offset,
            max_bytes,
        }
    }

    /// What it may cost the broker to look for this offset.
    pub fn load(&self, offset: i64) -> Load {
        match self.storage {
            Some(Storage::Untiered) => Load::Direct,
            Some(Storage::AllLocal) => Load::Pooled,
            Some(Storage::RemoteBefore(local)) if offset >= local => Load::Pooled,
            Some(Storage::RemoteBefore(_) | Storage::Unlocated) | None => Load::Remote,
        }
    }
}

/// Where a partition's records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Lookups by time use no shared pool, and read no remote storage.
    Untiered,
    /// All are local, and the topic is tiered or may be.
    AllLocal,
    RemoteBefore(i64),
    /// The topic is tiered, and the broker is too old to say more.
    Unlocated,
}

impl Storage {
    pub fn remote_before(self) -> Option<i64> {
        if let Self::RemoteBefore(local) = self { Some(local) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Load {
    Direct,
    /// A place in the pool's queue, for a moment.
    Pooled,
    /// One of the pool's threads, for as long as remote storage takes.
    Remote,
}
