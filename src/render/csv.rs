//! Lag as CSV, a row per partition.

use std::io::{self, Write};

use csv::ByteRecord;

use super::Order;
use super::columns::{self, Field, name, word};
use crate::analysis::Status;
use crate::report::Report;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    // Some locales split on the semicolon. As the comment character, it gets a cell quoted.
    let mut out =
        csv::WriterBuilder::new().buffer_capacity(1 << 16).comment(Some(b';')).from_writer(out);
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
    let mut record = ByteRecord::new();
    for group in order.groups(report) {
        // Left out, a group whose partitions could not be seen would look like one that does not exist.
        if group.partitions().len() == 0 && !group.summary().has_no_partitions() {
            let fields = columns.iter().map(|&(title, _)| match title {
                "group" => name(Some(group.name())),
                "status" => word(group.status_without_rows().map(Status::as_str)),
                "coverage" => word(Some(group.coverage().as_str())),
                _ => word(None),
            });
            out.write_byte_record(fill(&mut record, fields))?;
        }
        order.each_partition(group, |row| {
            let fields = columns.iter().map(|(_, field)| field(group, &row));
            out.write_byte_record(fill(&mut record, fields))
        })?;
    }
    Ok(())
}

fn fill<'a>(record: &mut ByteRecord, fields: impl Iterator<Item = Field<'a>>) -> &ByteRecord {
    let mut digits = itoa::Buffer::new();
    record.clear();
    for field in fields {
        let text = match &field {
            Field::Offset(offset) => offset.map(|it| digits.format(it)),
            Field::Count(count) => count.map(|it| digits.format(it)),
            Field::Text(text) => text.as_deref(),
        };
        record.push_field(text.unwrap_or_default().as_bytes());
    }
    record
}
