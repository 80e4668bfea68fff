//! The running cluster: a thread per broker that accepts, and a thread per connection.

use std::collections::BTreeMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use socket2::SockRef;

use super::intercept::{Interceptor, Rule};
use super::{Action, Api, ClosedPort, Cluster, Log, Request, connection};

/// Stops when dropped.
pub struct Sim {
    world: Arc<Mutex<World>>,
    ports: BTreeMap<i32, ClosedPort>,
}

/// One lock covers everything, so each request sees and leaves a consistent cluster.
pub struct World {
    pub cluster: Cluster,
    pub log: Log,
    pub interceptors: Vec<Interceptor>,
    /// The accepting thread of each running broker.
    acceptors: BTreeMap<i32, JoinHandle<()>>,
    /// The broker and socket of each open connection, so that a stop can close it.
    sockets: BTreeMap<usize, (i32, TcpStream)>,
}

impl Sim {
    pub(super) fn start(mut cluster: Cluster) -> Self {
        let mut ports = BTreeMap::new();
        for broker in cluster.brokers.values_mut() {
            let port = ClosedPort::reserve();
            if broker.port == 0 {
                broker.port = port.address().port();
            }
            ports.insert(broker.id, port);
        }
        let world = World {
            cluster,
            log: Log::default(),
            interceptors: Vec::new(),
            acceptors: BTreeMap::new(),
            sockets: BTreeMap::new(),
        };
        let sim = Self { world: Arc::new(Mutex::new(world)), ports };
        sim.ports.keys().for_each(|&broker| sim.listen(broker));
        sim
    }

    /// Broker 1's address, as `--bootstrap-server` takes it.
    pub fn bootstrap(&self) -> String {
        self.address(1).to_string()
    }

    /// Where a broker really listens, whatever it advertises.
    pub fn address(&self, broker: i32) -> SocketAddr {
        self.ports[&broker].address()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Cluster) -> T) -> T {
        change(&mut self.world().cluster)
    }

    /// Starts a rule for requests of one API.
    pub fn on(&self, api: Api) -> Rule<'_> {
        Rule::new(self, api)
    }

    /// Sees each request first. Interceptors run in order until one gives something but `Answer`.
    pub fn intercept(&self, act: impl FnMut(&Request, &mut Cluster) -> Action + Send + 'static) {
        self.world().interceptors.push(Box::new(act));
    }

    pub fn log(&self) -> Log {
        self.world().log.clone()
    }

    /// Empties the log of requests, which would otherwise grow for as long as the cluster runs.
    pub fn forget_requests(&self) {
        self.world().log.requests.clear();
    }

    /// Kills a broker before the cluster has noticed: it is still advertised, and still leads.
    pub fn stop(&self, broker: i32) {
        let mut world = self.world();
        let Some(acceptor) = world.acceptors.remove(&broker) else { return };
        for (_, socket) in world.sockets.values().filter(|(id, _)| *id == broker) {
            let _ = socket.shutdown(Shutdown::Both);
        }
        drop(world);
        // The thread is blocked in `accept`; one more connection lets it see that it should end.
        let _ = TcpStream::connect(self.address(broker));
        acceptor.join().unwrap();
    }

    /// Kills a broker, and lets the cluster notice.
    pub fn stop_and_fence(&self, broker: i32) {
        self.stop(broker);
        self.change(|cluster| cluster.fence(broker));
    }

    /// Brings a broker back on its old port.
    pub fn restart(&self, broker: i32) {
        self.stop(broker);
        self.change(|cluster| cluster.unfence(broker));
        self.listen(broker);
    }

    fn listen(&self, broker: i32) {
        let (listener, shared) = (self.ports[&broker].listen(), self.world.clone());
        let mut world = self.world();
        world.acceptors.insert(broker, thread::spawn(move || accept(broker, &listener, &shared)));
    }

    fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.ports.keys().for_each(|&broker| self.stop(broker));
        assert!(thread::panicking() || !self.world.is_poisoned(), "a simulated broker panicked");
    }
}

/// Carries on after a panic, which is reported when the [`Sim`] is dropped.
pub fn lock(world: &Mutex<World>) -> MutexGuard<'_, World> {
    world.lock().unwrap_or_else(PoisonError::into_inner)
}

fn accept(broker: i32, listener: &TcpListener, shared: &Arc<Mutex<World>>) {
    for socket in listener.incoming().flatten() {
        let mut world = lock(shared);
        if !world.acceptors.contains_key(&broker) {
            break;
        }
        let id = world.log.connections.len();
        world.log.connections.push(broker);
        world.sockets.insert(id, (broker, socket.try_clone().unwrap()));
        let shared = shared.clone();
        thread::spawn(move || {
            connection::serve(&shared, broker, id, &socket);
            lock(&shared).sockets.remove(&id);
        });
    }
    // Closing is not enough while another test's child, between fork and exec, holds a copy.
    let _ = SockRef::from(listener).shutdown(Shutdown::Both);
}
