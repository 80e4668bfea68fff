//! The ways to walk a report and write a series for each group, topic or partition.

use std::io;

use super::exposition::{Family, Labels, Value};
use super::figures::{Figures, GroupFigures, TopicFigures};
use crate::analysis::{GroupReport, PartitionReport, Report};
use crate::model::Partition;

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
        mut family: Family<'_, '_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(GroupReport<'a>, &GroupFigures) -> Option<V>,
    ) -> io::Result<()> {
        self.groups()
            .filter_map(|(group, figures)| Some((group, value(group, figures)?)))
            .try_for_each(|(group, value)| family.series(&labels(group.name()), value))
    }

    pub fn per_group_topic<V: Value>(
        self,
        mut family: Family<'_, '_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(&TopicFigures) -> Option<V>,
    ) -> io::Result<()> {
        for (group, figures) in self.groups() {
            for topic in &figures.topics {
                let Some(value) = value(topic) else { continue };
                let name = &self.report.snapshot.topic(topic.id).name;
                family.series(&labels(group.name()).and("topic", name), value)?;
            }
        }
        Ok(())
    }

    pub fn per_row<V: Value>(
        self,
        mut family: Family<'_, '_>,
        labels: impl Fn(&str) -> Labels,
        value: impl Fn(&PartitionReport<'a>) -> Option<V>,
    ) -> io::Result<()> {
        self.each_row(self.report.groups(), labels, |labels, row| {
            value(row).map_or(Ok(()), |value| family.partition(labels, row.partition, value))
        })
    }

    /// Each row comes with the labels of its group and topic, which are built once for all its partitions.
    pub fn each_row(
        self,
        groups: impl Iterator<Item = GroupReport<'a>>,
        labels: impl Fn(&str) -> Labels,
        mut visit: impl FnMut(&Labels, &PartitionReport<'a>) -> io::Result<()>,
    ) -> io::Result<()> {
        for group in groups {
            let mut rows = group.partitions();
            for run in group.group.rows.chunk_by(|a, b| a.topic == b.topic) {
                let Some(first) = run.first() else { continue };
                let topic = &self.report.snapshot.topic(first.topic).name;
                let labels = labels(group.name()).and("topic", topic);
                rows.by_ref().take(run.len()).try_for_each(|row| visit(&labels, &row))?;
            }
        }
        Ok(())
    }

    /// Once for each partition that some group reads.
    pub fn per_log<V: Value>(
        self,
        mut family: Family<'_, '_>,
        labels: &Labels,
        value: impl Fn(&Partition) -> Option<V>,
    ) -> io::Result<()> {
        for topic in &self.report.snapshot.topics {
            let labels = labels.clone().and("topic", &topic.name);
            for partition in &topic.partitions {
                let Some(value) = value(partition) else { continue };
                family.partition(&labels, partition.number, value)?;
            }
        }
        Ok(())
    }
}
