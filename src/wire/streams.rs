//! StreamsGroupDescribe.

use std::collections::BTreeMap;

use bytes::Bytes;
use kafka_protocol::messages::streams_group_describe_response::{DescribedGroup, Subtopology};
use kafka_protocol::messages::{StreamsGroupDescribeRequest, StreamsGroupDescribeResponse};

use super::request::{Guarded, Request, encode_generated};
use crate::model::{Api, Cause};

/// A subtopology with 1,000 inputs of 1,000 partitions each comes to about 40.
const MOST_ROWS_PER_BYTE: usize = 64;

impl Request for StreamsGroupDescribeRequest {
    const API: Api = Api::StreamsGroupDescribe;
    type Reply = Vec<DescribedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        encode_generated(self, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let most_rows = body.len().saturating_mul(MOST_ROWS_PER_BYTE);
        let groups = StreamsGroupDescribeResponse::checked(body, version)?.groups;
        match groups.iter().map(assigned_partitions).fold(0, usize::saturating_add) {
            rows if rows > most_rows => {
                Err(Cause::malformed(format!("its tasks cover {rows} partitions")))
            }
            _ => Ok(groups),
        }
    }
}

/// The topics that each subtopology's tasks consume as the group. It is empty until the topology is ready.
pub(crate) fn inputs(group: &DescribedGroup) -> BTreeMap<&str, Vec<&str>> {
    let subtopologies = group.topology.iter().flat_map(|it| it.subtopologies.iter().flatten());
    subtopologies.map(|it| (it.subtopology_id.as_str(), topics_read_by(it))).collect()
}

fn topics_read_by(subtopology: &Subtopology) -> Vec<&str> {
    let repartitioned = subtopology.repartition_source_topics.iter().map(|topic| &topic.name);
    subtopology.source_topics.iter().chain(repartitioned).map(|name| name.as_str()).collect()
}

/// A task is a partition of every input of its subtopology, so a small reply can stand for a vast number.
fn assigned_partitions(group: &DescribedGroup) -> usize {
    let inputs = inputs(group);
    let tasks = group.members.iter().flat_map(|member| &member.assignment.active_tasks);
    let rows = tasks.map(|task| {
        let topics = inputs.get(task.subtopology_id.as_str()).map_or(0, Vec::len);
        topics.saturating_mul(task.partitions.len().max(1))
    });
    rows.fold(0, usize::saturating_add)
}
