//! From a round's drafts to a snapshot.

use jiff::Timestamp;

use super::age_memory::AgeMemory;
use super::group_table::{GroupDraft, SecondRead};
use super::round::{Notes, Round};
use super::tails::finish_tail;
use super::topic_table::{TopicDraft, TopicTable};
use crate::client::Journal;
use crate::model::{
    Answer, Broker, Cause, Cluster, CommitNote, ErrorCode, FailureId, Group, GroupType,
    MissingGroup, Partition, Position, Row, Snapshot, Topic, TopicId,
};

impl Round<'_> {
    pub(super) fn finish(self) -> Snapshot {
        let out_of_time = self.client.fail_locally(Cause::OutOfTime);
        let (table, notes) = (self.topics.take(), self.notes.take());
        let (new_ids, in_doubt) = (ids_by_name(&table), table.groups_in_doubt());

        let (mut groups, mut missing_groups) = (Vec::new(), Vec::new());
        for (id, mut draft) in self.groups.take().into_drafts() {
            let is_named = self.query.groups.contains(&draft.name);
            if draft.is_missing() {
                // A listed group that is gone now was deleted in between.
                let GroupDraft { name, authorized_operations, .. } = draft;
                missing_groups
                    .extend(is_named.then_some(MissingGroup { name, authorized_operations }));
                continue;
            }
            if in_doubt.contains(&id) {
                mark_unconfirmed(&mut draft, &table, out_of_time);
            }
            let group = finish_group(draft, &table, &new_ids, out_of_time);
            if is_named || self.may_read_selected_topics(&group) {
                groups.push(group);
            }
        }
        groups.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let mut topics: Vec<_> = table
            .into_drafts()
            .into_iter()
            .map(|draft| {
                finish_topic(draft, &mut self.age_memory.borrow_mut(), self.taken_at, out_of_time)
            })
            .collect();
        topics.sort_unstable_by(|a, b| a.name.cmp(&b.name));

        let Journal { failures, connections, reply_times, throttles } =
            self.context.journal().clone();
        Snapshot {
            taken_at: self.taken_at,
            query: self.query.clone(),
            client: self.context.settings.profile(notes.connected),
            settings_fault: None,
            connections,
            cluster: notes.connected.then(|| self.cluster(&notes)),
            probes: notes.probes,
            bootstrap: notes.bootstrap,
            visibility: notes.visibility,
            groups,
            missing_groups,
            topics,
            other_groups: notes.other_groups,
            other_topics: notes.other_topics,
            reply_times,
            throttles: throttles.into_iter().collect(),
            failures,
        }
    }

    fn may_read_selected_topics(&self, group: &Group) -> bool {
        let subscribes = match &group.description {
            Answer::NotAsked => false,
            Answer::Ok(description) => !description.topics.is_empty(),
            // This denial is for topics that we cannot see, which a named one would have shown.
            &Answer::Failed(failure) => {
                !self.context.has_code(failure, ErrorCode::TOPIC_AUTHORIZATION_FAILED)
            }
        };
        self.query.topics.is_empty()
            || subscribes
            || !group.rows.is_empty()
            || group.commits.failure().is_some()
    }

    fn cluster(&self, notes: &Notes) -> Cluster {
        let brokers = self.client.brokers().into_iter().map(|(id, address)| Broker {
            id,
            address,
            contact: notes.contacts.get(&id).copied(),
            listing: notes.listings.get(&id).copied(),
        });
        Cluster {
            id: self.client.cluster_id(),
            brokers: brokers.collect(),
            leaderless_offsets_partitions: notes.leaderless_offsets_partitions.clone(),
            absent_brokers: notes
                .replica_holders
                .iter()
                .copied()
                .filter(|&id| !self.client.knows(id))
                .collect(),
        }
    }
}

/// The id that each topic will have once they are sorted by name, so that rows can be sorted by id.
fn ids_by_name(table: &TopicTable) -> Vec<TopicId> {
    let mut by_name: Vec<_> = table.iter().map(|(id, topic)| (&topic.name, id)).collect();
    by_name.sort_unstable();
    let mut pairs: Vec<_> = by_name
        .into_iter()
        .enumerate()
        .map(|(place, (_, old))| (old, TopicId::at(place)))
        .collect();
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, new)| new).collect()
}

fn finish_group(
    mut draft: GroupDraft,
    table: &TopicTable,
    new_ids: &[TopicId],
    out_of_time: FailureId,
) -> Group {
    let renumber =
        |topic: &mut TopicId| *topic = new_ids.get(topic.index()).copied().unwrap_or(*topic);
    let (mut rows, commits) = match draft.commits.take().unwrap_or(Answer::Failed(out_of_time)) {
        Answer::NotAsked => (Vec::new(), Answer::NotAsked),
        Answer::Failed(failure) => (Vec::new(), Answer::Failed(failure)),
        Answer::Ok(rows) => (rows, Answer::Ok(())),
    };
    if draft.group_type == Some(GroupType::Streams) {
        // A task is numbered by the widest of its topics, so a narrower one may not have that partition.
        draft.expected.retain(|row| table.partition(row.topic, row.partition).is_some());
    }
    let position = match (commits, &draft.description) {
        (Answer::Failed(failure), _) => Position::Failed(failure),
        // It may be a share group, whose offsets OffsetFetch knows nothing of.
        (_, &Some(Answer::Failed(failure))) if draft.group_type.is_none() && rows.is_empty() => {
            Position::Failed(failure)
        }
        _ => Position::NoCommit,
    };
    rows.extend(draft.expected.iter().map(|&row| Row { position, ..row }));
    rows.iter_mut().for_each(|row| renumber(&mut row.topic));
    merge_assignments(&mut rows);
    rows.shrink_to_fit();

    let mut commit_notes = draft.commit_notes;
    commit_notes.iter_mut().for_each(|note| renumber(&mut note.topic));
    commit_notes.sort_by_key(CommitNote::key);
    commit_notes.dedup_by_key(|note| note.key());

    let mut description = draft.description.unwrap_or(Answer::Failed(out_of_time));
    if let Answer::Ok(description) = &mut description {
        description.topics.iter_mut().for_each(renumber);
        description.topics.sort_unstable();
    }
    Group {
        name: draft.name,
        group_type: draft.group_type,
        protocol_type: draft.protocol_type,
        state: draft.state,
        coordinator: draft.coordinator,
        authorized_operations: draft.authorized_operations,
        description,
        commits,
        rows,
        pending_commits: draft.pending_commits,
        commit_times: draft.commit_times,
        commit_notes,
    }
}

/// Sorts the rows, in which commits come before assignments, and leaves one for each partition.
fn merge_assignments(rows: &mut Vec<Row>) {
    let key = |row: &Row| (row.topic, row.partition);
    if rows.is_sorted_by(|a, b| key(a) < key(b)) {
        return;
    }
    // The sort is stable, so a partition's commit is kept, and takes its member from the assignment.
    rows.sort_by_key(key);
    rows.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            kept.member = kept.member.or(later.member);
        }
        same
    });
}

fn mark_unconfirmed(draft: &mut GroupDraft, table: &TopicTable, out_of_time: FailureId) {
    let Some(Answer::Ok(rows)) = &mut draft.commits else { return };
    let mut rows = std::mem::take(rows);
    for row in &mut rows {
        if let Some(offset) = row.position.offset_to_check()
            && let Some(failure) = unconfirmed(draft, row, offset, table, out_of_time)
        {
            row.position = Position::Unconfirmed { offset, failure };
        }
    }
    draft.commits = Some(Answer::Ok(rows));
}

/// Why a commit cannot be set against the log that was read, if it cannot.
fn unconfirmed(
    group: &GroupDraft,
    row: &Row,
    offset: i64,
    table: &TopicTable,
    out_of_time: FailureId,
) -> Option<FailureId> {
    let log = &table.partition(row.topic, row.partition)?.log;
    let failure = log.failure.unwrap_or(out_of_time);
    let Some(offsets) = log.asked_after(group.commits_at) else { return Some(failure) };
    match group.second_read {
        _ if offset > offsets.end => {
            log.doubted_at.and_then(|at| log.asked_after(at)).is_none().then_some(failure)
        }
        _ if offset >= offsets.start => None,
        _ if group.was_read_after_start_of(log) => None,
        SecondRead::Failed(failure) => Some(failure),
        SecondRead::NotAsked | SecondRead::Asked | SecondRead::Done => Some(out_of_time),
    }
}

fn finish_topic(
    draft: TopicDraft,
    memory: &mut AgeMemory,
    now: Timestamp,
    out_of_time: FailureId,
) -> Topic {
    let configs = draft.configs.finish(out_of_time);
    let partition_count =
        draft.metadata.unwrap_or(Err(out_of_time)).map(|()| draft.partitions.len());
    let wanted = draft
        .partitions
        .into_entries()
        .filter(|(_, partition)| partition.log.wanted_after.is_some());
    let partitions = wanted.map(|(number, partition)| Partition {
        number,
        replicas: partition.replicas,
        placement: Some(partition.placement),
        tail: finish_tail(&partition.log, out_of_time),
        first_batch_failure: partition.log.ages.as_ref().and_then(|ages| ages.first_batch_failure),
        record_times: partition
            .log
            .ages
            .map(|ages| ages.finish((&draft.name, number), &configs, memory, now))
            .unwrap_or_default(),
        log: partition
            .log
            .read
            .map(|(offsets, _)| offsets)
            .ok_or(partition.log.failure.unwrap_or(out_of_time)),
    });
    Topic {
        partitions: partitions.collect(),
        name: draft.name,
        uuid: (draft.uuid != 0).then(|| format!("{:032x}", draft.uuid)),
        partition_count,
        authorized_operations: draft.authorized_operations,
        configs,
    }
}
