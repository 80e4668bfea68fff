//! OffsetFetch.

use bytes::Bytes;
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;
use kafka_protocol::messages::{OffsetFetchRequest, OffsetFetchResponse};

use super::request::{ByName, Guarded, Request, encode_generated, text, topic_name};
use crate::model::{Api, Cause, Name, Spout};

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
        // The two layouts have the same fields, in types of their own.
        macro_rules! commits {
            ($group:expr) => {
                Cause::check($group.error_code, None).and_then(|()| {
                    let topics = $group.topics.into_iter().map(|topic| {
                        let commits = topic.partitions.iter().map(|it| Commit {
                            partition: it.partition_index,
                            offset: it.committed_offset,
                            leader_epoch: Some(it.committed_leader_epoch).filter(|&it| it >= 0),
                            spout: it
                                .metadata
                                .as_deref()
                                .and_then(Spout::of_metadata)
                                .map(Box::new),
                            error_code: it.error_code,
                        });
                        Ok((topic_name(&topic.name)?, commits.collect()))
                    });
                    topics.collect()
                })
            };
        }
        let reply = OffsetFetchResponse::checked(body, version)?;
        if version < BATCHED_FROM {
            return Ok(vec![(None, commits!(reply))]);
        }
        Ok(reply
            .groups
            .into_iter()
            .map(|it| (Some(it.group_id.to_string()), commits!(it)))
            .collect())
    }
}
