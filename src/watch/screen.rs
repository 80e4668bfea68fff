//! The terminal, for as long as the view has all of it.

use std::io::{self, stdout};

use ratatui::backend::Backend;
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{EnterAlternateScreen, enable_raw_mode};
use ratatui::{DefaultTerminal, Frame};
use rustix::process::{Signal, kill_current_process_group};

/// Restores the terminal when dropped. On a panic, ratatui's hook does so before the message is printed.
pub(super) struct Screen(Option<DefaultTerminal>);

impl Screen {
    pub fn take() -> io::Result<Self> {
        // It exists first, so that a start that fails half way is undone too.
        let mut screen = Self(None);
        screen.0 = Some(ratatui::try_init()?);
        Ok(screen)
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.terminal()?.draw(view).map(drop)
    }

    /// Makes the next drawing write every cell.
    pub fn repaint(&mut self) -> io::Result<()> {
        let terminal = self.terminal()?;
        terminal.resize(terminal.size()?.into())
    }

    /// Stops the job, as the terminal would on Ctrl-Z outside raw mode, and returns when it is continued.
    pub fn suspend(&mut self) -> io::Result<()> {
        wipe(self.terminal()?)?;
        ratatui::try_restore()?;
        kill_current_process_group(Signal::TSTP)?;
        enable_raw_mode()?;
        execute!(stdout(), EnterAlternateScreen)?;
        self.repaint()
    }

    fn terminal(&mut self) -> io::Result<&mut DefaultTerminal> {
        self.0.as_mut().ok_or_else(|| io::ErrorKind::NotConnected.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.terminal().and_then(wipe).is_err() {
            // The terminal has hung up. Dropping it would say so there, and panic.
            std::mem::forget(self.0.take());
        }
        let _ = ratatui::try_restore();
    }
}

/// After a resize, tmux would carry some of an uncleared screen over to the shell's.
fn wipe(terminal: &mut DefaultTerminal) -> io::Result<()> {
    terminal.backend_mut().clear()?;
    terminal.show_cursor()
}
