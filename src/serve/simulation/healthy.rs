//! Groups that must not page.

use super::Scenario;
use super::dice::Dice;
use super::scene::{MINUTE, Must, Scene, batch, idle, job, later, service};
use super::world::{Log, World};

pub const SCENARIOS: [Scenario; 18] = [
    ("steady", |dice| {
        Scene::uneventful(World { speed: dice.roll(110..=1000), ..service(dice) }, 40 * MINUTE)
    }),
    ("steady at a distance", |dice| {
        let mut world = World { speed: dice.roll(100..=102), ..service(dice) };
        let rate = world.logs[0].rate;
        world.logs.iter_mut().for_each(|log| (log.rate, log.end) = (rate, log.end + rate));
        Scene::uneventful(world, 40 * MINUTE)
    }),
    ("keeps up with bursts", |dice| {
        let (burst_every, speed) = (Some(dice.roll(10..=15 * MINUTE)), dice.roll(130..=500));
        Scene::uneventful(World { burst_every, speed, ..service(dice) }, 60 * MINUTE)
    }),
    ("checkpoints every few minutes", |dice| {
        let interval = dice.roll(MINUTE..=15 * MINUTE);
        Scene::uneventful(job(dice, interval), 20 * MINUTE + 6 * interval)
    }),
    ("members that commit every few minutes", |dice| {
        let commit_every = Some(dice.roll(MINUTE..=3 * MINUTE));
        Scene::uneventful(World { commit_every, ..service(dice) }, 40 * MINUTE)
    }),
    ("one record after a long quiet", one_record),
    ("abandoned", |dice| {
        let mut world = service(dice);
        world.die();
        Scene::uneventful(world, 45 * MINUTE)
    }),
    ("idle at a marker, which retention then deletes", marker),
    ("a batch job", |dice| {
        let period = dice.one_of([3, 5, 7, 10, 15, 30, 60, 60, 120]) * MINUTE;
        let (world, first, script) = batch(dice, period, i64::MAX);
        Scene { world, seconds: first + 4 * period + 10 * MINUTE, script }
    }),
    ("a job that runs once", |dice| {
        let (world, first, script) = batch(dice, 20 * MINUTE, 1);
        Scene { world, seconds: first + 60 * MINUTE, script }
    }),
    ("pauses for three minutes, then drains", pause),
    ("keeps up with old event times", |dice| {
        Scene::uneventful(World { event_age: 30 * 86_400, ..service(dice) }, 30 * MINUTE)
    }),
    ("its topic is created again, and is already longer", |dice| {
        Scene::at(service(dice), later(dice), 20, |world| {
            world.topic_id += 1;
            world.speed *= 10;
            for log in &mut world.logs {
                (log.position, log.commit, log.end) = (0, Some(0), log.end + 100);
            }
            None
        })
    }),
    ("a rolling deployment", rolling_deployment),
    ("a deployment that stops everything", |dice| {
        let (moment, down) = (later(dice), dice.roll(10..=3 * MINUTE));
        Scene::new(service(dice), moment + 20 * MINUTE, move |second, world, _| {
            match second - moment {
                0 => world.leave(),
                away if away == down => world.join([3, 4]),
                _ => {}
            }
            None
        })
    }),
    ("a surge of a few minutes", |dice| {
        let (moment, lasts) = (later(dice), dice.roll(MINUTE..=8 * MINUTE));
        Scene::new(service(dice), moment + 30 * MINUTE, move |second, world, _| {
            world.load =
                if (moment..moment + lasts).contains(&second) { world.speed * 2 } else { 100 };
            None
        })
    }),
    ("a new partition is found by the next look at the metadata", |dice| {
        let (moment, found) = (later(dice), dice.roll(1..=4 * MINUTE));
        let world = World { commit_every: Some(5), ..service(dice) };
        Scene::new(world, moment + 15 * MINUTE, move |second, world, _| {
            if second == moment {
                world.logs.push(Log::unread(world.logs[0].rate));
            }
            world.logs.iter_mut().for_each(|log| log.is_unread &= second < moment + found);
            None
        })
    }),
    ("scaled to zero, and woken by records", scaled_to_zero),
];

fn one_record(dice: &mut Dice) -> Scene {
    let (moment, takes) = (dice.roll(10 * MINUTE..=40 * MINUTE), dice.roll(0..=3 * MINUTE));
    Scene::new(idle(dice), moment + 15 * MINUTE, move |second, world, _| {
        world.logs[0].end += i64::from(second == moment);
        world.logs[0].is_pinned = second < moment + takes;
        None
    })
}

/// The consumer commits its last record's offset plus 1. It may read a record before its transaction has ended.
fn marker(dice: &mut Dice) -> Scene {
    let (moment, open_for) = (later(dice), dice.roll(1..=50));
    let mut world = idle(dice);
    (world.logs[1].end, world.logs[1].ends_in_marker) = (world.logs[1].end + 1, true);
    Scene::new(world, moment + 30 * MINUTE, move |second, world, _| {
        let log = &mut world.logs[0];
        match second - moment {
            0 => {
                (log.open_at, log.end, log.position, log.is_pinned) =
                    (Some(log.end), log.end + 1, log.end + 1, true)
            }
            open if open == open_for => (log.open_at, log.end) = (None, log.end + 1),
            idle if idle == 15 * MINUTE => {
                world.logs.iter_mut().for_each(|log| log.start = log.end)
            }
            _ => {}
        }
        None
    })
}

fn pause(dice: &mut Dice) -> Scene {
    let moment = later(dice);
    let (speed, commit_every) = (dice.roll(130..=170), Some(dice.one_of([1, 5])));
    let mut world = World { speed, commit_every, ..service(dice) };
    world.logs.iter_mut().for_each(|log| log.rate = log.rate.max(5_000));
    Scene::new(world, moment + 25 * MINUTE, move |second, world, _| {
        world.is_reading = !(moment..moment + 3 * MINUTE).contains(&second);
        (second == moment + 3 * MINUTE).then_some(Must::ShowAnEta { within: MINUTE })
    })
}

fn rolling_deployment(dice: &mut Dice) -> Scene {
    let (moment, gap, rebalance, instances) =
        (later(dice), dice.roll(30..=120), dice.roll(1..=20), dice.roll(3..=12));
    let world = World { speed: 500, ..service(dice) };
    Scene::new(world, moment + instances * gap + 10 * MINUTE, move |second, world, _| {
        let is_deploying = (moment..moment + instances * gap).contains(&second);
        world.is_rebalancing = is_deploying && (second - moment) % gap < rebalance;
        if is_deploying && (second - moment) % gap == 0 {
            world.members = vec![world.members[1], world.members[1] + 1];
        }
        None
    })
}

/// An autoscaler starts a consumer when there is lag, and stops it when there has been none for a while.
fn scaled_to_zero(dice: &mut Dice) -> Scene {
    let (starts_in, cools_for) = (dice.roll(10..=90), dice.one_of([30, 5 * MINUTE]));
    let (mut next_burst, mut changed) = (dice.roll(0..=10 * MINUTE), 0);
    Scene::new(World { speed: 5000, ..idle(dice) }, 120 * MINUTE, move |second, world, dice| {
        if second == next_burst {
            world.logs.iter_mut().for_each(|log| log.end += log.rate / 100);
            next_burst += dice.roll(MINUTE..=30 * MINUTE);
        }
        match (world.lag() > 0, world.is_reading) {
            (true, false) if second - changed >= starts_in => world.join([1]),
            (false, true) if second - changed >= cools_for => world.leave(),
            (true, true) | (false, false) => changed = second,
            _ => {}
        }
        None
    })
}
