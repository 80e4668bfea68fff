//! Reading the header of each first unread batch, for `--read-batches`.

use std::collections::{BTreeMap, BTreeSet};

use super::first_batch::FirstBatch;
use crate::client::{Connection, Failed};
use crate::collect::fetch::Slice;
use crate::collect::leaders::{PartitionKey, Wanted};
use crate::collect::round::Round;
use crate::model::{Cause, FailureId};

/// A batch that is larger than what is asked for does not come, so the size grows until it does.
const FIRST_BYTES: i32 = 1 << 10;
const MOST_BYTES: i32 = 1 << 20;
/// After so many replies with no records at all, a partition is given up.
const MOST_EMPTY_REPLIES: usize = 8;

/// One partition's work.
struct Reading {
    /// The first unread offset that it is for.
    offset: i64,
    search: FirstBatch,
    max_bytes: i32,
    empty_replies: usize,
}

impl Round<'_> {
    pub(super) async fn read_first_batches(&self, keys: BTreeSet<PartitionKey>) {
        let mut due = Vec::new();
        for key in keys.into_iter().filter(|&key| self.next_unchecked(key, i64::MIN).is_some()) {
            let denial = self.recent_read_denial(self.topics.borrow().name(key.0));
            match denial {
                Some(denial) => self.fail_first_batch(key, denial),
                None => due.push(key),
            }
        }
        self.ask_leaders(Wanted::FirstBatches, due).await;
    }

    fn fail_first_batch(&self, key: PartitionKey, failure: FailureId) {
        self.with_ages(key, |ages| ages.first_batch_failure = Some(failure));
    }

    /// Reads for all of these partitions of one leader together, an offset of each at a time.
    pub(in crate::collect) async fn fetch_first_batches(
        &self,
        connection: &Connection,
        keys: &[PartitionKey],
    ) -> Failed<PartitionKey> {
        let mut failed = self.locate_records(connection, keys).await;
        let located = keys.iter().filter(|&&key| self.storage(key).is_some());
        let mut open: BTreeMap<_, _> = located
            .filter_map(|&key| Some((key, self.next_reading(key, i64::MIN, FIRST_BYTES)?)))
            .collect();
        while !open.is_empty() {
            let slices = self.with_one_remote(open.iter().map(|(&key, reading)| Slice {
                key,
                offset: reading.search.next,
                max_bytes: reading.max_bytes,
            }));
            let mut reply = match self.fetch(connection, &slices, false).await {
                Ok(reply) => reply,
                Err(failure) => {
                    failed.extend(open.into_keys().map(|key| (key, failure)));
                    break;
                }
            };
            for Slice { key, offset, max_bytes } in slices {
                let Some(mut reading) = open.remove(&key) else { continue };
                let outcome = reply.take(key).and_then(|fetched| {
                    let Some(fetched) = fetched else { return Ok(None) };
                    let found = reading.search.learn(&fetched, self.log_end(key));
                    let found = found.map_err(|cause| reply.origin.fail(cause))?;
                    if reading.search.next == offset && reply.room_left >= max_bytes {
                        reading.max_bytes = (max_bytes * 4).min(MOST_BYTES);
                    }
                    reading.empty_replies += usize::from(reply.is_empty);
                    Ok(found)
                });
                match outcome {
                    Ok(Some(stamped)) => {
                        self.with_ages(key, |ages| ages.keep_batch(reading.offset, stamped));
                        let next = self.next_reading(key, reading.offset + 1, max_bytes);
                        open.extend(next.map(|next| (key, next)));
                    }
                    Ok(None) if reading.empty_replies < MOST_EMPTY_REPLIES => {
                        open.insert(key, reading);
                    }
                    Ok(None) => failed.push((key, reply.origin.fail(Cause::NoRecords { offset }))),
                    Err(failure) => failed.push((key, failure)),
                }
            }
        }
        failed
    }

    fn next_reading(&self, key: PartitionKey, from: i64, max_bytes: i32) -> Option<Reading> {
        let offset = self.next_unchecked(key, from)?;
        Some(Reading { offset, search: FirstBatch::at(offset), max_bytes, empty_replies: 0 })
    }

    fn log_end(&self, (topic, number): PartitionKey) -> i64 {
        let read = self.topics.borrow().partition(topic, number).and_then(|it| it.log.read);
        read.map_or(i64::MAX, |(log, _)| log.end)
    }
}
