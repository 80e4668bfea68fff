//! Retrying what is worth it, for the failed items only, inside the round's deadline.

use std::collections::BTreeMap;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep};

use super::Context;
use crate::model::{BrokerId, FailureId, Observed, Retry};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(20);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_millis(400));
/// A retry with less time than this would only turn a telling failure into a timeout.
const TIME_TO_ANSWER: Duration = Duration::from_millis(100);

/// The pause before another attempt, if one should be made after this many retries.
fn pause(context: &Context, failure: FailureId, retries: usize) -> Option<Duration> {
    pause_before_retry(context, context.failure(failure).retry(), retries)
}

pub(crate) fn pause_before_retry(
    context: &Context,
    retry: Retry,
    retries: usize,
) -> Option<Duration> {
    let allowed = match retry {
        Retry::Never => 0,
        Retry::Briefly => 3,
        Retry::WhileMoving => 6,
        Retry::WhileCatchingUp => 10,
        Retry::UntilDeadline => usize::MAX,
    };
    let pause = PAUSES.with_max_times(allowed).build().nth(retries)?;
    (Instant::now() + pause + TIME_TO_ANSWER < context.deadline()).then_some(pause)
}

pub(crate) async fn retrying<T>(
    context: &Context,
    mut attempt: impl AsyncFnMut() -> Observed<T>,
) -> Observed<T> {
    let mut retries = 0;
    loop {
        let outcome = attempt().await;
        match outcome.as_ref().err().and_then(|&failure| pause(context, failure, retries)) {
            Some(pause) => sleep(pause).await,
            None => return outcome,
        }
        retries += 1;
    }
}

pub(crate) type Failed<Item> = Vec<(Item, FailureId)>;

pub(crate) struct Routed<Item> {
    shards: BTreeMap<BrokerId, Vec<Item>>,
    failed: Failed<Item>,
}

impl<Item> FromIterator<(Item, Observed<BrokerId>)> for Routed<Item> {
    fn from_iter<I: IntoIterator<Item = (Item, Observed<BrokerId>)>>(routes: I) -> Self {
        let mut routed = Self { shards: BTreeMap::new(), failed: Vec::new() };
        for (item, route) in routes {
            match route {
                Ok(broker) => routed.shards.entry(broker).or_default().push(item),
                Err(failure) => routed.failed.push((item, failure)),
            }
        }
        routed
    }
}

/// Work whose items each belong to one broker: groups to their coordinator, partitions to their leader.
pub(crate) trait Sharded {
    type Item;

    /// `afresh` is set on a retry, when the routes known so far are in doubt.
    async fn route(&self, items: Vec<Self::Item>, afresh: bool) -> Routed<Self::Item>;

    /// Stores what it learns, and gives back the items that failed.
    async fn ask(&self, broker: BrokerId, items: Vec<Self::Item>) -> Failed<Self::Item>;

    /// The item will not be tried again.
    fn give_up(&self, item: Self::Item, failure: FailureId);
}

enum Task<Item> {
    Route(Vec<Item>, Option<Duration>),
    Ask(BrokerId, Vec<Item>),
}

/// Asks all brokers at once. Each one's failures are retried without waiting for the others.
pub(crate) async fn drive<W: Sharded>(context: &Context, work: &W, items: Vec<W::Item>) {
    let run = async |task, retries: usize| match task {
        Task::Route(items, pause) => {
            if let Some(pause) = pause {
                sleep(pause).await;
            }
            (work.route(items, pause.is_some()).await, retries)
        }
        Task::Ask(broker, items) => {
            (Routed { shards: BTreeMap::new(), failed: work.ask(broker, items).await }, retries)
        }
    };
    let mut running = FuturesUnordered::new();
    if !items.is_empty() {
        running.push(run(Task::Route(items, None), 0));
    }
    while let Some((Routed { shards, failed }, retries)) = running.next().await {
        running.extend(
            shards.into_iter().map(|(broker, items)| run(Task::Ask(broker, items), retries)),
        );
        let (mut again, mut wait) = (Vec::new(), None);
        for (item, failure) in failed {
            match pause(context, failure, retries) {
                Some(pause) => {
                    wait = Some(pause);
                    again.push(item);
                }
                None => work.give_up(item, failure),
            }
        }
        if !again.is_empty() {
            running.push(run(Task::Route(again, wait), retries + 1));
        }
    }
}
