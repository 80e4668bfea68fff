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

use app::{App, Request, Tab};
use events::{Event, Events};
use screen::Screen;

use crate::monitor::Monitor;

/// With no event, the screen is still drawn this often, for the clocks on it.
const TICK: Duration = Duration::from_millis(500);

/// Runs until the user quits or a signal ends it, and leaves the terminal as it was.
///
/// Each cluster has a screen of its own, and comes with the name to show, if any.
pub(crate) fn run(
    clusters: &[(Option<String>, Monitor)],
    interval: Duration,
    colour: bool,
) -> io::Result<()> {
    // Signals are caught first, so that none can find the terminal changed and no handler to restore it.
    let events = Events::catch_signals(clusters.iter().map(|(_, monitor)| monitor))?;
    let mut screen = Screen::take()?;
    events.read_keys()?;
    let (mut apps, mut shown) =
        (Vec::from_iter(clusters.iter().map(|_| App::new(interval, colour))), 0);
    let refresh = || clusters.iter().for_each(|(_, monitor)| monitor.refresh());
    loop {
        let tabs = clusters.iter().zip(&apps).filter_map(|((name, _), app)| {
            Some(Tab { name: name.clone()?, needs_a_look: app.needs_a_look() })
        });
        let mut tabs = Vec::from_iter(tabs);
        let turn = shown.min(tabs.len());
        tabs.rotate_left(turn);
        // A narrow window has room for only the first few.
        tabs.get_mut(1..)
            .into_iter()
            .for_each(|others| others.sort_by_key(|tab| !tab.needs_a_look));
        if let Some(app) = apps.get_mut(shown) {
            app.tabs = tabs;
            screen.draw(|frame| view::draw(frame, app, Instant::now()))?;
        }
        let first = match events.receiver.recv_timeout(TICK) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        // All that is waiting comes before the next drawing, so a held key never runs ahead of the screen.
        for event in std::iter::once(first).chain(events.receiver.try_iter()) {
            match event {
                Event::Round(index, dashboard) => {
                    _ = apps.get_mut(index).map(|app| app.receive(dashboard))
                }
                Event::Key(key) => match apps.get_mut(shown).and_then(|app| app.press(key)) {
                    Some(Request::NextCluster) => shown = (shown + 1) % apps.len(),
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Refresh) => refresh(),
                    Some(Request::Repaint) => screen.repaint()?,
                    Some(Request::Suspend) => {
                        screen.suspend()?;
                        refresh();
                    }
                    None => {}
                },
                Event::Resized => {}
                Event::End(outcome) => return outcome,
            }
        }
    }
}
