//! Adding a sample to the history of one partition.

use super::HOUR;
use super::offset_samples::add_sample;
use super::rhythm::is_late;
use super::sample::PartitionSample;
use super::slide::observe_slide;
use crate::model::{Jump, Limits, OffsetSample, PartitionHistory};

/// A rewind or a skip is reported for this long.
const JUMP_HOLD: i64 = HOUR;

/// What happened since the sample before.
#[derive(Clone, Copy)]
pub(super) struct PartitionChange {
    pub last: Option<OffsetSample>,
    /// How long lag had waited, if the commit has just gone forward.
    pub waited: Option<i64>,
    /// When it had last done so before that.
    pub moved_before: Option<i64>,
    pub has_jumped: bool,
}

/// `interval` is the usual time between the group's commits.
pub(super) fn observe_partition(
    past: &mut PartitionHistory,
    sample: &PartitionSample<'_>,
    at: i64,
    interval: Option<i64>,
    limits: &Limits,
) -> PartitionChange {
    if past.marks.last().is_some_and(|last| sample.end < last.end) {
        // The log was truncated, or its topic was created again, so its old offsets mean nothing.
        *past = PartitionHistory { skip: past.skip, ..PartitionHistory::default() };
    }
    let last = past.marks.last().copied();
    let &PartitionSample { commit, share_lag, start, end, .. } = sample;
    let current = OffsetSample { at, commit, share_lag, start, end, is_trough: false };
    let moved = last.is_some_and(|last| current.has_moved_since(last));
    let has_grown = last.is_some_and(|last| end > last.end);
    // Markers follow the record that was just committed, or end a transaction that was open. Other growth is a record.
    let is_idle = sample.may_be_markers
        && sample.readable <= past.possible_markers()
        && (moved || if has_grown { past.expects_marker } else { past.waiting_since.is_none() });
    let was_waiting = last.zip(past.waiting_since).is_some_and(|(last, since)| since < last.at);
    let (skipped, rewound) = last.map_or((None, None), |last| jumps(last, current, past));
    past.is_overtaken = commit.is_some_and(|commit| commit < start)
        && (past.is_overtaken
            || (was_waiting && last.is_some_and(|last| last.commit >= Some(last.start))));
    past.expects_marker = sample.is_in_transaction != Some(false);
    past.has_transactions |= sample.is_in_transaction == Some(true);
    let is_caught_up = commit.is_some() && (sample.readable <= limits.allowed_lag() || is_idle);

    let is_recent = |jump: &Jump| at.saturating_sub(jump.at) < JUMP_HOLD;
    past.skip = skipped.or(past.skip).filter(is_recent);
    past.rewind =
        rewound.or(past.rewind).filter(|jump| is_recent(jump) && commit < Some(jump.from));

    let waited =
        last.filter(|_| moved).map(|last| at.saturating_sub(past.waiting_since.unwrap_or(last.at)));
    let waiting_since = match commit {
        _ if is_caught_up => None,
        Some(_) if moved => Some(at),
        Some(_) => past.waiting_since.or(Some(at)),
        // With no commit, there is something to read once the log grows.
        None => past.waiting_since.or(has_grown.then_some(at)),
    };
    if waiting_since != past.waiting_since {
        (past.waiting_since, past.blind_for, past.is_overdue) = (waiting_since, 0, false);
    } else if let Some(last) = last.filter(|_| past.is_out_of_sight && waiting_since.is_some()) {
        past.blind_for = past.blind_for.saturating_add(at.saturating_sub(last.at));
    }

    let moved_before = past.moved_at.filter(|_| moved);
    if let Some(waited) = waited {
        let has_resumed = is_late(waited, interval) && (was_waiting || interval.is_some());
        let trough = past.marks.iter().rfind(|it| it.is_trough).or(past.marks.first()).copied();
        let previous = if has_resumed { last } else { trough };
        past.keeps_up = previous.is_some_and(|previous| current.progress() >= Some(previous.end));
        past.resumed_at = has_resumed.then_some(at).or(past.resumed_at);
        (past.has_moved, past.moved_at) = (true, Some(at));
    }
    past.keeps_up |= is_caught_up;
    past.was_well |= moved || is_caught_up;
    past.was_subscribed |= sample.is_abandoned == Some(false);
    past.is_abandoned = sample.is_abandoned.unwrap_or(past.is_abandoned);
    past.may_be_markers = is_idle && sample.readable > 0;

    // A jump is not consumption, so rates start again after one.
    let has_jumped = skipped.or(rewound).is_some();
    past.slide = past.slide.filter(|_| !has_jumped && !is_caught_up);
    observe_slide(past, current, moved);
    past.is_out_of_sight = false;
    if has_jumped || last.is_some_and(|last| last.commit.is_some() != commit.is_some()) {
        past.marks.clear();
    }
    add_sample(&mut past.marks, OffsetSample { is_trough: moved || is_caught_up, ..current });
    past.resumed_at = past
        .resumed_at
        .filter(|&resumed| past.marks.first().is_some_and(|first| first.at < resumed));
    PartitionChange { last, waited, moved_before, has_jumped }
}

/// A skip over deleted records, and a rewind.
fn jumps(
    last: OffsetSample,
    current: OffsetSample,
    past: &PartitionHistory,
) -> (Option<Jump>, Option<Jump>) {
    let (Some(from), Some(to)) = (last.commit, current.commit) else { return (None, None) };
    let jump = Jump { at: current.at, from, to, start: last.start };
    // A share group's stored start offset can lag behind the records that it is done with.
    let deleted = last.progress().map_or(0, |done| last.start.saturating_sub(done));
    let was_overtaken = past.is_overtaken
        || u64::try_from(deleted).is_ok_and(|deleted| deleted > past.possible_markers());
    ((was_overtaken && to >= last.start).then_some(jump), (to < from).then_some(jump))
}
