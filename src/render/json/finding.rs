//! A finding, with its evidence and fixes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::findings::{Finding, Fix, Subject};

#[derive(Serialize)]
pub(crate) struct FindingJson<'a> {
    code: &'static str,
    severity: &'static str,
    certainty: &'static str,
    summary: &'a str,
    subject: BTreeMap<&'static str, serde_json::Value>,
    evidence: &'a [String],
    fixes: Vec<FixJson<'a>>,
}

impl<'a> FindingJson<'a> {
    pub(crate) fn of(finding: &'a Finding) -> Self {
        let Subject { address, broker, group, topic } = finding.subject.clone();
        let mut subject = BTreeMap::<_, serde_json::Value>::from([
            ("address", address.into()),
            ("broker", broker.into()),
            ("group", group.into()),
            ("topic", topic.into()),
        ]);
        subject.retain(|_, value| !value.is_null());
        Self {
            code: finding.code(),
            severity: finding.severity().as_str(),
            certainty: finding.certainty().as_str(),
            summary: finding.summary(),
            subject,
            evidence: finding.evidence(),
            fixes: finding.fixes().iter().map(FixJson::of).collect(),
        }
    }
}

#[derive(Serialize)]
struct FixJson<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    command: &'a [String],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    settings: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    snippet: String,
}

impl<'a> FixJson<'a> {
    fn of(fix: &'a Fix) -> Self {
        let settings =
            fix.settings.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        Self { text: &fix.text, command: &fix.command, settings, snippet: fix.snippet.join("\n") }
    }
}
