//! Scripted histories, and the health that each must be given.

use std::time::Duration;

use super::fold::observe_group;
use super::sample::{GroupSample, PartitionSample};
use super::{Health, SECOND, Trend};
use crate::model::{GroupHistory, Limits};

/// A commit and a log end at a given second.
type Offsets = fn(i64) -> (i64, i64);

#[derive(Clone, Default)]
struct Script {
    members: usize,
    seconds: i64,
    every: usize,
    partitions: Vec<Offsets>,
    limits: Limits,
    adjust: Option<fn(i64, &mut GroupSample<'_>)>,
}

fn live(seconds: i64, every: usize, offsets: Offsets) -> Script {
    Script { members: 2, seconds, every, partitions: vec![offsets], ..Script::default() }
}

fn memberless(seconds: i64, every: usize, offsets: Offsets) -> Script {
    Script { members: 0, ..live(seconds, every, offsets) }
}

impl Script {
    fn beside(mut self, offsets: Offsets) -> Self {
        self.partitions.push(offsets);
        self
    }

    fn adjusted(self, adjust: fn(i64, &mut GroupSample<'_>)) -> Self {
        Self { adjust: Some(adjust), ..self }
    }

    fn allowing(mut self, lag: u64) -> Self {
        self.limits.allowed_lag = Some(lag);
        self
    }

    /// The history after each sample.
    fn histories(&self) -> impl Iterator<Item = GroupHistory> {
        let mut history = GroupHistory::default();
        (0..=self.seconds).step_by(self.every).map(move |second| {
            let partitions = self.partitions.iter().zip(0..).map(|(offsets, number)| {
                let (commit, end) = offsets(second);
                PartitionSample {
                    topic: "t",
                    number,
                    commit: Some(commit),
                    end,
                    readable: end.abs_diff(commit),
                    may_be_markers: self.limits.guesses_markers(),
                    ..Default::default()
                }
            });
            let mut sample = GroupSample {
                at: second * SECOND,
                members: Some(self.members),
                partitions: partitions.collect(),
                ..Default::default()
            };
            self.adjust.inspect(|adjust| adjust(second, &mut sample));
            observe_group(&mut history, &sample, &self.limits);
            history.clone()
        })
    }

    #[track_caller]
    fn assert(&self, expected: Health, name: &str) {
        assert_eq!(self.read(|trend| trend.health()), expected, "{name}");
    }

    fn read<T>(&self, read: impl Fn(Trend<'_>) -> T) -> T {
        read(Trend::new(&self.histories().last().unwrap(), &self.limits))
    }
}

/// A consumer that is level with 100 records a second, and commits only every `period` seconds.
fn sawtooth(second: i64, period: i64) -> (i64, i64) {
    let second = second + 7;
    (second / period * period * 100, second * 100 + 20)
}

/// It consumes 140 of 100 records a second for twenty minutes, and then 60.
fn turning(second: i64) -> (i64, i64) {
    (second * 100 + second.min(2400 - second) * 40, 60_000 + second * 100)
}

#[test]
fn each_history_gets_its_health() {
    use Health::*;
    let rebalancing: fn(i64, &mut GroupSample<'_>) =
        |second, sample| sample.is_rebalancing = second > 5;
    live(10, 1, |s| (s * 10, s * 10)).assert(Ok, "caught up");
    memberless(7200, 60, |_| (5, 5)).assert(Ok, "caught up and idle, with no members");
    live(60, 1, |s| (s * 100, s * 100 + 5000)).assert(Ok, "a steady lag is no warning");
    live(60, 1, |s| (s * 100, s * 100 + 500 + s % 7 * 9)).assert(Ok, "lag that wobbles");
    live(20, 1, |s| (s * 100, s * 100 + if s == 19 { 0 } else { s * 4 }))
        .assert(Ok, "lag that touched zero lately");
    live(30, 1, |s| (s * 50, s * 100)).assert(FallingBehind, "lag that only grows");
    live(1800, 60, |s| (s * 95, s * 100)).assert(FallingBehind, "lag that grows by a twentieth");
    memberless(300, 5, |s| (s / 30 * 1800, s * 100))
        .assert(FallingBehind, "a sawtooth on a rising floor");
    live(60, 60, |s| (40 + s * 2, 100 + s * 20))
        .assert(FallingBehind, "two snapshots, far apart in lag");
    live(30, 1, |s| (s * 200, 50_000 + s * 100)).assert(CatchingUp, "a backlog that shrinks");
    live(1800, 15, turning).assert(FallingBehind, "a backlog that shrank, and now grows");
    live(1800, 15, |s| (s * 100 - (2400 - s).min(s) * 40, s * 100))
        .assert(CatchingUp, "a backlog that grew, and now shrinks");
    live(0, 1, |_| (0, 100)).assert(Unknown, "one snapshot");
    live(299, 1, |s| (0, 100 + s)).assert(Unknown, "a short window with no commit");
    live(300, 10, |s| (0, 100 + s)).assert(Stalled, "the same commit for five minutes");
    live(3700, 10, |s| (5, if s < 3600 { 5 } else { 6 }))
        .assert(Unknown, "the clock starts when lag appears");
    live(40, 1, |s| (s.min(10) * 100, s * 100))
        .assert(Unknown, "a consumer that has just gone quiet");
    live(330, 30, |s| (0, 100 + s))
        .adjusted(|s, sample| sample.members = Some((s % 120 > 0).into()))
        .assert(Stalled, "a consumer that keeps crashing on one record");
    live(400, 10, |s| (0, 100 + s))
        .adjusted(|s, sample| sample.members = Some((s <= 300).into()))
        .assert(Stopped, "a stalled consumer that is killed");
    live(400, 10, |s| (0, 100 + s))
        .adjusted(|s, sample| sample.members = Some((s != 350).into()))
        .assert(Stalled, "a stalled consumer that is restarted");
    live(400, 10, |s| (0, 100 + s))
        .adjusted(|s, sample| {
            sample.members = Some((s <= 330).into());
            sample.partitions.retain(|_| !(320..360).contains(&s));
        })
        .assert(Stopped, "a stalled consumer that is killed while its partition is out of sight");
    live(300, 10, |s| (s, s)).beside(|s| (7, 10 + s)).assert(Stalled, "one pinned partition");
    memberless(1800, 30, |s| (s, s))
        .beside(|s| (7, 10 + s))
        .assert(Stalled, "one pinned partition of a running job");
    memberless(1790, 10, |s| (0, 100 + s)).assert(Unknown, "no members, and quiet for a while");
    memberless(1800, 10, |s| (0, 100 + s))
        .assert(Stopped, "no members, and quiet for half an hour");
    memberless(7100, 60, |s| (s.min(4800) / 1200 * 1200, s + 1))
        .assert(Ok, "checkpoints every 20 minutes, one of them missed");
    memberless(8400, 60, |s| (s.min(4800) / 1200 * 1200, s + 1))
        .assert(Stopped, "checkpoints every 20 minutes, two missed");
    live(20, 1, |s| (if s < 10 { 900 + s } else { s }, 1000))
        .assert(Rewound, "a commit that went back");
    live(40, 1, |s| (if s < 10 { 100 } else { s * 10 - 100 }, 1000))
        .assert(CatchingUp, "a rewind that was made up");
    live(20, 1, |s| if s < 10 { (900, 900) } else { (s, s) })
        .assert(Ok, "a topic that was created again");
    live(600, 10, |_| (10, 11)).assert(Unknown, "a lag of 1 from the start");
    live(600, 10, |s| (s.min(10), s.min(10) + 1)).assert(Ok, "a lag of 1 that came with a commit");
    live(600, 10, |_| (10, 11)).allowing(0).assert(Stalled, "a lag of 1 that is no marker");
    live(600, 10, |_| (10, 15)).allowing(5).assert(Ok, "a small lag, allowed");
    live(600, 10, |s| (s, s))
        .beside(|s| (0, 9 + s))
        .adjusted(|_, sample| sample.partitions[1].is_abandoned = Some(true))
        .assert(Ok, "a topic given up long ago");
    live(10, 1, |_| (5, 5)).adjusted(rebalancing).assert(Rebalancing, "a rebalance under way");
    live(60, 10, |s| (s, s))
        .adjusted(|s, sample| sample.roster = s.try_into().ok())
        .assert(Rebalancing, "members that keep changing");
    live(60, 10, |s| (s, s))
        .adjusted(|s, sample| sample.roster = Some((s > 30).into()))
        .assert(Ok, "one deployment");
}

#[test]
fn a_healthy_sawtooth_is_ok_at_every_phase_and_pace() {
    let jobs: [(Offsets, i64); 3] =
        [(|s| sawtooth(s, 5), 5), (|s| sawtooth(s, 30), 30), (|s| sawtooth(s, 600), 600)];
    for (offsets, period) in jobs {
        for every in [1, 7, 15, 61, 299] {
            let script = memberless(4000, every, offsets);
            let settled_at = 3 * period.max(every as i64);
            for history in script.histories().filter(|it| it.seen_at / SECOND > settled_at) {
                let health = Trend::new(&history, &script.limits).health();
                let at = history.seen_at;
                assert_eq!(health, Health::Ok, "period {period}s, sampled every {every}s, at {at}");
            }
        }
    }
}

#[test]
fn rates_are_taken_from_commit_to_commit() {
    let rates = memberless(200, 1, |s| sawtooth(s, 30)).read(|trend| trend.rates().unwrap());
    assert_eq!((rates.produce, rates.consume), (100.0, 100.0));
    assert_eq!(live(1800, 15, turning).read(|trend| trend.rates().unwrap().consume), 60.0);
    let backlog = live(100, 1, |s| (s * 300, 50_000 + s * 100));
    assert_eq!(backlog.read(|trend| trend.time_to_catch_up()), Some(Duration::from_secs(150)));
}

#[test]
fn history_stays_small_however_long_it_runs() {
    let history = live(100_000, 15, |s| (s * 99, s * 100)).histories().last().unwrap();
    assert!(history.topics.get("t", 0).unwrap().marks.len() <= 10);
    assert!(history.commit_waits.len() <= 5);
}

#[test]
fn a_skip_over_deleted_records_is_held_for_an_hour() {
    let held = |seconds| {
        let script = live(seconds, 60, |s| (if s < 120 { 100 } else { 1000 }, 1000))
            .adjusted(|_, sample| sample.partitions[0].start = 600);
        script.read(|trend| {
            trend.partition("t", 0).unwrap().skip.map(|skip| (skip.from, skip.start, skip.to))
        })
    };
    assert_eq!(
        [held(60), held(120), held(3660), held(3720)],
        [None, Some((100, 600, 1000)), Some((100, 600, 1000)), None]
    );
}
