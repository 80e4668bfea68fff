//! How fresh and how whole the data is. The page asks for this every second, so it looks at no group.

use serde::Serialize;

use super::findings::limits_coverage;
use super::{Latest, Standing};
use crate::findings::{Finding, Severity};

#[derive(Serialize)]
pub(super) struct Status<'a> {
    version: &'static str,
    cluster_name: Option<&'a str>,
    interval_ms: u128,
    stale_after_ms: u128,
    round: Option<Round<'a>>,
}

impl<'a> Status<'a> {
    pub fn of(standing: &Standing<'a>) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            cluster_name: standing.cluster_name,
            interval_ms: standing.interval.as_millis(),
            stale_after_ms: standing.stale_after.as_millis(),
            round: standing.latest.map(Round::of),
        }
    }
}

#[derive(Serialize)]
struct Round<'a> {
    taken_at: i64,
    age_ms: u128,
    cluster_id: Option<&'a str>,
    coverage: &'static str,
    cause: Option<&'a str>,
    errors: usize,
    warnings: usize,
}

impl<'a> Round<'a> {
    fn of(Latest { report, age, .. }: Latest<'a>) -> Self {
        let findings = || report.findings().iter();
        let count = |severity| findings().filter(|finding| finding.severity() == severity).count();
        Self {
            taken_at: report.analysis.taken_at().as_millisecond(),
            age_ms: age.as_millis(),
            cluster_id: report.cluster_id(),
            coverage: report.coverage().as_str(),
            cause: findings().find(|finding| limits_coverage(finding)).map(Finding::summary),
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
        }
    }
}
