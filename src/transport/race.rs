//! Racing several attempts to reach one service, without waiting long for one that does not answer.

use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::timeout;

/// Each attempt starts when an earlier one fails, or has had its head start. The errors are in the order of failing.
pub(crate) async fn first_success<T, E>(
    attempts: Vec<impl Future<Output = Result<T, E>>>,
    head_start: Duration,
) -> Result<T, Vec<E>> {
    let mut waiting = attempts.into_iter();
    let mut running = FuturesUnordered::new();
    let mut errors = Vec::new();
    loop {
        running.extend(waiting.next());
        match timeout(head_start, running.next()).await {
            Ok(Some(Ok(value))) => return Ok(value),
            Ok(Some(Err(error))) => errors.push(error),
            Ok(None) => return Err(errors),
            Err(_still_silent) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn attempt(outcome: Option<Result<u8, u8>>) -> Result<u8, u8> {
        match outcome {
            Some(outcome) => outcome,
            None => std::future::pending().await,
        }
    }

    #[tokio::test]
    async fn neither_silence_nor_failure_hides_a_later_success() {
        let past_silence = [None, Some(Err(1)), Some(Ok(2))].map(attempt);
        assert_eq!(first_success(past_silence.into(), Duration::from_millis(1)).await, Ok(2));
        let failing = [Some(Err(1)), Some(Err(2))].map(attempt);
        assert_eq!(first_success(failing.into(), Duration::from_secs(3600)).await, Err(vec![1, 2]));
    }
}
