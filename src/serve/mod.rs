//! The monitor's rounds, over HTTP and to a webhook. No request waits for Kafka, and no client delays a round.

mod access;
mod changes;
mod connections;
mod page;
mod persistence;
mod reload;
mod round_cache;
mod round_handler;
mod routes;
#[cfg(test)]
mod simulation;
mod state;
mod stream;
mod tracker;
mod webhook;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use access::Access;
pub(crate) use changes::Delay;
use connections::Connections;
pub(crate) use persistence::Location;
use persistence::Saver;
pub(crate) use reload::RulesFile;
use round_handler::RoundHandler;
use routes::Site;
use state::State;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tracing::{info, warn};
use webhook::Outbox;
pub(crate) use webhook::Webhook;

use crate::model::{counted, human_duration};
use crate::monitor::{Monitor, Past, Plan};
use crate::render::prometheus::Selection;

/// How long replies and posts that are under way may take, once we are told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// If the last save takes longer, the one before it stays.
const LAST_SAVE: Duration = Duration::from_secs(15);

pub(crate) struct Service {
    pub listen: SocketAddr,
    pub access: Access,
    pub plan: Plan,
    pub selection: Selection,
    pub webhook: Option<Webhook>,
    pub rules: Option<RulesFile>,
    pub state_file: Location,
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
    let Service { listen, access, plan, selection, webhook, rules, state_file } = service;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let hangups = signal(SignalKind::hangup())?;
    let listener = TcpListener::bind(listen).await.map_err(|error| Error::Listen(listen, error))?;
    let (address, interval) = (listener.local_addr()?, human_duration(plan.interval));
    info!("listening on http://{address} and reading Kafka every {interval}");

    let state = Arc::new(State::new(plan.interval, plan.settings.timeout));
    let outbox = Arc::new(Outbox::default());
    let cluster_name = selection.cluster_name.clone();
    let connections = Connections::new(routes::router(Site {
        access,
        selection: Arc::new(selection),
        state: state.clone(),
        outbox: webhook.as_ref().map(|_| outbox.clone()),
        queue: Default::default(),
    }));
    let mut accepting = Box::pin(connections.accept(listener));
    let mut told_to_stop = std::pin::pin!(async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    });

    let loading = spawn_blocking({
        let state = state.clone();
        move || persistence::load(&state_file, &state)
    });
    let (file, saved) = tokio::select! {
        () = &mut told_to_stop => return Ok(()),
        never = &mut accepting => match never {},
        recalled = loading => recalled.map_err(|_| Error::Stopped)?,
    };
    let (past, posted) = Past::resume(saved, jiff::Timestamp::now());
    let groups = past.history.groups.keys().filter(|name| plan.query.selects_group(name));
    *state.remembered.lock() = groups.cloned().collect();
    // Without a webhook, it only keeps this for a later start that has one.
    outbox.resume(posted);
    let notifier = webhook.as_ref().map(|webhook| webhook.notifier(cluster_name, outbox.clone()));
    let handler = RoundHandler::new(state.clone(), notifier, &past.history);
    let monitor = Monitor::start(plan, past)?;
    let (stop_saving, saving_stopped) = oneshot::channel::<()>();
    let saving = file.map(|file| {
        let (rounds, posted) = (monitor.rounds(), outbox.delivered());
        let saver = Saver { file: Arc::new(file), rounds, posted, state: state.clone() };
        tokio::spawn(saver.run(saving_stopped))
    });

    let mut delivery = std::pin::pin!(async {
        if let Some(webhook) = &webhook {
            outbox.deliver(&webhook.url).await;
        }
    });
    let outcome = tokio::select! {
        () = told_to_stop => Ok(()),
        never = accepting => match never {},
        never = reload::follow(rules, hangups, &monitor, &state) => match never {},
        () = handler.follow(monitor.rounds()) => Err(Error::Stopped),
        () = &mut delivery, if webhook.is_some() => Err(Error::Stopped),
    };

    drop(monitor);
    outbox.close();
    let _ =
        tokio::time::timeout(GRACE, async { tokio::join!(connections.close(), delivery) }).await;
    drop(stop_saving);
    if let Some(saving) = saving {
        let _ = tokio::time::timeout(LAST_SAVE, saving).await;
    }
    match outbox.undelivered() {
        0 => info!("stopped"),
        count => warn!("stopped, with {} undelivered", counted(count, "webhook post")),
    }
    outcome
}
