//! When the groups whose offsets can expire last committed, for `doctor --read-batches`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::commit_log::{Visitor, partition_of};
use super::group_table::{GroupDraft, GroupId};
use super::round::Round;
use crate::model::{BrokerId, Cause, CommitTime, CommitTimes, Expiry, Observed, Position, Written};
use crate::wire::offsets_record::OffsetsRecord;

/// Each holds a page in memory.
const SCANS_AT_ONCE: usize = 4;

/// The groups of one partition, by name.
#[derive(Default)]
struct Latest(RefCell<BTreeMap<String, (GroupId, CommitTimes)>>);

impl Visitor for Latest {
    fn wants(&self, group: &str) -> bool {
        self.0.borrow().contains_key(group)
    }

    /// A commit in an open transaction counts too, as Kafka lets nothing expire under one.
    fn visit(&self, group: &str, record: OffsetsRecord, _: Written) {
        let mut groups = self.0.borrow_mut();
        let Some((_, times)) = groups.get_mut(group) else { return };
        match record {
            OffsetsRecord::StateChanged(time) => times.state_since = time,
            OffsetsRecord::Commit(record) => {
                let topic = times.latest.entry(record.topic).or_default();
                match record.commit {
                    Some(commit) => {
                        let time = CommitTime { at: record.time, expires: commit.expires };
                        topic.insert(record.partition, time)
                    }
                    None => topic.remove(&record.partition),
                };
            }
        }
    }
}

impl Round<'_> {
    pub(super) async fn read_commit_times(&self) {
        if !self.query.needs_commit_times() {
            return;
        }
        let exposed = self.groups_exposed_to_expiry();
        if !exposed.is_empty() {
            let known = self.topics.borrow().count();
            self.read_times_of(exposed).await;
            // The offsets topic is no part of the result, and its rights must not be judged as a consumer's.
            self.topics.borrow_mut().keep_first(known);
        }
    }

    async fn read_times_of(&self, exposed: Vec<(GroupId, BrokerId, Expiry)>) {
        let count = match self.offsets_partition_count().await {
            Ok(count) => count,
            Err(failure) => {
                let mut groups = self.groups.borrow_mut();
                return exposed
                    .iter()
                    .for_each(|&(id, ..)| groups[id].commit_times = Some(Box::new(Err(failure))));
            }
        };
        let mut retentions =
            BTreeMap::from_iter(exposed.iter().map(|&(_, broker, _)| (broker, None)));
        let lookups = retentions.iter_mut().map(async |(&broker, retention)| {
            *retention = Some(self.offsets_retention(broker).await);
        });
        join_all(lookups).await;

        let mut partitions = BTreeMap::<_, Latest>::new();
        for (id, broker, expiry) in exposed {
            let name = self.groups.borrow()[id].name.clone();
            let retention = retentions.get(&broker).copied().flatten();
            let (retention, retention_failure) =
                (retention.and_then(Result::ok), retention.and_then(Result::err));
            let times = CommitTimes { retention, retention_failure, expiry, ..Default::default() };
            let groups = partitions.entry(partition_of(&name, count)).or_default();
            groups.0.get_mut().insert(name, (id, times));
        }
        let scans = stream::iter(partitions).for_each_concurrent(
            SCANS_AT_ONCE,
            async |(number, latest)| {
                let outcome = self.scan_whole(number, &latest).await;
                for (id, times) in latest.0.into_inner().into_values() {
                    self.groups.borrow_mut()[id].commit_times =
                        Some(Box::new(outcome.map(|()| times)));
                }
            },
        );
        scans.await;
    }

    fn groups_exposed_to_expiry(&self) -> Vec<(GroupId, BrokerId, Expiry)> {
        let (journal, brokers) = (self.context.journal(), self.client.brokers());
        let exposure = |group: &GroupDraft| {
            let (broker, description) = (group.coordinator?, group.description.as_ref()?.ok()?);
            let address = brokers.get(&broker)?;
            let mut records =
                journal.connections.iter().filter(|one| one.endpoint.address == *address);
            let expiry = Expiry::of(records.find_map(|record| record.versions.as_ref())?);
            let is_exposed = group.committed().iter().any(|row| {
                matches!(row.position, Position::Committed(_))
                    && expiry.reaches(description, row.topic)
            });
            is_exposed.then_some((broker, expiry))
        };
        let mut groups = self.groups.borrow_mut();
        let exposed = groups
            .iter_mut()
            .map(|(id, group)| exposure(group).map(|(broker, expiry)| (id, broker, expiry)));
        exposed.flatten().collect()
    }

    /// What was skipped may have been a later commit, so only a whole scan counts.
    async fn scan_whole(&self, number: i32, latest: &Latest) -> Observed<()> {
        let scan = self.scan(number, None, latest).await;
        let undecoded = scan.reasons.into_iter().next().map(Cause::malformed);
        scan.failure.or(undecoded.map(|cause| self.client.fail_locally(cause))).map_or(Ok(()), Err)
    }
}
