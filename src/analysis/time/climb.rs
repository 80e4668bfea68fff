//! Whether a group's whole lag keeps growing. A slow consumer takes its partitions in turns, so no single one shows it.

use super::fold::Progress;
use super::rhythm::commit_interval;
use super::{MINUTE, OffsetRates, SECOND};
use crate::model::{Climb, GroupHistory, Level};

/// A pause gives one step up, and no more.
const FEWEST_STEPS: u32 = 3;
/// A climb is forgotten after this long without a step up. It counts as active only for the shorter time.
const OVER_AFTER: i64 = 6 * MINUTE;
const UNDER_WAY_FOR: i64 = 2 * MINUTE;
/// Both are at least this many of the group's commit intervals.
const INTERVALS: i64 = 3;
/// A fall of less than this much of production is noise.
const LEAST_FALL: i64 = 5 * SECOND;
const LEAST_NOISE: i64 = 3;
/// Growth is worth a page only once it is this much of production.
const LEAST_GROWTH: i64 = 2 * MINUTE;

/// Time in which the group could not be seen counts neither for a climb nor against it.
pub(super) fn skip_time(climb: &mut Climb, time: i64) {
    for moment in [&mut climb.since, &mut climb.step.at, &mut climb.top.at] {
        *moment = moment.saturating_add(time);
    }
}

pub(super) fn observe_climb(group: &mut GroupHistory, progress: &Progress, at: i64) {
    let (partitions, level) = progress.committed;
    // A stall has a finding of its own, and its end must not be taken for more of a climb.
    if progress.has_jumped || group.is_stuck {
        group.climb = None;
    }
    let over_after = at_least_intervals(group, OVER_AFTER);
    let climb = group.climb.filter(|climb| at.saturating_sub(climb.step.at) <= over_after);
    // Some may just be out of sight.
    if progress.waited.is_none() || climb.is_some_and(|climb| partitions < climb.partitions) {
        return;
    }
    let now = Level { at, ..level };
    let afresh = Climb {
        floor: now,
        since: at,
        step: now,
        steps: 0,
        has_relapsed: false,
        top: now,
        latest: now,
        partitions,
    };
    let keeps_up = |climb: &Climb| now.end.saturating_sub(now.lag) >= climb.latest.end;
    let climb =
        climb.filter(|it| it.partitions == partitions && now.lag > it.floor.lag && !keeps_up(it));
    group.climb = Some(climb.map_or(afresh, |climb| {
        // A commit is seen up to one snapshot late.
        let noise = produced(climb, now, group.step).max(LEAST_NOISE);
        let has_relapsed =
            climb.has_relapsed || (now.lag > climb.top.lag && has_fallen(climb, group.step));
        let top = if now.lag > climb.top.lag { now } else { climb.top };
        let climb = Climb { has_relapsed, top, latest: now, ..climb };
        if now.lag <= climb.floor.lag.saturating_add(noise) {
            Climb { floor: climb.floor, ..afresh }
        } else if now.lag > climb.step.lag.saturating_add(noise) {
            Climb { step: now, steps: climb.steps.saturating_add(1), ..climb }
        } else {
            climb
        }
    }));
}

/// A climb that is under way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Climbing {
    /// How long the lag has been seen to grow.
    pub lasted: i64,
    pub from: i64,
    pub to: i64,
    pub rates: Option<OffsetRates>,
    /// It has come down from its top, as it had not done before.
    pub has_fallen: bool,
    /// More than infrequent commits can explain.
    pub is_large: bool,
}

pub(super) fn climbing(group: &GroupHistory) -> Option<Climbing> {
    let climb @ Climb { floor, top, latest, .. } =
        group.climb.filter(|climb| climb.steps >= FEWEST_STEPS)?;
    let is_recent = group.seen_at.saturating_sub(top.at)
        <= at_least_intervals(group, if climb.has_relapsed { OVER_AFTER } else { UNDER_WAY_FOR });
    let least = produced(climb, latest, LEAST_GROWTH.max(commit_interval(group).unwrap_or(0)));
    is_recent.then(|| Climbing {
        lasted: top.at.saturating_sub(climb.since),
        from: floor.lag,
        to: latest.lag,
        rates: OffsetRates::between_levels(floor, latest),
        has_fallen: has_fallen(climb, group.step) && !climb.has_relapsed,
        is_large: top.lag.saturating_sub(floor.lag) >= least,
    })
}

fn has_fallen(climb: Climb, step: i64) -> bool {
    climb.top.lag.saturating_sub(climb.latest.lag)
        > produced(climb, climb.latest, step.max(LEAST_FALL))
}

fn at_least_intervals(group: &GroupHistory, time: i64) -> i64 {
    time.max(commit_interval(group).unwrap_or(0).saturating_mul(INTERVALS))
}

/// What is produced in so much time, at the climb's average rate.
fn produced(climb: Climb, now: Level, time: i64) -> i64 {
    let (offsets, span) =
        (now.end.saturating_sub(climb.floor.end), now.at.saturating_sub(climb.floor.at));
    offsets.saturating_mul(time) / span.max(1)
}
