//! Topics and their logs.

use std::collections::BTreeMap;

use super::state::{Draft, PartitionDraft, partition_of};
use crate::collect::groups::GroupInfo;
use crate::collect::leaders::{FromLeader, Job};
use crate::collect::logs::LogJob;
use crate::collect::metadata::TopicLayout;
use crate::collect::order::{Doubt, LogRead, ReadTime, Tick, doubt};
use crate::model::{Name, Observed};

impl Draft<'_> {
    pub fn new_topics(&mut self) -> Vec<Name> {
        let new = self.topics.iter_mut().filter(|(_, topic)| topic.metadata.is_none());
        Vec::from_iter(new.map(|(name, topic)| {
            topic.metadata = Some(Err(self.out_of_time));
            name.clone()
        }))
    }

    /// No lag depends on these, so a failure only leaves them out.
    pub fn merge_topic_names(&mut self, names: Observed<Vec<Name>>, _: Tick) {
        for name in names.into_iter().flatten().filter(|name| self.query.selects_topic(name)) {
            self.topics.entry(name).or_default();
        }
    }

    pub fn merge_metadata(&mut self, topics: Vec<(Name, Observed<TopicLayout>)>, _: Tick) {
        for (name, layout) in topics {
            let topic = self.topics.entry(name).or_default();
            let layout = match layout {
                Ok(layout) => layout,
                // What an earlier reply gave stands, but its leaders are no longer trusted.
                Err(failure) => {
                    topic.metadata = topic.metadata.filter(Result::is_ok).or(Some(Err(failure)));
                    topic
                        .partitions
                        .iter_mut()
                        .for_each(|it| it.layout.route.leader = Err(failure));
                    continue;
                }
            };
            (topic.metadata, topic.uuid, topic.authorized_operations) =
                (Some(Ok(())), layout.uuid, layout.authorized_operations);
            let mut added = Vec::new();
            for mut layout in layout.partitions {
                self.replica_holders.extend(&layout.replicas);
                // They are needed only to explain why there is no leader.
                if layout.route.leader.is_ok() {
                    layout.replicas = Vec::new();
                }
                match topic.partition_mut(layout.number) {
                    Some(known) => known.layout = layout,
                    None => added.push(PartitionDraft::new(layout)),
                }
            }
            topic.partitions.extend(added);
            topic.partitions.sort_by_key(|it| it.layout.number);
        }
    }

    /// The logs that have not been asked for since the commits on them arrived.
    pub fn logs_to_read(&mut self) -> Vec<Job<LogJob>> {
        let query = self.query;
        // A partition that has no commit and no owner may hold records too.
        let wants_all = query.needs.all_topics
            || query.needs.unread_partitions
                && !query.accepted.unread_partitions
                && !self.groups.is_empty();
        // Until some log has been asked for, `wants_all` covers every row, and there may be a million of those.
        let mut partitions = self.topics.values().flat_map(|topic| &topic.partitions);
        if !wants_all || partitions.any(|partition| partition.asked.is_some()) {
            self.mark_logs_that_rows_need();
        }
        let (now, mut jobs) = (self.clock.tick(), Vec::new());
        for (name, topic) in &mut self.topics {
            let (may_read_configs, earlier) =
                (topic.may_read_configs(), self.memory.topics.get(&(name.clone(), topic.uuid)));
            for partition in &mut topic.partitions {
                let is_given = query
                    .given_offsets
                    .iter()
                    .any(|&(number, _)| number == partition.layout.number);
                if std::mem::take(&mut partition.is_due)
                    || partition.asked.is_none() && (wants_all || is_given)
                {
                    partition.asked = Some(now);
                    let target = partition.target(name, &topic.configs);
                    let stable_end =
                        earlier.and_then(|it| it.stable_end(target.partition, target.route.epoch));
                    jobs.push(target.job(LogJob { may_read_configs, stable_end, offsets: None }));
                }
            }
        }
        jobs
    }

    fn mark_logs_that_rows_need(&mut self) {
        for (name, group) in self.groups.iter().filter(|(_, group)| !group.is_missing()) {
            for (topic, partitions, _) in group.expected(name, self.query, &self.topics) {
                let Some(topic) = self.topics.get_mut(&topic) else { continue };
                partitions
                    .into_iter()
                    .for_each(|it| want(topic.partition_mut(it), None, group.commits_read));
            }
            for commits in group.committed() {
                let Some(topic) = self.topics.get_mut(&commits.topic) else { continue };
                for &(number, position) in &commits.positions {
                    want(
                        topic.partition_mut(number),
                        position.offset_to_check(),
                        group.commits_read,
                    );
                }
            }
        }
    }

    pub fn merge_log(&mut self, news: FromLeader<LogJob>, asked: Tick) {
        let jobs = match news {
            FromLeader::Rerouted(topics) => return self.merge_metadata(topics, asked),
            FromLeader::Ended(jobs) => jobs,
        };
        let time = ReadTime { asked, answered: self.clock.tick() };
        for job in jobs {
            let Some(partition) = partition_of(&mut self.topics, &job.target) else { continue };
            partition.log_failure = job.failure.or(partition.log_failure);
            if let Some(offsets) = job.state.offsets {
                partition.log = Some(LogRead::after(partition.log, offsets, time));
            }
        }
    }

    /// `None` once every commit that is out of range has had its second read. Otherwise the groups to read again,
    /// which are none if only logs must be.
    pub fn commits_out_of_range(&mut self) -> Option<Vec<(Name, GroupInfo)>> {
        let (now, mut behind, mut is_any_past_end) = (self.clock.tick(), BTreeMap::new(), false);
        for (name, group) in &self.groups {
            for commits in group.committed() {
                let Some(topic) = self.topics.get(&commits.topic) else { continue };
                for &(number, position) in &commits.positions {
                    let Some(partition) = topic.partition(number) else { continue };
                    match doubt(
                        position.offset_to_check(),
                        group.commits_read,
                        partition.log.as_ref(),
                    ) {
                        Some(Doubt::PastEnd(after)) => {
                            is_any_past_end |= partition.asked < Some(after)
                        }
                        Some(Doubt::BeforeStart(after)) if group.asked_again < after => {
                            behind.entry(name.clone()).or_insert_with(|| group.info.clone());
                        }
                        _ => {}
                    }
                }
            }
        }
        for name in behind.keys() {
            self.groups.entry(name.clone()).and_modify(|group| group.asked_again = now);
        }
        (is_any_past_end || !behind.is_empty()).then(|| behind.into_iter().collect())
    }
}

/// A partition that Metadata does not know has no log to read.
fn want(partition: Option<&mut PartitionDraft>, offset: Option<i64>, commit: ReadTime) {
    if let Some(partition) = partition
        && let Some(Doubt::LogTooEarly(after) | Doubt::PastEnd(after)) =
            doubt(offset, commit, partition.log.as_ref())
    {
        partition.is_due |= partition.asked < Some(after);
    }
}
