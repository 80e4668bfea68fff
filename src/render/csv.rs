//! Lag as CSV, a row per partition.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Order;
use crate::analysis::{Age, GroupReport, PartitionReport, Report, Status};
use crate::model::{printable, rounded_rate};

const HEADER: &str = "group,topic,partition,status,committed,log_start,log_end,lag,lost,retained,last_stable,coverage,member_id,client_id,host";

type Writer<'a> = csv::Writer<&'a mut dyn Write>;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    let parts = [
        (true, HEADER),
        (report.shows_ages(), "age_seconds,age_min_seconds,age_max_seconds"),
        (report.has_history(), "health,produce_rate,consume_rate"),
        (report.shows_markers(), "in_markers"),
    ];
    let shown = parts.into_iter().filter(|&(is_shown, _)| is_shown);
    let header = Vec::from_iter(shown.flat_map(|(_, titles)| titles.split(',')));
    // Some locales split on the semicolon. As the comment character, it gets a cell quoted.
    let mut out = csv::WriterBuilder::new().has_headers(false).comment(Some(b';')).from_writer(out);
    let mut write_all = || {
        out.write_record(&header)?;
        let mut groups = order.groups(report).into_iter();
        groups.try_for_each(|group| write_group(&mut out, report, group, order, &header))
    };
    write_all().map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    out.flush()
}

fn write_group(
    out: &mut Writer<'_>,
    report: &Report,
    group: GroupReport<'_>,
    order: Order,
    header: &[&str],
) -> csv::Result<()> {
    let (name, coverage) = (text(group.name()), group.coverage().as_str());
    if group.partitions().len() == 0 && !group.summary().is_bare() {
        // Left out, a group whose partitions could not be seen would look like one that does not exist.
        return out.write_record(header.iter().map(|&title| match title {
            "group" => &name,
            "status" => group.status_without_rows().map_or("", Status::as_str),
            "coverage" => coverage,
            _ => "",
        }));
    }
    order.each_partition(group, |row| {
        let place = (&name, text(row.topic), row.partition, row.status.as_str());
        let offsets = (
            row.committed,
            row.log_start,
            row.log_end,
            row.lag,
            row.lost,
            row.retained,
            row.last_stable,
        );
        let member =
            row.member.map(|it| [it.id, it.client_id, it.host].map(text)).unwrap_or_default();
        out.serialize((place, offsets, coverage, member, extra_cells(report, group, &row)))
    })
}

fn extra_cells(
    report: &Report,
    group: GroupReport<'_>,
    row: &PartitionReport<'_>,
) -> Vec<Option<String>> {
    let mut cells = Vec::new();
    if report.shows_ages() {
        let age = report.age_of(row);
        let least = Some(age.at_least).filter(|_| age != Age::default());
        cells.extend([age.value, least, age.at_most].map(|age| Some(age?.as_secs().to_string())));
    }
    cells.extend(report.health_of(group, row).map(|health| Some(health.as_str().into())));
    if let Some(flow) = report.flow_of(group, row) {
        cells.extend(
            [flow.produce_rate, flow.consume_rate]
                .map(|rate| Some(rounded_rate(rate?).to_string())),
        );
    }
    if report.shows_markers() {
        cells.push(row.in_markers.map(|count| count.to_string()));
    }
    cells
}

/// A name from the cluster, as a cell that neither a terminal nor a spreadsheet will act on.
fn text(name: &str) -> Cow<'_, str> {
    match printable(name) {
        name if name.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{name}").into(),
        name => name,
    }
}
