//! OffsetFetch. Its replies hold most of a round's bytes, so they are read in place, a group at a time.

use std::ops::Range;

use bytes::Bytes;
use kafka_protocol::messages::OffsetFetchRequest;
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;

use super::reader::{PARTITION_LIMIT, Reader};
use super::request::{ByName, Request, encode_generated, text};
use super::tables::is_flexible;
use crate::model::{Api, Call, Cause, Name};

/// Below this version a request names one group, and its reply none.
pub(crate) const BATCHED_FROM: i16 = 8;
pub(crate) const REQUIRE_STABLE_FROM: i16 = 7;
const THROTTLE_FROM: i16 = 3;
const LEADER_EPOCH_FROM: i16 = 5;

/// Asks for every topic of each group.
pub(crate) struct CommitsRequest {
    pub groups: Vec<Name>,
    /// As consumers ask: a partition whose commit is in an open transaction then gives an error.
    pub require_stable: bool,
}

/// A reply that has been walked to its end, so that no part of a garbled one is believed.
pub(crate) struct CommitsReply {
    body: Bytes,
    version: i16,
}

pub(crate) struct GroupCommits<'a> {
    name: Option<&'a str>,
    error_code: i16,
    /// Each topic, with its place in `commits`.
    topics: &'a [(&'a str, Range<usize>)],
    commits: &'a [Commit<'a>],
}

impl<'a> GroupCommits<'a> {
    pub fn by_topic(&self) -> impl Iterator<Item = (&'a str, &'a [Commit<'a>])> {
        self.topics
            .iter()
            .filter_map(|(name, range)| Some((*name, self.commits.get(range.clone())?)))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Commit<'a> {
    pub partition: i32,
    pub offset: i64,
    pub leader_epoch: Option<i32>,
    pub metadata: &'a [u8],
    pub error_code: i16,
}

impl Request for CommitsRequest {
    const API: Api = Api::OffsetFetch;
    type Reply = CommitsReply;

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

    fn decode(body: Bytes, version: i16) -> Result<CommitsReply, Cause> {
        let reply = CommitsReply { body, version };
        // This walk only checks the reply, and keeps nothing.
        reply.walk(|_, _| (), |_| ()).map(|()| reply)
    }
}

impl CommitsReply {
    /// What `read` makes of each group that has no error.
    pub fn map_groups<T>(&self, mut read: impl FnMut(GroupCommits<'_>) -> T) -> ByName<T> {
        let mut entries = Vec::new();
        // The first walk succeeded.
        let _ = self.walk(Vec::push, |group| {
            let (name, outcome) =
                (group.name.map(str::to_owned), Cause::check(group.error_code, None));
            entries.push((name, outcome.map(|()| read(group))));
        });
        entries
    }

    /// `keep` may add each commit to those of its group, which `visit` is then shown.
    fn walk<'a>(
        &'a self,
        keep: impl Fn(&mut Vec<Commit<'a>>, Commit<'a>),
        mut visit: impl FnMut(GroupCommits<'_>),
    ) -> Result<(), Cause> {
        let version = self.version;
        let mut reader =
            Reader::new(&self.body, is_flexible(Call { api: Api::OffsetFetch, version }));
        let (mut topics, mut commits) = (Vec::new(), Vec::new());
        if version >= THROTTLE_FROM {
            reader.i32()?;
        }
        let is_batched = version >= BATCHED_FROM;
        for _ in 0..if is_batched { reader.count()? } else { 1 } {
            let name = is_batched.then(|| reader.string()).transpose()?;
            topics.clear();
            commits.clear();
            for _ in 0..reader.count()? {
                let (topic, first) = (reader.topic_name()?, commits.len());
                reader.at_most(PARTITION_LIMIT.0, PARTITION_LIMIT.1)?;
                for _ in 0..reader.count()? {
                    keep(&mut commits, read_commit(&mut reader, version)?);
                }
                reader.skip_tagged_fields()?;
                topics.extend((commits.len() > first).then_some((topic, first..commits.len())));
            }
            let error_code = reader.i16()?;
            visit(GroupCommits { name, error_code, topics: &topics, commits: &commits });
            if is_batched {
                reader.skip_tagged_fields()?;
            }
        }
        reader.skip_tagged_fields()?;
        reader.finish()
    }
}

fn read_commit<'a>(reader: &mut Reader<'a>, version: i16) -> Result<Commit<'a>, Cause> {
    let (partition, offset) = (reader.i32()?, reader.i64()?);
    let epoch = if version >= LEADER_EPOCH_FROM { reader.i32()? } else { -1 };
    let leader_epoch = (epoch >= 0).then_some(epoch);
    let (metadata, error_code) = (reader.raw_string()?, reader.i16()?);
    reader.skip_tagged_fields()?;
    Ok(Commit { partition, offset, leader_epoch, metadata, error_code })
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::OffsetFetchResponse;
    use kafka_protocol::messages::offset_fetch_response as generated;

    use super::*;
    use crate::wire::request::tests::{decoded, versions};

    /// The two layouts have the same fields, in types of their own.
    macro_rules! topics {
        ($topic:ident, $partition:ident, $epoch:expr) => {{
            let partition = generated::$partition::default()
                .with_partition_index(2)
                .with_committed_offset(1 << 40)
                .with_committed_leader_epoch($epoch)
                .with_metadata(Some(text("note")))
                .with_error_code(29);
            let topic = generated::$topic::default().with_name(text("orders").into());
            vec![topic.with_partitions(vec![partition.clone(), partition])]
        }};
    }

    fn reply(version: i16, epoch: i32) -> OffsetFetchResponse {
        let reply = OffsetFetchResponse::default();
        if version < BATCHED_FROM {
            let topics = topics!(OffsetFetchResponseTopic, OffsetFetchResponsePartition, epoch);
            reply.with_error_code(16).with_topics(topics)
        } else {
            let topics = topics!(OffsetFetchResponseTopics, OffsetFetchResponsePartitions, epoch);
            let group = generated::OffsetFetchResponseGroup::default().with_error_code(16);
            reply.with_groups(vec![group.with_group_id(text("billing").into()).with_topics(topics)])
        }
    }

    #[test]
    fn it_reads_what_the_crate_encodes() {
        for version in versions(Api::OffsetFetch) {
            let leader_epoch = (version >= LEADER_EPOCH_FROM).then_some(7);
            let reply = reply(version, leader_epoch.unwrap_or(-1));
            let commit = || Commit {
                partition: 2,
                offset: 1 << 40,
                leader_epoch,
                metadata: b"note",
                error_code: 29,
            };
            let mut groups = 0;
            decoded::<CommitsRequest>(&reply, version)
                .walk(Vec::push, |group| {
                    groups += 1;
                    assert_eq!(group.name, (version >= BATCHED_FROM).then_some("billing"));
                    assert_eq!(group.error_code, 16);
                    assert!(group.by_topic().eq([("orders", &[commit(), commit()][..])]));
                })
                .unwrap();
            assert_eq!(groups, 1);
        }
    }
}
