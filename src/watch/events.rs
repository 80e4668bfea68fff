//! Keys, rounds and signals, each waited for away from the thread that draws.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{io, thread};

use futures_util::future::select_all;
use futures_util::{StreamExt, stream};
use ratatui::crossterm::event::{self, KeyEvent};
use tokio::signal::unix::{SignalKind, signal};

use super::dashboard::Dashboard;
use crate::monitor::Monitor;

const ENDING_SIGNALS: [SignalKind; 4] =
    [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup(), SignalKind::quit()];
/// How soon the reader of keys notices that it is no longer wanted.
const POLL: Duration = Duration::from_millis(250);

pub(super) enum Event {
    /// With the index of its cluster.
    Round(usize, Dashboard),
    Key(KeyEvent),
    Resized,
    End(io::Result<()>),
}

pub(super) struct Events {
    pub receiver: Receiver<Event>,
    sender: Sender<Event>,
    is_wanted: Arc<()>,
}

impl Events {
    pub fn catch_signals<'a>(monitors: impl Iterator<Item = &'a Monitor>) -> io::Result<Self> {
        let mut rounds = stream::select_all(
            monitors.enumerate().map(|(index, it)| it.stream().map(move |round| (index, round))),
        );
        let (sender, receiver) = mpsc::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut signals = runtime.block_on(async {
            ENDING_SIGNALS.map(signal).into_iter().collect::<io::Result<Vec<_>>>()
        })?;
        let events = sender.clone();
        let forward = async move {
            let mut ended = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())));
            loop {
                let event = tokio::select! {
                    _ = &mut ended => Event::End(Ok(())),
                    Some((index, round)) = rounds.next() => {
                        round.map_or_else(|error| Event::End(Err(error)), |round| Event::Round(index, Dashboard::new(round)))
                    }
                };
                if matches!(event, Event::End(_)) | events.send(event).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().name("rounds".into()).spawn(move || runtime.block_on(forward))?;
        Ok(Self { receiver, sender, is_wanted: Arc::default() })
    }

    /// Its thread is never waited for, since crossterm does not return from reading a terminal that has hung up.
    pub fn read_keys(&self) -> io::Result<()> {
        let (events, is_wanted) = (self.sender.clone(), Arc::downgrade(&self.is_wanted));
        thread::Builder::new().name("keys".into()).spawn(move || {
            while is_wanted.strong_count() > 0 {
                let _ = match event::poll(POLL).and_then(|any| any.then(event::read).transpose()) {
                    Ok(Some(event::Event::Key(key))) => events.send(Event::Key(key)),
                    Ok(Some(event::Event::Resize(..))) => events.send(Event::Resized),
                    Ok(_) => Ok(()),
                    Err(error) => return drop(events.send(Event::End(Err(error)))),
                };
            }
        })?;
        Ok(())
    }
}
