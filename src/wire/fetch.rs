//! Fetch. Record bytes are neither copied nor decoded on the way.

use std::collections::HashSet;

use bytes::Bytes;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::fetch_response::PartitionData;
use kafka_protocol::messages::{FetchRequest, FetchResponse};

use super::batch::{self, Batch, BatchKind};
use super::request::{Guarded, Request, encode_generated, text};
use crate::model::{Api, Cause, Name};

/// Any other replica id would read past the high watermark.
const ORDINARY_CLIENT: i32 = -1;
/// With epoch 0 the broker would open a session, and keep it in its cache.
const NO_SESSION: i32 = -1;

/// It returns at once, and leaves nothing behind on the broker.
pub(crate) struct Fetch {
    /// Those of one topic stand together.
    pub places: Vec<Place>,
    /// Stops at the first open transaction, and names the aborted ones.
    pub stable_only: bool,
    /// The first batch of a reply comes whole, whatever the limits say.
    pub max_bytes: i32,
}

#[derive(Clone)]
pub(crate) struct Place {
    pub topic: Name,
    pub partition: i32,
    pub leader_epoch: i32,
    pub offset: i64,
    pub max_bytes: i32,
}

pub(crate) struct FetchReply {
    /// A broker that throttles us sends no partitions.
    pub is_throttled: bool,
    pub error: i16,
    pub topics: Vec<(String, Vec<Fetched>)>,
}

#[derive(Default)]
pub(crate) struct Fetched {
    pub partition: i32,
    pub error: i16,
    /// The first offset and the producer of each aborted transaction, latest first.
    aborted: Vec<(i64, i64)>,
    records: Bytes,
}

impl Request for Fetch {
    const API: Api = Api::Fetch;
    type Reply = FetchReply;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let partition = |place: &Place| {
            FetchPartition::default()
                .with_partition(place.partition)
                .with_current_leader_epoch(place.leader_epoch)
                .with_fetch_offset(place.offset)
                .with_partition_max_bytes(place.max_bytes)
        };
        let topics = self.places.chunk_by(|a, b| a.topic == b.topic).filter_map(|places| {
            let topic = FetchTopic::default().with_topic(text(&places.first()?.topic).into());
            Some(topic.with_partitions(places.iter().map(partition).collect()))
        });
        let request = FetchRequest::default()
            .with_replica_id(ORDINARY_CLIENT.into())
            .with_max_wait_ms(0)
            .with_min_bytes(0)
            .with_max_bytes(self.max_bytes)
            .with_isolation_level(self.stable_only.into())
            .with_session_epoch(NO_SESSION)
            .with_topics(topics.collect());
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<FetchReply, Cause> {
        let reply = FetchResponse::checked(body, version)?;
        let topics = reply.responses.into_iter().map(|topic| {
            (topic.topic.to_string(), topic.partitions.into_iter().map(Fetched::new).collect())
        });
        let is_throttled = reply.throttle_time_ms > 0;
        Ok(FetchReply { is_throttled, error: reply.error_code, topics: topics.collect() })
    }
}

impl Fetched {
    fn new(data: PartitionData) -> Self {
        let aborted = data.aborted_transactions.iter().flatten();
        let mut aborted = Vec::from_iter(aborted.map(|it| (it.first_offset, it.producer_id.0)));
        aborted.sort_unstable_by(|a, b| b.cmp(a));
        let records = data.records.unwrap_or_default();
        Self { partition: data.partition_index, error: data.error_code, aborted, records }
    }

    /// The bytes of its records.
    pub fn size(&self) -> usize {
        self.records.len()
    }

    /// Its whole batches, with those of aborted transactions told apart. It ends after an error.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch<'_>, Cause>> {
        let (mut ahead, mut aborting) = (self.aborted.clone(), HashSet::new());
        batch::split(&self.records).map(move |batch| {
            let mut batch = batch?;
            while let Some((_, producer)) = ahead.pop_if(|&mut (first, _)| first < batch.end) {
                aborting.insert(producer);
            }
            match batch.kind {
                // A producer has one transaction at a time, so its next marker ends it. That spares reading the marker.
                BatchKind::Marker => drop(aborting.remove(&batch.producer)),
                BatchKind::Transactional if aborting.contains(&batch.producer) => {
                    batch.kind = BatchKind::Aborted;
                }
                _ => {}
            }
            Ok(batch)
        })
    }
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::fetch_response::{AbortedTransaction, FetchableTopicResponse};
    use kafka_protocol::protocol::Encodable;

    use super::batch::tests::{MARKER, PLAIN, TRANSACTIONAL, sample};
    use super::*;

    /// A reply from kafka-protocol's encoder. `aborted` holds producers and first offsets.
    fn reply(version: i16, aborted: &[(i64, i64)], records: Vec<u8>) -> Bytes {
        let aborted = aborted.iter().map(|&(producer, first)| {
            AbortedTransaction::default().with_producer_id(producer.into()).with_first_offset(first)
        });
        let partition = PartitionData::default()
            .with_partition_index(7)
            .with_aborted_transactions(Some(aborted.collect()))
            .with_records(Some(records.into()));
        let topic = FetchableTopicResponse::default()
            .with_topic(text("t").into())
            .with_partitions(vec![partition]);
        let mut body = Vec::new();
        FetchResponse::default().with_responses(vec![topic]).encode(&mut body, version).unwrap();
        body.into()
    }

    #[test]
    fn an_abort_covers_its_own_producer_from_its_first_offset_to_its_marker() {
        use BatchKind::{Aborted, Marker, Plain, Transactional};
        let log = [
            (TRANSACTIONAL, 1, Transactional),
            (MARKER, 1, Marker),
            (TRANSACTIONAL, 1, Aborted),
            (TRANSACTIONAL, 2, Transactional),
            (PLAIN, 1, Plain),
            (MARKER, 2, Marker),
            (TRANSACTIONAL, 1, Aborted),
            (MARKER, 1, Marker),
            (TRANSACTIONAL, 1, Transactional),
            (TRANSACTIONAL, 2, Aborted),
        ];
        let records = (0..).zip(log).flat_map(|(offset, (attributes, producer, _))| {
            sample(offset, attributes, producer, &[(None, None)])
        });
        let records: Vec<_> = records.collect();
        for version in Api::Fetch.ours().min..=Api::Fetch.ours().max {
            let reply = Fetch::decode(reply(version, &[(2, 9), (1, 2)], records.clone()), version);
            let (topic, partitions) = &reply.unwrap().topics[0];
            assert_eq!((topic.as_str(), partitions[0].partition), ("t", 7));
            let kinds: Vec<_> = partitions[0].batches().map(|batch| batch.unwrap().kind).collect();
            assert_eq!(kinds, log.map(|(.., kind)| kind), "version {version}");
        }
    }
}
