//! OffsetFetch. Its replies hold most of a round's bytes, so they are read in one pass, without kafka-protocol.

use bytes::Bytes;
use kafka_protocol::messages::OffsetFetchRequest;
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;

use super::reader::{PARTITION_LIMIT, Reader};
use super::request::{ByName, Request, encode_generated, text};
use super::tables::is_flexible;
use crate::model::{Api, Call, Cause, Name, Spout};

const THROTTLE_FROM: i16 = 3;
const LEADER_EPOCH_FROM: i16 = 5;
/// Below this version a request names one group, and its reply none.
pub(crate) const BATCHED_FROM: i16 = 8;
pub(crate) const REQUIRE_STABLE_FROM: i16 = 7;

/// Asks for every topic of each group.
pub(crate) struct CommitsRequest {
    pub groups: Vec<Name>,
    /// As consumers ask: a partition whose commit is in an open transaction then gives an error.
    pub require_stable: bool,
}

pub(crate) type GroupCommits = Vec<(Name, Vec<Commit>)>;

pub(crate) struct Commit {
    pub partition: i32,
    pub offset: i64,
    pub leader_epoch: Option<i32>,
    /// All that is kept of the commit's metadata.
    pub spout: Option<Box<Spout>>,
    pub error_code: i16,
}

impl Request for CommitsRequest {
    const API: Api = Api::OffsetFetch;
    type Reply = ByName<GroupCommits>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = OffsetFetchRequest::default().with_require_stable(self.require_stable);
        let group = |name: &Name| {
            OffsetFetchRequestGroup::default().with_group_id(text(name).into()).with_topics(None)
        };
        let request = match self.groups.as_slice() {
            [only] if version < BATCHED_FROM => {
                request.with_group_id(text(only).into()).with_topics(None)
            }
            groups => request.with_groups(groups.iter().map(group).collect()),
        };
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let reader = &mut Reader::new(&body, is_flexible(Call { api: Self::API, version }));
        if version >= THROTTLE_FROM {
            reader.i32()?;
        }
        let groups = match version {
            ..BATCHED_FROM => vec![(None, read_group(reader, version)?)],
            _ => structs(reader, |it| Ok((Some(it.string()?.into()), read_group(it, version)?)))?,
        };
        reader.skip_tagged_fields()?;
        reader.finish().map(|()| groups)
    }
}

/// The inner error is the group's own.
fn read_group(reader: &mut Reader<'_>, version: i16) -> Result<Result<GroupCommits, Cause>, Cause> {
    let topics = structs(reader, |reader| {
        let name = reader.topic_name()?;
        reader.at_most(PARTITION_LIMIT.0, PARTITION_LIMIT.1)?;
        Ok((name.into(), structs(reader, |reader| read_commit(reader, version))?))
    })?;
    Ok(Cause::check(reader.i16()?, None).map(|()| topics))
}

fn read_commit(reader: &mut Reader<'_>, version: i16) -> Result<Commit, Cause> {
    let (partition, offset) = (reader.i32()?, reader.i64()?);
    let epoch = if version >= LEADER_EPOCH_FROM { reader.i32()? } else { -1 };
    let spout = Spout::of_metadata(reader.raw_string()?).map(Box::new);
    Ok(Commit {
        partition,
        offset,
        leader_epoch: (epoch >= 0).then_some(epoch),
        spout,
        error_code: reader.i16()?,
    })
}

fn structs<'a, T>(
    reader: &mut Reader<'a>,
    read: impl Fn(&mut Reader<'a>) -> Result<T, Cause>,
) -> Result<Vec<T>, Cause> {
    let count = reader.count()?;
    reader.reserve(count, size_of::<T>())?;
    let mut all = Vec::with_capacity(count);
    for _ in 0..count {
        all.push(read(reader)?);
        reader.skip_tagged_fields()?;
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::OffsetFetchResponse;
    use kafka_protocol::messages::offset_fetch_response::*;
    use kafka_protocol::protocol::Encodable;

    use super::*;

    #[test]
    fn it_reads_what_the_crate_encodes_and_nothing_shorter_or_longer() {
        macro_rules! topics {
            ($topic:ident, $partition:ident) => {{
                let commit = $partition::default().with_partition_index(2).with_error_code(29);
                let commit = commit.with_committed_offset(1 << 40).with_metadata(Some(text("x")));
                vec![$topic::default().with_name(text("t").into()).with_partitions(vec![commit])]
            }};
        }
        for version in Api::OffsetFetch.ours().min..=Api::OffsetFetch.ours().max {
            let (reply, mut body) = (OffsetFetchResponse::default(), Vec::new());
            let group = OffsetFetchResponseGroup::default();
            let reply = match version {
                ..BATCHED_FROM => reply
                    .with_topics(topics!(OffsetFetchResponseTopic, OffsetFetchResponsePartition)),
                _ => reply.with_groups(vec![group.with_topics(topics!(
                    OffsetFetchResponseTopics,
                    OffsetFetchResponsePartitions
                ))]),
            };
            reply.encode(&mut body, version).unwrap();
            let decode = |body: &[u8]| CommitsRequest::decode(body.to_vec().into(), version);
            assert!((0..body.len()).all(|length| decode(&body[..length]).is_err()));
            assert!(decode(&[&body[..], &[0]].concat()).is_err());
            let (topic, commits) = decode(&body).unwrap().remove(0).1.unwrap().remove(0);
            let Commit { partition, offset, error_code, .. } = commits[0];
            assert_eq!((&*topic, partition, offset, error_code), ("t", 2, 1 << 40, 29));
        }
    }
}
