//! Tiered storage: which records are only in remote storage, and how gently a leader must be asked about them.
//!
//! From Kafka 4.0, every lookup by time on a tiered topic is a task in the pool that serves consumers' remote
//! reads, even if it finds a local record. By default the pool has 10 threads and a queue of 100. When that is
//! full, the broker rejects lookups and consumers' fetches alike.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::client::{Connection, Failed};
use crate::collect::fetch::Slice;
use crate::collect::leaders::PartitionKey;
use crate::collect::logs::EARLIEST;
use crate::collect::round::Round;
use crate::model::{Api, ErrorCode, Observed};
use crate::wire::list_offsets::{
    EARLIEST_LOCAL, EARLIEST_LOCAL_FROM, EARLIEST_PENDING_UPLOAD, EARLIEST_PENDING_UPLOAD_VERSION,
    Lookup, OffsetsRequest, TIMEOUT_FROM,
};

/// The pauses after one rejection and after each that follows it. Then the round gives up on that broker.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_millis(500), Duration::from_secs(1)];
/// A quarter of the default queue, and half of the default threads.
const MOST_IN_QUEUE: usize = 25;
const MOST_REMOTE_READS: usize = 5;
const MOST_REQUESTS_IN_FLIGHT: usize = 64;

/// Where a partition's records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::collect) enum Storage {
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

    /// What it may cost the broker to look for this offset.
    pub(super) fn load(self, offset: i64) -> Load {
        match self {
            Self::Untiered => Load::Direct,
            Self::AllLocal => Load::Pooled,
            Self::RemoteBefore(local) if offset >= local => Load::Pooled,
            Self::RemoteBefore(_) | Self::Unlocated => Load::Remote,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Load {
    Direct,
    /// A place in the pool's queue, for a moment.
    Pooled,
    /// One of the pool's threads, for as long as remote storage takes.
    Remote,
}

/// How much one broker's pool is given at a time. A broker serves a connection's requests one after another, so
/// the size of a request bounds the tasks in the pool, however many requests are in flight.
pub(super) struct Pace {
    per_request: usize,
    in_flight: usize,
    /// Since the last requests that all passed.
    rejections: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { per_request: MOST_IN_QUEUE, in_flight: 1, rejections: 0 }
    }
}

impl Pace {
    /// The lookups in a request, and the requests to send before waiting for their replies.
    pub fn allows(&self, load: Load) -> (usize, usize) {
        match load {
            Load::Direct => (usize::MAX, usize::MAX),
            _ if self.rejections > 0 => (1, 1),
            Load::Pooled => (self.per_request, self.in_flight),
            Load::Remote => (self.per_request.min(MOST_REMOTE_READS), 1),
        }
    }

    pub fn note_success(&mut self) {
        if std::mem::take(&mut self.rejections) == 0 {
            self.in_flight = (self.in_flight * 8).min(MOST_REQUESTS_IN_FLIGHT);
        }
    }

    /// How long to wait before trying again, if that is still worth it.
    pub fn note_rejection(&mut self) -> Option<Duration> {
        self.per_request = self.per_request.div_ceil(2);
        (self.in_flight, self.rejections) = (1, self.rejections + 1);
        PAUSES.get(self.rejections - 1).copied()
    }
}

impl Round<'_> {
    pub(in crate::collect) fn storage(&self, (topic, number): PartitionKey) -> Option<Storage> {
        self.topics.borrow().partition(topic, number)?.log.ages.as_ref()?.storage
    }

    /// The slices for one Fetch. Before Kafka 4.2 a broker serves only one from remote storage, and from then on it
    /// puts them all into the pool.
    pub(in crate::collect) fn with_one_remote(
        &self,
        slices: impl Iterator<Item = Slice>,
    ) -> Vec<Slice> {
        let is_remote = |slice: &Slice| {
            self.storage(slice.key).is_some_and(|it| it.load(slice.offset) == Load::Remote)
        };
        let mut has_remote = false;
        slices
            .filter(|slice| !is_remote(slice) || !std::mem::replace(&mut has_remote, true))
            .collect()
    }

    /// Finds out the [`Storage`] of each partition that it does not give back. That needs only Describe, and
    /// does not use the pool.
    pub(in crate::collect) async fn locate_records(
        &self,
        connection: &Connection,
        keys: &[PartitionKey],
    ) -> Failed<PartitionKey> {
        let version = connection.versions.chosen(Api::ListOffsets);
        let all_local =
            if version >= Some(TIMEOUT_FROM) { Storage::AllLocal } else { Storage::Untiered };
        let store = |key, storage| self.with_ages(key, |ages| ages.storage = Some(storage));
        let mut lookups = Vec::new();
        for &key in keys.iter().filter(|&&key| self.storage(key).is_none()) {
            let is_tiered = self.topics.borrow().get(key.0).and_then(|it| it.configs.is_tiered());
            match (is_tiered, version >= Some(EARLIEST_LOCAL_FROM)) {
                (Some(false), _) | (None, false) => store(key, Storage::Untiered),
                (Some(true), false) => store(key, Storage::Unlocated),
                (_, true) => lookups.push((key, EARLIEST_LOCAL)),
            }
        }
        let (silent, locals) = tokio::join!(
            biased;
            self.without_pending_upload(connection, &lookups),
            self.ask_special(connection, &lookups),
        );
        let is_past_start = |(topic, number): PartitionKey, offset| {
            let read = self.topics.borrow().partition(topic, number).and_then(|it| it.log.read);
            read.is_some_and(|(log, _)| offset > log.start)
        };
        // A tiered partition has no pending upload only while its new leader looks for what is in remote storage.
        let untiered = locals.iter().filter(|&&(key, local)| {
            silent.contains(&key)
                && matches!(local, Ok(Some((local, _))) if !is_past_start(key, local))
        });
        let untiered: BTreeSet<_> = untiered.map(|&((topic, _), _)| topic).collect();
        let (mut failed, mut moved) = (Vec::new(), Vec::new());
        for (key, local) in locals {
            match local {
                _ if untiered.contains(&key.0) => store(key, Storage::Untiered),
                Ok(Some((local, _))) if is_past_start(key, local) => moved.push((key, local)),
                Ok(_) => store(key, all_local),
                Err(failure) => failed.push((key, failure)),
            }
        }
        // The log start may just have moved since it was read.
        let lookups: Vec<_> = moved.iter().map(|&(key, _)| (key, EARLIEST)).collect();
        let starts = self.ask_special(connection, &lookups).await;
        for ((key, local), (_, start)) in moved.into_iter().zip(starts) {
            match start {
                Ok(Some((start, _))) if start >= local => store(key, all_local),
                Ok(_) => store(key, Storage::RemoteBefore(local)),
                Err(failure) => failed.push((key, failure)),
            }
        }
        failed
    }

    /// Asks about one partition of each topic whose settings are not known, and gives those for which the broker
    /// knows of no upload to come. Any failure only leaves the topic to be treated as tiered.
    async fn without_pending_upload(
        &self,
        connection: &Connection,
        lookups: &[(PartitionKey, i64)],
    ) -> BTreeSet<PartitionKey> {
        let version = EARLIEST_PENDING_UPLOAD_VERSION;
        let is_offered =
            connection.versions.of(Api::ListOffsets).is_some_and(|it| it.max >= version);
        let is_unknown = |&(topic, _): &PartitionKey| {
            self.topics.borrow().get(topic).is_none_or(|it| it.configs.is_tiered().is_none())
        };
        let samples: BTreeMap<_, _> =
            lookups.iter().map(|&(key, _)| key).filter(is_unknown).collect();
        if samples.is_empty() || !is_offered {
            return BTreeSet::new();
        }
        let topics = samples.into_iter().map(|(topic, partition)| {
            let table = self.topics.borrow();
            let leader_epoch = table.leader_epoch(topic, partition);
            let lookup = Lookup { partition, leader_epoch, timestamp: EARLIEST_PENDING_UPLOAD };
            (table.name(topic).to_owned(), vec![lookup])
        });
        let request =
            OffsetsRequest { topics: topics.collect(), stable_only: false, timeout_ms: 0 };
        let reply = connection.ask_at(version, request).await.map(|(reply, _)| reply);
        let table = self.topics.borrow();
        let silent = reply.into_iter().flatten().filter_map(|(name, answers)| {
            let answer = answers.first().filter(|it| it.error_code == 0 && it.offset < 0)?;
            Some((table.id(&name)?, answer.partition))
        });
        silent.collect()
    }

    /// Lookups that stand for a place in the log and not for a time. A service that does not know one has no answer.
    pub(super) async fn ask_special(
        &self,
        connection: &Connection,
        lookups: &[(PartitionKey, i64)],
    ) -> Vec<(PartitionKey, Observed<Option<(i64, i64)>>)> {
        if lookups.is_empty() {
            return Vec::new();
        }
        let answers = self.list_offsets(connection, lookups, false).await;
        let answer = |key| match answers.record(key) {
            Err(failure) if self.context.has_code(failure, ErrorCode::UNSUPPORTED_VERSION) => {
                Ok(None)
            }
            answer => answer,
        };
        lookups.iter().map(|(key, _)| (*key, answer(key))).collect()
    }
}
