//! Lag as CSV, a row per partition.

use std::io::{self, Write};

use super::Order;
use super::columns::{self, name, word};
use crate::analysis::Status;
use crate::report::Report;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    // Some locales split on the semicolon. As the comment character, it gets a cell quoted.
    let mut out = csv::WriterBuilder::new().has_headers(false).comment(Some(b';')).from_writer(out);
    write_rows(&mut out, report, order).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    out.flush()
}

fn write_rows(
    out: &mut csv::Writer<&mut dyn Write>,
    report: &Report,
    order: Order,
) -> csv::Result<()> {
    let columns = Vec::from_iter(columns::shown(&report.analysis).filter_map(|column| column.csv));
    out.write_record(columns.iter().map(|(title, _)| title))?;
    let mut fields = Vec::new();
    for group in order.groups(report) {
        // Left out, a group whose partitions could not be seen would look like one that does not exist.
        if group.partitions().len() == 0 && !group.summary().has_no_partitions() {
            out.serialize(Vec::from_iter(columns.iter().map(|&(title, _)| match title {
                "group" => name(Some(group.name())),
                "status" => word(group.status_without_rows().map(Status::as_str)),
                "coverage" => word(Some(group.coverage().as_str())),
                _ => word(None),
            })))?;
        }
        order.each_partition(group, |row| {
            fields.clear();
            fields.extend(columns.iter().map(|(_, field)| field(group, &row)));
            out.serialize(&fields)
        })?;
    }
    Ok(())
}
