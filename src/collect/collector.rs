//! Rounds of collection, one or many, over kept connections.

use std::{io, thread};

use tokio::runtime::{self, Builder, Handle};

use super::bootstrap::{self, Bootstrap};
use super::draft::Draft;
use super::memory::Memory;
use super::offsets_topic::{CommitSink, read_history};
use super::plan;
use crate::client::{Client, check_free};
use crate::model::{Cause, Query, Scan, Snapshot};
use crate::settings::Settings;

const FILES_FOR_A_RUNTIME: usize = 6;

/// Reads a cluster once, and returns by the deadline in the settings.
///
/// It cannot fail: whatever could not be read is in the snapshot, with the reason. It blocks the calling thread, and
/// logs in anew each time. For async code, and for reading more than once, there is [`Probe`](crate::Probe).
pub fn collect(settings: &Settings, query: &Query) -> Snapshot {
    let once = || Runtime::new().round(&mut Collector::new(settings.clone()), query);
    if Handle::try_current().is_err() {
        return once();
    }
    // A runtime cannot start on a thread that is already inside one.
    thread::scope(|scope| scope.spawn(once).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub(crate) struct Collector {
    client: Client,
    memory: Memory,
}

impl Collector {
    pub fn new(settings: Settings) -> Self {
        Self { client: Client::new(settings), memory: Memory::default() }
    }

    /// Limits the search for ages to so many lookups a round. What one round leaves open, the next goes on with.
    pub fn limit_age_lookups(&mut self, per_round: usize) {
        self.memory.ages.budget = Some(per_round);
    }

    pub async fn round(&mut self, query: &Query) -> Snapshot {
        self.begin_round();
        Box::pin(plan::run(&self.client, query, &mut self.memory)).await
    }

    fn begin_round(&mut self) {
        self.client = self.client.next_round();
        self.memory.ages.begin_round();
    }

    /// It holds the connections and failures, and no group.
    fn bare_snapshot(&mut self, query: &Query, bootstrap: Bootstrap) -> Snapshot {
        Draft::new(&self.client, query, &mut self.memory).finish(bootstrap)
    }
}

/// Runs a collector on the calling thread. If no runtime can be started, each snapshot says why.
pub(crate) struct Runtime(io::Result<runtime::Runtime>);

impl Runtime {
    pub fn new() -> Self {
        // tokio panics if it cannot open its pipe for signals.
        Self(
            check_free(FILES_FOR_A_RUNTIME)
                .and_then(|()| Builder::new_current_thread().enable_all().build()),
        )
    }

    pub fn round(&self, collector: &mut Collector, query: &Query) -> Snapshot {
        match &self.0 {
            Ok(runtime) => runtime.block_on(collector.round(query)),
            Err(error) => collector.bare_snapshot(query, unusable(&collector.client, error)),
        }
    }

    /// Passes a group's commits to `sink`, from `since` in milliseconds since the Unix epoch.
    pub fn history(
        &self,
        collector: &mut Collector,
        group: &str,
        since: Option<i64>,
        sink: &mut impl CommitSink,
    ) -> (Snapshot, Scan) {
        collector.begin_round();
        let client = &collector.client;
        let (bootstrap, scan) = match &self.0 {
            Ok(runtime) => runtime.block_on(Box::pin(bootstrap::before(
                client,
                read_history(client, group, since, sink),
            ))),
            Err(error) => (unusable(client, error), None),
        };
        (
            collector.bare_snapshot(&Query::default().group(group), bootstrap),
            scan.unwrap_or_default(),
        )
    }
}

fn unusable(client: &Client, error: &io::Error) -> Bootstrap {
    let failure =
        client.fail_locally(Cause::Io { detail: format!("the network cannot be used: {error}") });
    let addresses = client.context.settings.bootstrap.iter();
    Bootstrap::failed(addresses.map(|address| (address.clone(), failure)).collect())
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // A name lookup cannot be cancelled, and waiting for one would hold us past the deadline.
        if let Ok(runtime) = std::mem::replace(&mut self.0, Err(io::ErrorKind::NotConnected.into()))
        {
            runtime.shutdown_background();
        }
    }
}
