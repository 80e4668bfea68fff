//! Aligned columns, fitted to the terminal.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Terminal;
use super::terminal::{FAINT, PLAIN, STRONG, wrap};
use crate::model::printable;

const GAP: usize = 2;
const SHORTEST_TEXT: usize = 12;
/// Remarks longer than this are wrapped before any column is dropped.
const REMARKS_WIDTH: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Column {
    title: &'static str,
    kind: Kind,
    /// On a narrow terminal, columns are dropped, lowest rank first, before any text is shortened.
    expendable: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    Number,
    Remarks,
}

impl Column {
    pub const fn text(title: &'static str) -> Self {
        Self { title, kind: Kind::Text, expendable: None }
    }

    /// Aligned to the right, and never shortened.
    pub const fn number(title: &'static str) -> Self {
        Self { title, kind: Kind::Number, expendable: None }
    }

    /// Only for the last column. Wrapped and not shortened, since the words hold numbers.
    pub const fn remarks(title: &'static str) -> Self {
        Self { title, kind: Kind::Remarks, expendable: None }
    }

    pub const fn expendable(self, rank: u8) -> Self {
        Self { expendable: Some(rank), ..self }
    }
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn new(text: impl ToString) -> Self {
        Self { text: printable(&text.to_string()).into_owned(), style: PLAIN }
    }

    pub fn or_dash(value: Option<impl ToString>) -> Self {
        value.map_or_else(|| Self::new("-").styled(FAINT), Self::new)
    }

    pub fn styled_if(self, condition: bool, style: Style) -> Self {
        if condition { self.styled(style) } else { self }
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

/// `rows` is walked twice, to measure and to write, so that a million rows need not be held.
pub(super) fn write<Rows: Iterator<Item: AsRef<[Cell]>>>(
    out: &mut dyn Write,
    terminal: Terminal,
    columns: &[Column],
    rows: impl Fn() -> Rows,
) -> io::Result<()> {
    let mut widths = vec![0; columns.len()];
    rows().for_each(|row| widen(&mut widths, row.as_ref()));
    // A column with nothing in it keeps a width of 0, and is left out.
    for (width, column) in widths.iter_mut().zip(columns).filter(|(width, _)| **width > 0) {
        *width = column.title.len().max(*width);
    }
    if let Some(room) = terminal.width {
        fit(columns, &mut widths, room);
    }
    writeln!(out, "{}", line(&titles(columns), columns, &widths, terminal))?;
    rows().try_for_each(|row| writeln!(out, "{}", line(row.as_ref(), columns, &widths, terminal)))
}

/// A table whose rows come in runs and are not kept. A column widens when a later run needs it to.
pub(super) struct Streamed {
    columns: &'static [Column],
    /// Empty until the titles have been written.
    widths: Vec<usize>,
    terminal: Terminal,
}

impl Streamed {
    pub fn new(columns: &'static [Column], terminal: Terminal) -> Self {
        Self { columns, widths: Vec::new(), terminal }
    }

    pub fn write(&mut self, out: &mut dyn Write, rows: &[impl AsRef<[Cell]>]) -> io::Result<()> {
        let Self { columns, widths, terminal } = self;
        let titles = (widths.is_empty() && !rows.is_empty()).then(|| titles(columns));
        let rows = || titles.as_deref().into_iter().chain(rows.iter().map(AsRef::as_ref));
        for row in rows() {
            widths.resize(columns.len(), 0);
            widen(widths, row);
        }
        rows().try_for_each(|row| writeln!(out, "{}", line(row, columns, widths, *terminal)))
    }
}

fn titles(columns: &[Column]) -> Vec<Cell> {
    columns.iter().map(|column| Cell::new(column.title).styled(STRONG)).collect()
}

fn widen(widths: &mut [usize], row: &[Cell]) {
    widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.text.width().max(*width));
}

fn line(row: &[Cell], columns: &[Column], widths: &[usize], terminal: Terminal) -> String {
    let (mut line, mut owed, mut start) = (String::new(), 0, 0);
    let shown = row.iter().zip(columns).zip(widths).filter(|&(_, &width)| width > 0);
    for ((cell, column), &width) in shown {
        if column.kind == Kind::Remarks && cell.text.width() > width {
            let parts =
                wrap_remarks(&cell.text, width).map(|part| terminal.paint(cell.style, &part));
            return line
                + &" ".repeat(owed)
                + &Vec::from_iter(parts).join(&format!("\n{:start$}", ""));
        }
        start += width + GAP;
        let text = shorten(&cell.text, width);
        let slack = width.saturating_sub(text.width());
        let (before, after) = if column.kind == Kind::Number { (slack, 0) } else { (0, slack) };
        owed += before;
        // Spaces are written only in front of text, so that no line ends in them.
        if !text.is_empty() {
            line.extend([" ".repeat(std::mem::take(&mut owed)), terminal.paint(cell.style, &text)]);
        }
        owed += after + GAP;
    }
    line
}

/// A word that is too long for any line is shortened, unless it is a number.
fn wrap_remarks(text: &str, width: usize) -> impl Iterator<Item = String> {
    let is_number = |word: &str| word.trim_end_matches(',').bytes().all(|b| b.is_ascii_digit());
    wrap(text, width)
        .into_iter()
        .map(move |part| if is_number(&part) { part } else { shorten(&part, width) })
}

fn line_width(widths: &[usize]) -> usize {
    let shown = widths.iter().filter(|&&width| width > 0);
    shown.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

fn fit(columns: &[Column], widths: &mut [usize], room: usize) {
    let ends_in_remarks = columns.last().is_some_and(|column| column.kind == Kind::Remarks);
    let Some(remarks) = widths.last_mut().filter(|_| ends_in_remarks) else {
        return squeeze(columns, widths, room);
    };
    let longest = *remarks;
    *remarks = longest.min(REMARKS_WIDTH);
    squeeze(columns, widths, room);
    let spare = room.saturating_sub(line_width(widths));
    if let Some(remarks) = widths.last_mut() {
        *remarks = longest.min(*remarks + spare);
    }
}

fn squeeze(columns: &[Column], widths: &mut [usize], room: usize) {
    while line_width(widths) > room {
        let shown = columns.iter().zip(widths.iter_mut()).filter(|(_, width)| **width > 0);
        let (optional, needed): (Vec<_>, Vec<_>) =
            shown.partition(|(it, _)| it.expendable.is_some());
        let texts = needed.into_iter().filter(|(column, _)| column.kind != Kind::Number);
        match (optional.into_iter().min_by_key(|(it, _)| it.expendable), texts.map(|it| it.1).max())
        {
            (Some((_, width)), _) => *width = 0,
            (None, Some(width)) if *width > SHORTEST_TEXT => *width -= 1,
            _ => return,
        }
    }
}

/// Cuts out the middle, since names that share a start tend to differ at the end.
pub(crate) fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let within = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits =
            |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
        chars.take_while(fits).collect()
    };
    let head = within(&mut text.chars(), width / 2);
    let tail = within(&mut text.chars().rev(), width.saturating_sub(width / 2 + 1));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines<const N: usize>(
        columns: &[Column],
        rows: &[[&str; N]],
        width: Option<usize>,
    ) -> Vec<String> {
        let (mut out, rows) = (Vec::new(), || rows.iter().map(|row| row.map(Cell::new)));
        write(&mut out, Terminal { colour: false, width }, columns, rows).unwrap();
        String::from_utf8(out).unwrap().lines().map(str::to_owned).collect()
    }

    fn at_width(width: Option<usize>) -> Vec<String> {
        let columns = [
            Column::text("GROUP"),
            Column::text("HOST").expendable(1),
            Column::number("LAG"),
            Column::text("NOTE"),
        ];
        let long = ["orders-service-europe-west", "/10.0.0.1", "123456", ""];
        lines(&columns, &[long, ["注文", "/10.0.0.2", "7", ""]], width)
    }

    #[test]
    fn columns_line_up_by_display_width_and_an_empty_one_is_left_out() {
        let expected = [
            "GROUP                       HOST          LAG",
            "orders-service-europe-west  /10.0.0.1  123456",
            "注文                        /10.0.0.2       7",
        ];
        assert_eq!(at_width(None), expected);
    }

    #[test]
    fn a_long_remark_is_wrapped_and_costs_neither_a_column_nor_a_digit() {
        let columns =
            [Column::text("GROUP"), Column::text("STATE").expendable(1), Column::remarks("NOTE")];
        let note = "denied on 12, 1234567890123456 lost, 700 in open transaction";
        let at_width = |width| lines(&columns, &[["etl", "Empty", note]], Some(width)).split_off(1);
        assert_eq!(at_width(74), [format!("etl    Empty  {note}")]);
        let expected = [
            "etl    Empty  denied on 12, 1234567890123456 lost,",
            "              700 in open transaction",
        ];
        assert_eq!(at_width(50), expected);
        let expected = [
            "etl    denied on",
            "       12,",
            "       1234567890123456",
            "       lost, 700 in",
            "       open",
            "       transaction",
        ];
        assert_eq!(at_width(10), expected);
    }

    #[test]
    fn a_narrow_terminal_loses_spare_columns_and_then_text_but_never_digits() {
        assert_eq!(at_width(Some(34))[1], "orders-service-europe-west  123456");
        assert_eq!(at_width(Some(24))[1], "orders-s…pe-west  123456");
        assert_eq!(at_width(Some(5))[1], "orders…-west  123456");
    }
}
