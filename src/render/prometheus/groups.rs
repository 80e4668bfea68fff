//! The series of each group, and of each of its topics.

use std::collections::BTreeSet;
use std::fmt;

use super::exposition::{Exposition, Labels};
use super::reading::Reading;
use crate::analysis::{CheckState, Coverage, GroupReport};

pub(super) fn labels(group: &str) -> Labels {
    Labels::of("group", group)
}

/// What is told even of a group that cannot be seen.
pub(super) fn write_presence(
    out: &mut Exposition<'_>,
    reading: Option<Reading<'_>>,
    named: &BTreeSet<String>,
    out_of_sight: &[String],
) -> fmt::Result {
    let mut family =
        out.gauge("lagprobe_group_present", "Whether the last round saw the group.")?;
    let report = reading.map(|reading| reading.report);
    // A named or remembered group is in the report even if all that we have of it is a denial or a silence.
    let was_seen =
        |group: GroupReport<'_>| group.state().is_some() || group.coverage() != Coverage::None;
    for group in report.into_iter().flat_map(|report| report.groups()) {
        family.series(&labels(group.name()), was_seen(group))?;
    }
    let absent = named
        .iter()
        .chain(out_of_sight)
        .filter(|name| report.and_then(|report| report.group(name)).is_none());
    let absent = BTreeSet::from_iter(absent);
    absent.iter().try_for_each(|name| family.series(&labels(name), false))?;

    let mut family = out.gauge(
        "lagprobe_group_check_state",
        "What lagprobe check would say of the group: 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.",
    )?;
    let present = reading
        .into_iter()
        .flat_map(Reading::groups)
        .map(|(group, figures)| (group.name(), figures.state));
    let mut states = present.chain(absent.iter().map(|name| (name.as_str(), CheckState::Unknown)));
    states.try_for_each(|(name, state)| family.series(&labels(name), state.exit_status()))
}

pub(super) fn write(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    write_standing(out, reading)?;
    write_lag(out, reading)?;
    write_motion(out, reading)
}

fn write_standing(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    let mut family = out.gauge("lagprobe_group_info", "The group's type and state.")?;
    for group in reading.report.groups() {
        let labels = labels(group.name())
            .and("type", group.group_type().map_or("", |group_type| group_type.as_str()))
            .and("state", group.state().unwrap_or_default());
        family.series(&labels, true)?;
    }

    let family = out.gauge("lagprobe_group_members", "The group's members.")?;
    reading.per_group(family, labels, |group, _| group.member_count())?;

    let mut family =
        out.gauge("lagprobe_group_coverage", "How much of the group could be read.")?;
    for group in reading.report.groups() {
        family.series(&labels(group.name()).and("coverage", group.coverage().as_str()), true)?;
    }

    let family = out.gauge(
        "lagprobe_group_watched",
        "1 if the group was selected or is known to run; 0 if it may be abandoned.",
    )?;
    reading.per_group(family, labels, |_, figures| Some(figures.is_watched))?;

    let mut family = out.gauge("lagprobe_group_findings", "Findings about this group alone.")?;
    for (group, figures) in reading.groups() {
        for &((code, severity), count) in &figures.findings {
            let labels = labels(group.name()).and("code", code).and("severity", severity);
            family.series(&labels, count)?;
        }
    }
    Ok(())
}

fn write_lag(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    let family = out
        .gauge("lagprobe_group_lag", "The whole lag in offsets; absent if any part is unknown.")?;
    reading.per_group(family, labels, |group, _| group.exact_lag())?;

    let family = out.gauge(
        "lagprobe_group_known_lag",
        "The sum over the partitions that have a lag; the whole lag is at least this.",
    )?;
    reading.per_group(family, labels, |group, _| group.lag())?;

    if reading.report.analysis.shows_markers() {
        let family = out.gauge(
            "lagprobe_group_marker_offsets",
            "The part of the lag that is known to be only transaction markers or aborted records.",
        )?;
        reading.per_group(family, labels, |group, _| {
            group.lag().map(|_| group.summary().in_markers())
        })?;
    }

    let family =
        out.gauge("lagprobe_group_unknown_partitions", "Partitions whose lag is unknown.")?;
    reading.per_group(family, labels, |group, _| group.unknown_partitions())?;

    let family = out.gauge(
        "lagprobe_group_age_seconds",
        "The age of the oldest unread record; absent if any partition's is unknown.",
    )?;
    reading.per_group(family, labels, |_, figures| figures.age)?;

    let family = out.gauge(
        "lagprobe_group_known_age_seconds",
        "The largest age known among the partitions with more than the allowed lag.",
    )?;
    reading.per_group(family, labels, |_, figures| figures.known_age)?;

    let family = out.gauge(
        "lagprobe_group_lost_offsets",
        "Offsets known to have been deleted before the group committed them.",
    )?;
    reading.per_group(family, labels, |_, figures| figures.known_lost)?;

    let family = out.gauge(
        "lagprobe_group_topic_lag",
        "The whole lag on one topic; absent if any part is unknown.",
    )?;
    reading.per_group_topic(family, labels, |topic| topic.lag)?;

    let family = out.gauge(
        "lagprobe_group_topic_retention_left_seconds",
        "The least time until retention.ms lets an unread record of known age be deleted.",
    )?;
    reading.per_group_topic(family, labels, |topic| topic.retention_left)
}

fn write_motion(out: &mut Exposition<'_>, reading: Reading<'_>) -> fmt::Result {
    let mut family = out.gauge("lagprobe_group_health", "Which way the group is going.")?;
    for (group, figures) in reading.groups() {
        let Some(health) = figures.health else { continue };
        family.series(&labels(group.name()).and("health", health.as_str()), true)?;
    }

    let family = out.gauge(
        "lagprobe_group_stalled",
        "1 if the group is stalled or stopped; 0 if each of its commits moves or has caught up.",
    )?;
    reading.per_group(family, labels, |group, _| group.summary().is_stalled())?;

    let family = out.gauge(
        "lagprobe_group_produce_rate",
        "Offsets a second written to the group's partitions.",
    )?;
    reading.per_group(family, labels, |_, figures| figures.flow.produce_rate)?;

    let family =
        out.gauge("lagprobe_group_consume_rate", "Offsets a second that the group commits.")?;
    reading.per_group(family, labels, |_, figures| figures.flow.consume_rate)?;

    let family = out.gauge(
        "lagprobe_group_rate_span_seconds",
        "The time that those two rates were taken over.",
    )?;
    reading.per_group(family, labels, |_, figures| figures.flow.span)?;

    let family = out.gauge("lagprobe_group_eta_seconds", "Time to catch up, while catching up.")?;
    reading.per_group(family, labels, |group, _| group.summary().eta())
}
