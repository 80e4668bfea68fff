//! The histories of a group's partitions, at a few dozen bytes each where the plain form takes four hundred.
//!
//! A mark is written as its differences from the one before, in variable-length integers. Differences wrap, so every
//! value comes back exactly. Files hold the plain form.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Jump, Level, OffsetSample, PartitionHistory, Slide};

/// A history's flags as an array, to read or to assign to.
macro_rules! flags {
    ($past:ident) => {
        [
            $past.has_moved,
            $past.was_well,
            $past.keeps_up,
            $past.was_subscribed,
            $past.is_abandoned,
            $past.is_out_of_sight,
            $past.is_overdue,
            $past.may_be_markers,
            $past.expects_marker,
            $past.has_transactions,
            $past.is_overtaken,
        ]
    };
}

/// By topic and number. It cannot be changed, so clones share it.
#[derive(Clone, Default)]
pub(crate) struct PackedPartitions(Arc<Tables>);

#[derive(Default)]
struct Tables {
    /// Each with its range of `rows`.
    topics: Vec<(Box<str>, Range<usize>)>,
    rows: Vec<Row>,
    /// The rows share most of their times, so a mark holds an index into these.
    times: Vec<i64>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Row {
    number: i32,
    /// Where it starts in `bytes`.
    start: u32,
}

impl PackedPartitions {
    pub fn get(&self, topic: &str, number: i32) -> Option<PartitionHistory> {
        let rows = self.rows_of(topic)?;
        self.0.unpack(*rows.get(rows.binary_search_by_key(&number, |row| row.number).ok()?)?)
    }

    /// The topics, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.topics.iter().map(|(name, _)| &**name)
    }

    pub fn numbers(&self, topic: &str) -> impl Iterator<Item = i32> + use<'_> {
        self.rows_of(topic).into_iter().flatten().map(|row| row.number)
    }

    fn rows_of(&self, topic: &str) -> Option<&[Row]> {
        let Tables { topics, rows, .. } = &*self.0;
        let (_, range) =
            topics.get(topics.binary_search_by(|(name, _)| (**name).cmp(topic)).ok()?)?;
        rows.get(range.clone())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, i32, PartitionHistory)> + Clone {
        self.0.topics.iter().flat_map(|(topic, range)| {
            let rows = self.0.rows.get(range.clone()).unwrap_or_default();
            rows.iter().filter_map(|&row| Some((&**topic, row.number, self.0.unpack(row)?)))
        })
    }
}

impl Tables {
    fn unpack(&self, row: Row) -> Option<PartitionHistory> {
        let mut input = Input(self.bytes.get(row.start as usize..)?.iter());
        let mut past = PartitionHistory::default();
        flags!(past) = input.flagged()?.1;
        let (count, [is_waiting, knows_move, has_resumed, was_blind, has_rewind, has_skip, slides]) =
            input.flagged()?;
        let mut time_if = |is_there: bool| match is_there {
            true => self.times.get(usize::try_from(input.unsigned()?).ok()?).copied().map(Some),
            false => Some(None),
        };
        past.waiting_since = time_if(is_waiting)?;
        past.moved_at = time_if(knows_move)?;
        past.resumed_at = time_if(has_resumed)?;
        past.blind_for = if was_blind { input.signed()? } else { 0 };
        past.rewind = if has_rewind { Some(input.jump()?) } else { None };
        past.skip = if has_skip { Some(input.jump()?) } else { None };
        past.slide = if slides { Some(input.slide()?) } else { None };
        // One more, for the mark that is usually added next.
        let (mut marks, mut offsets) = (Vec::with_capacity(count + 1), [0i64; 3]);
        for _ in 0..count {
            let (time, [has_commit, is_trough, is_shared]) = input.flagged()?;
            for offset in &mut offsets {
                *offset = offset.wrapping_add(input.signed()?);
            }
            let [start, end, behind] = offsets;
            let commit = has_commit.then_some(end.wrapping_sub(behind));
            let share_lag = if is_shared { Some(input.signed()?) } else { None };
            let at = *self.times.get(time)?;
            marks.push(OffsetSample { at, commit, share_lag, start, end, is_trough });
        }
        Some(PartitionHistory { marks, ..past })
    }
}

/// Takes partitions in order of topic and number.
#[derive(Default)]
pub(crate) struct Packer {
    tables: Tables,
    time_indexes: BTreeMap<i64, usize>,
}

impl Packer {
    pub fn push(&mut self, topic: &str, number: i32, past: &PartitionHistory) {
        let Tables { topics, rows, bytes, .. } = &mut self.tables;
        // No input that is accepted comes near this. A partition left out would have unknown health.
        let Ok(start) = u32::try_from(bytes.len()) else { return };
        match topics.last_mut() {
            Some((name, range)) if **name == *topic => range.end += 1,
            _ => topics.push((topic.into(), rows.len()..rows.len() + 1)),
        }
        rows.push(Row { number, start });

        let &PartitionHistory { ref marks, blind_for, rewind, skip, slide, .. } = past;
        self.flagged(0, flags!(past));
        let times = [past.waiting_since, past.moved_at, past.resumed_at];
        let [is_waiting, knows_move, has_resumed] = times.map(|time| time.is_some());
        let (was_blind, has_rewind, has_skip) = (blind_for != 0, rewind.is_some(), skip.is_some());
        self.flagged(
            marks.len(),
            [is_waiting, knows_move, has_resumed, was_blind, has_rewind, has_skip, slide.is_some()],
        );
        for time in times.into_iter().flatten() {
            let index = self.time_index(time);
            self.unsigned(index as u64);
        }
        if was_blind {
            self.signed(blind_for);
        }
        for Jump { at, from, to, start } in rewind.into_iter().chain(skip) {
            [at, from, to, start].into_iter().for_each(|value| self.signed(value));
        }
        if let Some(Slide { since: Level { at, lag, end }, stretches }) = slide {
            [at, lag, end, stretches].into_iter().for_each(|value| self.signed(value));
        }
        let mut before = [0i64; 3];
        for &OffsetSample { at, commit, share_lag, start, end, is_trough } in marks {
            let time = self.time_index(at);
            self.flagged(time, [commit.is_some(), is_trough, share_lag.is_some()]);
            let offsets = [start, end, end.wrapping_sub(commit.unwrap_or(end))];
            for (offset, before) in offsets.into_iter().zip(before) {
                self.signed(offset.wrapping_sub(before));
            }
            share_lag.into_iter().for_each(|lag| self.signed(lag));
            before = offsets;
        }
    }

    pub fn finish(self) -> PackedPartitions {
        let Tables { topics, rows, times, bytes } = self.tables;
        // Copies have no spare room, and free whole blocks for the next group. Shrinking would fragment the heap.
        let (topics, rows) = (topics.to_vec(), rows.to_vec());
        let (times, bytes) = (times.to_vec(), bytes.to_vec());
        PackedPartitions(Arc::new(Tables { topics, rows, times, bytes }))
    }

    fn time_index(&mut self, time: i64) -> usize {
        *self.time_indexes.entry(time).or_insert_with(|| {
            self.tables.times.push(time);
            self.tables.times.len() - 1
        })
    }

    fn flagged<const N: usize>(&mut self, value: usize, flags: [bool; N]) {
        let bits = flags.into_iter().rfold(value as u64, |bits, flag| bits << 1 | u64::from(flag));
        self.unsigned(bits);
    }

    /// Zigzag, so that a small negative number is short too.
    fn signed(&mut self, value: i64) {
        self.unsigned(((value << 1) ^ (value >> 63)).cast_unsigned());
    }

    fn unsigned(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.tables.bytes.push((value & 0x7f) as u8 | 0x80);
            value >>= 7;
        }
        self.tables.bytes.push((value & 0x7f) as u8);
    }
}

struct Input<'a>(std::slice::Iter<'a, u8>);

impl Input<'_> {
    fn flagged<const N: usize>(&mut self) -> Option<(usize, [bool; N])> {
        let bits = self.unsigned()?;
        Some((usize::try_from(bits >> N).ok()?, std::array::from_fn(|bit| bits >> bit & 1 == 1)))
    }

    fn slide(&mut self) -> Option<Slide> {
        let since = Level { at: self.signed()?, lag: self.signed()?, end: self.signed()? };
        Some(Slide { since, stretches: self.signed()? })
    }

    fn jump(&mut self) -> Option<Jump> {
        let (at, from, to) = (self.signed()?, self.signed()?, self.signed()?);
        Some(Jump { at, from, to, start: self.signed()? })
    }

    fn signed(&mut self) -> Option<i64> {
        let zigzag = self.unsigned()?;
        Some((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    fn unsigned(&mut self) -> Option<u64> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = *self.0.next()?;
            value |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
    }
}

impl fmt::Debug for PackedPartitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::option;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn number() -> impl Strategy<Value = i64> {
        prop_oneof![-200..200i64, any::<i64>(), Just(i64::MIN), Just(i64::MAX)]
    }

    fn past() -> impl Strategy<Value = PartitionHistory> {
        let four = || (number(), number(), number(), number());
        let jump =
            || option::of(four().prop_map(|(at, from, to, start)| Jump { at, from, to, start }));
        let mark = (four(), option::of(number()), any::<[bool; 2]>()).prop_map(
            |((at, commit, start, end), share_lag, flags)| OffsetSample {
                at,
                commit: flags[0].then_some(commit),
                share_lag,
                start,
                end,
                is_trough: flags[1],
            },
        );
        let time = || option::of(number());
        (vec(mark, 0..12), [time(), time(), time(), time()], any::<[bool; 11]>(), jump(), jump())
            .prop_map(|(marks, times, flags, rewind, skip)| PartitionHistory {
                marks,
                waiting_since: times[0],
                moved_at: times[1],
                resumed_at: times[2],
                blind_for: times[3].unwrap_or(0),
                has_moved: flags[0],
                was_well: flags[1],
                keeps_up: flags[2],
                is_abandoned: flags[3],
                is_out_of_sight: flags[4],
                is_overdue: flags[5],
                expects_marker: flags[6],
                is_overtaken: flags[7],
                may_be_markers: flags[8],
                has_transactions: flags[9],
                was_subscribed: flags[10],
                slide: skip
                    .map(|Jump { at, from, to, start }| Slide {
                        since: Level { at, lag: from, end: to },
                        stretches: start,
                    })
                    .filter(|_| flags[0]),
                rewind,
                skip,
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn every_history_comes_back_exactly(all in btree_map((prop::sample::select(&["", "a", "b"][..]), -2..5i32), past(), 0..8)) {
            let mut packer = Packer::default();
            all.iter().for_each(|(&(topic, number), past)| packer.push(topic, number, past));
            let packed = packer.finish();
            let unpacked = packed.iter().map(|(topic, number, past)| ((topic, number), past));
            prop_assert_eq!(Vec::from_iter(unpacked), Vec::from_iter(all.clone()));
            for number in -3..6 {
                prop_assert_eq!(packed.get("a", number), all.get(&("a", number)).cloned());
            }
        }
    }

    #[test]
    fn a_busy_partition_with_all_its_marks_takes_under_110_bytes() {
        let mark = |minutes: i64| OffsetSample {
            at: 1_800_000_000_000 + minutes * 60_000,
            commit: Some(5_000_000_000 + minutes * 60_000 - minutes % 7 * 900),
            share_lag: None,
            start: 4_000_000_000,
            end: 5_000_000_000 + minutes * 60_000,
            is_trough: true,
        };
        let marks = (0..30).step_by(3).map(mark).collect();
        let (past, mut packer) =
            (PartitionHistory { marks, ..Default::default() }, Packer::default());
        (0..50).for_each(|number| packer.push("orders", number, &past));
        let Tables { rows, times, bytes, .. } = &*packer.finish().0;
        let size = size_of_val(&rows[..]) + size_of_val(&times[..]) + bytes.capacity();
        assert!(size / 50 < 110, "{size}");
    }
}
