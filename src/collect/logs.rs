//! The start, end and last stable offset of each partition that a group reads, once however many read it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream};
use parking_lot::Mutex;

use super::leaders::{FromLeader, Job, Task, ask_each, read_ends};
use crate::client::{Client, Connection};
use crate::model::{Cause, ErrorCode, LastStable, LogOffsets, Name, Observed, Placement};
use crate::wire::configs::{DescribeConfigs, Resource};
use crate::wire::list_offsets::{EARLIEST, LATEST};

const MIN_ISR: &str = "min.insync.replicas";

pub(crate) struct LogJob {
    /// False if that is known to be denied.
    pub may_read_configs: bool,
    /// A log end at which no transaction was open in the round before.
    pub stable_end: Option<i64>,
    /// What this step has read.
    pub offsets: Option<LogOffsets>,
}

pub(super) fn read(
    client: &Client,
    jobs: Vec<Job<LogJob>>,
    with_rights: bool,
) -> impl Stream<Item = FromLeader<LogJob>> + Send {
    ask_each(client, ReadLogs::default(), jobs, with_rights)
}

#[derive(Default)]
struct ReadLogs {
    /// Each topic's setting is asked for once. `None` if it could not be read.
    min_isrs: Mutex<BTreeMap<Name, Option<u16>>>,
}

impl Task for ReadLogs {
    type State = LogJob;

    fn run<'a>(&'a self, leader: &'a Connection, jobs: &'a mut [Job<LogJob>]) -> BoxFuture<'a, ()> {
        async move {
            read_offsets(leader, jobs).await;
            self.explain_stalled_leaders(leader, jobs).await;
        }
        .boxed()
    }
}

async fn read_offsets(leader: &Connection, jobs: &mut [Job<LogJob>]) {
    // A start that was read before a commit is what proves that commit behind it, so it is never replaced.
    let known_start = |job: &Job<LogJob>| job.target.log.or(job.state.offsets).map(|log| log.start);
    let lookups = |jobs: &[Job<LogJob>], time, is_wanted: &dyn Fn(&Job<LogJob>) -> bool| {
        jobs.iter().filter(|job| is_wanted(job)).map(|job| job.target.lookup(time)).collect()
    };
    let starts =
        read_ends(leader, lookups(jobs, EARLIEST, &|job| known_start(job).is_none()), false);
    let ends = read_ends(leader, lookups(jobs, LATEST, &|_| true), false);
    let stables =
        read_ends(leader, lookups(jobs, LATEST, &|job| job.state.stable_end.is_none()), true);
    // In this order, a last stable offset below the end cannot be an effect of records that arrived in between.
    let (starts, ends, stables) = tokio::join!(biased; starts, ends, stables);
    let has_grown = |job: &Job<LogJob>, end: &Observed<i64>| {
        job.state.stable_end.is_some_and(|it| Ok(it) != *end)
    };
    let grown = jobs.iter().zip(&ends).filter(|(job, end)| has_grown(job, end));
    let grown = grown.map(|(job, _)| job.target.lookup(LATEST)).collect();
    let mut later_stables = read_ends(leader, grown, true).await.into_iter();
    let (mut starts, mut stables) = (starts.into_iter(), stables.into_iter());
    for (job, end) in jobs.iter_mut().zip(ends) {
        let start = known_start(job).map(Ok).or_else(|| starts.next());
        let stable = match job.state.stable_end {
            None => stables.next(),
            Some(_) if has_grown(job, &end) => later_stables.next(),
            Some(unchanged) => Some(Ok(unchanged)),
        };
        let (Some(start), Some(stable)) = (start, stable) else { continue };
        job.failure = match (start, end) {
            (Err(failure), _) | (_, Err(failure)) => Some(failure),
            (Ok(start), Ok(end)) if end < start => {
                Some(leader.fail(None, Cause::malformed("a log ends before its start")))
            }
            (Ok(start), Ok(end)) => {
                let last_stable = match stable {
                    Ok(stable) => LastStable::At(stable.clamp(start, end)),
                    Err(failure) => LastStable::Failed { failure },
                };
                job.state.offsets = Some(LogOffsets { start, end, last_stable });
                // The lag stands without it, but an open transaction would go unseen.
                stable.err()
            }
        };
    }
}

impl ReadLogs {
    /// Tells a partition with too few in-sync replicas from one whose new leader only needs a moment.
    ///
    /// A new leader answers OFFSET_NOT_AVAILABLE until its high watermark reaches the end of the log that it took
    /// over. From Kafka 3.7 that stands still under `min.insync.replicas`, until a replica is back.
    async fn explain_stalled_leaders(&self, leader: &Connection, jobs: &mut [Job<LogJob>]) {
        let suspects = Vec::from_iter(jobs.iter_mut().filter(|job| {
            let Placement { in_sync, replicas, .. } = job.target.route.placement;
            in_sync < replicas
                && job
                    .failure
                    .is_some_and(|it| leader.context.has_code(it, ErrorCode::OFFSET_NOT_AVAILABLE))
        }));
        let readable = suspects.iter().filter(|job| job.state.may_read_configs);
        let topics = readable.map(|job| job.target.topic.clone()).collect();
        self.read_min_isrs(leader, topics).await;
        for job in suspects {
            let Placement { in_sync, replicas, .. } = job.target.route.placement;
            let min_isr = self.min_isrs.lock().get(&job.target.topic).copied().flatten();
            if min_isr.is_none_or(|min_isr| in_sync < min_isr) {
                let cause = Cause::UnderMinIsr { in_sync, replicas, min_isr };
                job.failure = job.failure.map(|failure| leader.context.blame(failure, cause));
            }
        }
    }

    async fn read_min_isrs(&self, leader: &Connection, topics: BTreeSet<Name>) {
        let names = Vec::from_iter(
            topics.into_iter().filter(|name| !self.min_isrs.lock().contains_key(name)),
        );
        if names.is_empty() {
            return;
        }
        let request = DescribeConfigs {
            resource: Resource::Topic,
            names: names.clone(),
            keys: vec![MIN_ISR],
        };
        // The finding says so where the setting is not known.
        let values = leader
            .ask_about(&names, request)
            .await
            .into_iter()
            .map(|it| it.ok()?.get(MIN_ISR)?.parse().ok());
        self.min_isrs.lock().extend(names.into_iter().zip(values));
    }
}
