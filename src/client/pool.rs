//! One connection per broker, opened when first needed.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep};

use super::bootstrap_memory::{BootstrapMemory, differ};
use super::credentials::Credentials;
use super::denials::{Denials, Right};
use super::dial::{Dialer, Lookup};
use super::limiter::{ConnectionLimiter, Slot, Slots};
use super::race::first_success;
use super::retry::{FIRST_PAUSE, retrying};
use super::{Connection, Context};
use crate::model::{
    Address, BrokerId, Cause, Endpoint, Failure, FailureId, Observed, Phase, Retry,
};
use crate::settings::Settings;
use crate::wire::metadata::{BrokerMetadata, Metadata, MetadataRequest};

pub(crate) struct Client {
    pub context: Arc<Context>,
    pub denials: Denials,
    pub(super) dialer: Dialer,
    pub(super) bootstrap_memory: Arc<Mutex<BootstrapMemory>>,
    first_to_answer: Mutex<Option<(Address, SocketAddr)>>,
    /// Failures at addresses that may be another cluster's, which say nothing about our credentials.
    set_aside: Mutex<BTreeSet<FailureId>>,
    /// Where else to start, should the bootstrap addresses die between rounds.
    former_brokers: Vec<Address>,
    cluster_id: Mutex<Option<String>>,
    addresses: Mutex<BTreeMap<BrokerId, Address>>,
    slots: Arc<Slots>,
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        let credentials = Credentials::new(&settings);
        Self::with(settings, credentials, ConnectionLimiter::new())
    }

    fn with(settings: Settings, credentials: Credentials, limiter: ConnectionLimiter) -> Self {
        let slots = Arc::<Slots>::default();
        let context = Arc::new(Context::new(settings));
        Self {
            dialer: Dialer::new(context.clone(), credentials, limiter, slots.clone()),
            context,
            denials: Denials::default(),
            bootstrap_memory: Arc::default(),
            first_to_answer: Mutex::default(),
            set_aside: Mutex::default(),
            former_brokers: Vec::new(),
            cluster_id: Mutex::default(),
            addresses: Mutex::default(),
            slots,
        }
    }

    /// A client with a new deadline and an empty journal, which takes over the idle connections.
    pub fn next_round(&self) -> Self {
        let journal = self.context.journal().clone();
        let failures: Vec<_> = journal
            .connections
            .iter()
            .filter_map(|record| record.failure.filter(|id| !self.set_aside.lock().contains(id)))
            .map(|id| journal.failures[id].clone())
            .collect();
        let mut settings = self.context.settings.clone();
        let credentials =
            self.dialer.credentials.after(&failures, &mut settings, std::time::Instant::now());
        let mut next = Self::with(settings, credentials, self.dialer.limiter.clone());
        next.denials = self.denials.for_next_round();
        next.bootstrap_memory = self.bootstrap_memory.clone();
        if self.has_seen_other_cluster() {
            // A kept connection would hold us to a cluster that the addresses may have left.
            return next;
        }
        next.former_brokers = self.brokers().into_values().collect();
        if next.former_brokers.is_empty() {
            next.former_brokers.clone_from(&self.former_brokers);
        }
        let idle = std::mem::take(&mut *self.slots.lock())
            .into_values()
            .filter_map(|slot| open_in(&slot))
            .filter(|open| open.backlog() == 0);
        for connection in idle {
            // Its certificates and versions still belong in the snapshot.
            let record = journal
                .connections
                .iter()
                .rfind(|record| record.endpoint == connection.endpoint && record.failure.is_none());
            next.context.journal().connections.extend(record.cloned());
            next.keep(connection.kept_for(&next.context));
        }
        next
    }

    fn keep(&self, connection: Connection) {
        let endpoint = connection.endpoint.clone();
        self.slots
            .lock()
            .insert(endpoint, Arc::new(AsyncMutex::new(Slot::Open(Arc::new(connection)))));
    }

    /// Learns the brokers from the first bootstrap address that answers, or gives each address's failure.
    pub async fn bootstrap(&self) -> Result<(), Vec<(Address, FailureId)>> {
        let given = &self.context.settings.bootstrap;
        let former = self.former_brokers.iter().filter(|address| !given.contains(address));
        let attempts = given.iter().chain(former).map(async |address| {
            let endpoint = Endpoint { broker: None, address: address.clone() };
            let ask = || async {
                let connection = self.connect(endpoint.clone()).await?;
                Ok((brokers_from(&connection).await?, connection))
            };
            retrying(&self.context, ask).await.map_err(|failure| (address.clone(), failure))
        });
        let (metadata, connection) = first_success(&self.context, attempts.collect()).await?;
        self.cluster_id.lock().clone_from(&metadata.cluster_id);
        *self.first_to_answer.lock() =
            Some((connection.endpoint.address.clone(), connection.socket));
        self.dialer.login.iter().for_each(|login| *login.has_found_cluster.lock() = true);
        self.learn_brokers(&metadata.brokers);
        let same_address =
            self.brokers().into_iter().find(|(_, address)| *address == connection.endpoint.address);
        if let Some((id, address)) = same_address {
            self.keep(
                connection.identified(Endpoint { broker: Some(id), address }, self.cluster_id()),
            );
        }
        Ok(())
    }

    /// The cluster id behind every socket address of a name, each on a connection of its own.
    pub async fn survey(&self, address: &Address) -> Vec<Observed<Option<String>>> {
        let endpoint = Endpoint { broker: None, address: address.clone() };
        let lookup = match self.dialer.look_up(&endpoint).await {
            Ok(lookup) => lookup,
            Err(failure) => return vec![Err(failure)],
        };
        let visits = lookup.sockets.iter().map(async |&socket| {
            self.cluster_id_at(&endpoint, &lookup, socket, &Mutex::new(Phase::Dns)).await
        });
        join_all(visits).await
    }

    pub(super) async fn cluster_id_at(
        &self,
        endpoint: &Endpoint,
        lookup: &Lookup,
        socket: SocketAddr,
        progress: &Mutex<Phase>,
    ) -> Observed<Option<String>> {
        let opening = self.dialer.open_socket(endpoint, lookup, socket, Some(progress));
        Ok(brokers_from(&opening.boxed().await?).await?.cluster_id)
    }

    /// Where [`Self::bootstrap`] learned the brokers.
    pub(super) fn first_to_answer(&self) -> Option<(Address, SocketAddr)> {
        self.first_to_answer.lock().clone()
    }

    /// Whether the addresses are known to lead to more than one cluster.
    pub fn has_seen_other_cluster(&self) -> bool {
        let (memory, ours) = (self.bootstrap_memory.lock(), self.cluster_id());
        memory.cluster_ids.values().any(|theirs| differ(theirs, &ours))
    }

    pub(super) fn set_aside(&self, failure: FailureId) {
        self.set_aside.lock().insert(failure);
    }

    pub fn cluster_id(&self) -> Option<String> {
        self.cluster_id.lock().clone()
    }

    /// Every broker heard of in this round.
    pub fn brokers(&self) -> BTreeMap<BrokerId, Address> {
        self.addresses.lock().clone()
    }

    pub fn knows(&self, broker: BrokerId) -> bool {
        self.addresses.lock().contains_key(&broker)
    }

    pub fn learn_brokers(&self, brokers: &[BrokerMetadata]) {
        self.addresses.lock().extend(brokers.iter().map(|broker| {
            // An impossible port becomes 0, which fails to connect and so is reported against this broker.
            let port = u16::try_from(broker.port).unwrap_or(0);
            (broker.id, Address { host: broker.host.clone(), port })
        }));
    }

    pub fn is_event_hubs(&self) -> bool {
        self.addresses.lock().values().any(Address::is_event_hubs)
    }

    /// Runs a test of a right, unless that right was denied a short time ago.
    pub async fn unless_denied<T>(
        &self,
        right: Right,
        test: impl Future<Output = Observed<T>>,
    ) -> Observed<T> {
        if let Some(denial) = self.denials.recent(&self.context, &right) {
            return Err(denial);
        }
        let outcome = test.await;
        self.denials.note(&self.context, right, outcome.as_ref().err().copied());
        outcome
    }

    pub async fn broker(&self, id: BrokerId) -> Observed<Arc<Connection>> {
        let address = self.addresses.lock().get(&id).cloned();
        let address =
            address.ok_or_else(|| self.fail_locally(Cause::UnlistedBroker { broker: id }))?;
        self.connect(Endpoint { broker: Some(id), address }).await
    }

    /// Asks what any broker can answer. If the first stalls another is asked too, since every row may depend on it.
    pub async fn ask_any<T, F: Future<Output = Observed<T>>>(
        &self,
        ask: impl Fn(Arc<Connection>) -> F,
    ) -> Observed<T> {
        let attempt = || async { ask(self.any().await?).await };
        let elsewhere = async {
            sleep(self.context.straggler_timeout()).await;
            self.abandon_busy_connections();
            Box::pin(attempt()).await
        };
        tokio::select! {
            biased;
            outcome = attempt() => outcome,
            Ok(value) = elsewhere => Ok(value),
        }
    }

    /// For a request that any broker can answer: the least busy connection that has answered before.
    pub async fn any(&self) -> Observed<Arc<Connection>> {
        let open = self
            .slots
            .lock()
            .values()
            .filter_map(|slot| open_in(slot))
            .filter(|open| open.is_proven())
            .min_by_key(|open| open.backlog());
        if let Some(connection) = open {
            return Ok(connection);
        }
        let bootstrap = self
            .context
            .settings
            .bootstrap
            .iter()
            .map(|address| Endpoint { broker: None, address: address.clone() });
        let brokers =
            self.brokers().into_iter().map(|(id, address)| Endpoint { broker: Some(id), address });
        let attempts =
            Vec::from_iter(bootstrap.chain(brokers).map(|endpoint| self.connect(endpoint)));
        let connection = first_success(&self.context, attempts).await;
        connection.map_err(|failures| {
            failures.first().copied().unwrap_or_else(|| self.fail_locally(Cause::OutOfTime))
        })
    }

    /// Replies come in order, so new requests get new connections instead of waiting behind unanswered ones.
    pub fn abandon_busy_connections(&self) {
        self.slots
            .lock()
            .retain(|_, slot| open_in(slot).is_none_or(|connection| connection.backlog() == 0));
    }

    /// A failure that no broker is to blame for. It is laid at the first bootstrap address.
    pub fn fail_locally(&self, cause: Cause) -> FailureId {
        let first = self.context.settings.bootstrap.first().cloned();
        let endpoint = Endpoint {
            broker: None,
            address: first.unwrap_or(Address { host: String::new(), port: 0 }),
        };
        self.context.fail(Failure { phase: Phase::Request, endpoint, call: None, cause })
    }

    fn connect(&self, endpoint: Endpoint) -> BoxFuture<'_, Observed<Arc<Connection>>> {
        // Inline, the handshakes would swell the future of every request, and all of them overflow a thread's stack.
        Box::pin(async move { self.reuse_or_open(&endpoint).await })
    }

    async fn reuse_or_open(&self, endpoint: &Endpoint) -> Observed<Arc<Connection>> {
        let slot = self.slots.lock().entry(endpoint.clone()).or_default().clone();
        // Callers that arrive during a dial wait here, and share its outcome.
        let mut slot = slot.lock().await;
        match &*slot {
            Slot::Open(connection) if connection.is_usable() => return Ok(connection.clone()),
            &Slot::Failed(failure, at)
                if at.elapsed() < FIRST_PAUSE || self.context.retry(failure) == Retry::Never =>
            {
                return Err(failure);
            }
            _ => {}
        }
        let opened = self.dialer.open(endpoint).await;
        let opened = opened
            .map(|connection| Arc::new(connection.identified(endpoint.clone(), self.cluster_id())));
        *slot = match &opened {
            Ok(connection) => Slot::Open(connection.clone()),
            Err(failure) => Slot::Failed(*failure, Instant::now()),
        };
        opened
    }
}

fn open_in(slot: &AsyncMutex<Slot>) -> Option<Arc<Connection>> {
    match &*slot.try_lock().ok()? {
        Slot::Open(connection) if connection.is_usable() => Some(connection.clone()),
        _ => None,
    }
}

async fn brokers_from(connection: &Connection) -> Observed<Metadata> {
    let (metadata, origin) = connection.ask(MetadataRequest::Brokers).await?;
    if metadata.brokers.is_empty() {
        // A broker that has just started answers like this. With nobody to ask, the cluster would look empty.
        return Err(origin.fail(Cause::NoBrokers));
    }
    Ok(metadata)
}
