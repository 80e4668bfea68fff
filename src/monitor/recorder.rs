//! From a series of snapshots to a series of rounds.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;

use super::Round;
use crate::analysis::{Options, Report, observe};
use crate::model::{History, Policy, Snapshot, Trail};

/// A longer break may have hidden an outage of the cluster, in which no consumer could commit.
const SHORT_BREAK_MILLIS: i64 = 2 * 60 * 1000;

/// What earlier rounds showed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Past {
    pub history: Arc<History>,
    pub trail: Trail,
}

impl Past {
    /// For a process that starts at this moment with what another one saved.
    pub fn resumed(mut self, now: Timestamp) -> Self {
        let latest = self.history.last_look();
        let just_before = now.as_millisecond() - 1;
        if latest.is_some_and(|latest| just_before.saturating_sub(latest) > SHORT_BREAK_MILLIS) {
            Arc::make_mut(&mut self.history).blind_at = Some(just_before);
            self.trail.add(just_before, []);
        }
        self
    }
}

impl Round {
    pub fn past(&self) -> Past {
        Past {
            history: self.report.history().cloned().unwrap_or_default(),
            trail: self.trail.clone(),
        }
    }
}

pub(crate) struct Recorder {
    options: Options,
    history: Arc<History>,
    trail: Trail,
    rounds: u64,
}

impl Recorder {
    pub fn new(options: Options, Past { history, trail }: Past) -> Self {
        Self { options, history, trail, rounds: 0 }
    }

    pub fn judge_by(&mut self, policy: Policy) {
        self.options.policy = policy;
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// `started` is when the collection of this snapshot began.
    pub fn record(&mut self, snapshot: Snapshot, started: Instant) -> Round {
        // The round before still shows it. The copy shares its bulk with that.
        let mut history = Arc::unwrap_or_clone(std::mem::take(&mut self.history));
        // Another cluster has taken the address, and the old one's offsets mean nothing. An empty history fits any.
        while observe(&mut history, &snapshot, &self.options.policy).is_err() {
            history.start_afresh();
            self.trail = Trail::default();
        }
        let at = snapshot.taken_at.as_millisecond();
        let report = Report::new(snapshot, Some(history), self.options.clone());
        self.history = report.history().cloned().unwrap_or_default();
        let lags =
            report.groups().map(|group| (group.name(), group.lag(), group.exact_lag().is_none()));
        self.trail.add(at, lags);
        if report.lists_every_group() {
            self.trail.forget_absent();
        }
        self.rounds += 1;
        Round {
            number: self.rounds,
            report,
            trail: self.trail.clone(),
            finished_at: Timestamp::now(),
            finished: Instant::now(),
            took: started.elapsed(),
        }
    }
}
