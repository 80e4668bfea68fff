//! What an alarm rested on, so that losing the evidence does not pass for a recovery.

use std::time::Duration;

use crate::analysis::{GroupReport, PartitionReport, Report, Status, Verdict};

#[derive(Clone, Copy, Default)]
pub(super) struct Alarm {
    /// How many partitions had no lag when it last held.
    unmeasured: usize,
    /// A threshold can be judged from one round, but a finding counts only by the group's history.
    needed_history: bool,
}

impl Alarm {
    /// For each round in which it holds.
    pub fn renew(&mut self, group: GroupReport<'_>, verdict: &Verdict<'_>) {
        let is_reason = |summary| verdict.reasons.iter().any(|(_, reason)| reason == summary);
        self.needed_history |= verdict.findings.iter().any(|finding| is_reason(finding.summary()));
        self.unmeasured = unmeasured(group);
    }

    /// Why a group against which nothing is found may not have recovered.
    pub fn doubt(self, report: &Report, group: GroupReport<'_>) -> Option<String> {
        let why = if group.lag().is_none() || unmeasured(group) > self.unmeasured {
            "commits that it had are gone or past the log end, so"
        } else if self.needed_history && is_unproven(report, group) {
            "its history does not show that it reads every partition again, and"
        } else {
            return None;
        };
        Some(format!("{why} its lag is {}", group.total))
    }
}

fn may_hold_records(row: &PartitionReport<'_>) -> bool {
    row.retained != Some(0)
}

fn unmeasured(group: GroupReport<'_>) -> usize {
    group.partitions().filter(|row| row.lag.is_none() && may_hold_records(row)).count()
}

/// History starts afresh when the clock is set back, another cluster answers, or a log is cut short.
fn is_unproven(report: &Report, group: GroupReport<'_>) -> bool {
    let span = report.history.as_ref().and_then(|history| history.span);
    let Some((trend, (first, latest))) = report.trend(group).zip(span) else { return true };
    let covered = Duration::from_millis(latest.abs_diff(first));
    let findings_count = report.watches(group) && covered >= trend.stall_after();
    group.partitions().any(|row| match row.status {
        Status::Ok => trend
            .partition(row.topic, row.partition)
            .is_some_and(|past| !past.was_well && trend.health_of(&past).is_some()),
        _ => may_hold_records(&row) && !findings_count,
    })
}
