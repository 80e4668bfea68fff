//! Columns as Java's `printf` pads them.

use std::io::{self, Write};

use crate::model::printable;

const MISSING: &str = "-";

/// How to write text that came from the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Names {
    /// For a script, which may hand a name back to Kafka.
    Exact,
    /// For a terminal, which would act on control characters.
    Escaped,
}

#[derive(Clone, Copy)]
pub(super) enum Width {
    /// A longer value pushes the rest of its row to the right.
    Fixed(usize),
    /// This, or the longest value.
    AtLeast(usize),
}

pub(super) const UNPADDED: Width = Width::Fixed(0);

struct Column<'a, Row> {
    title: &'static str,
    width: Width,
    cell: Box<dyn Fn(&Row) -> String + 'a>,
}

/// A table of rows of one type, built column by column.
pub(super) struct Table<'a, Row>(Vec<Column<'a, Row>>);

impl<'a, Row> Table<'a, Row> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// A cell with no value is written as a dash.
    pub fn column<T: ToString>(
        self,
        title: &'static str,
        width: Width,
        cell: impl Fn(&Row) -> Option<T> + 'a,
    ) -> Self {
        self.column_if(true, title, width, cell)
    }

    pub fn column_if<T: ToString>(
        mut self,
        is_shown: bool,
        title: &'static str,
        width: Width,
        cell: impl Fn(&Row) -> Option<T> + 'a,
    ) -> Self {
        let text = move |row: &Row| cell(row).map_or_else(|| MISSING.into(), |v| v.to_string());
        self.0.extend(is_shown.then(|| Column { title, width, cell: Box::new(text) }));
        self
    }

    pub fn write(&self, out: &mut dyn Write, rows: &[Row], names: Names) -> io::Result<()> {
        let text = |column: &Column<'_, Row>, row| names.apply((column.cell)(row));
        let width = |column: &Column<'_, Row>| match column.width {
            Width::Fixed(width) => width,
            Width::AtLeast(least) => {
                rows.iter().map(|row| length(&text(column, row))).fold(least, usize::max)
            }
        };
        let widths: Vec<_> = self.0.iter().map(width).collect();
        write_line(out, self.0.iter().map(|column| column.title.to_owned()), &widths)?;
        rows.iter().try_for_each(|row| {
            write_line(out, self.0.iter().map(|column| text(column, row)), &widths)
        })
    }
}

impl Names {
    pub(super) fn apply(self, text: String) -> String {
        match self {
            Self::Exact => text,
            Self::Escaped => printable(&text).into_owned(),
        }
    }
}

fn write_line(
    out: &mut dyn Write,
    cells: impl Iterator<Item = String>,
    widths: &[usize],
) -> io::Result<()> {
    let mut line = String::new();
    for (index, (cell, width)) in cells.zip(widths).enumerate() {
        line.extend([if index == 0 { "" } else { " " }, &cell]);
        line.extend(std::iter::repeat_n(' ', width.saturating_sub(length(&cell))));
    }
    writeln!(out, "{line}")
}

/// Java counts UTF-16 code units.
pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}
