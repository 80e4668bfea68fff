//! Styles, and figures as short text. Every name from the cluster reaches the screen through [`span`].

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::analysis::{Age, Coverage, Figure, Health, Summary};
use crate::model::printable;
use crate::render::{Note, Weight, shorten};

// Only the terminal's own palette, and no backgrounds, so that light and dark themes both work.
pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const CHOSEN: Style = Style::new().bold().reversed();
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const DOUBT: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);

pub fn span(text: impl ToString, style: Style) -> Span<'static> {
    Span::styled(printable(&text.to_string()).into_owned(), style)
}

pub fn or_dash(value: Option<impl ToString>) -> Span<'static> {
    value.map_or_else(|| span("-", FAINT), |value| span(value, PLAIN))
}

pub fn draw<'a>(lines: impl IntoIterator<Item = Line<'a>>, area: Rect, buffer: &mut Buffer) {
    area.rows().zip(lines).for_each(|(row, line)| line.render(row, buffer));
}

/// As many of the parts as fit whole, since a cut number would be misread.
pub fn joined(
    parts: impl IntoIterator<Item = Line<'static>>,
    between: &'static str,
    width: usize,
) -> Line<'static> {
    let mut line = Line::default();
    for part in parts {
        let gap = span(if line.spans.is_empty() { "" } else { between }, FAINT);
        if line.width() + gap.width() + part.width() > width {
            break;
        }
        line.spans.extend([gap].into_iter().chain(part.spans));
    }
    line
}

pub fn within(text: Span<'_>, width: usize) -> Span<'static> {
    Span::styled(if width == 0 { String::new() } else { shorten(&text.content, width) }, text.style)
}

/// Leaves out whole words from the end, since a cut number would be misread.
pub fn words_within(mut text: Span<'static>, width: usize) -> Span<'static> {
    while text.width() > width {
        let shorter = text.content.rsplit_once(' ').map(|(start, _)| format!("{start}…"));
        text.content = shorter.unwrap_or_default().into();
    }
    text
}

/// A line across the screen, with a title in it, and which rows are shown if not all are.
pub fn rule(
    title: Line<'static>,
    shown: Option<(&std::ops::Range<usize>, usize)>,
    width: u16,
) -> Line<'static> {
    let place =
        shown.filter(|(shown, all)| shown.len() < *all && !shown.is_empty()).map(|(shown, all)| {
            format!(" {}-{} of {} ─", grouped(shown.start + 1), grouped(shown.end), grouped(all))
        });
    let (mut line, place) = (title, span(place.unwrap_or_default(), FAINT));
    line.spans.insert(0, span(if line.spans.is_empty() { "─" } else { "─ " }, FAINT));
    line.push_span(if line.spans.len() > 1 { " " } else { "" });
    let room = usize::from(width).saturating_sub(line.width());
    let place = Some(place).filter(|place| place.width() <= room).unwrap_or_default();
    line.spans.extend([span("─".repeat(room - place.width()), FAINT), place]);
    line
}

/// `1,234,567`.
pub fn grouped(number: impl ToString) -> String {
    let text = number.to_string();
    let mut grouped = String::new();
    for (index, c) in text.chars().enumerate() {
        if (text.len() - index).is_multiple_of(3) && grouped.ends_with(|c: char| c.is_ascii_digit())
        {
            grouped.push(',');
        }
        grouped.push(c);
    }
    grouped
}

/// `0.4`, `950`, `7.2k`, `13M`.
pub fn rate(rate: f64) -> String {
    let (scaled, unit) = match rate {
        0.0 => return "0".into(),
        ..0.05 => return "<0.1".into(),
        ..999.5 => (rate, ""),
        ..999_500.0 => (rate / 1e3, "k"),
        _ => (rate / 1e6, "M"),
    };
    format!("{scaled:.*}{unit}", usize::from(scaled < 9.95))
}

pub fn lag(summary: &Summary<'_>) -> Span<'static> {
    amount(summary.lag(), summary.coverage())
}

pub fn amount(amount: Option<Figure<u64>>, coverage: Coverage) -> Span<'static> {
    let Some(amount) = amount else { return span("-", FAINT) };
    let style = match amount.exact() {
        Some(0) => FAINT,
        Some(_) => STRONG,
        None if coverage >= Coverage::Partial => BAD,
        None => DOUBT,
    };
    span(grouped(amount), style)
}

pub fn age(age: Option<Age>) -> Span<'static> {
    match age.map(|age| (age, age.figure().exact())) {
        None => span("-", FAINT),
        Some((age, None)) => span(age, DOUBT),
        Some((age, Some(Duration::ZERO))) => span(age, FAINT),
        Some((age, Some(_))) => span(age, PLAIN),
    }
}

pub fn health(health: Option<Health>) -> Span<'static> {
    let Some(health) = health else { return span("-", FAINT) };
    span(health.as_str().replace('_', " "), health_style(health))
}

pub fn health_style(health: Health) -> Style {
    match health {
        Health::Ok => GOOD,
        Health::CatchingUp => ACCENT,
        Health::Unknown => FAINT,
        Health::FallingBehind | Health::Rebalancing | Health::Rewound => DOUBT,
        Health::Stalled | Health::Stopped => BAD.bold(),
    }
}

pub fn note(note: &Note) -> Span<'static> {
    let style = match note.weight {
        Weight::Aside => FAINT,
        Weight::Doubt => DOUBT,
        Weight::Bad => BAD,
    };
    span(note.text(), style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_round_to_nothing() {
        let numbers = [0, 999, 1000, -123_456, 1_234_567].map(grouped);
        assert_eq!(numbers, ["0", "999", "1,000", "-123,456", "1,234,567"]);
        let rates = [0.0, 0.01, 0.44, 9.96, 999.4, 999.6, 7240.0, 999_600.0, 13e6].map(rate);
        assert_eq!(rates, ["0", "<0.1", "0.4", "10", "999", "1.0k", "7.2k", "1.0M", "13M"]);
    }

    #[test]
    fn a_note_loses_whole_words() {
        let at = |width| words_within(Span::raw("denied, 12345678 lost"), width).content;
        let expected = ["denied, 12345678 lost", "denied, 12345678…", "denied,…", ""];
        assert_eq!([21, 20, 16, 7].map(at), expected);
    }
}
