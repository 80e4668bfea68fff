//! ListOffsets.

use bytes::Bytes;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::{ListOffsetsRequest, ListOffsetsResponse};

use super::request::{Guarded, Request, encode_generated, text};
use crate::model::{Api, Cause, Name};

/// In place of a time: the ends of the log.
pub(crate) const EARLIEST: i64 = -2;
pub(crate) const LATEST: i64 = -1;
/// In place of a time: the record with the largest timestamp in local storage.
pub(crate) const MAX_TIMESTAMP: i64 = -3;
pub(crate) const MAX_TIMESTAMP_FROM: i16 = 7;
/// In place of a time: the first offset that is not only in remote storage.
pub(crate) const EARLIEST_LOCAL: i64 = -4;
pub(crate) const EARLIEST_LOCAL_FROM: i16 = 8;
/// In place of a time: the first offset that is not yet in remote storage. Its version came in Kafka 4.2, and has
/// the layout of the one before, so it is sent for this lookup alone.
pub(crate) const EARLIEST_PENDING_UPLOAD: i64 = -6;
pub(crate) const EARLIEST_PENDING_UPLOAD_VERSION: i16 = 11;
/// It came in Kafka 4.0, with the change that moved lookups on tiered topics to a thread pool.
pub(crate) const TIMEOUT_FROM: i16 = 10;
/// Any other replica id makes the broker ignore the isolation level, and answer with unreplicated offsets.
const ORDINARY_CLIENT: i32 = -1;

pub(crate) struct OffsetsRequest {
    /// Those of one topic stand together.
    pub lookups: Vec<Lookup>,
    /// Stops at the first open transaction.
    pub stable_only: bool,
    pub timeout_ms: i32,
}

#[derive(Clone)]
pub(crate) struct Lookup {
    pub topic: Name,
    pub partition: i32,
    pub leader_epoch: i32,
    pub timestamp: i64,
}

#[derive(PartialEq)]
pub(crate) struct Answer {
    pub partition: i32,
    pub error_code: i16,
    pub timestamp: i64,
    pub offset: i64,
}

impl Request for OffsetsRequest {
    const API: Api = Api::ListOffsets;
    /// Each topic's name and answers.
    type Reply = Vec<(String, Vec<Answer>)>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let partition = |lookup: &Lookup| {
            ListOffsetsPartition::default()
                .with_partition_index(lookup.partition)
                .with_current_leader_epoch(lookup.leader_epoch)
                .with_timestamp(lookup.timestamp)
        };
        let topics = self.lookups.chunk_by(|a, b| a.topic == b.topic).filter_map(|lookups| {
            let topic = ListOffsetsTopic::default().with_name(text(&lookups.first()?.topic).into());
            Some(topic.with_partitions(lookups.iter().map(partition).collect()))
        });
        let request = ListOffsetsRequest::default()
            .with_replica_id(ORDINARY_CLIENT.into())
            .with_isolation_level(self.stable_only.into())
            .with_timeout_ms(self.timeout_ms)
            .with_topics(topics.collect());
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let topics = ListOffsetsResponse::checked(body, version)?.topics.into_iter().map(|topic| {
            let answers = topic.partitions.iter().map(|it| Answer {
                partition: it.partition_index,
                error_code: it.error_code,
                timestamp: it.timestamp,
                offset: it.offset,
            });
            (topic.name.to_string(), answers.collect())
        });
        Ok(topics.collect())
    }
}
