//! Topics' partitions and leaders.

use std::sync::Arc;

use super::step::ask_about_topics;
use crate::client::{Client, Connection, Origin, retrying};
use crate::model::{BrokerId, Cause, ErrorCode, Name, Observed, Placement};
use crate::wire::metadata::{MetadataRequest, PartitionMetadata, TopicMetadata};

/// Older brokers may report a stale leader epoch during a reassignment.
const RELIABLE_EPOCH_FROM: i16 = 9;

pub(crate) struct TopicLayout {
    /// 0 where Metadata gives none.
    pub uuid: u128,
    pub authorized_operations: Option<i32>,
    /// By number.
    pub partitions: Vec<PartitionLayout>,
}

pub(crate) struct PartitionLayout {
    pub number: i32,
    pub route: Route,
    pub replicas: Vec<BrokerId>,
}

/// Where to send a partition's requests.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub leader: Observed<BrokerId>,
    /// -1, which asks for no check, where the cluster gives none that can be relied on.
    pub epoch: i32,
    pub placement: Placement,
}

impl TopicLayout {
    pub fn route(&self, number: i32) -> Option<Route> {
        let index = self.partitions.binary_search_by_key(&number, |it| it.number).ok()?;
        Some(self.partitions.get(index)?.route)
    }
}

/// `with_rights` also asks which operations we may perform on each.
pub(super) async fn read(
    client: &Client,
    names: Vec<Name>,
    with_rights: bool,
) -> Vec<(Name, Observed<TopicLayout>)> {
    ask_about_topics(client, &names, |connection, names| async move {
        let (topics, origin) = ask(client, &connection, &names, with_rights).await?;
        Ok(topics.into_iter().map(|topic| Ok(layout(client, topic?, origin))).collect())
    })
    .await
}

/// Every topic that we may describe.
pub(super) async fn all_names(client: &Client) -> Observed<Vec<Name>> {
    let ask = |connection: Arc<Connection>| async move {
        let (reply, _) = connection.ask(MetadataRequest::AllTopics).await?;
        Ok(reply.topics.into_iter().filter_map(|(name, _)| Some(name?.as_str().into())).collect())
    };
    retrying(&client.context, || client.ask_any(ask)).await
}

/// One topic, as any broker sees it.
pub(super) async fn look_up(client: &Client, name: &str) -> Observed<TopicMetadata> {
    let ask =
        |connection: Arc<Connection>| async move { as_seen_by(client, &connection, name).await };
    retrying(&client.context, || client.ask_any(ask)).await
}

pub(super) async fn as_seen_by(
    client: &Client,
    broker: &Connection,
    name: &str,
) -> Observed<TopicMetadata> {
    let (mut topics, origin) = ask(client, broker, &[name.into()], false).await?;
    topics.pop().ok_or_else(|| origin.fail(Cause::omitted()))?
}

async fn ask<'c>(
    client: &Client,
    broker: &'c Connection,
    names: &[Name],
    with_rights: bool,
) -> Observed<(Vec<Observed<TopicMetadata>>, Origin<'c>)> {
    let (reply, origin) =
        broker.ask(MetadataRequest::Topics { names: names.to_vec(), with_rights }).await?;
    client.learn_brokers(&reply.brokers);
    Ok((origin.outcomes(names, reply.topics), origin))
}

fn layout(client: &Client, topic: TopicMetadata, origin: Origin<'_>) -> TopicLayout {
    let partitions = topic.partitions.into_iter().filter(|partition| partition.number >= 0);
    let mut partitions = Vec::from_iter(partitions.map(|partition| PartitionLayout {
        number: partition.number,
        route: route(client, &partition, origin),
        replicas: partition.replicas,
    }));
    partitions.sort_by_key(|partition| partition.number);
    partitions.dedup_by_key(|partition| partition.number);
    TopicLayout { uuid: topic.uuid, authorized_operations: topic.authorized_operations, partitions }
}

fn route(client: &Client, partition: &PartitionMetadata, origin: Origin<'_>) -> Route {
    // With a leader, an error on the partition concerns only its other replicas.
    let leader = match (partition.leader, ErrorCode(partition.error_code)) {
        (..0, ErrorCode(0)) => Err(Cause::kafka(ErrorCode::LEADER_NOT_AVAILABLE)),
        (..0, code) => Err(Cause::kafka(code)),
        (broker, _) if !client.knows(broker) => Err(Cause::UnlistedBroker { broker }),
        (broker, _) => Ok(broker),
    };
    let narrowed = |count| u16::try_from(count).unwrap_or(u16::MAX);
    Route {
        leader: leader.map_err(|cause| origin.fail(cause)),
        epoch: if origin.call.version >= RELIABLE_EPOCH_FROM { partition.leader_epoch } else { -1 },
        placement: Placement {
            leader: partition.leader,
            leader_is_preferred: partition.replicas.first() == Some(&partition.leader),
            replicas: narrowed(partition.replicas.len()),
            in_sync: narrowed(partition.in_sync),
        },
    }
}
