//! Metadata.

use bytes::Bytes;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::MetadataResponseTopic;
use kafka_protocol::messages::{self as kafka, MetadataResponse};

use super::request::{ByName, Guarded, Request, encode_generated, texts};
use crate::model::{Api, BrokerId, Cause, Name, Operation, VersionRange};

const TOPIC_RIGHTS_FROM: i16 = 8;
pub(crate) const WITH_CLUSTER_RIGHTS: VersionRange = VersionRange { min: 8, max: 10 };

pub(crate) struct Metadata {
    pub brokers: Vec<BrokerMetadata>,
    pub cluster_id: Option<String>,
    pub topics: ByName<TopicMetadata>,
    pub authorized_operations: i32,
}

pub(crate) struct BrokerMetadata {
    pub id: BrokerId,
    pub host: String,
    pub port: i32,
}

pub(crate) struct TopicMetadata {
    /// 0 before Kafka 2.8.
    pub uuid: u128,
    pub partitions: Vec<PartitionMetadata>,
    pub authorized_operations: Option<i32>,
}

pub(crate) struct PartitionMetadata {
    pub error_code: i16,
    pub number: i32,
    pub leader: BrokerId,
    pub leader_epoch: i32,
    pub replicas: Vec<BrokerId>,
    pub in_sync: usize,
}

/// It never creates the topics that it names, as the schema's default would.
#[derive(Default)]
pub(crate) enum MetadataRequest {
    #[default]
    Brokers,
    /// Also which operations we may perform on the cluster.
    ClusterRights,
    AllTopics,
    Topics {
        names: Vec<Name>,
        with_rights: bool,
    },
}

impl Request for MetadataRequest {
    const API: Api = Api::Metadata;
    type Reply = Metadata;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = kafka::MetadataRequest::default().with_allow_auto_topic_creation(false);
        let request = request.with_topics(Some(Vec::new()));
        let topic = |name| MetadataRequestTopic::default().with_name(Some(name));
        let request = match self {
            Self::Brokers => request,
            Self::ClusterRights => request.with_include_cluster_authorized_operations(true),
            Self::AllTopics => request.with_topics(None),
            Self::Topics { names, with_rights } => request
                .with_topics(Some(texts(names).into_iter().map(topic).collect()))
                .with_include_topic_authorized_operations(
                    *with_rights && version >= TOPIC_RIGHTS_FROM,
                ),
        };
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Metadata, Cause> {
        let reply = MetadataResponse::checked(body, version)?;
        Cause::check(reply.error_code, None)?;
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
        })
    }
}

fn topic(topic: MetadataResponseTopic) -> (Option<String>, Result<TopicMetadata, Cause>) {
    let partitions = topic.partitions.into_iter().map(|partition| PartitionMetadata {
        error_code: partition.error_code,
        number: partition.partition_index,
        leader: partition.leader_id.0,
        leader_epoch: partition.leader_epoch,
        replicas: partition.replica_nodes.into_iter().map(|id| id.0).collect(),
        in_sync: partition.isr_nodes.len(),
    });
    let metadata = TopicMetadata {
        uuid: topic.topic_id.as_u128(),
        partitions: partitions.collect(),
        authorized_operations: Operation::reported(topic.topic_authorized_operations),
    };
    let outcome = Cause::check(topic.error_code, None).map(|()| metadata);
    (Some(topic.name.unwrap_or_default().to_string()), outcome)
}
