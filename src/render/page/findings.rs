//! Findings, with their fixes ready to paste.

use serde::Serialize;

use super::Params;
use super::listing::{Listing, Sort};
use crate::analysis::Report;
use crate::findings::{Certainty, Finding, Step};
use crate::render::findings::{count_by_severity, is_about_hiding};
use crate::render::shell::lines_to_paste;

/// Beside a group, a topic or the brokers. The rest are in the view of all findings.
const MOST_BESIDE: usize = 10;

#[derive(Serialize)]
pub(super) struct All<'a> {
    severities: [(&'static str, usize); 3],
    findings: Listing<Row<'a>>,
}

pub(super) fn all<'a>(report: &'a Report, params: &Params) -> All<'a> {
    let found = Vec::from_iter(report.findings().iter().filter(|finding| {
        let subject = [&finding.subject.group, &finding.subject.topic];
        let names = subject.into_iter().filter_map(Option::as_deref);
        params.finds([finding.code(), finding.summary()].into_iter().chain(names))
    }));
    let severities = count_by_severity(found.iter().copied())
        .map(|(severity, count)| (severity.as_str(), count));
    let chosen =
        found.into_iter().filter(|finding| params.admits(Some(finding.severity().as_str())));
    All { severities, findings: Listing::of(chosen, params, Sort::Name, |_, _| ()).map(Row::of) }
}

/// Whether it says why something is, or may be, missing from the report.
pub(super) fn limits_coverage(finding: &Finding) -> bool {
    finding.explains_a_gap() || is_about_hiding(finding)
}

/// Whether it may be why a group or topic is not in the report. A failed broker hides more than its subject.
pub(super) fn may_explain_absence(finding: &Finding) -> bool {
    limits_coverage(finding)
        && (finding.step <= Step::Coordinator || finding.subject.group.is_none())
}

#[derive(Serialize)]
pub(super) struct Shortlist<'a> {
    rows: Vec<Row<'a>>,
    more: usize,
}

impl<'a> Shortlist<'a> {
    pub fn of(report: &'a Report, is_relevant: impl Fn(&Finding) -> bool) -> Self {
        let mut relevant = report.findings().iter().filter(|finding| is_relevant(finding));
        let rows = relevant.by_ref().take(MOST_BESIDE).map(Row::of).collect();
        Self { rows, more: relevant.count() }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    code: &'static str,
    severity: &'static str,
    suspected: bool,
    summary: &'a str,
    meaning: &'static str,
    group: Option<&'a str>,
    topic: Option<&'a str>,
    evidence: &'a [String],
    fixes: Vec<Fix<'a>>,
}

impl<'a> Row<'a> {
    fn of(finding: &'a Finding) -> Self {
        let fixes = finding.fixes().iter();
        Self {
            code: finding.code(),
            severity: finding.severity().as_str(),
            suspected: finding.certainty() == Certainty::Suspected,
            summary: finding.summary(),
            meaning: finding.code.entry().meaning,
            group: finding.subject.group.as_deref(),
            topic: finding.subject.topic.as_deref(),
            evidence: finding.evidence(),
            fixes: fixes.map(|fix| Fix { text: &fix.text, lines: lines_to_paste(fix) }).collect(),
        }
    }
}

#[derive(Serialize)]
struct Fix<'a> {
    text: &'a str,
    lines: Vec<String>,
}
