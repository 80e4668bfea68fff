//! Topics' settings, ages, and the tails of logs.

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Draft, partition_of};
use crate::collect::ages::{AgeSearch, LogState, Searches};
use crate::collect::batches::TailSearch;
use crate::collect::configs::Configs;
use crate::collect::leaders::Job;
use crate::collect::order::Tick;
use crate::model::{Ages, Name, Position, TopicConfigs};

impl Draft<'_> {
    pub fn configs_to_read(&mut self) -> Vec<Name> {
        let mut names = Vec::new();
        for (name, topic) in self.topics.iter_mut().filter(|_| self.query.needs_topic_configs()) {
            if topic.metadata != Some(Ok(())) || topic.configs.values != TopicConfigs::NotAsked {
                continue;
            }
            let earlier = self.memory.topics.get(&(name.clone(), topic.uuid));
            topic.configs = match earlier.and_then(|it| it.configs.for_another_round()) {
                _ if !topic.may_read_configs() => Configs::unread(TopicConfigs::Denied),
                Some(kept) => kept,
                None => {
                    names.push(name.clone());
                    Configs::unread(TopicConfigs::Failed(self.out_of_time))
                }
            };
        }
        names
    }

    pub fn merge_configs(&mut self, topics: Vec<(Name, Configs)>, _: Tick) {
        for (name, configs) in topics {
            self.topics.entry(name).or_default().configs = configs;
        }
    }

    /// The partitions that have a first unread offset whose time has not been searched for.
    pub fn age_searches(&mut self) -> Searches {
        let mut due = BTreeSet::new();
        if self.query.needs.ages != Ages::No {
            self.recall_indexes();
            for commits in self.groups.values().flat_map(|group| group.committed()) {
                let Some(topic) = self.topics.get_mut(&commits.topic) else { continue };
                for &(number, position) in &commits.positions {
                    if let Position::Committed(offset)
                    | Position::Shared { start: offset, lag: 1.. } = position
                        && let Some(partition) = topic.partition_mut(number)
                        && let (Some(log), Some(ages)) = (partition.log, &mut partition.ages)
                        && log
                            .offsets
                            .first_unread(offset)
                            .is_some_and(|it| ages.offsets.insert(it))
                    {
                        due.insert((&commits.topic, number));
                    }
                }
            }
        }
        let jobs = due.into_iter().filter_map(|(name, number)| {
            let topic = self.topics.get_mut(name)?;
            let ages = topic.partition_mut(number)?.ages.take()?;
            Some(topic.partition(number)?.target(name, &topic.configs).job(ages))
        });
        Searches {
            jobs: jobs.collect(),
            lookups_left: self.memory.ages.lookups_left,
            round: self.memory.ages.round,
        }
    }

    /// Each search starts from what earlier rounds found in its partition.
    fn recall_indexes(&mut self) {
        self.memory.ages.enter_cluster(self.client.cluster_id());
        let now = self.taken_at.as_millisecond();
        for (name, topic) in &mut self.topics {
            let configs = &topic.configs.values;
            if self.query.needs.ages == Ages::ForRetention && configs.retention().is_none() {
                continue;
            }
            for partition in &mut topic.partitions {
                let Some(offsets) = partition.log.map(|log| log.offsets) else { continue };
                if let Some(ages) = &mut partition.ages {
                    ages.follow_end(offsets.end);
                    continue;
                }
                let log = LogState {
                    topic_uuid: topic.uuid,
                    leader_epoch: partition.layout.route.epoch,
                    offsets,
                };
                let learned = self.memory.ages.recall(
                    (name, partition.layout.number),
                    log,
                    now,
                    configs.may_have_gaps(),
                );
                partition.ages = Some(AgeSearch::new(learned, offsets, configs, now).into());
            }
        }
    }

    pub fn merge_ages(&mut self, searches: Searches, _: Tick) {
        self.memory.ages.lookups_left = searches.lookups_left;
        for Job { target, state, .. } in searches.jobs {
            if let Some(partition) = partition_of(&mut self.topics, &target) {
                (partition.ages, partition.storage) =
                    (Some(state), target.storage.or(partition.storage));
            }
        }
    }

    /// The partitions with commits that lie a little before the last stable offset.
    pub fn tail_searches(&self) -> Vec<Job<TailSearch>> {
        let mut small_lags = BTreeMap::<_, BTreeSet<_>>::new();
        for commits in self
            .groups
            .values()
            .filter(|_| self.query.needs.batches)
            .flat_map(|group| group.committed())
        {
            let Some(topic) = self.topics.get(&commits.topic) else { continue };
            for &(number, position) in &commits.positions {
                if let Position::Committed(offset) = position
                    && let Some(log) = topic.partition(number).and_then(|it| it.log)
                    && let Some(stable_end) = log.offsets.stable_end_near(offset)
                {
                    small_lags
                        .entry((&commits.topic, number, stable_end, log.offsets.end))
                        .or_default()
                        .insert(offset);
                }
            }
        }
        let jobs =
            small_lags.into_iter().filter_map(|((name, number, stable_end, end), offsets)| {
                let topic = self.topics.get(name)?;
                let partition = topic.partition(number)?;
                let is_known = partition
                    .tail
                    .as_ref()
                    .is_some_and(|it| it.0.end == stable_end && it.0.offsets == offsets);
                (!is_known).then(|| {
                    partition
                        .target(name, &topic.configs)
                        .job(TailSearch::new(offsets, stable_end, end))
                })
            });
        jobs.collect()
    }

    pub fn merge_tails(&mut self, jobs: Vec<Job<TailSearch>>, _: Tick) {
        for Job { target, state, failure } in jobs {
            if let Some(partition) = partition_of(&mut self.topics, &target) {
                (partition.tail, partition.storage) =
                    (Some((state, failure).into()), target.storage.or(partition.storage));
            }
        }
    }
}
