//! What earlier snapshots showed, summarised to a size that does not grow with time.
//!
//! Times are milliseconds since the Unix epoch.

use std::collections::{BTreeMap, BTreeSet};

use super::query::Earlier;
use super::{MOST_MARKERS, POSSIBLE_MARKERS, PackedPartitions, Query};

/// A clone shares what is kept of the partitions, which is nearly all of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub cluster_id: Option<String>,
    /// The times of the first and latest snapshots.
    pub span: Option<(i64, i64)>,
    /// The last time at which the cluster could not be read.
    pub blind_at: Option<i64>,
    /// Kafka's id of each topic, which changes when the topic is created again.
    pub topic_ids: BTreeMap<String, String>,
    pub groups: BTreeMap<String, GroupHistory>,
    /// The groups that were WARNING or CRITICAL, and have not been seen to recover.
    pub alarms: BTreeMap<String, Alarm>,
}

impl History {
    /// The query, plus the earlier groups and topics (Kafka omits denied ones with no error) and the groups that are
    /// not committing.
    pub fn recall(&self, query: &Query) -> Query {
        let selected = || self.groups.iter().filter(|(name, _)| query.selects_group(name));
        let topics = BTreeSet::from_iter(selected().flat_map(|(_, group)| group.topics.names()));
        let held_up = selected().filter(|(_, group)| group.is_held_up);
        let earlier = Earlier {
            topics: topics
                .into_iter()
                .filter(|it| query.selects_topic(it))
                .map(str::to_owned)
                .collect(),
            groups: selected().map(|(name, _)| name.clone()).collect(),
            held_up_groups: held_up.map(|(name, _)| name.clone()).collect(),
        };
        Query { earlier, ..query.clone() }
    }

    /// When the cluster was last looked at, whether or not it answered.
    pub fn last_look(&self) -> Option<i64> {
        self.span.map(|(_, latest)| latest).max(self.blind_at)
    }

    /// For when its times or offsets no longer mean anything. That is no recovery, so the alarms stay.
    pub fn reset(&mut self) {
        *self = Self { alarms: std::mem::take(&mut self.alarms), ..Self::default() };
    }
}

/// The evidence for an alarm, so that losing it is not mistaken for a recovery.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Alarm {
    /// How many partitions had an unknown lag when the alarm was last confirmed.
    pub unmeasured: usize,
    /// A threshold can be judged from one round, but a finding needs the group's history.
    pub needed_history: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GroupHistory {
    pub seen_at: i64,
    /// The time between the last two snapshots.
    pub step: i64,
    /// Since when its commits could not be read.
    pub lost_sight_at: Option<i64>,
    /// `None` where the latest snapshot could not tell.
    pub members: Option<usize>,
    /// When it came back after a time away. Lag that built up before is no sign that it is stuck.
    pub joined_at: Option<i64>,
    /// Some partition [is overdue](PartitionHistory::is_overdue).
    pub is_stuck: bool,
    /// A commit has not moved for long enough that the cause should be looked up.
    pub is_held_up: bool,
    /// When any of its commits last went forward.
    pub moved_at: Option<i64>,
    /// How long lag had waited before each of the latest commits.
    pub commit_waits: Vec<i64>,
    /// The latest few, oldest first.
    pub runs: Vec<Run>,
    pub climb: Option<Climb>,
    pub rebalancing_since: Option<i64>,
    /// When each recent rebalance was noticed.
    pub rebalances: Vec<i64>,
    /// A hash of the member ids when it was last stable. A change shows a rebalance that fell between two snapshots.
    pub roster: Option<u32>,
    pub topics: PackedPartitions,
}

/// A stretch of time in which a group had members or committed, with no long break. A service has one long run, a
/// batch job has one each time, and a job with rare checkpoints has one for each checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub began_at: i64,
    pub arrival: Arrival,
    /// How long lag had waited for its first commit.
    pub waited: Option<i64>,
    /// When it last had members or committed.
    pub active_at: i64,
    /// How long it has been seen without either since then.
    pub quiet_for: i64,
    pub has_members: bool,
    pub moved_at: Option<i64>,
    /// It committed more than once on some partition.
    pub repeats: bool,
    /// The sum of its commits at which it has read the backlog that it started with.
    pub goal: i64,
    pub drained_at: Option<i64>,
    /// When it had also read what arrived meanwhile.
    pub caught_up_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// It may have been running before history began.
    Unseen,
    /// The group did not exist a moment before.
    New,
    /// The group was there, and idle.
    Returned,
}

/// How a group's whole lag has grown since it last kept up. It is measured when the group commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Climb {
    /// The lowest point.
    pub floor: Level,
    /// The last moment at which the lag was close to that.
    pub since: i64,
    /// The last point that was clearly above the one before, and how many of those there have been.
    pub step: Level,
    pub steps: u32,
    /// It has fallen and then gone higher still, as under a producer that writes in bursts.
    pub has_relapsed: bool,
    pub top: Level,
    pub latest: Level,
    /// The sums can be compared only over the same partitions.
    pub partitions: usize,
}

/// How one partition falls behind, which a busy group's total can hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slide {
    /// Where the present stretch of time began.
    pub since: Level,
    /// In how many stretches before it, one after another, the lag grew.
    pub stretches: i64,
}

/// A lag and a log end, or the sums of a group's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Level {
    pub at: i64,
    pub lag: i64,
    pub end: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PartitionHistory {
    /// A few observations, oldest first, and closer together the newer they are. The last is the latest.
    pub marks: Vec<OffsetSample>,
    /// Since when there has been something to read and no progress.
    pub waiting_since: Option<i64>,
    /// How much of that time it could not be read. Its consumers may not have reached it either.
    pub blind_for: i64,
    /// The latest snapshot of its group could not read it.
    pub is_out_of_sight: bool,
    /// It has made no progress for the stall time. Only a commit clears this, not a change of members.
    pub is_overdue: bool,
    /// It counts as caught up only because its small lag may be transaction markers.
    pub may_be_markers: bool,
    /// A transaction was open, or may have been, at the latest mark. A marker can then follow with no record.
    pub expects_marker: bool,
    /// The log start passed the commit while records were waiting.
    pub is_overtaken: bool,
    /// Its commit has been seen to go forward.
    pub has_moved: bool,
    /// When it last did, if that is known.
    pub moved_at: Option<i64>,
    /// When it last did so after a pause. Its trend starts there.
    pub resumed_at: Option<i64>,
    /// Its commit has been seen to go forward or to be caught up.
    pub was_well: bool,
    /// Its latest commit reached the log end of the commit before it.
    pub keeps_up: bool,
    /// A transaction has been seen open on it.
    pub has_transactions: bool,
    /// Its group's members have been seen to read its topic.
    pub was_subscribed: bool,
    /// Only while it does not keep up.
    pub slide: Option<Slide>,
    /// When its group's subscriptions were last known, no member read this topic.
    pub is_abandoned: bool,
    pub rewind: Option<Jump>,
    pub skip: Option<Jump>,
}

impl PartitionHistory {
    /// Whether it counts for its group, which may have stopped reading the topic long ago.
    pub fn is_in_use(&self) -> bool {
        self.has_moved || self.was_subscribed || !self.is_abandoned
    }

    /// How many offsets at the end of its log may be only transaction markers.
    pub fn possible_markers(&self) -> u64 {
        if self.has_transactions { MOST_MARKERS } else { POSSIBLE_MARKERS }
    }

    /// Whether its lag may be only markers, and no commit has been seen that would make that likely.
    pub fn is_idle_unproven(&self) -> bool {
        self.may_be_markers && !self.has_moved
    }

    /// The latest mark, if it is in use and has a commit.
    pub fn telling_mark(&self) -> Option<OffsetSample> {
        self.marks.last().copied().filter(|mark| self.is_in_use() && mark.commit.is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OffsetSample {
    pub at: i64,
    /// For a share group, its start offset.
    pub commit: Option<i64>,
    /// The broker's own figure for a share group, which leaves out the records past the start offset that are done.
    pub share_lag: Option<i64>,
    pub start: i64,
    pub end: i64,
    /// The commit had just moved or was caught up, so lag was at the bottom of its sawtooth.
    pub is_trough: bool,
}

impl OffsetSample {
    pub fn lag(self) -> Option<i64> {
        Some(self.end.saturating_sub(self.progress()?.max(self.start)))
    }

    /// How many of the log's offsets the group is done with.
    pub fn progress(self) -> Option<i64> {
        self.share_lag.map(|lag| self.end.saturating_sub(lag)).or(self.commit)
    }

    /// A share group's lag and its log end are read at different moments, so their difference proves nothing.
    pub fn has_moved_since(self, earlier: Self) -> bool {
        let has_less_lag =
            self.share_lag.zip(earlier.share_lag).is_some_and(|(now, then)| now < then);
        self.commit > earlier.commit || has_less_lag
    }
}

/// A commit that went back, or that skipped deleted records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Jump {
    pub at: i64,
    pub from: i64,
    pub to: i64,
    /// The log start before the jump.
    pub start: i64,
}
