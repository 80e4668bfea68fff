//! The replies of the four describe APIs, in one form.

use kafka_protocol::messages::{
    consumer_group_describe_response as consumer, describe_groups_response as classic,
    share_group_describe_response as share, streams_group_describe_response as streams,
};

use super::details;
use crate::model::{Cause, GroupDetails, MemberDetails};
use crate::wire::member;
use crate::wire::streams::inputs;

pub(super) struct Described<'r> {
    pub name: &'r str,
    pub outcome: Result<(), Cause>,
    pub state: &'r str,
    pub protocol_type: Option<&'r str>,
    pub members: Vec<DescribedMember<'r>>,
    /// Topics that the group reads whoever its members are.
    pub topics: Vec<&'r str>,
    pub authorized_operations: i32,
    pub details: Option<Box<GroupDetails>>,
}

pub(super) struct DescribedMember<'r> {
    pub id: &'r str,
    pub client_id: &'r str,
    pub host: &'r str,
    /// `None` where it cannot be told in full.
    pub subscribed: Option<Vec<&'r str>>,
    pub assigned: Result<Vec<(&'r str, Vec<i32>)>, Cause>,
    pub details: Option<Box<MemberDetails>>,
}

/// Consumer and share groups are described with the same fields, in types of their own.
macro_rules! described {
    ($group:expr, $has_pattern:expr, $details:expr, $member_details:expr) => {
        Described {
            name: &$group.group_id,
            outcome: Cause::check($group.error_code, $group.error_message.as_deref()),
            state: &$group.group_state,
            protocol_type: None,
            members: Vec::from_iter($group.members.iter().map(|member| {
                DescribedMember {
                    id: &member.member_id,
                    client_id: &member.client_id,
                    host: &member.client_host,
                    // What a pattern matches shows only in the assignments, once they have settled.
                    subscribed: (!$has_pattern(member) || $group.group_state.as_str() == "Stable")
                        .then(|| {
                            member.subscribed_topic_names.iter().map(|name| name.as_str()).collect()
                        }),
                    assigned: Ok(Vec::from_iter(
                        member
                            .assignment
                            .topic_partitions
                            .iter()
                            .map(|topic| (topic.topic_name.as_str(), topic.partitions.clone())),
                    )),
                    details: $member_details(member),
                }
            })),
            topics: Vec::new(),
            authorized_operations: $group.authorized_operations,
            details: $details,
        }
    };
}

pub(super) fn consumer_group(group: &consumer::DescribedGroup, in_detail: bool) -> Described<'_> {
    let has_pattern = |member: &consumer::Member| {
        member.subscribed_topic_regex.as_ref().is_some_and(|regex| !regex.is_empty())
    };
    let of_member = |member| in_detail.then(|| details::of_consumer_member(member));
    described!(group, has_pattern, in_detail.then(|| details::of_consumer_group(group)), of_member)
}

pub(super) fn share_group(group: &share::DescribedGroup) -> Described<'_> {
    described!(group, |_| false, None, |_| None)
}

pub(super) fn classic_group(group: &classic::DescribedGroup, in_detail: bool) -> Described<'_> {
    let member = |member| classic_member(member, &group.protocol_type, in_detail);
    Described {
        name: &group.group_id,
        outcome: Cause::check(group.error_code, group.error_message.as_deref()),
        state: &group.group_state,
        protocol_type: Some(&group.protocol_type),
        members: group.members.iter().map(member).collect(),
        topics: Vec::new(),
        authorized_operations: group.authorized_operations,
        details: in_detail.then(|| details::of_classic_group(group)),
    }
}

fn classic_member<'r>(
    described: &'r classic::DescribedGroupMember,
    protocol_type: &str,
    in_detail: bool,
) -> DescribedMember<'r> {
    // Connect and others put formats of their own in the same fields, and read no topics as this group.
    let (subscribed, assigned) = if protocol_type == "consumer" {
        let assigned = member::assigned_partitions(&described.member_assignment);
        let assigned = assigned
            .map_err(|_| Cause::UnreadableAssignment { member: described.member_id.to_string() });
        (member::subscribed_topics(&described.member_metadata).ok().flatten(), assigned)
    } else {
        (Some(Vec::new()), Ok(Vec::new()))
    };
    DescribedMember {
        id: &described.member_id,
        client_id: &described.client_id,
        host: &described.client_host,
        subscribed,
        details: in_detail.then(|| {
            details::of_classic_member(described, assigned.as_deref().unwrap_or_default())
        }),
        assigned,
    }
}

pub(super) fn streams_group(group: &streams::DescribedGroup) -> Described<'_> {
    let inputs = inputs(group);
    let assigned = |member: &streams::Member| {
        let tasks = member.assignment.active_tasks.iter();
        let rows = tasks.flat_map(|task| {
            let topics = inputs.get(task.subtopology_id.as_str()).into_iter().flatten();
            topics.map(|&topic| (topic, task.partitions.clone()))
        });
        rows.collect()
    };
    let members = group.members.iter().map(|member| DescribedMember {
        id: &member.member_id,
        client_id: &member.client_id,
        host: &member.client_host,
        subscribed: (!inputs.is_empty()).then(Vec::new),
        assigned: Ok(assigned(member)),
        details: None,
    });
    Described {
        name: &group.group_id,
        outcome: Cause::check(group.error_code, group.error_message.as_deref()),
        state: &group.group_state,
        protocol_type: None,
        members: members.collect(),
        topics: inputs.values().flatten().copied().collect(),
        authorized_operations: group.authorized_operations,
        details: None,
    }
}
