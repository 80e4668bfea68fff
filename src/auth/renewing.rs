//! A credential that is fetched once for all connections, and again before it expires.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::model::Problem;

/// Times are the wall clock's, which unlike the monotonic one goes on while a laptop sleeps.
pub(super) struct Expiring<T> {
    value: T,
    renew_at: Timestamp,
    expires_at: Timestamp,
}

impl<T> Expiring<T> {
    /// Like Kafka's client, it renews when four fifths of the lifetime have passed.
    pub fn new(value: T, expires_at: Timestamp) -> Self {
        let margin = expires_at.duration_since(Timestamp::now()) / 5;
        Self { value, renew_at: expires_at.checked_sub(margin).unwrap_or(expires_at), expires_at }
    }
}

pub(super) struct Renewing<T> {
    latest: Mutex<Option<Result<Expiring<T>, Problem>>>,
    fetches: AtomicU64,
}

impl<T> Default for Renewing<T> {
    fn default() -> Self {
        Self { latest: Mutex::default(), fetches: AtomicU64::default() }
    }
}

impl<T: Clone> Renewing<T> {
    /// Callers that wait for the same fetch share its outcome, so a wrong secret is tried only once.
    pub async fn get(
        &self,
        fetch: impl Future<Output = Result<Expiring<T>, Problem>>,
    ) -> Result<T, Problem> {
        let fetches_before = self.fetches.load(Ordering::Relaxed);
        let mut latest = self.latest.lock().await;
        let has_waited = self.fetches.load(Ordering::Relaxed) != fetches_before;
        match &*latest {
            Some(Ok(held)) if has_waited || Timestamp::now() < held.renew_at => {
                return Ok(held.value.clone());
            }
            Some(Err(problem)) if has_waited => return Err(problem.clone()),
            _ => {}
        }
        let outcome = match (fetch.await, latest.take()) {
            (Err(_), Some(Ok(held))) if Timestamp::now() < held.expires_at => Ok(held),
            (outcome, _) => outcome,
        };
        self.fetches.fetch_add(1, Ordering::Relaxed);
        latest.insert(outcome).as_ref().map(|held| held.value.clone()).map_err(Clone::clone)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    const PAST: Timestamp = Timestamp::UNIX_EPOCH;
    const FUTURE: Timestamp = Timestamp::MAX;

    async fn gives(
        value: u8,
        renew_at: Timestamp,
        expires_at: Timestamp,
    ) -> Result<Expiring<u8>, Problem> {
        tokio::task::yield_now().await;
        Ok(Expiring { value, renew_at, expires_at })
    }

    async fn fails() -> Result<Expiring<u8>, Problem> {
        tokio::task::yield_now().await;
        Err(Problem::new("endpoint", "down", "Wait"))
    }

    #[test]
    fn renewal_comes_a_fifth_before_the_end() {
        let held = Expiring::new((), Timestamp::now() + SignedDuration::from_hours(52));
        assert_eq!(held.expires_at.duration_since(held.renew_at).as_hours(), 10);
    }

    #[tokio::test]
    async fn concurrent_callers_share_one_fetch_and_later_ones_try_again() {
        let cache = Renewing::default();
        let (first, second) = tokio::join!(cache.get(fails()), cache.get(gives(1, FUTURE, FUTURE)));
        assert!(first.is_err() && second.is_err());
        let both = tokio::join!(cache.get(gives(2, PAST, PAST)), cache.get(gives(3, PAST, PAST)));
        assert_eq!(both, (Ok(2), Ok(2)));
    }

    #[tokio::test]
    async fn a_failed_renewal_keeps_the_old_value_until_that_expires() {
        let cache = Renewing::default();
        assert_eq!(cache.get(gives(1, PAST, FUTURE)).await, Ok(1));
        assert_eq!(cache.get(fails()).await, Ok(1));
        assert_eq!(cache.get(gives(2, PAST, PAST)).await, Ok(2));
        assert!(cache.get(fails()).await.is_err());
        assert_eq!(cache.get(gives(3, FUTURE, FUTURE)).await, Ok(3));
        assert_eq!(cache.get(gives(4, FUTURE, FUTURE)).await, Ok(3));
    }
}
