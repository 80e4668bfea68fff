//! The start, end and last stable offset of each partition that a group reads, once however many read it.

use futures_util::future::OptionFuture;

use super::group_table::{GroupDraft, SecondRead};
use super::leaders::{PartitionKey, Wanted};
use super::round::{Round, Tick};
use super::topic_table::TopicTable;
use crate::client::{Connection, Failed};
use crate::model::{Answer, Cause, Extent, LastStable, LogOffsets, Position, Row};

/// The timestamps that stand for the ends of a log.
pub(super) const EARLIEST: i64 = -2;
pub(super) const LATEST: i64 = -1;

impl Round<'_> {
    /// Reads the logs that have not been asked for since the commits on them arrived.
    pub(super) async fn read_logs(&self) {
        let unknown = self.topics.borrow().without_metadata();
        self.read_metadata(&unknown).await;
        self.mark_wanted();
        let (now, mut due) = (self.tick(), Vec::new());
        for (id, topic) in self.topics.borrow_mut().iter_mut() {
            for (number, partition) in
                topic.partitions.iter_mut().filter(|(_, partition)| partition.log.is_due())
            {
                partition.log.attempted_at = now;
                due.push((id, number));
            }
        }
        self.ask_leaders(Wanted::Logs, due).await;
    }

    fn mark_wanted(&self) {
        let mut topics = self.topics.borrow_mut();
        for (_, group) in
            self.groups.borrow_mut().iter_mut().filter(|(_, group)| !group.is_missing())
        {
            self.expect_named_topics(group, &topics);
            for row in &group.expected {
                if let Some(partition) = topics.partition_mut(row.topic, row.partition) {
                    partition.log.want_after(group.commits_at);
                }
            }
        }
        // A partition that has no commit and no owner may hold records too.
        let wants_all = self.query.extent == Extent::Lag
            && !self.query.accepts_unread_partitions
            && self.groups.borrow().iter().next().is_some();
        for (_, topic) in topics.iter_mut() {
            if wants_all {
                topic.partitions.iter_mut().for_each(|(_, it)| it.log.want_after(Tick::default()));
            }
            topic.commit_spans.want_logs(&mut topic.partitions);
        }
        for name in &self.query.topics {
            for &(number, _) in self.query.given_offsets() {
                if let Some(partition) =
                    topics.named_mut(name).and_then(|topic| topic.partitions.get_mut(number))
                {
                    partition.log.want_after(Tick::default());
                }
            }
        }
    }

    /// A named group gets a row for every partition of a named topic. So does a group whose assignments are
    /// unknown, for the named topics that it has commits on.
    fn expect_named_topics(&self, group: &mut GroupDraft, topics: &TopicTable) {
        if self.query.topics.is_empty() || group.named_topics_expected || group.commits.is_none() {
            return;
        }
        let is_named = self.query.groups.contains(&group.name);
        if !is_named && !matches!(group.description, Some(Answer::Failed(_))) {
            return;
        }
        group.named_topics_expected = true;
        for (topic, draft) in topics.iter() {
            if is_named || group.committed().iter().any(|row| row.topic == topic) {
                let row = |(partition, _)| Row {
                    topic,
                    partition,
                    position: Position::NoCommit,
                    member: None,
                };
                group.expected.extend(draft.partitions.iter().map(row));
            }
        }
    }

    /// A commit out of range may only mean that something moved between two reads. Before the log start, the
    /// commit is read again; past the log end, the end is.
    pub(super) async fn confirm_out_of_range(&self) {
        loop {
            let (mut behind, mut doubted) = (Vec::new(), false);
            let in_doubt = self.topics.borrow().groups_in_doubt();
            for id in in_doubt {
                let group = &mut self.groups.borrow_mut()[id];
                let mut topics = self.topics.borrow_mut();
                let mut is_behind = false;
                for row in group.committed() {
                    let Some(offset) = row.position.offset_to_check() else { continue };
                    let Some(partition) = topics.partition_mut(row.topic, row.partition) else {
                        continue;
                    };
                    let Some(offsets) = partition.log.asked_after(group.commits_at) else {
                        continue;
                    };
                    is_behind |=
                        offset < offsets.start && !group.was_read_after_start_of(&partition.log);
                    if offset > offsets.end && partition.log.doubted_at.is_none() {
                        let now = self.tick();
                        partition.log.doubted_at = Some(now);
                        partition.log.want_after(now);
                        doubted = true;
                    }
                }
                if is_behind && matches!(group.second_read, SecondRead::NotAsked | SecondRead::Done)
                {
                    (group.second_read, group.second_read_at) = (SecondRead::Asked, self.tick());
                    behind.push(id);
                }
            }
            if behind.is_empty() && !doubted {
                return;
            }
            self.read_from_coordinators(&behind).await;
            self.read_logs().await;
        }
    }

    pub(super) async fn read_log_batch(
        &self,
        connection: &Connection,
        keys: &[PartitionKey],
    ) -> Failed<PartitionKey> {
        // A start that was read before a commit is what proves that commit behind it, so it is never replaced.
        let known_start = |&(topic, number): &PartitionKey| {
            Some(self.topics.borrow().partition(topic, number)?.log.read?.0.start)
        };
        let lacks_start = keys.iter().any(|key| known_start(key).is_none());
        let at = |time| keys.iter().map(|&key| (key, time)).collect::<Vec<_>>();
        let (earliest, latest, asked_at) = (at(EARLIEST), at(LATEST), self.tick());
        // In this order, a last stable offset below the end cannot be an effect of records that arrived in between.
        let (starts, ends, stables) = tokio::join!(
            biased;
            OptionFuture::from(lacks_start.then(|| self.list_offsets(connection, &earliest, false))),
            self.list_offsets(connection, &latest, false),
            self.list_offsets(connection, &latest, true),
        );
        let mut failed = Vec::new();
        for key in keys {
            let read = || {
                let start = known_start(key)
                    .map_or_else(|| starts.as_ref().unwrap_or(&ends).offset(key), Ok)?;
                let end = ends.offset(key)?;
                if end < start {
                    return Err(
                        connection.fail(None, Cause::malformed("a log ends before its start"))
                    );
                }
                let last_stable = match stables.offset(key) {
                    Ok(stable) => LastStable::At(stable.clamp(start, end)),
                    Err(failure) => LastStable::Failed { failure },
                };
                Ok(LogOffsets { start, end, last_stable })
            };
            match read() {
                Ok(offsets) => {
                    if let Some(partition) = self.topics.borrow_mut().partition_mut(key.0, key.1)
                        && partition.log.asked_after(asked_at).is_none()
                    {
                        if partition.log.read.is_none() {
                            partition.log.start_known_at = self.tick();
                        }
                        partition.log.read = Some((offsets, asked_at));
                    }
                    // The lag stands without it, but an open transaction would go unseen.
                    failed.extend(offsets.last_stable.failure().map(|failure| (*key, failure)));
                }
                Err(failure) => failed.push((*key, failure)),
            }
        }
        failed
    }
}
