//! Which partitions a group has rows for.
//!
//! Kafka names only those that have a commit or an owner, and leaves out the topics that we may not describe.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::coverage::why_undescribed;
use crate::findings::Code;
use crate::model::{Group, GroupHistory, Policy, Position, Row, Snapshot, TopicId};

/// Many small groups on one wide topic would otherwise multiply into more rows than memory holds.
pub(crate) const MOST_UNREAD_ROWS: usize = 1_000_000;

/// A group's rows, and whether its unread partitions were too many to be given rows.
type Rows<'a> = (Cow<'a, [Row]>, bool);

/// Completes the rows of one group after another.
pub(super) struct RowFiller<'s> {
    snapshot: &'s Snapshot,
    policy: &'s Policy,
    room: usize,
}

impl<'s> RowFiller<'s> {
    pub fn new(snapshot: &'s Snapshot, policy: &'s Policy) -> Self {
        Self { snapshot, policy, room: MOST_UNREAD_ROWS }
    }

    /// The group's rows, with one for every partition of each topic that it reads, and for each that history held on
    /// a topic that can no longer be described.
    pub fn fill<'a>(&mut self, group: &'a Group, past: Option<&GroupHistory>) -> Rows<'a> {
        let (snapshot, mut rows) = (self.snapshot, Cow::from(&group.rows));
        // Commands that imitate another tool keep that tool's rows. Without its commits, no partition is known to lack one.
        if !snapshot.query.needs.unread_partitions || !group.commits.is_ok() {
            return (rows, false);
        }
        let mut added =
            Vec::from_iter(past.into_iter().flat_map(|past| lost(snapshot, group, past)));
        let read = topics_read(group);
        let is_unclaimed = |row: &Row| {
            row.position.lacks_commit() && row.member.is_none() && read.contains(&row.topic)
        };
        let ignored = &self.policy.of(&group.name).ignored;
        let mut is_truncated = false;
        let is_accepted = snapshot.query.accepted.unread_partitions
            || ignored.contains(&Code::PartitionUnread.as_str());
        // In a rebalance, a partition without an owner may be one that the group does read.
        if is_accepted && !group.is_rebalancing() {
            rows.to_mut().retain(|row| !is_unclaimed(row));
        } else {
            is_truncated = !self.add_unread(group, &read, &mut added);
        }
        if !added.is_empty() {
            let rows = rows.to_mut();
            rows.reserve_exact(added.len());
            rows.extend(added);
            rows.sort_by_key(|row| (row.topic, row.partition));
        }
        if shows_owners(group) && rows.iter().any(is_unclaimed) {
            let unread = rows.to_mut().iter_mut().filter(|row| is_unclaimed(row));
            unread.for_each(|row| row.position = Position::Unread);
        }
        (rows, is_truncated)
    }

    /// Whether there was room for them all.
    fn add_unread(&mut self, group: &Group, read: &BTreeSet<TopicId>, out: &mut Vec<Row>) -> bool {
        read.iter().all(|&topic| {
            let rows = group.rows_of(topic);
            let count = self.snapshot.topic(topic).partition_count.unwrap_or(0);
            let below = |end| rows.partition_point(|row| i128::from(row.partition) < end);
            let absent = count - (below(count as i128) - below(0));
            if absent == 0 {
                return true;
            }
            let Some(room) = self.room.checked_sub(absent) else { return false };
            self.room = room;
            let numbers =
                (0..=i32::MAX).take(count).filter(|&number| group.row(topic, number).is_none());
            out.extend(numbers.map(|number| unowned(topic, number, Position::NoCommit)));
            true
        })
    }
}

pub(crate) fn unowned(topic: TopicId, partition: i32, position: Position) -> Row {
    Row { topic, partition, position, member: None }
}

/// Whether all assignments are known, so that a partition with no known owner really has none.
fn shows_owners(group: &Group) -> bool {
    group.description.is_ok()
        && !group.is_rebalancing()
        && group.members().iter().all(|member| member.unreadable.is_none())
}

/// A topic with commits counts, unless the members show that the group has stopped reading it.
fn topics_read(group: &Group) -> BTreeSet<TopicId> {
    let has_commit = |rows: &[Row]| rows.iter().any(|row| !row.position.lacks_commit());
    let committed =
        group.rows_by_topic().filter(|(_, rows)| !group.has_known_topics() && has_commit(rows));
    committed.map(|(topic, _)| topic).chain(group.subscribed_topics().iter().copied()).collect()
}

/// The topics that history holds for a group, and of which this round shows nothing. Only a group whose members do
/// not report its topics has any.
pub(super) fn vanished_topics<'a>(
    snapshot: &Snapshot,
    group: &Group,
    past: &'a GroupHistory,
) -> impl Iterator<Item = &'a str> {
    let query = &snapshot.query;
    let matters =
        query.topics.is_empty() && !query.accepted.hidden_topics && !group.has_known_topics();
    let has_rows = |name| snapshot.topic_id(name).is_some_and(|id| !group.rows_of(id).is_empty());
    past.topics.names().filter(move |&name| matters && query.selects_topic(name) && !has_rows(name))
}

fn lost(snapshot: &Snapshot, group: &Group, past: &GroupHistory) -> impl Iterator<Item = Row> {
    let failed = vanished_topics(snapshot, group, past).filter_map(|name| {
        let topic = snapshot.topic_id(name)?;
        Some((name, topic, why_undescribed(snapshot, topic)?))
    });
    failed.flat_map(|(name, topic, failure)| {
        past.topics.numbers(name).map(move |it| unowned(topic, it, Position::Failed(failure)))
    })
}
