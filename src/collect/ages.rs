//! The time of each group's first unread record, by ListOffsets alone.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use futures_util::future::join_all;

use super::age_memory::LogState;
use super::age_search::Search;
use super::leaders::{PartitionKey, Wanted};
use super::round::Round;
use super::topic_table::{AgesDraft, TopicDraft};
use crate::client::{Connection, Failed};
use crate::model::{Ages, Position, TopicConfigs};

/// A search takes about a dozen. This bounds one that a moving or lying log keeps open.
const MOST_ROUNDS: usize = 64;
/// A request can name a partition only once, so groups at different offsets in it take a request each.
const LOOKUPS_PER_ROUND: usize = 16;
/// How often what is left of a budget is shared out again, among the searches that want more.
const MOST_SHARINGS: usize = 4;

impl Round<'_> {
    pub(super) async fn read_ages(&self) {
        let wants = |topic: &TopicDraft| match self.query.ages {
            Ages::No => false,
            Ages::ForRetention => {
                topic.configs.as_ref().and_then(TopicConfigs::retention).is_some()
            }
            Ages::All => true,
        };
        let mut due = BTreeSet::new();
        {
            let mut topics = self.topics.borrow_mut();
            let wanted: BTreeSet<_> =
                topics.iter().filter(|(_, topic)| wants(topic)).map(|(id, _)| id).collect();
            for (_, topic) in topics.iter_mut().filter(|(id, _)| wanted.contains(id)) {
                self.recall_staircases(topic);
            }
            let groups = self.groups.borrow();
            let rows =
                groups.iter().filter(|_| !wanted.is_empty()).flat_map(|group| group.committed());
            for row in rows.filter(|row| wanted.contains(&row.topic)) {
                let (Position::Committed(offset) | Position::Shared { start: offset, lag: 1.. }) =
                    row.position
                else {
                    continue;
                };
                let Some(partition) = topics.partition_mut(row.topic, row.partition) else {
                    continue;
                };
                let unread = partition.log.read.and_then(|(log, _)| log.first_unread(offset));
                if unread.is_some_and(|offset| partition.log.ages_mut().offsets.insert(offset)) {
                    due.insert((row.topic, row.partition));
                }
            }
        }
        self.search_within_budget(due.into_iter().collect()).await;
    }

    fn recall_staircases(&self, topic: &mut TopicDraft) {
        let mut memory = self.age_memory.borrow_mut();
        memory.enter_cluster(self.client.cluster_id());
        let (now, may_have_gaps) = (self.taken_at.as_millisecond(), topic.may_have_gaps());
        for (number, partition) in topic.partitions.iter_mut() {
            let Some((offsets, _)) = partition.log.read else { continue };
            let leader_epoch = partition.leader_epoch();
            let log = LogState { topic_uuid: topic.uuid, leader_epoch, offsets };
            let recall = || memory.recall((&topic.name, number), log, now, may_have_gaps);
            partition.log.ages_mut().learned.get_or_insert_with(recall);
        }
    }

    /// Each open partition gets an equal share, so that a quick broker or a crowded partition cannot take it all.
    async fn search_within_budget(&self, mut open: Vec<PartitionKey>) {
        for _ in 0..MOST_SHARINGS {
            open.retain(|&key| {
                self.with_ages(key, |ages| ages.failure.is_none())
                    && !self.next_lookups(key).is_empty()
            });
            let Some(left) = self.lookups_left.get() else {
                return self.search_with(usize::MAX, open).await;
            };
            // Where there is not one for each, those that have waited longest come first.
            open.sort_by_cached_key(|&key| {
                self.with_ages(key, |ages| ages.learned.as_ref().map(|learned| learned.searched_in))
            });
            open.truncate(left);
            open.sort_unstable();
            let Some(share) = left.checked_div(open.len()) else { return };
            self.lookups_left.set(Some(left % open.len()));
            self.search_with(share, open.clone()).await;
            let unused =
                open.iter().map(|&key| self.with_ages(key, |ages| take(&mut ages.allowance)));
            let unused: usize = unused.sum();
            self.lookups_left.update(|left| left.map(|left| left + unused));
        }
    }

    async fn search_with(&self, allowance: usize, keys: Vec<PartitionKey>) {
        let round = self.age_memory.borrow().round;
        for &key in &keys {
            self.with_ages(key, |ages| {
                ages.allowance = allowance;
                ages.learned.iter_mut().for_each(|learned| learned.searched_in = round);
            });
        }
        self.ask_leaders(Wanted::Ages, keys).await;
    }

    fn with_ages<T: Default>(
        &self,
        key: PartitionKey,
        visit: impl FnOnce(&mut AgesDraft) -> T,
    ) -> T {
        let mut table = self.topics.borrow_mut();
        let partition = table.partition_mut(key.0, key.1);
        partition.map(|partition| visit(partition.log.ages_mut())).unwrap_or_default()
    }

    /// Searches all of these partitions of one leader together, a round trip at a time.
    pub(super) async fn search_ages(
        &self,
        connection: &Connection,
        keys: &[PartitionKey],
    ) -> Failed<PartitionKey> {
        let (mut open, mut failed) = (keys.to_vec(), Vec::new());
        for _ in 0..MOST_ROUNDS {
            let mut requests: [Vec<_>; LOOKUPS_PER_ROUND] = Default::default();
            open.retain(|&key| {
                let times = self.next_lookups(key);
                let count = self.with_ages(key, |ages| {
                    let count = times.len().min(LOOKUPS_PER_ROUND).min(ages.allowance);
                    ages.allowance -= count;
                    count
                });
                // The earliest times come first, and so do the groups that are furthest behind.
                for (request, &time) in requests.iter_mut().zip(&times).take(count) {
                    request.push((key, time));
                }
                count > 0
            });
            let requests = requests.iter().filter(|lookups| !lookups.is_empty());
            let lost = join_all(requests.map(|lookups| self.look_up_times(connection, lookups)))
                .await
                .concat();
            let lost: BTreeMap<_, _> = lost.into_iter().collect();
            open.retain(|key| !lost.contains_key(key));
            failed.extend(lost);
            if open.is_empty() {
                break;
            }
        }
        failed
    }

    fn next_lookups(&self, (topic, number): PartitionKey) -> BTreeSet<i64> {
        let table = self.topics.borrow();
        let ages = table.partition(topic, number).and_then(|it| it.log.ages.as_deref());
        let Some(AgesDraft { offsets, learned: Some(learned), .. }) = ages else {
            return BTreeSet::new();
        };
        let may_have_gaps = table.may_have_gaps(topic);
        let searches = offsets.iter().map(|&offset| {
            learned.staircase.search(offset, self.taken_at.as_millisecond(), may_have_gaps)
        });
        searches
            .filter_map(|search| if let Search::Ask(time) = search { Some(time) } else { None })
            .collect()
    }

    async fn look_up_times(
        &self,
        connection: &Connection,
        lookups: &[(PartitionKey, i64)],
    ) -> Failed<PartitionKey> {
        let answers = self.list_offsets(connection, lookups, false).await;
        let mut failed = Vec::new();
        for &(key, time) in lookups {
            match answers.record(&key) {
                Ok(record) => self.with_ages(key, |ages| {
                    ages.learned
                        .iter_mut()
                        .for_each(|learned| learned.staircase.learn(time, record));
                }),
                Err(failure) => failed.push((key, failure)),
            }
        }
        failed
    }
}
