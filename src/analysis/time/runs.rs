//! Cutting a group's past into [runs](Run).

use super::fold::Progress;
use super::rhythm::Rhythm;
use super::sample::GroupSample;
use super::{MINUTE, push_bounded};
use crate::model::{Arrival, GroupHistory, Run};

/// A shorter break, as in a deployment, does not end a run.
const BREAK: i64 = 2 * MINUTE;
const RUNS_KEPT: usize = 6;
/// A backlog counts as read when no more than one part in so many is left.
const REMNANT: i64 = 10;

pub(super) fn is_away(group: &GroupHistory) -> bool {
    group.runs.last().is_none_or(|run| run.quiet_for >= BREAK)
}

/// `was_seen` tells whether the snapshot before could read the group. It is `None` for a group that is new to history.
pub(super) fn observe_runs(
    group: &mut GroupHistory,
    sample: &GroupSample<'_>,
    progress: &Progress,
    was_seen: Option<bool>,
) {
    let (at, has_members) = (sample.at, sample.members > Some(0));
    if !has_members && progress.waited.is_none() {
        let is_seen_idle =
            sample.members.is_some() && !sample.has_lost_sight && was_seen == Some(true);
        if let Some(run) = group.runs.last_mut().filter(|_| is_seen_idle) {
            run.quiet_for = run.quiet_for.saturating_add(group.step);
        }
        return;
    }
    if is_away(group) {
        let run = begin(group, sample, progress, was_seen.is_none());
        // A consumer that crashes again and again on one record does not get a fresh start each time.
        let was_running = matches!(Rhythm::of(group), Rhythm::Service | Rhythm::Committer);
        let deserves_fresh_start =
            !was_running && (group.joined_at.is_none() || group.moved_at >= group.joined_at);
        let has_returned = run.arrival == Arrival::Returned;
        if has_returned && deserves_fresh_start && (has_members || group.runs.is_empty()) {
            group.joined_at = Some(at);
        }
        push_bounded(&mut group.runs, run, RUNS_KEPT);
    }
    let Some(run) = group.runs.last_mut() else { return };
    // It ran while it was out of sight. Dating that run now would merge it with the next.
    let was_missed = run.began_at == at
        && !has_members
        && progress.was_out_of_sight
        && run.arrival == Arrival::Returned;
    if was_missed {
        run.began_at = progress.last_read_at.unwrap_or(at);
        (run.active_at, run.quiet_for) = (run.began_at, at.saturating_sub(run.began_at));
    } else {
        // A group that has gone may have done so just after the snapshot before.
        run.active_at = if has_members { at } else { group.seen_at.max(run.began_at) };
        run.quiet_for = 0;
    }
    run.has_members |= has_members;
    run.waited = run.waited.or(progress.waited);
    run.moved_at = progress.waited.map(|_| run.active_at).or(run.moved_at);
    run.repeats |= progress.moved_before >= Some(run.began_at);
    if !sample.partitions.is_empty() && progress.done >= run.goal {
        run.drained_at.get_or_insert(at);
        run.caught_up_at = run.caught_up_at.or((!progress.is_behind).then_some(at));
        // It had nothing to commit.
        group.joined_at = group.joined_at.filter(|_| run.moved_at.is_some());
    }
}

fn begin(group: &GroupHistory, sample: &GroupSample<'_>, progress: &Progress, is_new: bool) -> Run {
    let was_idle = match sample.members {
        Some(1..) => {
            group.members == Some(0) || (group.members.is_none() && progress.last_read_at.is_some())
        }
        _ => progress.waited >= Some(BREAK),
    };
    let arrival = match (is_new, was_idle || !group.runs.is_empty()) {
        (true, _) if sample.context.has_past => Arrival::New,
        (false, true) => Arrival::Returned,
        _ => Arrival::Unseen,
    };
    let backlog = progress.earlier_end.saturating_sub(progress.earlier_done);
    Run {
        began_at: sample.at,
        arrival,
        waited: None,
        active_at: sample.at,
        quiet_for: 0,
        has_members: false,
        moved_at: None,
        repeats: false,
        goal: progress.earlier_end.saturating_sub(backlog / REMNANT),
        drained_at: None,
        caught_up_at: None,
    }
}
