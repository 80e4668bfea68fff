//! One partition of one group. Its lag comes from `lag.rs`.

use super::Figure;
use crate::model::{CommitNote, FailureId, Limits, POSSIBLE_MARKERS, Partition, Snapshot, Spout};

/// Whether a partition has a lag, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// The lag is the log end minus the commit. For a share group it is the broker's own figure.
    Ok,
    /// The group has no commit here, so there is no lag.
    NoCommit,
    /// Records were deleted before the group committed them. The lag is what is left to read. A share group has
    /// none where it cannot be told how many of the deleted records it was done with.
    BeforeLogStart,
    /// The commit is past the log end, which was read twice. There is no lag.
    BeyondLogEnd,
    /// This user may not describe the group or the topic.
    Denied,
    /// No leader, no answer, or no such partition.
    Unavailable,
}

impl Status {
    /// The name in lagprobe's JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::NoCommit => "no_commit",
            Self::BeforeLogStart => "before_log_start",
            Self::BeyondLogEnd => "beyond_log_end",
            Self::Denied => "denied",
            Self::Unavailable => "unavailable",
        }
    }

    /// Whether the partition's state was read, even if it has no lag.
    pub(crate) fn is_answer(self) -> bool {
        !matches!(self, Self::Denied | Self::Unavailable)
    }

    pub(super) fn of_failure(snapshot: &Snapshot, failure: FailureId) -> Self {
        if snapshot.failures[failure].is_denial() { Self::Denied } else { Self::Unavailable }
    }
}

/// One partition of one group. What is unknown is `None`, never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionReport<'a> {
    /// The topic's name.
    pub topic: &'a str,
    /// The partition's number.
    pub partition: i32,
    /// Whether there is a lag, and why not.
    pub status: Status,
    /// The committed offset, or a share group's start offset.
    pub committed: Option<i64>,
    /// The oldest retained offset.
    pub log_start: Option<i64>,
    /// The high watermark.
    pub log_end: Option<i64>,
    /// The last stable offset, where an open transaction holds it below the log end.
    pub last_stable: Option<i64>,
    /// The offsets left to read.
    pub lag: Option<u64>,
    /// With [`Status::BeforeLogStart`], the offsets that are known to have been deleted before the group committed them.
    pub lost: Option<u64>,
    /// With [`Status::NoCommit`], the offsets in the log.
    pub retained: Option<u64>,
    /// The member that it is assigned to.
    pub member: Option<MemberReport<'a>>,
    /// What is known of the lag, even where it is not exact.
    pub(crate) bounds: Figure<u64>,
    /// A share group may have lost more than is known.
    pub(crate) loss: Figure<u64>,
    /// It has no commit and no owner, on a topic that the group reads.
    pub(crate) is_unread: bool,
    /// Why the status is `Denied` or `Unavailable`. `None` then means that the topic has no such partition.
    pub(crate) failure: Option<FailureId>,
    /// Why it is not known whether a transaction is open.
    pub(crate) last_stable_failure: Option<FailureId>,
    /// The offsets from the commit to the last stable offset, if they are all markers or aborted, and else 0.
    /// `None` unless those batches were read.
    pub(crate) in_markers: Option<u64>,
    pub(super) note: Option<&'a CommitNote>,
}

/// A member of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct MemberReport<'a> {
    /// The `client.id` that the application set.
    pub client_id: &'a str,
    /// Its address as the coordinator sees it.
    pub host: &'a str,
    /// The id that it has in the group.
    pub id: &'a str,
}

impl<'a> MemberReport<'a> {
    pub(crate) fn of(member: &'a crate::model::Member) -> Self {
        Self { id: &member.id, client_id: &member.client_id, host: &member.host }
    }
}

impl<'a> PartitionReport<'a> {
    /// Whether it has a lag that needs no remark.
    pub(crate) fn is_plain(&self) -> bool {
        self.status == Status::Ok && self.last_stable.is_none() && self.shows_transactions()
    }

    /// Whether an open transaction would be seen, if its log was read at all.
    pub(crate) fn shows_transactions(&self) -> bool {
        self.last_stable_failure.is_none()
    }

    /// Whether its topic has no such partition, and a commit is left over.
    pub(crate) fn is_left_over(&self) -> bool {
        !self.status.is_answer() && self.failure.is_none()
    }

    /// Whether history can use it.
    pub(super) fn is_sampled(&self) -> bool {
        self.status.is_answer() && self.status != Status::BeyondLogEnd && self.log_end.is_some()
    }

    /// What the snapshot holds about its log.
    pub(crate) fn source<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s Partition> {
        snapshot.topic_named(self.topic)?.partition(self.partition)
    }

    /// The Storm task that made the commit.
    pub(crate) fn spout(&self) -> Option<&'a Spout> {
        self.note?.spout.as_ref()
    }

    pub(crate) fn leader_epoch(&self) -> Option<i32> {
        self.note?.leader_epoch
    }

    /// What Kafka's tool calls lag: the log end minus the commit, even where that is outside the log.
    pub(crate) fn difference(&self) -> Option<i64> {
        self.log_end?.checked_sub(self.committed?).filter(|_| self.status.is_answer())
    }

    /// The commit, the log's head and the lag as Storm's monitor has them. No commit counts as -1.
    pub(crate) fn as_storm_counts(&self, reads_committed: bool) -> Option<[i128; 3]> {
        let head = self.last_stable.filter(|_| reads_committed).or(self.log_end)?;
        let (commit, head) = (i128::from(self.committed.unwrap_or(-1)), i128::from(head));
        let is_known = self.status.is_answer() && (self.shows_transactions() || !reads_committed);
        is_known.then_some([commit, head, head - commit])
    }

    /// Whether it has a lag, and yet nothing left to read.
    pub(crate) fn is_markers_only(&self) -> bool {
        self.in_markers > Some(0) && self.in_markers == self.lag
    }

    /// Whether its lag may be only transaction markers, leaving aside how large it is.
    pub(super) fn may_be_markers(&self, limits: &Limits) -> bool {
        limits.guesses_markers()
            && self.lag.is_some()
            && self.last_stable.is_none()
            && self.in_markers.is_none()
    }

    /// Whether its commit is where an open transaction stops a `read_committed` consumer, or at the markers before that.
    pub(crate) fn is_at_open_transaction(&self) -> bool {
        let (Some(stable), Some(commit)) = (self.last_stable, self.committed) else { return false };
        commit <= stable && stable.abs_diff(commit) <= self.in_markers.unwrap_or(POSSIBLE_MARKERS)
    }

    /// The lag that thresholds and health go by.
    pub(crate) fn lag_without_markers(&self) -> Option<u64> {
        Some(self.lag? - self.in_markers.unwrap_or(0))
    }

    /// The same, with bounds where it is not exact.
    pub(super) fn readable(&self) -> Figure<u64> {
        self.bounds.minus(self.in_markers.unwrap_or(0))
    }

    /// The offsets in the log.
    pub(crate) fn log_size(&self) -> Option<u64> {
        Some(self.log_end?.abs_diff(self.log_start?))
    }

    /// The part of the lag that a `read_committed` consumer cannot reach yet.
    pub(crate) fn held_by_transaction(&self) -> Option<u64> {
        Some(self.log_end?.abs_diff(self.last_stable?).min(self.lag?)).filter(|&held| held > 0)
    }
}
