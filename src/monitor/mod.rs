//! Rounds on an interval, in the background, for `watch` and `serve`. Readers never wait for Kafka.

mod recorder;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

pub(crate) use recorder::{Past, Recorder, Round};
use tokio::sync::watch;

use crate::analysis::Options;
use crate::model::{Policy, Query};
use crate::probe::{Probe, Reporter};
use crate::settings::Settings;

/// Even after a slow round, pause for the interval divided by this, to spare the brokers.
const MIN_PAUSE_DIVISOR: u32 = 10;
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

impl Plan {
    /// The cluster's name in the config file.
    pub fn cluster_name(&self) -> Option<String> {
        self.options.policy.cluster.clone()
    }
}

/// The latest round, or `None` until the first has finished. `changed` fails if the collecting thread has died.
///
/// Clone the `Arc` out and drop the borrow at once, since a borrow blocks the next round.
pub(crate) type Rounds = watch::Receiver<Option<Arc<Round>>>;

/// The latest round, once there is one that this receiver has not seen.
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
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let Plan { settings, query, options, interval } = plan;
        let (mut recorder, lookups) =
            (Recorder::new(&past), interval.as_millis() * AGE_LOOKUPS_PER_MILLISECOND);
        let mut probe = Probe::resume(settings, query, Reporter { options, history: past.history })
            .age_lookups_per_poll(lookups.try_into().unwrap_or(usize::MAX));
        let span = tracing::Span::current();
        thread::Builder::new().name("collect".into()).spawn(move || {
            let _cluster = span.enter();
            loop {
                let started = Instant::now();
                new_policies.try_iter().for_each(|policy| *probe.policy_mut() = policy);
                let round = recorder.record(runtime.block_on(probe.poll()), started);
                publisher.send_replace(Some(Arc::new(round)));
                let rest =
                    interval.saturating_sub(started.elapsed()).max(interval / MIN_PAUSE_DIVISOR);
                if woken.recv_timeout(rest) == Err(mpsc::RecvTimeoutError::Disconnected) {
                    return;
                }
            }
        })?;
        Ok(Self { rounds, wake, policies })
    }

    pub fn rounds(&self) -> Rounds {
        self.rounds.clone()
    }

    /// Each round that ends, but for those that a slow reader misses.
    #[cfg(feature = "watch")]
    pub fn stream(&self) -> futures_util::stream::BoxStream<'static, io::Result<Arc<Round>>> {
        Box::pin(futures_util::stream::unfold(self.rounds(), |mut rounds| async {
            Some((next(&mut rounds).await, rounds))
        }))
    }

    /// Starts the next round without waiting for the interval.
    pub fn refresh(&self) {
        // If it is full, a round has been asked for already.
        let _ = self.wake.try_send(());
    }

    /// It applies from the next round, which is started now.
    pub fn set_policy(&self, policy: Policy) {
        // If the thread has died, its rounds say so.
        let _ = self.policies.send(policy);
        self.refresh();
    }
}
