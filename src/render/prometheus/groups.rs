//! The series of each group, and of each of its topics.

use std::fmt;

use super::exposition::{Exposition, Labels};
use super::reading::{Cluster, Gauges};
use crate::analysis::{CheckState, Coverage};

/// The series that even a group that cannot be seen has.
pub(super) fn write_presence(out: &mut Exposition<'_>, clusters: &[Cluster<'_>]) -> fmt::Result {
    let groups = || clusters.iter().flat_map(presence);
    let mut family =
        out.gauge("lagprobe_group_present", "Whether the last round saw the group.")?;
    groups().try_for_each(|(labels, was_seen, _)| family.series(&labels, was_seen))?;

    let mut family = out.gauge(
        "lagprobe_group_check_state",
        "What lagprobe check would say of the group: 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.",
    )?;
    groups().try_for_each(|(labels, _, state)| family.series(&labels, state.exit_status()))
}

/// Each group's labels, whether it was seen, and its state.
fn presence<'a>(
    cluster: &Cluster<'a>,
) -> impl Iterator<Item = (Labels, bool, CheckState)> + use<'a> {
    let &Cluster { common, reading, expected_groups, policy, .. } = cluster;
    let present = reading.into_iter().flat_map(|reading| {
        reading.groups().map(move |(group, figures)| {
            // A named or remembered group is in the report even if its requests were denied or not answered.
            let was_seen = group.state().is_some() || group.coverage() != Coverage::None;
            (reading.labels(group), was_seen, figures.state)
        })
    });
    let absent = expected_groups
        .iter()
        .filter(move |name| reading.and_then(|it| it.report.group(name)).is_none());
    present.chain(absent.map(move |name| {
        (
            common.clone().and("group", name).and_all(policy.labels_of(name)),
            false,
            CheckState::Unknown,
        )
    }))
}

pub(super) fn write(gauges: &mut Gauges<'_, '_>) -> fmt::Result {
    write_info(gauges)?;
    write_lag(gauges)?;
    write_trend(gauges)
}

fn write_info(gauges: &mut Gauges<'_, '_>) -> fmt::Result {
    gauges.per_group_info(
        "lagprobe_group_info",
        "The group's type and state.",
        |labels, group, _| {
            let kind = group.group_type().map_or("", |kind| kind.as_str());
            Some(labels.and("type", kind).and("state", group.state().unwrap_or_default()))
        },
    )?;

    gauges.per_group("lagprobe_group_members", "The group's members.", |group, _| {
        group.member_count()
    })?;

    gauges.per_group_info(
        "lagprobe_group_coverage",
        "How much of the group could be read.",
        |labels, group, _| Some(labels.and("coverage", group.coverage().as_str())),
    )?;

    gauges.per_group(
        "lagprobe_group_watched",
        "1 if the group was selected or is known to run; 0 if it may be abandoned.",
        |_, figures| Some(figures.is_watched),
    )?;

    gauges.each("lagprobe_group_findings", "Findings about this group alone.", |family, reading| {
        for (group, figures) in reading.groups() {
            for &((code, severity), count) in &figures.findings {
                family.series(
                    &reading.labels(group).and("code", code).and("severity", severity),
                    count,
                )?;
            }
        }
        Ok(())
    })
}

fn write_lag(gauges: &mut Gauges<'_, '_>) -> fmt::Result {
    gauges.per_group(
        "lagprobe_group_lag",
        "The whole lag in offsets; absent if any part is unknown.",
        |group, _| group.exact_lag(),
    )?;
    gauges.per_group(
        "lagprobe_group_known_lag",
        "The sum over the partitions that have a lag; the whole lag is at least this.",
        |group, _| group.lag(),
    )?;

    if gauges.readings.iter().any(|it| it.report.analysis.shows_markers()) {
        gauges.per_group(
            "lagprobe_group_marker_offsets",
            "The part of the lag that is known to be only transaction markers or aborted records.",
            |group, _| group.lag().map(|_| group.summary().in_markers()),
        )?;
    }

    gauges.per_group(
        "lagprobe_group_unknown_partitions",
        "Partitions whose lag is unknown.",
        |group, _| group.unknown_partitions(),
    )?;
    gauges.per_group(
        "lagprobe_group_age_seconds",
        "The age of the oldest unread record; absent if any partition's is unknown.",
        |_, figures| figures.age,
    )?;
    gauges.per_group(
        "lagprobe_group_known_age_seconds",
        "The largest age known among the partitions with more than the allowed lag.",
        |_, figures| figures.known_age,
    )?;
    gauges.per_group(
        "lagprobe_group_lost_offsets",
        "Offsets known to have been deleted before the group committed them.",
        |_, figures| figures.known_lost,
    )?;
    gauges.per_group_topic(
        "lagprobe_group_topic_lag",
        "The whole lag on one topic; absent if any part is unknown.",
        |topic| topic.lag,
    )?;
    gauges.per_group_topic(
        "lagprobe_group_topic_retention_left_seconds",
        "The least time until retention.ms lets an unread record of known age be deleted.",
        |topic| topic.retention_left,
    )
}

fn write_trend(gauges: &mut Gauges<'_, '_>) -> fmt::Result {
    gauges.per_group_info(
        "lagprobe_group_health",
        "The group's health, as a label.",
        |labels, _, figures| Some(labels.and("health", figures.health?.as_str())),
    )?;

    gauges.per_group(
        "lagprobe_group_stalled",
        "1 if the group is stalled or stopped; 0 if each of its commits moves or has caught up.",
        |group, _| group.summary().is_stalled(),
    )?;
    gauges.per_group(
        "lagprobe_group_produce_rate",
        "Offsets per second written to the group's partitions.",
        |_, figures| figures.rates.produce_rate,
    )?;
    gauges.per_group(
        "lagprobe_group_consume_rate",
        "Offsets per second that the group commits.",
        |_, figures| figures.rates.consume_rate,
    )?;
    gauges.per_group(
        "lagprobe_group_rate_span_seconds",
        "The period over which the produce and consume rates were measured.",
        |_, figures| figures.rates.span,
    )?;
    gauges.per_group(
        "lagprobe_group_eta_seconds",
        "Time to catch up, while catching up.",
        |group, _| group.summary().eta(),
    )
}
