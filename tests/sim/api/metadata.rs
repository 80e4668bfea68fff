use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::{
    MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
};
use kafka_protocol::messages::{BrokerId, MetadataRequest, MetadataResponse};

use super::super::{OFFSETS_TOPIC, Operation, Resource, Topic, code};
use super::{Call, text};

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let request: MetadataRequest = call.decode()?;
    let cluster = call.cluster;
    // Version 0 has no null array, so there an empty one means every topic.
    let named = request.topics.as_ref().filter(|topics| call.version > 0 || !topics.is_empty());
    let topics = match named {
        Some(topics) => topics.iter().map(|topic| named_topic(call, &request, topic)).collect(),
        None => {
            let visible = cluster.topics.values().filter(|topic| call.sees_topic(&topic.name));
            visible.map(|topic| existing_topic(call, &request, topic)).collect()
        }
    };
    let brokers = cluster.live_brokers().map(|broker| {
        MetadataResponseBroker::default()
            .with_node_id(broker.id.into())
            .with_host(text(&broker.host))
            .with_port(broker.port.into())
    });
    let operations = request.include_cluster_authorized_operations;
    let reply = MetadataResponse::default()
        .with_throttle_time_ms(call.throttle_ms)
        .with_brokers(brokers.collect())
        .with_cluster_id(Some(text(&cluster.id)))
        .with_controller_id(cluster.live_brokers().next().map_or(-1, |broker| broker.id).into())
        .with_topics(topics)
        .with_cluster_authorized_operations(
            call.authorized_operations(operations, &Resource::Cluster),
        );
    call.encode(&reply)
}

fn named_topic(
    call: &mut Call,
    request: &MetadataRequest,
    asked: &MetadataRequestTopic,
) -> MetadataResponseTopic {
    let topics = &call.cluster.topics;
    let by_id = || topics.values().find(|topic| topic.id == asked.topic_id.as_u128());
    let found = match asked.name.as_deref().map(|name| &**name).or_else(|| Some(&by_id()?.name)) {
        Some(name) => find(call, name, request.allow_auto_topic_creation),
        None => Err(code::UNKNOWN_TOPIC_ID),
    };
    match found {
        Ok(topic) => existing_topic(call, request, topic),
        Err(error) => MetadataResponseTopic::default()
            .with_error_code(error)
            .with_name(asked.name.clone())
            .with_topic_id(asked.topic_id),
    }
}

fn find<'a>(call: &mut Call<'a>, name: &str, auto_create: bool) -> Result<&'a Topic, i16> {
    call.require(Operation::Describe, Resource::topic(name))?;
    let is_shown = name != OFFSETS_TOPIC || call.broker.profile.shows_offsets_topic;
    if let Some(topic) = call.cluster.topics.get(name).filter(|_| is_shown) {
        return Ok(topic);
    }
    if auto_create && !call.may(Operation::Create, &Resource::Cluster) {
        call.require(Operation::Create, Resource::topic(name))?;
    }
    let legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if !name.chars().all(legal) || ["", ".", ".."].contains(&name) || name.len() > 249 {
        return Err(code::INVALID_TOPIC_EXCEPTION);
    }
    if auto_create {
        call.log.auto_created.push(name.into());
    }
    Err(code::UNKNOWN_TOPIC_OR_PARTITION)
}

fn existing_topic(call: &Call, request: &MetadataRequest, topic: &Topic) -> MetadataResponseTopic {
    let reply = MetadataResponseTopic::default()
        .with_name(Some(text(&topic.name)))
        .with_topic_id(call.topic_id(&topic.name))
        .with_is_internal(topic.name == OFFSETS_TOPIC);
    if let Some(error) = call.forced_error {
        return reply.with_error_code(error);
    }
    let partitions = (0..topic.partitions.len()).map(|index| partition(call, topic, index));
    reply.with_partitions(partitions.collect()).with_topic_authorized_operations(
        call.authorized_operations(
            request.include_topic_authorized_operations,
            &Resource::topic(&topic.name),
        ),
    )
}

fn partition(call: &Call, topic: &Topic, index: usize) -> MetadataResponsePartition {
    let partition = &topic.partitions[index];
    let (leader, epoch) = call.cluster.leader_seen_by(call.broker.id, &topic.name, index);
    let replicas: Vec<BrokerId> = partition.replicas.iter().copied().map(BrokerId).collect();
    let (offline, in_sync) = replicas.iter().partition(|id| call.cluster.brokers[&id.0].fenced);
    MetadataResponsePartition::default()
        .with_error_code(leader.map_or(code::LEADER_NOT_AVAILABLE, |_| code::NONE))
        .with_partition_index(index.try_into().unwrap())
        .with_leader_id(leader.unwrap_or(-1).into())
        .with_leader_epoch(epoch)
        .with_replica_nodes(replicas)
        .with_isr_nodes(in_sync)
        .with_offline_replicas(offline)
}
