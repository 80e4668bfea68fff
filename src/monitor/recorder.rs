//! From a series of reports to a series of rounds.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::model::{History, LagSeries};
use crate::report::Report;
use crate::store::{Posted, ServeState};

/// A longer break may have hidden an outage of the cluster, in which no consumer could commit.
const SHORT_BREAK_MILLIS: i64 = 2 * 60 * 1000;

/// What earlier rounds showed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Past {
    pub history: Arc<History>,
    pub series: LagSeries,
}

impl Past {
    /// What an earlier process saved, for one that starts `now`. Also gives what the webhook was told.
    pub fn resume(saved: ServeState, now: Timestamp) -> (Self, Posted) {
        let ServeState { mut history, mut series, posted } = saved;
        let (latest, just_before) = (history.last_look(), now.as_millisecond() - 1);
        if latest.is_some_and(|latest| just_before.saturating_sub(latest) > SHORT_BREAK_MILLIS) {
            Arc::make_mut(&mut history).blind_at = Some(just_before);
            series.add(just_before, []);
        }
        (Self { history, series }, posted)
    }
}

/// A finished round. While Kafka is down there still is one, whose report says why.
#[derive(Debug)]
pub(crate) struct Round {
    /// Counted from 1.
    pub number: u64,
    /// It always has a history.
    pub report: Report,
    /// It includes this round.
    pub series: LagSeries,
    pub finished_at: Timestamp,
    /// The same moment on a clock that is never set, for judging staleness.
    pub finished: Instant,
    pub took: Duration,
}

impl Round {
    pub fn to_save(&self, posted: Posted) -> ServeState {
        let history = self.report.analysis.history().cloned().unwrap_or_default();
        ServeState { history, series: self.series.clone(), posted }
    }
}

pub(crate) struct Recorder {
    series: LagSeries,
    /// The cluster that those lags are of.
    cluster_id: Option<String>,
    rounds: u64,
}

impl Recorder {
    pub fn new(past: &Past) -> Self {
        Self { series: past.series.clone(), cluster_id: past.history.cluster_id.clone(), rounds: 0 }
    }

    /// `started` is when the collection for this report began.
    pub fn record(&mut self, report: Report, started: Instant) -> Round {
        if let Some(id) = report.cluster_id()
            && self.cluster_id.replace(id.into()).is_some_and(|earlier| earlier != id)
        {
            self.series = LagSeries::default();
        }
        let lags =
            report.groups().map(|group| (group.name(), group.lag(), group.exact_lag().is_none()));
        self.series.add(report.analysis.taken_at().as_millisecond(), lags);
        if report.analysis.lists_every_group() {
            self.series.forget_absent();
        }
        self.rounds += 1;
        let (number, series) = (self.rounds, self.series.clone());
        let (finished_at, finished) = (Timestamp::now(), Instant::now());
        Round { number, report, series, finished_at, finished, took: started.elapsed() }
    }
}
