//! Asking each broker about the items that belong to it, and retrying only those that failed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use tokio::time::sleep;

use super::retry::pause_before_retry;
use super::{Client, Connection};
use crate::model::{BrokerId, FailureId, Observed};

pub(crate) type Failed<Item> = Vec<(Item, FailureId)>;

/// Work whose items each belong to one broker: groups to their coordinator, partitions to their leader.
pub(crate) trait Sharded: Sync {
    type Item: Send;

    /// `afresh` is set on a retry, when the routes known so far are in doubt.
    fn route(
        &self,
        items: Vec<Self::Item>,
        afresh: bool,
    ) -> BoxFuture<'_, Vec<(Self::Item, Observed<BrokerId>)>>;

    /// Passes on what it learns, and gives back the items that failed.
    fn ask(
        &self,
        broker: Arc<Connection>,
        items: Vec<Self::Item>,
    ) -> BoxFuture<'_, Failed<Self::Item>>;

    /// The item will not be tried again.
    fn give_up(&self, item: Self::Item, failure: FailureId);
}

enum Task<Item> {
    Route(Vec<Item>, Option<Duration>),
    Ask(BrokerId, Vec<Item>),
}

/// Asks all brokers at once. Each one's failures are retried without waiting for the others.
pub(crate) async fn drive<W: Sharded>(client: &Client, work: &W, items: Vec<W::Item>) {
    let context = &client.context;
    let run = |task, retries: usize| async move {
        let (mut shards, mut failed) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        match task {
            Task::Route(items, pause) => {
                OptionFuture::from(pause.map(sleep)).await;
                for (item, route) in work.route(items, pause.is_some()).await {
                    match route {
                        Ok(broker) => shards.entry(broker).or_default().push(item),
                        Err(failure) => failed.push((item, failure)),
                    }
                }
            }
            Task::Ask(broker, items) => match client.broker(broker).await {
                Ok(connection) => failed = work.ask(connection, items).await,
                Err(failure) => failed.extend(items.into_iter().map(|item| (item, failure))),
            },
        }
        (shards, failed, retries)
    };
    let mut running = FuturesUnordered::new();
    if !items.is_empty() {
        running.push(run(Task::Route(items, None), 0));
    }
    while let Some((shards, failed, retries)) = running.next().await {
        running.extend(
            shards.into_iter().map(|(broker, items)| run(Task::Ask(broker, items), retries)),
        );
        let (mut again, mut wait) = (Vec::new(), None);
        for (item, failure) in failed {
            match pause_before_retry(context, context.retry(failure), retries) {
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
