//! The latest round, and whether it can still be trusted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::round_cache::{PageRequest, RoundCache};
use crate::analysis::Coverage;
use crate::model::human_duration;
use crate::monitor::Round;
use crate::render::prometheus::{Data, ExporterStatus, FileStatus, GroupFigures, LastRound, Posts};
use crate::report::Report;

/// Data is withdrawn when this many rounds could have ended since, each at its deadline.
const MISSED_ROUNDS: u32 = 2;

#[derive(Default)]
pub(crate) struct State {
    latest: Mutex<Option<Arc<Published>>>,
    round_cache: Mutex<RoundCache<Round>>,
    pub files: Mutex<FileStatus>,
    /// The groups in the state file, which are used until the first round.
    pub remembered: Mutex<Vec<String>>,
    pub interval: Duration,
    pub lifetime: Duration,
}

pub(super) struct Published {
    pub round: Arc<Round>,
    pub figures: Vec<GroupFigures>,
    last_success: Option<Timestamp>,
}

impl Data for Published {
    fn report_and_figures(&self) -> (&Report, &[GroupFigures]) {
        (&self.round.report, &self.figures)
    }
}

impl State {
    pub fn new(interval: Duration, timeout: Duration) -> Self {
        let lifetime = interval.saturating_add(timeout).saturating_mul(MISSED_ROUNDS);
        Self { interval, lifetime, ..Self::default() }
    }

    pub fn publish(&self, round: Arc<Round>) {
        let earlier = self.latest.lock().as_ref().and_then(|earlier| earlier.last_success);
        let last_success = succeeded(&round).then_some(round.finished_at).or(earlier);
        let figures = GroupFigures::all(&round.report);
        let published = Arc::new(Published { round, figures, last_success });
        // Freeing a large round is slow, so it is done after the lock is released.
        let _replaced = self.latest.lock().replace(published);
        self.round_cache.lock().expire(Instant::now());
    }

    /// However old it is.
    pub fn round_for_page(&self, request: PageRequest) -> Option<Arc<Round>> {
        let latest = self.latest.lock().as_ref()?.round.clone();
        let name = latest.report.analysis.taken_at().as_millisecond();
        Some(self.round_cache.lock().choose(request, (name, latest), Instant::now()))
    }

    /// The groups that are known to exist, and of which there is no fresh data.
    pub fn unseen_groups(&self, view: &StateView) -> Vec<String> {
        let Some(latest) = &view.latest else { return self.remembered.lock().clone() };
        let report = &latest.round.report;
        let withdrawn =
            report.groups().filter(|_| view.stale_age.is_some()).map(|group| group.name());
        let unseen = report.analysis.unseen_groups().into_iter().map(|group| group.name);
        unseen.chain(withdrawn).map(String::from).collect()
    }

    pub fn look(&self, now: Instant) -> StateView {
        let latest = self.latest.lock().clone();
        let age =
            latest.as_ref().map(|latest| now.saturating_duration_since(latest.round.finished));
        let stale_age = age.filter(|&age| age > self.lifetime);
        StateView { latest, files: *self.files.lock(), stale_age }
    }
}

/// The state at one moment. Its reasons name nothing in the cluster, since `/readyz` gives them to anyone.
pub(super) struct StateView {
    latest: Option<Arc<Published>>,
    files: FileStatus,
    /// The age of data that is too old.
    stale_age: Option<Duration>,
}

impl StateView {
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
        let cause = cause.unwrap_or_default();
        Err(format!("no lag could be read{cause}. /api/report says what to change"))
    }

    pub fn status(&self, posts: Option<Posts>) -> ExporterStatus {
        let last_round = self.latest.as_ref().map(|latest| {
            let Round { number, finished_at, took, .. } = *latest.round;
            LastRound { number, finished_at, took, succeeded: succeeded(&latest.round) }
        });
        ExporterStatus {
            is_ready: self.readiness().is_ok(),
            last_round,
            last_success: self.latest.as_ref().and_then(|latest| latest.last_success),
            posts,
            files: self.files,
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
        assert!(after(50).fresh().is_ok() && after(50).status(None).is_ready);
        let stale = after(51);
        assert!(stale.fresh().is_err() && stale.readiness().unwrap_err().contains("51s ago"));
        let status = stale.status(None);
        assert!(!status.is_ready && status.last_round.is_some() && status.last_success.is_some());
    }
}
