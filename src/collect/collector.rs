//! Rounds of collection, one or many, over kept connections.

use std::cell::RefCell;
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::LocalSet;

use super::CommitSink;
use super::age_memory::AgeMemory;
use super::round::Round;
use super::visibility::Denials;
use crate::client::{Client, check_free};
use crate::model::{Cause, Query, Scan, Snapshot};
use crate::settings::Settings;

/// Testing for hidden groups and topics logs a denial on the broker, so one is believed for this long.
const DENIAL_LIFETIME: Duration = Duration::from_secs(180);
const FILES_FOR_A_RUNTIME: usize = 6;

/// Reads a cluster once, and returns by the deadline in the settings.
///
/// It cannot fail: whatever could not be read is in the snapshot, with the reason. It blocks the calling thread, so
/// async code should call it as it would any blocking function.
pub fn collect(settings: &Settings, query: &Query) -> Snapshot {
    let once = || Collector::new(settings.clone()).round(query);
    if Handle::try_current().is_err() {
        return once();
    }
    // A runtime cannot start on a thread that is already inside one.
    thread::scope(|scope| scope.spawn(once).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub(crate) struct Collector {
    client: Client,
    tasks: LocalSet,
    runtime: io::Result<Runtime>,
    has_run: bool,
    denials: Denials,
    denials_since: Instant,
    age_memory: RefCell<AgeMemory>,
}

impl Collector {
    pub fn new(settings: Settings) -> Self {
        Self {
            client: Client::new(settings),
            tasks: LocalSet::new(),
            // tokio panics if it cannot open its pipe for signals.
            runtime: check_free(FILES_FOR_A_RUNTIME)
                .and_then(|()| Builder::new_current_thread().enable_all().build()),
            has_run: false,
            denials: Denials::default(),
            denials_since: Instant::now(),
            age_memory: RefCell::default(),
        }
    }

    /// Limits the search for ages to so many lookups a round. What one round leaves open, the next goes on with.
    #[cfg(any(feature = "watch", feature = "serve"))]
    pub fn limit_age_lookups(&mut self, per_round: usize) {
        self.age_memory.get_mut().budget = Some(per_round);
    }

    pub fn round(&mut self, query: &Query) -> Snapshot {
        self.run(query, async |round| round.run().await).0
    }

    /// Passes a group's commits to `sink`, from `since` in milliseconds since the Unix epoch. The snapshot holds
    /// the connections and failures, and no group.
    pub fn history(
        &mut self,
        group: &str,
        since: Option<i64>,
        sink: &mut impl CommitSink,
    ) -> (Snapshot, Scan) {
        self.run(&Query::default().group(group), async |round| {
            round.read_history(group, since, sink).await
        })
    }

    fn run<T: Default>(
        &mut self,
        query: &Query,
        work: impl AsyncFnOnce(&Round<'_>) -> T,
    ) -> (Snapshot, T) {
        if std::mem::replace(&mut self.has_run, true) {
            self.client = self.client.next_round();
        }
        if self.denials_since.elapsed() > DENIAL_LIFETIME {
            (self.denials, self.denials_since) = (Denials::default(), Instant::now());
        }
        self.age_memory.get_mut().begin_round();
        let round = Round::new(&self.client, query, &self.denials, &self.age_memory);
        let outcome = match &self.runtime {
            Ok(runtime) => self.tasks.block_on(runtime, Box::pin(work(&round))),
            Err(error) => {
                round.fail_to_start(Cause::Io {
                    detail: format!("the network cannot be used: {error}"),
                });
                T::default()
            }
        };
        let mut snapshot = round.finish();
        snapshot.drop_cluster_if_ambiguous();
        (snapshot, outcome)
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        // A name lookup cannot be cancelled, and waiting for one would hold us past the deadline.
        if let Ok(runtime) =
            std::mem::replace(&mut self.runtime, Err(io::ErrorKind::NotConnected.into()))
        {
            runtime.shutdown_background();
        }
    }
}
