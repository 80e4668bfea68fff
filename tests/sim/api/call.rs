//! One request being answered, and the checks that several APIs share.

use std::cmp::Ordering;

use kafka_protocol::protocol::{Decodable, Encodable, Message, StrBytes};

use super::super::wire::{Reader, Writer};
use super::super::{
    Broker, Cluster, Group, GroupKind, Log, Operation, Partition, Request, Resource, code,
};

/// An authorized-operations field that was not asked for.
pub const NOT_COMPUTED: i32 = i32::MIN;

pub struct Call<'a> {
    pub request: &'a Request,
    pub version: i16,
    pub cluster: &'a Cluster,
    pub broker: &'a Broker,
    pub log: &'a mut Log,
    pub forced_error: Option<i16>,
    pub throttle_ms: i32,
}

pub fn text<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.into()).into()
}

impl<'a> Call<'a> {
    pub fn new(request: &'a Request, cluster: &'a Cluster, log: &'a mut Log) -> Self {
        let (version, broker) = (request.version, &cluster.brokers[&request.broker]);
        Self { request, version, cluster, broker, log, forced_error: None, throttle_ms: 0 }
    }

    /// A version past kafka-protocol's last is read in the last one's layout.
    pub fn decode<T: Decodable + Message>(&self) -> Option<T> {
        let mut body = self.request.body.clone();
        T::decode(&mut body, self.version.min(T::VERSIONS.max)).ok().filter(|_| body.is_empty())
    }

    pub fn encode<T: Encodable + Message>(&self, reply: &T) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        reply.encode(&mut body, self.version.min(T::VERSIONS.max)).unwrap();
        Some(body)
    }

    pub fn reader(&self) -> Reader {
        Reader::new(self.request.body.clone(), self.request.api.is_flexible(self.version))
    }

    pub fn writer(&self) -> Writer {
        Writer::new(self.request.api.is_flexible(self.version))
    }

    pub fn unless_forced(&self) -> Result<(), i16> {
        self.forced_error.map_or(Ok(()), Err)
    }

    /// A silent check, as when Kafka filters a listing.
    pub fn may(&self, operation: Operation, resource: &Resource) -> bool {
        let user = self.request.user.as_deref().unwrap_or_default();
        self.cluster.authorizer.as_ref().is_none_or(|acls| acls.permits(user, operation, resource))
    }

    pub fn sees_topic(&self, topic: &str) -> bool {
        self.may(Operation::Describe, &Resource::topic(topic))
    }

    /// A check that is logged when it fails, and gives the error code.
    pub fn require(&mut self, operation: Operation, resource: Resource) -> Result<(), i16> {
        if self.may(operation, &resource) {
            return Ok(());
        }
        let error = match resource {
            Resource::Topic(_) => code::TOPIC_AUTHORIZATION_FAILED,
            Resource::Group(_) => code::GROUP_AUTHORIZATION_FAILED,
            Resource::Cluster => code::CLUSTER_AUTHORIZATION_FAILED,
        };
        self.log.denials.push(resource);
        Err(error)
    }

    pub fn authorized_operations(&self, asked: bool, resource: &Resource) -> i32 {
        if !asked {
            return NOT_COMPUTED;
        }
        if *resource == Resource::Cluster && !self.may(Operation::Describe, resource) {
            return 0;
        }
        let permitted = resource.operations().iter().filter(|&&op| self.may(op, resource));
        permitted.map(|&operation| 1 << operation as i32).sum()
    }

    /// The group, if it exists, once the user and the broker are known to be the right ones.
    pub fn coordinated(&mut self, name: &str) -> Result<Option<&'a Group>, i16> {
        self.unless_forced()?;
        if self.broker.profile.disabled.contains(&self.request.api) {
            return Err(code::UNSUPPORTED_VERSION);
        }
        self.require(Operation::Describe, Resource::group(name))?;
        if !self.cluster.serves(self.broker.id, name) {
            return Err(code::NOT_COORDINATOR);
        }
        Ok(self.cluster.groups.get(name))
    }

    /// For the describe APIs of 4.x, where one hidden topic costs the whole group.
    pub fn described(&mut self, name: &str, kind: GroupKind) -> Result<&'a Group, i16> {
        let group = self.coordinated(name)?.filter(|group| group.kind == kind);
        let group = group.ok_or(code::GROUP_ID_NOT_FOUND)?;
        let assigned = group.members.iter().flat_map(|m| &m.assignment).map(|(topic, _)| topic);
        let in_topology = group.subtopologies.iter().flat_map(|subtopology| {
            [&subtopology.sources, &subtopology.repartition_sources, &subtopology.changelogs]
        });
        for topic in assigned.chain(in_topology.flatten()) {
            self.require(Operation::Describe, Resource::topic(topic))?;
        }
        Ok(group)
    }

    pub fn led_here(&self, topic: &str, index: i32, epoch: i32) -> Result<&'a Partition, i16> {
        let partition =
            self.cluster.partition(topic, index).ok_or(code::UNKNOWN_TOPIC_OR_PARTITION)?;
        match epoch.cmp(&partition.leader_epoch) {
            Ordering::Less if epoch >= 0 => Err(code::FENCED_LEADER_EPOCH),
            Ordering::Greater => Err(code::UNKNOWN_LEADER_EPOCH),
            _ if partition.leader != Some(self.broker.id) => Err(code::NOT_LEADER_OR_FOLLOWER),
            _ => Ok(partition),
        }
    }

    pub fn topic_id(&self, topic: &str) -> uuid::Uuid {
        uuid::Uuid::from_u128(self.cluster.topics.get(topic).map_or(0, |topic| topic.id))
    }
}
