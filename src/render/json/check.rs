//! Documents that hold check states: that of `check`, and that of one group.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::{Cluster, FindingJson, Group, SCHEMA, write_line};
use crate::analysis::{CheckState, GroupReport};
use crate::render::Order;
use crate::report::{Report, Verdict};

#[derive(Serialize)]
struct Reason {
    state: &'static str,
    text: String,
}

fn reasons(verdict: &Verdict<'_>) -> Vec<Reason> {
    verdict
        .reasons
        .iter()
        .map(|it| Reason { state: it.state.as_str(), text: it.text.clone() })
        .collect()
}

#[derive(Serialize)]
struct Checked<'a> {
    #[serde(flatten)]
    group: Group<'a>,
    check_state: &'static str,
    reasons: Vec<Reason>,
    labels: &'a BTreeMap<String, String>,
}

impl<'a> Checked<'a> {
    fn of(report: &'a Report, group: GroupReport<'a>, verdict: &Verdict<'_>) -> Self {
        let (check_state, labels) = (verdict.state.as_str(), group.labels());
        Self {
            group: Group::of(report, group, Order::Name),
            check_state,
            reasons: reasons(verdict),
            labels,
        }
    }
}

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u32,
    taken_at: String,
    cluster: Cluster<'a>,
    #[serde(flatten)]
    subject: T,
    findings: Vec<FindingJson<'a>>,
}

impl<'a, T> Document<'a, T> {
    fn of(report: &'a Report, subject: T, findings: Vec<FindingJson<'a>>) -> Self {
        let taken_at = format!("{:.0}", report.analysis.taken_at());
        Self { schema: SCHEMA, taken_at, cluster: Cluster::of(report), subject, findings }
    }
}

pub(crate) fn write_check(
    out: &mut dyn Write,
    report: &Report,
    verdict: &Verdict<'_>,
    summary: &str,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Whole<'a> {
        state: &'static str,
        summary: &'a str,
        reasons: Vec<Reason>,
        coverage: &'static str,
        groups: Vec<Checked<'a>>,
    }
    let groups = report
        .check_each_group()
        .map(|(group, verdict)| Checked::of(report, group, &verdict))
        .collect();
    let whole = Whole {
        state: verdict.state.as_str(),
        summary,
        reasons: reasons(verdict),
        coverage: report.coverage().as_str(),
        groups,
    };
    write_line(
        out,
        &Document::of(report, whole, report.findings().iter().map(FindingJson::of).collect()),
    )
}

/// For a `check` that could not start.
pub(crate) fn write_unchecked(out: &mut dyn Write, why: &str) -> io::Result<()> {
    let state = CheckState::Unknown.as_str();
    let reasons = [Reason { state, text: why.into() }];
    let document = json!({"schema": SCHEMA, "state": state, "summary": why, "reasons": reasons, "coverage": "none", "groups": [], "findings": []});
    write_line(out, &document)
}

/// It writes nothing if the report has no such group.
#[cfg(feature = "serve")]
pub(crate) fn write_group(out: &mut dyn Write, report: &Report, name: &str) -> io::Result<()> {
    let Some((group, verdict)) = report.check_each_group().find(|(group, _)| group.name() == name)
    else {
        return Ok(());
    };
    let findings = report.findings_of_group(name);
    let findings = findings.iter().map(|it| FindingJson::of(it)).collect();
    write_line(out, &Document::of(report, Checked::of(report, group, &verdict), findings))
}
