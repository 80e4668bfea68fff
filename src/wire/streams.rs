//! StreamsGroupDescribe.

use std::collections::BTreeMap;

use bytes::Bytes;
use kafka_protocol::messages::streams_group_describe_response::{self as streams, Subtopology};
use kafka_protocol::messages::{StreamsGroupDescribeRequest, StreamsGroupDescribeResponse};

use super::describe::{DescribedGroup, DescribedMember, Groups, entry, identity};
use super::request::{ByName, Guarded, Request, encode_generated, texts};
use crate::model::{Api, Cause, Name, Operation};

/// A subtopology with 1,000 inputs of 1,000 partitions each comes to about 40.
const MOST_ROWS_PER_BYTE: usize = 64;

pub(crate) struct DescribeStreams(pub Groups);

impl Request for DescribeStreams {
    const API: Api = Api::StreamsGroupDescribe;
    type Reply = ByName<DescribedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = StreamsGroupDescribeRequest::default()
            .with_group_ids(texts(&self.0.names))
            .with_include_authorized_operations(self.0.with_rights);
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let most_rows = body.len().saturating_mul(MOST_ROWS_PER_BYTE);
        let groups = StreamsGroupDescribeResponse::checked(body, version)?.groups;
        match groups.iter().map(assigned_partitions).fold(0, usize::saturating_add) {
            rows if rows > most_rows => {
                Err(Cause::malformed(format!("its tasks cover {rows} partitions")))
            }
            _ => Ok(groups.iter().map(|group| entry!(group, members_and_topics(group))).collect()),
        }
    }
}

fn members_and_topics(group: &streams::DescribedGroup) -> DescribedGroup {
    let inputs = inputs(group);
    let members = group.members.iter().map(|member| {
        let assigned = member.assignment.active_tasks.iter().flat_map(|task| {
            let topics = inputs.get(task.subtopology_id.as_str()).into_iter().flatten();
            topics.map(|topic| (topic.clone(), task.partitions.clone()))
        });
        let subscribed = (!inputs.is_empty()).then(Vec::new);
        DescribedMember { subscribed, assigned: Some(assigned.collect()), ..identity!(member) }
    });
    let topics = inputs.values().flatten().cloned().collect();
    DescribedGroup { members: members.collect(), topics, ..Default::default() }
}

/// The topics that each subtopology's tasks consume as the group. It is empty until the topology is ready.
fn inputs(group: &streams::DescribedGroup) -> BTreeMap<&str, Vec<Name>> {
    let subtopologies = group.topology.iter().flat_map(|it| it.subtopologies.iter().flatten());
    subtopologies.map(|it| (it.subtopology_id.as_str(), topics_read_by(it))).collect()
}

fn topics_read_by(subtopology: &Subtopology) -> Vec<Name> {
    let repartitioned = subtopology.repartition_source_topics.iter().map(|topic| &topic.name);
    subtopology.source_topics.iter().chain(repartitioned).map(|name| name.as_str().into()).collect()
}

/// A task is a partition of every input of its subtopology, so a small reply can stand for a vast number.
fn assigned_partitions(group: &streams::DescribedGroup) -> usize {
    let inputs = inputs(group);
    let tasks = group.members.iter().flat_map(|member| &member.assignment.active_tasks);
    let rows = tasks.map(|task| {
        let topics = inputs.get(task.subtopology_id.as_str()).map_or(0, Vec::len);
        topics.saturating_mul(task.partitions.len().max(1))
    });
    rows.fold(0, usize::saturating_add)
}
