//! The latest round, and whether it can still be trusted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

use super::holds::{Holds, Wish};
use crate::analysis::Coverage;
use crate::model::human_duration;
use crate::monitor::Round;
use crate::render::prometheus::{Data, Figures, LastRound, Upkeep, Vitals};
use crate::report::Report;

/// Data is withdrawn when this many rounds could have ended since, each at its deadline.
const MISSED_ROUNDS: u32 = 2;

pub(crate) struct State {
    latest: watch::Sender<Option<Arc<Published>>>,
    holds: Mutex<Holds<Round>>,
    upkeep: watch::Sender<Upkeep>,
    /// The groups that a state file held, for the time until the first round.
    remembered: watch::Sender<Vec<String>>,
    pub interval: Duration,
    pub lifetime: Duration,
}

pub(super) struct Published {
    pub round: Arc<Round>,
    pub figures: Figures,
    last_success: Option<Timestamp>,
}

impl Data for Published {
    fn report_and_figures(&self) -> (&Report, &Figures) {
        (&self.round.report, &self.figures)
    }
}

impl State {
    pub fn new(interval: Duration, timeout: Duration) -> Self {
        let lifetime = interval.saturating_add(timeout).saturating_mul(MISSED_ROUNDS);
        Self {
            latest: watch::Sender::new(None),
            holds: Mutex::new(Holds::new()),
            upkeep: Default::default(),
            remembered: Default::default(),
            interval,
            lifetime,
        }
    }

    pub fn publish(&self, round: Arc<Round>) {
        let earlier = self.latest.borrow().as_ref().and_then(|earlier| earlier.last_success);
        let last_success = succeeded(&round).then_some(round.finished_at).or(earlier);
        let figures = Figures::of(&round.report);
        self.latest.send_replace(Some(Arc::new(Published { round, figures, last_success })));
        self.holds().expire(Instant::now());
    }

    /// However old it is.
    pub fn round_for_page(&self, wish: Wish) -> Option<Arc<Round>> {
        let latest = self.latest.borrow().as_ref()?.round.clone();
        let name = latest.report.analysis.taken_at().as_millisecond();
        Some(self.holds().choose(wish, (name, latest), Instant::now()))
    }

    fn holds(&self) -> MutexGuard<'_, Holds<Round>> {
        self.holds.lock()
    }

    pub fn note<T: Default>(&self, change: impl FnOnce(&mut Upkeep) -> T) -> T {
        let mut result = T::default();
        self.upkeep.send_modify(|upkeep| result = change(upkeep));
        result
    }

    pub fn remember<'a>(&self, groups: impl Iterator<Item = &'a String>) {
        self.remembered.send_replace(groups.cloned().collect());
    }

    /// The groups that are known to exist, and of which there is no fresh data.
    pub fn groups_out_of_sight(&self, moment: &Moment) -> Vec<String> {
        let Some(latest) = &moment.latest else { return self.remembered.borrow().clone() };
        let report = &latest.round.report;
        let withdrawn =
            report.groups().filter(|_| moment.stale_age.is_some()).map(|group| group.name());
        report
            .analysis
            .unseen_groups()
            .into_iter()
            .map(|group| group.name)
            .chain(withdrawn)
            .map(String::from)
            .collect()
    }

    pub fn look(&self, now: Instant) -> Moment {
        let latest = self.latest.borrow().clone();
        let age =
            latest.as_ref().map(|latest| now.saturating_duration_since(latest.round.finished));
        Moment {
            latest,
            upkeep: *self.upkeep.borrow(),
            stale_age: age.filter(|&age| age > self.lifetime),
        }
    }
}

/// The state at one moment. Its reasons name nothing in the cluster, since `/readyz` gives them to anyone.
pub(super) struct Moment {
    latest: Option<Arc<Published>>,
    upkeep: Upkeep,
    /// The age of data that is too old.
    stale_age: Option<Duration>,
}

impl Moment {
    pub fn fresh(&self) -> Result<Arc<Published>, String> {
        match (&self.latest, self.stale_age) {
            (None, _) => Err("the first round has not ended yet".into()),
            (Some(_), Some(age)) => Err(format!(
                "the last round ended {} ago, which is too long to trust it. Check that lagprobe is not starved of CPU",
                human_duration(age)
            )),
            (Some(latest), None) => Ok(latest.clone()),
        }
    }

    pub fn readiness(&self) -> Result<(), String> {
        let round = &self.fresh()?.round;
        if succeeded(round) {
            return Ok(());
        }
        let cause = round.report.findings().first().map(|cause| format!(" ({})", cause.code()));
        Err(format!(
            "no lag could be read{}. /api/report says what to change",
            cause.unwrap_or_default()
        ))
    }

    pub fn vitals(&self) -> Vitals {
        let last_round = self.latest.as_ref().map(|latest| {
            let Round { number, finished_at, took, .. } = *latest.round;
            LastRound { number, finished_at, took, succeeded: succeeded(&latest.round) }
        });
        Vitals {
            is_ready: self.readiness().is_ok(),
            last_round,
            last_success: self.latest.as_ref().and_then(|latest| latest.last_success),
            posts: None,
            upkeep: self.upkeep,
        }
    }
}

fn succeeded(round: &Round) -> bool {
    round.report.coverage() != Coverage::None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::monitor::Recorder;
    use crate::store;

    #[test]
    fn data_is_withdrawn_when_two_rounds_are_missed() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/stored/version-1.json");
        let snapshot = store::load(path.as_ref()).unwrap().unwrap().snapshot;
        let round =
            Recorder::new(&Default::default()).record(crate::analyse(snapshot), Instant::now());
        let ended = round.finished;
        let state = State::new(Duration::from_secs(15), Duration::from_secs(10));
        state.publish(Arc::new(round));

        let after = |seconds| state.look(ended + Duration::from_secs(seconds));
        assert!(after(50).fresh().is_ok() && after(50).vitals().is_ready);
        let stale = after(51);
        assert!(stale.fresh().is_err() && stale.readiness().unwrap_err().contains("51s ago"));
        let vitals = stale.vitals();
        assert!(!vitals.is_ready && vitals.last_round.is_some() && vitals.last_success.is_some());
    }
}
