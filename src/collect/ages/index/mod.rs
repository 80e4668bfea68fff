//! Finding the timestamp at an offset when all that can be asked is the offset at a timestamp. No I/O.
//!
//! A lookup for time T gives the first record whose timestamp is at least T. So the records that lookups can reach
//! rise in both offset and time, and each one narrows the search for every offset in the partition.
//!
//! A lookup that finds no record, a miss, proves much less. Kafka searches only the first segment whose largest
//! timestamp is at least T. That segment may be empty, and then counts with its file time, or its records may lie
//! before the log start. Either way it hides the later records for a whole range of times.

mod descent;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::model::{RecordTime, age_tolerance};
use crate::wire::list_offsets::MAX_TIMESTAMP;

/// Below this age in milliseconds the tolerance is fixed, and above it proportional.
const PROPORTIONAL_FROM: i64 = 100_000;
/// Kept between rounds besides those next to a commit, for a group that moves on.
const SPARE_ENTRIES: usize = 6;
/// After so many misses around one offset, the search stops looking for records between them.
const MOST_MISSES: usize = 24;

/// What lookups have shown of one partition.
#[derive(Default)]
pub(crate) struct OffsetTimeIndex {
    /// By offset.
    entries: Vec<Entry>,
    /// The times for which no record was found, sorted.
    misses: Vec<i64>,
    newest: Newest,
    /// Where local storage begins, if the records before that are only in remote storage.
    pub remote_before: Option<i64>,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: i64,
    timestamp: i64,
    /// The earliest time that led here. Every record before this one is older than that.
    reached_from: i64,
}

/// The answer to [`MAX_TIMESTAMP`], which no empty segment can hide. It covers local storage only.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Newest {
    #[default]
    NotAsked,
    /// The broker is too old, or that record is not yet below the high watermark.
    Unavailable,
    NoTimestamps,
    /// The offset may lie before the log start. Kafka before 3.7.1 may give the last offset of the record's batch.
    At {
        offset: i64,
        timestamp: i64,
    },
}

/// What a search needs to know besides its lookups.
#[derive(Clone, Copy)]
pub(crate) struct LogFacts {
    pub now: i64,
    pub start: i64,
    /// `None` where the topic's settings are not known.
    pub is_compacted: Option<bool>,
}

pub(crate) enum Search {
    /// A time, or [`MAX_TIMESTAMP`].
    Ask(i64),
    Found(RecordTime),
}

impl OffsetTimeIndex {
    /// Notes the offset and timestamp that a lookup for `time` gave.
    pub fn learn(&mut self, time: i64, answer: Option<(i64, i64)>) {
        match (time, answer) {
            (MAX_TIMESTAMP, None) => self.newest = Newest::Unavailable,
            // For a time, only some services give an offset and no timestamp.
            (MAX_TIMESTAMP | 0, Some((_, ..0))) => self.newest = Newest::NoTimestamps,
            (MAX_TIMESTAMP, Some((offset, timestamp))) => {
                self.newest = Newest::At { offset, timestamp };
            }
            (_, Some((offset, timestamp))) if timestamp >= time => {
                self.insert(Entry { offset, timestamp, reached_from: time });
            }
            _ => {
                if let Err(index) = self.misses.binary_search(&time) {
                    self.misses.insert(index, time);
                }
            }
        }
    }

    fn insert(&mut self, entry: Entry) {
        let index = self.entries.partition_point(|known| known.offset < entry.offset);
        match self.entries.get_mut(index).filter(|known| known.offset == entry.offset) {
            Some(known) => known.reached_from = known.reached_from.min(entry.reached_from),
            None => {
                // Doubling would waste megabytes over thousands of partitions.
                if self.entries.len() == self.entries.capacity() {
                    self.entries.reserve_exact(4);
                }
                self.entries.insert(index, entry);
            }
        }
    }

    /// The next lookup needed for the first record at or after `offset`, or its time.
    pub fn search(&self, offset: i64, log: LogFacts) -> Search {
        self.around(offset, log).search()
    }

    /// The earliest and latest time of that record, for a search that was cut short.
    pub fn bounds(&self, offset: i64, log: LogFacts) -> (Option<i64>, Option<i64>) {
        let around = self.around(offset, log);
        (around.earliest(), around.latest())
    }

    pub fn has_misses(&self) -> bool {
        !self.misses.is_empty()
    }

    /// Forgets what no longer holds of a log whose start has moved.
    pub fn follow_start(&mut self, start: i64) {
        self.entries.retain(|entry| entry.offset >= start);
        (self.misses, self.newest) = Default::default();
    }

    /// Forgets what no longer holds of a log that has grown. A miss before a known record is still one.
    pub fn follow_end(&mut self) {
        let last = self.entries.last().map(|entry| entry.timestamp);
        self.misses.retain(|&time| Some(time) < last);
        self.newest = Newest::NotAsked;
    }

    /// Keeps the entries on either side of each offset and the misses between them, the newest entry, and a few
    /// spare ones further on.
    pub fn thin_out(&mut self, offsets: &BTreeSet<i64>) {
        let above = |&offset: &i64| self.entries.partition_point(|entry| entry.offset < offset);
        let aboves: BTreeSet<_> = offsets.iter().map(above).collect();
        self.misses.retain(|&time| {
            aboves.contains(&self.entries.partition_point(|entry| entry.timestamp < time))
        });
        self.misses.shrink_to_fit();
        let mut kept: BTreeSet<_> =
            aboves.into_iter().flat_map(|above| [above.saturating_sub(1), above]).collect();
        kept.insert(self.entries.len().saturating_sub(1));
        let further_on = kept.first().copied().unwrap_or(0)..self.entries.len();
        kept.extend(Vec::from_iter(
            further_on.filter(|index| !kept.contains(index)).take(SPARE_ENTRIES),
        ));
        self.entries =
            kept.into_iter().filter_map(|index| self.entries.get(index).copied()).collect();
        self.entries.shrink_to_fit();
    }

    fn around(&self, offset: i64, log: LogFacts) -> Around<'_> {
        let (below, above) =
            self.entries.split_at(self.entries.partition_point(|entry| entry.offset < offset));
        let is_remote = self.remote_before.is_some_and(|local| offset < local);
        // A topic may have been compacted before its policy changed.
        let begins_with_gap = self
            .entries
            .first()
            .is_some_and(|first| first.reached_from == 0 && first.offset > log.start);
        Around {
            index: self,
            offset,
            log,
            below: below.last().copied(),
            above: above.first().copied(),
            newest: if is_remote && self.newest != Newest::NoTimestamps {
                Newest::Unavailable
            } else {
                self.newest
            },
            // Kafka does not allow tiered storage on a compacted topic.
            may_have_gaps: begins_with_gap
                || log.is_compacted.unwrap_or(self.remote_before.is_none()),
        }
    }
}

/// The index as seen from one offset.
struct Around<'a> {
    index: &'a OffsetTimeIndex,
    offset: i64,
    log: LogFacts,
    /// The last entry before the offset, and the first from it on.
    below: Option<Entry>,
    above: Option<Entry>,
    newest: Newest,
    /// The record at the offset may have been compacted away.
    may_have_gaps: bool,
}

impl Around<'_> {
    fn search(&self) -> Search {
        if let Some(time) = self.settled() {
            return Search::Found(time);
        }
        let local_start = self.index.remote_before.filter(|&local| local <= self.offset);
        match (self.above, self.newest) {
            (None, Newest::NotAsked) => return Search::Ask(MAX_TIMESTAMP),
            (None, Newest::NoTimestamps) => return Search::Found(RecordTime::Missing),
            (None, Newest::At { offset, timestamp })
                if (self.log.start..=self.offset).contains(&offset) =>
            {
                // The lookup only adds an entry for later rounds, so it must not risk a remote read.
                let is_hidden = self.index.misses.contains(&timestamp);
                return match is_hidden || local_start.is_some() {
                    true => Search::Found(RecordTime::At(timestamp)),
                    false => Search::Ask(timestamp),
                };
            }
            _ => {}
        }
        match (local_start, self.below) {
            (Some(local), below) if below.is_none_or(|below| below.offset < local) => {
                self.descend(local)
            }
            (_, None) if self.index.misses.first() != Some(&0) => Search::Ask(0),
            (_, None) if self.misses_are_proof() => Search::Found(RecordTime::Missing),
            (_, Some(below)) if self.misses().is_empty() || self.misses_are_proof() => {
                self.bisect(below.timestamp)
            }
            _ => self.search_around_misses(),
        }
    }

    fn settled(&self) -> Option<RecordTime> {
        match (self.below, self.above) {
            (_, Some(above)) if above.offset == self.offset => {
                Some(RecordTime::Own(above.timestamp))
            }
            (None, Some(Entry { reached_from: 0, timestamp, .. })) => {
                // Where nothing is compacted now, the first records have no timestamp, or were compacted earlier.
                Some(
                    match self.log.is_compacted == Some(false) || self.index.remote_before.is_some()
                    {
                        true => RecordTime::Hidden { earliest: None, latest: Some(timestamp) },
                        false => RecordTime::Own(timestamp),
                    },
                )
            }
            _ => {
                // Whatever lies between now and the future has an age of zero.
                let (earliest, latest) = (self.earliest()?, self.latest().unwrap_or(self.log.now));
                self.is_close(earliest, latest).then_some(RecordTime::At(earliest))
            }
        }
    }

    fn earliest(&self) -> Option<i64> {
        self.below.map(|below| below.timestamp)
    }

    fn latest(&self) -> Option<i64> {
        // After a gap, the first unread record may be the one above itself.
        let of_above = |above: Entry| match self.may_have_gaps {
            true => above.timestamp,
            false => above.reached_from - 1,
        };
        let bounds = [self.above.map(of_above), self.max_timestamp(), self.end_of_time()];
        bounds.into_iter().flatten().min()
    }

    fn max_timestamp(&self) -> Option<i64> {
        if let Newest::At { timestamp, .. } = self.newest { Some(timestamp) } else { None }
    }

    /// The time after which misses prove that the log has no record.
    fn end_of_time(&self) -> Option<i64> {
        let first = self.index.misses.iter().find(|&&time| Some(time) > self.earliest());
        first.filter(|_| self.misses_are_proof()).map(|time| time - 1)
    }

    /// It takes a log with no segment that could hide others. [`Newest`] is better evidence, where there is one.
    fn misses_are_proof(&self) -> bool {
        let is_whole = !self.may_have_gaps && self.log.start == 0;
        let is_local_part = self.index.remote_before.is_some_and(|local| local <= self.offset);
        (is_whole || is_local_part) && self.above.is_none() && self.max_timestamp().is_none()
    }

    /// From this time on, a lookup can show nothing new.
    fn limit(&self) -> i64 {
        let ends = [self.max_timestamp(), self.end_of_time()].into_iter().flatten();
        let after_ends = ends.map(|time| time.saturating_add(1));
        after_ends.chain(self.above.map(|above| above.reached_from)).min().unwrap_or(self.log.now)
    }

    /// Those between the entry below and the limit.
    fn misses(&self) -> &[i64] {
        let (all, limit) = (&self.index.misses, self.limit());
        let from = all.partition_point(|&time| Some(time) <= self.earliest());
        all.get(from..all.partition_point(|&time| time < limit)).unwrap_or_default()
    }

    fn is_close(&self, older: i64, newer: i64) -> bool {
        newer.saturating_sub(older) <= self.tolerance(newer)
    }

    fn tolerance(&self, time: i64) -> i64 {
        age_tolerance(self.log.now.saturating_sub(time))
    }

    fn bisect(&self, below: i64) -> Search {
        let is_first = self.index.entries.len() == 1 && self.latest().is_none();
        match (self.between(below, self.limit()), self.above) {
            // One lookup finds the end of a log that is a single burst, as idle topics often are.
            _ if is_first => Search::Ask(below.saturating_add(self.tolerance(below) / 2)),
            (Some(time), _) => Search::Ask(time),
            (None, Some(above)) => {
                Search::Found(RecordTime::Either { before_gap: below, after_gap: above.timestamp })
            }
            (None, None) => Search::Found(RecordTime::At(below)),
        }
    }

    /// A time strictly between a record's and a later one, if there is room.
    fn between(&self, record: i64, later: i64) -> Option<i64> {
        match later.saturating_sub(record) {
            ..=1 => None,
            // Any record found here narrows the search. Those of a burst lie close to the one that is known.
            width if self.is_close(record, later) => Some(record + width.isqrt()),
            _ => halfway(record, later, self.log.now),
        }
    }

    /// Looks for records after the last miss, before the first, and then between the others.
    fn search_around_misses(&self) -> Search {
        let (misses, limit, now) = (self.misses(), self.limit(), self.log.now);
        let after = misses.last().and_then(|&last| match (self.above, self.max_timestamp()) {
            // The record may be the very first that is not hidden.
            (Some(_), _) => halfway(last, limit, now),
            (None, Some(newest)) => Some(newest).filter(|&newest| newest > last),
            (None, None) => halfway(last, limit, now).filter(|_| !self.is_close(last, limit)),
        });
        let before = || self.between(self.earliest()?, *misses.first()?);
        let among = || {
            let pairs = misses.iter().zip(misses.iter().skip(1));
            let wide = pairs.filter(|&(&older, &newer)| !self.is_close(older, newer));
            let (&older, &newer) = wide.max_by_key(|&(&older, &newer)| {
                scaled_age(older, now) * 1000 / scaled_age(newer, now)
            })?;
            halfway(older, newer, now).filter(|_| misses.len() < MOST_MISSES)
        };
        let hidden = RecordTime::Hidden { earliest: self.earliest(), latest: self.latest() };
        after.or_else(before).or_else(among).map_or(Search::Found(hidden), Search::Ask)
    }
}

fn scaled_age(time: i64, now: i64) -> i128 {
    i128::from(now.saturating_sub(time).max(0)) + i128::from(PROPORTIONAL_FROM)
}

/// Halves the ratio of the two ages, as precision is wanted in proportion to age. The result is strictly between.
fn halfway(older: i64, newer: i64, now: i64) -> Option<i64> {
    let mean = (scaled_age(older, now) * scaled_age(newer, now)).isqrt();
    let age = i64::try_from(mean).unwrap_or(i64::MAX) - PROPORTIONAL_FROM;
    (newer.saturating_sub(older) > 1).then(|| now.saturating_sub(age).clamp(older + 1, newer - 1))
}
