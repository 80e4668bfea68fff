//! Fetch. Its reply is read by hand, so that record bytes are neither copied nor decoded on the way.

use std::collections::HashSet;

use bytes::Bytes;
use kafka_protocol::messages::FetchRequest;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::protocol::Encodable;

use super::batch::{self, Batch, BatchKind};
use super::reader::Reader;
use super::{Request, text};
use crate::model::{Api, Call, Cause};

const LOG_START_FROM: i16 = 5;
const SESSIONS_FROM: i16 = 7;
const LEADER_EPOCH_FROM: i16 = 9;
const READ_REPLICA_FROM: i16 = 11;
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

pub(crate) struct Place {
    pub topic: String,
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
            let epoch = if version >= LEADER_EPOCH_FROM { place.leader_epoch } else { -1 };
            FetchPartition::default()
                .with_partition(place.partition)
                .with_current_leader_epoch(epoch)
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
        request.encode(out, version).map_err(|error| error.to_string())
    }

    fn decode(body: Bytes, version: i16) -> Result<FetchReply, Cause> {
        let mut reader = Reader::new(&body, Call { api: Self::API, version }.is_flexible());
        let reply = reader.structure(|reply| {
            let is_throttled = reply.i32()? > 0;
            let (error, _session) =
                if version >= SESSIONS_FROM { (reply.i16()?, reply.i32()?) } else { (0, 0) };
            let topics = reply.structs(|topic| {
                let name = topic.string()?.to_owned();
                Ok((name, topic.structs(|partition| Fetched::read(partition, version, &body))?))
            })?;
            Ok(FetchReply { is_throttled, error, topics })
        })?;
        reader.finish().map(|()| reply)
    }
}

impl Fetched {
    fn read(reader: &mut Reader<'_>, version: i16, body: &Bytes) -> Result<Self, Cause> {
        let (partition, error) = (reader.i32()?, reader.i16()?);
        let (_high_watermark, _last_stable) = (reader.i64()?, reader.i64()?);
        if version >= LOG_START_FROM {
            reader.i64()?;
        }
        let mut aborted = reader.or_null(|list| {
            list.structs(|transaction| {
                let producer = transaction.i64()?;
                Ok((transaction.i64()?, producer))
            })
        })?;
        aborted.sort_unstable_by(|a, b| b.cmp(a));
        if version >= READ_REPLICA_FROM {
            reader.i32()?;
        }
        Ok(Self { partition, error, aborted, records: body.slice_ref(reader.bytes()?) })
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
    use kafka_protocol::messages::FetchResponse;
    use kafka_protocol::messages::fetch_response::{
        AbortedTransaction, FetchableTopicResponse, PartitionData,
    };
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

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

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_cut_reply_is_an_error_and_a_huge_count_allocates_nothing(
            version in 4i16..=12,
            place in any::<prop::sample::Index>(),
        ) {
            let body = reply(version, &[(1, 0)], sample(0, TRANSACTIONAL, 1, &[(None, None)]));
            let at = place.index(body.len());
            prop_assert!(Fetch::decode(body.slice(..at), version).is_err());
            let mut body = body.to_vec();
            body.splice(at..=at, if version == 12 { [0xff, 0xff, 0xff, 0xff, 7] } else { [0x7f, 0xff, 0xff, 0xff, 0] });
            if let Ok(reply) = Fetch::decode(body.into(), version) {
                prop_assert!(reply.topics.len() <= 1);
            }
        }
    }
}
