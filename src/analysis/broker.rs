//! The brokers, as a round found them.

use std::collections::BTreeMap;

use super::{Analysis, likely_release};
use crate::model::{Address, Broker, BrokerId, Cause, Failure, Snapshot};

#[derive(Clone, Copy, Default)]
pub(crate) struct BrokerReport<'a> {
    pub id: BrokerId,
    pub address: Option<&'a Address>,
    pub state: BrokerState<'a>,
    pub release: Option<&'static str>,
    /// How many of the selected groups it coordinates; `None` if it failed to list them.
    pub groups: Option<usize>,
    /// How many of their partitions it leads.
    pub partitions: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum BrokerState<'a> {
    Answering,
    Failing(&'a Cause),
    /// It holds replicas, and the cluster does not count it as live.
    Absent,
    #[default]
    NotAsked,
}

impl Analysis {
    /// By id, with those that are absent.
    pub(crate) fn broker_reports(&self) -> impl Iterator<Item = BrokerReport<'_>> {
        let snapshot = &self.snapshot;
        let absent = snapshot.cluster.iter().flat_map(|cluster| &cluster.absent_brokers);
        let blank = BrokerReport { groups: Some(0), ..BrokerReport::default() };
        let absent = absent.map(|&id| BrokerReport { id, state: BrokerState::Absent, ..blank });
        let live = snapshot.brokers().iter().map(|broker| BrokerReport::of(snapshot, broker));
        let mut all = BTreeMap::from_iter(live.chain(absent).map(|broker| (broker.id, broker)));

        for (broker, record) in snapshot.broker_connections() {
            let release = record.versions.as_ref().map(likely_release);
            all.entry(broker.id).and_modify(|broker| broker.release = release);
        }
        for id in snapshot.groups.iter().filter_map(|group| group.coordinator) {
            all.entry(id).and_modify(|broker| broker.groups = broker.groups.map(|count| count + 1));
        }
        for partition in snapshot.topics.iter().flat_map(|topic| &topic.partitions) {
            if let Some(broker) = partition.placement.and_then(|placed| all.get_mut(&placed.leader))
            {
                broker.partitions += 1;
                if let (BrokerState::NotAsked, Ok(_)) = (broker.state, partition.log) {
                    broker.state = BrokerState::Answering;
                }
            }
        }
        all.into_values()
    }
}

impl<'a> BrokerReport<'a> {
    fn of(snapshot: &'a Snapshot, broker: &'a Broker) -> Self {
        // A denial is an answer; only silence or a broken connection counts against the broker.
        let is_its_fault = |failure: &&Failure| {
            failure.endpoint.broker == Some(broker.id) && failure.code().is_none()
        };
        let logs = snapshot.topics.iter().flat_map(|topic| &topic.partitions);
        let commits = snapshot.groups.iter().filter_map(|group| group.commits.failure());
        let failures = logs.filter_map(|partition| partition.log.err()).chain(commits);
        let listing_failure = broker.listing.and_then(Result::err).map(|id| &snapshot.failures[id]);
        let failure = listing_failure
            .or_else(|| failures.map(|id| &snapshot.failures[id]).find(is_its_fault));
        Self {
            id: broker.id,
            address: Some(&broker.address),
            state: match (failure, broker.listing) {
                (Some(failure), _) => BrokerState::Failing(&failure.cause),
                (None, Some(_)) => BrokerState::Answering,
                (None, None) => BrokerState::NotAsked,
            },
            groups: listing_failure.is_none().then_some(0),
            ..Self::default()
        }
    }
}
