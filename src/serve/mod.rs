//! The monitor's rounds, over HTTP and to a webhook. No request waits for Kafka, and no client delays a round.

mod access;
mod connections;
mod follower;
mod page;
mod places;
mod reply;
mod routes;
mod state;
mod stream;
mod webhook;
mod write_timeout;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::Access;
use connections::Connections;
use follower::Follower;
use routes::Site;
use state::State;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use webhook::Outbox;
pub(crate) use webhook::Webhook;

use crate::model::{counted, human_duration};
use crate::monitor::{Monitor, Plan};
use crate::render::prometheus::Selection;

/// How long replies and posts that are under way may take, once we are told to stop.
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Service {
    pub listen: SocketAddr,
    pub access: Access,
    pub plan: Plan,
    pub selection: Selection,
    pub webhook: Option<Webhook>,
}

/// Takes lines that are safe to print.
type Log = fn(&str);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "cannot listen on {0}: {1}. Stop what holds the port, or choose another address with --listen"
    )]
    Listen(SocketAddr, io::Error),
    #[error("cannot start: {0}. Check the limits on this process's threads and open files")]
    Start(#[from] io::Error),
    #[error(
        "collection has stopped, by a fault in lagprobe. Please report it, with the lines above"
    )]
    Stopped,
}

/// Returns when the process is told to stop.
pub(crate) fn run(service: Service, log: Log) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(service, log));
    // A name lookup for the webhook cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

async fn serve(service: Service, log: Log) -> Result<(), Error> {
    let Service { listen, access, plan, selection, webhook } = service;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let listener = TcpListener::bind(listen).await.map_err(|error| Error::Listen(listen, error))?;
    log(&format!(
        "listening on http://{} and reading Kafka every {}",
        listener.local_addr()?,
        human_duration(plan.interval)
    ));

    let state = Arc::new(State::new(plan.interval, plan.settings.timeout));
    let outbox = webhook.as_ref().map(|_| Arc::new(Outbox::default()));
    let notifier = webhook
        .as_ref()
        .zip(outbox.clone())
        .map(|(webhook, outbox)| webhook.notifier(selection.cluster_name.clone(), outbox));
    let follower = Follower::new(state.clone(), notifier, log);
    let connections = Connections::new(Site::new(access, selection, state, outbox.clone()), log);
    let monitor = Monitor::start(plan)?;

    let mut delivery = std::pin::pin!(async {
        if let Some((webhook, outbox)) = webhook.as_ref().zip(outbox.as_deref()) {
            outbox.deliver(&webhook.url, log).await;
        }
    });
    let outcome = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        never = connections.accept(listener) => match never {},
        () = follower.follow(monitor.rounds()) => Err(Error::Stopped),
        () = &mut delivery, if outbox.is_some() => Err(Error::Stopped),
    };

    drop(monitor);
    outbox.iter().for_each(|outbox| outbox.close());
    let _ =
        tokio::time::timeout(GRACE, async { tokio::join!(connections.close(), delivery) }).await;
    match outbox.as_ref().map_or(0, |outbox| outbox.undelivered()) {
        0 => log("stopped"),
        count => log(&format!("stopped, with {} undelivered", counted(count, "webhook post"))),
    }
    outcome
}
