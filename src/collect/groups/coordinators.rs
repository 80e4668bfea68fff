//! Sending each group's requests to its coordinator, and finding that again when it moves.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::commits;
use super::describe::{Described, describe};
use super::update::{Fact, GroupInfo, Membership, Update};
use crate::client::{Client, Connection, Failed, Sharded, drive};
use crate::collect::step::{Output, in_batches};
use crate::model::{Answer, Api, BrokerId, FailureId, GroupType, Name, Observed, Query, Retry};
use crate::wire::groups::FindCoordinators;

const GROUPS_PER_REQUEST: usize = 2000;

/// A group, and which of its two halves are still to be read. Each fails, and is retried, on its own.
pub(super) struct GroupJob {
    pub name: Name,
    group_type: Option<GroupType>,
    coordinator: Option<BrokerId>,
    needs_commits: bool,
    pub needs_members: bool,
    /// The failure of its latest attempt has been passed on already.
    reported: Option<FailureId>,
}

impl GroupJob {
    pub fn new(name: Name, info: &GroupInfo, needs_commits: bool, needs_members: bool) -> Self {
        let &GroupInfo { group_type, coordinator, .. } = info;
        Self { name, group_type, coordinator, needs_commits, needs_members, reported: None }
    }

    fn is_share(&self) -> bool {
        self.group_type == Some(GroupType::Share)
    }
}

pub(super) struct Coordinators<'a> {
    pub client: &'a Client,
    pub query: &'a Query,
    pub out: Output<Update>,
}

impl Coordinators<'_> {
    /// Announces a group. `members` is given if it need not be described.
    pub fn begin(
        &self,
        name: Name,
        info: GroupInfo,
        members: Option<Answer<Box<Membership>>>,
    ) -> GroupJob {
        let job = GroupJob::new(name, &info, self.query.needs.commits, members.is_none());
        self.give(&job, Fact::Found(info));
        members.into_iter().for_each(|members| self.give(&job, Fact::Members(members)));
        if !job.needs_commits {
            self.give(
                &job,
                Fact::Commits { of_share_group: job.is_share(), commits: Answer::NotAsked },
            );
        }
        job
    }

    pub fn read(&self, jobs: Vec<GroupJob>) -> BoxFuture<'_, ()> {
        drive(self.client, self, jobs).boxed()
    }

    pub fn give(&self, job: &GroupJob, fact: Fact) {
        self.out.give(Update::Group(job.name.clone(), fact));
    }

    /// Whatever it still needs cannot be read.
    pub fn fail(&self, job: &GroupJob, failure: FailureId) {
        if job.needs_commits {
            self.give(
                job,
                Fact::Commits { of_share_group: job.is_share(), commits: Answer::Failed(failure) },
            );
        }
        if job.needs_members {
            self.give(job, Fact::Members(Answer::Failed(failure)));
        }
    }

    /// Passes the commits on at once, and gives the failures.
    async fn read_commits(
        &self,
        coordinator: &Connection,
        groups: Vec<(Name, bool)>,
    ) -> HashMap<Name, FailureId> {
        let of_kind = |of_share_group| {
            let names = groups.iter().filter(|group| group.1 == of_share_group);
            let names = Vec::from_iter(names.map(|(name, _)| name.clone()));
            let size = commits::groups_per_request(coordinator, of_share_group);
            let send = move |names: Vec<Name>| async move {
                let outcomes =
                    commits::fetch(coordinator, self.query, &names, of_share_group).await;
                let failed = names.into_iter().zip(outcomes).filter_map(|(name, outcome)| {
                    let commits = outcome.map_or_else(Answer::Failed, Answer::Ok);
                    let failure = commits.failure();
                    self.out.give(Update::Group(
                        name.clone(),
                        Fact::Commits { of_share_group, commits },
                    ));
                    Some((name, failure?))
                });
                failed.collect()
            };
            async move { in_batches(&names, size, send).await }
        };
        let (consumers, shares) = tokio::join!(biased; of_kind(false), of_kind(true));
        consumers.into_iter().chain(shares).collect()
    }

    async fn read_both_halves(
        &self,
        coordinator: &Connection,
        mut jobs: Vec<GroupJob>,
    ) -> Failed<GroupJob> {
        let to_fetch = jobs.iter().filter(|job| job.needs_commits);
        let to_fetch = to_fetch.map(|job| (job.name.clone(), job.is_share())).collect();
        let to_describe = jobs.iter().filter(|job| job.needs_members);
        let to_describe = to_describe.map(|job| (job.name.clone(), job.group_type)).collect();
        // Commits go first, so that a describe that hangs does not hold them up.
        let (mut unfetched, mut described) = tokio::join!(biased; self.read_commits(coordinator, to_fetch), describe(coordinator, self.query, to_describe));

        let (mut undescribed, mut changed) = (HashMap::new(), Vec::new());
        for job in &mut jobs {
            match described.remove(&job.name) {
                Some(Described::As(group_type, members)) => {
                    let was_share = job.is_share();
                    job.group_type = Some(group_type);
                    self.give(job, Fact::Type(group_type));
                    self.give(job, Fact::Members(members.map_or_else(Answer::Failed, Answer::Ok)));
                    if was_share != job.is_share() && self.query.needs.commits {
                        unfetched.remove(&job.name);
                        changed.push((job.name.clone(), job.is_share()));
                    }
                }
                Some(Described::Failed(failure)) => {
                    self.give(job, Fact::Members(Answer::Failed(failure)));
                    undescribed.insert(job.name.clone(), failure);
                }
                Some(Described::NotFound) => self.give(job, Fact::NotKnown),
                None => {}
            }
        }
        unfetched.extend(self.read_commits(coordinator, changed).await);

        let retry = |failure: &FailureId| self.client.context.retry(*failure);
        let again = jobs.into_iter().filter_map(|job| {
            let [commits, members] = [&unfetched, &undescribed].map(|failures| {
                failures.get(&job.name).copied().filter(|it| retry(it) != Retry::Never)
            });
            let reported = commits.into_iter().chain(members).max_by_key(retry);
            let (needs_commits, needs_members) = (commits.is_some(), members.is_some());
            Some((GroupJob { needs_commits, needs_members, reported, ..job }, reported?))
        });
        again.collect()
    }
}

impl Sharded for Coordinators<'_> {
    type Item = GroupJob;

    fn route(
        &self,
        jobs: Vec<GroupJob>,
        afresh: bool,
    ) -> BoxFuture<'_, Vec<(GroupJob, Observed<BrokerId>)>> {
        let unrouted = jobs.iter().filter(|job| afresh || job.coordinator.is_none());
        let names = unrouted.map(|job| job.name.clone()).collect();
        let routes = find(self.client, names).map(move |found| {
            let route = |mut job: GroupJob| {
                let found = found.get(&job.name).copied();
                if let Some(Ok(broker)) = found {
                    job.coordinator = Some(broker);
                    self.give(&job, Fact::Coordinator(broker));
                }
                let route = found.or(job.coordinator.map(Ok))?;
                Some((job, route))
            };
            jobs.into_iter().filter_map(route).collect()
        });
        routes.boxed()
    }

    fn ask(&self, broker: Arc<Connection>, jobs: Vec<GroupJob>) -> BoxFuture<'_, Failed<GroupJob>> {
        async move { self.read_both_halves(&broker, jobs).await }.boxed()
    }

    fn give_up(&self, job: GroupJob, failure: FailureId) {
        if job.reported != Some(failure) {
            self.fail(&job, failure);
        }
    }
}

async fn find(client: &Client, names: Vec<Name>) -> HashMap<Name, Observed<BrokerId>> {
    if names.is_empty() {
        return HashMap::new();
    }
    let all = &names;
    let found = client.ask_any(|connection| async move {
        let is_batched = connection.speaks(Api::FindCoordinator, FindCoordinators::BATCHED_FROM);
        let connection = &connection;
        let send = |names: Vec<Name>| async move {
            connection.ask_about(&names, FindCoordinators(names.clone())).await
        };
        Ok(in_batches(all, if is_batched { GROUPS_PER_REQUEST } else { 1 }, send).await)
    });
    let found = found.await.unwrap_or_else(|failure| names.iter().map(|_| Err(failure)).collect());
    let ids = found.into_iter().map(|broker| {
        let broker = broker?;
        client.learn_brokers(std::slice::from_ref(&broker));
        Ok(broker.id)
    });
    names.into_iter().zip(ids).collect()
}
