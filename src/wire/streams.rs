//! StreamsGroupDescribe, which kafka-protocol lacks.

use std::collections::HashMap;

use bytes::Bytes;

use super::Request;
use super::reader::Reader;
use super::writer::Writer;
use crate::model::{Api, Cause};

/// A subtopology with 1,000 inputs of 1,000 partitions each comes to about 40.
const MOST_ROWS_PER_BYTE: usize = 64;

pub(crate) struct StreamsDescribeRequest {
    pub groups: Vec<String>,
    pub include_authorized_operations: bool,
}

pub(crate) struct StreamsGroup {
    pub outcome: Result<(), Cause>,
    pub name: String,
    pub state: String,
    /// Empty until the group's topology is ready.
    pub subtopologies: Vec<Subtopology>,
    pub members: Vec<StreamsMember>,
    pub authorized_operations: i32,
}

pub(crate) struct Subtopology {
    pub id: String,
    /// Source and repartition topics: those that its tasks consume as the group.
    pub inputs: Vec<String>,
}

pub(crate) struct StreamsMember {
    pub id: String,
    pub client_id: String,
    pub host: String,
    /// A subtopology's id, and the partitions of its inputs.
    pub active_tasks: Vec<(String, Vec<i32>)>,
}

impl Request for StreamsDescribeRequest {
    const API: Api = Api::StreamsGroupDescribe;
    type Reply = Vec<StreamsGroup>;

    fn encode(&self, _version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let mut out = Writer::new(out, true);
        out.count(self.groups.len())?;
        self.groups.iter().try_for_each(|group| out.string(group.as_str()))?;
        out.fixed([self.include_authorized_operations.into()]);
        out.end_structure();
        Ok(())
    }

    fn decode(body: Bytes, _version: i16) -> Result<Self::Reply, Cause> {
        let mut reader = Reader::new(&body, true);
        let groups = reader.structure(|reader| {
            let _throttle = reader.i32()?;
            reader.structs(group)
        })?;
        reader.finish()?;
        let assigned = groups.iter().map(assigned_partitions).fold(0, usize::saturating_add);
        if assigned > body.len().saturating_mul(MOST_ROWS_PER_BYTE) {
            return Err(Cause::malformed(format!("its tasks cover {assigned} partitions")));
        }
        Ok(groups)
    }
}

/// A task is a partition of every input of its subtopology, so a small reply can stand for a vast number.
fn assigned_partitions(group: &StreamsGroup) -> usize {
    let inputs: HashMap<_, _> =
        group.subtopologies.iter().map(|it| (&it.id, it.inputs.len())).collect();
    let tasks = group.members.iter().flat_map(|member| &member.active_tasks);
    tasks
        .map(|(id, partitions)| {
            inputs.get(id).unwrap_or(&0).saturating_mul(partitions.len().max(1))
        })
        .fold(0, usize::saturating_add)
}

fn group(reader: &mut Reader<'_>) -> Result<StreamsGroup, Cause> {
    let outcome = Cause::check(reader.i16()?, Some(reader.string()?));
    let (name, state) = (owned(reader)?, owned(reader)?);
    let (_group_epoch, _assignment_epoch) = (reader.i32()?, reader.i32()?);
    let topology = reader.nullable(|reader| {
        let _epoch = reader.i32()?;
        reader.or_null(|reader| reader.structs(subtopology))
    })?;
    let (members, authorized_operations) = (reader.structs(member)?, reader.i32()?);
    Ok(StreamsGroup {
        outcome,
        name,
        state,
        subtopologies: topology.unwrap_or_default(),
        members,
        authorized_operations,
    })
}

fn subtopology(reader: &mut Reader<'_>) -> Result<Subtopology, Cause> {
    let (id, mut inputs) = (owned(reader)?, reader.array(owned)?);
    let (_repartition_sinks, _changelogs) =
        (reader.array(Reader::string)?, reader.structs(internal_topic)?);
    inputs.extend(reader.structs(internal_topic)?);
    Ok(Subtopology { id, inputs })
}

fn internal_topic(reader: &mut Reader<'_>) -> Result<String, Cause> {
    let name = owned(reader)?;
    let (_partitions, _replicas, _configs) =
        (reader.i32()?, reader.i16()?, reader.structs(skip_pair)?);
    Ok(name)
}

fn member(reader: &mut Reader<'_>) -> Result<StreamsMember, Cause> {
    let id = owned(reader)?;
    let (_epoch, _instance, _rack) = (reader.i32()?, reader.string()?, reader.string()?);
    let (client_id, host) = (owned(reader)?, owned(reader)?);
    let (_topology_epoch, _process) = (reader.i32()?, reader.string()?);
    let _user_endpoint = reader.nullable(|reader| Ok((reader.string()?, reader.i16()?)))?;
    let _client_tags = reader.structs(skip_pair)?;
    let (_task_offsets, _task_end_offsets) =
        (reader.structs(skip_task_offset)?, reader.structs(skip_task_offset)?);
    let (active_tasks, _target) =
        (reader.structure(active_tasks)?, reader.structure(active_tasks)?);
    let _is_classic = reader.take(1)?;
    Ok(StreamsMember { id, client_id, host, active_tasks })
}

fn active_tasks(reader: &mut Reader<'_>) -> Result<Vec<(String, Vec<i32>)>, Cause> {
    let mut tasks = || {
        reader.structs(|reader| {
            let subtopology = owned(reader)?;
            reader.check_partition_count()?;
            Ok((subtopology, reader.array(Reader::i32)?))
        })
    };
    let (active, _standby, _warm_up) = (tasks()?, tasks()?, tasks()?);
    Ok(active)
}

fn skip_task_offset(reader: &mut Reader<'_>) -> Result<(), Cause> {
    let (_subtopology, _partition, _offset) = (reader.string()?, reader.i32()?, reader.i64()?);
    Ok(())
}

fn skip_pair(reader: &mut Reader<'_>) -> Result<(), Cause> {
    let (_key, _value) = (reader.string()?, reader.string()?);
    Ok(())
}

fn owned(reader: &mut Reader<'_>) -> Result<String, Cause> {
    reader.string().map(str::to_owned)
}
