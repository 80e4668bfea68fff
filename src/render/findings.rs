//! Findings as text.

use std::io::{self, Write};
use std::time::Duration;

use super::Terminal;
use super::shell::lines_to_paste;
use super::terminal::{BAD, CODE, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::analysis::Coverage;
use crate::findings::{Certainty, Code, Finding, Severity, Step};
use crate::model::{counted, human_duration, listed, named};
use crate::report::{Report, Stalls};

/// Beyond this, findings of one code are only counted.
const SHOWN_PER_CODE: usize = 5;
pub(crate) const SEE_DOCTOR: &str = "For more, run lagprobe doctor with the same settings. Any flag named above is one of its flags.";
const INDENT: usize = 12;

/// Every finding in full, as `doctor` prints them.
pub(crate) fn write_all(
    out: &mut dyn Write,
    report: &Report,
    terminal: Terminal,
) -> io::Result<()> {
    write_each(out, report.findings().iter(), terminal)?;
    let counts = count_by_severity(report.findings().iter());
    let counts = counts.into_iter().filter(|&(_, count)| count > 0);
    let counts = counts.map(|(severity, count)| counted(count, severity.as_str()));
    let stalls = Stalls::of_all(report);
    let doubt = match &stalls {
        Stalls::Checked | Stalls::NoHistory { needed: None } => None,
        &Stalls::NoHistory { needed: Some(needed) } => {
            Some(("Whether the consumers keep up or have stalled was not checked".into(), needed))
        }
        &Stalls::TooEarly { covered, needed } => {
            Some((format!("Some lag did not move, but {}", too_early(covered, needed)), needed))
        }
        Stalls::Undecided { groups, needed } => {
            Some((format!("Some lag did not move, and {}", undecided(groups)), *needed))
        }
    };
    let (style, conclusion) = match report.findings().first() {
        None if report.analysis.ignores_any_code() => {
            (PLAIN, "Nothing was found, but --ignore may hide some findings.".into())
        }
        None if doubt.is_some() => (GOOD, "Lag can be read.".into()),
        None if report.groups().len() == 0 && !report.analysis.has_given_offsets() => {
            (GOOD, "The connection works, but there was no group to check. For a job that has none, such as Spark, see --offsets.".into())
        }
        None => (GOOD, "No fault found.".into()),
        Some(first) => {
            let (counts, code) = (listed(counts), first.code());
            (FAINT, format!("{counts}. For background: lagprobe explain {code}"))
        }
    };
    terminal.paragraph(out, "\n", style, &conclusion)?;
    let Some((doubt, needed)) = doubt else { return Ok(()) };
    let advice = format!("{doubt}. To find out, use --window {}.", window_beyond(needed));
    terminal.paragraph(out, "", DOUBT, &advice)
}

pub(super) fn undecided(groups: &[&str]) -> String {
    format!("it is too early to judge {}", named("group", groups))
}

pub(super) fn too_early(covered: Duration, needed: Duration) -> String {
    let history = match covered.is_zero() {
        true => "has only just begun".into(),
        false => format!("covers only {}", human_duration(covered)),
    };
    format!(
        "stalls were not checked, because that needs {} of history and the history {history}",
        human_duration(needed)
    )
}

/// A value for `--window` that is longer than the stall time, in a single unit.
fn window_beyond(stall_time: Duration) -> String {
    match stall_time.as_secs() {
        seconds @ ..60 => format!("{}s", seconds + 2),
        seconds => format!("{}m", seconds.div_ceil(60) + 1),
    }
}

/// The most serious first.
pub(crate) fn count_by_severity<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
) -> [(Severity, usize); 3] {
    [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        (severity, findings.clone().filter(|finding| finding.severity() == severity).count())
    })
}

/// `error[stalled]`, and what follows it if the cause is not certain.
pub(crate) fn label(finding: &Finding) -> (String, &'static str) {
    let doubt = if finding.certainty() == Certainty::Suspected { " (suspected)" } else { "" };
    (format!("{}[{}]", finding.severity().as_str(), finding.code()), doubt)
}

pub(crate) fn is_about_hiding(finding: &Finding) -> bool {
    matches!(finding.code, Code::GroupsMayBeHidden | Code::TopicsMayBeHidden)
}

pub(crate) fn write_each<'a>(
    out: &mut dyn Write,
    findings: impl Iterator<Item = &'a Finding>,
    terminal: Terminal,
) -> io::Result<()> {
    write_runs(out, findings, terminal, "\n", full)
}

/// The findings printed with the lag: in full if they explain a missing number, and otherwise one line each.
pub(crate) fn write_beside_lag(
    out: &mut dyn Write,
    report: &Report,
    terminal: Terminal,
) -> io::Result<()> {
    // When all groups are shown, full advice for each would hide the table.
    let names_groups = !report.analysis.named_groups().is_empty();
    let is_shown_in_full = |finding: &&Finding| {
        finding.explains_a_gap()
            || (finding.severity() == Severity::Error && names_groups)
            || (finding.step == Step::Settings && report.coverage() == Coverage::None)
    };
    let serious = report.findings().iter().filter(|finding| finding.severity() != Severity::Note);
    let (causes, remarks): (Vec<_>, Vec<_>) = serious.partition(is_shown_in_full);
    let (doubts, remarks): (Vec<_>, Vec<_>) =
        remarks.into_iter().partition(|finding| is_about_hiding(finding));
    let lead = if report.groups().len() > 0 { "\n" } else { "" };
    for (index, run) in causes.chunk_by(|a, b| a.code == b.code).enumerate() {
        write_runs(out, run.iter().copied(), terminal, if index == 0 { lead } else { "\n" }, full)?;
    }
    if !causes.is_empty() && remarks.len() + doubts.len() > 0 {
        writeln!(out)?;
    }
    write_runs(out, remarks.iter().copied(), terminal, "", headline)?;
    // The warning of an unverified result is one line, whether groups or topics are in doubt or both.
    let Some(&first) = doubts.first() else { return Ok(()) };
    let summaries: Vec<_> = doubts.iter().map(|finding| finding.summary()).collect();
    let codes: Vec<_> = doubts.iter().map(|finding| finding.code()).collect();
    let label = format!("warning[{}]", codes.join(", "));
    let summary =
        format!("{}; lagprobe doctor shows how to confirm the total", summaries.join("; "));
    writeln!(out, "{}: {}", terminal.paint(colour(first), &label), terminal.paint(PLAIN, &summary))
}

/// What goes beside the output of Kafka's tool: only why something is missing from it, or may be.
pub(crate) fn write_beside_kafka_tool(
    out: &mut dyn Write,
    report: &Report,
    terminal: Terminal,
) -> io::Result<()> {
    write_each(out, report.causes_of_gaps(), terminal)?;
    let doubts = report.findings().iter().filter(|it| is_about_hiding(it) && !it.explains_a_gap());
    write_runs(out, doubts, terminal, "\n", headline)?;
    match report.causes_of_gaps().next() {
        Some(_) => terminal.paragraph(out, "\n", FAINT, SEE_DOCTOR),
        None => Ok(()),
    }
}

type Form = fn(&mut dyn Write, &Finding, Terminal) -> io::Result<()>;

fn write_runs<'a>(
    out: &mut dyn Write,
    findings: impl Iterator<Item = &'a Finding>,
    terminal: Terminal,
    lead: &str,
    form: Form,
) -> io::Result<()> {
    for run in Vec::from_iter(findings).chunk_by(|a, b| a.code == b.code) {
        for finding in run.iter().take(SHOWN_PER_CODE) {
            write!(out, "{lead}")?;
            form(out, finding, terminal)?;
        }
        if let Some(next) = run.get(SHOWN_PER_CODE) {
            let (count, code) = (run.len() - SHOWN_PER_CODE, next.code());
            let more = format!(
                "and {count} more of {code}; lag or doctor with --format json has them all"
            );
            terminal.paragraph(out, lead, FAINT, &more)?;
        }
    }
    Ok(())
}

fn colour(finding: &Finding) -> anstyle::Style {
    match finding.severity() {
        Severity::Error => BAD.bold(),
        Severity::Warning => DOUBT.bold(),
        Severity::Note => CODE.bold(),
    }
}

/// Not wrapped, so that it is one line in a log and for grep.
fn headline(out: &mut dyn Write, finding: &Finding, terminal: Terminal) -> io::Result<()> {
    let (label, doubt) = label(finding);
    let label = terminal.paint(colour(finding), &label);
    writeln!(out, "{label}{doubt}: {}", terminal.paint(STRONG, finding.summary()))
}

fn full(out: &mut dyn Write, finding: &Finding, terminal: Terminal) -> io::Result<()> {
    headline(out, finding, terminal)?;
    let label =
        |style, text: &str| terminal.paint(style, &format!("  {text:width$}", width = INDENT - 2));
    for (index, line) in finding.evidence().iter().enumerate() {
        let lead = label(FAINT, if index == 0 { "evidence" } else { "" });
        terminal.paragraph(out, &lead, PLAIN, line)?;
    }
    for fix in finding.fixes() {
        terminal.paragraph(out, &label(GOOD, "fix"), PLAIN, &fix.text)?;
        // Never wrapped, so that it can be copied.
        for line in lines_to_paste(fix) {
            writeln!(out, "{:INDENT$}  {}", "", terminal.paint(CODE, &line))?;
        }
    }
    Ok(())
}
