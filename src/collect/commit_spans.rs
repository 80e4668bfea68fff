//! A summary of the commits on one topic, which spares passes over every row.

use super::group_table::GroupId;
use super::numbered::Numbered;
use super::round::Tick;
use super::topic_table::{LogDraft, PartitionDraft};
use crate::model::{Position, Row};

/// It only grows, so it may cover commits that were replaced, but never misses one.
#[derive(Default)]
pub(super) struct CommitSpans {
    spans: Numbered<Span>,
    groups: Vec<GroupId>,
}

#[derive(Clone, Copy)]
struct Span {
    last_read_at: Tick,
    lowest: i64,
    highest: i64,
}

impl Span {
    /// It has no offsets yet, and so lies within any log.
    fn empty(last_read_at: Tick) -> Self {
        Self { last_read_at, lowest: i64::MAX, highest: i64::MIN }
    }

    /// Commits are added as they are read, so `last_read_at` never goes back.
    fn with(self, position: Position, last_read_at: Tick) -> Self {
        let Some(offset) = position.offset_to_check() else { return Self { last_read_at, ..self } };
        Self { last_read_at, lowest: self.lowest.min(offset), highest: self.highest.max(offset) }
    }

    fn is_within(self, log: &LogDraft) -> bool {
        log.asked_after(self.last_read_at)
            .is_some_and(|log| log.start <= self.lowest && self.highest <= log.end)
    }
}

impl CommitSpans {
    /// Takes in a group's rows on this topic, which have just been read.
    pub fn add(&mut self, group: GroupId, rows: &[Row], now: Tick) {
        self.groups.push(group);
        for row in rows {
            match self.spans.get_mut(row.partition) {
                Some(span) => *span = span.with(row.position, now),
                None => self.spans.insert(row.partition, Span::empty(now).with(row.position, now)),
            }
        }
    }

    /// Asks for each log to be read after the latest commit on it was.
    pub fn want_logs(&self, partitions: &mut Numbered<PartitionDraft>) {
        for (number, span) in self.spans.iter() {
            if let Some(partition) = partitions.get_mut(number) {
                partition.log.want_after(span.last_read_at);
            }
        }
    }

    /// The topic's groups, unless every commit lies within a log that was read after it.
    /// A partition that Metadata does not know has no log to check against.
    pub fn groups_in_doubt(&self, partitions: &Numbered<PartitionDraft>) -> &[GroupId] {
        let is_settled = |(number, span): (i32, &Span)| {
            partitions.get(number).is_none_or(|partition| span.is_within(&partition.log))
        };
        if self.spans.iter().all(is_settled) { &[] } else { &self.groups }
    }
}

#[cfg(test)]
mod tests {
    use super::super::group_table::GroupTable;
    use super::super::topic_table::Leader;
    use super::*;
    use crate::model::{LogOffsets, Placement, TopicId};

    /// The log holds offsets 10 to 20.
    fn is_in_doubt(commits: &[i64], is_log_read_last: bool) -> bool {
        let earlier = Tick::default();
        let later = earlier.next();
        let (commits_at, log_at) =
            if is_log_read_last { (earlier, later) } else { (later, earlier) };
        let (mut spans, group) = (CommitSpans::default(), GroupTable::default().add("g").unwrap());
        for &offset in commits {
            let position = Position::Committed(offset);
            spans.add(
                group,
                &[Row { topic: TopicId(0), partition: 3, position, member: None }],
                commits_at,
            );
        }
        let read = Some((
            LogOffsets { start: 10, end: 20, last_stable: crate::model::LastStable::At(20) },
            log_at,
        ));
        let partition = PartitionDraft {
            leader: Ok(Leader { broker: 1, epoch: 0 }),
            replicas: Vec::new(),
            placement: Placement { leader: 1, leader_is_preferred: true, replicas: 1, in_sync: 1 },
            log: LogDraft { read, ..LogDraft::default() },
        };
        let mut partitions = Numbered::default();
        partitions.insert(3, partition);
        spans.groups_in_doubt(&partitions).contains(&group)
    }

    #[test]
    fn only_commits_within_a_log_that_was_read_later_go_unchecked() {
        assert!(!is_in_doubt(&[10, 15, 20], true));
        assert!(is_in_doubt(&[10, 15, 20], false));
        assert!(is_in_doubt(&[15, 9, 15], true));
        assert!(is_in_doubt(&[15, 21, 15], true));
    }
}
