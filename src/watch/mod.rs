//! The full-screen view of `lagprobe watch`.

mod app;
mod dashboard;
mod events;
mod screen;
mod scroll;
#[cfg(test)]
mod tests;
mod view;

use std::io;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use app::{App, Request};
use events::{Event, Events};
use screen::Screen;

use crate::monitor::Monitor;

/// With no event, the screen is still drawn this often, for the clocks on it.
const TICK: Duration = Duration::from_millis(500);

/// Runs until the user quits or a signal ends it, and leaves the terminal as it was.
pub(crate) fn run(monitor: &Monitor, interval: Duration, colour: bool) -> io::Result<()> {
    // Signals are caught first, so that none can find the terminal changed and no handler to restore it.
    let events = Events::catch_signals(monitor.rounds())?;
    let mut screen = Screen::take()?;
    events.read_keys()?;
    let mut app = App::new(interval, colour);
    loop {
        screen.draw(|frame| view::draw(frame, &mut app, Instant::now()))?;
        let first = match events.receiver.recv_timeout(TICK) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        // All that is waiting comes before the next drawing, so a held key never runs ahead of the screen.
        for event in std::iter::once(first).chain(events.receiver.try_iter()) {
            match event {
                Event::Round(dashboard) => app.receive(dashboard),
                Event::Key(key) => match app.press(key) {
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Refresh) => monitor.refresh(),
                    Some(Request::Repaint) => screen.repaint()?,
                    Some(Request::Suspend) => {
                        screen.suspend()?;
                        monitor.refresh();
                    }
                    None => {}
                },
                Event::Resized => {}
                Event::End(outcome) => return outcome,
            }
        }
    }
}
