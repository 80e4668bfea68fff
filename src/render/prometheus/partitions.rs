//! The series of each partition.

use std::fmt;

use super::reading::Gauges;

pub(super) fn write(gauges: &mut Gauges<'_, '_>) -> fmt::Result {
    gauges.per_row("lagprobe_partition_lag", "The offsets left to read.", |_, row| {
        row.bounds.exact()
    })?;

    if gauges.any_shows_ages() {
        gauges.per_row(
            "lagprobe_partition_age_seconds",
            "The age of the first unread record.",
            |group, row| group.age_of(row).exact(),
        )?;
    }

    gauges.per_row("lagprobe_partition_committed_offset", "The group's commit.", |_, row| {
        row.committed
    })?;

    gauges.each(
        "lagprobe_partition_lost_offsets",
        "Offsets that were deleted before the group committed them.",
        |family, reading| {
            let with_loss = reading.groups().filter(|(_, figures)| figures.known_lost > Some(0));
            reading.each_row(with_loss.map(|(group, _)| group), |labels, _, row| {
                row.lost.map_or(Ok(()), |lost| family.partition(labels, row.partition, lost))
            })
        },
    )?;

    gauges.each(
        "lagprobe_partition_unknown",
        "1 where the lag is unknown; the status says why.",
        |family, reading| {
            let uncertain =
                reading.report.groups().filter(|group| group.unknown_partitions() != Some(0));
            reading.each_row(uncertain, |labels, _, row| match row.bounds.exact() {
                Some(_) => Ok(()),
                None => family.partition(
                    &labels.clone().and("status", row.status.as_str()),
                    row.partition,
                    true,
                ),
            })
        },
    )?;
    gauges.log_start("lagprobe_partition_log_start_offset")?;
    gauges.log_end("lagprobe_partition_log_end_offset")
}
