//! Which rows of a long list are on the screen.

use std::ops::Range;

use ratatui::crossterm::event::KeyCode;

/// A window on some rows. Drawing tells it how many there are and how many fit.
#[derive(Clone, Copy, Default)]
pub(super) struct Scroll {
    top: usize,
    height: usize,
    rows: usize,
}

impl Scroll {
    /// The rows to draw, which include the cursor if there is one.
    pub fn fit(&mut self, rows: usize, height: u16, cursor: Option<usize>) -> Range<usize> {
        let height = usize::from(height);
        let top =
            cursor.map_or(self.top, |at| self.top.min(at).max((at + 1).saturating_sub(height)));
        *self = Self { top: top.min(rows.saturating_sub(height)), height, rows };
        self.top..rows.min(self.top + height)
    }

    pub fn press(&mut self, key: KeyCode) {
        self.top =
            self.moved(self.top, key, self.rows.saturating_sub(self.height)).unwrap_or(self.top);
    }

    /// Where a key leads from `at`, if it is one that moves.
    pub fn moved(self, at: usize, key: KeyCode, last: usize) -> Option<usize> {
        let page = self.height.saturating_sub(1).max(1);
        let to = match key {
            KeyCode::Up | KeyCode::Char('k') => at.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => at + 1,
            KeyCode::PageUp => at.saturating_sub(page),
            KeyCode::PageDown => at + page,
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => last,
            _ => return None,
        };
        Some(to.min(last))
    }
}
