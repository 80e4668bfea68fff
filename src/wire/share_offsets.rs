//! DescribeShareGroupOffsets.

use bytes::Bytes;
use kafka_protocol::messages::describe_share_group_offsets_request::DescribeShareGroupOffsetsRequestGroup;
use kafka_protocol::messages::describe_share_group_offsets_response::{
    DescribeShareGroupOffsetsResponseGroup, DescribeShareGroupOffsetsResponsePartition,
};
use kafka_protocol::messages::{
    DescribeShareGroupOffsetsRequest, DescribeShareGroupOffsetsResponse,
};

use super::request::{ByName, Guarded, Request, encode_generated, text, topic_name};
use crate::model::{Api, Cause, Name};

/// Asks for every topic of each group.
pub(crate) struct ShareOffsetsRequest {
    pub groups: Vec<Name>,
}

type Topics = Vec<(Name, Vec<SharePartition>)>;

pub(crate) struct SharePartition {
    pub number: i32,
    pub error: Option<Cause>,
    pub start: Option<i64>,
    pub lag: Option<i64>,
}

impl Request for ShareOffsetsRequest {
    const API: Api = Api::DescribeShareGroupOffsets;
    type Reply = ByName<Topics>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let groups = self.groups.iter().map(|name| {
            let group = DescribeShareGroupOffsetsRequestGroup::default();
            group.with_group_id(text(name).into()).with_topics(None)
        });
        let request = DescribeShareGroupOffsetsRequest::default().with_groups(groups.collect());
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let groups = DescribeShareGroupOffsetsResponse::checked(body, version)?.groups;
        Ok(groups.iter().map(group).collect())
    }
}

fn group(
    group: &DescribeShareGroupOffsetsResponseGroup,
) -> (Option<String>, Result<Topics, Cause>) {
    let topics = group.topics.iter().map(|topic| {
        Ok((topic_name(&topic.topic_name)?, topic.partitions.iter().map(partition).collect()))
    });
    let outcome = Cause::check(group.error_code, group.error_message.as_deref());
    (Some(group.group_id.to_string()), outcome.and_then(|()| topics.collect()))
}

/// Version 0 has no lag, which then reads as -1.
fn partition(partition: &DescribeShareGroupOffsetsResponsePartition) -> SharePartition {
    let known = |value: i64| (value >= 0).then_some(value);
    SharePartition {
        number: partition.partition_index,
        error: Cause::check(partition.error_code, partition.error_message.as_deref()).err(),
        start: known(partition.start_offset),
        lag: known(partition.lag),
    }
}
