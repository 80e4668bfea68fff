//! The lag of one partition. This is the only place that subtracts offsets.

use crate::model::{CommitNote, FailureId, Group, LogOffsets, Position, Row, Snapshot, Spout};

/// Whether a partition has a lag, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// The lag is the log end minus the commit. For a share group it is the broker's own figure.
    Ok,
    /// The group has no commit here, so there is no lag.
    NoCommit,
    /// Records were deleted unread. The lag is what is left to read.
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

    /// Whether we learned how things stand, even if that is not a lag.
    pub(crate) fn is_answer(self) -> bool {
        !matches!(self, Self::Denied | Self::Unavailable)
    }

    pub(crate) fn of_failure(snapshot: &Snapshot, failure: FailureId) -> Self {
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
    /// With [`Status::BeforeLogStart`], the offsets that were deleted unread.
    pub lost: Option<u64>,
    /// With [`Status::NoCommit`], the offsets in the log.
    pub retained: Option<u64>,
    /// The member that it is assigned to.
    pub member: Option<MemberReport<'a>>,
    /// Why the status is no answer. `None` then means that the topic has no such partition.
    pub(crate) failure: Option<FailureId>,
    /// The offsets from the commit to the last stable offset, if they are all markers or aborted, and else 0.
    /// `None` unless those batches were read.
    pub(crate) in_markers: Option<u64>,
    note: Option<&'a CommitNote>,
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
    /// Inlined, so that a pass over every row works out only the fields that it reads.
    #[inline(always)]
    pub(crate) fn of(snapshot: &'a Snapshot, group: &'a Group, row: &Row) -> Self {
        let member = row.member.and_then(|index| group.members().get(index as usize));
        Self {
            member: member.map(MemberReport::of),
            note: group.note_on(row),
            ..Self::unassigned(snapshot, row)
        }
    }

    #[inline(always)]
    pub(crate) fn unassigned(snapshot: &'a Snapshot, row: &Row) -> Self {
        let topic = snapshot.topic(row.topic);
        let partition = topic.partition(row.partition);
        let log = match partition {
            Some(partition) => partition.log.map_err(Some),
            None => Err(topic.partition_count.err()),
        };
        let blank = Self {
            topic: &topic.name,
            partition: row.partition,
            status: Status::Ok,
            committed: row.position.offset(),
            log_start: log.ok().map(|log| log.start),
            log_end: log.ok().map(|log| log.end),
            last_stable: log
                .ok()
                .filter(|log| log.last_stable < log.end)
                .map(|log| log.last_stable),
            lag: None,
            lost: None,
            retained: None,
            member: None,
            failure: None,
            in_markers: None,
            note: None,
        };
        let failed = |failure: Option<FailureId>| {
            let status = failure
                .map_or(Status::Unavailable, |failure| Status::of_failure(snapshot, failure));
            Self { status, failure, ..blank }
        };
        match (row.position, log) {
            (Position::Failed(failure) | Position::Unconfirmed { failure, .. }, _) => {
                failed(Some(failure))
            }
            (Position::Shared { lag, .. }, _) => Self { lag: Some(lag.unsigned_abs()), ..blank },
            (_, Err(failure)) => failed(failure),
            (Position::NoCommit, Ok(log)) => Self {
                status: Status::NoCommit,
                retained: Some(log.end.abs_diff(log.start)),
                ..blank
            },
            (Position::Committed(offset), Ok(LogOffsets { end, .. })) if offset > end => {
                Self { status: Status::BeyondLogEnd, ..blank }
            }
            (Position::Committed(offset), Ok(LogOffsets { start, end, .. })) if offset < start => {
                Self {
                    status: Status::BeforeLogStart,
                    lag: Some(end.abs_diff(start)),
                    lost: Some(start.abs_diff(offset)),
                    ..blank
                }
            }
            (Position::Committed(offset), Ok(log)) => {
                let tail = partition.and_then(|partition| partition.tail?.ok());
                let in_markers = tail.filter(|_| log.is_a_little_ahead_of(offset)).map(|tail| {
                    if offset >= tail.start { log.last_stable.abs_diff(offset) } else { 0 }
                });
                Self { lag: Some(log.end.abs_diff(offset)), in_markers, ..blank }
            }
        }
    }

    /// Whether it has a lag that needs no remark.
    pub(crate) fn is_plain(&self) -> bool {
        self.status == Status::Ok && self.last_stable.is_none()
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
        self.status.is_answer().then_some([commit, head, head - commit])
    }

    /// Whether it has a lag, and yet nothing left to read.
    pub(crate) fn is_markers_only(&self) -> bool {
        self.in_markers > Some(0) && self.in_markers == self.lag
    }

    /// The lag that thresholds and health go by.
    pub(crate) fn lag_without_markers(&self) -> Option<u64> {
        Some(self.lag? - self.in_markers.unwrap_or(0))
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
