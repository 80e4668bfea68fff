//! Everything that the brokers know: built before the start, and open to change after it.

use std::collections::{BTreeMap, BTreeSet};

use super::rights::{Acl, Authorizer};
use super::{ANONYMOUS, Group, Listener, Operation, Partition, Profile, Resource, Sim, Topic};

pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
const OFFSETS_PARTITIONS: usize = 50;

pub struct Cluster {
    pub id: String,
    pub brokers: BTreeMap<i32, Broker>,
    pub topics: BTreeMap<String, Topic>,
    pub groups: BTreeMap<String, Group>,
    /// Passwords by user, for PLAIN and SCRAM.
    pub passwords: BTreeMap<String, String>,
    /// Without one, everybody may do everything.
    pub authorizer: Option<Authorizer>,
    /// Anything but 0 places groups by another rule than Kafka's, as Redpanda does.
    pub placement_shift: usize,
    /// What each broker that has not heard of an election still believes: the leader and epoch of each
    /// partition of the offsets topic.
    stale_views: BTreeMap<i32, Vec<(Option<i32>, i32)>>,
    /// Partitions of the offsets topic whose leader knows that it leads, and has not begun to load them.
    unloaded: BTreeSet<usize>,
    topics_created: u128,
}

#[derive(Clone)]
pub struct Broker {
    pub id: i32,
    /// The advertised host. Whatever it says, the broker listens on 127.0.0.1.
    pub host: String,
    /// The advertised port. Left at 0, it becomes the real one at the start.
    pub port: u16,
    pub listener: Listener,
    pub profile: Profile,
    pub configs: BTreeMap<String, String>,
    pub fenced: bool,
}

impl Cluster {
    /// Kafka 4.4 brokers numbered from 1, in plaintext, with no topic but the offsets topic.
    pub fn new(brokers: i32) -> Self {
        let broker = |id| Broker {
            id,
            host: "127.0.0.1".into(),
            port: 0,
            listener: Listener::plaintext(),
            profile: Profile::kafka_4_4(),
            configs: [("offsets.retention.minutes".into(), "10080".into())].into(),
            fenced: false,
        };
        let cluster = Self {
            id: "simulated-cluster".into(),
            brokers: (1..=brokers).map(|id| (id, broker(id))).collect(),
            topics: BTreeMap::new(),
            groups: BTreeMap::new(),
            passwords: BTreeMap::new(),
            authorizer: None,
            placement_shift: 0,
            stale_views: BTreeMap::new(),
            unloaded: BTreeSet::new(),
            topics_created: 0,
        };
        let offsets = Topic::new(OFFSETS_TOPIC, [0; OFFSETS_PARTITIONS]);
        cluster.topic(offsets.config("cleanup.policy", "compact"))
    }

    pub fn topic(mut self, topic: Topic) -> Self {
        self.add_topic(topic);
        self
    }

    pub fn group(mut self, group: Group) -> Self {
        self.add_group(group);
        self
    }

    pub fn groups(self, groups: impl IntoIterator<Item = Group>) -> Self {
        groups.into_iter().fold(self, Self::group)
    }

    pub fn listener(self, listener: Listener) -> Self {
        self.each_broker(|broker| broker.listener = listener.clone())
    }

    pub fn profile(self, profile: Profile) -> Self {
        self.each_broker(|broker| broker.profile = profile.clone())
    }

    pub fn each_broker(mut self, change: impl FnMut(&mut Broker)) -> Self {
        self.brokers.values_mut().for_each(change);
        self
    }

    pub fn user(mut self, name: &str, password: &str) -> Self {
        self.passwords.insert(name.into(), password.into());
        self
    }

    /// Denies whatever no ACL allows. `allow`, `deny` and `super_user` imply it.
    pub fn with_authorizer(mut self) -> Self {
        self.authorizer.get_or_insert_default();
        self
    }

    pub fn allow(self, user: &str, operation: Operation, resource: Resource) -> Self {
        self.acl(Acl { user: user.into(), operation, resource, allow: true })
    }

    /// Lets a client without a login do this to these groups and topics.
    pub fn allow_anonymous(self, operation: Operation, groups: &[&str], topics: &[&str]) -> Self {
        let groups = groups.iter().map(|name| Resource::group(name));
        let resources = groups.chain(topics.iter().map(|name| Resource::topic(name)));
        resources
            .fold(self.with_authorizer(), |cluster, it| cluster.allow(ANONYMOUS, operation, it))
    }

    pub fn deny(self, user: &str, operation: Operation, resource: Resource) -> Self {
        self.acl(Acl { user: user.into(), operation, resource, allow: false })
    }

    fn acl(mut self, acl: Acl) -> Self {
        self.authorizer.get_or_insert_default().acls.push(acl);
        self
    }

    pub fn super_user(mut self, user: &str) -> Self {
        self.authorizer.get_or_insert_default().super_users.push(user.into());
        self
    }

    pub fn start(self) -> Sim {
        Sim::start(self)
    }

    pub fn add_topic(&mut self, mut topic: Topic) {
        let brokers: Vec<i32> = self.brokers.keys().copied().collect();
        for (index, partition) in topic.partitions.iter_mut().enumerate() {
            if partition.replicas.is_empty() {
                partition.replicas = brokers.clone();
                partition.replicas.rotate_left(index % brokers.len());
            }
            partition.leader = partition.replicas.first().copied();
        }
        self.topics_created += 1;
        topic.id = self.topics_created << 64;
        self.topics.insert(topic.name.clone(), topic);
    }

    pub fn add_group(&mut self, group: Group) {
        if let Some(broker) = group.pinned_to {
            let rival = self.groups.values().find(|other| {
                other.name != group.name
                    && other.pinned_to.is_some_and(|pinned| pinned != broker)
                    && self.offsets_partition(&other.name) == self.offsets_partition(&group.name)
            });
            if let Some(rival) = rival {
                panic!("{} and {} hash to one coordinator: rename one", group.name, rival.name);
            }
            self.move_coordinator(&group.name, broker);
        }
        self.groups.insert(group.name.clone(), group);
    }

    pub fn broker_mut(&mut self, id: i32) -> &mut Broker {
        self.brokers.get_mut(&id).expect("no such broker")
    }

    pub fn group_mut(&mut self, name: &str) -> &mut Group {
        self.groups.get_mut(name).expect("no such group")
    }

    pub fn partition_mut(&mut self, topic: &str, index: usize) -> &mut Partition {
        &mut self.topics.get_mut(topic).expect("no such topic").partitions[index]
    }

    pub fn partition(&self, topic: &str, index: i32) -> Option<&Partition> {
        self.topics.get(topic)?.partitions.get(usize::try_from(index).ok()?)
    }

    /// The partition of the offsets topic whose leader coordinates this group.
    pub fn offsets_partition_mut(&mut self, group: &str) -> &mut Partition {
        self.partition_mut(OFFSETS_TOPIC, self.offsets_partition(group))
    }

    pub fn move_coordinator(&mut self, group: &str, broker: i32) {
        self.offsets_partition_mut(group).elect(Some(broker));
    }

    pub fn coordinator(&self, group: &str) -> Option<i32> {
        self.topics.get(OFFSETS_TOPIC)?.partitions[self.offsets_partition(group)].leader
    }

    /// Moves a group's coordinator, and tells every broker but the new one. Until [`Self::settle_elections`], nobody
    /// lists or serves the groups of that partition, and ListGroups gives no error.
    pub fn begin_election(&mut self, group: &str, heir: i32) {
        self.withhold_elections_from(heir);
        self.move_coordinator(group, heir);
    }

    /// From now on this broker keeps its view of who leads the offsets topic, and acts on it.
    pub fn withhold_elections_from(&mut self, broker: i32) {
        let partitions = self.topics[OFFSETS_TOPIC].partitions.iter();
        let view = partitions.map(|partition| (partition.leader, partition.leader_epoch)).collect();
        self.stale_views.entry(broker).or_insert(view);
    }

    /// Every broker's metadata names the group's coordinator, but that one neither lists nor serves it yet.
    pub fn delay_loading(&mut self, group: &str) {
        self.unloaded.insert(self.offsets_partition(group));
    }

    pub fn settle_elections(&mut self) {
        self.stale_views.clear();
        self.unloaded.clear();
    }

    /// The leader and epoch of a partition in one broker's metadata.
    pub fn leader_seen_by(&self, broker: i32, topic: &str, index: usize) -> (Option<i32>, i32) {
        let partition = &self.topics[topic].partitions[index];
        let stale = self.stale_views.get(&broker).filter(|_| topic == OFFSETS_TOPIC);
        stale.map_or((partition.leader, partition.leader_epoch), |view| view[index])
    }

    pub fn coordinator_seen_by(&self, broker: i32, group: &str) -> Option<i32> {
        self.topics.get(OFFSETS_TOPIC)?;
        self.leader_seen_by(broker, OFFSETS_TOPIC, self.offsets_partition(group)).0
    }

    /// Whether this broker lists the group and answers for it.
    pub fn serves(&self, broker: i32, group: &str) -> bool {
        self.coordinator_seen_by(broker, group) == Some(broker)
            && !self.unloaded.contains(&self.offsets_partition(group))
    }

    /// Drops a broker from the metadata and hands what it led to a live replica, if there is one.
    pub fn fence(&mut self, broker: i32) {
        self.broker_mut(broker).fenced = true;
        for partition in self.topics.values_mut().flat_map(|topic| &mut topic.partitions) {
            if partition.leader == Some(broker) {
                let heir = partition.replicas.iter().copied().find(|id| !self.brokers[id].fenced);
                partition.elect(heir);
            }
        }
    }

    /// Lets a broker back in, to lead those of its partitions that went offline.
    pub fn unfence(&mut self, broker: i32) {
        self.broker_mut(broker).fenced = false;
        for partition in self.topics.values_mut().flat_map(|topic| &mut topic.partitions) {
            if partition.leader.is_none() && partition.replicas.contains(&broker) {
                partition.elect(Some(broker));
            }
        }
    }

    fn offsets_partition(&self, group: &str) -> usize {
        (kafka_partition(group) + self.placement_shift) % OFFSETS_PARTITIONS
    }

    pub fn live_brokers(&self) -> impl Iterator<Item = &Broker> {
        self.brokers.values().filter(|broker| !broker.fenced)
    }
}

/// Kafka's rule: the absolute value of Java's `String.hashCode`, modulo the partition count.
fn kafka_partition(group: &str) -> usize {
    let hash = group.encode_utf16().fold(0i32, |h, c| h.wrapping_mul(31).wrapping_add(c.into()));
    usize::try_from(hash.checked_abs().unwrap_or(0)).unwrap() % OFFSETS_PARTITIONS
}
