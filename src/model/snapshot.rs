//! Everything that one round learned.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::{
    Acl, AclList, Address, Answer, Api, ApiRanges, BrokerId, ClientProfile, ConnectionRecord,
    Endpoint, ErrorCode, FailureId, Failures, Group, ListenerProbe, ListingProof, MissingGroup,
    Observed, Query, SettingsFault, Topic, TopicId,
};

pub(crate) const OFFSETS_TOPIC: &str = "__consumer_offsets";

/// What one round of collection learned, failures included. [`analyse`](crate::analyse) makes a report of it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) taken_at: Timestamp,
    pub(crate) query: Query,
    pub(crate) client: ClientProfile,
    /// Why there are no usable settings, and so nothing else.
    pub(crate) settings_fault: Option<SettingsFault>,
    pub(crate) connections: Vec<ConnectionRecord>,
    pub(crate) probes: Vec<ListenerProbe>,
    /// The cluster id behind each bootstrap address that was asked, or why it gave none.
    pub(crate) bootstrap: Vec<(Address, Observed<Option<String>>)>,
    /// `None` if no bootstrap address answered, or if they lead to several clusters.
    pub(crate) cluster: Option<Cluster>,
    pub(crate) visibility: Visibility,
    /// Only to explain a denial, or for `access`.
    pub(crate) acls: Answer<AclList>,
    /// By name.
    pub(crate) groups: Vec<Group>,
    pub(crate) missing_groups: Vec<MissingGroup>,
    /// By name.
    pub(crate) topics: Vec<Topic>,
    /// Names to suggest in place of a missing group or topic.
    pub(crate) other_groups: Vec<String>,
    pub(crate) other_topics: Vec<String>,
    /// The slowest reply of each API.
    pub(crate) reply_times: BTreeMap<Api, Duration>,
    /// The longest pause that each broker imposed under a quota.
    pub(crate) throttles: Vec<(Endpoint, Duration)>,
    pub(crate) failures: Failures,
}

impl Snapshot {
    pub(crate) fn without_settings(fault: SettingsFault, taken_at: Timestamp) -> Self {
        Self {
            taken_at,
            query: Query::default(),
            client: ClientProfile::default(),
            settings_fault: Some(fault),
            connections: Vec::new(),
            probes: Vec::new(),
            bootstrap: Vec::new(),
            cluster: None,
            visibility: Visibility::default(),
            acls: Answer::NotAsked,
            groups: Vec::new(),
            missing_groups: Vec::new(),
            topics: Vec::new(),
            other_groups: Vec::new(),
            other_topics: Vec::new(),
            reply_times: BTreeMap::new(),
            throttles: Vec::new(),
            failures: Failures::default(),
        }
    }

    #[expect(
        clippy::indexing_slicing,
        reason = "the collector makes each id, and stored ones are checked on loading"
    )]
    pub(crate) fn topic(&self, id: TopicId) -> &Topic {
        &self.topics[id.index()]
    }

    pub(crate) fn topic_named(&self, name: &str) -> Option<&Topic> {
        self.topic_id(name).map(|id| self.topic(id))
    }

    /// Keeps only the groups that `query` selects. The error is a named group that was never asked for.
    pub(crate) fn narrow<'q>(&mut self, query: &'q Query) -> Result<(), &'q str> {
        let is_held = |name: &&String| {
            self.query.groups.contains(*name)
                || self.groups.iter().any(|group| group.name == **name)
        };
        if let Some(absent) = query.groups.iter().find(|name| !is_held(name)) {
            return Err(absent);
        }
        // A topic that was denied for a removed group may be hidden from the other groups too.
        if self.visibility.topics == Some(Ok(())) {
            self.visibility.topics =
                Some(self.denied_description().map_or(Ok(()), |(_, id)| Err(id)));
        }
        self.groups.retain(|group| query.selects_group(&group.name));
        self.missing_groups.retain(|group| query.selects_group(&group.name));
        if query.accepted.hidden_groups || !query.needs_listing() {
            self.visibility.groups = None;
            self.query.accepted.hidden_groups = true;
        }
        self.query.accepted.hidden_topics |= query.accepted.hidden_topics;
        if !query.groups.is_empty() {
            self.query.groups.clone_from(&query.groups);
        }
        Ok(())
    }

    /// A group that could not be described because it reads a topic that we may not describe.
    pub(crate) fn denied_description(&self) -> Option<(&Group, FailureId)> {
        self.groups.iter().find_map(|group| {
            let failure = group.description.failure()?;
            let code = self.failures[failure].code();
            (code == Some(ErrorCode::TOPIC_AUTHORIZATION_FAILED)).then_some((group, failure))
        })
    }

    pub(crate) fn topic_id(&self, name: &str) -> Option<TopicId> {
        self.topics.binary_search_by(|topic| topic.name.as_str().cmp(name)).ok().map(TopicId::at)
    }

    /// Each broker that was reached, with the last connection that got as far as its API versions.
    pub(crate) fn broker_connections(&self) -> impl Iterator<Item = (&Broker, &ConnectionRecord)> {
        self.brokers().iter().filter_map(|broker| {
            let reached = |record: &&ConnectionRecord| {
                record.endpoint.address == broker.address && record.versions.is_some()
            };
            Some((broker, self.connections.iter().rfind(reached)?))
        })
    }

    /// The API versions of each broker that was reached, or else of the bootstrap addresses.
    pub(crate) fn offered_versions(&self) -> BTreeMap<Endpoint, &ApiRanges> {
        let brokers = self.broker_connections().filter_map(|(broker, record)| {
            let endpoint = Endpoint { broker: Some(broker.id), address: broker.address.clone() };
            Some((endpoint, record.versions.as_ref()?))
        });
        let brokers = BTreeMap::from_iter(brokers);
        let records = self.connections.iter();
        let all = records.filter_map(|it| Some((it.endpoint.clone(), it.versions.as_ref()?)));
        if brokers.is_empty() { all.collect() } else { brokers }
    }

    /// The bootstrap addresses that answered, by their cluster id.
    pub(crate) fn bootstrap_clusters(&self) -> BTreeMap<&str, BTreeSet<&Address>> {
        let mut clusters: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
        for (address, answer) in &self.bootstrap {
            if let Ok(Some(id)) = answer {
                clusters.entry(id).or_default().insert(address);
            }
        }
        clusters
    }

    /// Where the bootstrap addresses lead to several clusters, all that was read is dropped, as it may be from the
    /// wrong one.
    pub(crate) fn drop_cluster_if_ambiguous(&mut self) {
        if self.bootstrap_clusters().len() > 1 {
            (self.cluster, self.visibility) = (None, Visibility::default());
            (self.groups, self.missing_groups, self.topics) = Default::default();
            (self.other_groups, self.other_topics) = Default::default();
        }
    }

    pub(crate) fn cluster_id(&self) -> Option<&str> {
        self.cluster.as_ref()?.id.as_deref()
    }

    pub(crate) fn brokers(&self) -> &[Broker] {
        self.cluster.as_ref().map_or(&[], |cluster| &cluster.brokers)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub id: Option<String>,
    /// By id.
    pub brokers: Vec<Broker>,
    /// Partitions of the offsets topic that have no leader. No broker lists their groups.
    pub leaderless_offsets_partitions: Vec<i32>,
    /// Brokers that hold replicas but are not among the cluster's live brokers.
    pub absent_brokers: Vec<BrokerId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Broker {
    pub id: BrokerId,
    pub address: Address,
    /// Whether it answered at its advertised address, if that was tested separately.
    pub contact: Option<Observed<()>>,
    /// Whether it listed its groups, where the query needs that.
    pub listing: Option<Observed<()>>,
}

/// Kafka leaves out what we may not describe, with no error. Each test is `None` where it was not needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Visibility {
    /// We may describe any group, or the cluster.
    pub groups: Option<Observed<()>>,
    /// We may describe any topic.
    pub topics: Option<Observed<()>>,
    /// Topics that groups read in earlier rounds and not in this one, and that Metadata showed not to be denied.
    pub topics_not_denied: BTreeSet<String>,
    /// An ACL on a topic that is denied to us although `*` is not, and that denial. Asked only after `*` is allowed.
    pub hiding_acl: Answer<Option<(Acl, FailureId)>>,
    /// We could see whether every partition of the offsets topic has a leader.
    pub offsets_topic_seen: bool,
    pub listing: ListingProof,
    /// Only beside [`ListingProof::Unrecorded`]: why groups may be missing from the brokers' lists.
    pub listing_doubt: Option<FailureId>,
    /// Named groups were not asked for, since the cluster has no offsets topic to hold any.
    pub offsets_topic_absent: bool,
}
