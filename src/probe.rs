//! Reading one cluster again and again.

use std::sync::Arc;
use std::time::Duration;

use crate::analysis::{Options, observe};
use crate::collect::Collector;
use crate::findings::Code;
use crate::model::{History, Policy, Query, Snapshot};
use crate::report::Report;
use crate::settings::Settings;

const USUAL_AGE_LOOKUPS: usize = 75_000;

/// Reads a cluster each time it is polled. It keeps its connections and logins, and the history that gives rates,
/// health and stalls.
///
/// Poll it every few seconds, up to about once a minute. Stalls are judged by time, so they take minutes to show. A
/// change to a topic's settings can take a minute.
///
/// ```
/// use lagprobe::{CheckState, Code, Probe, Query, Settings};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
/// let settings = Settings::builder().bootstrap_servers(address).build()?;
/// let mut probe = Probe::new(settings, Query::default().group("billing").with_ages());
///
/// let report = tokio::spawn(async move { probe.poll().await }).await?;
/// if let Some(group) = report.group("billing") {
///     println!("{:?} behind, for {:?}", group.exact_lag(), group.age().exact());
/// }
///
/// // Nothing listens at this example's address, and the report says so.
/// assert_eq!(report.check().state, CheckState::Unknown);
/// assert_eq!(report.findings()[0].kind(), Code::ConnectionRefused);
/// # Ok(())
/// # }
/// ```
pub struct Probe {
    query: Query,
    collector: Collector,
    reporter: Reporter,
}

impl Probe {
    /// It does not connect until it is polled.
    pub fn new(settings: Settings, query: Query) -> Self {
        let options = Options { gives_state: true, ..Options::default() };
        Self::resume(settings, query, Reporter { options, history: Arc::default() })
    }

    pub(crate) fn resume(settings: Settings, query: Query, reporter: Reporter) -> Self {
        Self { query, collector: Collector::new(settings), reporter }
            .age_lookups_per_poll(USUAL_AGE_LOOKUPS)
    }

    /// Limits the lookups by time, which make brokers read their logs. The next poll goes on with what one leaves open.
    #[must_use]
    pub fn age_lookups_per_poll(mut self, limit: usize) -> Self {
        self.collector.limit_age_lookups(limit);
        self
    }

    /// A group with this much lag is WARNING, or CRITICAL.
    #[must_use]
    pub fn lag_thresholds(mut self, warning: Option<u64>, critical: Option<u64>) -> Self {
        let limits = &mut self.policy_mut().flags;
        (limits.warn_lag, limits.crit_lag) = (warning, critical);
        self
    }

    /// The same for the age of its oldest unread record. It turns ages on.
    #[must_use]
    pub fn age_thresholds(mut self, warning: Option<Duration>, critical: Option<Duration>) -> Self {
        let limits = &mut self.policy_mut().flags;
        (limits.warn_age, limits.crit_age) = (warning, critical);
        Self { query: self.query.with_ages(), ..self }
    }

    /// Lag that waits this long with no commit is a stall. By default the time follows each group's own rhythm.
    #[must_use]
    pub fn stall_after(mut self, time: Duration) -> Self {
        self.policy_mut().flags.stall_after = Some(time);
        self
    }

    /// Leaves out the findings with this code, as `--ignore` does.
    #[must_use]
    pub fn ignore(mut self, code: Code) -> Self {
        self.reporter.options.ignored.insert(code);
        self.query.accepted = self.reporter.options.accepted();
        self
    }

    pub(crate) fn policy_mut(&mut self) -> &mut Policy {
        &mut self.reporter.options.policy
    }

    /// Reads the cluster once, and returns by the deadline in the settings.
    ///
    /// It cannot fail: whatever could not be read has a finding. It needs a tokio runtime with I/O and time, and may
    /// be cancelled. After the last reply it works without yielding, for about a second per million partitions.
    pub async fn poll(&mut self) -> Report {
        let query = self.reporter.history.recall(&self.query);
        let snapshot = self.collector.round(&query).await;
        self.reporter.report(snapshot)
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Probe").field("query", &self.query).finish_non_exhaustive()
    }
}

/// Turns a series of snapshots into a series of reports. No I/O.
pub(crate) struct Reporter {
    pub options: Options,
    pub history: Arc<History>,
}

impl Reporter {
    pub fn report(&mut self, snapshot: Snapshot) -> Report {
        // The report before may still show it. The copy shares its bulk with that.
        let mut history = Arc::unwrap_or_clone(std::mem::take(&mut self.history));
        // Another cluster has taken the address, and the old one's offsets mean nothing. An empty history fits any.
        while observe(&mut history, &snapshot, &self.options.policy).is_err() {
            history.reset();
        }
        let report = Report::new(snapshot, Some(history), self.options.clone());
        self.history = report.analysis.history().cloned().unwrap_or_default();
        report
    }
}
