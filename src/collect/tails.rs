//! Whether a small lag holds anything to deliver, for `--read-batches`.

use std::collections::{BTreeMap, BTreeSet};

use super::fetch::Slice;
use super::leaders::{PartitionKey, Wanted};
use super::round::Round;
use super::tail_search::{MARKER_BYTES, TailSearch};
use super::topic_table::LogDraft;
use crate::client::{Connection, Failed};
use crate::model::{Cause, FailureId, LogOffsets, Observed, Position, Tail};

/// Most searches take one or two. This bounds those among large aborted batches.
const MOST_ROUNDS: usize = 32;

pub(super) struct TailDraft {
    pub search: TailSearch,
    pub failure: Option<FailureId>,
}

/// A search that was made before the log was read again says nothing of its new end.
pub(super) fn finish_tail(log: &LogDraft, out_of_time: FailureId) -> Option<Observed<Tail>> {
    let (draft, (offsets, _)) = (log.tail.as_ref()?, log.read?);
    let found =
        draft.search.found().filter(|_| Some(draft.search.end) == offsets.last_stable.offset());
    Some(found.ok_or(draft.failure.unwrap_or(out_of_time)))
}

impl Round<'_> {
    pub(super) async fn read_tails(&self) {
        if !self.query.read_batches {
            return;
        }
        let mut due = Vec::new();
        for (key @ (topic, number), (log, stable_end, offsets)) in self.small_lags() {
            let mut table = self.topics.borrow_mut();
            let failure = self.recent_read_denial(table.name(topic));
            let Some(partition) = table.partition_mut(topic, number) else { continue };
            let known = partition.log.tail.as_ref().map(|tail| &tail.search);
            if known.is_none_or(|known| known.end != stable_end || known.offsets != offsets) {
                let search = TailSearch::new(offsets, stable_end, log.end);
                partition.log.tail = Some(Box::new(TailDraft { search, failure }));
                due.extend(failure.is_none().then_some(key));
            }
        }
        self.ask_leaders(Wanted::Tails, due).await;
    }

    /// Each partition's log, its last stable offset, and the commits that lie a little before that.
    fn small_lags(&self) -> BTreeMap<PartitionKey, (LogOffsets, i64, BTreeSet<i64>)> {
        let (topics, groups) = (self.topics.borrow(), self.groups.borrow());
        let mut lags = BTreeMap::<_, (_, _, BTreeSet<_>)>::new();
        for row in groups.iter().flat_map(|group| group.committed()) {
            if let Position::Committed(offset) = row.position
                && let Some(partition) = topics.partition(row.topic, row.partition)
                && let Some((log, _)) = partition.log.read
                && let Some(stable_end) = log.stable_end_near(offset)
            {
                let lag = lags.entry((row.topic, row.partition));
                lag.or_insert((log, stable_end, BTreeSet::new())).2.insert(offset);
            }
        }
        lags
    }

    /// Searches all of these partitions of one leader together, a round trip at a time.
    pub(super) async fn search_tails(
        &self,
        connection: &Connection,
        keys: &[PartitionKey],
    ) -> Failed<PartitionKey> {
        let mut failed = self.locate_records(connection, keys).await;
        let located = keys.iter().filter(|&&key| self.storage(key).is_some());
        // With the number of requests that each has been in.
        let mut open: BTreeMap<_, usize> = located.map(|&key| (key, 0)).collect();
        loop {
            let slice = |&key: &PartitionKey| {
                let (offset, max_bytes) = self.with_search(key, |search| search.next())??;
                Some(Slice { key, offset, max_bytes })
            };
            open.retain(|key, &mut requests| match slice(key) {
                Some(_) if requests >= MOST_ROUNDS => {
                    failed.push((*key, connection.fail(None, Cause::TooManyBatches)));
                    false
                }
                next => next.is_some(),
            });
            let slices = self.with_one_remote(open.keys().filter_map(slice));
            if slices.is_empty() {
                return failed;
            }
            let mut reply = self.fetch(connection, &slices, true).await;
            for Slice { key, .. } in slices {
                let learned = reply.as_mut().map_err(|&mut failure| failure).and_then(|reply| {
                    let Some(fetched) = reply.take(key)? else { return Ok(()) };
                    let is_crowded = reply.room_left < MARKER_BYTES;
                    let learned =
                        self.with_search(key, |search| search.learn(&fetched, is_crowded));
                    learned.unwrap_or(Ok(())).map_err(|cause| reply.origin.fail(cause))
                });
                open.entry(key).and_modify(|requests| *requests += 1);
                if let Err(failure) = learned {
                    open.remove(&key);
                    failed.push((key, failure));
                }
            }
        }
    }

    fn with_search<T>(
        &self,
        (topic, number): PartitionKey,
        act: impl FnOnce(&mut TailSearch) -> T,
    ) -> Option<T> {
        let mut table = self.topics.borrow_mut();
        Some(act(&mut table.partition_mut(topic, number)?.log.tail.as_mut()?.search))
    }
}
