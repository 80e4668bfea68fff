//! Writing a series for each group, topic or partition of a report.

use std::fmt;

use super::exposition::{Exposition, Labels, Value};
use super::figures::{GroupFigures, TopicFigures};
use crate::analysis::{GroupReport, LogReport, PartitionReport};
use crate::report::Report;

/// A report with its figures, and how one exporter labels them.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub report: &'a Report,
    pub figures: &'a [GroupFigures],
    /// The labels that every series has.
    pub common: &'a Labels,
    pub group_label: &'static str,
}

impl<'a> Reading<'a> {
    pub fn groups(self) -> impl Iterator<Item = (GroupReport<'a>, &'a GroupFigures)> {
        self.report.groups().zip(self.figures)
    }

    pub fn labels(self, group: GroupReport<'_>) -> Labels {
        self.common.clone().and(self.group_label, group.name())
    }

    /// Each row comes with the labels of its group and topic, which are built once for all its partitions.
    pub fn each_row(
        self,
        groups: impl Iterator<Item = GroupReport<'a>>,
        mut visit: impl FnMut(&Labels, GroupReport<'a>, &PartitionReport<'a>) -> fmt::Result,
    ) -> fmt::Result {
        for group in groups {
            let (mut topic, mut labels) = (None, Labels::default());
            for row in group.partitions() {
                if topic != Some(row.topic) {
                    (topic, labels) = (Some(row.topic), self.labels(group).and("topic", row.topic));
                }
                visit(&labels, group, &row)?;
            }
        }
        Ok(())
    }
}

/// Each method writes one gauge. A value of `None` has no series.
pub(super) struct Gauges<'a, 'e> {
    pub out: &'a mut Exposition<'e>,
    pub reading: Reading<'a>,
}

impl<'a> Gauges<'a, '_> {
    pub fn per_group<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(GroupReport<'a>, &GroupFigures) -> Option<V>,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        for (group, figures) in self.reading.groups() {
            let Some(value) = value(group, figures) else { continue };
            family.series(&self.reading.labels(group), value)?;
        }
        Ok(())
    }

    pub fn per_group_topic<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(&TopicFigures) -> Option<V>,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        for (group, figures) in self.reading.groups() {
            for (topic, figures) in group.topic_names().zip(&figures.topics) {
                let Some(value) = value(figures) else { continue };
                family.series(&self.reading.labels(group).and("topic", topic), value)?;
            }
        }
        Ok(())
    }

    pub fn per_row<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(GroupReport<'a>, &PartitionReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        self.reading.each_row(self.reading.report.groups(), |labels, group, row| {
            value(group, row).map_or(Ok(()), |value| family.partition(labels, row.partition, value))
        })
    }

    /// Once for each partition that some group reads.
    pub fn per_log<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(LogReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        for topic in self.reading.report.analysis.topics() {
            let labels = self.reading.common.clone().and("topic", topic.name());
            for log in topic.logs() {
                let Some(value) = value(log) else { continue };
                family.partition(&labels, log.partition, value)?;
            }
        }
        Ok(())
    }

    pub fn log_start(&mut self, name: &str) -> fmt::Result {
        self.per_log(name, "The oldest retained offset.", |log| Some(log.offsets.ok()?.start))
    }

    pub fn log_end(&mut self, name: &str) -> fmt::Result {
        self.per_log(name, "The high watermark.", |log| Some(log.offsets.ok()?.end))
    }
}
