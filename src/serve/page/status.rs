//! How fresh and how complete the data is. The page asks for this every second, so it looks at no group.

use serde::Serialize;

use super::findings::limits_coverage;
use crate::findings::{Finding, Severity};
use crate::monitor;
use crate::serve::state::State;

#[derive(Serialize)]
pub(crate) struct Status<'a> {
    version: &'static str,
    cluster_name: Option<&'a str>,
    /// How many this server reads.
    clusters: usize,
    interval_ms: u128,
    stale_after_ms: u128,
    round: Option<Round<'a>>,
}

impl<'a> Status<'a> {
    pub fn of(
        cluster_name: Option<&'a str>,
        clusters: usize,
        state: &State,
        round: Option<&'a monitor::Round>,
    ) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            cluster_name,
            clusters,
            interval_ms: state.interval.as_millis(),
            stale_after_ms: state.lifetime.as_millis(),
            round: round.map(Round::of),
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
    fn of(monitor::Round { report, finished, .. }: &'a monitor::Round) -> Self {
        let findings = || report.findings().iter();
        let count = |severity| findings().filter(|finding| finding.severity() == severity).count();
        Self {
            taken_at: report.analysis.taken_at().as_millisecond(),
            age_ms: finished.elapsed().as_millis(),
            cluster_id: report.cluster_id(),
            coverage: report.coverage().as_str(),
            cause: findings().find(|finding| limits_coverage(finding)).map(Finding::summary),
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
        }
    }
}
