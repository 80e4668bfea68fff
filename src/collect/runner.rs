//! Running a round's steps side by side, and handing what they give to the draft.

use std::future::poll_fn;
use std::task::Poll;

use futures_util::stream::BoxStream;
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::time::timeout;

use super::draft::Draft;
use super::order::Tick;
use crate::client::Client;

/// Each is told when its step began, which is before that step's first request.
type Merge<'a, T> = fn(&mut Draft<'a>, T, Tick);
type Update<'a> = Box<dyn FnOnce(&mut Draft<'a>) + Send + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct StepId(Tick);

struct Running<'a> {
    id: StepId,
    updates: BoxStream<'a, Update<'a>>,
    /// The plan has moved on without it.
    is_straggler: bool,
}

/// Steps make progress only while one of the `wait` methods runs. They send in the order in which they were started.
pub(super) struct Runner<'a> {
    pub draft: Draft<'a>,
    client: &'a Client,
    running: Vec<Running<'a>>,
    has_late_news: bool,
}

impl<'a> Runner<'a> {
    pub fn new(client: &'a Client, draft: Draft<'a>) -> Self {
        Self { draft, client, running: Vec::new(), has_late_news: false }
    }

    pub fn start<T: Send + 'a>(
        &mut self,
        step: impl Future<Output = T> + Send + 'a,
        merge: Merge<'a, T>,
    ) -> StepId {
        self.start_stream(step.into_stream(), merge)
    }

    /// For a step that gives its results as they arrive.
    pub fn start_stream<T: Send + 'a>(
        &mut self,
        step: impl Stream<Item = T> + Send + 'a,
        merge: Merge<'a, T>,
    ) -> StepId {
        let began = self.draft.clock.tick();
        let updates = step
            .map(move |value| -> Update<'a> { Box::new(move |draft| merge(draft, value, began)) });
        self.running.push(Running {
            id: StepId(began),
            updates: updates.boxed(),
            is_straggler: false,
        });
        StepId(began)
    }

    pub async fn wait_for(&mut self, id: StepId) {
        self.run_until(|this| this.running.iter().all(|step| step.id != id)).await;
    }

    /// All but the stragglers.
    pub async fn wait_for_all(&mut self) {
        self.run_until(|this| this.running.iter().all(|step| step.is_straggler)).await;
    }

    /// Steps that take too long go on in the background, as stragglers.
    pub async fn wait_or_move_on(&mut self) {
        if timeout(self.client.context.straggler_timeout(), self.wait_for_all()).await.is_err() {
            self.client.abandon_busy_connections();
            self.running.iter_mut().for_each(|step| step.is_straggler = true);
        }
    }

    /// Whether a straggler has given something since the last call. It is false once there are none left.
    pub async fn wait_for_stragglers(&mut self) -> bool {
        self.run_until(|this| this.has_late_news || this.running.is_empty()).await;
        // More is likely to follow, and each run of the plan reads logs again.
        let pause = self.client.context.straggler_timeout() / 4;
        let _ = timeout(pause, self.run_until(|this| this.running.is_empty())).await;
        std::mem::take(&mut self.has_late_news)
    }

    async fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        poll_fn(|task| {
            self.running.retain_mut(|step| {
                while let Poll::Ready(update) = step.updates.poll_next_unpin(task) {
                    let Some(update) = update else { return false };
                    self.has_late_news |= step.is_straggler;
                    update(&mut self.draft);
                }
                true
            });
            if is_done(self) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
