//! What all the connections of a round share: the settings, the deadline and the record of what happened.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, timeout_at};
use tracing::{Level, dispatcher};

use super::open_files;
use crate::log;
use crate::model::{
    Address, Api, Cause, ConnectionRecord, Endpoint, ErrorCode, Failure, FailureId, Failures,
    Retry, printable,
};
use crate::settings::Settings;

pub(crate) struct Context {
    pub settings: Settings,
    pub(super) started: Instant,
    deadline: Mutex<Instant>,
    journal: Mutex<Journal>,
}

#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub failures: Failures,
    pub connections: Vec<ConnectionRecord>,
    pub reply_times: BTreeMap<Api, Duration>,
    pub throttles: BTreeMap<Endpoint, Duration>,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        let started = Instant::now();
        let deadline = Mutex::new(started + settings.timeout);
        Self { settings, started, deadline, journal: Mutex::default() }
    }

    pub fn deadline(&self) -> Instant {
        *self.deadline.lock()
    }

    /// For a scan, which may take any time as long as it makes progress.
    pub fn renew_deadline(&self) {
        *self.deadline.lock() = Instant::now() + self.settings.timeout;
    }

    /// How long the slowest peer may hold up work that does not depend on it.
    pub fn straggler_timeout(&self) -> Duration {
        (self.settings.timeout / 4).min(Duration::from_secs(2))
    }

    /// Runs `work` until the deadline, and does not start it after that.
    pub async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        if Instant::now() >= self.deadline() {
            return Err(Cause::OutOfTime);
        }
        timeout_at(self.deadline(), work).await.unwrap_or(Err(Cause::TimedOut))
    }

    /// Where to dial for an address, after `--resolve`.
    pub fn dialled<'a>(&'a self, address: &'a Address) -> &'a Address {
        address.rerouted_by(&self.settings.reroutes).unwrap_or(address)
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock()
    }

    pub fn fail(&self, failure: Failure) -> FailureId {
        let cause = open_files::unmask(failure.cause);
        self.journal().failures.add(Failure { cause, ..failure })
    }

    pub fn failure(&self, id: FailureId) -> Failure {
        self.journal().failures[id].clone()
    }

    /// The same failure, with the cause that turned out to be behind it.
    pub fn blame(&self, id: FailureId, cause: Cause) -> FailureId {
        self.fail(Failure { cause, ..self.failure(id) })
    }

    pub fn retry(&self, id: FailureId) -> Retry {
        self.journal().failures[id].retry()
    }

    pub fn has_code(&self, id: FailureId, code: ErrorCode) -> bool {
        self.failure(id).code() == Some(code)
    }

    pub fn trace(&self, endpoint: &Endpoint, event: fmt::Arguments<'_>) {
        let millis = self.started.elapsed().as_secs_f64() * 1000.0;
        let emit =
            || tracing::debug!("{millis:7.1} ms  {}", printable(&format!("{endpoint}  {event}")));
        if self.settings.trace && !tracing::enabled!(Level::DEBUG) {
            dispatcher::with_default(&log::to_stderr(Level::DEBUG, log::Format::Text), emit);
        } else {
            emit();
        }
    }
}
