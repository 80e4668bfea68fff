//! Sending each job to its partition's leader, and finding that again when it moves.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};

use super::job::Job;
use crate::client::{Client, Connection, Failed, Sharded, drive};
use crate::collect::metadata::{self, TopicLayout};
use crate::collect::step::{Output, stream_of};
use crate::model::{BrokerId, FailureId, Name, Observed};

const PARTITIONS_PER_REQUEST: usize = 20_000;

/// What to do for all the partitions of one leader together.
pub(crate) trait Task: Send + Sync {
    type State: Send + Sync;

    /// It sets the failure of each job that is not finished. Those may be run again, at the same or another leader.
    fn run<'a>(
        &'a self,
        leader: &'a Connection,
        jobs: &'a mut [Job<Self::State>],
    ) -> BoxFuture<'a, ()>;
}

pub(crate) enum FromLeader<T> {
    /// Metadata was read again.
    Rerouted(Vec<(Name, Observed<TopicLayout>)>),
    /// They are finished, or have failed for good.
    Ended(Vec<Job<T>>),
}

/// The jobs as they end. `with_rights` is for any Metadata request.
pub(crate) fn ask_each<'a, T: Task + 'a>(
    client: &'a Client,
    task: T,
    mut jobs: Vec<Job<T::State>>,
    with_rights: bool,
) -> BoxStream<'a, FromLeader<T::State>> {
    jobs.sort_by(|a, b| {
        (&a.target.topic, a.target.partition).cmp(&(&b.target.topic, b.target.partition))
    });
    stream_of(move |out| async move {
        drive(client, &Leaders { client, task, with_rights, out }, jobs).await
    })
    .boxed()
}

/// The jobs once all have ended, in no order.
pub(crate) fn ask_all<'a, T: Task + 'a>(
    client: &'a Client,
    task: T,
    jobs: Vec<Job<T::State>>,
) -> BoxFuture<'a, Vec<Job<T::State>>> {
    let ended = ask_each(client, task, jobs, false).filter_map(|news| {
        ready(if let FromLeader::Ended(jobs) = news { Some(jobs) } else { None })
    });
    ended.concat().boxed()
}

struct Leaders<'a, T: Task> {
    client: &'a Client,
    task: T,
    with_rights: bool,
    out: Output<FromLeader<T::State>>,
}

impl<T: Task> Sharded for Leaders<'_, T> {
    type Item = Job<T::State>;

    fn route(
        &self,
        mut jobs: Vec<Self::Item>,
        afresh: bool,
    ) -> BoxFuture<'_, Vec<(Self::Item, Observed<BrokerId>)>> {
        let names =
            BTreeSet::from_iter(jobs.iter().filter(|_| afresh).map(|job| job.target.topic.clone()));
        let routes = metadata::read(self.client, names.into_iter().collect(), self.with_rights)
            .map(move |topics| {
                let topics = BTreeMap::from_iter(topics);
                for Job { target, .. } in &mut jobs {
                    match topics.get(&target.topic) {
                        Some(Ok(topic)) => {
                            target.route = topic.route(target.partition).unwrap_or(target.route)
                        }
                        Some(&Err(failure)) => target.route.leader = Err(failure),
                        None => {}
                    }
                }
                self.out.give(FromLeader::Rerouted(topics.into_iter().collect()));
                let leaders = Vec::from_iter(jobs.iter().map(|job| job.target.route.leader));
                jobs.into_iter().zip(leaders).collect()
            });
        routes.boxed()
    }

    fn ask(
        &self,
        leader: Arc<Connection>,
        mut jobs: Vec<Self::Item>,
    ) -> BoxFuture<'_, Failed<Self::Item>> {
        Box::pin(async move {
            jobs.iter_mut().for_each(|job| job.failure = None);
            let batches = Vec::from_iter(
                jobs.chunks_mut(PARTITIONS_PER_REQUEST).map(|batch| self.task.run(&leader, batch)),
            );
            join_all(batches).await;
            let failed = jobs.extract_if(.., |job| job.failure.is_some());
            let failed =
                failed.filter_map(|job| job.failure.map(|failure| (job, failure))).collect();
            self.out.give(FromLeader::Ended(jobs));
            failed
        })
    }

    fn give_up(&self, job: Self::Item, failure: FailureId) {
        self.out.give(FromLeader::Ended(vec![Job { failure: Some(failure), ..job }]));
    }
}
