//! The series about the exporter and the cluster as a whole.

use std::fmt;

use super::exposition::{Exposition, Labels};
use super::figures::count_kinds;
use super::{ExporterStatus, Posts};
use crate::analysis::Coverage;
use crate::report::Report;

pub(super) fn write(
    out: &mut Exposition<'_>,
    status: &ExporterStatus,
    report: Option<&Report>,
) -> fmt::Result {
    write_status(out, status)?;

    let present = report.map_or(Coverage::None, Report::coverage);
    let mut family =
        out.gauge("lagprobe_coverage", "How much could be read; 1 marks the current value.")?;
    for coverage in [Coverage::Complete, Coverage::Unverified, Coverage::Partial, Coverage::None] {
        family.series(&Labels::of("coverage", coverage.as_str()), coverage == present)?;
    }

    let mut family = out.gauge("lagprobe_findings", "Findings by code; see lagprobe explain.")?;
    for ((code, severity), count) in count_kinds(report.into_iter().flat_map(Report::findings)) {
        family.series(&Labels::of("code", code).and("severity", severity), count)?;
    }

    let brokers = report.and_then(|report| report.analysis.brokers());
    out.gauge("lagprobe_brokers", "Live brokers.")?.only(brokers.map(|all| all.len()))
}

fn write_status(out: &mut Exposition<'_>, status: &ExporterStatus) -> fmt::Result {
    let round = status.last_round;
    out.gauge("lagprobe_build_info", "The version of lagprobe.")?
        .series(&Labels::of("version", env!("CARGO_PKG_VERSION")), true)?;
    out.gauge("lagprobe_ready", "Whether the data is fresh and some lag could be read.")?
        .only(Some(status.is_ready))?;
    let rounds = round.map_or(0, |round| round.number);
    out.counter("lagprobe_rounds", "Rounds of collection.", &[(Labels::default(), rounds)])?;
    out.gauge("lagprobe_last_round_timestamp_seconds", "When the last round ended.")?
        .only(round.map(|round| round.finished_at))?;
    out.gauge("lagprobe_last_round_duration_seconds", "How long the last round took.")?
        .only(round.map(|round| round.took.as_secs_f64()))?;
    out.gauge("lagprobe_last_round_success", "0 if the last round could read no lag, else 1.")?
        .only(round.map(|round| round.succeeded))?;
    out.gauge("lagprobe_last_success_timestamp_seconds", "When the last successful round ended.")?
        .only(status.last_success)?;
    out.gauge(
        "lagprobe_state_saved",
        "0 if the state file cannot be used, so a restart would lose the history.",
    )?
    .only(status.files.is_state_saved)?;
    out.gauge(
        "lagprobe_rules_current",
        "0 if the rules file could not be reloaded, so the earlier rules still apply.",
    )?
    .only(status.files.are_rules_current)?;

    let Some(Posts { delivered, failed, dropped }) = status.posts else { return Ok(()) };
    let posts = [("delivered", delivered), ("failed", failed), ("dropped", dropped)];
    out.counter(
        "lagprobe_webhook_posts",
        "Webhook posts delivered and dropped, and attempts that failed.",
        &posts.map(|(outcome, count)| (Labels::of("outcome", outcome), count)),
    )
}
