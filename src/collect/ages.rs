//! The time of each group's first unread record: by ListOffsets, and with `--read-batches` by its batch too.

mod first_batch;
mod first_batches;
mod tiers;
mod time_lookups;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

pub(super) use first_batch::Stamped;
use jiff::Timestamp;
use tiers::{Load, Pace, Storage};
use time_lookups::TimeLookups;

use super::age_memory::{AgeMemory, Learned, LogState};
use super::age_search::{LogFacts, Search};
use super::leaders::{PartitionKey, Wanted};
use super::round::Round;
use super::topic_table::TopicDraft;
use crate::client::{Connection, Failed};
use crate::model::{Ages, FailureId, Position, RecordTime, RecordTimes, TopicConfigs};
use crate::wire::list_offsets::MAX_TIMESTAMP;

/// A search takes about a dozen, and some dozens in a tiered log or around an empty segment. This bounds one that
/// a moving or lying log keeps open.
const MOST_ROUNDS: usize = 256;
/// A request can name a partition only once, so groups at different offsets in it take a request each.
const LOOKUPS_PER_ROUND: usize = 16;
/// How often what is left of a budget is shared out again, among the searches that want more.
const MOST_SHARINGS: usize = 4;

#[derive(Default)]
pub(super) struct AgesDraft {
    /// The first unread offsets of the groups that lag here.
    pub offsets: BTreeSet<i64>,
    /// `None` until the log has been read, and where no ages are wanted.
    pub learned: Option<Learned>,
    /// `None` until its leader has been asked in this round.
    storage: Option<Storage>,
    /// The lookups by time that it may still make.
    pub allowance: usize,
    pub failure: Option<FailureId>,
    pub first_batch_failure: Option<FailureId>,
}

impl AgesDraft {
    /// Gives the times that were found, and keeps what will help the next round in `memory`.
    pub fn finish(
        self,
        partition: (&str, i32),
        configs: &TopicConfigs,
        memory: &mut AgeMemory,
        now: Timestamp,
    ) -> RecordTimes {
        let Some(learned) = self.learned else { return RecordTimes::default() };
        let facts = learned.facts(now, Some(configs));
        let time = |offset| {
            let found = match learned.index.search(offset, facts) {
                Search::Found(time) => time,
                Search::Ask(_) => {
                    let (earliest, latest) = learned.index.bounds(offset, facts);
                    RecordTime::Unfinished { earliest, latest, failure: self.failure }
                }
            };
            learned.batches.get(&offset).map_or(found, |batch| batch.check(found, facts.now))
        };
        let times: BTreeMap<_, _> =
            self.offsets.iter().map(|&offset| (offset, time(offset))).collect();
        memory.keep(partition, learned, &self.offsets);
        times.into()
    }

    fn keep_batch(&mut self, offset: i64, stamped: Stamped) {
        if let Some(learned) = &mut self.learned {
            learned.batches.insert(offset, stamped);
        }
    }
}

impl Round<'_> {
    pub(super) async fn read_ages(&self) {
        let wants = |topic: &TopicDraft| match self.query.ages {
            Ages::No => false,
            Ages::ForRetention => topic.configs.known().and_then(TopicConfigs::retention).is_some(),
            Ages::All => true,
        };
        let mut due = BTreeSet::new();
        {
            let mut topics = self.topics.borrow_mut();
            let wanted: BTreeSet<_> =
                topics.iter().filter(|(_, topic)| wants(topic)).map(|(id, _)| id).collect();
            for (_, topic) in topics.iter_mut().filter(|(id, _)| wanted.contains(id)) {
                self.recall_indexes(topic);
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
        self.search_within_budget(due.iter().copied().collect()).await;
        if self.query.read_batches {
            Box::pin(self.read_first_batches(due)).await;
        }
    }

    fn recall_indexes(&self, topic: &mut TopicDraft) {
        let mut memory = self.age_memory.borrow_mut();
        memory.enter_cluster(self.client.cluster_id());
        let (now, may_have_gaps) = (
            self.taken_at.as_millisecond(),
            topic.configs.known().is_none_or(TopicConfigs::may_have_gaps),
        );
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
        let mut failed = self.locate_records(connection, keys).await;
        let mut open: Vec<_> =
            keys.iter().copied().filter(|&key| self.storage(key).is_some()).collect();
        for &key in &open {
            self.with_ages(key, |ages| {
                let remote_before = ages.storage.and_then(Storage::remote_before);
                ages.learned.iter_mut().for_each(|it| it.index.remote_before = remote_before);
            });
        }
        let mut pace = Pace::default();
        for _ in 0..MOST_ROUNDS {
            let mut lookups = TimeLookups::default();
            open.retain(|&key| {
                let times = self.next_lookups(key);
                let count = self.with_ages(key, |ages| {
                    let count = times.len().min(LOOKUPS_PER_ROUND).min(ages.allowance);
                    // Were this one counted, a small share could go to it round after round, as the log grows.
                    let free = usize::from(times.contains_key(&MAX_TIMESTAMP));
                    ages.allowance -= count.saturating_sub(free);
                    count
                });
                // The earliest times come first, and so do the groups that are furthest behind.
                lookups.add(key, times.into_iter().take(count));
                count > 0
            });
            if open.is_empty() {
                break;
            }
            let lost = self.look_up_times(connection, &lookups, &mut pace).await;
            let lost: BTreeMap<_, _> = lost.into_iter().collect();
            open.retain(|key| !lost.contains_key(key));
            failed.extend(lost);
        }
        failed
    }

    fn next_lookups(&self, key: PartitionKey) -> BTreeMap<i64, Load> {
        self.with_index(key, |ages, learned, facts| {
            let mut times = BTreeMap::new();
            for &offset in &ages.offsets {
                if let Search::Ask(time) = learned.index.search(offset, facts) {
                    let load = ages.storage.map_or(Load::Remote, |storage| storage.load(offset));
                    times.entry(time).and_modify(|it| *it = load.max(*it)).or_insert(load);
                }
            }
            times
        })
    }

    /// The next first unread offset at or after `from` whose batch could tell more than the lookups did.
    fn next_unchecked(&self, key: PartitionKey, from: i64) -> Option<i64> {
        self.with_index(key, |ages, learned, facts| {
            ages.offsets.range(from..).copied().find(|&offset| {
                let found = learned.index.search(offset, facts);
                !learned.batches.contains_key(&offset)
                    && !matches!(found, Search::Found(RecordTime::Own(_) | RecordTime::Missing))
            })
        })
    }

    fn with_index<T: Default>(
        &self,
        (topic, number): PartitionKey,
        visit: impl FnOnce(&AgesDraft, &Learned, LogFacts) -> T,
    ) -> T {
        let table = self.topics.borrow();
        let configs = table.get(topic).and_then(|topic| topic.configs.known());
        let ages = table.partition(topic, number).and_then(|it| it.log.ages.as_deref());
        match ages {
            Some(ages @ AgesDraft { learned: Some(learned), .. }) => {
                visit(ages, learned, learned.facts(self.taken_at, configs))
            }
            _ => T::default(),
        }
    }
}
