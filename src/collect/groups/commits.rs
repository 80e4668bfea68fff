//! A group's committed offsets, or a share group's start offsets.

use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::update::{Commits, TopicCommits};
use crate::client::{Client, Connection, Origin};
use crate::collect::step::in_batches;
use crate::model::{
    Api, BrokerId, Cause, ErrorCode, Members, Name, Observed, Position, Query, Spout,
};
use crate::wire::ByName;
use crate::wire::offset_fetch::{
    BATCHED_FROM, Commit, CommitsRequest, GroupCommits, REQUIRE_STABLE_FROM,
};
use crate::wire::share_offsets::{ShareOffsetsRequest, SharePartition};

/// With 50 partitions to a group, a reply is then 1 MB.
const GROUPS_PER_REQUEST: usize = 1000;

/// Topics and partition numbers.
pub(crate) type PendingCommits = Observed<Vec<(String, i32)>>;

/// A partition's number, position, leader epoch and Storm spout.
type Fetched = (i32, Position, Option<i32>, Option<Spout>);

pub(super) fn groups_per_request(coordinator: &Connection, of_share_groups: bool) -> usize {
    if of_share_groups || coordinator.speaks(Api::OffsetFetch, BATCHED_FROM) {
        GROUPS_PER_REQUEST
    } else {
        1
    }
}

/// One request. The outcomes are in the order of the names.
pub(super) async fn fetch(
    coordinator: &Connection,
    query: &Query,
    names: &[Name],
    of_share_groups: bool,
) -> Vec<Observed<Commits>> {
    let groups = names.to_vec();
    let outcomes = match of_share_groups {
        true => coordinator
            .ask(ShareOffsetsRequest { groups })
            .await
            .map(|reply| of_each_group(query, names, reply, shared)),
        false => coordinator
            .ask(CommitsRequest { groups, require_stable: false })
            .await
            .map(|reply| of_each_group(query, names, reply, committed)),
    };
    outcomes.unwrap_or_else(|failure| names.iter().map(|_| Err(failure)).collect())
}

/// The partitions of each group on which an open transaction holds a commit. Kafka gives a consumer no position
/// there until that ends. It is not retried, since it only explains a stall, and the next round asks again.
pub(crate) async fn pending_commits(
    client: &Client,
    groups: BTreeMap<BrokerId, Vec<Name>>,
) -> Vec<(Name, PendingCommits)> {
    let ask = |(broker, names): (BrokerId, Vec<Name>)| async move {
        let outcomes = match &client.broker(broker).await {
            &Err(failure) => vec![Err(failure); names.len()],
            // An older broker makes no consumer wait.
            Ok(coordinator) if !coordinator.speaks(Api::OffsetFetch, REQUIRE_STABLE_FROM) => {
                Vec::new()
            }
            Ok(coordinator) => {
                let send = |names: Vec<Name>| async move {
                    let request = CommitsRequest { groups: names.clone(), require_stable: true };
                    let groups = coordinator.ask_about(&names, request).await;
                    groups.into_iter().map(|topics| topics.map(unstable)).collect()
                };
                in_batches(&names, groups_per_request(coordinator, false), send).await
            }
        };
        Vec::from_iter(names.into_iter().zip(outcomes))
    };
    join_all(groups.into_iter().map(ask)).await.concat()
}

fn unstable(topics: GroupCommits) -> Vec<(String, i32)> {
    let commits = topics.iter().flat_map(|(topic, all)| all.iter().map(move |it| (topic, it)));
    let pending =
        commits.filter(|(_, it)| ErrorCode(it.error_code) == ErrorCode::UNSTABLE_OFFSET_COMMIT);
    pending.map(|(topic, it)| (topic.to_string(), it.partition)).collect()
}

type Topics<T> = Vec<(Name, Vec<T>)>;

fn of_each_group<T>(
    query: &Query,
    names: &[Name],
    (groups, origin): (ByName<Topics<T>>, Origin<'_>),
    read: fn(T, Origin<'_>) -> Fetched,
) -> Vec<Observed<Commits>> {
    let selected = |topics: Topics<T>| {
        let mut by_name = BTreeMap::new();
        for (topic, partitions) in
            topics.into_iter().filter(|(topic, all)| !all.is_empty() && query.selects_topic(topic))
        {
            let commits = by_name.entry(topic.clone()).or_insert(TopicCommits {
                topic,
                positions: Vec::new(),
                notes: Vec::new(),
            });
            commits.positions.reserve_exact(partitions.len());
            for (partition, position, leader_epoch, spout) in
                partitions.into_iter().map(|it| read(it, origin))
            {
                commits.positions.push((partition, position));
                let leader_epoch = leader_epoch.filter(|_| query.needs.members == Members::Details);
                if position.offset().is_some() && (leader_epoch.is_some() || spout.is_some()) {
                    commits.notes.push((partition, leader_epoch, spout));
                }
            }
        }
        by_name.into_values().map(|commits| without_repeats(commits, origin)).collect()
    };
    origin.outcomes(names, groups).into_iter().map(|topics| topics.map(selected)).collect()
}

fn without_repeats(mut commits: TopicCommits, origin: Origin<'_>) -> TopicCommits {
    commits.positions.sort_unstable_by_key(|&(partition, _)| partition);
    commits.positions.dedup_by(|later, kept| {
        if later.0 == kept.0 && later.1 != kept.1 {
            kept.1 = Position::Failed(origin.contradicted());
        }
        later.0 == kept.0
    });
    commits.notes.sort_by_key(|note| note.0);
    commits.notes.dedup_by_key(|note| note.0);
    commits
}

fn committed(commit: Commit, origin: Origin<'_>) -> Fetched {
    let Commit { partition, offset, leader_epoch, spout, error_code } = commit;
    let position = match origin.check(error_code) {
        Err(failure) => Position::Failed(failure),
        Ok(()) if offset < 0 => Position::NoCommit,
        Ok(()) => Position::Committed(offset),
    };
    (partition, position, leader_epoch, spout.map(|it| *it))
}

fn shared(partition: SharePartition, origin: Origin<'_>) -> Fetched {
    let position = match (partition.error, partition.start, partition.lag) {
        (Some(cause), ..) => Position::Failed(origin.fail(cause)),
        (None, Some(start), Some(lag)) => Position::Shared { start, lag },
        // Records after the start offset may be done already, so end minus start would be a guess.
        (None, Some(offset), None) => {
            Position::Unconfirmed { offset, failure: origin.fail(Cause::NoShareLag) }
        }
        (None, None, _) => Position::Failed(origin.fail(Cause::NoShareLag)),
    };
    (partition.number, position, None, None)
}
