//! The monitor's rounds, over HTTP and to a webhook. No request waits for Kafka, and no client delays a round.

mod access;
mod changes;
mod cluster;
mod connections;
mod group_routes;
mod page;
mod persistence;
mod reload;
mod round_cache;
mod round_handler;
mod routes;
#[cfg(test)]
mod simulation;
mod site;
mod state;
mod stream;
mod tracker;
mod webhook;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::Access;
pub(crate) use changes::Delay;
use cluster::Cluster;
pub(crate) use cluster::ClusterPlan;
use connections::Connections;
use futures_util::StreamExt;
use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
pub(crate) use persistence::Location;
pub(crate) use reload::Reloaded;
use rustls::ServerConfig;
use site::Site;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tracing::{Instrument, info, warn};
pub(crate) use webhook::Posting;

use crate::model::{Policy, counted, human_duration};
use crate::render::prometheus::Selection;

/// How long replies and posts that are under way may take, once we are told to stop.
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Service {
    pub listen: SocketAddr,
    pub access: Access,
    pub tls: Option<Arc<Reloaded<Arc<ServerConfig>>>>,
    /// At least one.
    pub clusters: Vec<ClusterPlan>,
    pub selection: Selection,
    pub posting: Posting,
    pub rules: Arc<Reloaded<Policy>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "cannot listen on {0}: {1}. Stop the process that uses the port, or choose another address with --listen"
    )]
    Listen(SocketAddr, io::Error),
    #[error("cannot start: {0}. Check the limits on this process's threads and open files")]
    Start(#[from] io::Error),
    #[error(
        "collection has stopped because of a bug in lagprobe. Please report it, with the lines above"
    )]
    Stopped,
}

/// Returns when the process is told to stop.
pub(crate) fn run(service: Service) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(service));
    // A name lookup for the webhook cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

async fn serve(service: Service) -> Result<(), Error> {
    let Service { listen, access, tls, clusters: plans, selection, posting, rules } = service;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let hangups = signal(SignalKind::hangup())?;
    let listener = TcpListener::bind(listen).await.map_err(|error| Error::Listen(listen, error))?;
    let interval = plans.first().map(|it| human_duration(it.plan.interval)).unwrap_or_default();
    let scheme = if tls.is_some() { "https" } else { "http" };
    info!("listening on {scheme}://{} and reading Kafka every {interval}", listener.local_addr()?);
    if tls.is_none() && matches!(access, Access::Token(_)) && !listen.ip().is_loopback() {
        warn!(
            "the token crosses the network in the clear. Add --web-cert and --web-key, unless a proxy or a mesh adds TLS"
        );
    }

    let clusters =
        plans.iter().map(|plan| Cluster::new(plan, &posting, rules.has_files())).collect();
    let site = Arc::new(Site { access, selection, clusters, queue: Default::default() });
    let connections = Connections::new(routes::router(site.clone()), tls.clone());
    let stop = watch::Sender::new(());
    let mut running =
        FuturesUnordered::from_iter(site.clusters.iter().zip(plans).map(|(cluster, plan)| {
            cluster.run(plan, stop.subscribe()).instrument(cluster.span.clone())
        }));
    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        never = connections.accept(listener) => match never {},
        never = follow_files(&site, rules, tls, hangups) => match never {},
        Some(outcome) = running.next() => outcome,
    };

    stop.send_replace(());
    let _ = tokio::join!(tokio::time::timeout(GRACE, connections.close()), running.count());
    match site.clusters.iter().map(|cluster| cluster.outboxes.undelivered()).sum() {
        0_usize => info!("stopped"),
        count => warn!("stopped, with {} undelivered", counted(count, "webhook post")),
    }
    outcome
}

async fn follow_files(
    site: &Site,
    rules: Arc<Reloaded<Policy>>,
    tls: Option<Arc<Reloaded<Arc<ServerConfig>>>>,
    mut hangups: Signal,
) -> Infallible {
    let (asked, mut all) = (watch::Sender::new(()), Vec::<BoxFuture<'_, Infallible>>::new());
    if rules.has_files() {
        let apply = |policy: Option<&Policy>| {
            site.clusters.iter().for_each(|cluster| cluster.take_rules(policy))
        };
        all.push(Box::pin(rules.follow("rules", asked.subscribe(), apply)));
    }
    if let Access::Token(token) = &site.access {
        all.push(Box::pin(token.clone().follow("token", asked.subscribe(), |_| {})));
    }
    if let Some(tls) = tls {
        all.push(Box::pin(tls.follow("certificate", asked.subscribe(), |_| {})));
    }
    let has_files = !all.is_empty();
    let mut following = pin!(join_all(all));
    loop {
        tokio::select! {
            _ = &mut following, if has_files => {}
            _ = hangups.recv() => if asked.send(()).is_err() {
                info!("there is no file to read again, so SIGHUP does nothing");
            }
        }
    }
}
