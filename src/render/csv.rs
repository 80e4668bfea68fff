//! Lag as CSV, a row per partition.

use std::io::{self, Write};

use super::Order;
use super::columns;
use super::csv_line::Line;
use crate::analysis::Status;
use crate::report::Report;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    let columns = Vec::from_iter(columns::shown(&report.analysis).filter_map(|column| column.csv));
    let mut line = Line::new();
    columns.iter().for_each(|&(title, _)| line.word(Some(title)));
    line.end(out)?;
    for group in order.groups(report) {
        // Left out, a group whose partitions could not be seen would look like one that does not exist.
        if group.partitions().len() == 0 && !group.summary().has_no_partitions() {
            columns.iter().for_each(|&(title, _)| match title {
                "group" => line.name(Some(group.name())),
                "status" => line.word(group.status_without_rows().map(Status::as_str)),
                "coverage" => line.word(Some(group.coverage().as_str())),
                _ => line.word(None),
            });
            line.end(out)?;
        }
        order.each_partition(group, |row| {
            columns.iter().for_each(|(_, field)| field(&mut line, &group, &row));
            line.end(out)
        })?;
    }
    Ok(())
}
