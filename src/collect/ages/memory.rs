//! What the search for ages keeps from one round to the next, and how much it may ask in each.

use std::collections::{BTreeMap, BTreeSet};

use super::first_batch::Stamped;
use super::index::OffsetTimeIndex;
use crate::model::LogOffsets;

/// A partition may go unread for this many rounds, as behind a dead broker, and keep its index.
const FORGET_AFTER_ROUNDS: u64 = 100;
/// Records and empty segments go unnoticed, so an index that may depend on them lasts once to twice this long.
const SHORT_LIFETIME_MS: i64 = 600_000;

#[derive(Default)]
pub(crate) struct AgeMemory {
    /// The most lookups in a round, if there is a limit.
    pub budget: Option<usize>,
    /// What is left of that in this round.
    pub lookups_left: Option<usize>,
    pub round: u64,
    cluster_id: Option<String>,
    topics: BTreeMap<String, BTreeMap<i32, Learned>>,
}

/// What tells whether a log is still the one that was searched.
#[derive(Clone, Copy)]
pub(crate) struct LogState {
    /// 0 before Kafka 2.8.
    pub topic_uuid: u128,
    pub leader_epoch: i32,
    pub offsets: LogOffsets,
}

pub(crate) struct Learned {
    pub index: OffsetTimeIndex,
    /// What `--read-batches` found, by first unread offset.
    pub batches: BTreeMap<i64, Stamped>,
    /// The latest round in which it had a share of the budget.
    pub searched_in: u64,
    log: LogState,
    read_in: u64,
    /// When the first of its entries may have been found.
    since: i64,
}

impl AgeMemory {
    pub fn begin_round(&mut self) {
        (self.round, self.lookups_left) = (self.round + 1, self.budget);
        self.topics.retain(|_, partitions| {
            partitions.retain(|_, learned| self.round - learned.read_in <= FORGET_AFTER_ROUNDS);
            !partitions.is_empty()
        });
    }

    pub fn enter_cluster(&mut self, id: Option<String>) {
        if self.cluster_id != id {
            (self.cluster_id, self.topics) = (id, BTreeMap::new());
        }
    }

    /// Takes out what still holds of a partition, which may be nothing.
    pub fn recall(
        &mut self,
        (topic, number): (&str, i32),
        log: LogState,
        now: i64,
        may_have_gaps: bool,
    ) -> Learned {
        let fresh = Learned {
            index: OffsetTimeIndex::default(),
            batches: BTreeMap::new(),
            searched_in: 0,
            log,
            read_in: self.round,
            since: now,
        };
        // Lifetimes differ, so that the partitions are not all searched again in one round.
        let spread = (i64::from(number) + i64::from(crc32c::crc32c(topic.as_bytes()))) % 100;
        let lifetime = SHORT_LIFETIME_MS + SHORT_LIFETIME_MS / 100 * spread;
        let kept = self.topics.get_mut(topic).and_then(|partitions| partitions.remove(&number));
        let is_current = |kept: &Learned| {
            !(may_have_gaps || kept.index.has_misses()) || now.saturating_sub(kept.since) < lifetime
        };
        let Some(mut kept) = kept.filter(|kept| log.continues(kept.log) && is_current(kept)) else {
            return fresh;
        };
        if log.offsets.start > kept.log.offsets.start {
            kept.index.follow_start(log.offsets.start);
        }
        if log.offsets.end > kept.log.offsets.end {
            kept.index.follow_end();
        }
        Learned { log, read_in: self.round, ..kept }
    }

    /// Keeps what will help to find `offsets`, or those a little further on, next time.
    pub fn keep(
        &mut self,
        (topic, number): (&str, i32),
        mut learned: Learned,
        offsets: &BTreeSet<i64>,
    ) {
        if learned.searched_in > 0 {
            learned.index.thin_out(offsets);
            learned.batches.retain(|offset, _| offsets.contains(offset));
            self.topics.entry(topic.to_owned()).or_default().insert(number, learned);
        }
    }
}

impl LogState {
    /// A new leader may have cut the log short and written past its old end, which nothing else would show.
    fn continues(self, earlier: Self) -> bool {
        (self.topic_uuid, self.leader_epoch) == (earlier.topic_uuid, earlier.leader_epoch)
            && self.offsets.start >= earlier.offsets.start
            && self.offsets.end >= earlier.offsets.end
    }
}

#[cfg(test)]
mod tests {
    use super::super::index::LogFacts;
    use super::*;

    const KEY: (&str, i32) = ("orders", 3);
    const OFFSETS: LogOffsets =
        LogOffsets { start: 10, end: 100, last_stable: crate::model::LastStable::At(100) };
    const LOG: LogState = LogState { topic_uuid: 1, leader_epoch: 4, offsets: OFFSETS };

    fn having_searched() -> AgeMemory {
        let mut memory = AgeMemory::default();
        memory.begin_round();
        let mut learned = Learned { searched_in: 1, ..memory.recall(KEY, LOG, 0, false) };
        learned.index.learn(500, Some((40, 600)));
        memory.keep(KEY, learned, &[50].into());
        memory
    }

    fn recalls(mut memory: AgeMemory, log: LogState, now: i64, may_have_gaps: bool) -> bool {
        let facts = LogFacts { now, start: log.offsets.start, is_compacted: None };
        memory.recall(KEY, log, now, may_have_gaps).index.bounds(50, facts).0.is_some()
    }

    #[test]
    fn entries_outlive_growth_and_nothing_else() {
        let with = |start, end| LogState { offsets: LogOffsets { start, end, ..OFFSETS }, ..LOG };
        let cases = [
            (with(40, 900), true),
            (with(41, 900), false),
            (with(10, 99), false),
            (with(0, 900), false),
            (LogState { topic_uuid: 2, ..LOG }, false),
            (LogState { leader_epoch: 5, ..LOG }, false),
        ];
        for (index, (log, expected)) in cases.into_iter().enumerate() {
            assert_eq!(recalls(having_searched(), log, 1, false), expected, "case {index}");
        }
        let mut elsewhere = having_searched();
        elsewhere.enter_cluster(Some("another".into()));
        assert!(!recalls(elsewhere, LOG, 1, false));
    }

    #[test]
    fn entries_expire_where_compaction_may_remove_them_or_nobody_looks() {
        assert!(recalls(having_searched(), LOG, SHORT_LIFETIME_MS - 1, true));
        assert!(!recalls(having_searched(), LOG, 2 * SHORT_LIFETIME_MS, true));
        assert!(recalls(having_searched(), LOG, 2 * SHORT_LIFETIME_MS, false));
        let mut unread = having_searched();
        (0..=FORGET_AFTER_ROUNDS).for_each(|_| unread.begin_round());
        assert!(unread.topics.is_empty());
    }
}
