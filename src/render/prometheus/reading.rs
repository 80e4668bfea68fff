//! Writing a series for each group, topic or partition of a report.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use super::ExporterStatus;
use super::exposition::{Exposition, Family, Labels, Value};
use super::figures::{GroupFigures, TopicFigures};
use crate::analysis::{GroupReport, LogReport, PartitionReport};
use crate::model::Policy;
use crate::report::Report;

/// What is known of a cluster, even with no data.
pub(super) struct Cluster<'a> {
    pub common: &'a Labels,
    pub status: &'a ExporterStatus,
    pub reading: Option<Reading<'a>>,
    pub expected_groups: &'a BTreeSet<String>,
    pub policy: &'a Policy,
}

/// A report with its figures, and how one exporter labels them.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub report: &'a Report,
    pub figures: &'a [GroupFigures],
    /// The labels that every series has.
    pub common: &'a Labels,
    pub group_label: &'static str,
    pub title: Option<&'a str>,
    pub took: Option<Duration>,
}

impl<'a> Reading<'a> {
    pub fn groups(self) -> impl Iterator<Item = (GroupReport<'a>, &'a GroupFigures)> {
        self.report.groups().zip(self.figures)
    }

    pub fn labels(self, group: GroupReport<'_>) -> Labels {
        self.common.clone().and(self.group_label, group.name()).and_all(group.labels())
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

/// Each method writes one gauge, for all clusters together. A value of `None` has no series.
pub(super) struct Gauges<'a, 'e> {
    pub out: &'a mut Exposition<'e>,
    pub readings: &'a [Reading<'a>],
}

impl<'a> Gauges<'a, '_> {
    pub fn each(
        &mut self,
        name: &str,
        help: &str,
        mut write: impl FnMut(&mut Family<'_>, Reading<'a>) -> fmt::Result,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        self.readings.iter().try_for_each(|&reading| write(&mut family, reading))
    }

    pub fn any_shows_ages(&self) -> bool {
        self.readings.iter().any(|it| it.report.analysis.shows_ages())
    }

    pub fn per_group<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(GroupReport<'a>, &GroupFigures) -> Option<V>,
    ) -> fmt::Result {
        self.each(name, help, |family, reading| {
            reading.groups().try_for_each(|(group, figures)| {
                value(group, figures)
                    .map_or(Ok(()), |value| family.series(&reading.labels(group), value))
            })
        })
    }

    /// A series of 1 for each group, to carry what `add` adds to its labels.
    pub fn per_group_info(
        &mut self,
        name: &str,
        help: &str,
        add: impl Fn(Labels, GroupReport<'a>, &GroupFigures) -> Option<Labels>,
    ) -> fmt::Result {
        self.each(name, help, |family, reading| {
            let mut all = reading
                .groups()
                .filter_map(|(group, figures)| add(reading.labels(group), group, figures));
            all.try_for_each(|labels| family.series(&labels, true))
        })
    }

    pub fn per_group_topic<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(&TopicFigures) -> Option<V>,
    ) -> fmt::Result {
        self.each(name, help, |family, reading| {
            for (group, figures) in reading.groups() {
                for (topic, figures) in group.topic_names().zip(&figures.topics) {
                    let Some(value) = value(figures) else { continue };
                    family.series(&reading.labels(group).and("topic", topic), value)?;
                }
            }
            Ok(())
        })
    }

    pub fn per_row<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(GroupReport<'a>, &PartitionReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        self.each(name, help, |family, reading| {
            reading.each_row(reading.report.groups(), |labels, group, row| {
                value(group, row)
                    .map_or(Ok(()), |value| family.partition(labels, row.partition, value))
            })
        })
    }

    /// Once for each partition whose log was read.
    pub fn per_log<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(LogReport<'a>) -> Option<V>,
    ) -> fmt::Result {
        self.each(name, help, |family, reading| {
            for topic in reading.report.analysis.topics() {
                let labels = reading.common.clone().and("topic", topic.name());
                for log in topic.logs() {
                    let Some(value) = value(log) else { continue };
                    family.partition(&labels, log.partition, value)?;
                }
            }
            Ok(())
        })
    }

    pub fn log_start(&mut self, name: &str) -> fmt::Result {
        self.per_log(name, "The oldest retained offset.", |log| Some(log.offsets.ok()?.start))
    }

    pub fn log_end(&mut self, name: &str) -> fmt::Result {
        self.per_log(name, "The high watermark.", |log| Some(log.offsets.ok()?.end))
    }
}
