//! ListOffsets. It is written and read by hand, since a round has three entries for each partition.

use bytes::Bytes;

use super::Request;
use super::reader::Reader;
use super::writer::Writer;
use crate::model::{Api, Call, Cause};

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
const LEADER_EPOCH_FROM: i16 = 4;
/// Any other replica id makes the broker ignore the isolation level, and answer with unreplicated offsets.
const ORDINARY_CLIENT: i32 = -1;

pub(crate) struct OffsetsRequest {
    pub topics: Vec<(String, Vec<Lookup>)>,
    /// Stops at the first open transaction.
    pub stable_only: bool,
    pub timeout_ms: i32,
}

pub(crate) struct Lookup {
    pub partition: i32,
    pub leader_epoch: i32,
    pub timestamp: i64,
}

#[derive(Debug, PartialEq, Eq)]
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
        let mut out = Writer::new(out, Call { api: Self::API, version }.is_flexible());
        out.fixed(ORDINARY_CLIENT.to_be_bytes());
        // The isolation level, which came with version 2, the oldest that is asked.
        out.fixed([self.stable_only.into()]);
        out.count(self.topics.len())?;
        for (name, lookups) in &self.topics {
            out.string(name.as_str())?;
            out.count(lookups.len())?;
            for lookup in lookups {
                out.fixed(lookup.partition.to_be_bytes());
                if version >= LEADER_EPOCH_FROM {
                    out.fixed(lookup.leader_epoch.to_be_bytes());
                }
                out.fixed(lookup.timestamp.to_be_bytes());
                out.end_structure();
            }
            out.end_structure();
        }
        if version >= TIMEOUT_FROM {
            out.fixed(self.timeout_ms.to_be_bytes());
        }
        out.end_structure();
        Ok(())
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let mut reader = Reader::new(&body, Call { api: Self::API, version }.is_flexible());
        let (_throttle, mut topics) = (reader.i32()?, Vec::new());
        for _ in 0..reader.count()? {
            let name = reader.topic_name()?;
            let answers = reader.structure(|topic| topic.structs(|it| answer(it, version)))?;
            topics.extend((!answers.is_empty()).then(|| (name.to_owned(), answers)));
        }
        reader.skip_tagged_fields()?;
        reader.finish().map(|()| topics)
    }
}

fn answer(reader: &mut Reader<'_>, version: i16) -> Result<Answer, Cause> {
    let (partition, error_code) = (reader.i32()?, reader.i16()?);
    let (timestamp, offset) = (reader.i64()?, reader.i64()?);
    if version >= LEADER_EPOCH_FROM {
        reader.i32()?;
    }
    Ok(Answer { partition, error_code, timestamp, offset })
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::ListOffsetsRequest;
    use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
    use kafka_protocol::messages::list_offsets_response::{
        ListOffsetsPartitionResponse, ListOffsetsResponse, ListOffsetsTopicResponse,
    };

    use kafka_protocol::protocol::Encodable;

    use super::*;
    use crate::wire::request::tests::{decoded, versions};
    use crate::wire::text;

    #[test]
    fn it_writes_what_the_crate_does() {
        // Long enough for lengths of two bytes.
        let (name, count) = ("t".repeat(200), 130);
        let lookup = |partition| Lookup { partition, leader_epoch: 7, timestamp: 1 << 41 };
        let topic = || (name.clone(), (0..count).map(lookup).collect());
        let ours =
            OffsetsRequest { topics: vec![topic(), topic()], stable_only: true, timeout_ms: 900 };
        for version in versions(Api::ListOffsets) {
            let partition = |number| {
                ListOffsetsPartition::default()
                    .with_partition_index(number)
                    .with_current_leader_epoch(if version >= 4 { 7 } else { -1 })
                    .with_timestamp(1 << 41)
            };
            let topic = ListOffsetsTopic::default()
                .with_name(text(&name).into())
                .with_partitions((0..count).map(partition).collect());
            let theirs = ListOffsetsRequest::default()
                .with_replica_id((-1).into())
                .with_isolation_level(1)
                .with_timeout_ms(if version >= 10 { 900 } else { 0 })
                .with_topics(vec![topic; 2]);
            let (mut written, mut expected) = (Vec::new(), Vec::new());
            ours.encode(version, &mut written).unwrap();
            theirs.encode(&mut expected, version).unwrap();
            assert_eq!(written, expected, "version {version}");
        }
    }

    #[test]
    fn it_reads_what_the_crate_encodes() {
        let partition = ListOffsetsPartitionResponse::default()
            .with_partition_index(2)
            .with_error_code(6)
            .with_timestamp(1 << 41)
            .with_offset(1 << 40);
        let topic = ListOffsetsTopicResponse::default()
            .with_name(text("orders").into())
            .with_partitions(vec![partition; 2]);
        let reply = ListOffsetsResponse::default().with_topics(vec![topic; 2]);
        let answer = || Answer { partition: 2, error_code: 6, timestamp: 1 << 41, offset: 1 << 40 };
        let topic = || ("orders".to_owned(), vec![answer(), answer()]);
        for version in versions(Api::ListOffsets) {
            assert_eq!(decoded::<OffsetsRequest>(&reply, version), [topic(), topic()]);
        }
    }
}
