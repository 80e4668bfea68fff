use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;

const NOW: i64 = 1_800_000_000_000;
const HOUR: i64 = 3_600_000;

/// A log that answers as a broker would.
#[derive(Clone, Debug, Default)]
struct Log {
    /// Offsets and timestamps.
    records: Vec<(i64, i64)>,
    /// The offset that each comes before, and its file time.
    empty_segments: Vec<(i64, i64)>,
    lacks_max_timestamp: bool,
    is_compacted: Option<bool>,
    remote_before: Option<i64>,
    remote_reads: Cell<usize>,
}

impl Log {
    fn whole(records: &[(i64, i64)]) -> Self {
        Self { records: records.into(), is_compacted: Some(false), ..Self::default() }
    }

    fn with_gaps(records: &[(i64, i64)]) -> Self {
        Self { records: records.into(), ..Self::default() }
    }

    fn look_up(&self, time: i64) -> Option<(i64, i64)> {
        let is_local = |offset| self.remote_before.is_none_or(|local| offset >= local);
        let records = self.records.iter().copied();
        if time == MAX_TIMESTAMP {
            let local = records.rev().filter(|&(offset, _)| is_local(offset));
            return local.max_by_key(|&(_, stamp)| stamp).filter(|_| !self.lacks_max_timestamp);
        }
        let (offset, stamp) = records.into_iter().find(|&(_, stamp)| stamp >= time)?;
        self.remote_reads.update(|reads| reads + usize::from(!is_local(offset)));
        let hides = |&(before, file_time): &(i64, i64)| before <= offset && file_time >= time;
        (!self.empty_segments.iter().any(hides)).then_some((offset, stamp))
    }

    /// The result, and the number of lookups.
    fn find(&self, offset: i64) -> (RecordTime, usize) {
        let mut index = OffsetTimeIndex { remote_before: self.remote_before, ..Default::default() };
        self.find_with(&mut index, offset)
    }

    fn find_with(&self, index: &mut OffsetTimeIndex, offset: i64) -> (RecordTime, usize) {
        let start = if self.is_compacted == Some(false) { self.records[0].0 } else { 0 };
        let facts = LogFacts { now: NOW, start, is_compacted: self.is_compacted };
        for lookups in 0..400 {
            match index.search(offset, facts) {
                Search::Found(time) => return (time, lookups),
                Search::Ask(time) => index.learn(time, self.look_up(time)),
            }
        }
        panic!("the search for {offset} does not end");
    }

    /// The newest timestamp up to the first record at or after `offset`.
    fn truth(&self, offset: i64) -> i64 {
        let count = self.records.partition_point(|&(at, _)| at < offset) + 1;
        self.records[..count].iter().map(|&(_, stamp)| stamp).max().unwrap()
    }
}

fn is_close(found: i64, truth: i64) -> bool {
    (found - truth).abs() <= age_tolerance(NOW - truth.min(found))
}

fn is_exactly(found: RecordTime, truth: i64) -> bool {
    matches!(found, RecordTime::At(time) | RecordTime::Own(time) if is_close(time, truth))
}

fn holds(found: RecordTime, truth: i64) -> bool {
    match found {
        RecordTime::Either { before_gap, after_gap } => [before_gap, after_gap].contains(&truth),
        RecordTime::Hidden { earliest, latest } => {
            earliest <= Some(truth) && latest.is_none_or(|latest| truth <= latest)
        }
        _ => is_exactly(found, truth),
    }
}

/// Bursts, steady runs and silences of every scale, ending at most `NOW`.
fn logs(gap: impl Strategy<Value = i64>) -> impl Strategy<Value = Vec<(i64, i64)>> {
    let pause = prop_oneof![3 => Just(0), 3 => 0..50i64, 2 => 0..60_000i64, 1 => 0..200 * HOUR];
    prop::collection::vec((gap, pause), 1..120).prop_map(|records| {
        let (mut offset, mut time) = (10_000, NOW);
        let newest_first = records.into_iter().map(|(gap, pause)| {
            (offset, time) = (offset - gap, time - pause);
            (offset, time)
        });
        Vec::from_iter(newest_first).into_iter().rev().collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn the_search_finds_the_true_age(records in logs(Just(1)), pick: Index) {
        let (offset, truth) = *pick.get(&records);
        let (found, lookups) = Log::whole(&records).find(offset);
        prop_assert!(is_exactly(found, truth), "{:?} for {}", found, truth);
        prop_assert!(lookups <= 16, "{} lookups", lookups);
    }

    #[test]
    fn without_max_timestamp_a_log_that_was_never_cut_is_as_easy(records in logs(Just(1)), pick: Index) {
        let records: Vec<_> = (0..).zip(records.into_iter().map(|(_, time)| time)).collect();
        let (offset, truth) = *pick.get(&records);
        let (found, lookups) = Log { lacks_max_timestamp: true, ..Log::whole(&records) }.find(offset);
        prop_assert!(is_exactly(found, truth), "{:?} for {}", found, truth);
        prop_assert!(lookups <= 16, "{} lookups", lookups);
    }

    #[test]
    fn with_gaps_it_finds_the_true_age_or_says_that_there_are_two(records in logs(1..4i64), pick: Index, back in 0..3i64) {
        let (offset, log) = (pick.get(&records).0 - back, Log::with_gaps(&records));
        let (found, lookups) = log.find(offset);
        let is_hidden = matches!(found, RecordTime::Hidden { .. });
        prop_assert!(holds(found, log.truth(offset)) && !is_hidden, "{:?} for {}", found, log.truth(offset));
        prop_assert!(lookups <= 48, "{} lookups", lookups);
    }

    #[test]
    fn empty_segments_never_give_a_false_age(
        records in logs(1..4i64),
        segments in prop::collection::vec((any::<Index>(), prop_oneof![-5..5i64, -HOUR..HOUR]), 1..4),
        (pick, back, lacks_max_timestamp) in (any::<Index>(), 0..3i64, any::<bool>()),
    ) {
        let segment = |&(place, delay): &(Index, i64)| (place.get(&records).0, place.get(&records).1 + delay);
        let empty_segments = segments.iter().map(segment).collect();
        let log = Log { empty_segments, lacks_max_timestamp, ..Log::with_gaps(&records) };
        let (offset, mut index) = (pick.get(&records).0 - back, OffsetTimeIndex::default());
        let (found, lookups) = log.find_with(&mut index, offset);
        prop_assert!(holds(found, log.truth(offset)), "{:?} for {}", found, log.truth(offset));
        prop_assert!(lookups <= 100, "{} lookups", lookups);
        index.thin_out(&[offset].into());
        prop_assert_eq!(log.find_with(&mut index, offset), (found, 0));
    }

    #[test]
    fn a_record_that_lookups_can_reach_is_found_behind_deleted_segments(records in logs(Just(1)), pick: Index) {
        let (start, first) = records[0];
        let log = Log { empty_segments: vec![(start, first - 1)], ..Log::whole(&records) };
        let (offset, truth) = *pick.get(&records);
        let (found, _) = log.find(offset);
        prop_assert!(is_exactly(found, truth), "{:?} for {}", found, truth);
    }

    #[test]
    fn a_tiered_log_gives_true_ages_too(records in logs(Just(1)), [local, pick]: [Index; 2], lacks_max_timestamp: bool) {
        let remote_before = Some(local.get(&records).0);
        let log = Log { remote_before, lacks_max_timestamp, ..Log::whole(&records) };
        let (offset, truth) = *pick.get(&records);
        let (found, lookups) = log.find(offset);
        let is_local = Some(offset) >= remote_before;
        prop_assert!(if is_local { is_exactly(found, truth) } else { holds(found, truth) }, "{:?} for {}", found, truth);
        prop_assert!(!is_local || log.remote_reads.get() <= 2, "{} remote reads", log.remote_reads.get());
        prop_assert!(lookups <= 250, "{} lookups", lookups);
    }

    #[test]
    fn a_steady_log_is_searched_without_a_remote_read(pause in 100..60_000i64, jitter in prop::collection::vec(0..100i64, 600), local in 1..500usize, pick: Index) {
        let record = |(offset, jitter)| (offset, NOW - (600 - offset) * pause + pause * jitter / 100);
        let records: Vec<_> = (0..).zip(jitter).map(record).collect();
        let log = Log { remote_before: Some(records[local].0), ..Log::whole(&records) };
        // The shortest step is the tolerance, so a commit that near to remote storage may lead there.
        let clear = local + 12;
        let (offset, truth) = *pick.get(&records[clear..]);
        let (found, lookups) = log.find(offset);
        prop_assert!(is_exactly(found, truth), "{:?} for {}", found, truth);
        prop_assert_eq!(log.remote_reads.get(), 0);
        prop_assert!(lookups <= 64, "{} lookups", lookups);
    }

    #[test]
    fn entries_kept_from_a_shorter_log_never_mislead(records in logs(Just(1)), rounds in prop::collection::vec(any::<[Index; 3]>(), 1..6)) {
        let (mut index, mut start, mut end) = (OffsetTimeIndex::default(), 0, 1);
        for [written, deleted, pick] in rounds {
            let grown = end + written.index(records.len() - end + 1);
            let cut = start + deleted.index(grown - start) / 4;
            if cut > start {
                index.follow_start(records[cut].0);
            }
            if grown > end {
                index.follow_end();
            }
            (start, end) = (cut, grown);
            let log = Log::whole(&records[start..end]);
            let (offset, truth) = *pick.get(&log.records);
            let (found, _) = log.find_with(&mut index, offset);
            prop_assert!(is_exactly(found, truth), "{:?} for {}", found, truth);
            index.thin_out(&[offset].into());
            prop_assert!(index.entries.len() <= 3 + SPARE_ENTRIES);
            prop_assert_eq!(log.find_with(&mut index, offset), (found, 0));
        }
    }

    #[test]
    fn out_of_order_timestamps_give_the_newest_so_far(records in logs(Just(1)).prop_shuffle(), pick: Index) {
        let records: Vec<_> = (0..).zip(records.into_iter().map(|(_, time)| time)).collect();
        let (offset, log) = (pick.get(&records).0, Log::whole(&records));
        prop_assert!(is_exactly(log.find(offset).0, log.truth(offset)));
    }

    #[test]
    fn no_answers_make_it_panic_or_ask_for_a_negative_time(answers in prop::collection::vec(prop::option::of((extreme(), extreme())), 40), remote_before in prop::option::of(0..9i64), is_compacted: Option<bool>) {
        let mut index = OffsetTimeIndex { remote_before, ..Default::default() };
        for answer in answers {
            if let Search::Ask(time) = index.search(5, LogFacts { now: NOW, start: 0, is_compacted }) {
                prop_assert!(time >= 0 || time == MAX_TIMESTAMP, "{}", time);
                index.learn(time, answer.filter(|&(offset, _)| offset >= 0));
            }
        }
    }
}

fn extreme() -> impl Strategy<Value = i64> {
    prop_oneof![4 => -2..12i64, 2 => NOW - HOUR..NOW + HOUR, 1 => Just(i64::MAX), 1 => any::<i64>()]
}

fn two_bursts() -> Vec<(i64, i64)> {
    let time = |offset| if offset < 50 { NOW - 20 * HOUR } else { NOW - 60_000 };
    (0..100).map(|offset| (offset, time(offset))).collect()
}

#[test]
fn a_commit_within_an_old_burst_is_as_old_as_the_burst() {
    let (records, old, new) = (two_bursts(), NOW - 20 * HOUR, NOW - 60_000);
    assert_eq!(Log::whole(&records).find(25).0, RecordTime::At(old));
    assert_eq!(Log::whole(&records).find(50).0, RecordTime::Own(new));
    let either = RecordTime::Either { before_gap: old, after_gap: new };
    assert_eq!(Log::with_gaps(&records).find(25).0, either);
    assert_eq!(Log::with_gaps(&records[..50]).find(25), (RecordTime::At(old), 2));
}

#[test]
fn an_empty_segment_does_not_make_a_new_record_as_old_as_the_one_before_it() {
    let (old, new) = (NOW - 72 * HOUR, NOW - 8000);
    let records = [(0, old), (90, new - 1), (91, new - 1), (92, new), (93, new)];
    let log = Log { empty_segments: vec![(90, new + 500)], ..Log::with_gaps(&records) };
    assert_eq!(log.find(93).0, RecordTime::At(new));
    assert_eq!(log.find(91).0, RecordTime::Hidden { earliest: Some(old), latest: Some(new) });
    let before_3_0 = Log { lacks_max_timestamp: true, ..log };
    assert_eq!(before_3_0.find(93).0, RecordTime::Hidden { earliest: Some(old), latest: None });
}

#[test]
fn missing_and_future_timestamps_end_the_search() {
    assert_eq!(Log::with_gaps(&[(0, -1), (1, -1)]).find(1), (RecordTime::Missing, 1));
    assert_eq!(Log::with_gaps(&[(0, i64::MAX), (1, NOW)]).find(1), (RecordTime::At(i64::MAX), 2));
}
