//! A group's lag over the recent rounds: a column for each, with the newest at the right.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{self, DOUBT, FAINT, grouped, span};
use crate::model::Point;
use crate::render::words::seconds;

const BARS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const UNKNOWN: &str = "·";
/// A sparkline spans at least this fraction of its largest value, so that a steady lag looks steady.
const LEAST_SPAN: u64 = 20;

fn latest(points: impl ExactSizeIterator<Item = Point>, count: usize) -> Vec<Point> {
    let older = points.len().saturating_sub(count);
    points.skip(older).collect()
}

/// One cell of a bar that is `eighths` high from here up.
fn bar(point: &Point, eighths: u128, style: Style) -> Span<'static> {
    let symbol = usize::try_from(eighths).ok().and_then(|eighths| BARS.get(eighths));
    let style = match point.lag {
        _ if point.is_lower_bound => DOUBT.dim(),
        Some(0) => FAINT,
        _ => style,
    };
    Span::styled(*symbol.unwrap_or(&"█"), style)
}

/// It runs from the least lag to the greatest, to show the direction even of a large one.
pub fn sparkline(
    points: impl ExactSizeIterator<Item = Point>,
    width: usize,
    style: Style,
) -> Vec<Span<'static>> {
    let points = latest(points, width);
    let lags = || points.iter().filter_map(|point| point.lag);
    let (least, most) = (lags().min().unwrap_or(0), lags().max().unwrap_or(0));
    let range = u128::from((most - least).max(most / LEAST_SPAN).max(1));
    // The top eighth stays empty, or the sparklines of two rows would run together.
    let cells = points.iter().map(|point| match point.lag {
        Some(lag) => bar(point, 1 + (u128::from(lag - least) * 6 + range / 2) / range, style),
        None => span(UNKNOWN, FAINT),
    });
    [Span::raw(" ".repeat(width - points.len()))].into_iter().chain(cells).collect()
}

/// Bars from zero, with a scale at the left and the time below.
pub fn draw(
    points: impl ExactSizeIterator<Item = Point> + Clone,
    style: Style,
    area: Rect,
    buffer: &mut Buffer,
) {
    let largest = points.clone().filter_map(|point| point.lag).max();
    let margin = grouped(largest.unwrap_or(0)).len().max(7);
    let width = usize::from(area.width).saturating_sub(margin + 2);
    let (points, height) = (latest(points, width), u128::from(area.height.saturating_sub(1)));
    let Some((first, last)) = points.first().zip(points.last()).filter(|_| height > 0) else {
        return;
    };
    let most = points.iter().filter_map(|point| point.lag).max();
    let row = |level: u128| {
        let label = most.and_then(|most| match level {
            0 => Some("0".to_owned()),
            _ => (level + 1 == height && most > 0).then(|| grouped(most)),
        });
        let axis = if label.is_some() { "┤" } else { "│" };
        let scale = format!("{:>margin$} {axis}", label.unwrap_or_default());
        let cells = points.iter().map(|point| match point.lag {
            Some(lag) => {
                let eighths =
                    (u128::from(lag) * height * 8).div_ceil(most.unwrap_or(1).max(1).into());
                bar(point, eighths.max(1).saturating_sub(level * 8), style)
            }
            None => span(UNKNOWN, FAINT),
        });
        let lead = [span(scale, FAINT), Span::raw(" ".repeat(width - points.len()))];
        Line::from_iter(lead.into_iter().chain(cells))
    };
    let covered = std::time::Duration::from_millis(last.at.abs_diff(first.at));
    let caption = if covered.is_zero() {
        "lag, after one round".into()
    } else {
        format!("lag over the last {}", seconds(covered))
    };
    let caption = Line::from(span(caption, FAINT)).right_aligned();
    text::draw((0..height).rev().map(row).chain([caption]), area, buffer);
}
