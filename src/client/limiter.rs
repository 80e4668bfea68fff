//! Keeping the number of connections within the process's limit on open files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use super::open_files::{exhausted, soft_limit};
use super::{Connection, Context};
use crate::model::{Cause, Endpoint, FailureId};

/// For the standard streams, the runtime, and files such as a state file.
const RESERVED: u64 = 16;
const FEWEST_CONNECTIONS: u64 = 4;
const MOST_CONNECTIONS: u64 = 1024;
const LOOK_FOR_IDLE_EVERY: Duration = Duration::from_millis(5);

/// The connections of a round, by endpoint.
pub(super) type Slots = Mutex<BTreeMap<Endpoint, Arc<AsyncMutex<Slot>>>>;

#[derive(Default)]
pub(super) enum Slot {
    #[default]
    Empty,
    Open(Arc<Connection>),
    Failed(FailureId, Instant),
}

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
