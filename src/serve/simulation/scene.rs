//! What a scene is made of, and the consumers that scenes start from.

use super::dice::Dice;
use super::world::{Log, World};
use crate::analysis::CheckState;
use crate::findings::Code;

pub const MINUTE: i64 = 60;

/// What must hold from now on. Times are seconds in which the group can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Must {
    StaySilent,
    /// And keep paging.
    Page {
        within: i64,
        state: CheckState,
        code: Code,
    },
    Recover {
        within: i64,
    },
    /// While it stays silent.
    ShowAnEta {
        within: i64,
    },
}

impl Must {
    pub fn page(code: Code) -> Option<Self> {
        Self::page_within(6 * MINUTE, code)
    }

    pub fn page_within(within: i64, code: Code) -> Option<Self> {
        Some(Self::Page { within, state: CheckState::Critical, code })
    }

    pub fn warn_within(within: i64, code: Code) -> Option<Self> {
        Some(Self::Page { within, state: CheckState::Warning, code })
    }
}

/// Called each second, from 0. It changes the world, and may say what must follow.
pub type Script = Box<dyn FnMut(i64, &mut World, &mut Dice) -> Option<Must>>;

pub struct Scene {
    pub world: World,
    pub seconds: i64,
    pub script: Script,
}

impl Scene {
    pub fn new(
        world: World,
        seconds: i64,
        script: impl FnMut(i64, &mut World, &mut Dice) -> Option<Must> + 'static,
    ) -> Self {
        Self { world, seconds, script: Box::new(script) }
    }

    pub fn uneventful(world: World, seconds: i64) -> Self {
        Self::new(world, seconds, |_, _, _| None)
    }

    /// One thing happens, at this second, and the scene lasts so many more minutes.
    pub fn at(
        world: World,
        moment: i64,
        minutes: i64,
        event: impl Fn(&mut World) -> Option<Must> + 'static,
    ) -> Self {
        Self::new(world, moment + minutes * MINUTE, move |second, world, _| {
            (second == moment).then(|| event(world)).flatten()
        })
    }
}

/// Members that are caught up on a busy topic, and have room to spare.
pub fn service(dice: &mut Dice) -> World {
    let (count, rate) = (dice.roll(2..=5), dice.one_of([500, 2_000, 20_000, 300_000, 5_000_000]));
    let logs = (0..count)
        .map(|_| Log::caught_up_at(dice.roll(0..=1_000_000), rate * dice.roll(80..=120) / 100));
    let logs = logs.collect();
    let commit_every = dice.one_of([1, 5, 5, 5, 10, 30]);
    World {
        logs,
        load: 100,
        members: vec![1, 2],
        is_reading: true,
        speed: dice.roll(200..=1000),
        commit_every: Some(commit_every),
        next_commit: dice.roll(0..=commit_every),
        ..World::default()
    }
}

/// The same, committing without joining, as Storm and Flink do.
pub fn job(dice: &mut Dice, commit_every: i64) -> World {
    let next_commit = dice.roll(0..=commit_every);
    World { members: Vec::new(), commit_every: Some(commit_every), next_commit, ..service(dice) }
}

/// A service whose topic gets no records.
pub fn idle(dice: &mut Dice) -> World {
    World { load: 0, ..service(dice) }
}

/// A moment at which a group has been watched for a while.
pub fn later(dice: &mut Dice) -> i64 {
    dice.roll(3 * MINUTE..=12 * MINUTE)
}

/// A job that joins every `period` seconds, reads its backlog and leaves. After so many runs it never comes again.
pub fn batch(dice: &mut Dice, period: i64, runs: i64) -> (World, i64, Script) {
    let (speed, commit_every) = (dice.roll(600..=5000), Some(dice.one_of([1, 5, 5])));
    let mut world = World { speed, commit_every, ..service(dice) };
    world.die();
    let (first, is_new) = (dice.roll(MINUTE..=period.min(20 * MINUTE)), dice.percent(30));
    for log in &mut world.logs {
        log.end += log.rate * (period - first) / 1000;
        (log.start, log.commit) = (log.position, log.commit.filter(|_| !is_new));
    }
    let (warm_up, lingers) = (dice.roll(0..=20), dice.one_of([0, 0, 5, 10]));
    let (mut begins, mut begun, mut leaves) = (first, 0, None);
    let script = move |second, world: &mut World, dice: &mut Dice| {
        if second == begins && begun < runs {
            world.members = vec![u32::try_from(begun).unwrap()];
        } else if second == begins + warm_up + 1 && begun < runs {
            (world.is_reading, begun) = (true, begun + 1);
            begins = first + begun * period + dice.roll(0..=period / 20);
        } else if world.is_reading && leaves.is_none() && world.is_drained() {
            leaves = Some(second + lingers);
        }
        if leaves.take_if(|&mut at| at == second).is_some() {
            world.leave();
        }
        None
    };
    (world, first, Box::new(script))
}
