//! The series of each partition.

use std::fmt;

use super::exposition::{Exposition, Labels};
use super::groups::labels;
use super::reading::Reading;

pub(super) fn write(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    let report = reading.report;
    let family = out.gauge("lagprobe_partition_lag", "The offsets left to read.")?;
    reading.per_row(family, labels, |_, row| row.bounds.exact())?;

    if report.analysis.shows_ages() {
        let family =
            out.gauge("lagprobe_partition_age_seconds", "The age of the first unread record.")?;
        reading.per_row(family, labels, |group, row| group.age_of(row).exact())?;
    }

    let family = out.gauge("lagprobe_partition_committed_offset", "The group's commit.")?;
    reading.per_row(family, labels, |_, row| row.committed)?;

    let mut family = out.gauge(
        "lagprobe_partition_lost_offsets",
        "Offsets that were deleted before the group committed them.",
    )?;
    let losers = reading.groups().filter(|(_, figures)| figures.known_lost > Some(0));
    reading.each_row(losers.map(|(group, _)| group), labels, |labels, _, row| {
        row.lost.map_or(Ok(()), |lost| family.partition(labels, row.partition, lost))
    })?;

    let mut family = out
        .gauge("lagprobe_partition_unknown", "1 where the lag is unknown; the status says why.")?;
    let uncertain = report.groups().filter(|group| group.unknown_partitions() != Some(0));
    reading.each_row(uncertain, labels, |labels, _, row| match row.bounds.exact() {
        Some(_) => Ok(()),
        None => family.partition(
            &labels.clone().and("status", row.status.as_str()),
            row.partition,
            true,
        ),
    })?;

    let family = out.gauge("lagprobe_partition_log_start_offset", "The oldest retained offset.")?;
    reading.per_log(family, &Labels::default(), |partition| Some(partition.offsets.ok()?.start))?;

    let family = out.gauge("lagprobe_partition_log_end_offset", "The high watermark.")?;
    reading.per_log(family, &Labels::default(), |partition| Some(partition.offsets.ok()?.end))
}
