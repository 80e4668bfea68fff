//! A group's committed offsets, or a share group's start offsets.

use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::update::{Commits, TopicCommits};
use crate::client::{Client, Connection, Origin};
use crate::collect::step::in_batches;
use crate::model::{
    Api, BrokerId, Cause, ErrorCode, Members, Name, Observed, Position, Query, Spout,
};
use crate::wire::offset_fetch::{
    BATCHED_FROM, Commit, CommitsRequest, GroupCommits, REQUIRE_STABLE_FROM,
};
use crate::wire::share_offsets::{ShareOffsetsRequest, SharePartition};

/// With 50 partitions to a group, a reply is then 1 MB.
const GROUPS_PER_REQUEST: usize = 1000;

/// Topics and partition numbers.
pub(crate) type PendingCommits = Observed<Vec<(String, i32)>>;

/// One partition of a reply.
struct Fetched<'r> {
    partition: i32,
    position: Position,
    leader_epoch: Option<i32>,
    metadata: &'r [u8],
}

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
    if !of_share_groups {
        return offset_fetch(coordinator, names, false, |group, origin| {
            let topics = group
                .by_topic()
                .map(|(name, all)| (name, all.iter().map(move |it| committed(it, origin))));
            selected(query, topics, origin)
        })
        .await;
    }
    match coordinator.ask(ShareOffsetsRequest { groups: names.to_vec() }).await {
        Err(failure) => names.iter().map(|_| Err(failure)).collect(),
        Ok((groups, origin)) => {
            Vec::from_iter(origin.outcomes(names, groups).into_iter().map(|topics| {
                let topics = topics?;
                let topics = topics
                    .iter()
                    .map(|(name, all)| (name.as_str(), all.iter().map(|it| shared(it, origin))));
                Ok(selected(query, topics, origin))
            }))
        }
    }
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
                    offset_fetch(coordinator, &names, true, unstable).await
                };
                in_batches(&names, groups_per_request(coordinator, false), send).await
            }
        };
        Vec::from_iter(names.into_iter().zip(outcomes))
    };
    join_all(groups.into_iter().map(ask)).await.concat()
}

async fn offset_fetch<T>(
    coordinator: &Connection,
    names: &[Name],
    require_stable: bool,
    read: impl Fn(GroupCommits<'_>, Origin<'_>) -> T,
) -> Vec<Observed<T>> {
    match coordinator.ask(CommitsRequest { groups: names.to_vec(), require_stable }).await {
        Ok((reply, origin)) => {
            origin.outcomes(names, reply.map_groups(|group| read(group, origin)))
        }
        Err(failure) => names.iter().map(|_| Err(failure)).collect(),
    }
}

fn unstable(group: GroupCommits<'_>, _: Origin<'_>) -> Vec<(String, i32)> {
    let commits = group.by_topic().flat_map(|(topic, all)| all.iter().map(move |it| (topic, it)));
    let pending =
        commits.filter(|(_, it)| ErrorCode(it.error_code) == ErrorCode::UNSTABLE_OFFSET_COMMIT);
    pending.map(|(topic, it)| (topic.to_owned(), it.partition)).collect()
}

fn selected<'r>(
    query: &Query,
    topics: impl Iterator<Item = (&'r str, impl ExactSizeIterator<Item = Fetched<'r>>)>,
    origin: Origin<'_>,
) -> Commits {
    let mut by_name = BTreeMap::new();
    for (name, partitions) in
        topics.filter(|(name, all)| all.len() > 0 && query.selects_topic(name))
    {
        let empty =
            || TopicCommits { topic: name.into(), positions: Vec::new(), notes: Vec::new() };
        let commits = by_name.entry(name).or_insert_with(empty);
        commits.positions.reserve_exact(partitions.len());
        for Fetched { partition, position, leader_epoch, metadata } in partitions {
            commits.positions.push((partition, position));
            let leader_epoch = leader_epoch.filter(|_| query.needs.members == Members::Details);
            let spout = Spout::of_metadata(metadata);
            if position.offset().is_some() && (leader_epoch.is_some() || spout.is_some()) {
                commits.notes.push((partition, leader_epoch, spout));
            }
        }
    }
    by_name.into_values().map(|commits| without_repeats(commits, origin)).collect()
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

fn committed<'r>(commit: &Commit<'r>, origin: Origin<'_>) -> Fetched<'r> {
    let &Commit { partition, offset, leader_epoch, metadata, error_code } = commit;
    let position = match origin.check(error_code) {
        Err(failure) => Position::Failed(failure),
        Ok(()) if offset < 0 => Position::NoCommit,
        Ok(()) => Position::Committed(offset),
    };
    Fetched { partition, position, leader_epoch, metadata }
}

fn shared(partition: &SharePartition, origin: Origin<'_>) -> Fetched<'static> {
    let position = match (&partition.error, partition.start, partition.lag) {
        (Some(cause), ..) => Position::Failed(origin.fail(cause.clone())),
        (None, Some(start), Some(lag)) => Position::Shared { start, lag },
        // Records after the start offset may be done already, so end minus start would be a guess.
        (None, Some(offset), None) => {
            Position::Unconfirmed { offset, failure: origin.fail(Cause::NoShareLag) }
        }
        (None, None, _) => Position::Failed(origin.fail(Cause::NoShareLag)),
    };
    Fetched { partition: partition.number, position, leader_epoch: None, metadata: &[] }
}
