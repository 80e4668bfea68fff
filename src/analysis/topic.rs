//! The topics that the groups read: their logs, and what their readers add up to.

use super::time::Health;
use super::{Analysis, Coverage, Figure, Summary};
use crate::model::{Cause, LogOffsets, Placement, Topic, TopicId};

#[derive(Clone, Copy)]
pub(crate) struct TopicReport<'a> {
    analysis: &'a Analysis,
    id: TopicId,
    topic: &'a Topic,
}

/// The log of one partition, whoever reads it.
#[derive(Clone, Copy)]
pub(crate) struct LogReport<'a> {
    pub partition: i32,
    pub placement: Option<Placement>,
    pub offsets: Result<LogOffsets, &'a Cause>,
}

/// The groups that read one topic, together.
#[derive(Clone, Copy)]
pub(crate) struct Readership<'a> {
    pub topic: TopicReport<'a>,
    groups: u64,
    largest_lag: Option<Figure<u64>>,
    pub health: Option<Health>,
    pub produce_rate: Option<f64>,
    may_lack_groups: bool,
}

impl Analysis {
    /// By name.
    pub(crate) fn topics(&self) -> impl Iterator<Item = TopicReport<'_>> {
        let topics = self.snapshot.topics.iter().enumerate();
        topics.map(|(index, topic)| TopicReport { analysis: self, id: TopicId::at(index), topic })
    }

    pub(crate) fn topic(&self, name: &str) -> Option<TopicReport<'_>> {
        let id = self.snapshot.topic_id(name)?;
        Some(TopicReport { analysis: self, id, topic: self.snapshot.topic(id) })
    }

    /// One for each topic, by name.
    pub(crate) fn readerships(&self) -> Vec<Readership<'_>> {
        let may_lack_groups = self.may_lack_readers();
        let mut all =
            Vec::from_iter(self.topics().map(|topic| Readership::none(topic, may_lack_groups)));
        for (name, reader) in self.groups().flat_map(|group| group.by_topic()) {
            let id = self.snapshot.topic_id(name);
            if let Some(readership) = id.and_then(|id| all.get_mut(id.index())) {
                readership.add(&reader);
            }
        }
        all
    }

    /// A group that is out of sight, or whose partitions are, may read any topic.
    pub(crate) fn may_lack_readers(&self) -> bool {
        !self.lists_every_group() || self.groups().any(|group| group.summary().lacks_rows())
    }
}

impl<'a> TopicReport<'a> {
    pub fn name(self) -> &'a str {
        &self.topic.name
    }

    pub fn partition_count(self) -> Option<usize> {
        self.topic.partition_count.ok()
    }

    /// Its retention settings, as far as they were read.
    pub fn settings(self) -> impl Iterator<Item = (&'a String, &'a String)> {
        self.topic.configs.iter()
    }

    /// The logs that were asked for, by number.
    pub fn logs(self) -> impl Iterator<Item = LogReport<'a>> {
        self.topic.partitions.iter().map(move |partition| LogReport {
            partition: partition.number,
            placement: partition.placement,
            offsets: partition.log.map_err(|id| &self.analysis.snapshot.failures[id].cause),
        })
    }

    /// The offsets in all its logs.
    pub fn retained(self) -> Figure<u64> {
        let is_short = self.partition_count() != Some(self.topic.partitions.len());
        Figure::sum(self.logs().map(LogReport::retained)).or_more_if(is_short)
    }

    /// The part of each group that reads it, by the group's name.
    pub fn readers(self) -> impl Iterator<Item = Summary<'a>> {
        self.analysis.groups().filter_map(move |group| group.topic_summary(self.id))
    }

    pub fn readership(self) -> Readership<'a> {
        let mut readership = Readership::none(self, self.analysis.may_lack_readers());
        self.readers().for_each(|reader| readership.add(&reader));
        readership
    }
}

impl LogReport<'_> {
    pub fn retained(self) -> Figure<u64> {
        self.offsets.map(|log| Figure::exactly(log.end.abs_diff(log.start))).unwrap_or_default()
    }
}

impl<'a> Readership<'a> {
    fn none(topic: TopicReport<'a>, may_lack_groups: bool) -> Self {
        Self {
            topic,
            groups: 0,
            largest_lag: None,
            health: None,
            produce_rate: None,
            may_lack_groups,
        }
    }

    fn add(&mut self, reader: &Summary<'_>) {
        self.groups += 1;
        self.largest_lag = self.largest_lag.into_iter().chain(reader.lag()).reduce(Figure::max);
        self.health = self.health.max(reader.health());
        // History is kept by group, so the topic's rate is that of a group that has a row for all of it.
        let has_all = reader.coverage() == Coverage::Complete
            && self.topic.partition_count() == Some(reader.row_count());
        if self.produce_rate.is_none() && has_all {
            self.produce_rate = reader.rates().and_then(|rates| rates.produce_rate);
        }
    }

    pub fn groups(&self) -> Figure<u64> {
        Figure::exactly(self.groups).or_more_if(self.may_lack_groups)
    }

    /// `None` if no group is seen to read it.
    pub fn largest_lag(&self) -> Option<Figure<u64>> {
        Some(self.largest_lag?.or_more_if(self.may_lack_groups))
    }
}
