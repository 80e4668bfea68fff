//! The series about the exporter, and about each cluster as a whole.

use std::fmt;

use super::Posts;
use super::exposition::{Exposition, Value};
use super::figures::count_kinds;
use super::reading::Cluster;
use crate::analysis::Coverage;

pub(super) fn write(out: &mut Exposition<'_>, clusters: &[Cluster<'_>]) -> fmt::Result {
    write_status(&mut PerCluster { out, clusters })?;

    let mut family =
        out.gauge("lagprobe_coverage", "How much could be read; 1 marks the current value.")?;
    for Cluster { common, reading, .. } in clusters {
        let present = reading.map_or(Coverage::None, |it| it.report.coverage());
        for coverage in
            [Coverage::Complete, Coverage::Unverified, Coverage::Partial, Coverage::None]
        {
            family.series(
                &(*common).clone().and("coverage", coverage.as_str()),
                coverage == present,
            )?;
        }
    }

    let mut family = out.gauge("lagprobe_findings", "Findings by code; see lagprobe explain.")?;
    for reading in clusters.iter().filter_map(|it| it.reading) {
        for ((code, severity), count) in count_kinds(reading.report.findings()) {
            family.series(
                &reading.common.clone().and("code", code).and("severity", severity),
                count,
            )?;
        }
    }

    PerCluster { out, clusters }.gauge("lagprobe_brokers", "Live brokers.", |it| {
        Some(it.reading?.report.analysis.brokers()?.len())
    })
}

struct PerCluster<'a, 'e> {
    out: &'a mut Exposition<'e>,
    clusters: &'a [Cluster<'a>],
}

impl PerCluster<'_, '_> {
    fn gauge<V: Value>(
        &mut self,
        name: &str,
        help: &str,
        value: impl Fn(&Cluster<'_>) -> Option<V>,
    ) -> fmt::Result {
        let mut family = self.out.gauge(name, help)?;
        self.clusters
            .iter()
            .try_for_each(|it| value(it).map_or(Ok(()), |value| family.series(it.common, value)))
    }
}

fn write_status(each: &mut PerCluster<'_, '_>) -> fmt::Result {
    let clusters = each.clusters;
    let mut family = each.out.gauge("lagprobe_build_info", "The version of lagprobe.")?;
    clusters.iter().try_for_each(|it| {
        family.series(&it.common.clone().and("version", env!("CARGO_PKG_VERSION")), true)
    })?;
    each.gauge("lagprobe_ready", "Whether the data is fresh and some lag could be read.", |it| {
        Some(it.status.is_ready)
    })?;
    let rounds = clusters
        .iter()
        .map(|it| (it.common.clone(), it.status.last_round.map_or(0, |round| round.number)));
    each.out.counter("lagprobe_rounds", "Rounds of collection.", &Vec::from_iter(rounds))?;
    each.gauge("lagprobe_last_round_timestamp_seconds", "When the last round ended.", |it| {
        Some(it.status.last_round?.finished_at)
    })?;
    each.gauge("lagprobe_last_round_duration_seconds", "How long the last round took.", |it| {
        Some(it.status.last_round?.took.as_secs_f64())
    })?;
    each.gauge(
        "lagprobe_last_round_success",
        "0 if the last round could read no lag, else 1.",
        |it| Some(it.status.last_round?.succeeded),
    )?;
    each.gauge(
        "lagprobe_last_success_timestamp_seconds",
        "When the last successful round ended.",
        |it| it.status.last_success,
    )?;
    each.gauge(
        "lagprobe_state_saved",
        "0 if the state file cannot be used, so a restart would lose the history.",
        |it| it.status.files.is_state_saved,
    )?;
    each.gauge(
        "lagprobe_rules_current",
        "0 if the rules file could not be reloaded, so the earlier rules still apply.",
        |it| it.status.files.are_rules_current,
    )?;

    let posts = Vec::from_iter(
        clusters.iter().filter_map(|it| Some((it.common, it.status.posts?))).flat_map(
            |(common, posts)| {
                let Posts { delivered, failed, dropped } = posts;
                [("delivered", delivered), ("failed", failed), ("dropped", dropped)]
                    .map(|(outcome, count)| (common.clone().and("outcome", outcome), count))
            },
        ),
    );
    if posts.is_empty() {
        return Ok(());
    }
    each.out.counter(
        "lagprobe_webhook_posts",
        "Webhook posts delivered and dropped, and attempts that failed.",
        &posts,
    )
}
