//! The names and labels of kafka-lag-exporter. Where it writes NaN, there is no series.

use std::fmt;

use super::exposition::{Exposition, Family, Labels, Value};
use super::reading::Reading;
use super::{Selection, Vitals};
use crate::analysis::{GroupReport, MemberReport, PartitionReport};

const UNKNOWN: &str = "unknown";
const NO_MEMBER: MemberReport<'_> = MemberReport { client_id: UNKNOWN, host: UNKNOWN, id: UNKNOWN };

pub(super) fn write(
    out: &mut Exposition<'_>,
    reading: Reading<'_>,
    vitals: &Vitals,
    selection: &Selection,
) -> fmt::Result {
    let report = reading.report;
    let name = selection.cluster_name.as_deref().or_else(|| report.cluster_id());
    let cluster = Labels::of("cluster_name", name.unwrap_or(UNKNOWN));
    let labels = |group: &str| cluster.clone().and("group", group);

    if let Some(round) = vitals.last_round {
        out.gauge("kafka_consumergroup_poll_time_ms", "How long the last round took.")?
            .series(&cluster, round.took.as_millis())?;
    }

    let family =
        out.gauge("kafka_consumergroup_group_sum_lag", "The lag on the partitions with a commit.")?;
    reading.per_group(family, labels, |_, figures| figures.committed.lag)?;

    let family = out.gauge("kafka_consumergroup_group_topic_sum_lag", "The same, on one topic.")?;
    reading.per_group_topic(family, labels, |topic| topic.committed_lag)?;

    let family =
        out.gauge("kafka_consumergroup_group_max_lag", "The largest lag of a partition.")?;
    reading.per_group(family, labels, |_, figures| figures.committed.largest_lag)?;

    if report.analysis.shows_ages() {
        let family = out.gauge(
            "kafka_consumergroup_group_max_lag_seconds",
            "The age of the oldest unread record.",
        )?;
        reading.per_group(family, labels, |_, figures| figures.committed.age)?;
    }
    if !selection.partitions {
        return Ok(());
    }

    let family = out.gauge("kafka_consumergroup_group_offset", "The group's commit.")?;
    per_assigned_row(reading, family, labels, |_, row| row.committed)?;

    let family = out.gauge("kafka_consumergroup_group_lag", "The offsets left to read.")?;
    per_assigned_row(reading, family, labels, |_, row| row.lag)?;

    if report.analysis.shows_ages() {
        let family = out.gauge(
            "kafka_consumergroup_group_lag_seconds",
            "The age of the first unread record.",
        )?;
        per_assigned_row(reading, family, labels, |group, row| group.age_of(row).exact())?;
    }

    let family = out.gauge("kafka_partition_earliest_offset", "The oldest retained offset.")?;
    reading.per_log(family, &cluster, |partition| Some(partition.offsets.ok()?.start))?;

    let family = out.gauge("kafka_partition_latest_offset", "The high watermark.")?;
    reading.per_log(family, &cluster, |partition| Some(partition.offsets.ok()?.end))
}

fn per_assigned_row<'a, V: Value>(
    reading: Reading<'a>,
    mut family: Family<'_>,
    labels: impl Fn(&str) -> Labels,
    value: impl Fn(GroupReport<'a>, &PartitionReport<'a>) -> Option<V>,
) -> fmt::Result {
    reading.each_row(reading.report.groups(), labels, |labels, group, row| {
        let Some(value) = value(group, row) else { return Ok(()) };
        let member = row.member.unwrap_or(NO_MEMBER);
        let labels = labels
            .clone()
            .and("member_host", member.host)
            .and("consumer_id", member.id)
            .and("client_id", member.client_id);
        family.partition(&labels, row.partition, value)
    })
}
