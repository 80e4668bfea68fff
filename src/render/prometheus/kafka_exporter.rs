//! The names and labels of kafka_exporter. Where it writes -1 or a negative lag, there is no series.

use std::fmt;

use super::Selection;
use super::exposition::Exposition;
use super::reading::{Gauges, Reading};

pub(super) fn write(
    out: &mut Exposition<'_>,
    readings: &[Reading<'_>],
    selection: Selection,
) -> fmt::Result {
    let readings =
        &Vec::from_iter(readings.iter().map(|&it| Reading { group_label: "consumergroup", ..it }));
    let gauges = &mut Gauges { out, readings };
    gauges.each("kafka_brokers", "Live brokers.", |family, Reading { report, common, .. }| {
        report.analysis.brokers().map_or(Ok(()), |all| family.series(common, all.len()))
    })?;
    gauges.each(
        "kafka_broker_info",
        "Each live broker's advertised address.",
        |family, Reading { report, common, .. }| {
            report.analysis.brokers().into_iter().flatten().try_for_each(|(id, address)| {
                family.series(
                    &common.clone().and("address", &address.to_string()).and("id", &id.to_string()),
                    true,
                )
            })
        },
    )?;
    gauges.each(
        "kafka_topic_partitions",
        "The topic's partitions.",
        |family, Reading { report, common, .. }| {
            let mut counts = report
                .analysis
                .topics()
                .filter_map(|topic| Some((topic.name(), topic.partition_count()?)));
            counts.try_for_each(|(name, count)| {
                family.series(&common.clone().and("topic", name), count)
            })
        },
    )?;

    gauges.per_group("kafka_consumergroup_members", "The group's members.", |group, _| {
        group.member_count()
    })?;
    gauges.per_group_topic(
        "kafka_consumergroup_lag_sum",
        "The lag on the partitions with a commit.",
        |topic| topic.committed_lag,
    )?;
    gauges.per_group_topic(
        "kafka_consumergroup_current_offset_sum",
        "The sum of the commits.",
        |topic| topic.commit_sum,
    )?;

    if !selection.partitions {
        return Ok(());
    }
    gauges.per_row("kafka_consumergroup_lag", "The offsets left to read.", |_, row| row.lag)?;
    gauges.per_row("kafka_consumergroup_current_offset", "The group's commit.", |_, row| {
        row.committed
    })?;

    gauges.log_end("kafka_topic_partition_current_offset")?;
    gauges.log_start("kafka_topic_partition_oldest_offset")?;
    gauges.per_log(
        "kafka_topic_partition_leader",
        "The id of the leader, if there is one.",
        |log| Some(log.placement?.leader).filter(|&id| id >= 0),
    )?;
    gauges.per_log(
        "kafka_topic_partition_leader_is_preferred",
        "Whether the first replica leads.",
        |log| Some(log.placement?.leader_is_preferred),
    )?;
    gauges.per_log("kafka_topic_partition_replicas", "The partition's replicas.", |log| {
        Some(log.placement?.replicas)
    })?;
    gauges.per_log(
        "kafka_topic_partition_in_sync_replica",
        "The replicas that are in sync.",
        |log| Some(log.placement?.in_sync),
    )?;
    gauges.per_log(
        "kafka_topic_partition_under_replicated_partition",
        "Whether some replica is out of sync.",
        |log| log.placement.map(|placement| placement.in_sync < placement.replicas),
    )
}
