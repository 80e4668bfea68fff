//! Staying within the process's limit on open files, and noticing when it is reached.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use super::Context;
use super::pool::Slot;
use crate::model::{Cause, Endpoint, LoginFault, says_too_many_open_files};

/// For the standard streams, the runtime, and files such as a state file.
const RESERVED: u64 = 16;
const FEWEST_CONNECTIONS: u64 = 4;
const MOST_CONNECTIONS: u64 = 1024;
const LOOK_FOR_IDLE_EVERY: Duration = Duration::from_millis(5);

/// The connections of a round, by endpoint.
pub(super) type Slots = Mutex<BTreeMap<Endpoint, Arc<AsyncMutex<Slot>>>>;

/// A permit for each connection and each name lookup. Kept connections take theirs into the next round.
#[derive(Clone)]
pub(super) struct ConnectionLimiter(Arc<Semaphore>);

impl ConnectionLimiter {
    /// It takes half of what is left, since a lookup needs several files, and `serve` has clients of its own.
    pub fn new() -> Self {
        let share = soft_limit().unwrap_or(u64::MAX).saturating_sub(RESERVED) / 2;
        let permits = share.clamp(FEWEST_CONNECTIONS, MOST_CONNECTIONS);
        Self(Arc::new(Semaphore::new(permits.try_into().unwrap_or(1))))
    }

    /// At the limit, this closes a connection that nobody is using, or waits for there to be one.
    pub async fn admit(
        &self,
        context: &Context,
        slots: &Slots,
    ) -> Result<OwnedSemaphorePermit, Cause> {
        let mut acquire = std::pin::pin!(self.0.clone().acquire_owned());
        loop {
            if self.0.available_permits() == 0 {
                close_an_idle_connection(slots);
            }
            match timeout(LOOK_FOR_IDLE_EVERY, &mut acquire).await {
                Ok(Ok(permit)) => return Ok(permit),
                Err(_) if Instant::now() < context.deadline() => {}
                _ => return Err(exhausted("every connection that the limit allows was in use")),
            }
        }
    }
}

fn close_an_idle_connection(slots: &Slots) {
    let slots = slots.lock();
    let mut unlocked = slots.values().filter_map(|slot| slot.try_lock().ok());
    let idle =
        unlocked.find(|slot| matches!(&**slot, Slot::Open(it) if Arc::strong_count(it) == 1));
    if let Some(mut slot) = idle {
        *slot = Slot::Empty;
    }
}

#[cfg(unix)]
fn soft_limit() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current
}

#[cfg(not(unix))]
fn soft_limit() -> Option<u64> {
    None
}

fn exhausted(detail: impl ToString) -> Cause {
    Cause::TooManyOpenFiles { detail: detail.to_string(), limit: soft_limit() }
}

/// The error, if this many more files cannot be opened because of a limit.
pub(crate) fn check_free(count: usize) -> io::Result<()> {
    match (0..count).map(|_| File::open("/")).collect::<io::Result<Vec<_>>>() {
        Err(error) if says_too_many_open_files(&error.to_string()) => Err(error),
        _ => Ok(()),
    }
}

/// Gives the true cause of a failure that only shows a lack of file descriptors.
pub(super) fn unmask(cause: Cause) -> Cause {
    match &cause {
        Cause::Io { .. }
        | Cause::NameNotResolved { .. }
        | Cause::Login(LoginFault::TokenUnavailable(_) | LoginFault::Kerberos(_))
            if says_too_many_open_files(&cause.to_string()) =>
        {
            exhausted(cause)
        }
        // A resolver that cannot open /etc/hosts or a socket may just say that the name is unknown.
        Cause::NameNotResolved { .. } => check_free(2).map_or_else(exhausted, |()| cause),
        _ => cause,
    }
}
