//! Whether every bootstrap address leads to the cluster that answered first.
//!
//! It runs beside the round. When the round is over, an address is waited for only as far as it has shown life.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::task::{JoinHandle, spawn, yield_now};
use tokio::time::{Instant, sleep, sleep_until};

use super::Client;
use super::bootstrap_memory::{BootstrapMemory, Target, differ};
use super::dial::{Lookup, accepts_connections};
use super::race::head_start;
use crate::model::{Address, Cause, Endpoint, FailureId, LoginFault, Observed, Phase, TlsFault};

/// The check of one round.
struct Check<'a, F> {
    client: &'a Client,
    memory: &'a Mutex<BootstrapMemory>,
    round_over: F,
    /// Failures that hint at another cluster, though its id could not be read.
    hints: Mutex<Vec<(Address, FailureId)>>,
}

impl Client {
    /// The cluster id behind each address that is known, now or from an earlier round. It ends at the first that differs.
    pub async fn check_bootstrap(
        &self,
        round_over: impl Future<Output = ()>,
    ) -> Vec<(Address, Observed<Option<String>>)> {
        let Some(first) = self.first_to_answer() else { return Vec::new() };
        let (memory, ours) = (&*self.bootstrap_memory, self.cluster_id());
        let given = &self.context.settings.bootstrap;
        memory.lock().begin_round(&first, &ours, given);

        let round_over = round_over.shared();
        let check = Check { client: self, memory, round_over, hints: Mutex::default() };
        let mut visits: FuturesUnordered<_> =
            given.iter().map(|address| check.visit_name(address, &first)).collect();
        while visits.next().await == Some(false) {}
        drop(visits);

        let memory = memory.lock();
        let known = memory.cluster_ids.iter().filter(|(target, _)| **target != first);
        let mut answers: Vec<_> =
            known.map(|((address, _), id)| (address.clone(), Ok(id.clone()))).collect();
        let mut hints = check.hints.into_inner();
        hints.extend(memory.rejection.iter().map(|(failure, _)| {
            (failure.endpoint.address.clone(), self.context.fail(failure.clone()))
        }));
        answers.extend(hints.into_iter().map(|(address, failure)| (address, Err(failure))));
        if !answers.is_empty() {
            answers.push((first.0, Ok(ours)));
        }
        answers
    }
}

impl<F: Future<Output = ()> + Clone> Check<'_, F> {
    /// Whether the name leads to another cluster.
    async fn visit_name(&self, address: &Address, first: &Target) -> bool {
        let endpoint = Endpoint { broker: None, address: address.clone() };
        let started = Instant::now();
        let Some(Ok(lookup)) = self.within_grace(self.client.dialer.look_up(&endpoint)).await
        else {
            return false;
        };
        let unasked = self.need_no_visit(address, &lookup, first).await;
        self.memory.lock().cluster_ids.retain(|target, _| {
            let (name, socket) = target;
            name != address
                || (lookup.sockets.contains(socket)
                    && (target == first || !unasked.contains(socket)))
        });
        let delay = started.elapsed();
        let sockets = lookup.sockets.iter().filter(|socket| !unasked.contains(socket));
        let mut visits: FuturesUnordered<_> =
            sockets.map(|&socket| self.visit(&endpoint, &lookup, socket, delay)).collect();
        while let Some(differs) = visits.next().await {
            if differs {
                return true;
            }
        }
        false
    }

    /// The sockets that are those of the cluster's own brokers, whose connections have a check of their own.
    async fn need_no_visit(
        &self,
        address: &Address,
        lookup: &Lookup,
        first: &Target,
    ) -> HashSet<SocketAddr> {
        let brokers = self.client.brokers();
        let mut sockets = HashSet::from_iter((first.0 == *address).then_some(first.1));
        match lookup.sockets.as_slice() {
            [only] if brokers.values().any(|broker| broker == address) => {
                sockets.insert(*only);
            }
            // A name for all the brokers would cost a login to each.
            [_, others @ ..] if others.len() > 1 => {
                let others_only = brokers.values().filter(|&broker| broker != address);
                let lookups = join_all(others_only.map(|it| self.client.dialer.sockets_of(it)));
                let own = self.within_grace(lookups).await.into_iter().flatten().flatten();
                sockets.extend(own.filter(|socket| others.contains(socket)));
            }
            _ => {}
        }
        sockets
    }

    /// Whether the socket leads to another cluster. `delay` is how much later than the round this began.
    async fn visit(
        &self,
        endpoint: &Endpoint,
        lookup: &Lookup,
        socket: SocketAddr,
        delay: Duration,
    ) -> bool {
        let (client, target) = (self.client, (endpoint.address.clone(), socket));
        let ours = client.cluster_id();
        let known = self.memory.lock().cluster_ids.get(&target).cloned();
        let is_other = known.as_ref().is_some_and(|theirs| differ(theirs, &ours));
        if known.is_some() && !is_other || self.memory.lock().rejection.is_some() {
            return is_other;
        }
        let phase = Mutex::new(Phase::Dns);
        let outcome = tokio::select! {
            biased;
            outcome = client.cluster_id_at(endpoint, lookup, socket, &phase) => outcome,
            () = self.lose_hope(socket, &phase, delay, is_other) => return is_other,
        };
        match outcome {
            Ok(theirs) => {
                let differs = differ(&theirs, &ours);
                self.memory.lock().cluster_ids.insert(target, theirs);
                differs
            }
            Err(failure) => {
                self.note_failure(&endpoint.address, failure);
                is_other
            }
        }
    }

    fn note_failure(&self, address: &Address, id: FailureId) {
        if self.client.dialer.login.as_ref().is_some_and(|login| login.is_verdict(id)) {
            return;
        }
        self.client.set_aside(id);
        let failure = self.client.context.failure(id);
        if failure.is_rejected_login() {
            self.memory.lock().rejection = Some((failure, Instant::now()));
        } else if let Cause::Tls(TlsFault::Untrusted { .. })
        | Cause::Login(LoginFault::MechanismDisabled { .. } | LoginFault::NotOffered) =
            failure.cause
        {
            self.hints.lock().push((address.clone(), id));
        }
    }

    /// Ends when a visit is no longer worth waiting for.
    async fn lose_hope(
        &self,
        socket: SocketAddr,
        phase: &Mutex<Phase>,
        delay: Duration,
        has_answered: bool,
    ) {
        self.round_over.clone().await;
        let context = &self.client.context;
        if !has_answered && !self.has_connected_late(socket) {
            // The connect gets as long as the round took.
            sleep(delay).await;
            if *phase.lock() <= Phase::Tcp && context.settings.proxy.is_none() {
                return self.leave_connect_running(socket).await;
            }
            sleep_until(self.end_of_grace()).await;
            if *phase.lock() <= Phase::Versions {
                return;
            }
        }
        sleep(context.straggler_timeout()).await;
    }

    fn has_connected_late(&self, socket: SocketAddr) -> bool {
        let connects = &mut self.memory.lock().slow_connects;
        connects.get(&socket).is_some_and(JoinHandle::is_finished)
            && matches!(connects.remove(&socket).and_then(FutureExt::now_or_never), Some(Ok(true)))
    }

    async fn leave_connect_running(&self, socket: SocketAddr) {
        let start = || spawn(accepts_connections(socket));
        self.memory.lock().slow_connects.entry(socket).or_insert_with(start);
        // No task runs between rounds, so it must begin now.
        yield_now().await;
    }

    /// An address that is silent costs no more than it would as the first in the list.
    fn end_of_grace(&self) -> Instant {
        self.client.context.started + head_start(&self.client.context)
    }

    async fn within_grace<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let too_late = async {
            self.round_over.clone().await;
            sleep_until(self.end_of_grace()).await;
        };
        tokio::select! {
            biased;
            value = work => Some(value),
            () = too_late => None,
        }
    }
}
