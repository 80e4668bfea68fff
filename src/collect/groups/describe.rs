//! A group's state, members and assignments, through the API for its type.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::update::Membership;
use crate::client::{Connection, Origin};
use crate::collect::step::in_batches;
use crate::model::{
    Api, Assignment, Cause, ErrorCode, FailureId, GroupType, Member, MemberDetails, Members, Name,
    Observed, Query,
};
use crate::wire::describe::{
    DescribeClassic, DescribeConsumer, DescribeShare, DescribedGroup, Groups, Partitions,
};
use crate::wire::{DescribeStreams, in_order_of};

const GROUPS_PER_REQUEST: usize = 1000;
/// In bytes, in Kafka's protocol.
pub(super) const LONGEST_STRING: usize = 32_767;
/// Kafka 4 repeats a name in its error message, and fails the whole request if that passes the longest string.
const LONGEST_NAME_IN_A_BATCH: usize = LONGEST_STRING - 100;

pub(super) enum Described {
    /// The error says that it reads a topic that we may not describe.
    As(GroupType, Observed<Box<Membership>>),
    NotFound,
    Failed(FailureId),
}

/// Each group comes with the type that it was listed as. One of the wrong type looks just like a missing one, so a
/// group that is not found is tried as every other type.
pub(super) async fn describe(
    coordinator: &Connection,
    query: &Query,
    groups: Vec<(Name, Option<GroupType>)>,
) -> HashMap<Name, Described> {
    let mut outcomes: HashMap<_, _> =
        groups.iter().map(|(name, _)| (name.clone(), Described::NotFound)).collect();
    for is_guess in [false, true] {
        let requests = GroupType::ALL.map(|tried| {
            let is_offered = tried == GroupType::Classic || coordinator.speaks(api_of(tried), 0);
            let wanted = groups.iter().filter(|(name, listed_as)| match is_guess {
                false => *listed_as == Some(tried),
                true => {
                    is_offered
                        && *listed_as != Some(tried)
                        && matches!(outcomes.get(name), Some(Described::NotFound))
                }
            });
            describe_as(coordinator, query, tried, wanted.map(|(name, _)| name.clone()).collect())
        });
        for (name, outcome) in join_all(requests).await.into_iter().flatten() {
            match (outcomes.get(&name), &outcome) {
                // A broker advertises these APIs even where their group type is switched off.
                (_, &Described::Failed(failure))
                    if is_guess
                        && coordinator
                            .context
                            .has_code(failure, ErrorCode::UNSUPPORTED_VERSION) => {}
                (Some(Described::NotFound), _) | (_, Described::As(..)) => {
                    drop(outcomes.insert(name, outcome))
                }
                _ => {}
            }
        }
    }
    outcomes
}

async fn describe_as(
    coordinator: &Connection,
    query: &Query,
    group_type: GroupType,
    names: Vec<Name>,
) -> Vec<(Name, Described)> {
    let (long, usual): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| name.len() > LONGEST_NAME_IN_A_BATCH);
    let send = |names| describe_batch(coordinator, query, group_type, names);
    let (usual, mut long) = tokio::join!(biased; in_batches(&usual, GROUPS_PER_REQUEST, send), in_batches(&long, 1, send));
    for (name, outcome) in &mut long {
        if let Described::Failed(failure) = outcome
            && coordinator.context.has_code(*failure, ErrorCode::UNKNOWN_SERVER_ERROR)
        {
            *failure =
                coordinator.context.blame(*failure, Cause::GroupNameTooLong { bytes: name.len() });
        }
    }
    usual.into_iter().chain(long).collect()
}

async fn describe_batch(
    coordinator: &Connection,
    query: &Query,
    group_type: GroupType,
    names: Vec<Name>,
) -> Vec<(Name, Described)> {
    let groups = Groups { names: names.clone(), with_rights: query.needs.diagnosis };
    let reply = match group_type {
        GroupType::Classic | GroupType::External => coordinator.ask(DescribeClassic(groups)).await,
        GroupType::Consumer => coordinator.ask(DescribeConsumer(groups)).await,
        GroupType::Share => coordinator.ask(DescribeShare(groups)).await,
        GroupType::Streams => coordinator.ask(DescribeStreams(groups)).await,
    };
    let (entries, origin) = match reply {
        Ok(reply) => reply,
        Err(failure) => {
            return names.into_iter().map(|name| (name, Described::Failed(failure))).collect();
        }
    };
    let outcomes = in_order_of(&names, entries).into_iter().map(|entry| match entry {
        Ok(group) if group.state == "Dead" => Described::NotFound,
        Ok(group) => Described::As(group_type, Ok(membership(query, group, origin))),
        Err(cause) => match cause.code() {
            Some(ErrorCode::GROUP_ID_NOT_FOUND | ErrorCode::INVALID_GROUP_ID) => {
                Described::NotFound
            }
            // Only a group of this type has topics to be denied.
            Some(ErrorCode::TOPIC_AUTHORIZATION_FAILED) => {
                Described::As(group_type, Err(origin.fail(cause)))
            }
            _ => Described::Failed(origin.fail(cause)),
        },
    });
    names.into_iter().zip(outcomes).collect()
}

fn membership(query: &Query, group: DescribedGroup, origin: Origin<'_>) -> Box<Membership> {
    let in_detail = query.needs.members == Members::Details;
    let is_wanted = |topic: &Name| query.needs.commits && query.selects_topic(topic);
    let mut it = Box::new(Membership {
        described_as: Some((group.state, group.protocol_type)),
        authorized_operations: group.authorized_operations,
        topics: group.topics,
        topics_are_known: !group.members.is_empty()
            && group.members.iter().all(|member| member.subscribed.is_some()),
        details: in_detail.then(|| group.details.into()),
        ..Membership::default()
    });
    for (member, index) in group.members.into_iter().zip(0..) {
        let unreadable = || origin.fail(Cause::UnreadableAssignment { member: member.id.clone() });
        let unreadable = member.assigned.is_none().then(unreadable);
        let assigned = member.assigned.unwrap_or_default();
        let details = in_detail.then(|| MemberDetails {
            instance_id: member.instance_id,
            assignment: assignment(&assigned),
            target: assignment(&member.target),
            epoch: member.epoch,
            is_upgraded: member.is_upgraded,
            subscription_version: member.subscription_version,
        });
        let (id, client_id, host) = (member.id, member.client_id, member.host);
        it.members.push(Member { id, client_id, host, unreadable, details: details.map(Box::new) });
        it.topics.extend(member.subscribed.into_iter().flatten());
        for (topic, partitions) in assigned.into_iter().filter(|(topic, _)| is_wanted(topic)) {
            it.topics.push(topic.clone());
            it.assignments.push((topic, partitions, index));
        }
    }
    it.topics.retain(is_wanted);
    it.topics.sort_unstable();
    it.topics.dedup();
    it.topics.shrink_to_fit();
    it
}

fn assignment(topics: &Partitions) -> Assignment {
    let mut assignment = Assignment::new();
    for (topic, partitions) in topics.iter().filter(|(_, partitions)| !partitions.is_empty()) {
        assignment.entry(topic.to_string()).or_default().extend(partitions);
    }
    assignment
}

fn api_of(group_type: GroupType) -> Api {
    match group_type {
        GroupType::Classic | GroupType::External => Api::DescribeGroups,
        GroupType::Consumer => Api::ConsumerGroupDescribe,
        GroupType::Share => Api::ShareGroupDescribe,
        GroupType::Streams => Api::StreamsGroupDescribe,
    }
}
