//! Metadata.

use bytes::Bytes;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::MetadataResponseTopic;
use kafka_protocol::messages::{MetadataRequest, MetadataResponse};

use super::request::{Guarded, Request, encode_generated, text};
use crate::model::{Api, BrokerId, Cause, VersionRange};

pub(crate) const OPERATIONS_FROM: i16 = 8;
pub(crate) const WITH_CLUSTER_OPERATIONS: VersionRange = VersionRange { min: 8, max: 10 };

pub(crate) struct Metadata {
    pub brokers: Vec<BrokerMetadata>,
    pub cluster_id: Option<String>,
    pub topics: Vec<TopicMetadata>,
    pub authorized_operations: i32,
    pub error_code: i16,
}

pub(crate) struct BrokerMetadata {
    pub id: BrokerId,
    pub host: String,
    pub port: i32,
}

pub(crate) struct TopicMetadata {
    pub error_code: i16,
    pub name: String,
    /// 0 before Kafka 2.8.
    pub uuid: u128,
    pub partitions: Vec<PartitionMetadata>,
    pub authorized_operations: i32,
}

pub(crate) struct PartitionMetadata {
    pub error_code: i16,
    pub number: i32,
    pub leader: BrokerId,
    pub leader_epoch: i32,
    pub replicas: Vec<BrokerId>,
    pub in_sync: usize,
}

/// Every Metadata request starts here, since the schema's default would create the topics that it names.
pub(crate) fn metadata_request<'a>(topics: impl IntoIterator<Item = &'a str>) -> MetadataRequest {
    let topics = topics
        .into_iter()
        .map(|name| MetadataRequestTopic::default().with_name(Some(text(name).into())));
    MetadataRequest::default()
        .with_allow_auto_topic_creation(false)
        .with_topics(Some(topics.collect()))
}

impl Request for MetadataRequest {
    const API: Api = Api::Metadata;
    type Reply = Metadata;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        encode_generated(self, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Metadata, Cause> {
        let reply = MetadataResponse::checked(body, version)?;
        let brokers = reply.brokers.iter().map(|broker| BrokerMetadata {
            id: broker.node_id.0,
            host: broker.host.to_string(),
            port: broker.port,
        });
        Ok(Metadata {
            brokers: brokers.collect(),
            cluster_id: reply.cluster_id.filter(|id| !id.is_empty()).map(|id| id.to_string()),
            topics: reply.topics.into_iter().map(topic).collect(),
            authorized_operations: reply.cluster_authorized_operations,
            error_code: reply.error_code,
        })
    }
}

fn topic(topic: MetadataResponseTopic) -> TopicMetadata {
    let partitions = topic.partitions.into_iter().map(|partition| PartitionMetadata {
        error_code: partition.error_code,
        number: partition.partition_index,
        leader: partition.leader_id.0,
        leader_epoch: partition.leader_epoch,
        replicas: partition.replica_nodes.into_iter().map(|id| id.0).collect(),
        in_sync: partition.isr_nodes.len(),
    });
    TopicMetadata {
        error_code: topic.error_code,
        name: topic.name.unwrap_or_default().to_string(),
        uuid: topic.topic_id.as_u128(),
        partitions: partitions.collect(),
        authorized_operations: topic.topic_authorized_operations,
    }
}
