//! ListOffsets. Its replies are read by hand, since a round gets three entries for each partition.

use bytes::Bytes;
use kafka_protocol::messages::ListOffsetsRequest;

use super::Request;
use super::reader::Reader;
use super::request::encode_generated;
use crate::model::{Api, Call, Cause};

pub(crate) const LEADER_EPOCH_FROM: i16 = 4;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Answer {
    pub partition: i32,
    pub error_code: i16,
    pub timestamp: i64,
    pub offset: i64,
}

impl Request for ListOffsetsRequest {
    const API: Api = Api::ListOffsets;
    /// Each topic's name and answers.
    type Reply = Vec<(String, Vec<Answer>)>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        encode_generated(self, version, out)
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
    use kafka_protocol::messages::list_offsets_response::{
        ListOffsetsPartitionResponse, ListOffsetsResponse, ListOffsetsTopicResponse,
    };

    use super::*;
    use crate::wire::request::tests::{decoded, versions};
    use crate::wire::text;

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
            assert_eq!(decoded::<ListOffsetsRequest>(&reply, version), [topic(), topic()]);
        }
    }
}
