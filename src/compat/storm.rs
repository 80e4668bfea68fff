//! What Storm UI reads from `storm-kafka-monitor`: a JSON object of lags, or else any text, which it shows.

use std::io::{self, Write};

use crate::findings::{Certainty, Code, Finding};
use crate::model::printable;
use crate::render::{SEE_DOCTOR, lines_to_paste};
use crate::report::Report;

/// Storm's own words. The colon makes the text an error to the lenient JSON parser of Storm 2.6.0 to 2.8.7, which
/// would otherwise read it as a string, fail to cast that to a map, and drop the spout.
const FAILURE: &str = ": Unable to get offset lags for kafka. Reason:";

pub(crate) const TIMEOUT_VARIABLE: &str = "LAGPROBE_STORM_TIMEOUT";

/// The lags if every partition has one, and else why not. Storm's JSON has no way to say unknown.
pub(crate) fn write(out: &mut dyn Write, report: &Report, reads_committed: bool) -> io::Result<()> {
    match lags(report, reads_committed) {
        Some(json) => out.write_all(json.as_bytes()),
        None => write_findings(out, report),
    }
}

pub(crate) fn write_failure(out: &mut dyn Write, reason: &str) -> io::Result<()> {
    writeln!(out, "{FAILURE} {}", printable(reason))
}

fn lags(report: &Report, reads_committed: bool) -> Option<String> {
    // A spout goes on without a topic that does not exist, and so does its monitor.
    let is_harmless = |finding: &Finding| finding.code == Code::TopicNotFound;
    if report.findings().iter().any(|finding| finding.explains_a_gap() && !is_harmless(finding)) {
        return None;
    }
    let rows = report.groups().next()?.partitions();
    // The monitor asks only about the partitions that a topic has now, whatever commits are left over.
    let rows: Vec<_> = rows.filter(|row| !row.is_left_over()).collect();
    let topics = rows.chunk_by(|a, b| a.topic == b.topic).map(|rows| {
        let partitions = rows.iter().map(|row| {
            let (number, [commit, head, lag]) = (row.partition, row.as_storm_counts(reads_committed)?);
            Some(format!(
                r#""{number}":{{"consumerCommittedOffset":{commit},"logHeadOffset":{head},"lag":{lag}}}"#
            ))
        });
        let partitions = partitions.collect::<Option<Vec<_>>>()?.join(",");
        Some(format!("{}:{{{partitions}}}", serde_json::Value::from(rows.first()?.topic)))
    });
    let topics = topics.collect::<Option<Vec<_>>>().filter(|topics| !topics.is_empty())?;
    Some(format!("{{{}}}", topics.join(",")))
}

/// In whole sentences, since the UI runs the lines together.
fn write_findings(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    write!(out, "{FAILURE} ")?;
    // With read_committed, the head is the last stable offset.
    let unstable = report.findings().iter().filter(|it| it.code == Code::LastStableUnknown);
    let causes = Vec::from_iter(report.causes_of_gaps().chain(unstable));
    if causes.is_empty() {
        writeln!(out, "the cluster gives no partitions for these topics.")?;
    }
    let mut line = |text: String| writeln!(out, "{}", printable(&text));
    for finding in causes {
        let doubt = if finding.certainty() == Certainty::Suspected { ", suspected" } else { "" };
        line(format!("{} [{}{doubt}].", finding.summary(), finding.code()))?;
        if !finding.evidence().is_empty() {
            line(format!("Evidence: {}", sentence(&finding.evidence().join("; "))))?;
        }
        for fix in finding.fixes() {
            let steps = lines_to_paste(fix);
            match steps.is_empty() {
                true => line(format!("Fix: {}", sentence(&fix.text)))?,
                false => line(format!("Fix: {}:", fix.text))?,
            }
            steps.into_iter().try_for_each(|step| line(format!("  {step}")))?;
        }
    }
    if report.causes_of_gaps().any(|finding| finding.code == Code::TimedOut) {
        line(format!(
            "Storm UI passes no --timeout, so set {TIMEOUT_VARIABLE} where it is started."
        ))?;
    }
    line(SEE_DOCTOR.into())
}

fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(['.', '?']) { "" } else { "." })
}
