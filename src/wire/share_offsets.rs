//! DescribeShareGroupOffsets. kafka-protocol lacks version 1, which carries the lag.

use bytes::Bytes;

use super::Request;
use super::reader::Reader;
use super::writer::Writer;
use crate::model::{Api, Cause};

/// Asks for every topic of each group.
pub(crate) struct ShareOffsetsRequest {
    pub groups: Vec<String>,
}

pub(crate) struct ShareGroupOffsets {
    pub group: String,
    pub topics: Result<Vec<(String, Vec<SharePartition>)>, Cause>,
}

pub(crate) struct SharePartition {
    pub number: i32,
    pub error: Option<Cause>,
    pub start: Option<i64>,
    pub lag: Option<i64>,
}

impl Request for ShareOffsetsRequest {
    const API: Api = Api::DescribeShareGroupOffsets;
    type Reply = Vec<ShareGroupOffsets>;

    fn encode(&self, _version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let mut out = Writer::new(out, true);
        out.count(self.groups.len())?;
        for group in &self.groups {
            out.string(group.as_str())?;
            out.count(None)?;
            out.end_structure();
        }
        out.end_structure();
        Ok(())
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let mut reader = Reader::new(&body, true);
        let groups = reader.structure(|reader| {
            let _throttle = reader.i32()?;
            reader.structs(|reader| group(reader, version))
        })?;
        reader.finish().map(|()| groups)
    }
}

fn group(reader: &mut Reader<'_>, version: i16) -> Result<ShareGroupOffsets, Cause> {
    let group = reader.string()?.to_owned();
    let topics = reader.structs(|reader| {
        let (name, _id) = (reader.topic_name()?.to_owned(), reader.take(16)?);
        reader.check_partition_count()?;
        Ok((name, reader.structs(|reader| partition(reader, version))?))
    })?;
    Ok(ShareGroupOffsets {
        group,
        topics: Cause::check(reader.i16()?, Some(reader.string()?)).map(|()| topics),
    })
}

fn partition(reader: &mut Reader<'_>, version: i16) -> Result<SharePartition, Cause> {
    let (number, start, _leader_epoch) = (reader.i32()?, reader.i64()?, reader.i32()?);
    let lag = if version >= 1 { reader.i64()? } else { -1 };
    let error = Cause::check(reader.i16()?, Some(reader.string()?)).err();
    let known = |value: i64| (value >= 0).then_some(value);
    Ok(SharePartition { number, error, start: known(start), lag: known(lag) })
}
