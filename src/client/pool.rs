//! One connection per broker, opened when first needed.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::rc::Rc;

use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::bootstrap_check::BootstrapMemory;
use super::credentials::Credentials;
use super::dial::{Dialer, Lookup};
use super::open_files::{ConnectionLimiter, Slots};
use super::race::first_success;
use super::retry::{FIRST_PAUSE, retrying};
use super::{Connection, Context};
use crate::model::{
    Address, BrokerId, Cause, Endpoint, Failure, FailureId, Observed, Phase, Retry,
};
use crate::settings::Settings;
use crate::wire;
use crate::wire::metadata::Metadata;

pub(crate) struct Client {
    pub context: Rc<Context>,
    pub(super) dialer: Dialer,
    pub(super) bootstrap_memory: Rc<RefCell<BootstrapMemory>>,
    first_to_answer: RefCell<Option<(Address, SocketAddr)>>,
    /// Failures at addresses that may be another cluster's, which say nothing about our credentials.
    set_aside: RefCell<BTreeSet<FailureId>>,
    /// Where else to start, should the bootstrap addresses die between rounds.
    former_brokers: Vec<Address>,
    cluster_id: RefCell<Option<String>>,
    addresses: RefCell<BTreeMap<BrokerId, Address>>,
    slots: Rc<Slots>,
}

#[derive(Default)]
pub(super) enum Slot {
    #[default]
    Empty,
    Open(Rc<Connection>),
    Failed(FailureId, Instant),
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        let credentials = Credentials::new(&settings);
        Self::with(settings, credentials, ConnectionLimiter::new())
    }

    fn with(settings: Settings, credentials: Credentials, limiter: ConnectionLimiter) -> Self {
        let slots = Rc::<Slots>::default();
        let context = Rc::new(Context::new(settings));
        Self {
            dialer: Dialer::new(context.clone(), credentials, limiter, slots.clone()),
            context,
            bootstrap_memory: Rc::default(),
            first_to_answer: RefCell::default(),
            set_aside: RefCell::default(),
            former_brokers: Vec::new(),
            cluster_id: RefCell::default(),
            addresses: RefCell::default(),
            slots,
        }
    }

    /// A client with a new deadline and an empty journal, which takes over the idle connections.
    pub fn next_round(&self) -> Self {
        let journal = self.context.journal();
        let failures: Vec<_> = journal
            .connections
            .iter()
            .filter_map(|record| record.failure.filter(|id| !self.set_aside.borrow().contains(id)))
            .map(|id| journal.failures[id].clone())
            .collect();
        let mut settings = self.context.settings.clone();
        let credentials =
            self.dialer.credentials.after(&failures, &mut settings, std::time::Instant::now());
        let mut next = Self::with(settings, credentials, self.dialer.limiter.clone());
        next.bootstrap_memory = self.bootstrap_memory.clone();
        if self.has_seen_other_cluster() {
            // A kept connection would hold us to a cluster that the addresses may have left.
            return next;
        }
        next.former_brokers = self.brokers().into_values().collect();
        if next.former_brokers.is_empty() {
            next.former_brokers.clone_from(&self.former_brokers);
        }
        let idle = self
            .slots
            .take()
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
            .borrow_mut()
            .insert(endpoint, Rc::new(Mutex::new(Slot::Open(Rc::new(connection)))));
    }

    /// Learns the brokers from the first bootstrap address that answers, or gives each address's failure.
    pub async fn bootstrap(&self) -> Result<(), Vec<(Address, FailureId)>> {
        let given = &self.context.settings.bootstrap;
        let former = self.former_brokers.iter().filter(|address| !given.contains(address));
        let attempts = given.iter().chain(former).map(async |address| {
            let endpoint = Endpoint { broker: None, address: address.clone() };
            let ask = async || {
                let connection = self.connect(&endpoint).await?;
                Ok((brokers_from(&connection).await?, connection))
            };
            retrying(&self.context, ask).await.map_err(|failure| (address.clone(), failure))
        });
        let (metadata, connection) = first_success(&self.context, attempts).await?;
        self.cluster_id.replace(metadata.cluster_id.clone());
        self.first_to_answer
            .replace(Some((connection.endpoint.address.clone(), connection.socket)));
        self.dialer.login.iter().for_each(|login| login.has_found_cluster.set(true));
        self.learn_brokers(&metadata);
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
            self.cluster_id_at(&endpoint, &lookup, socket, &Cell::new(Phase::Dns)).await
        });
        join_all(visits).await
    }

    pub(super) async fn cluster_id_at(
        &self,
        endpoint: &Endpoint,
        lookup: &Lookup,
        socket: SocketAddr,
        progress: &Cell<Phase>,
    ) -> Observed<Option<String>> {
        let opening = self.dialer.open_socket(endpoint, lookup, socket, Some(progress));
        Ok(brokers_from(&Box::pin(opening).await?).await?.cluster_id)
    }

    /// Where [`Self::bootstrap`] learned the brokers.
    pub(super) fn first_to_answer(&self) -> Option<(Address, SocketAddr)> {
        self.first_to_answer.borrow().clone()
    }

    pub(super) fn set_aside(&self, failure: FailureId) {
        self.set_aside.borrow_mut().insert(failure);
    }

    pub fn cluster_id(&self) -> Option<String> {
        self.cluster_id.borrow().clone()
    }

    /// Every broker heard of in this round.
    pub fn brokers(&self) -> BTreeMap<BrokerId, Address> {
        self.addresses.borrow().clone()
    }

    pub fn knows(&self, broker: BrokerId) -> bool {
        self.addresses.borrow().contains_key(&broker)
    }

    pub fn learn_brokers(&self, metadata: &Metadata) {
        for broker in &metadata.brokers {
            self.learn_broker(broker.id, &broker.host, broker.port);
        }
    }

    pub fn learn_broker(&self, id: BrokerId, host: &str, port: i32) {
        // An impossible port becomes 0, which fails to connect and so is reported against this broker.
        let address = Address { host: host.to_owned(), port: u16::try_from(port).unwrap_or(0) };
        self.addresses.borrow_mut().insert(id, address);
    }

    pub async fn broker(&self, id: BrokerId) -> Observed<Rc<Connection>> {
        let address = self.addresses.borrow().get(&id).cloned();
        let address =
            address.ok_or_else(|| self.fail_locally(Cause::UnlistedBroker { broker: id }))?;
        self.connect(&Endpoint { broker: Some(id), address }).await
    }

    /// Asks what any broker can answer. If the first stalls another is asked too, since every row may depend on it.
    pub async fn ask_any<T>(&self, ask: impl AsyncFn(&Connection) -> Observed<T>) -> Observed<T> {
        let attempt = async || ask(&*self.any().await?).await;
        let elsewhere = async {
            sleep(self.context.patience()).await;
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
    pub async fn any(&self) -> Observed<Rc<Connection>> {
        let open = self
            .slots
            .borrow()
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
        let attempts = bootstrap.chain(brokers).map(async |endpoint| self.connect(&endpoint).await);
        let connection = first_success(&self.context, attempts).await;
        connection.map_err(|failures| {
            failures.first().copied().unwrap_or_else(|| self.fail_locally(Cause::OutOfTime))
        })
    }

    /// Replies come in order, so new requests get new connections instead of waiting behind unanswered ones.
    pub fn abandon_busy_connections(&self) {
        self.slots
            .borrow_mut()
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

    async fn connect(&self, endpoint: &Endpoint) -> Observed<Rc<Connection>> {
        let slot = self.slots.borrow_mut().entry(endpoint.clone()).or_default().clone();
        // Callers that arrive during a dial wait here, and share its outcome.
        let mut slot = slot.lock().await;
        match &*slot {
            Slot::Open(connection) if connection.is_usable() => return Ok(connection.clone()),
            &Slot::Failed(failure, at)
                if at.elapsed() < FIRST_PAUSE
                    || self.context.failure(failure).retry() == Retry::Never =>
            {
                return Err(failure);
            }
            _ => {}
        }
        // Inline, the handshakes would swell the future of every request, and all of them overflow a thread's stack.
        let opened = Box::pin(self.dialer.open(endpoint)).await;
        let opened = opened
            .map(|connection| Rc::new(connection.identified(endpoint.clone(), self.cluster_id())));
        *slot = match &opened {
            Ok(connection) => Slot::Open(connection.clone()),
            Err(failure) => Slot::Failed(*failure, Instant::now()),
        };
        opened
    }
}

fn open_in(slot: &Mutex<Slot>) -> Option<Rc<Connection>> {
    match &*slot.try_lock().ok()? {
        Slot::Open(connection) if connection.is_usable() => Some(connection.clone()),
        _ => None,
    }
}

async fn brokers_from(connection: &Connection) -> Observed<Metadata> {
    let (metadata, origin) = connection.ask(|_| wire::metadata_request([])).await?;
    origin.check(metadata.error_code, None)?;
    if metadata.brokers.is_empty() {
        // A broker that has just started answers like this. With nobody to ask, the cluster would look empty.
        return Err(origin.fail(Cause::NoBrokers));
    }
    Ok(metadata)
}
