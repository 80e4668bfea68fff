//! Retrying what is worth it, inside the round's deadline.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep};

use super::Context;
use crate::model::{FailureId, Observed, Retry};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(20);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(FIRST_PAUSE)
    .with_max_delay(Duration::from_millis(400));
/// A retry with less time than this would only turn a telling failure into a timeout.
const TIME_TO_ANSWER: Duration = Duration::from_millis(100);

/// The pause before another attempt, if one should be made after this many retries.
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

/// The retries of one request.
#[derive(Default)]
pub(crate) struct Retries(usize);

impl Retries {
    /// Whether to try again after this failure. If so, it has paused.
    pub async fn allow(&mut self, context: &Context, failure: FailureId) -> bool {
        let Some(pause) = pause_before_retry(context, context.retry(failure), self.0) else {
            return false;
        };
        sleep(pause).await;
        self.0 += 1;
        true
    }
}

pub(crate) async fn retrying<T, F: Future<Output = Observed<T>>>(
    context: &Context,
    attempt: impl Fn() -> F,
) -> Observed<T> {
    let mut retries = Retries::default();
    loop {
        match attempt().await {
            Err(failure) if retries.allow(context, failure).await => {}
            outcome => return outcome,
        }
    }
}
