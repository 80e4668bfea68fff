//! From a draft to a snapshot.

use std::collections::HashMap;
use std::mem::take;

use super::state::{Draft, GroupDraft, PartitionDraft, TopicDraft};
use crate::client::Journal;
use crate::collect::bootstrap::Bootstrap;
use crate::collect::groups::Membership;
use crate::collect::memory::TopicMemory;
use crate::collect::order::{Doubt, doubt};
use crate::model::{
    Answer, Broker, Cluster, CommitNote, Description, ErrorCode, Group, MissingGroup, Name,
    Partition, Position, Row, Snapshot, Topic, TopicId, Visibility,
};

type TopicIds = HashMap<Name, TopicId>;

impl Draft<'_> {
    pub fn finish(mut self, bootstrap: Bootstrap) -> Snapshot {
        let ids: TopicIds = self.topics.keys().cloned().zip((0..).map(TopicId)).collect();
        let (mut groups, mut missing_groups) = (Vec::new(), Vec::new());
        for (name, draft) in take(&mut self.groups) {
            let is_named = self.query.groups.contains(&*name);
            if draft.is_missing() {
                // A listed group that is gone now was deleted in between.
                let (name, authorized_operations) = (name.to_string(), draft.authorized_operations);
                missing_groups
                    .extend(is_named.then_some(MissingGroup { name, authorized_operations }));
            } else {
                let group = self.finish_group(&name, draft, &ids);
                groups.extend((is_named || self.may_read_selected_topics(&group)).then_some(group));
            }
        }
        self.memory.topics = self.topics.iter().filter_map(to_remember).collect();
        let topics = take(&mut self.topics)
            .into_iter()
            .map(|(name, it)| self.finish_topic(&name, it))
            .collect();
        let Journal { failures, connections, reply_times, throttles } =
            self.client.context.journal().clone();
        let mut snapshot = Snapshot {
            taken_at: self.taken_at,
            query: self.query.clone(),
            client: self.client.context.settings.profile(bootstrap.is_connected),
            settings_fault: None,
            connections,
            cluster: bootstrap.is_connected.then(|| self.cluster()),
            probes: bootstrap.probes,
            bootstrap: bootstrap.cluster_ids,
            visibility: Visibility {
                offsets_topic_seen: self.listing.has_seen_offsets_topic,
                listing: self.listing.proof,
                ..self.visibility
            },
            acls: self.acls,
            groups,
            missing_groups,
            topics,
            other_groups: self.other_groups,
            other_topics: self.other_topics,
            reply_times,
            throttles: throttles.into_iter().collect(),
            failures,
        };
        snapshot.drop_cluster_if_ambiguous();
        snapshot
    }

    fn may_read_selected_topics(&self, group: &Group) -> bool {
        let subscribes = match &group.description {
            Answer::NotAsked => false,
            Answer::Ok(description) => !description.topics.is_empty(),
            // This denial is for topics that we cannot see, which a named one would have shown.
            &Answer::Failed(failure) => {
                !self.client.context.has_code(failure, ErrorCode::TOPIC_AUTHORIZATION_FAILED)
            }
        };
        let shows_all_topics = group.has_known_topics()
            || group.is_non_consumer()
            || self.query.accepted.hidden_topics
            || self.visibility.topics == Some(Ok(()))
                && self.visibility.hiding_acl.ok().is_none_or(Option::is_none);
        // A topic that is hidden from us may match a pattern.
        let may_match =
            self.query.topics.is_empty() && !(group.description.is_ok() && shows_all_topics);
        self.query.selects_every_topic()
            || may_match
            || subscribes
            || !group.rows.is_empty()
            || group.commits.failure().is_some()
    }

    fn cluster(&self) -> Cluster {
        let brokers = self.client.brokers().into_iter().map(|(id, address)| Broker {
            id,
            address,
            contact: self.contacts.get(&id).copied(),
            listing: self.listing.by_broker.get(&id).copied(),
        });
        Cluster {
            id: self.client.cluster_id(),
            brokers: brokers.collect(),
            leaderless_offsets_partitions: self.listing.leaderless.clone(),
            absent_brokers: self
                .replica_holders
                .iter()
                .copied()
                .filter(|&id| !self.client.knows(id))
                .collect(),
        }
    }

    fn finish_group(&self, name: &str, group: GroupDraft, ids: &TopicIds) -> Group {
        let count = group.committed().iter().map(|commits| commits.positions.len()).sum();
        let (mut rows, mut commit_notes) = (Vec::with_capacity(count), Vec::new());
        for commits in group.committed() {
            let (Some(&topic), Some(draft)) =
                (ids.get(&commits.topic), self.topics.get(&commits.topic))
            else {
                continue;
            };
            rows.extend(commits.positions.iter().map(|&(partition, position)| {
                let position = draft
                    .partition(partition)
                    .map_or(position, |it| self.confirmed(position, &group, it));
                Row { topic, partition, position, member: None }
            }));
            let notes = commits.notes.iter().cloned();
            commit_notes.extend(notes.map(|(partition, leader_epoch, spout)| CommitNote {
                topic,
                partition,
                leader_epoch,
                spout,
            }));
        }
        // A group of unknown type may be a share group, whose offsets OffsetFetch knows nothing of.
        let may_be_share = group.info.group_type.is_none() && rows.is_empty();
        let failure = group.commits.failure().or(group.members.failure().filter(|_| may_be_share));
        let position = failure.map_or(Position::NoCommit, Position::Failed);
        for (topic, partitions, member) in group.expected(name, self.query, &self.topics) {
            let Some(&topic) = ids.get(&topic) else { continue };
            rows.extend(partitions.into_iter().map(|partition| Row {
                topic,
                partition,
                position,
                member,
            }));
        }
        merge_assignments(&mut rows);
        rows.shrink_to_fit();

        let description = group.members.map(|members| {
            let Membership { members, topics, topics_are_known, details, .. } = *members;
            let topics = topics.iter().filter_map(|name| ids.get(name).copied()).collect();
            Description { members, topics, topics_are_known, details }
        });
        Group {
            name: name.into(),
            group_type: group.info.group_type,
            protocol_type: group.info.protocol_type,
            state: group.info.state,
            coordinator: group.info.coordinator,
            authorized_operations: group.authorized_operations,
            description,
            commits: group.commits.map(drop),
            rows,
            pending_commits: group.pending_commits,
            commit_times: group.commit_times,
            commit_notes,
        }
    }

    /// A commit that is still in doubt gives no lag, and carries the reason.
    fn confirmed(
        &self,
        position: Position,
        group: &GroupDraft,
        partition: &PartitionDraft,
    ) -> Position {
        let Some(offset) = position.offset_to_check() else { return position };
        let failure = match doubt(Some(offset), group.commits_read, partition.log.as_ref()) {
            None => return position,
            Some(Doubt::LogTooEarly(_) | Doubt::PastEnd(_)) => partition.log_failure,
            Some(Doubt::BeforeStart(_)) => group.second_read_failure,
        };
        Position::Unconfirmed { offset, failure: failure.unwrap_or(self.out_of_time) }
    }

    fn finish_topic(&mut self, name: &str, topic: TopicDraft) -> Topic {
        let partition_count =
            topic.metadata.unwrap_or(Err(self.out_of_time)).map(|()| topic.partitions.len());
        let asked = topic.partitions.into_iter().filter(|partition| partition.asked.is_some());
        let mut partitions =
            Vec::from_iter(asked.map(|partition| self.finish_partition(name, partition)));
        partitions.shrink_to_fit();
        Topic {
            name: name.into(),
            uuid: (topic.uuid != 0).then(|| format!("{:032x}", topic.uuid)),
            partitions,
            partition_count,
            authorized_operations: topic.authorized_operations,
            configs: topic.configs.values,
        }
    }

    fn finish_partition(&mut self, topic: &str, draft: PartitionDraft) -> Partition {
        let (number, log) = (draft.layout.number, draft.log.map(|log| log.offsets));
        let tail = draft.tail.zip(log).map(|(tail, log)| {
            let (search, failure) = *tail;
            // A search that was made before the log was read again says nothing of its new end.
            let found = search.found().filter(|_| Some(search.end) == log.last_stable.offset());
            found.ok_or(failure.unwrap_or(self.out_of_time))
        });
        let partition = Partition {
            number,
            replicas: draft.layout.replicas,
            placement: Some(draft.layout.route.placement),
            log: log.ok_or(draft.log_failure.unwrap_or(self.out_of_time)),
            record_times: draft.ages.as_ref().map(|ages| ages.times()).unwrap_or_default(),
            first_batch_failure: draft.ages.as_ref().and_then(|ages| ages.first_batch_failure),
            tail,
        };
        if let Some(ages) = draft.ages {
            self.memory.ages.keep((topic, number), ages.learned, &ages.offsets);
        }
        partition
    }
}

fn to_remember((name, topic): (&Name, &TopicDraft)) -> Option<((Name, u128), TopicMemory)> {
    let stable_ends = topic.partitions.iter().filter_map(|partition| {
        let (log, layout) = (partition.log?.offsets, &partition.layout);
        (log.last_stable.offset() == Some(log.end)).then_some((
            layout.number,
            layout.route.epoch,
            log.end,
        ))
    });
    let configs = topic.configs.clone();
    (topic.uuid != 0).then(|| {
        ((name.clone(), topic.uuid), TopicMemory { configs, stable_ends: stable_ends.collect() })
    })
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
