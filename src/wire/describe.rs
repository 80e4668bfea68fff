//! The APIs that describe classic, consumer and share groups, with their replies in one form.

use bytes::Bytes;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse, DescribeGroupsRequest,
    DescribeGroupsResponse, ShareGroupDescribeRequest, ShareGroupDescribeResponse,
    describe_groups_response as classic,
};

use super::member;
use super::request::{ByName, Guarded, Request, encode_generated, texts};
use crate::model::{Api, Cause, GroupDetails, Name, Operation};

const CLASSIC_RIGHTS_FROM: i16 = 3;
const UNKNOWN_MEMBER_TYPE: i8 = -1;
const CONSUMER_MEMBER_TYPE: i8 = 1;

pub(crate) struct Groups {
    pub names: Vec<Name>,
    /// Also asks which operations we may perform on each.
    pub with_rights: bool,
}

pub(crate) struct DescribeClassic(pub Groups);
pub(crate) struct DescribeConsumer(pub Groups);
pub(crate) struct DescribeShare(pub Groups);

pub(crate) type Partitions = Vec<(Name, Vec<i32>)>;

#[derive(Default)]
pub(crate) struct DescribedGroup {
    pub state: String,
    pub protocol_type: Option<String>,
    pub members: Vec<DescribedMember>,
    /// Topics that the group reads whoever its members are.
    pub topics: Vec<Name>,
    pub authorized_operations: Option<i32>,
    pub details: GroupDetails,
}

#[derive(Default)]
pub(crate) struct DescribedMember {
    pub id: String,
    pub client_id: String,
    pub host: String,
    /// `None` where it cannot be told in full.
    pub subscribed: Option<Vec<Name>>,
    /// `None` if it cannot be decoded.
    pub assigned: Option<Partitions>,
    pub target: Partitions,
    pub instance_id: Option<String>,
    pub epoch: Option<i32>,
    pub is_upgraded: Option<bool>,
    pub subscription_version: Option<i16>,
}

/// The four replies have the same fields, in types of their own.
macro_rules! entry {
    ($group:expr, $rest:expr) => {{
        let described = |()| DescribedGroup {
            state: $group.group_state.to_string(),
            authorized_operations: Operation::reported($group.authorized_operations),
            ..$rest
        };
        let outcome = Cause::check($group.error_code, $group.error_message.as_deref());
        (Some($group.group_id.to_string()), outcome.map(described))
    }};
}

macro_rules! identity {
    ($member:expr) => {
        DescribedMember {
            id: $member.member_id.to_string(),
            client_id: $member.client_id.to_string(),
            host: $member.client_host.to_string(),
            ..Default::default()
        }
    };
}

macro_rules! partitions {
    ($assignment:expr) => {{
        let topics = $assignment.topic_partitions.iter();
        topics.map(|it| (it.topic_name.as_str().into(), it.partitions.clone())).collect()
    }};
}

pub(super) use {entry, identity};

impl Request for DescribeClassic {
    const API: Api = Api::DescribeGroups;
    type Reply = ByName<DescribedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = DescribeGroupsRequest::default()
            .with_groups(texts(&self.0.names))
            .with_include_authorized_operations(
                self.0.with_rights && version >= CLASSIC_RIGHTS_FROM,
            );
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let groups = DescribeGroupsResponse::checked(body, version)?.groups;
        let rest = |group: &classic::DescribedGroup| DescribedGroup {
            protocol_type: Some(group.protocol_type.to_string()),
            members: group
                .members
                .iter()
                .map(|it| classic_member(it, &group.protocol_type))
                .collect(),
            details: GroupDetails {
                assignor: group.protocol_data.to_string(),
                ..Default::default()
            },
            ..Default::default()
        };
        Ok(groups.iter().map(|group| entry!(group, rest(group))).collect())
    }
}

fn classic_member(member: &classic::DescribedGroupMember, protocol_type: &str) -> DescribedMember {
    // Connect and others put formats of their own in the same fields, and read no topics as this group.
    let (subscribed, assigned) = match protocol_type {
        "consumer" => (
            member::subscribed_topics(&member.member_metadata).ok().flatten(),
            member::assigned_partitions(&member.member_assignment).ok(),
        ),
        _ => (Some(Vec::new()), Some(Vec::new())),
    };
    DescribedMember {
        subscribed: subscribed.map(|topics| topics.into_iter().map(Name::from).collect()),
        assigned: assigned
            .map(|it| it.into_iter().map(|(topic, all)| (topic.into(), all)).collect()),
        instance_id: member.group_instance_id.as_deref().map(str::to_owned),
        subscription_version: member.member_metadata.first_chunk().copied().map(i16::from_be_bytes),
        ..identity!(member)
    }
}

impl Request for DescribeConsumer {
    const API: Api = Api::ConsumerGroupDescribe;
    type Reply = ByName<DescribedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = ConsumerGroupDescribeRequest::default()
            .with_group_ids(texts(&self.0.names))
            .with_include_authorized_operations(self.0.with_rights);
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let groups = ConsumerGroupDescribeResponse::checked(body, version)?.groups;
        let entries = groups.iter().map(|group| {
            let members = group.members.iter().map(|member| {
                // What a pattern matches shows only in the assignments, once they have settled.
                let is_known =
                    member.subscribed_topic_regex.as_ref().is_none_or(|it| it.is_empty())
                        || group.group_state.as_str() == "Stable";
                let names = member.subscribed_topic_names.iter().map(|name| name.as_str().into());
                DescribedMember {
                    subscribed: is_known.then(|| names.collect()),
                    assigned: Some(partitions!(member.assignment)),
                    target: partitions!(member.target_assignment),
                    instance_id: member.instance_id.as_deref().map(str::to_owned),
                    epoch: Some(member.member_epoch),
                    is_upgraded: (member.member_type != UNKNOWN_MEMBER_TYPE)
                        .then_some(member.member_type == CONSUMER_MEMBER_TYPE),
                    ..identity!(member)
                }
            });
            let details = GroupDetails {
                assignor: group.assignor_name.to_string(),
                epoch: Some(group.group_epoch),
                target_epoch: Some(group.assignment_epoch),
            };
            entry!(
                group,
                DescribedGroup { members: members.collect(), details, ..Default::default() }
            )
        });
        Ok(entries.collect())
    }
}

impl Request for DescribeShare {
    const API: Api = Api::ShareGroupDescribe;
    type Reply = ByName<DescribedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = ShareGroupDescribeRequest::default()
            .with_group_ids(texts(&self.0.names))
            .with_include_authorized_operations(self.0.with_rights);
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let groups = ShareGroupDescribeResponse::checked(body, version)?.groups;
        let entries = groups.iter().map(|group| {
            let members = group.members.iter().map(|member| {
                let names = member.subscribed_topic_names.iter().map(|name| name.as_str().into());
                let assigned = Some(partitions!(member.assignment));
                DescribedMember { subscribed: Some(names.collect()), assigned, ..identity!(member) }
            });
            entry!(group, DescribedGroup { members: members.collect(), ..Default::default() })
        });
        Ok(entries.collect())
    }
}
