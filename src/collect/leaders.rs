//! ListOffsets, sent to each partition's leader.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::groups::in_batches;
use super::min_isr::MinIsrs;
use super::round::Round;
use crate::client::{Connection, Failed, Origin, Routed, Sharded, drive};
use crate::model::{BrokerId, Cause, FailureId, Observed, TopicId};
use crate::wire::list_offsets::{Lookup, OffsetsRequest};

const PARTITIONS_PER_REQUEST: usize = 20_000;

pub(super) type PartitionKey = (TopicId, i32);

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Logs,
    Ages,
    FirstBatches,
    Tails,
}

impl Round<'_> {
    pub(super) async fn ask_leaders(&self, wanted: Wanted, keys: Vec<PartitionKey>) {
        drive(self.context, &Leaders { round: self, wanted, min_isrs: MinIsrs::default() }, keys)
            .await;
    }

    /// One request, with a timestamp for each partition. `stable_only` stops at the first open transaction.
    pub(super) async fn list_offsets<'c>(
        &self,
        connection: &'c Connection,
        lookups: &[(PartitionKey, i64)],
        stable_only: bool,
    ) -> Answers<'c> {
        let reply = connection.ask(|_| self.offsets_request(lookups, stable_only)).await;
        let mut found = Vec::with_capacity(lookups.len());
        let origin = reply.map(|(reply, origin)| {
            let table = self.topics.borrow();
            let known = reply.iter().filter_map(|(name, answers)| Some((table.id(name)?, answers)));
            let mut topics = Vec::from_iter(known);
            topics.sort_unstable_by_key(|&(id, _)| id);
            for (id, answers) in topics {
                found.extend(answers.iter().map(|answer| {
                    let record = (answer.offset, answer.timestamp);
                    let outcome = origin.check(answer.error_code, None).map(|()| record);
                    ((id, answer.partition), outcome)
                }));
            }
            found.sort_unstable_by_key(|&(key, _)| key);
            found.dedup_by(|later, kept| {
                if later.0 == kept.0 && later.1 != kept.1 {
                    kept.1 = Err(origin.contradicted());
                }
                later.0 == kept.0
            });
            origin
        });
        Answers { found, origin, next: Cell::new(0) }
    }

    fn offsets_request(
        &self,
        lookups: &[(PartitionKey, i64)],
        stable_only: bool,
    ) -> OffsetsRequest {
        let table = self.topics.borrow();
        let lookup = |&((topic, partition), timestamp): &(PartitionKey, i64)| Lookup {
            partition,
            leader_epoch: table.leader_epoch(topic, partition),
            timestamp,
        };
        let topics = lookups.chunk_by(|((a, _), _), ((b, _), _)| a == b).filter_map(|lookups| {
            let &((topic, _), _) = lookups.first()?;
            Some((table.name(topic).to_owned(), lookups.iter().map(lookup).collect()))
        });
        let timeout_ms = self.context.settings.timeout.as_millis().try_into().unwrap_or(i32::MAX);
        OffsetsRequest { topics: topics.collect(), stable_only, timeout_ms }
    }
}

/// The reply to one ListOffsets request.
pub(super) struct Answers<'c> {
    /// Sorted.
    found: Vec<(PartitionKey, Observed<(i64, i64)>)>,
    origin: Observed<Origin<'c>>,
    /// Where to look first, since they are mostly read in order.
    next: Cell<usize>,
}

impl Answers<'_> {
    /// The offset and timestamp of the record that was found, if one was.
    pub fn record(&self, key: &PartitionKey) -> Observed<Option<(i64, i64)>> {
        let origin = self.origin?;
        let record = self.find(key).ok_or_else(|| origin.omitted())??;
        Ok(Some(record).filter(|&(offset, _)| offset >= 0))
    }

    fn find(&self, key: &PartitionKey) -> Option<Observed<(i64, i64)>> {
        let place = match self.found.get(self.next.get()) {
            Some((next, _)) if next == key => self.next.get(),
            _ => self.found.binary_search_by_key(key, |&(key, _)| key).ok()?,
        };
        self.next.set(place + 1);
        Some(self.found.get(place)?.1)
    }

    /// For the ends of a log, which always exist.
    pub fn offset(&self, key: &PartitionKey) -> Observed<i64> {
        let origin = self.origin?;
        let (offset, _) = self
            .record(key)?
            .ok_or_else(|| origin.fail(Cause::malformed("a negative offset with no error")))?;
        Ok(offset)
    }
}

struct Leaders<'a> {
    round: &'a Round<'a>,
    wanted: Wanted,
    min_isrs: MinIsrs,
}

impl Sharded for Leaders<'_> {
    type Item = PartitionKey;

    async fn route(&self, keys: Vec<PartitionKey>, afresh: bool) -> Routed<PartitionKey> {
        let round = self.round;
        if afresh {
            let topics: BTreeSet<_> = keys.iter().map(|&(topic, _)| topic).collect();
            let names: Vec<_> = topics
                .into_iter()
                .map(|topic| round.topics.borrow().name(topic).to_owned())
                .collect();
            round.read_metadata(&names).await;
        }
        let table = round.topics.borrow();
        let route = |key: PartitionKey| {
            Some((key, table.partition(key.0, key.1)?.leader.map(|leader| leader.broker)))
        };
        keys.into_iter().filter_map(route).collect()
    }

    async fn ask(&self, broker: BrokerId, keys: Vec<PartitionKey>) -> Failed<PartitionKey> {
        let connection = match self.round.client.broker(broker).await {
            Ok(connection) => connection,
            Err(failure) => return keys.into_iter().map(|key| (key, failure)).collect(),
        };
        in_batches(&keys, PARTITIONS_PER_REQUEST, async |keys| match self.wanted {
            Wanted::Logs => {
                let mut failed = self.round.read_log_batch(&connection, keys).await;
                Box::pin(self.round.explain_stalled_leaders(
                    &connection,
                    &mut failed,
                    &self.min_isrs,
                ))
                .await;
                failed
            }
            Wanted::Ages => self.round.search_ages(&connection, keys).await,
            Wanted::FirstBatches => self.round.fetch_first_batches(&connection, keys).await,
            Wanted::Tails => self.round.search_tails(&connection, keys).await,
        })
        .await
    }

    fn give_up(&self, (topic, number): PartitionKey, failure: FailureId) {
        let mut table = self.round.topics.borrow_mut();
        if matches!(self.wanted, Wanted::FirstBatches | Wanted::Tails) {
            self.round.note_read_denial(table.name(topic), failure);
        }
        if let Some(partition) = table.partition_mut(topic, number) {
            match self.wanted {
                Wanted::Logs => partition.log.failure = Some(failure),
                Wanted::Ages => partition.log.ages_mut().failure = Some(failure),
                Wanted::FirstBatches => {
                    partition.log.ages_mut().first_batch_failure = Some(failure)
                }
                Wanted::Tails => {
                    partition.log.tail.iter_mut().for_each(|tail| tail.failure = Some(failure))
                }
            }
        }
    }
}
