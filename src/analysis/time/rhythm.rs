//! What kind of consumer a group is, judged by its runs.

use super::{MINUTE, SECOND, median};
use crate::model::{Arrival, GroupHistory, Run};

/// A batch job stops committing this soon after it has read its backlog. A service goes on with what arrives.
const FOLLOWS_FOR: i64 = 45 * SECOND;
/// It may then wait a while for more, or be killed and stay a member for the session timeout.
const LINGERS_FOR: i64 = 2 * MINUTE;
/// A group that began so many runs this soon after lag appeared is woken by records, and not by a clock.
const PROMPT_RUNS: usize = 5;
const PROMPT: i64 = MINUTE;
/// Just over the 5 seconds at which Kafka's consumer commits by default.
const NEVER_LATE_WITHIN: i64 = 6 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rhythm {
    /// It has not been seen with members, nor to commit. It may be abandoned.
    Idle,
    /// It came once, read its backlog and left; or it has no members and committed once. It may never come again.
    OneRun { has_members: bool },
    /// It has members, or had them and was not done.
    Service,
    /// It commits all the time and never joins, as Storm and Flink do.
    Committer,
    /// It comes so many milliseconds apart: a batch job, or one with rare checkpoints.
    Periodic { period: i64, has_members: bool },
}

impl Rhythm {
    pub fn of(group: &GroupHistory) -> Self {
        let runs = &group.runs;
        let Some(last) = runs.last() else {
            // A file of version 1 holds no runs.
            return match group.moved_at {
                _ if group.is_stuck || group.members > Some(0) => Self::Service,
                Some(_) => Self::Committer,
                None => Self::Idle,
            };
        };
        let has_members = last.has_members;
        let is_one_run =
            (last.arrival != Arrival::Unseen && is_batch(last)) || !(has_members || last.repeats);
        match period(runs) {
            _ if group.members > Some(0) => Self::Service,
            // A short run can fall between two snapshots.
            Some(period) => {
                Self::Periodic { period, has_members: runs.iter().any(|run| run.has_members) }
            }
            None if runs.len() == 1 && is_one_run => Self::OneRun { has_members },
            None if has_members => Self::Service,
            None => Self::Committer,
        }
    }

    /// Whether it is expected to go on reading.
    pub fn is_expected(self) -> bool {
        !matches!(self, Self::Idle | Self::OneRun { .. })
    }
}

/// The usual time that lag waits for a commit, once two have been seen. It is a median, so one long stall does not hide the next.
pub(super) fn commit_interval(group: &GroupHistory) -> Option<i64> {
    median(group.commit_waits.iter().copied()).filter(|_| group.commit_waits.len() >= 2)
}

/// A late commit may be a pause or the start of a stall.
pub(super) fn is_late(waited: i64, interval: Option<i64>) -> bool {
    waited > interval.unwrap_or(0).saturating_mul(2).max(NEVER_LATE_WITHIN)
}

fn length(run: &Run) -> i64 {
    run.active_at.saturating_sub(run.began_at)
}

/// Whether it read its backlog, and then stopped.
fn is_batch(run: &Run) -> bool {
    // What a new group had to read is not known. A single checkpoint need not reach the log end.
    let is_brief = (run.arrival == Arrival::New && run.moved_at.is_some())
        || !(run.has_members || run.repeats);
    let Some(drained_at) = run.drained_at.or(is_brief.then_some(run.began_at)) else {
        return false;
    };
    let worked_until = run.moved_at.unwrap_or(run.began_at);
    let followed_for = |moment: i64| worked_until.saturating_sub(moment);
    // What arrives while it reads its backlog can take as long again.
    let has_followed =
        run.caught_up_at.is_some_and(|caught_up| followed_for(caught_up) > FOLLOWS_FOR)
            || followed_for(drained_at)
                > FOLLOWS_FOR.saturating_add(drained_at.saturating_sub(run.began_at));
    !has_followed && run.active_at.saturating_sub(worked_until) <= LINGERS_FOR
}

/// The usual time from one run to the next, if the latest runs look like those of a schedule.
fn period(runs: &[Run]) -> Option<i64> {
    let last = runs.last().filter(|last| last.moved_at.or(last.drained_at).is_some())?;
    let prompt =
        runs.iter().rev().take_while(|run| run.waited.is_some_and(|waited| waited <= PROMPT));
    // On a quiet topic, a job that commits all the time is seen only now and then.
    let was_steady = !last.has_members
        && is_batch(last)
        && runs.iter().any(|run| !run.has_members && !is_batch(run));
    if was_steady || prompt.count() >= PROMPT_RUNS {
        return None;
    }
    let pairs = || runs.iter().zip(runs.iter().skip(1)).rev();
    let gap = |(earlier, later): (&Run, &Run)| later.began_at.saturating_sub(earlier.began_at);
    let batches = pairs().take_while(|&(earlier, later)| {
        is_batch(earlier)
            && is_batch(later)
            && (earlier.arrival != Arrival::Unseen || is_mostly_away(earlier, later))
    });
    // Other runs may be those of a service that keeps failing, so two are not yet a schedule.
    let alike = pairs().take_while(|&(earlier, later)| {
        is_mostly_away(earlier, later) && are_alike(earlier, later)
    });
    median(batches.map(gap))
        .or_else(|| median(alike.clone().map(gap)).filter(|_| alike.count() >= 2))
}

fn is_mostly_away(earlier: &Run, later: &Run) -> bool {
    length(earlier).max(length(later)) < later.began_at.saturating_sub(earlier.active_at)
}

fn are_alike(earlier: &Run, later: &Run) -> bool {
    let (a, b) = (length(earlier), length(later));
    earlier.arrival != Arrival::Unseen
        && a.max(b) <= a.min(b).saturating_mul(2).saturating_add(MINUTE)
}
