//! The lag of one partition: its log end minus the commit, and every case in which that is not the answer.

use super::{Figure, PartitionReport, Status};
use crate::model::{Cause, FailureId, LogOffsets, Position, Row, Snapshot};

/// It leaves out what belongs to the group, such as the member.
///
/// Inlined, so that a pass over a million rows works out only the fields that it reads.
#[inline(always)]
pub(crate) fn of<'a>(snapshot: &'a Snapshot, row: &Row) -> PartitionReport<'a> {
    let topic = snapshot.topic(row.topic);
    let partition = topic.partition(row.partition);
    let log = match partition {
        Some(partition) => partition.log.map_err(Some),
        None => Err(topic.partition_count.err()),
    };
    let blank = PartitionReport {
        topic: &topic.name,
        partition: row.partition,
        status: Status::Ok,
        committed: row.position.offset(),
        log_start: log.ok().map(|log| log.start),
        log_end: log.ok().map(|log| log.end),
        last_stable: log.ok().and_then(|log| log.last_stable.offset().filter(|&it| it < log.end)),
        lag: None,
        lost: None,
        retained: None,
        member: None,
        bounds: Figure::default(),
        loss: Figure::default(),
        failure: None,
        last_stable_failure: log.ok().and_then(|log| log.last_stable.failure()),
        is_unread: row.position == Position::Unread,
        in_markers: None,
        note: None,
    };
    let failed = |failure: Option<FailureId>| {
        let status =
            failure.map_or(Status::Unavailable, |failure| Status::of_failure(snapshot, failure));
        PartitionReport { status, failure, ..blank }
    };
    let without_commit = |log| PartitionReport {
        status: Status::NoCommit,
        retained: Some(size(log)),
        bounds: Figure::at_most(size(log)),
        loss: Figure::at_most(0),
        ..blank
    };
    let number = row.partition.unsigned_abs() as usize;
    let exists = topic.partition_count.is_ok_and(|count| number < count);
    match (row.position, log) {
        // A share group gets its start offset with the first record that it reads.
        (Position::Failed(failure), Ok(log))
            if log.end == 0 && matches!(snapshot.failures[failure].cause, Cause::NoShareLag) =>
        {
            without_commit(log)
        }
        (Position::Failed(failure) | Position::Unconfirmed { failure, .. }, _) => {
            failed(Some(failure))
        }
        // The topic has this partition, and its log was not asked for.
        (Position::NoCommit | Position::Unread, Err(None)) if exists => {
            PartitionReport { status: Status::NoCommit, ..blank }
        }
        (_, Err(failure)) => failed(failure),
        (Position::Shared { start, lag }, Ok(log)) => blank.shared(start, lag.unsigned_abs(), log),
        (Position::NoCommit | Position::Unread, Ok(log)) => without_commit(log),
        (Position::Committed(offset), Ok(log)) if offset > log.end => {
            PartitionReport { status: Status::BeyondLogEnd, ..blank }
        }
        (Position::Committed(offset), Ok(log)) if offset < log.start => blank
            .with_lag(Figure::exactly(size(log)))
            .overtaken(Figure::exactly(log.start.abs_diff(offset))),
        (Position::Committed(offset), Ok(log)) => {
            let tail = partition.and_then(|partition| partition.tail?.ok());
            let in_markers = tail
                .zip(log.stable_end_near(offset))
                .map(|(tail, end)| if offset >= tail.start { end.abs_diff(offset) } else { 0 });
            let lag = Figure::exactly(log.end.abs_diff(offset));
            PartitionReport { in_markers, ..blank.with_lag(lag) }
        }
    }
}

impl PartitionReport<'_> {
    fn with_lag(self, bounds: Figure<u64>) -> Self {
        Self { lag: bounds.exact(), bounds, loss: Figure::at_most(0), ..self }
    }

    fn overtaken(self, loss: Figure<u64>) -> Self {
        Self { status: Status::BeforeLogStart, lost: Some(loss.least()), loss, ..self }
    }

    /// The broker's lag counts every offset from `start` on that is not done, deleted or not. It does not say which
    /// those are, so between none and all of the deleted offsets may be among them.
    fn shared(self, start: i64, lag: u64, log: LogOffsets) -> Self {
        let deleted = if start < log.start { log.start.abs_diff(start).min(lag) } else { 0 };
        if deleted == 0 {
            return self.with_lag(Figure::exactly(lag));
        }
        self.with_lag(Figure::between(lag - deleted, lag.min(size(log))))
            .overtaken(Figure::between(lag.saturating_sub(size(log)), deleted))
    }
}

fn size(log: LogOffsets) -> u64 {
    log.end.abs_diff(log.start)
}
