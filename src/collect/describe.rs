//! A group's state, members and assignments, through the API for its type.

use std::collections::HashMap;

use futures_util::future::join_all;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, DescribeGroupsRequest, ShareGroupDescribeRequest,
    StreamsGroupDescribeRequest,
};

use super::described::{Described, classic_group, consumer_group, share_group, streams_group};
use super::group_table::{Batch, GroupId};
use super::groups::{LONGEST_STRING, in_batches};
use super::round::Round;
use crate::client::{Connection, Failed, Origin};
use crate::model::{
    Answer, Api, Cause, Description, ErrorCode, Failure, FailureId, GroupType, Member, Observed,
    Operation, Position, Row,
};
use crate::wire::text;

const GROUPS_PER_REQUEST: usize = 1000;
/// Kafka 4 repeats a name in its error message, and fails the whole request if that passes the longest string.
const LONGEST_NAME_IN_A_BATCH: usize = LONGEST_STRING - 100;
const CLASSIC_OPERATIONS_FROM: i16 = 3;

impl Round<'_> {
    /// A group of the wrong type looks just like a missing one, so a group that is not found is tried as every type.
    pub(super) async fn describe(
        &self,
        connection: &Connection,
        ids: &[GroupId],
    ) -> Failed<GroupId> {
        let listed_as: HashMap<_, _> =
            ids.iter().map(|&id| (id, self.groups.borrow()[id].group_type)).collect();
        let is_listed_as = |id: GroupId, group_type| listed_as.get(&id) == Some(&Some(group_type));
        let mut failed: HashMap<_, _> =
            self.describe_as(connection, ids, is_listed_as).await.into_iter().collect();
        let undescribed = |id: &GroupId| self.groups.borrow()[*id].description.is_none();

        let unfound: Vec<_> =
            ids.iter().copied().filter(|id| undescribed(id) && !failed.contains_key(id)).collect();
        let offered = |group_type| {
            group_type == GroupType::Classic
                || connection.versions.chosen(api_of(group_type)).is_some()
        };
        let guesses = self
            .describe_as(connection, &unfound, |id, guess| {
                offered(guess) && !is_listed_as(id, guess)
            })
            .await;
        for (id, failure) in guesses {
            // A broker advertises these APIs even where their group type is switched off.
            if undescribed(&id) && !self.context.has_code(failure, ErrorCode::UNSUPPORTED_VERSION) {
                failed.entry(id).or_insert(failure);
            }
        }
        for id in unfound.into_iter().filter(|id| undescribed(id) && !failed.contains_key(id)) {
            self.groups.borrow_mut()[id].set_unknown();
        }
        failed.into_iter().collect()
    }

    async fn describe_as(
        &self,
        connection: &Connection,
        ids: &[GroupId],
        wanted: impl Fn(GroupId, GroupType) -> bool,
    ) -> Failed<GroupId> {
        let types = GroupType::ALL.map(async |group_type| {
            let ids = ids.iter().copied().filter(|&id| wanted(id, group_type));
            let (long, usual): (Vec<_>, Vec<_>) =
                ids.partition(|&id| self.groups.borrow()[id].name.len() > LONGEST_NAME_IN_A_BATCH);
            let send = async |ids| {
                let mut batch = self.groups.borrow().batch(ids);
                let reply = self.describe_batch(connection, group_type, &mut batch).await;
                batch.close(reply)
            };
            let (mut failed, failed_alone) = tokio::join!(
                biased;
                in_batches(&usual, GROUPS_PER_REQUEST, &send),
                in_batches(&long, 1, &send),
            );
            failed.extend(failed_alone.into_iter().map(|(id, it)| (id, self.blame_name(id, it))));
            failed
        });
        join_all(types).await.concat()
    }

    fn blame_name(&self, id: GroupId, failure: FailureId) -> FailureId {
        if !self.context.has_code(failure, ErrorCode::UNKNOWN_SERVER_ERROR) {
            return failure;
        }
        let cause = Cause::GroupNameTooLong { bytes: self.groups.borrow()[id].name.len() };
        let blamed = Failure { cause, ..self.context.failure(failure).clone() };
        self.context.fail(blamed)
    }

    async fn describe_batch<'c>(
        &self,
        connection: &'c Connection,
        group_type: GroupType,
        batch: &mut Batch,
    ) -> Observed<Origin<'c>> {
        let names = batch.names.clone();
        let ids = || names.iter().map(|name| text(name).into()).collect();
        let (rights, in_detail) = (self.query.is_doctor(), self.query.extent.has_details());
        let mut fold = |origin: Origin<'c>, groups: &mut dyn Iterator<Item = Described<'_>>| {
            groups.for_each(|group| {
                batch.answer(group.name, |id| self.store_description(id, group_type, group, origin))
            });
            origin
        };
        Ok(match group_type {
            GroupType::Classic => {
                let request = DescribeGroupsRequest::default().with_groups(ids());
                let at = |version| {
                    request.with_include_authorized_operations(
                        rights && version >= CLASSIC_OPERATIONS_FROM,
                    )
                };
                let (reply, origin) = connection.ask(at).await?;
                fold(origin, &mut reply.groups.iter().map(|group| classic_group(group, in_detail)))
            }
            GroupType::Consumer => {
                let request = ConsumerGroupDescribeRequest::default().with_group_ids(ids());
                let (reply, origin) =
                    connection.ask(|_| request.with_include_authorized_operations(rights)).await?;
                fold(origin, &mut reply.groups.iter().map(|group| consumer_group(group, in_detail)))
            }
            GroupType::Share => {
                let request = ShareGroupDescribeRequest::default().with_group_ids(ids());
                let (reply, origin) =
                    connection.ask(|_| request.with_include_authorized_operations(rights)).await?;
                fold(origin, &mut reply.groups.iter().map(share_group))
            }
            GroupType::Streams => {
                let request = StreamsGroupDescribeRequest::default().with_group_ids(ids());
                let (groups, origin) =
                    connection.ask(|_| request.with_include_authorized_operations(rights)).await?;
                fold(origin, &mut groups.iter().map(streams_group))
            }
        })
    }

    /// Stores nothing, and is no failure, if the group is missing or of another type.
    fn store_description(
        &self,
        id: GroupId,
        group_type: GroupType,
        group: Described<'_>,
        origin: Origin<'_>,
    ) -> Observed<()> {
        let draft = &mut self.groups.borrow_mut()[id];
        match group.outcome {
            Ok(()) if group.state == "Dead" => return Ok(()),
            Ok(()) => draft.set_type(group_type),
            Err(Cause::Kafka {
                code: ErrorCode::GROUP_ID_NOT_FOUND | ErrorCode::INVALID_GROUP_ID,
                ..
            }) => return Ok(()),
            // Only a group of this type has topics to be denied.
            Err(cause @ Cause::Kafka { code: ErrorCode::TOPIC_AUTHORIZATION_FAILED, .. }) => {
                draft.set_type(group_type);
                draft.description = Some(Answer::Failed(origin.fail(cause)));
                return Ok(());
            }
            Err(cause) => return Err(origin.fail(cause)),
        }
        draft.authorized_operations = Operation::reported(group.authorized_operations);
        draft.state = Some(group.state.to_owned());
        draft.protocol_type = group.protocol_type.map(str::to_owned);

        let mut table = self.topics.borrow_mut();
        let is_wanted =
            |name: &str| self.query.extent.has_offsets() && self.query.selects_topic(name);
        let mut intern = |name: &str| is_wanted(name).then(|| table.intern(name));
        let mut description = Description {
            members: Vec::new(),
            topics: group.topics.into_iter().filter_map(&mut intern).collect(),
            topics_are_known: !group.members.is_empty()
                && group.members.iter().all(|member| member.subscribed.is_some()),
            details: group.details,
        };
        for (member, index) in group.members.into_iter().zip(0..) {
            description
                .topics
                .extend(member.subscribed.into_iter().flatten().filter_map(&mut intern));
            for (name, partitions) in member.assigned.iter().flatten() {
                let Some(topic) = intern(name) else { continue };
                description.topics.push(topic);
                let row = |&partition| Row {
                    topic,
                    partition,
                    position: Position::NoCommit,
                    member: Some(index),
                };
                draft.expected.extend(partitions.iter().map(row));
            }
            description.members.push(Member {
                id: member.id.to_owned(),
                client_id: member.client_id.to_owned(),
                host: member.host.to_owned(),
                unreadable: member.assigned.err().map(|cause| origin.fail(cause)),
                details: member.details,
            });
        }
        description.topics.sort_unstable();
        description.topics.dedup();
        draft.description = Some(Answer::Ok(description));
        Ok(())
    }
}

fn api_of(group_type: GroupType) -> Api {
    match group_type {
        GroupType::Classic => Api::DescribeGroups,
        GroupType::Consumer => Api::ConsumerGroupDescribe,
        GroupType::Share => Api::ShareGroupDescribe,
        GroupType::Streams => Api::StreamsGroupDescribe,
    }
}
