//! What several steps are built from.

use std::future::ready;
use std::sync::Arc;

use futures_util::{FutureExt, Stream, StreamExt, stream};
use tokio::sync::mpsc;

use crate::client::{Client, Connection, Retries};
use crate::model::{Name, Observed, Retry};

/// A broker too old to batch gets a request per group, this many at a time.
const REQUESTS_IN_FLIGHT: usize = 512;
const TOPICS_PER_REQUEST: usize = 500;

/// Where [`stream_of`]'s work puts its results.
pub(crate) struct Output<T>(mpsc::UnboundedSender<T>);

impl<T> Output<T> {
    pub fn give(&self, value: T) {
        // The stream owns the work, so it outlives this.
        let _ = self.0.send(value);
    }
}

/// The results of some work, as they arrive. The work runs while the stream is polled.
pub(super) fn stream_of<T, F: Future<Output = ()>>(
    work: impl FnOnce(Output<T>) -> F,
) -> impl Stream<Item = T> {
    let (sender, mut results) = mpsc::unbounded_channel();
    let work = work(Output(sender)).into_stream().filter_map(|()| ready(None));
    stream::select_with_strategy(stream::poll_fn(move |task| results.poll_recv(task)), work, |()| {
        stream::PollNext::Left
    })
}

/// Sends batches of names without waiting for replies, and joins their results in order.
pub(super) async fn in_batches<T, F: Future<Output = Vec<T>>>(
    names: &[Name],
    size: usize,
    send: impl Fn(Vec<Name>) -> F,
) -> Vec<T> {
    let batches = Vec::from_iter(names.chunks(size).map(|batch| send(batch.to_vec())));
    stream::iter(batches).buffered(REQUESTS_IN_FLIGHT).concat().await
}

/// Asks any broker about topics, and again about those whose failure may pass. `ask` answers for each, in order.
pub(super) async fn ask_about_topics<T, F: Future<Output = Observed<Vec<Observed<T>>>>>(
    client: &Client,
    names: &[Name],
    ask: impl Fn(Arc<Connection>, Vec<Name>) -> F,
) -> Vec<(Name, Observed<T>)> {
    let (context, ask) = (&client.context, &ask);
    let settle = |mut open: Vec<Name>| async move {
        let (mut settled, mut retries) = (Vec::new(), Retries::default());
        loop {
            let outcomes = client.ask_any(|connection| ask(connection, open.clone())).await;
            let outcomes =
                outcomes.unwrap_or_else(|failure| open.iter().map(|_| Err(failure)).collect());
            let mut failed = Vec::new();
            for (name, outcome) in open.into_iter().zip(outcomes) {
                match outcome {
                    Err(failure) if context.retry(failure) != Retry::Never => {
                        failed.push((name, failure))
                    }
                    outcome => settled.push((name, outcome)),
                }
            }
            let Some(&(_, failure)) = failed.first() else { return settled };
            if !retries.allow(context, failure).await {
                settled.extend(failed.into_iter().map(|(name, failure)| (name, Err(failure))));
                return settled;
            }
            open = failed.into_iter().map(|(name, _)| name).collect();
        }
    };
    in_batches(names, TOPICS_PER_REQUEST, settle).await
}
