//! Adding a snapshot to the history.

use std::collections::BTreeSet;

use super::climb::{observe_climb, skip_time};
use super::progress::{PartitionChange, observe_partition};
use super::rhythm::{Rhythm, commit_interval};
use super::runs::observe_runs;
use super::sample::{GroupSample, SnapshotContext};
use super::stall_time::StallTime;
use super::{HOUR, MINUTE, push_bounded};
use crate::analysis::listing;
use crate::analysis::rows::RowFiller;
use crate::model::{
    GroupHistory, History, Level, Limits, Packer, PartitionHistory, Policy, Snapshot,
};

const COMMIT_WAITS_KEPT: usize = 5;
const REBALANCES_COUNT_FOR: i64 = 10 * MINUTE;
const MOST_REBALANCES: usize = 20;
/// A group or partition may be out of sight this long, as behind a dead broker, and keep its history.
const FORGET_AFTER: i64 = 24 * HOUR;
const MOST_GROUPS_OUT_OF_SIGHT: usize = 20_000;

/// The snapshot is of another cluster than the history, whose id this is.
#[derive(Debug)]
pub(crate) struct OtherCluster(pub String);

/// A snapshot that is older than the history resets it, since a clock must have been set back.
pub(crate) fn observe(
    history: &mut History,
    snapshot: &Snapshot,
    policy: &Policy,
) -> Result<(), OtherCluster> {
    let at = snapshot.taken_at.as_millisecond();
    let Some(cluster) = &snapshot.cluster else {
        history.blind_at = Some(at);
        return Ok(());
    };
    if let (Some(known), Some(id)) = (&history.cluster_id, &cluster.id)
        && known != id
    {
        return Err(OtherCluster(known.clone()));
    }
    if history.last_look() > Some(at) {
        history.reset();
    }
    let recreated = forget_recreated_topics(history, snapshot);
    let denied = snapshot.topics.iter().filter(|topic| {
        topic.partition_count.is_err_and(|failure| snapshot.failures[failure].is_denial())
    });
    let context = SnapshotContext {
        has_past: history.span.is_some(),
        blind_at: history.blind_at,
        denied_topics: &Vec::from_iter(denied.map(|topic| topic.name.as_str())),
        selected_topics: &Vec::from_iter(snapshot.query.topics.iter().map(String::as_str)),
    };
    history.cluster_id.clone_from(&cluster.id);
    history.span = Some((history.span.map_or(at, |(first, _)| first), at));
    let mut filler = RowFiller::new(snapshot, policy);
    for group in snapshot.groups.iter().filter(|group| !group.is_non_consumer()) {
        let ((rows, _), limits) = (filler.fill(group, None), policy.of(&group.name));
        let mut sample = GroupSample { context, ..GroupSample::of(snapshot, group, &rows, limits) };
        // Commits are read before a topic's id, so these may still be those of the deleted topic.
        sample.partitions.retain(|partition| !recreated.contains(partition.topic));
        observe_group(history.groups.entry(group.name.clone()).or_default(), &sample, limits);
    }
    forget_groups(history, snapshot, at);
    Ok(())
}

/// Returns their names.
fn forget_recreated_topics<'a>(history: &mut History, snapshot: &'a Snapshot) -> BTreeSet<&'a str> {
    let mut recreated = BTreeSet::new();
    for topic in &snapshot.topics {
        let Some(uuid) = &topic.uuid else { continue };
        if history.topic_ids.get(&topic.name) != Some(uuid) {
            let earlier = history.topic_ids.insert(topic.name.clone(), uuid.clone());
            recreated.extend(earlier.map(|_| topic.name.as_str()));
        }
    }
    for group in history.groups.values_mut().filter(|_| !recreated.is_empty()) {
        let mut packer = Packer::default();
        let kept = group.topics.iter().filter(|(topic, ..)| !recreated.contains(topic));
        kept.for_each(|(topic, number, past)| packer.push(topic, number, &past));
        if group.topics.names().any(|topic| recreated.contains(topic)) {
            (group.topics, group.climb) = (packer.finish(), None);
        }
    }
    recreated
}

/// A group that is known to be gone goes at once, so one that is created again gets a new history.
fn forget_groups(history: &mut History, snapshot: &Snapshot, at: i64) {
    let query = &snapshot.query;
    let is_all_listed = query.needs_listing() && listing::is_complete(snapshot);
    let is_gone = |name: &String| {
        let was_asked_for = query.groups.contains(name) || query.earlier.groups.contains(name);
        // With named topics, a group that reads none of them is left out too.
        (was_asked_for
            || (is_all_listed && query.selects_every_topic() && query.selects_group(name)))
            && snapshot.groups.binary_search_by(|group| group.name.cmp(name)).is_err()
    };
    let last_seen = |group: &GroupHistory| {
        group.lost_sight_at.map_or(group.seen_at, |lost| lost.saturating_sub(1))
    };
    history
        .groups
        .retain(|name, group| at.saturating_sub(last_seen(group)) < FORGET_AFTER && !is_gone(name));

    let unseen = history.groups.iter().filter(|(_, group)| last_seen(group) < at);
    let keyed = unseen.map(|(name, it)| (history.alarms.contains_key(name), last_seen(it), name));
    let mut out_of_sight = Vec::from_iter(keyed);
    out_of_sight.sort_unstable();
    out_of_sight.truncate(out_of_sight.len().saturating_sub(MOST_GROUPS_OUT_OF_SIGHT));
    for name in Vec::from_iter(out_of_sight.into_iter().map(|(.., name)| name.clone())) {
        history.groups.remove(&name);
    }

    history.alarms.retain(|name, _| history.groups.contains_key(name));
    if history.topic_ids.len() > snapshot.topics.len() {
        let read =
            BTreeSet::from_iter(history.groups.values().flat_map(|group| group.topics.names()));
        history.topic_ids.retain(|name, _| read.contains(name.as_str()));
    }
}

/// What a group's partitions did since the snapshot before.
#[derive(Default)]
pub(super) struct Progress {
    /// The longest that lag had waited where a commit has just gone forward. `None` if none has.
    pub waited: Option<i64>,
    /// The latest time at which one of those had gone forward before.
    pub moved_before: Option<i64>,
    pub has_jumped: bool,
    pub was_out_of_sight: bool,
    /// When any of them was last read before.
    pub last_read_at: Option<i64>,
    /// Some partition's latest commit did not reach the log end of the one before.
    pub is_behind: bool,
    /// The rest are sums over the partitions in use.
    pub done: i64,
    pub earlier_end: i64,
    pub earlier_done: i64,
    /// Over those of them that have a commit.
    pub committed: (usize, Level),
}

impl Progress {
    fn add(&mut self, step: PartitionChange, past: &PartitionHistory) {
        self.waited = self.waited.max(step.waited);
        self.moved_before = self.moved_before.max(step.moved_before);
        self.has_jumped |= step.has_jumped;
        self.last_read_at = self.last_read_at.max(step.last.map(|latest| latest.at));
        let Some(latest) = past.marks.last().filter(|_| past.is_in_use()) else { return };
        self.is_behind |= !past.keeps_up && latest.end > latest.start;
        let add = |sum: &mut i64, part: i64| *sum = sum.saturating_add(part);
        let lag = past.waiting_since.and(latest.lag()).unwrap_or(0);
        let done =
            if latest.commit.is_some() { latest.end.saturating_sub(lag) } else { latest.start };
        let earlier_done = step.last.and_then(|last| last.progress()).unwrap_or(latest.start);
        add(&mut self.done, done);
        add(&mut self.earlier_end, step.last.unwrap_or(*latest).end);
        add(&mut self.earlier_done, earlier_done);
        if latest.commit.is_some() {
            let (count, level) = &mut self.committed;
            *count += 1;
            add(&mut level.lag, lag);
            add(&mut level.end, latest.end);
        }
    }
}

pub(super) fn observe_group(group: &mut GroupHistory, sample: &GroupSample<'_>, limits: &Limits) {
    let (at, context) = (sample.at, sample.context);
    let (stall_time, interval) = (StallTime::of(group, limits), commit_interval(group));
    let is_watched = sample.is_selected || Rhythm::of(group).is_expected();
    let note_if_overdue = |past: &mut PartitionHistory| {
        past.is_overdue |=
            is_watched && limits.stall_after.is_none() && stall_time.has_expired(past);
    };
    let (earlier, mut packer) = (std::mem::take(&mut group.topics), Packer::default());
    let mut earlier = earlier.iter().peekable();
    let mut progress = Progress::default();
    (group.is_stuck, group.is_held_up) = (false, false);
    let mut partitions = sample.partitions.iter().peekable();
    loop {
        let next = partitions.peek().map(|partition| (partition.topic, partition.number));
        let known =
            earlier.next_if(|&(topic, number, _)| next.is_none_or(|next| (topic, number) <= next));
        let key = known.as_ref().map(|&(topic, number, _)| (topic, number));
        let Some((topic, number)) = key.or(next) else { break };
        let mut past = known.map(|(.., past)| past).unwrap_or_default();
        note_if_overdue(&mut past);
        if let Some(partition) = partitions.next_if(|_| next == Some((topic, number))) {
            past.is_out_of_sight |=
                past.marks.last().is_some_and(|last| context.blind_at > Some(last.at));
            progress.was_out_of_sight |= past.is_out_of_sight;
            let step = observe_partition(&mut past, partition, at, interval, limits);
            progress.add(step, &past);
            group.is_stuck |= past.is_overdue;
            group.is_held_up |= stall_time.may_expire_soon(&past);
        } else {
            // History may be the only evidence that the group reads a denied topic.
            let is_recent =
                past.marks.last().is_some_and(|it| at.saturating_sub(it.at) < FORGET_AFTER);
            if !is_recent && context.denied_topics.binary_search(&topic).is_err() {
                continue;
            }
            let was_asked_for = context.selected_topics.is_empty()
                || context.selected_topics.binary_search(&topic).is_ok();
            past.is_out_of_sight |= was_asked_for;
        }
        packer.push(topic, number, &past);
    }
    group.topics = packer.finish();

    let was_seen = group.lost_sight_at.is_none() && context.blind_at < Some(group.seen_at);
    let is_first = group.seen_at == 0 && group.members.is_none();
    if was_seen && !is_first {
        group.step = at.saturating_sub(group.seen_at);
    }
    observe_runs(group, sample, &progress, (!is_first).then_some(was_seen));
    if let Some(waited) = progress.waited {
        // Lag from before its members joined does not show how often they commit.
        let attended = group.joined_at.filter(|_| sample.members > Some(0));
        let waited =
            attended.map_or(waited, |joined| waited.min(at.saturating_sub(joined).max(group.step)));
        group.moved_at = Some(at);
        push_bounded(&mut group.commit_waits, waited, COMMIT_WAITS_KEPT);
    }
    if let Some(climb) = group.climb.as_mut().filter(|_| !was_seen || sample.lacks_partitions) {
        skip_time(climb, at.saturating_sub(group.seen_at));
    }
    observe_climb(group, &progress, at);
    observe_rebalances(group, sample);
    (group.seen_at, group.members) = (at, sample.members);
    group.lost_sight_at = sample.has_lost_sight.then(|| group.lost_sight_at.unwrap_or(at));
    group.is_held_up &= sample.is_selected || Rhythm::of(group).is_expected();
}

fn observe_rebalances(group: &mut GroupHistory, sample: &GroupSample<'_>) {
    let was_rebalancing = group.rebalancing_since.is_some();
    let roster_changed = sample.roster.zip(group.roster).is_some_and(|(new, old)| new != old);
    if !was_rebalancing && (sample.is_rebalancing || roster_changed) {
        push_bounded(&mut group.rebalances, sample.at, MOST_REBALANCES);
    }
    group.rebalances.retain(|&noticed| sample.at.saturating_sub(noticed) < REBALANCES_COUNT_FOR);
    group.rebalancing_since =
        sample.is_rebalancing.then(|| group.rebalancing_since.unwrap_or(sample.at));
    // A batch job that comes back is no rebalance.
    group.roster = sample.roster.or(group.roster).filter(|_| !super::runs::is_away(group));
}
