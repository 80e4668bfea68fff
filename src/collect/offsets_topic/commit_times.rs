//! When the groups whose offsets can expire last committed, for `doctor --read-batches`.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use futures_util::{FutureExt, Stream, StreamExt, stream};

use super::scan::{OffsetsTopic, Visitor};
use crate::client::Client;
use crate::collect::configs::offsets_retention;
use crate::collect::step::{Output, stream_of};
use crate::model::{BrokerId, Cause, CommitTime, CommitTimes, Expiry, Name, Observed, Written};
use crate::wire::offsets_record::OffsetsRecord;

/// Each holds a page in memory.
const SCANS_AT_ONCE: usize = 4;

type Outcome = (Name, Observed<CommitTimes>);

/// Each group comes with its coordinator, and that one's rule of expiry.
pub(crate) fn read_commit_times(
    client: &Client,
    groups: Vec<(Name, BrokerId, Expiry)>,
) -> impl Stream<Item = Outcome> + Send {
    stream_of(move |out| async move {
        if groups.is_empty() {
            return;
        }
        let topic = match OffsetsTopic::find(client).await {
            Ok(topic) => topic,
            Err(failure) => {
                return groups.into_iter().for_each(|(name, ..)| out.give((name, Err(failure))));
            }
        };
        let brokers: BTreeSet<_> = groups.iter().map(|&(_, broker, _)| broker).collect();
        let retentions =
            brokers.into_iter().map(|id| offsets_retention(client, id).map(move |it| (id, it)));
        let retentions = BTreeMap::from_iter(join_all(retentions).await);
        let mut partitions = BTreeMap::<_, Latest>::new();
        for (name, broker, expiry) in groups {
            let retention = retentions.get(&broker).copied();
            let (retention, retention_failure) =
                (retention.and_then(Result::ok), retention.and_then(Result::err));
            let times = CommitTimes { retention, retention_failure, expiry, ..Default::default() };
            partitions.entry(topic.partition_of(&name)).or_default().0.insert(name, times);
        }
        let scans = partitions
            .into_iter()
            .map(|(number, latest)| scan_whole(client, &topic, number, latest, &out).boxed());
        stream::iter(Vec::from_iter(scans)).buffer_unordered(SCANS_AT_ONCE).collect::<()>().await;
    })
}

/// What was skipped may have been a later commit, so only a whole scan counts.
async fn scan_whole(
    client: &Client,
    topic: &OffsetsTopic<'_>,
    partition: i32,
    mut latest: Latest,
    out: &Output<Outcome>,
) {
    let names = BTreeSet::from_iter(latest.0.keys().cloned());
    let scan = topic.scan(partition, None, |name| names.contains(name), &mut latest).await;
    let undecoded = scan.reasons.into_iter().next().map(Cause::malformed);
    let failure = scan.failure.or(undecoded.map(|cause| client.fail_locally(cause)));
    latest.0.into_iter().for_each(|(name, times)| out.give((name, failure.map_or(Ok(times), Err))));
}

/// The groups of one partition.
#[derive(Default)]
struct Latest(BTreeMap<Name, CommitTimes>);

impl Visitor for Latest {
    /// A commit in an open transaction counts too, as Kafka lets nothing expire under one.
    fn visit(&mut self, group: &str, record: OffsetsRecord, _: Written) {
        let Some(times) = self.0.get_mut(group) else { return };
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
