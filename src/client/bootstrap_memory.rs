//! Which cluster each bootstrap address led to in earlier rounds.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::model::{Address, Failure};

/// As long as the longest wait between rejected logins.
const REJECTION_STANDS_FOR: Duration = Duration::from_secs(15 * 60);

/// Behind a TLS proxy that routes by name, two names with one IP address may lead to two clusters.
pub(super) type Target = (Address, SocketAddr);

/// What the checks of earlier rounds found.
#[derive(Default)]
pub(super) struct BootstrapMemory {
    pub cluster_ids: BTreeMap<Target, Option<String>>,
    /// TCP connects that were still under way when their round ended. The kernel goes on with them.
    pub slow_connects: HashMap<SocketAddr, JoinHandle<bool>>,
    pub rejection: Option<(Failure, Instant)>,
}

pub(super) fn differ(a: &Option<String>, b: &Option<String>) -> bool {
    a.is_some() && b.is_some() && a != b
}

impl BootstrapMemory {
    pub fn begin_round(&mut self, first: &Target, id: &Option<String>, given: &[Address]) {
        // A cluster that was created anew has a new id at all its addresses.
        if let Some(old) = self.cluster_ids.get(first).filter(|&old| old != id).cloned() {
            self.cluster_ids.retain(|_, known| *known != old);
        }
        self.cluster_ids.insert(first.clone(), id.clone());
        self.cluster_ids.retain(|(address, _), _| given.contains(address));
        self.rejection.take_if(|(_, since)| since.elapsed() > REJECTION_STANDS_FOR);
    }
}
