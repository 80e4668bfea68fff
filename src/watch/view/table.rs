//! Columns fitted to the screen. Names are shortened and columns left out, but a figure is never cut.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text::{self, ACCENT, FAINT, span};
use crate::watch::dashboard::{Sort, SortKey};

pub struct Column<'a, Row> {
    title: &'a str,
    cell: Cell<'a, Row>,
    /// Widths have a floor, so that the columns stand still while the figures change.
    least: usize,
    /// For a column that can be shortened or stretched, the width that it would like.
    preferred: Option<usize>,
    is_right_aligned: bool,
    shorten: fn(Span<'static>, usize) -> Span<'static>,
    /// The lowest is the first to be left out.
    rank: u8,
    sort_key: Option<SortKey>,
}

enum Cell<'a, Row> {
    Text(Box<dyn Fn(&Row) -> Text + 'a>),
    /// Drawn to a given width.
    Picture(Box<Painter<'a, Row>>),
}

type Text = Span<'static>;
type Painter<'a, Row> = dyn Fn(&Row, usize) -> Vec<Span<'static>> + 'a;

impl<'a, Row> Column<'a, Row> {
    fn new(title: &'a str, least: usize, cell: Cell<'a, Row>) -> Self {
        Self {
            title,
            cell,
            least,
            preferred: None,
            is_right_aligned: false,
            shorten: text::within,
            rank: u8::MAX,
            sort_key: None,
        }
    }

    pub fn word(title: &'a str, least: usize, cell: impl Fn(&Row) -> Text + 'a) -> Self {
        Self::new(title, least, Cell::Text(Box::new(cell)))
    }

    pub fn figure(title: &'a str, least: usize, cell: impl Fn(&Row) -> Text + 'a) -> Self {
        Self { is_right_aligned: true, ..Self::word(title, least, cell) }
    }

    /// It may be shortened to `least`.
    pub fn name(title: &'a str, least: usize, cell: impl Fn(&Row) -> Text + 'a) -> Self {
        Self::word(title, least, cell).preferred_width(0)
    }

    /// Words that may hold numbers.
    pub fn note(least: usize, cell: impl Fn(&Row) -> Text + 'a) -> Self {
        Self { shorten: text::words_within, ..Self::name("NOTE", least, cell) }
    }

    pub fn picture(
        title: &'a str,
        least: usize,
        cell: impl Fn(&Row, usize) -> Vec<Text> + 'a,
    ) -> Self {
        Self::new(title, least, Cell::Picture(Box::new(cell)))
    }

    pub fn preferred_width(self, width: usize) -> Self {
        Self { preferred: Some(width), ..self }
    }

    pub fn expendable(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    pub fn sorts(self, key: SortKey) -> Self {
        Self { sort_key: Some(key), ..self }
    }

    /// The width that it needs and the width that it would like, or `None` if it has nothing in it.
    fn measure(&self, rows: &[Row]) -> Option<(usize, usize)> {
        let title = self.title.len() + usize::from(self.sort_key.is_some());
        let widest = match &self.cell {
            Cell::Text(cell) => {
                rows.iter().map(|row| cell(row).width()).max().filter(|&width| width > 0)?
            }
            Cell::Picture(_) => self.least,
        };
        Some(match self.preferred.map(|preferred| preferred.max(widest).max(title)) {
            Some(preferred) => (self.least.min(preferred), preferred),
            None => (self.least.max(widest).max(title), 0),
        })
    }

    fn heading(&self, sort: Option<Sort>) -> Span<'static> {
        let Some(sort) = sort.filter(|sort| Some(sort.key) == self.sort_key) else {
            return span(self.title, FAINT);
        };
        let arrow = if (sort.key == SortKey::Name) == sort.is_reversed { "▾" } else { "▴" };
        let parts = if self.is_right_aligned { [arrow, self.title] } else { [self.title, arrow] };
        span(parts.concat(), ACCENT.bold())
    }
}

/// A heading, and then `rows`, which are only those that fit.
pub fn draw<Row>(
    columns: &[Column<'_, Row>],
    rows: &[Row],
    sort: Option<Sort>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (columns, gap) = fit(columns, rows, sort, area.width.into());
    let line = |row: Option<&Row>| {
        let mut line = Line::default();
        for &(column, width) in &columns {
            let spans = match (row, &column.cell) {
                (None, _) => vec![text::within(column.heading(sort), width)],
                (Some(row), Cell::Text(cell)) => vec![(column.shorten)(cell(row), width)],
                (Some(row), Cell::Picture(cell)) => cell(row, width),
            };
            let slack = width.saturating_sub(spans.iter().map(Span::width).sum());
            let before = if column.is_right_aligned { slack } else { 0 };
            line.push_span(" ".repeat(before));
            line.spans.extend(spans);
            line.push_span(" ".repeat(slack - before + gap));
        }
        line
    };
    text::draw([None].into_iter().chain(rows.iter().map(Some)).map(line), area, buffer);
}

/// The columns that stay, each with its width, and the gap between them.
fn fit<'c, 'a, Row>(
    columns: &'c [Column<'a, Row>],
    rows: &[Row],
    sort: Option<Sort>,
    room: usize,
) -> (Vec<(&'c Column<'a, Row>, usize)>, usize) {
    const ROOMY: usize = 98;
    let gap = if room >= ROOMY { 2 } else { 1 };
    let mut kept =
        Vec::from_iter(columns.iter().filter_map(|column| Some((column, column.measure(rows)?))));
    let mut spare = loop {
        let needed: usize = kept.iter().map(|(_, (width, _))| width + gap).sum();
        if let Some(spare) = (room + gap).checked_sub(needed) {
            break spare;
        }
        let is_sorted =
            |column: &Column<'_, Row>| sort.is_some_and(|sort| Some(sort.key) == column.sort_key);
        let ranks =
            kept.iter().map(|(column, _)| (column.rank == u8::MAX, is_sorted(column), column.rank));
        let weakest = ranks.enumerate().rev().min_by_key(|&(_, rank)| rank);
        kept.remove(weakest.map_or(0, |(index, _)| index));
    };
    // Spare width is shared out evenly, so that one long name cannot take it all.
    while spare > 0 && kept.iter().any(|(_, (width, preferred))| width < preferred) {
        for (_, (width, _)) in
            kept.iter_mut().filter(|(_, (width, preferred))| width < preferred).take(spare)
        {
            *width += 1;
            spare -= 1;
        }
    }
    (kept.into_iter().map(|(column, (width, _))| (column, width)).collect(), gap)
}
