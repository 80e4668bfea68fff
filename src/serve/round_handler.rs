//! What is done with each round: it is published, judged for the webhook, and logged if something changed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tracing::{error, info, warn};

use super::changes::{AlertState, Changes, Delay};
use super::state::State;
use super::webhook::Notifier;
use crate::analysis::{CheckState, Coverage};
use crate::findings::{Code, Finding, Fix, Severity, Step};
use crate::model::{History, counted, printable};
use crate::monitor::{self, Round, Rounds};
use crate::render::lines_to_paste;
use crate::report::Report;
use crate::store::Posted;

pub(super) struct RoundHandler {
    state: Arc<State>,
    notifier: Notifier,
    /// What the log last said.
    logged: Option<(Coverage, BTreeSet<Code>)>,
    logged_states: Changes,
}

impl RoundHandler {
    pub fn new(state: Arc<State>, notifier: Notifier, earlier: &History) -> Self {
        let alarms = Posted::of_alarms(earlier.alarms.keys());
        let logged_states = Changes::since(&alarms, Delay::Always(Duration::ZERO));
        Self { state, notifier, logged: None, logged_states }
    }

    /// Returns only if a thread has died.
    pub async fn follow(mut self, mut rounds: Rounds) {
        while let Ok(round) = monitor::next(&mut rounds).await {
            // A large report takes long enough to hold up requests.
            let span = tracing::Span::current();
            let taken = tokio::task::spawn_blocking(move || {
                span.in_scope(|| self.take(&round));
                self
            });
            let Ok(handler) = taken.await else { return };
            self = handler;
        }
    }

    fn take(&mut self, round: &Arc<Round>) {
        self.state.publish(round.clone());
        self.notifier.take(round);
        self.log_coverage(&round.report);
        for change in self.logged_states.of(&round.report, round.finished) {
            let Some(group) = change.group() else { continue };
            let (words, state) = (change.in_words(), change.state.as_str());
            let (words, group) = (printable(&words), printable(group));
            match change.state {
                AlertState::Gone | AlertState::Checked(CheckState::Ok) => {
                    info!(%group, %state, "{words}")
                }
                AlertState::Checked(_) => warn!(%group, %state, "{words}"),
            }
        }
    }

    /// Logs lagprobe's own problems in reading the cluster, with their causes in full.
    fn log_coverage(&mut self, report: &Report) {
        let is_ours = |finding: &&Finding| {
            finding.explains_a_gap()
                || (finding.step < Step::Offsets && finding.severity == Severity::Warning)
        };
        let causes = report.findings().iter().filter(is_ours);
        let now = Some((report.coverage(), causes.clone().map(|cause| cause.code).collect()));
        if self.logged == now {
            return;
        }
        self.logged = now;
        let text = format!(
            "coverage is {}, with {} in {}",
            report.coverage().as_str(),
            counted(report.groups().len(), "group"),
            report.cluster_id().map_or("view".into(), |id| format!("cluster {}", printable(id))),
        );
        match report.coverage() {
            Coverage::Complete | Coverage::Unverified => info!("{text}"),
            Coverage::Partial | Coverage::None => warn!("{text}"),
        }
        for cause in causes {
            let (code, summary) = (cause.code(), printable(cause.summary()));
            let evidence = printable(&cause.evidence().join("; ")).into_owned();
            let in_words =
                |fix: &Fix| [vec![fix.text.clone()], lines_to_paste(fix)].concat().join(": ");
            let fixes = Vec::from_iter(cause.fixes().iter().map(in_words)).join("; ");
            let fix = printable(&fixes);
            match cause.severity {
                Severity::Error => error!(%code, evidence, fix = &*fix, "{summary}"),
                Severity::Warning => warn!(%code, evidence, fix = &*fix, "{summary}"),
                Severity::Note => info!(%code, evidence, fix = &*fix, "{summary}"),
            }
        }
    }
}
