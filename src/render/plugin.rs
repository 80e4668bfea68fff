//! The output of a monitoring plugin: a status line with performance data, then the findings.

use std::io::{self, Write};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Terminal, findings};
use crate::analysis::{CheckState, Coverage, GroupReport};
use crate::model::{counted, printable};
use crate::report::{Report, Stalls, Verdict};

/// Escaped and not dropped, since two groups with one label would share a graph.
const ESCAPED_IN_LABELS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const MOST_REASONS: usize = 3;
const MOST_UNMATCHED_RULES: usize = 10;
/// NRPE cuts long output, so beyond this only the totals are given.
const MOST_GROUPS_WITH_DATA: usize = 20;

/// What became of the state file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Saving {
    AsAsked,
    Locked,
    Failed,
}

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    verdict: &Verdict<'_>,
    saving: Saving,
) -> io::Result<()> {
    let mut parts: Vec<_> =
        verdict.reasons.iter().take(MOST_REASONS).map(|reason| reason.text.clone()).collect();
    match verdict.reasons.len() {
        0 => parts.push(overview(report)),
        count if count > MOST_REASONS => parts.push(format!("and {} more", count - MOST_REASONS)),
        _ => {}
    }
    match Stalls::of_watched(report) {
        _ if report.coverage() == Coverage::None => {}
        Stalls::Checked => {}
        Stalls::NoHistory { .. } | Stalls::TooEarly { covered: Duration::ZERO, .. }
            if saving == Saving::Failed =>
        {
            parts.push("stalls were not checked, as the state file cannot be used".into());
        }
        Stalls::NoHistory { .. } => {
            parts.push("stalls were not checked, for want of history (--state)".into());
        }
        Stalls::TooEarly { covered, needed } => parts.push(findings::too_early(covered, needed)),
        Stalls::Undecided { groups, .. } => parts.push(findings::undecided(&groups)),
    }
    if saving == Saving::Locked {
        parts.push("this run was not saved, as another process holds the state file's lock".into());
    }
    writeln!(
        out,
        "{} | {}",
        status_line(verdict.state, &parts.join("; ")),
        performance_data(report)
    )?;

    let mut details = Vec::new();
    for reason in verdict.reasons.iter().skip(MOST_REASONS) {
        writeln!(details, "{}: {}", reason.state.as_str(), printable(&reason.text))?;
    }
    let mut unmatched = report.unmatched_rules();
    for line in unmatched.by_ref().take(MOST_UNMATCHED_RULES) {
        writeln!(details, "note: {}", printable(&line))?;
    }
    if unmatched.next().is_some() {
        writeln!(details, "note: more rules match no group")?;
    }
    findings::write_each(&mut details, verdict.findings.iter().copied(), Terminal::default())?;
    out.write_all(without_pipes(&String::from_utf8_lossy(&details)).as_bytes())
}

pub(crate) fn status_line(state: CheckState, text: &str) -> String {
    format!("KAFKA LAG {} - {}", state.as_str(), without_pipes(&printable(text)))
}

/// Nagios takes whatever follows a pipe, on any line, for performance data.
fn without_pipes(text: &str) -> String {
    text.replace('|', "\u{a6}")
}

fn overview(report: &Report) -> String {
    let groups = counted(report.groups().len(), "group");
    let worst = report.groups().filter(|group| group.lag().is_some()).max_by_key(GroupReport::lag);
    let Some(largest) = report.analysis.largest_lag() else {
        let has_groups = report.groups().len() > 0;
        return if has_groups {
            format!("{groups}, with no offsets")
        } else {
            "there is no group to check".into()
        };
    };
    let most = largest.most().map(|most| format!(", and none is above {most}")).unwrap_or_default();
    match (worst, largest.exact(), largest.most()) {
        (Some(group), Some(lag), _) => {
            format!("{groups}, the largest lag is {lag} in {}", group.name())
        }
        (Some(group), None, _) => {
            format!(
                "{groups}, the largest known lag is {} in {}{most}",
                largest.least(),
                group.name()
            )
        }
        (None, _, Some(most)) => format!("{groups}, with a lag of at most {most}"),
        (None, _, None) => format!("{groups}, but no lag is known"),
    }
}

/// `U` is the convention's word for a value that is unknown. It stands for any figure that is not exact.
fn performance_data(report: &Report) -> String {
    let is_whole = report.coverage() == Coverage::Complete;
    let unknown = report.groups().map(|group| group.unknown_partitions()).sum::<Option<usize>>();
    let mut data = vec![
        datum("groups", Some(report.groups().len()).filter(|_| is_whole), None, None),
        datum("max_lag", report.analysis.largest_lag().and_then(|lag| lag.exact()), None, None),
        datum(
            "unknown_partitions",
            unknown.filter(|_| report.coverage() != Coverage::None),
            None,
            None,
        ),
        datum(
            "max_known_lag",
            report.analysis.largest_lag().and_then(|lag| lag.known()),
            None,
            None,
        ),
    ];
    for group in report.groups().filter(|group| {
        report.groups().len() <= MOST_GROUPS_WITH_DATA && group.other_protocol().is_none()
    }) {
        let (limits, label) =
            (group.limits(), utf8_percent_encode(group.name(), ESCAPED_IN_LABELS));
        data.push(datum(
            &format!("'{label} lag'"),
            group.exact_lag(),
            limits.warn_lag,
            limits.crit_lag,
        ));
        if report.analysis.shows_ages() {
            let seconds = |age: Option<Duration>| age.map(|age| age.as_secs());
            let age = group.summary().age().and_then(|age| age.figure().exact());
            data.push(datum(
                &format!("'{label} age'"),
                seconds(age).map(|seconds| format!("{seconds}s")),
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
