//! The names and labels of kafka_exporter. Where it writes -1 or a negative lag, there is no series.

use std::fmt;

use super::Selection;
use super::exposition::{Exposition, Labels};
use super::reading::Reading;

fn labels(group: &str) -> Labels {
    Labels::of("consumergroup", group)
}

pub(super) fn write(
    out: &mut Exposition<'_>,
    reading: Reading<'_>,
    selection: &Selection,
) -> fmt::Result {
    let report = reading.report;
    out.gauge("kafka_brokers", "Live brokers.")?
        .only(report.analysis.brokers().map(|all| all.len()))?;

    let mut family = out.gauge("kafka_broker_info", "Each live broker's advertised address.")?;
    for (id, address) in report.analysis.brokers().into_iter().flatten() {
        family.series(
            &Labels::of("address", &address.to_string()).and("id", &id.to_string()),
            true,
        )?;
    }

    let mut family = out.gauge("kafka_topic_partitions", "The topic's partitions.")?;
    for topic in report.analysis.topics() {
        let Some(count) = topic.partition_count() else { continue };
        family.series(&Labels::of("topic", topic.name()), count)?;
    }

    let family = out.gauge("kafka_consumergroup_members", "The group's members.")?;
    reading.per_group(family, labels, |group, _| group.member_count())?;

    let family =
        out.untyped("kafka_consumergroup_lag_sum", "The lag on the partitions with a commit.")?;
    reading.per_group_topic(family, labels, |topic| topic.committed_lag)?;

    let family =
        out.untyped("kafka_consumergroup_current_offset_sum", "The sum of the commits.")?;
    reading.per_group_topic(family, labels, |topic| topic.commit_sum)?;

    if selection.partitions { write_partitions(out, reading) } else { Ok(()) }
}

fn write_partitions(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    let family = out.gauge("kafka_consumergroup_lag", "The offsets left to read.")?;
    reading.per_row(family, labels, |_, row| row.lag)?;

    let family = out.gauge("kafka_consumergroup_current_offset", "The group's commit.")?;
    reading.per_row(family, labels, |_, row| row.committed)?;

    let none = &Labels::default();
    let family = out.gauge("kafka_topic_partition_current_offset", "The high watermark.")?;
    reading.per_log(family, none, |partition| Some(partition.offsets.ok()?.end))?;

    let family = out.gauge("kafka_topic_partition_oldest_offset", "The oldest retained offset.")?;
    reading.per_log(family, none, |partition| Some(partition.offsets.ok()?.start))?;

    let family =
        out.gauge("kafka_topic_partition_leader", "The id of the leader, if there is one.")?;
    reading.per_log(family, none, |partition| {
        Some(partition.placement?.leader).filter(|&id| id >= 0)
    })?;

    let family =
        out.gauge("kafka_topic_partition_leader_is_preferred", "Whether the first replica leads.")?;
    reading.per_log(family, none, |partition| Some(partition.placement?.leader_is_preferred))?;

    let family = out.gauge("kafka_topic_partition_replicas", "The partition's replicas.")?;
    reading.per_log(family, none, |partition| Some(partition.placement?.replicas))?;

    let family =
        out.gauge("kafka_topic_partition_in_sync_replica", "The replicas that are in sync.")?;
    reading.per_log(family, none, |partition| Some(partition.placement?.in_sync))?;

    let family = out.gauge(
        "kafka_topic_partition_under_replicated_partition",
        "Whether some replica is out of sync.",
    )?;
    reading.per_log(family, none, |partition| {
        partition.placement.map(|placement| placement.in_sync < placement.replicas)
    })
}
