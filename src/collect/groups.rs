//! Reading groups from their coordinators.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};

use super::group_table::{GroupId, SecondRead};
use super::round::Round;
use crate::client::{Failed, Routed, Sharded, drive};
use crate::model::{Answer, BrokerId, Cause, Extent, FailureId};

/// A broker too old to batch gets a request per group, this many at a time.
const REQUESTS_IN_FLIGHT: usize = 512;
/// In bytes, in Kafka's protocol.
pub(super) const LONGEST_STRING: usize = 32_767;

/// The two halves of a group fail, and are retried, each on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Commits,
    Description,
}

impl Round<'_> {
    pub(super) async fn read_groups(&self) {
        let listed = async {
            if self.query.needs_listing() {
                self.read_listed_groups().await;
                Box::pin(self.read_vanished_groups()).await;
            }
        };
        tokio::join!(listed, self.read_by_name(self.query.groups.iter()));
    }

    /// Only its coordinator can tell whether a group that left the lists is gone, or just out of sight.
    async fn read_vanished_groups(&self) {
        self.read_by_name(self.query.earlier_groups.difference(&self.query.groups)).await;
    }

    async fn read_by_name(&self, names: impl Iterator<Item = &String>) {
        let mut ids =
            Vec::from_iter(names.filter_map(|name| self.groups.borrow_mut().add(name).ok()));
        ids.retain(|&id| !self.refuse_if_too_long(id));
        let wants_description = self.query.extent != Extent::Offsets;
        for &id in ids.iter().filter(|_| !wants_description) {
            self.groups.borrow_mut()[id].description = Some(Answer::NotAsked);
        }
        if ids.is_empty() || !self.offsets_topic_is_absent().await {
            return self.read_from_coordinators(&ids).await;
        }
        for id in ids {
            let draft = &mut self.groups.borrow_mut()[id];
            if wants_description {
                draft.set_unknown();
            }
            draft.commits = Some(Answer::Ok(Vec::new()));
        }
    }

    /// Such a name would fail every request that held it.
    fn refuse_if_too_long(&self, id: GroupId) -> bool {
        let draft = &mut self.groups.borrow_mut()[id];
        let bytes = draft.name.len();
        if bytes > LONGEST_STRING {
            let failure = self.client.fail_locally(Cause::GroupNameTooLong { bytes });
            (draft.commits, draft.description) =
                (Some(Answer::Failed(failure)), Some(Answer::Failed(failure)));
        }
        bytes > LONGEST_STRING
    }

    /// Reads the commits of each group, and its description unless that is known.
    pub(super) async fn read_from_coordinators(&self, ids: &[GroupId]) {
        let undescribed = ids.iter().filter(|&&id| self.groups.borrow()[id].description.is_none());
        let parts = ids
            .iter()
            .map(|&id| (id, Part::Commits))
            .chain(undescribed.map(|&id| (id, Part::Description)));
        drive(self.context, &Coordinators(self), parts.collect()).await;
    }
}

struct Coordinators<'a>(&'a Round<'a>);

impl Sharded for Coordinators<'_> {
    type Item = (GroupId, Part);

    async fn route(&self, items: Vec<Self::Item>, afresh: bool) -> Routed<Self::Item> {
        let coordinator = |id: GroupId| self.0.groups.borrow()[id].coordinator;
        let mut unrouted: Vec<_> = items
            .iter()
            .map(|&(id, _)| id)
            .filter(|&id| afresh || coordinator(id).is_none())
            .collect();
        unrouted.sort_unstable();
        unrouted.dedup();
        let failed: HashMap<_, _> = self.0.find_coordinators(&unrouted).await.into_iter().collect();
        let route = |id| {
            failed
                .get(&id)
                .map_or_else(|| Ok(coordinator(id).unwrap_or(-1)), |&failure| Err(failure))
        };
        items.into_iter().map(|item| (item, route(item.0))).collect()
    }

    async fn ask(&self, broker: BrokerId, items: Vec<Self::Item>) -> Failed<Self::Item> {
        let round = self.0;
        let connection = match round.client.broker(broker).await {
            Ok(connection) => connection,
            Err(failure) => return items.into_iter().map(|item| (item, failure)).collect(),
        };
        let needing = |part| {
            items.iter().filter(|item| item.1 == part).map(|item| item.0).collect::<Vec<_>>()
        };
        let (to_fetch, to_describe) = (needing(Part::Commits), needing(Part::Description));
        let is_share = |id: GroupId| round.groups.borrow()[id].is_share();
        let were_share: Vec<_> = to_describe.iter().map(|&id| is_share(id)).collect();

        // Commits go first, so that a describe that hangs does not hold them up.
        let (mut unfetched, undescribed) = tokio::join!(
            biased;
            round.fetch_commits(&connection, &to_fetch),
            round.describe(&connection, &to_describe),
        );
        let changed = to_describe
            .iter()
            .zip(were_share)
            .filter(|&(&id, was_share)| is_share(id) != was_share);
        let changed: Vec<_> = changed.map(|(&id, _)| id).collect();
        unfetched.retain(|(id, _)| !changed.contains(id));
        unfetched.extend(round.fetch_commits(&connection, &changed).await);

        let as_part = |part| move |(id, failure)| ((id, part), failure);
        unfetched
            .into_iter()
            .map(as_part(Part::Commits))
            .chain(undescribed.into_iter().map(as_part(Part::Description)))
            .collect()
    }

    fn give_up(&self, (id, part): Self::Item, failure: FailureId) {
        let draft = &mut self.0.groups.borrow_mut()[id];
        match part {
            Part::Commits if draft.second_read == SecondRead::Asked => {
                draft.second_read = SecondRead::Failed(failure)
            }
            Part::Commits => draft.commits = Some(Answer::Failed(failure)),
            Part::Description => draft.description = Some(Answer::Failed(failure)),
        }
    }
}

/// Sends bounded batches without waiting for replies, and gathers the items that failed.
pub(super) async fn in_batches<'a, T, Item, F: Future<Output = Failed<Item>>>(
    items: &'a [T],
    size: usize,
    send: impl Fn(&'a [T]) -> F,
) -> Failed<Item> {
    stream::iter(items.chunks(size)).map(send).buffer_unordered(REQUESTS_IN_FLIGHT).concat().await
}
