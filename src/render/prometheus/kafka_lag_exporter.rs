//! The names and labels of kafka-lag-exporter. Where it writes NaN, there is no series.

use std::fmt;

use super::Selection;
use super::exposition::{Exposition, Value};
use super::reading::{Gauges, Reading};
use crate::analysis::{GroupReport, MemberReport, PartitionReport};

const UNKNOWN: &str = "unknown";
const NO_MEMBER: MemberReport<'_> = MemberReport { client_id: UNKNOWN, host: UNKNOWN, id: UNKNOWN };

pub(super) fn write(
    out: &mut Exposition<'_>,
    readings: &[Reading<'_>],
    selection: Selection,
) -> fmt::Result {
    let labels = Vec::from_iter(readings.iter().map(|it| {
        it.common
            .clone()
            .and("cluster_name", it.title.or(it.report.cluster_id()).unwrap_or(UNKNOWN))
    }));
    let readings =
        &Vec::from_iter(readings.iter().zip(&labels).map(|(&it, common)| Reading { common, ..it }));
    let gauges = &mut Gauges { out, readings };
    gauges.each(
        "kafka_consumergroup_poll_time_ms",
        "How long the last round took.",
        |family, reading| {
            reading.took.map_or(Ok(()), |took| family.series(reading.common, took.as_millis()))
        },
    )?;
    gauges.per_group(
        "kafka_consumergroup_group_sum_lag",
        "The lag on the partitions with a commit.",
        |_, figures| figures.committed_lag,
    )?;
    gauges.per_group_topic(
        "kafka_consumergroup_group_topic_sum_lag",
        "The same, on one topic.",
        |topic| topic.committed_lag,
    )?;
    gauges.per_group(
        "kafka_consumergroup_group_max_lag",
        "The largest lag of a partition.",
        |_, figures| figures.largest_committed_lag,
    )?;

    if gauges.any_shows_ages() {
        gauges.per_group(
            "kafka_consumergroup_group_max_lag_seconds",
            "The age of the oldest unread record.",
            |_, figures| figures.committed_age,
        )?;
    }
    if !selection.partitions {
        return Ok(());
    }

    per_assigned_row(
        gauges,
        "kafka_consumergroup_group_offset",
        "The group's commit.",
        |_, row| row.committed,
    )?;

    per_assigned_row(
        gauges,
        "kafka_consumergroup_group_lag",
        "The offsets left to read.",
        |_, row| row.lag,
    )?;

    if gauges.any_shows_ages() {
        per_assigned_row(
            gauges,
            "kafka_consumergroup_group_lag_seconds",
            "The age of the first unread record.",
            |group, row| group.age_of(row).exact(),
        )?;
    }

    gauges.log_start("kafka_partition_earliest_offset")?;
    gauges.log_end("kafka_partition_latest_offset")
}

fn per_assigned_row<'a, V: Value>(
    gauges: &mut Gauges<'a, '_>,
    name: &str,
    help: &str,
    value: impl Fn(GroupReport<'a>, &PartitionReport<'a>) -> Option<V>,
) -> fmt::Result {
    gauges.each(name, help, |family, reading| {
        reading.each_row(reading.report.groups(), |labels, group, row| {
            let Some(value) = value(group, row) else { return Ok(()) };
            let member = row.member.unwrap_or(NO_MEMBER);
            let labels = labels.clone().and("member_host", member.host);
            let labels = labels.and("consumer_id", member.id).and("client_id", member.client_id);
            family.partition(&labels, row.partition, value)
        })
    })
}
