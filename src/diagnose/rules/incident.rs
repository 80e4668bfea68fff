//! The failures that affected the result, and the groups and topics that each one affected.

use std::collections::{BTreeMap, BTreeSet};

use super::wording::partition;
use crate::analysis::coverage::gaps;
use crate::analysis::{Analysis, Coverage, GroupReport, PartitionReport};
use crate::model::{
    Address, ConnectionRecord, Failure, FailureId, ListenerProbe, Snapshot, listed,
};

/// A failure that a retry did not fix.
pub(super) struct Incident<'a> {
    pub id: FailureId,
    pub failure: &'a Failure,
    pub cost: Cost<'a>,
}

#[derive(Default)]
pub(super) struct Cost<'a> {
    /// A broker's groups could not be listed.
    pub listing: bool,
    pub groups: BTreeSet<&'a str>,
    /// A topic has no partitions here if it is missing as a whole.
    pub topics: BTreeMap<&'a str, BTreeSet<i32>>,
}

impl<'a> Cost<'a> {
    pub fn add_row(&mut self, group: Option<&'a str>, row: &PartitionReport<'a>) {
        self.groups.extend(group);
        self.topics.entry(row.topic).or_default().insert(row.partition);
    }

    pub fn add(&mut self, other: &Self) {
        self.listing |= other.listing;
        self.groups.extend(&other.groups);
        for (topic, numbers) in &other.topics {
            self.topics.entry(topic).or_default().extend(numbers);
        }
    }

    pub fn is_nothing(&self) -> bool {
        !self.listing && self.groups.is_empty() && self.topics.is_empty()
    }

    /// `orders-0, orders-1 and payments`.
    pub fn partitions(&self) -> String {
        listed(self.topics.iter().flat_map(|(topic, numbers)| {
            let whole = numbers.is_empty().then(|| topic.to_string());
            let each = numbers.iter().map(move |&number| partition(topic, number).to_string());
            whole.into_iter().chain(each)
        }))
    }
}

pub(super) fn gather(analysis: &Analysis) -> Vec<Incident<'_>> {
    let snapshot = &analysis.snapshot;
    let mut costs: BTreeMap<FailureId, Cost<'_>> = BTreeMap::new();
    let unanswered =
        snapshot.bootstrap.iter().filter_map(|(_, answer)| answer.as_ref().err().copied());
    let unreached = snapshot.brokers().iter().filter_map(|broker| broker.contact?.err());
    for failure in unanswered.chain(unreached) {
        costs.entry(failure).or_default();
    }
    for failure in snapshot.brokers().iter().filter_map(|broker| broker.listing?.err()) {
        costs.entry(failure).or_default().listing = true;
    }
    for topic in snapshot.query.topics.iter().filter_map(|name| snapshot.topic_named(name)) {
        // Without a cluster nothing was asked of a topic, and the bootstrap address has its own failure.
        if let (Err(failure), Some(_)) = (topic.partition_count, &snapshot.cluster) {
            costs.entry(failure).or_default().topics.entry(&topic.name).or_default();
        }
    }
    for (group, row) in unanswered_rows(analysis) {
        if let Some(failure) = row.failure {
            costs.entry(failure).or_default().add_row(group, &row);
        }
    }
    for group in incomplete_groups(analysis) {
        for (failure, topic) in gaps(snapshot, group.group) {
            let cost = costs.entry(failure).or_default();
            cost.groups.insert(group.name());
            if let Some(topic) = topic {
                cost.topics.entry(&snapshot.topic(topic).name).or_default();
            }
        }
    }
    let incident = |(id, cost)| Incident { id, failure: &snapshot.failures[id], cost };
    costs.into_iter().map(incident).collect()
}

/// The rows that could not be read, each with its group unless it is an offset that the user gave.
pub(super) fn unanswered_rows(
    analysis: &Analysis,
) -> impl Iterator<Item = (Option<&str>, PartitionReport<'_>)> {
    let of_groups = incomplete_groups(analysis)
        .flat_map(|group| group.partitions().map(move |row| (Some(group.name()), row)));
    let given = super::given_offsets(analysis).map(|row| (None, row));
    of_groups.chain(given).filter(|(_, row)| !row.status.is_answer())
}

fn incomplete_groups(analysis: &Analysis) -> impl Iterator<Item = GroupReport<'_>> {
    analysis.groups().filter(|group| group.coverage() >= Coverage::Partial)
}

impl Incident<'_> {
    /// The connection that failed, or else the last one to that endpoint.
    pub fn record<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s ConnectionRecord> {
        let address = &self.failure.endpoint.address;
        let same_address = snapshot.connections.iter().filter(|it| it.endpoint.address == *address);
        // Connections that waited for another's login share its failure, and got less far.
        same_address.max_by_key(|record| {
            let is_ours = record.failure == Some(self.id);
            (is_ours, is_ours && record.time_of(self.failure.phase).is_some())
        })
    }

    pub fn probe<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s ListenerProbe> {
        snapshot.probes.iter().find(|probe| probe.address == self.failure.endpoint.address)
    }
}

/// The bootstrap address that led to the cluster, or else the first.
pub(super) fn working_bootstrap(snapshot: &Snapshot) -> Option<&Address> {
    let id = snapshot.cluster.as_ref().map(|cluster| &cluster.id);
    let leads_elsewhere = |address: &Address| {
        let mut answers = snapshot.bootstrap.iter().filter(|(own, _)| own == address).peekable();
        answers.peek().is_some() && answers.all(|(_, answer)| answer.as_ref().ok() != id)
    };
    let reached = snapshot.connections.iter().find(|record| {
        record.endpoint.broker.is_none()
            && record.failure.is_none()
            && !leads_elsewhere(&record.endpoint.address)
    });
    reached.map(|record| &record.endpoint.address).or(snapshot.client.bootstrap.first())
}
