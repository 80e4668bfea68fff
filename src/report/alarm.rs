//! Remembering alarms, so that losing the evidence for one does not look like a recovery.

use std::sync::Arc;

use super::stalls::covered;
use super::{ReasonKind, Report, Verdict};
use crate::analysis::{CheckState, GroupReport, Status};
use crate::diagnose::why_lag_is_inexact;
use crate::model::Alarm;

/// Brings the history's alarms up to date, and notes a doubt for each that has ended without proof.
pub(super) fn review(report: &mut Report) {
    let Some(history) = report.analysis.history() else { return };
    let mut alarms = history.alarms.clone();
    let mut doubts = Vec::new();
    for (group, verdict) in Verdict::of_each_group(report) {
        let name = group.name();
        match verdict.state {
            CheckState::Warning | CheckState::Critical => {
                let alarm = alarms.entry(name.into()).or_default();
                alarm.needed_history |=
                    verdict.reasons.iter().any(|reason| reason.kind == ReasonKind::LastingTrouble);
                alarm.unmeasured = unmeasured(group);
            }
            CheckState::Ok => match alarms.get(name).and_then(|&alarm| doubt(alarm, group)) {
                Some(why) => {
                    doubts.push((name.into(), format!("group {name} was in trouble, and {why}")))
                }
                None => _ = alarms.remove(name),
            },
            CheckState::Unknown => {}
        }
    }
    report.doubts.extend(doubts);
    if let Some(history) = &mut report.analysis.history {
        Arc::make_mut(history).alarms = alarms;
    }
}

/// Whether it has an alarm that rests on its history.
pub(super) fn is_raised(group: GroupReport<'_>) -> bool {
    let alarm = group.analysis.history().and_then(|history| history.alarms.get(group.name()));
    alarm.is_some_and(|alarm| alarm.needed_history)
}

fn doubt(alarm: Alarm, group: GroupReport<'_>) -> Option<String> {
    let lag = group.total.lag;
    if group.summary().has_no_partitions() || unmeasured(group) > alarm.unmeasured {
        let why = why_lag_is_inexact(&group.summary());
        Some(
            why.map_or("its commits are gone".into(), |why| {
                format!("its lag is now {lag}, as {why}")
            }),
        )
    } else {
        let is_unproven = alarm.needed_history && is_unproven(group);
        is_unproven
            .then(|| format!("has not been seen to read every partition again. Its lag is {lag}"))
    }
}

fn unmeasured(group: GroupReport<'_>) -> usize {
    group.partitions().filter(|row| !row.bounds.is_exact()).count()
}

/// History is reset when the clock is set back, another cluster answers, or a log is truncated. And a group that
/// was falling behind no longer does once it stops committing.
fn is_unproven(group: GroupReport<'_>) -> bool {
    let Some((trend, covered)) = group.trend().zip(covered(group.analysis)) else { return true };
    let could_be_seen = group.is_watched() && covered >= trend.stall_after();
    group.partitions().any(|row| match row.status {
        Status::NoCommit => row.retained != Some(0) && !could_be_seen,
        _ => trend.partition(row.topic, row.partition).is_some_and(|past| trend.is_in_doubt(&past)),
    })
}
