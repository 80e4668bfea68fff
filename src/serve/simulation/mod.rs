//! Healthy and faulty groups on virtual time, through outages and restarts, judged by who is paged and when.
//!
//! Everything from the snapshot on is the real code: history, findings, the check state, the webhook's changes, and
//! what is stored across a restart. A seed fixes all the rest.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

#[path = "../../../tests/offline/chaos/dice.rs"]
mod dice;
mod faulty;
mod healthy;
mod judge;
mod scene;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use dice::Dice;
use jiff::Timestamp;
use judge::Judge;
use scene::{MINUTE, Scene};
use world::Sight;

use super::changes::{Changes, Delay};
use crate::analysis::Options;
use crate::model::Query;
use crate::monitor::{Past, Recorder, Round};
use crate::probe::Reporter;
use crate::store::{Posted, ServeState};

type Scenario = (&'static str, fn(&mut Dice) -> Scene);

const EPOCH: i64 = 1_800_000_000;

#[test]
fn every_fault_pages_in_time_and_no_healthy_group_does() {
    let seeds = std::env::var("PAGING_SEEDS").unwrap_or_else(|_| "0..156".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<usize>().unwrap()..end.parse().unwrap();
    let rows = Vec::from_iter(faulty::SCENARIOS.into_iter().chain(healthy::SCENARIOS));
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for seed in seeds.clone() {
        let (name, scene) = rows[seed % rows.len()];
        let mut dice = Dice::new(seed as u64);
        if let Err(fault) = play(scene(&mut dice), &mut dice, seeds.len() == 1) {
            faults.entry(name).or_default().push(format!("seed {seed}: {fault}"));
        }
    }
    let lines = faults.iter().map(|(name, faults)| {
        format!("{name}: {} failed\n  {}", faults.len(), faults[..faults.len().min(3)].join("\n  "))
    });
    assert!(faults.is_empty(), "{}", Vec::from_iter(lines).join("\n"));
}

/// Outages of the cluster and restarts of the server. Times are seconds from the start.
#[derive(Debug)]
struct Disruptions {
    poll_every: i64,
    outage: Range<i64>,
    sight: Sight,
    /// The clients are cut off too, and take until this second to get going again.
    clients_back_at: Option<i64>,
    server_down: Range<i64>,
}

impl Disruptions {
    fn draw(seconds: i64, dice: &mut Dice) -> Self {
        let mut spell = |chance, lengths: [i64; 4]| {
            let (start, length) = (dice.roll(MINUTE..=seconds), dice.one_of(lengths));
            if dice.percent(chance) { start..start + dice.roll(1..=length) } else { 0..0 }
        };
        let (outage, server_down) = (spell(40, [30, 60, 180, 600]), spell(60, [2, 10, 60, 400]));
        Self {
            poll_every: dice.one_of([2, 5, 10, 15, 15, 15, 15, 20, 30]).max(seconds / 1000),
            sight: dice.one_of([Sight::NoCluster, Sight::NoLogs, Sight::NoCommits]),
            clients_back_at: dice.percent(70).then(|| outage.end + dice.roll(0..=45)),
            outage,
            server_down,
        }
    }
}

struct Server {
    reporter: Reporter,
    recorder: Recorder,
    changes: Changes,
    posted: Posted,
    latest: Option<Round>,
}

impl Server {
    fn start((past, posted): (Past, Posted)) -> Self {
        let (recorder, options) =
            (Recorder::new(&past), Options { gives_state: true, ..Options::default() });
        let reporter = Reporter { options, history: past.history };
        let changes = Changes::since(&posted, Delay::Usual);
        Self { reporter, recorder, changes, posted, latest: None }
    }

    fn restart(self, now: Timestamp) -> Self {
        let saved = match self.latest {
            Some(round) => round.to_save(self.posted),
            None => ServeState { posted: self.posted, ..ServeState::default() },
        };
        let mut file = Vec::new();
        saved.write(&mut file).unwrap();
        let contents = file.splitn(2, |&byte| byte == b'\n').nth(1).unwrap();
        Self::start(Past::resume(ServeState::read(contents).unwrap(), now))
    }
}

fn play(scene: Scene, dice: &mut Dice, is_traced: bool) -> Result<(), String> {
    let Scene { mut world, seconds, mut script } = scene;
    let (disruptions, started) = (Disruptions::draw(seconds, dice), Instant::now());
    let query = if world.event_age > 0 { Query::default().with_ages() } else { Query::default() };
    let mut server = Server::start(Default::default());
    let mut judge = Judge::new(disruptions.poll_every);
    // The scene's own clock stands still while its clients are cut off.
    let (mut second, mut scene_second, mut next_round) = (0, 0, 0);
    while scene_second < seconds {
        let (is_outage, is_down) =
            (disruptions.outage.contains(&second), disruptions.server_down.contains(&second));
        let back_at = disruptions.clients_back_at.filter(|_| !disruptions.outage.is_empty());
        let is_cut_off =
            back_at.is_some_and(|back| (disruptions.outage.start..back).contains(&second));
        if !is_cut_off {
            script(scene_second, &mut world, dice).into_iter().for_each(|must| judge.expect(must));
            world.consume(scene_second, dice);
            scene_second += 1;
        }
        if !(is_cut_off && is_outage) {
            world.produce(second, dice);
        }
        judge.tick(is_outage || is_down || is_cut_off);
        let now =
            Timestamp::from_millisecond((EPOCH + second) * 1000 + dice.roll(1..=200)).unwrap();
        if second == disruptions.server_down.end && second > 0 {
            (server, next_round) = (server.restart(now), second);
        }
        if second >= next_round && !is_down {
            next_round = second + disruptions.poll_every;
            let sight = if is_outage { disruptions.sight } else { Sight::All };
            let snapshot = world.snapshot(now, server.reporter.history.recall(&query), sight);
            let round = server.recorder.record(server.reporter.report(snapshot), started);
            let at = started + Duration::from_secs(second.unsigned_abs());
            let posts = server.changes.of(&round.report, at);
            for past in server.reporter.history.groups.values().filter(|_| is_traced) {
                let (lag, members, run) = (world.lag(), world.members.len(), past.runs.last());
                println!("{second}s: lag {lag}, {members} members, {run:?}, {:?}", past.climb);
            }
            posts.iter().for_each(|change| server.posted.note(change));
            judge
                .see(&round.report, &posts, is_outage)
                .map_err(|fault| format!("at {second}s, {fault}; {disruptions:?}"))?;
            server.latest = Some(round);
        }
        second += 1;
    }
    judge.finish().map_err(|fault| format!("at the end, {fault}; {disruptions:?}"))
}
