//! Rounds on an interval, in the background, for `watch` and `serve`. Readers never wait for Kafka.

#![cfg_attr(
    not(all(feature = "watch", feature = "serve")),
    allow(dead_code, reason = "each command uses a part")
)]

mod recorder;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use jiff::Timestamp;
pub(crate) use recorder::{Past, Recorder};
use tokio::sync::watch;

use crate::analysis::{Options, Report};
use crate::collect::{Collector, Runtime};
use crate::model::{Policy, Query, Trail};
use crate::settings::Settings;

/// After a round that overran, the brokers still get this fraction of the interval as a rest.
const LEAST_REST: u32 = 10;
/// The budget of the search for ages. A lookup by time makes a broker read its log, which no other request does.
const AGE_LOOKUPS_PER_MILLISECOND: u128 = 5;

/// What to read, how to judge it, and how often.
pub(crate) struct Plan {
    pub settings: Settings,
    pub query: Query,
    pub options: Options,
    /// From the start of one round to the start of the next.
    pub interval: Duration,
}

/// A finished round. While Kafka is down there still is one, whose report says why.
#[derive(Debug)]
pub(crate) struct Round {
    /// Counted from 1.
    pub number: u64,
    /// It always has a history.
    pub report: Report,
    /// It includes this round.
    pub trail: Trail,
    pub finished_at: Timestamp,
    /// The same moment on a clock that is never set, for judging staleness.
    pub finished: Instant,
    pub took: Duration,
}

/// The latest round, or `None` until the first has finished. `changed` fails if the collecting thread has died.
///
/// Clone the `Arc` out and drop the borrow at once, since a borrow holds up the next round.
pub(crate) type Rounds = watch::Receiver<Option<Arc<Round>>>;

/// The latest round, once there is one that has not been given yet.
pub(crate) async fn next(rounds: &mut Rounds) -> io::Result<Arc<Round>> {
    let round = rounds.changed().await.ok().and_then(|()| rounds.borrow_and_update().clone());
    round.ok_or_else(|| io::Error::other("the thread that reads the cluster has died"))
}

/// Dropping it ends the collection after the round under way, and does not wait for that.
pub(crate) struct Monitor {
    rounds: Rounds,
    wake: mpsc::SyncSender<()>,
    policies: mpsc::Sender<Policy>,
}

impl Monitor {
    /// It fails only if no thread can be started.
    pub fn start(plan: Plan, past: Past) -> io::Result<Self> {
        let (publisher, rounds) = watch::channel(None);
        let (wake, woken) = mpsc::sync_channel(1);
        let (policies, new_policies) = mpsc::channel();
        thread::Builder::new()
            .name("collect".into())
            .spawn(move || run(plan, past, &publisher, &woken, &new_policies))?;
        Ok(Self { rounds, wake, policies })
    }

    pub fn rounds(&self) -> Rounds {
        self.rounds.clone()
    }

    /// Starts the next round without waiting for the interval.
    pub fn refresh(&self) {
        // If it is full, a round has been asked for already.
        let _ = self.wake.try_send(());
    }

    /// It holds from the next round that ends, which is started now.
    pub fn judge_by(&self, policy: Policy) {
        // If the thread has died, its rounds say so.
        let _ = self.policies.send(policy);
        self.refresh();
    }
}

fn run(
    plan: Plan,
    past: Past,
    publisher: &watch::Sender<Option<Arc<Round>>>,
    woken: &mpsc::Receiver<()>,
    policies: &mpsc::Receiver<Policy>,
) {
    let Plan { settings, query, options, interval } = plan;
    let (runtime, mut collector) = (Runtime::new(), Collector::new(settings));
    let lookups = interval.as_millis() * AGE_LOOKUPS_PER_MILLISECOND;
    collector.limit_age_lookups(lookups.try_into().unwrap_or(usize::MAX));
    let mut recorder = Recorder::new(options, past);
    loop {
        let started = Instant::now();
        let snapshot = runtime.round(&mut collector, &recorder.history().recall(&query));
        policies.try_iter().for_each(|policy| recorder.judge_by(policy));
        let round = recorder.record(snapshot, started);
        publisher.send_replace(Some(Arc::new(round)));
        let rest = interval.saturating_sub(started.elapsed()).max(interval / LEAST_REST);
        if woken.recv_timeout(rest) == Err(mpsc::RecvTimeoutError::Disconnected) {
            return;
        }
    }
}
