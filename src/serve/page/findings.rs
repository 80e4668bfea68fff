//! Findings, with their fixes ready to paste.

use std::borrow::Borrow;

use serde::Serialize;

use super::listing::{Listing, Sort};
use super::params::Params;
use crate::findings::{self, Certainty, Finding, Severity};
use crate::render::findings::{count_by_severity, is_about_hiding};
use crate::render::lines_to_paste;
use crate::report::Report;

/// Beside a group, a topic or the brokers. The rest are in the view of all findings.
const MOST_BESIDE: usize = 10;
/// Of a finding's groups, and of its topics.
const MOST_LINKS: usize = 20;

#[derive(Serialize)]
pub(super) struct All {
    severities: [(&'static str, usize); 3],
    findings: Listing<FindingRow>,
}

pub(super) fn all(report: &Report, params: &Params) -> All {
    let search = params.search.as_str();
    let found = Vec::from_iter(report.findings().iter().filter(|finding| {
        params.finds([finding.summary()].into_iter().chain(names(finding)))
            || report.concerns_group(finding, search)
            || report.concerns_topic(finding, search)
    }));
    let severities = count_by_severity(found.iter().copied())
        .map(|(severity, count)| (severity.as_str(), count));
    let chosen =
        found.into_iter().filter(|finding| params.admits(Some(finding.severity().as_str())));
    let match_quality = |finding: &&Finding| params.match_quality(names(finding));
    let listing = Listing::of(chosen, params, Sort::Name, |_, _| (), match_quality);
    All { severities, findings: listing.map(FindingRow::of) }
}

fn names(finding: &Finding) -> impl Iterator<Item = &str> {
    let about = finding.groups().iter().chain(finding.topics()).map(String::as_str);
    about.chain([finding.code()])
}

/// Whether it says why something is, or may be, missing from the report.
pub(super) fn limits_coverage(finding: &Finding) -> bool {
    finding.explains_a_gap() || is_about_hiding(finding)
}

#[derive(Serialize)]
pub(super) struct Shortlist {
    rows: Vec<FindingRow>,
    more: usize,
    unfolds_first: bool,
}

impl Shortlist {
    pub fn of(findings: &[impl Borrow<Finding>]) -> Self {
        let all = || findings.iter().map(Borrow::borrow);
        let is_important = |it: &Finding| it.severity() != Severity::Note || it.explains_lag();
        Self {
            rows: all().take(MOST_BESIDE).map(FindingRow::of).collect(),
            more: findings.len().saturating_sub(MOST_BESIDE),
            unfolds_first: all().next().is_some_and(is_important),
        }
    }

    pub fn among(report: &Report, is_relevant: impl Fn(&Finding) -> bool) -> Self {
        Self::of(&Vec::from_iter(report.findings().iter().filter(|finding| is_relevant(finding))))
    }
}

#[derive(Serialize)]
struct FindingRow {
    code: &'static str,
    severity: &'static str,
    suspected: bool,
    summary: String,
    meaning: &'static str,
    groups: Links,
    topics: Links,
    evidence: Vec<String>,
    fixes: Vec<Fix>,
}

impl FindingRow {
    fn of(finding: &Finding) -> Self {
        let fix = |fix: &findings::Fix| Fix { text: fix.text.clone(), lines: lines_to_paste(fix) };
        Self {
            code: finding.code(),
            severity: finding.severity().as_str(),
            suspected: finding.certainty() == Certainty::Suspected,
            summary: finding.summary().into(),
            meaning: finding.code.entry().meaning,
            groups: Links::to(finding.groups()),
            topics: Links::to(finding.topics()),
            evidence: finding.evidence().into(),
            fixes: finding.fixes().iter().map(fix).collect(),
        }
    }
}

#[derive(Serialize)]
struct Links {
    names: Vec<String>,
    more: usize,
}

impl Links {
    fn to(names: &[String]) -> Self {
        let more = names.len().saturating_sub(MOST_LINKS);
        Self { names: names.iter().take(MOST_LINKS).cloned().collect(), more }
    }
}

#[derive(Serialize)]
struct Fix {
    text: String,
    lines: Vec<String>,
}
