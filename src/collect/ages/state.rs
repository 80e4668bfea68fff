//! How far the search in one partition has come. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use super::index::{LogFacts, Search};
use super::memory::Learned;
use crate::collect::leaders::{Load, Target};
use crate::model::{FailureId, LogOffsets, RecordTime, RecordTimes, TopicConfigs};

pub(crate) struct AgeSearch {
    /// The first unread offsets of the groups that lag here.
    pub offsets: BTreeSet<i64>,
    pub learned: Learned,
    facts: LogFacts,
    end: i64,
    /// The lookups by time that it may still make.
    pub(super) allowance: usize,
    pub failure: Option<FailureId>,
    pub first_batch_failure: Option<FailureId>,
}

impl AgeSearch {
    /// `now` is in milliseconds since the Unix epoch.
    pub fn new(learned: Learned, log: LogOffsets, configs: &TopicConfigs, now: i64) -> Self {
        let facts = LogFacts { now, start: log.start, is_compacted: configs.compacts() };
        Self {
            offsets: BTreeSet::new(),
            learned,
            facts,
            end: log.end,
            allowance: 0,
            failure: None,
            first_batch_failure: None,
        }
    }

    /// If the log has grown since the search, its newest record is no longer known, and the offsets are searched again.
    pub fn follow_end(&mut self, end: i64) {
        if end > std::mem::replace(&mut self.end, end) {
            self.learned.index.follow_end();
            self.offsets.clear();
        }
    }

    /// By time, with the most that each may cost the broker.
    pub(super) fn next_lookups(&self, target: &Target) -> BTreeMap<i64, Load> {
        let mut times = BTreeMap::new();
        for &offset in &self.offsets {
            if let Search::Ask(time) = self.learned.index.search(offset, self.facts) {
                let load = target.load(offset);
                times.entry(time).and_modify(|it| *it = load.max(*it)).or_insert(load);
            }
        }
        times
    }

    /// The next first unread offset at or after `from` whose batch could tell more than the lookups did.
    pub(super) fn next_unchecked(&self, from: i64) -> Option<i64> {
        self.offsets.range(from..).copied().find(|&offset| {
            let found = self.learned.index.search(offset, self.facts);
            !self.learned.batches.contains_key(&offset)
                && !matches!(found, Search::Found(RecordTime::Own(_) | RecordTime::Missing))
        })
    }

    pub fn times(&self) -> RecordTimes {
        let Self { learned, facts, .. } = self;
        let time = |offset| {
            let found = match learned.index.search(offset, *facts) {
                Search::Found(time) => time,
                Search::Ask(_) => {
                    let (earliest, latest) = learned.index.bounds(offset, *facts);
                    RecordTime::Unfinished { earliest, latest, failure: self.failure }
                }
            };
            learned.batches.get(&offset).map_or(found, |batch| batch.check(found, facts.now))
        };
        BTreeMap::from_iter(self.offsets.iter().map(|&offset| (offset, time(offset)))).into()
    }
}
