//! Drawing. Only what is on the screen is formatted, so a frame costs the same with ten groups or twenty thousand.

mod chart;
mod detail;
mod findings;
mod frame;
mod groups;
mod table;
mod text;

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin};
use ratatui::style::Color;
use ratatui::text::Line;

use super::app::App;

/// Below this size, figures would be cut off in mid-number.
const SMALLEST: (u16, u16) = (44, 8);

pub(super) fn draw(screen: &mut Frame<'_>, app: &mut App, now: Instant) {
    let (area, buffer) = (screen.area(), screen.buffer_mut());
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return text::draw([Line::from("Window too small"), Line::from("q quits")], area, buffer);
    }
    let [header, body, footer] =
        Layout::vertical([Length(1), Fill(1), Length(1)]).areas(area.inner(Margin::new(1, 0)));
    frame::header(app, now, header, buffer);
    frame::footer(app, footer, buffer);
    match (&app.dashboard, &mut app.help, &mut app.findings, &mut app.detail) {
        (_, Some(scroll), ..) => frame::help(scroll, body, buffer),
        (None, ..) => frame::waiting(now.saturating_duration_since(app.started), body, buffer),
        (Some(dashboard), _, Some(page), detail) => {
            let scope = detail.as_ref().map(|detail| detail.group.as_str());
            findings::page(&dashboard.findings(scope), scope, page, body, buffer);
        }
        (Some(dashboard), _, _, Some(detail)) => detail::draw(dashboard, detail, body, buffer),
        (Some(dashboard), ..) => groups::draw(dashboard, &mut app.list, body, buffer),
    }
    if !app.colour {
        buffer.content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}
