//! Metadata. Its replies are read by hand, which spares two allocations for each partition.

use bytes::Bytes;
use kafka_protocol::messages::MetadataRequest;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;

use super::reader::Reader;
use super::request::encode_generated;
use super::{Request, text};
use crate::model::{Api, BrokerId, Call, Cause, VersionRange};

pub(crate) const OPERATIONS_FROM: i16 = 8;
pub(crate) const WITH_CLUSTER_OPERATIONS: VersionRange = VersionRange { min: 8, max: 10 };
const OFFLINE_REPLICAS_FROM: i16 = 5;
const LEADER_EPOCH_FROM: i16 = 7;
const TOPIC_ID_FROM: i16 = 10;
const ERROR_FROM: i16 = 13;
/// librdkafka's limit. Each broker is dialled.
const MOST_BROKERS: usize = 10_000;
const MOST_TOPICS: usize = 500_000;
/// What Kafka sends for rights that were not asked for.
const NO_OPERATIONS: i32 = i32::MIN;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub brokers: Vec<BrokerMetadata>,
    pub cluster_id: Option<String>,
    pub topics: Vec<TopicMetadata>,
    pub authorized_operations: i32,
    pub error_code: i16,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct BrokerMetadata {
    pub id: BrokerId,
    pub host: String,
    pub port: i32,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TopicMetadata {
    pub error_code: i16,
    pub name: String,
    /// 0 before Kafka 2.8.
    pub uuid: u128,
    pub partitions: Vec<PartitionMetadata>,
    pub authorized_operations: i32,
    /// Those of each partition in turn.
    replicas: Vec<BrokerId>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PartitionMetadata {
    pub error_code: i16,
    pub number: i32,
    pub leader: BrokerId,
    pub leader_epoch: i32,
    pub in_sync: usize,
    replicas: std::ops::Range<usize>,
}

impl TopicMetadata {
    pub fn replicas_of(&self, partition: &PartitionMetadata) -> &[BrokerId] {
        self.replicas.get(partition.replicas.clone()).unwrap_or_default()
    }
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
        let mut reader = Reader::new(&body, Call { api: Self::API, version }.is_flexible());
        let metadata = reader.structure(|reader| cluster(reader, version))?;
        reader.finish().map(|()| metadata)
    }
}

fn cluster(reader: &mut Reader<'_>, version: i16) -> Result<Metadata, Cause> {
    let _throttle = reader.i32()?;
    reader.at_most(MOST_BROKERS, "brokers")?;
    let brokers = reader.structs(|reader| {
        let (id, host, port) = (reader.i32()?, reader.string()?.to_owned(), reader.i32()?);
        let _rack = reader.raw_string()?;
        Ok(BrokerMetadata { id, host, port })
    })?;
    let cluster_id = Some(reader.string()?.to_owned()).filter(|id| !id.is_empty());
    let _controller = reader.i32()?;
    reader.at_most(MOST_TOPICS, "topics")?;
    let topics = reader.structs(|reader| topic(reader, version))?;
    let has_rights = (WITH_CLUSTER_OPERATIONS.min..=WITH_CLUSTER_OPERATIONS.max).contains(&version);
    let authorized_operations = if has_rights { reader.i32()? } else { NO_OPERATIONS };
    let error_code = if version >= ERROR_FROM { reader.i16()? } else { 0 };
    Ok(Metadata { brokers, cluster_id, topics, authorized_operations, error_code })
}

fn topic(reader: &mut Reader<'_>, version: i16) -> Result<TopicMetadata, Cause> {
    let (error_code, name) = (reader.i16()?, reader.string()?.to_owned());
    let uuid = if version >= TOPIC_ID_FROM { u128::from_be_bytes(reader.fixed()?) } else { 0 };
    let _is_internal = reader.take(1)?;
    let mut replicas = Vec::new();
    reader.check_partition_count()?;
    let partitions = reader.structs(|reader| partition(reader, version, &mut replicas))?;
    let authorized_operations =
        if version >= OPERATIONS_FROM { reader.i32()? } else { NO_OPERATIONS };
    Ok(TopicMetadata { error_code, name, uuid, partitions, authorized_operations, replicas })
}

fn partition(
    reader: &mut Reader<'_>,
    version: i16,
    replicas: &mut Vec<BrokerId>,
) -> Result<PartitionMetadata, Cause> {
    let (error_code, number, leader) = (reader.i16()?, reader.i32()?, reader.i32()?);
    let leader_epoch = if version >= LEADER_EPOCH_FROM { reader.i32()? } else { -1 };
    let first = replicas.len();
    reader.at_most(MOST_BROKERS, "replicas of one partition")?;
    for _ in 0..reader.count()? {
        replicas.push(reader.i32()?);
    }
    let in_sync = count_brokers(reader)?;
    if version >= OFFLINE_REPLICAS_FROM {
        count_brokers(reader)?;
    }
    let replicas = first..replicas.len();
    Ok(PartitionMetadata { error_code, number, leader, leader_epoch, in_sync, replicas })
}

fn count_brokers(reader: &mut Reader<'_>) -> Result<usize, Cause> {
    let count = reader.count()?;
    reader.take(count.saturating_mul(size_of::<BrokerId>())).map(|_| count)
}

#[cfg(test)]
mod tests {
    use kafka_protocol::messages::metadata_response::{
        MetadataResponse, MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
    };

    use super::*;
    use crate::wire::request::tests::{decoded, versions};

    fn reply(version: i16) -> MetadataResponse {
        let ids = |ids: &[i32]| ids.iter().map(|&id| id.into()).collect();
        let partition = |number, replicas: &[i32]| {
            MetadataResponsePartition::default()
                .with_error_code(9)
                .with_partition_index(number)
                .with_leader_id(3.into())
                .with_leader_epoch(7)
                .with_replica_nodes(ids(replicas))
                .with_isr_nodes(ids(&[3]))
                .with_offline_replicas(ids(&[1, 2]))
        };
        let rights = |is_sent, bits| if is_sent { bits } else { NO_OPERATIONS };
        let topic = MetadataResponseTopic::default()
            .with_error_code(5)
            .with_name(Some(text("orders").into()))
            .with_topic_id(uuid::Uuid::from_u128(1 << 100))
            .with_partitions(vec![partition(0, &[1, 2, 3]), partition(1, &[3, 1])])
            .with_topic_authorized_operations(rights(version >= 8, 8));
        let broker = MetadataResponseBroker::default()
            .with_node_id(3.into())
            .with_host(text("kafka-3"))
            .with_port(9092)
            .with_rack(Some(text("east")));
        MetadataResponse::default()
            .with_brokers(vec![broker])
            .with_cluster_id(Some(text("main")))
            .with_topics(vec![topic])
            .with_cluster_authorized_operations(rights((8..=10).contains(&version), 256))
            .with_error_code(129)
    }

    #[test]
    fn it_reads_what_the_crate_encodes() {
        for version in versions(Api::Metadata) {
            let sent = reply(version);
            let partition = |number, replicas| PartitionMetadata {
                error_code: 9,
                number,
                leader: 3,
                leader_epoch: if version >= 7 { 7 } else { -1 },
                in_sync: 1,
                replicas,
            };
            let topic = TopicMetadata {
                error_code: 5,
                name: "orders".into(),
                uuid: if version >= 10 { 1 << 100 } else { 0 },
                partitions: vec![partition(0, 0..3), partition(1, 3..5)],
                authorized_operations: sent.topics[0].topic_authorized_operations,
                replicas: vec![1, 2, 3, 3, 1],
            };
            assert_eq!(topic.replicas_of(&topic.partitions[1]), [3, 1]);
            let expected = Metadata {
                brokers: vec![BrokerMetadata { id: 3, host: "kafka-3".into(), port: 9092 }],
                cluster_id: Some("main".into()),
                topics: vec![topic],
                authorized_operations: sent.cluster_authorized_operations,
                error_code: if version >= 13 { 129 } else { 0 },
            };
            assert_eq!(decoded::<MetadataRequest>(&sent, version), expected, "version {version}");
        }
    }

    #[test]
    fn a_null_list_of_partitions_is_refused() {
        let topic = [&[0, 0, 0, 1, b't', 0][..], &[0xff; 4]].concat();
        let refusal = super::topic(&mut Reader::new(&topic, false), 4);
        assert_eq!(refusal, Err(Cause::malformed("a list is null")));
    }

    #[test]
    fn a_cluster_may_have_no_id() {
        let reply = reply(4).with_cluster_id(None);
        assert_eq!(decoded::<MetadataRequest>(&reply, 4).cluster_id, None);
    }
}
