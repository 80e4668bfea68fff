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

/// The outcome of saving the state file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Saving {
    AsAsked,
    Locked,
    Failed,
}

/// The words of the status line.
pub(crate) fn summary(report: &Report, verdict: &Verdict<'_>, saving: Saving) -> String {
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
            parts.push("stalls were not checked, because there is no history (use --state)".into());
        }
        Stalls::TooEarly { covered, needed } => parts.push(findings::too_early(covered, needed)),
        Stalls::Undecided { groups, .. } => parts.push(findings::undecided(&groups)),
    }
    if saving == Saving::Locked {
        parts.push("this run was not saved, as another process holds the state file's lock".into());
    }
    parts.join("; ")
}

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    verdict: &Verdict<'_>,
    saving: Saving,
) -> io::Result<()> {
    let status = status_line(verdict.state, &summary(report, verdict, saving));
    writeln!(out, "{status} | {}", performance_data(report))?;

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
    let largest = match report.analysis.largest_lag() {
        Some(largest) => largest,
        None if report.groups().len() > 0 => return format!("{groups}, with no offsets"),
        None => return "there is no group to check".into(),
    };
    let most = largest.most().map(|most| format!(", and none is above {most}")).unwrap_or_default();
    let least = largest.least();
    match (worst.map(|group| group.name()), largest.exact(), largest.most()) {
        (Some(name), Some(lag), _) => format!("{groups}, the largest lag is {lag} in {name}"),
        (Some(name), ..) => format!("{groups}, the largest known lag is {least} in {name}{most}"),
        (None, _, Some(most)) => format!("{groups}, with a lag of at most {most}"),
        (None, _, None) => format!("{groups}, but no lag is known"),
    }
}

/// `U` is the convention's word for a value that is unknown. It stands for any figure that is not exact.
fn performance_data(report: &Report) -> String {
    let is_whole = report.coverage() == Coverage::Complete;
    let unknown = report.groups().map(|group| group.unknown_partitions()).sum::<Option<usize>>();
    let unknown = unknown.filter(|_| report.coverage() != Coverage::None);
    let largest = report.analysis.largest_lag();
    let mut data = vec![
        datum("groups", is_whole.then_some(report.groups().len()), [None; 2]),
        datum("max_lag", largest.and_then(|lag| lag.exact()), [None; 2]),
        datum("unknown_partitions", unknown, [None; 2]),
        datum("max_known_lag", largest.and_then(|lag| lag.known()), [None; 2]),
    ];
    let are_few = report.groups().len() <= MOST_GROUPS_WITH_DATA;
    for group in report.groups().filter(|group| are_few && group.other_protocol().is_none()) {
        let (limits, label) =
            (group.limits(), utf8_percent_encode(group.name(), ESCAPED_IN_LABELS));
        let thresholds = [limits.warn_lag, limits.crit_lag];
        data.push(datum(&format!("'{label} lag'"), group.exact_lag(), thresholds));
        if report.analysis.shows_ages() {
            let age = group.summary().age().and_then(|age| age.figure().exact());
            let age = age.map(|age| format!("{}s", age.as_secs()));
            let thresholds = [limits.warn_age, limits.crit_age].map(|age| Some(age?.as_secs()));
            data.push(datum(&format!("'{label} age'"), age, thresholds));
        }
    }
    data.join(" ")
}

fn datum(label: &str, value: Option<impl ToString>, thresholds: [Option<u64>; 2]) -> String {
    let [warn, crit] = thresholds.map(|limit| limit.map(|it| it.to_string()).unwrap_or_default());
    format!("{label}={};{warn};{crit};0", value.map_or("U".into(), |value| value.to_string()))
}
