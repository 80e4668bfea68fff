//! Trying alternatives so that a silent one delays the others only a little.

use std::time::Duration;

use super::Context;
use crate::transport;

const HEAD_START: Duration = Duration::from_millis(500);

/// Gives the first value or every error, with a head start that fits the round's deadline.
pub(super) async fn first_success<T, E>(
    context: &Context,
    attempts: Vec<impl Future<Output = Result<T, E>>>,
) -> Result<T, Vec<E>> {
    transport::first_success(attempts, head_start(context)).await
}

pub(super) fn head_start(context: &Context) -> Duration {
    HEAD_START.min(context.straggler_timeout() / 2)
}
