//! Topics' partitions and leaders.

use std::collections::HashSet;

use futures_util::future::join_all;

use super::round::Round;
use super::topic_table::{Leader, LogDraft, PartitionDraft};
use crate::client::{Connection, Origin, retrying};
use crate::model::{BrokerId, Cause, ErrorCode, FailureId, Observed, Operation, Placement, Retry};
use crate::wire;
use crate::wire::metadata::{OPERATIONS_FROM, PartitionMetadata, TopicMetadata};

const TOPICS_PER_REQUEST: usize = 500;
/// Older brokers may report a stale leader epoch during a reassignment.
const RELIABLE_EPOCH_FROM: i16 = 9;

impl Round<'_> {
    /// Afterwards each of these topics has its metadata or a failure.
    pub(super) async fn read_metadata(&self, names: &[String]) {
        let batches = names.chunks(TOPICS_PER_REQUEST).map(async |names| {
            let mut unsettled = names.to_vec();
            // The outcome is in the topic table.
            let _ = retrying(self.context, async || {
                let mut failed = self.ask_metadata(&unsettled).await;
                failed.iter().for_each(|(name, failure)| self.fail_topic(name, *failure));
                failed
                    .retain(|&(_, failure)| self.context.failure(failure).retry() != Retry::Never);
                let outcome = failed.first().map_or(Ok(()), |&(_, failure)| Err(failure));
                unsettled = failed.into_iter().map(|(name, _)| name).collect();
                outcome
            })
            .await;
        });
        join_all(batches).await;
    }

    async fn ask_metadata(&self, names: &[String]) -> Vec<(String, FailureId)> {
        let failed = self.client.ask_any(async |connection| {
            let request = wire::metadata_request(names.iter().map(String::as_str));
            let rights = self.query.needs_topic_configs();
            let at = |version| {
                request
                    .with_include_topic_authorized_operations(rights && version >= OPERATIONS_FROM)
            };
            let (reply, origin) = connection.ask(at).await?;
            origin.check(reply.error_code, None)?;
            self.client.learn_brokers(&reply);
            let mut waiting: HashSet<&str> = names.iter().map(String::as_str).collect();
            let mut failed = Vec::new();
            for topic in reply.topics.iter().filter(|topic| waiting.remove(topic.name.as_str())) {
                match origin.check(topic.error_code, None) {
                    Ok(()) => self.store_topic(topic, origin),
                    Err(failure) => failed.push((topic.name.clone(), failure)),
                }
            }
            failed.extend(waiting.into_iter().map(|name| (name.to_owned(), origin.omitted())));
            Ok(failed)
        });
        let all = |failure| names.iter().map(|name| (name.clone(), failure)).collect();
        failed.await.unwrap_or_else(all)
    }

    fn store_topic(&self, topic: &TopicMetadata, origin: Origin<'_>) {
        let mut table = self.topics.borrow_mut();
        let Some(draft) = table.named_mut(&topic.name) else { return };
        draft.metadata = Some(Ok(()));
        draft.uuid = topic.uuid;
        draft.authorized_operations = Operation::reported(topic.authorized_operations);
        let mut partitions = Vec::from_iter(&topic.partitions);
        partitions.sort_by_key(|partition| partition.number);
        draft.partitions.reserve(partitions.len());
        for partition in partitions {
            let replicas = &partition.replicas;
            self.notes.borrow_mut().replica_holders.extend(replicas);
            let (leader, placement) =
                (self.leader_of(partition, origin), placement(partition, replicas));
            let replicas = if leader.is_err() { replicas.to_vec() } else { Vec::new() };
            let log = draft
                .partitions
                .get_mut(partition.number)
                .map_or_else(LogDraft::default, |old| std::mem::take(&mut old.log));
            draft
                .partitions
                .insert(partition.number, PartitionDraft { leader, replicas, placement, log });
        }
    }

    fn leader_of(&self, partition: &PartitionMetadata, origin: Origin<'_>) -> Observed<Leader> {
        // With a leader, an error on the partition concerns only its other replicas.
        match partition.leader {
            ..0 => {
                origin.check(partition.error_code, None)?;
                Err(origin.fail(Cause::kafka(ErrorCode::LEADER_NOT_AVAILABLE)))
            }
            broker if !self.client.knows(broker) => {
                Err(origin.fail(Cause::UnlistedBroker { broker }))
            }
            broker => {
                let reliable = origin.call.version >= RELIABLE_EPOCH_FROM;
                Ok(Leader { broker, epoch: if reliable { partition.leader_epoch } else { -1 } })
            }
        }
    }

    /// What an earlier reply gave stands, but its leaders are no longer trusted.
    fn fail_topic(&self, name: &str, failure: FailureId) {
        if let Some(draft) = self.topics.borrow_mut().named_mut(name) {
            draft.metadata = draft.metadata.filter(Result::is_ok).or(Some(Err(failure)));
            draft.partitions.iter_mut().for_each(|(_, partition)| partition.leader = Err(failure));
        }
    }

    /// One topic that is not part of the result.
    pub(super) async fn look_up_topic(&self, name: &str) -> Observed<TopicMetadata> {
        let ask = async |connection: &Connection| self.ask_for_topic(connection, name).await;
        retrying(self.context, async || self.client.ask_any(&ask).await).await
    }

    pub(super) async fn ask_for_topic(
        &self,
        connection: &Connection,
        name: &str,
    ) -> Observed<TopicMetadata> {
        let (reply, origin) = connection.ask(|_| wire::metadata_request([name])).await?;
        origin.check(reply.error_code, None)?;
        self.client.learn_brokers(&reply);
        let topic = reply.topics.into_iter().find(|topic| topic.name == name);
        let topic = topic.ok_or_else(|| origin.omitted())?;
        origin.check(topic.error_code, None).map(|()| topic)
    }
}

fn placement(partition: &PartitionMetadata, replicas: &[BrokerId]) -> Placement {
    let narrowed = |count| u16::try_from(count).unwrap_or(u16::MAX);
    Placement {
        leader: partition.leader,
        leader_is_preferred: replicas.first() == Some(&partition.leader),
        replicas: narrowed(replicas.len()),
        in_sync: narrowed(partition.in_sync),
    }
}
