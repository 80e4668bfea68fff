//! Adding a snapshot to the history.

use super::health::{is_attended, is_overdue};
use super::{HOUR, MINUTE};
use crate::analysis::{PartitionReport, Status};
use crate::model::{
    Group, GroupHistory, History, Jump, Mark, Packer, PartitionHistory, Policy, Snapshot, TopicId,
};

/// Rates and trends look this far back.
const HORIZON: i64 = 30 * MINUTE;
const MOST_MARKS: usize = 8;
/// While a commit stands still, a mark is kept this often.
const STILL_MARK_EVERY: i64 = 5 * MINUTE;
const COMMIT_WAITS_KEPT: usize = 5;
const REBALANCES_COUNT_FOR: i64 = 10 * MINUTE;
const MOST_REBALANCES: usize = 20;
/// A rewind or a skip is reported for this long.
const JUMP_HOLD: i64 = HOUR;
/// A group or partition may be out of sight this long, as behind a dead broker, and keep its history.
const FORGET_AFTER: i64 = 24 * HOUR;

/// The snapshot is of another cluster than the history, whose id this is.
#[derive(Debug)]
pub(crate) struct OtherCluster(pub String);

/// One group at one moment.
#[derive(Clone, Debug, Default)]
pub(super) struct GroupSample<'a> {
    pub at: i64,
    pub members: Option<usize>,
    pub is_rebalancing: bool,
    pub roster: Option<u32>,
    /// By topic and number.
    pub partitions: Vec<PartitionSample<'a>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PartitionSample<'a> {
    pub topic: &'a str,
    pub number: i32,
    pub commit: Option<i64>,
    pub start: i64,
    pub end: i64,
    /// The lag, less markers and what lies behind an open transaction.
    pub readable: u64,
    pub is_abandoned: bool,
}

/// A snapshot that is older than the history starts it afresh, since a clock must have been set back.
pub(crate) fn observe(
    history: &mut History,
    snapshot: &Snapshot,
    policy: &Policy,
) -> Result<(), OtherCluster> {
    let Some(cluster) = &snapshot.cluster else { return Ok(()) };
    if let Some(other) = history
        .cluster_id
        .as_ref()
        .filter(|&known| cluster.id.as_ref().is_some_and(|id| id != known))
    {
        return Err(OtherCluster(other.clone()));
    }
    let at = snapshot.taken_at.as_millisecond();
    if history.span.is_some_and(|(_, latest)| at < latest) {
        *history = History::default();
    }
    history.cluster_id.clone_from(&cluster.id);
    history.span = Some((history.span.map_or(at, |(first, _)| first), at));
    for group in snapshot.groups.iter().filter(|group| !group.is_non_consumer()) {
        let past = history.groups.entry(group.name.clone()).or_default();
        observe_group(past, &sample(snapshot, group, at), policy.of(&group.name).allowed_lag());
    }
    history.groups.retain(|_, group| at.saturating_sub(group.seen_at) < FORGET_AFTER);
    Ok(())
}

/// The topics that a stable group reads, in order, if its members tell them all. It has given up any other.
pub(crate) fn settled_topics(group: &Group) -> Option<&[TopicId]> {
    let description = group.description.as_ref().ok()?;
    let is_settled = description.topics_are_known && group.state.as_deref() == Some("Stable");
    is_settled.then_some(&description.topics)
}

fn sample<'a>(snapshot: &'a Snapshot, group: &'a Group, at: i64) -> GroupSample<'a> {
    let description = group.description.as_ref().ok();
    let is_stable = group.state.as_deref() == Some("Stable");
    let subscribed = settled_topics(group);
    let partitions = group.rows.iter().filter_map(|row| {
        let report = PartitionReport::unassigned(snapshot, row);
        let is_usable = report.lag.is_some() || report.status == Status::NoCommit;
        // Only a consumer that ignores transactions can commit inside an open one.
        let held = report.held_by_transaction().filter(|_| report.committed <= report.last_stable);
        Some(PartitionSample {
            topic: report.topic,
            number: report.partition,
            commit: report.committed,
            start: report.log_start.filter(|_| is_usable)?,
            end: report.log_end?,
            readable: report.lag_without_markers().unwrap_or(0) - held.unwrap_or(0),
            is_abandoned: subscribed
                .is_some_and(|topics| topics.binary_search(&row.topic).is_err()),
        })
    });
    // FNV-1a, since the value is stored and the standard library's hash may change between releases.
    let hash = |id: &str| {
        id.bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    GroupSample {
        at,
        members: description.map(|description| description.members.len()),
        is_rebalancing: group.is_rebalancing(),
        roster: description.filter(|_| is_stable).map(|known| {
            known.members.iter().fold(0, |sum: u32, member| sum.wrapping_add(hash(&member.id)))
        }),
        partitions: partitions.collect(),
    }
}

pub(super) fn observe_group(group: &mut GroupHistory, sample: &GroupSample<'_>, allowed_lag: u64) {
    let at = sample.at;
    let mut longest_wait = None;
    let (earlier, mut packer) = (std::mem::take(&mut group.topics), Packer::default());
    let mut earlier = earlier.iter().peekable();
    let mut any_is_overdue = false;
    let mut keep = |(topic, number, past): (&str, i32, PartitionHistory)| {
        if past.marks.last().is_some_and(|mark| at.saturating_sub(mark.at) < FORGET_AFTER) {
            any_is_overdue |= is_overdue(&past);
            packer.push(topic, number, &past);
        }
    };
    for partition in &sample.partitions {
        let key = (partition.topic, partition.number);
        while let Some(unseen) = earlier.next_if(|&(topic, number, _)| (topic, number) < key) {
            keep(unseen);
        }
        let past = earlier.next_if(|&(topic, number, _)| (topic, number) == key);
        let mut past = past.map(|(.., past)| past).unwrap_or_default();
        longest_wait = longest_wait.max(observe_partition(&mut past, partition, at, allowed_lag));
        keep((partition.topic, partition.number, past));
    }
    earlier.for_each(keep);
    group.topics = packer.finish();
    if let Some(wait) = longest_wait {
        group.moved_at = Some(at);
        push_bounded(&mut group.commit_waits, wait, COMMIT_WAITS_KEPT);
    }
    observe_membership(group, sample);
    (group.seen_at, group.members) = (at, sample.members);
    group.is_stuck = any_is_overdue && (group.is_stuck || is_attended(group));
}

fn observe_membership(group: &mut GroupHistory, sample: &GroupSample<'_>) {
    // A consumer that crashes again and again on one record does not get a fresh start each time.
    let deserves_fresh_start = group.joined_at.is_none() || group.moved_at >= group.joined_at;
    if sample.partitions.iter().all(|partition| partition.readable == 0) {
        group.joined_at = None;
    } else if group.members == Some(0) && sample.members > Some(0) && deserves_fresh_start {
        group.joined_at = Some(sample.at);
    }
    let was_rebalancing = group.rebalancing_since.is_some();
    let roster_changed = sample.roster.zip(group.roster).is_some_and(|(new, old)| new != old);
    if !was_rebalancing && (sample.is_rebalancing || roster_changed) {
        push_bounded(&mut group.rebalances, sample.at, MOST_REBALANCES);
    }
    group.rebalances.retain(|&noticed| sample.at.saturating_sub(noticed) < REBALANCES_COUNT_FOR);
    group.rebalancing_since =
        sample.is_rebalancing.then(|| group.rebalancing_since.unwrap_or(sample.at));
    group.roster = sample.roster.or(group.roster);
}

/// Gives how long lag had waited, if the commit has just gone forward.
fn observe_partition(
    past: &mut PartitionHistory,
    sample: &PartitionSample<'_>,
    at: i64,
    allowed_lag: u64,
) -> Option<i64> {
    if past.marks.last().is_some_and(|last| sample.end < last.end) {
        // The topic was created again or cut short, so its old offsets mean nothing.
        *past = PartitionHistory { skip: past.skip, ..PartitionHistory::default() };
    }
    let last = past.marks.last().copied();
    let step = last.and_then(|last| {
        Some(Jump { at, from: last.commit?, to: sample.commit?, start: last.start })
    });
    let skipped = step.filter(|step| step.from < step.start && step.to >= step.start);
    let rewound = step.filter(|step| step.to < step.from);
    let moved = last.is_some_and(|last| sample.commit > last.commit);
    let is_caught_up = sample.commit.is_some() && sample.readable <= allowed_lag;

    let is_recent = |jump: &Jump| at.saturating_sub(jump.at) < JUMP_HOLD;
    past.skip = skipped.or(past.skip).filter(is_recent);
    past.rewind =
        rewound.or(past.rewind).filter(|jump| is_recent(jump) && sample.commit < Some(jump.from));

    let waited =
        last.filter(|_| moved).map(|last| at.saturating_sub(past.waiting_since.unwrap_or(last.at)));
    past.waiting_since = match sample.commit {
        _ if is_caught_up => None,
        Some(_) if moved || rewound.is_some() => Some(at),
        Some(_) => past.waiting_since.or(Some(at)),
        // With no commit, there is something to read once the log grows.
        None => past.waiting_since.or(last.filter(|last| sample.end > last.end).map(|_| at)),
    };
    if moved {
        let previous = past.marks.iter().rfind(|mark| mark.is_trough).or(past.marks.first());
        past.keeps_up = previous.is_some_and(|previous| sample.commit >= Some(previous.end));
    }
    past.keeps_up |= is_caught_up;
    past.has_moved |= moved;
    past.was_well |= moved || is_caught_up;
    past.is_abandoned = sample.is_abandoned;

    // A jump is not consumption, so rates start again after one.
    if skipped.or(rewound).is_some()
        || last.is_some_and(|last| last.commit.is_some() != sample.commit.is_some())
    {
        past.marks.clear();
    }
    add_mark(
        &mut past.marks,
        Mark {
            at,
            commit: sample.commit,
            start: sample.start,
            end: sample.end,
            is_trough: moved || is_caught_up,
        },
    );
    waited
}

fn add_mark(marks: &mut Vec<Mark>, mark: Mark) {
    if let [.., before, last] = **marks {
        let is_unchanged =
            [last, mark].iter().all(|later| Mark { at: before.at, ..*later } == before);
        let only_stood_for_now =
            !last.is_trough && last.at.saturating_sub(before.at) < STILL_MARK_EVERY;
        if is_unchanged || only_stood_for_now {
            marks.pop();
        }
    }
    marks.push(mark);
    let expired = marks
        .iter()
        .take(marks.len().saturating_sub(2))
        .take_while(|old| mark.at.saturating_sub(old.at) > HORIZON)
        .count();
    marks.drain(..expired);
    if marks.len() > MOST_MARKS {
        // The one whose neighbours are closest goes, which keeps the rest spread out. The newest two always stay.
        let spans = marks
            .iter()
            .zip(marks.iter().skip(2))
            .map(|(before, after)| after.at.saturating_sub(before.at));
        let crowded = spans.zip(1..MOST_MARKS - 1).min().map_or(1, |(_, index)| index);
        marks.remove(crowded);
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(most));
}
