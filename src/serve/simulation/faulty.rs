//! Groups that must page.

use super::Scenario;
use super::dice::Dice;
use super::scene::{MINUTE, Must, Scene, batch, idle, job, later, service};
use super::world::{Log, World};
use crate::findings::Code;

pub const SCENARIOS: [Scenario; 21] = [
    ("a bad record pins one partition", |dice| Scene::at(service(dice), later(dice), 20, pin_one)),
    ("a bad record pins a quiet topic", |dice| {
        Scene::at(idle(dice), later(dice), 20, |world| {
            world.logs[0].end += 1;
            pin_one(world)
        })
    }),
    ("already stuck at the start", |dice| {
        let mut world = World { load: dice.one_of([0, 100]), is_reading: false, ..service(dice) };
        world.logs[0].end += dice.roll(3..=10_000);
        Scene::at(world, 0, 20, |_| Must::page(Code::Stalled))
    }),
    ("stuck, and then mended", mended),
    ("a service exits", |dice| Scene::at(service(dice), later(dice), 45, exit)),
    ("a new service runs for a while, and exits", new_service_exits),
    ("never commits", |dice| {
        let mut world = World { commit_every: None, ..service(dice) };
        world.logs.iter_mut().for_each(|log| log.commit = None);
        Scene::at(world, 0, 20, |_| Must::warn_within(6 * MINUTE, Code::NoCommit))
    }),
    ("one partition of a job stands still", |dice| {
        let interval = dice.one_of([2, 10, 30, 30, 60, 180, 600]);
        let moment =
            if interval <= 60 && dice.percent(30) { 0 } else { later(dice) + 4 * interval };
        Scene::at(job(dice, interval), moment, 20 + interval / 10, move |world| {
            pin_one(world);
            let within = (6 * MINUTE).max(3 * (interval + interval / 10));
            Must::page_within(within, Code::Stalled)
        })
    }),
    ("a job dies", |dice| {
        let interval = dice.roll(1..=30);
        Scene::at(job(dice, interval), later(dice), 20, |world| {
            world.die();
            Must::page(Code::NoMembers)
        })
    }),
    ("nobody reads a new partition", |dice| {
        let world = if dice.percent(50) { service(dice) } else { job(dice, 5) };
        Scene::at(world, later(dice), 20, |world| {
            world.logs.push(Log::unread(world.logs[0].rate));
            Must::warn_within(6 * MINUTE, Code::PartitionUnread)
        })
    }),
    ("reads 40% of what is written", slow),
    ("reads 40% of what is written in bursts", |dice| {
        let burst_every = dice.roll(10..=4 * MINUTE);
        let world = World { burst_every: Some(burst_every), ..service(dice) };
        Scene::at(world, later(dice), 45, move |world| {
            world.speed = 40;
            Must::warn_within(12 * MINUTE + 3 * burst_every, Code::FallingBehind)
        })
    }),
    ("reads 40% of one quiet partition, beside busy ones", |dice| {
        let mut world = service(dice);
        world.logs.iter_mut().for_each(|log| log.rate = 1_000_000);
        world.logs[0].rate = dice.roll(2_000..=20_000);
        Scene::at(world, later(dice), 35, |world| {
            world.logs[0].most_read = Some(world.logs[0].rate * 2 / 5);
            Must::warn_within(14 * MINUTE, Code::FallingBehind)
        })
    }),
    ("a service exits, and its offsets are set back", |dice| {
        let (moment, reset) = (later(dice), dice.roll(1..=10 * MINUTE));
        Scene::new(service(dice), moment + 20 * MINUTE, move |second, world, _| {
            if second == moment + reset {
                world.logs.iter_mut().for_each(|log| log.commit = Some(log.position / 2));
            }
            (second == moment).then(|| exit(world)).flatten()
        })
    }),
    ("a service exits, is started again, catches up and dies", relapse),
    ("a transaction stays open", |dice| {
        Scene::at(service(dice), later(dice), 20, |world| {
            world.logs[0].open_at = Some(world.logs[0].end);
            world.logs[0].end += 1;
            // It first reads up to the transaction, and commits.
            let within = 6 * MINUTE + world.commit_every?;
            Must::page_within(within, Code::BlockedByTransaction)
        })
    }),
    ("a transactional commit stays pending", |dice| {
        Scene::at(service(dice), later(dice) * dice.roll(0..=1), 20, |world| {
            world.commit();
            world.join([7]);
            world.logs.iter_mut().for_each(|log| log.has_pending_commit = true);
            Must::page(Code::CommitPending)
        })
    }),
    ("idle at a marker, and stuck when the log grows", |dice| {
        let mut world = idle(dice);
        world.logs.iter_mut().for_each(|log| (log.end, log.ends_in_marker) = (log.end + 1, true));
        Scene::at(world, 2 * later(dice), 20, |world| {
            world.logs[0].end += 2;
            pin_one(world)
        })
    }),
    ("a batch job misses a run", missed_run),
    ("a crash loop", crash_loop),
    ("a deployment that never starts to read", |dice| {
        let (moment, down) = (later(dice), dice.roll(1..=90));
        Scene::new(service(dice), moment + 20 * MINUTE, move |second, world, _| {
            if second == moment + down {
                world.members = vec![8, 9];
            }
            (second == moment).then(|| exit(world).and(Must::page(Code::Stalled))).flatten()
        })
    }),
];

fn pin_one(world: &mut World) -> Option<Must> {
    let log = &mut world.logs[0];
    (log.is_pinned, log.position) = (true, log.commit?);
    Must::page(Code::Stalled)
}

fn exit(world: &mut World) -> Option<Must> {
    world.leave();
    Must::page(Code::NoMembers)
}

fn mended(dice: &mut Dice) -> Scene {
    let (moment, lasts) = (later(dice), dice.roll(8 * MINUTE..=20 * MINUTE));
    Scene::new(service(dice), moment + lasts + 20 * MINUTE, move |second, world, _| {
        match second - moment {
            0 => pin_one(world),
            stuck if stuck == lasts => {
                world.logs[0].is_pinned = false;
                Some(Must::Recover { within: 2 * MINUTE })
            }
            _ => None,
        }
    })
}

fn relapse(dice: &mut Dice) -> Scene {
    let (moment, down) = (later(dice), dice.roll(8 * MINUTE..=40 * MINUTE));
    let world = World { speed: 5000, ..service(dice) };
    Scene::new(world, moment + down + 20 * MINUTE, move |second, world, _| match second - moment {
        0 => exit(world),
        away if away == down => {
            world.join([5]);
            Some(Must::Recover { within: 2 * MINUTE })
        }
        away if away == down + 90 => exit(world),
        _ => None,
    })
}

fn new_service_exits(dice: &mut Dice) -> Scene {
    let mut world = service(dice);
    world.die();
    world.logs.iter_mut().for_each(|log| (log.start, log.commit) = (log.end, None));
    let (comes, stays) = (dice.roll(MINUTE..=3 * MINUTE), dice.roll(10 * MINUTE..=15 * MINUTE));
    Scene::new(world, comes + stays + 20 * MINUTE, move |second, world, _| {
        if second == comes {
            world.join([1]);
        }
        (second == comes + stays).then(|| exit(world)).flatten()
    })
}

fn slow(dice: &mut Dice) -> Scene {
    let turn = dice.percent(40).then(|| dice.roll(5..=40));
    let world = if dice.percent(70) { service(dice) } else { job(dice, 10) };
    let moment = later(dice) * dice.roll(0..=1);
    Scene::at(world, moment, 35, move |world| {
        (world.speed, world.turn) = (40, turn);
        Must::warn_within(12 * MINUTE, Code::FallingBehind)
    })
}

fn missed_run(dice: &mut Dice) -> Scene {
    let (period, runs) = (dice.one_of([5, 10, 15, 30, 60]) * MINUTE, dice.roll(5..=6));
    let (world, first, mut script) = batch(dice, period, runs);
    let (due, mut seconds_joined) = (first + runs * period, 0);
    Scene::new(world, due + period + 15 * MINUTE, move |second, world, dice| {
        script(second, world, dice);
        // Runs too short to be seen look like the checkpoints of a job that never joins, which may miss one.
        seconds_joined += i64::from(!world.members.is_empty());
        let has_joined = seconds_joined > 40 * runs;
        let within = if has_joined { period.max(7 * MINUTE) } else { 2 * period };
        Must::page_within(within, Code::NoMembers).filter(|_| second == due)
    })
}

/// Each instance joins, fails on the same record, and is started again after a pause that doubles up to five minutes.
fn crash_loop(dice: &mut Dice) -> Scene {
    let (moment, lives) = (later(dice), dice.roll(5..=50));
    let (mut next, mut pause, mut instance) = (moment, 10, 10);
    Scene::new(service(dice), moment + 30 * MINUTE, move |second, world, _| {
        if second == next && world.members.is_empty() {
            (world.members, instance, next) = (vec![instance], instance + 1, second + lives);
        } else if second == next {
            world.die();
            (next, pause) = (second + pause, (pause * 2).min(5 * MINUTE));
        }
        (second == moment).then(|| Must::page(Code::Stalled)).flatten()
    })
}
