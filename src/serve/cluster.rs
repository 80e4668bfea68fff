//! One cluster's rounds, state file and posts. It shares none of them, so a dead or slow one costs the others nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tracing::{Instrument, Span};

use super::persistence::{self, Location, Saver};
use super::round_handler::RoundHandler;
use super::state::{Published, State};
use super::webhook::{Notifier, Outboxes, Posting};
use super::{Error, GRACE};
use crate::model::Policy;
use crate::monitor::{Monitor, Past, Plan};
use crate::render::prometheus::ClusterScrape;

/// If the last save takes longer, the one before it stays.
const LAST_SAVE: Duration = Duration::from_secs(15);

pub(crate) struct ClusterPlan {
    /// The value of its `cluster` label, if it has one.
    pub label: Option<String>,
    /// What people are shown in place of its id.
    pub title: Option<String>,
    pub plan: Plan,
    pub state_file: Location,
}

pub(super) struct Cluster {
    pub label: Option<String>,
    pub title: Option<String>,
    pub state: Arc<State>,
    pub outboxes: Arc<Outboxes>,
    /// It puts the cluster's name in the log.
    pub span: Span,
    named_groups: BTreeSet<String>,
    policy: watch::Sender<Arc<Policy>>,
}

impl Cluster {
    pub fn new(
        ClusterPlan { label, title, plan, .. }: &ClusterPlan,
        posting: &Posting,
        has_rules: bool,
    ) -> Self {
        let span =
            label.as_ref().map_or(Span::none(), |name| tracing::error_span!("cluster", %name));
        let state = State::new(plan.interval, plan.settings.timeout);
        state.files.lock().are_rules_current = has_rules.then_some(true);
        Self {
            label: label.clone(),
            title: title.clone(),
            state: state.into(),
            outboxes: Outboxes::new(posting.clone(), span.clone()).into(),
            span,
            named_groups: plan
                .query
                .groups
                .iter()
                .chain(plan.query.external.keys())
                .cloned()
                .collect(),
            policy: watch::Sender::new(plan.options.policy.clone().into()),
        }
    }

    /// `None` if the file could not be used.
    pub fn take_rules(&self, read: Option<&Policy>) {
        self.state.files.lock().are_rules_current = Some(read.is_some());
        if let Some(read) = read {
            self.policy.send_modify(|own| Arc::make_mut(own).rules.clone_from(&read.rules));
        }
    }

    pub fn scrape(&self) -> ClusterScrape<Published> {
        let now = self.state.look(Instant::now());
        ClusterScrape {
            label: self.label.clone(),
            title: self.title.clone(),
            status: now.status(self.outboxes.counts()),
            data: now.fresh().ok(),
            expected_groups: self
                .state
                .unseen_groups(&now)
                .into_iter()
                .chain(self.named_groups.iter().cloned())
                .collect(),
            policy: self.policy.borrow().clone(),
        }
    }

    /// Returns once it is told to stop and has saved its state, or if a thread has died.
    pub async fn run(
        &self,
        ClusterPlan { plan, state_file, .. }: ClusterPlan,
        mut stop: watch::Receiver<()>,
    ) -> Result<(), Error> {
        let (state, span, mut policies) =
            (self.state.clone(), self.span.clone(), self.policy.subscribe());
        let loading =
            spawn_blocking(move || span.in_scope(|| persistence::load(&state_file, &state)));
        let (file, saved) = tokio::select! {
            _ = stop.changed() => return Ok(()),
            loaded = loading => loaded.map_err(|_| Error::Stopped)?,
        };
        let (past, posted) = Past::resume(saved, jiff::Timestamp::now());
        let groups = past.history.groups.keys().filter(|name| plan.query.selects_group(name));
        *self.state.remembered.lock() = groups.cloned().collect();
        let notifier = Notifier::resume(posted, self.title.clone(), self.outboxes.clone());
        let handler = RoundHandler::new(self.state.clone(), notifier, &past.history);
        let monitor = Monitor::start(plan, past)?;
        let (stop_saving, saving_stopped) = oneshot::channel::<()>();
        let saving = file.map(|file| {
            let (rounds, posted) = (monitor.rounds(), self.outboxes.delivered());
            let saver = Saver { file: Arc::new(file), rounds, posted, state: self.state.clone() };
            tokio::spawn(saver.run(saving_stopped).in_current_span())
        });
        let pass_on_rules = async {
            while policies.changed().await.is_ok() {
                monitor.set_policy(Policy::clone(&policies.borrow_and_update()));
            }
        };
        let outcome = tokio::select! {
            _ = stop.changed() => Ok(()),
            () = pass_on_rules => Err(Error::Stopped),
            () = handler.follow(monitor.rounds()) => Err(Error::Stopped),
        };

        drop(monitor);
        let _ = timeout(GRACE, self.outboxes.close()).await;
        drop(stop_saving);
        if let Some(saving) = saving {
            let _ = timeout(LAST_SAVE, saving).await;
        }
        outcome
    }
}
