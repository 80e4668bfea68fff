//! The output of a monitoring plugin: a status line with performance data, then the findings.

use std::io::{self, Write};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Terminal, findings};
use crate::analysis::{Coverage, GroupReport, Report, Stalls, State, Verdict};
use crate::model::{Ages, counted, printable};

/// Escaped and not dropped, since two groups with one label would share a graph.
const ESCAPED_IN_LABELS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const MOST_REASONS: usize = 3;
/// NRPE cuts long output, so beyond this only the totals are given.
const MOST_GROUPS_WITH_DATA: usize = 20;

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    verdict: &Verdict<'_>,
    has_state_failed: bool,
) -> io::Result<()> {
    let mut parts: Vec<_> =
        verdict.reasons.iter().take(MOST_REASONS).map(|(_, reason)| reason.clone()).collect();
    match verdict.reasons.len() {
        0 => parts.push(overview(report)),
        count if count > MOST_REASONS => parts.push(format!("and {} more", count - MOST_REASONS)),
        _ => {}
    }
    match Stalls::of_watched(report) {
        _ if report.coverage() == Coverage::None => {}
        Stalls::Checked => {}
        Stalls::NoHistory { .. } | Stalls::TooEarly { covered: Duration::ZERO, .. }
            if has_state_failed =>
        {
            parts.push("stalls were not checked, as the state file cannot be used".into());
        }
        Stalls::NoHistory { .. } => {
            parts.push("stalls were not checked, for want of history (--state)".into());
        }
        Stalls::TooEarly { covered, needed } => parts.push(findings::too_early(covered, needed)),
    }
    writeln!(
        out,
        "{} | {}",
        status_line(verdict.state, &parts.join("; ")),
        performance_data(report)
    )?;

    let mut details = Vec::new();
    for (state, reason) in verdict.reasons.iter().skip(MOST_REASONS) {
        writeln!(details, "{}: {}", state.as_str(), printable(reason))?;
    }
    findings::write_each(&mut details, verdict.findings.iter().copied(), Terminal::default())?;
    out.write_all(without_pipes(&String::from_utf8_lossy(&details)).as_bytes())
}

pub(crate) fn status_line(state: State, text: &str) -> String {
    format!("KAFKA LAG {} - {}", state.as_str(), without_pipes(&printable(text)))
}

/// Nagios takes whatever follows a pipe, on any line, for performance data.
fn without_pipes(text: &str) -> String {
    text.replace('|', "\u{a6}")
}

fn overview(report: &Report) -> String {
    let groups = counted(report.groups().len(), "group");
    match report.groups().filter(|group| group.lag().is_some()).max_by_key(GroupReport::lag) {
        Some(group) => format!("{groups}, the largest lag is {} in {}", group.total, group.name()),
        None if report.groups().len() == 0 => "there is no group to check".into(),
        None => format!("{groups}, but no lag is known"),
    }
}

/// `U` is the convention's word for a value that is unknown. It stands for a sum that may be short, too.
fn performance_data(report: &Report) -> String {
    let is_whole = report.coverage() == Coverage::Complete;
    let unknown = report.groups().map(|group| group.unknown_partitions()).sum::<Option<usize>>();
    let mut data = vec![
        datum("groups", Some(report.groups().len()).filter(|_| is_whole), None, None),
        datum(
            "max_lag",
            report.groups().filter_map(|group| group.lag()).max().filter(|_| is_whole),
            None,
            None,
        ),
        datum(
            "unknown_partitions",
            unknown.filter(|_| report.coverage() != Coverage::None),
            None,
            None,
        ),
    ];
    for group in report.groups().filter(|group| {
        report.groups().len() <= MOST_GROUPS_WITH_DATA && group.other_protocol().is_none()
    }) {
        let limits = report.options.policy.of(group.name());
        let label = utf8_percent_encode(group.name(), ESCAPED_IN_LABELS);
        let lag = group.lag().filter(|_| !group.total.is_lower_bound());
        data.push(datum(&format!("'{label} lag'"), lag, limits.warn_lag, limits.crit_lag));
        if report.snapshot.query.ages == Ages::All {
            let seconds = |age: Option<Duration>| age.map(|age| age.as_secs());
            let age = report.age_of_group(group);
            let value = seconds(age.value.filter(|_| age.at_most.is_some()))
                .map(|seconds| format!("{seconds}s"));
            data.push(datum(
                &format!("'{label} age'"),
                value,
                seconds(limits.warn_age),
                seconds(limits.crit_age),
            ));
        }
    }
    data.join(" ")
}

fn datum(
    label: &str,
    value: Option<impl ToString>,
    warn: Option<u64>,
    crit: Option<u64>,
) -> String {
    let [warn, crit] =
        [warn, crit].map(|limit| limit.map(|limit| limit.to_string()).unwrap_or_default());
    format!("{label}={};{warn};{crit};0", value.map_or("U".into(), |value| value.to_string()))
}
