//! The ways to walk a report and write a series for each group, topic or partition.

use std::fmt;

use super::exposition::{Family, Labels, Value};
use super::figures::{Figures, GroupFigures, TopicFigures};
use crate::analysis::{GroupReport, LogReport, PartitionReport};
use crate::report::Report;

/// A report with its figures. `labels` names a group in one exporter's manner.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub report: &'a Report,
    pub figures: &'a Figures,
}

impl<'a> Reading<'a> {
    pub fn groups(self) -> impl Iterator<Item = (GroupReport<'a>, &'a GroupFigures)> {
        self.report.groups().zip(&self.figures.0)
    }

    pub fn per_group<V: Value>(
        self,
        mut family: Family<'_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(GroupReport<'a>, &GroupFigures) -> Option<V>,
    ) -> fmt::Result {
        self.groups()
            .filter_map(|(group, figures)| Some((group, value(group, figures)?)))
            .try_for_each(|(group, value)| family.series(&labels(group.name()), value))
    }

    pub fn per_group_topic<V: Value>(
        self,
        mut family: Family<'_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(&TopicFigures) -> Option<V>,
    ) -> fmt::Result {
        for (group, figures) in self.groups() {
            for (name, topic) in group.topic_names().zip(&figures.topics) {
                let Some(value) = value(topic) else { continue };
                family.series(&labels(group.name()).and("topic", name), value)?;
            }
        }
        Ok(())
    }

    pub fn per_row<V: Value>(
        self,
        mut family: Family<'_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(GroupReport<'a>, &PartitionReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        self.each_row(self.report.groups(), labels, |labels, group, row| {
            value(group, row).map_or(Ok(()), |value| family.partition(labels, row.partition, value))
        })
    }

    /// Each row comes with the labels of its group and topic, which are built once for all its partitions.
    pub fn each_row(
        self,
        groups: impl Iterator<Item = GroupReport<'a>>,
        labels: impl Fn(&str) -> Labels,
        mut visit: impl FnMut(&Labels, GroupReport<'a>, &PartitionReport<'a>) -> fmt::Result,
    ) -> fmt::Result {
        for group in groups {
            let (mut topic, mut of_topic) = (None, Labels::default());
            for row in group.partitions() {
                if topic != Some(row.topic) {
                    (topic, of_topic) =
                        (Some(row.topic), labels(group.name()).and("topic", row.topic));
                }
                visit(&of_topic, group, &row)?;
            }
        }
        Ok(())
    }

    /// Once for each partition that some group reads.
    pub fn per_log<V: Value>(
        self,
        mut family: Family<'_>,
        labels: &Labels,
        value: impl Fn(LogReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        for topic in self.report.analysis.topics() {
            let labels = labels.clone().and("topic", topic.name());
            for partition in topic.logs() {
                let Some(value) = value(partition) else { continue };
                family.partition(&labels, partition.partition, value)?;
            }
        }
        Ok(())
    }
}
