//! A group's committed offsets, or a share group's start offsets.

use super::group_table::{GroupId, SecondRead};
use super::groups::in_batches;
use super::numbered::sort_by_number;
use super::round::Round;
use crate::client::{Connection, Failed, Origin};
use crate::model::{Answer, Api, Cause, CommitNote, Extent, Position, Row, Spout};
use crate::wire::offset_fetch::{BATCHED_FROM, Commit, CommitsRequest};
use crate::wire::share_offsets::{ShareOffsetsRequest, SharePartition};

/// With 50 partitions to a group, a reply is then 1 MB.
const GROUPS_PER_REQUEST: usize = 1000;

/// One partition of a reply.
struct Fetched<'r> {
    partition: i32,
    position: Position,
    leader_epoch: Option<i32>,
    metadata: &'r [u8],
}

impl Round<'_> {
    pub(super) async fn fetch_commits(
        &self,
        connection: &Connection,
        ids: &[GroupId],
    ) -> Failed<GroupId> {
        if !self.query.extent.has_offsets() {
            ids.iter()
                .for_each(|&id| self.groups.borrow_mut()[id].commits = Some(Answer::NotAsked));
            return Vec::new();
        }
        let (share, others): (Vec<_>, Vec<_>) =
            ids.iter().partition(|&&id| self.groups.borrow()[id].is_share());
        let batched = connection.versions.chosen(Api::OffsetFetch) >= Some(BATCHED_FROM);
        let size = if batched { GROUPS_PER_REQUEST } else { 1 };
        let (mut failed, failed_share) = tokio::join!(
            biased;
            in_batches(&others, size, |ids| self.fetch_offsets(connection, ids)),
            in_batches(&share, GROUPS_PER_REQUEST, |ids| self.fetch_share_offsets(connection, ids)),
        );
        failed.extend(failed_share);
        failed
    }

    async fn fetch_offsets(&self, connection: &Connection, ids: &[GroupId]) -> Failed<GroupId> {
        let mut batch = self.groups.borrow().batch(ids);
        let first = batch.names.first().cloned().unwrap_or_default();
        let reply = connection
            .ask(|_| CommitsRequest { groups: batch.names.clone(), require_stable: false })
            .await;
        let reply = reply.map(|(reply, origin)| {
            reply.each_group(|group| {
                batch.answer(group.name.unwrap_or(&first), |id| {
                    origin.check(group.error_code, None)?;
                    let topics = group.by_topic().map(|(name, commits)| {
                        (name, commits.iter().map(|commit| committed(commit, origin)))
                    });
                    self.store(id, origin, topics);
                    Ok(())
                });
            });
            origin
        });
        batch.close(reply)
    }

    async fn fetch_share_offsets(
        &self,
        connection: &Connection,
        ids: &[GroupId],
    ) -> Failed<GroupId> {
        let mut batch = self.groups.borrow().batch(ids);
        let reply = connection
            .ask(|_| ShareOffsetsRequest { groups: batch.names.clone() })
            .await
            .map(|(groups, origin)| {
                for group in groups {
                    batch.answer(&group.group, |id| {
                        let topics = group.topics.map_err(|cause| origin.fail(cause))?;
                        let topics = topics.iter().map(|(name, partitions)| {
                            (name.as_str(), partitions.iter().map(|it| shared(it, origin)))
                        });
                        self.store(id, origin, topics);
                        Ok(())
                    });
                }
                origin
            });
        batch.close(reply)
    }

    fn store<'r>(
        &self,
        id: GroupId,
        origin: Origin<'_>,
        topics: impl Iterator<Item = (&'r str, impl ExactSizeIterator<Item = Fetched<'r>>)>,
    ) {
        let draft = &mut self.groups.borrow_mut()[id];
        if draft.is_share() != (origin.call.api == Api::DescribeShareGroupOffsets) {
            // The group turned out to be of another type while this request was on its way.
            return;
        }
        let is_wanted = |name, count| count > 0 && self.query.selects_topic(name);
        let mut topics = Vec::from_iter(topics.filter(|(name, rows)| is_wanted(name, rows.len())));
        // Then the rows seldom need sorting later.
        topics.sort_unstable_by_key(|&(name, _)| name);
        let count = topics.iter().map(|(_, partitions)| partitions.len()).sum();
        let (mut rows, mut notes) = (Vec::with_capacity(count), Vec::new());
        let wants_epochs = self.query.extent == Extent::MembersAndOffsets;
        for (name, partitions) in topics {
            let topic = self.topics.borrow_mut().intern(name);
            for Fetched { partition, position, leader_epoch, metadata } in partitions {
                rows.push(Row { topic, partition, position, member: None });
                let leader_epoch = leader_epoch.filter(|_| wants_epochs);
                if position.offset().is_none() || (leader_epoch.is_none() && metadata.is_empty()) {
                    continue;
                }
                let spout = str::from_utf8(metadata).ok().and_then(Spout::of_metadata);
                if leader_epoch.is_some() || spout.is_some() {
                    notes.push(CommitNote { topic, partition, leader_epoch, spout });
                }
            }
        }
        merge_repeats(&mut rows, origin);
        draft.commit_notes = notes;
        draft.commits_at = self.tick();
        let mut table = self.topics.borrow_mut();
        for rows in rows.chunk_by(|a, b| a.topic == b.topic) {
            if let Some(topic) = rows.first().and_then(|row| table.get_mut(row.topic)) {
                topic.commit_spans.add(id, rows, draft.commits_at);
            }
        }
        draft.commits = Some(Answer::Ok(rows));
        if draft.second_read == SecondRead::Asked {
            draft.second_read = SecondRead::Done;
        }
    }
}

/// The rows of one topic are together.
fn merge_repeats(rows: &mut Vec<Row>, origin: Origin<'_>) {
    if rows.is_sorted_by(|a, b| a.topic != b.topic || a.partition < b.partition) {
        return;
    }
    for topic in rows.chunk_by_mut(|a, b| a.topic == b.topic) {
        sort_by_number(topic, |row| row.partition);
    }
    rows.dedup_by(|later, kept| {
        let is_repeat = (later.topic, later.partition) == (kept.topic, kept.partition);
        if is_repeat && later.position != kept.position {
            kept.position = Position::Failed(origin.contradicted());
        }
        is_repeat
    });
}

fn committed<'r>(commit: &Commit<'r>, origin: Origin<'_>) -> Fetched<'r> {
    let &Commit { partition, offset, leader_epoch, metadata, error_code } = commit;
    let position = match origin.check(error_code, None) {
        Err(failure) => Position::Failed(failure),
        Ok(()) if offset < 0 => Position::NoCommit,
        Ok(()) => Position::Committed(offset),
    };
    Fetched { partition, position, leader_epoch, metadata }
}

fn shared(partition: &SharePartition, origin: Origin<'_>) -> Fetched<'static> {
    let position = match (&partition.error, partition.start, partition.lag) {
        (Some(cause), ..) => Position::Failed(origin.fail(cause.clone())),
        (None, Some(start), Some(lag)) => Position::Shared { start, lag },
        // Records after the start offset may be done already, so end minus start would be a guess.
        (None, Some(offset), None) => {
            Position::Unconfirmed { offset, failure: origin.fail(Cause::NoShareLag) }
        }
        (None, None, _) => Position::Failed(origin.fail(Cause::NoShareLag)),
    };
    Fetched { partition: partition.number, position, leader_epoch: None, metadata: &[] }
}
