//! Lag as CSV, a row per partition.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Order;
use super::alternating::{self, BLOCK_BYTES};
use crate::analysis::{Age, GroupReport, PartitionReport, Report};
use crate::model::{Row, printable, rounded_rate};

const HEADER: &str = "group,topic,partition,status,committed,log_start,log_end,lag,lost,retained,last_stable,coverage,member_id,client_id,host";
/// With a larger group, rows are written as they are rendered, on one thread.
const LARGEST_HELD_GROUP: usize = 1 << 20;
/// A row without its names.
const USUAL_CELLS_BYTES: usize = 60;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    let (ages, health) = (report.shows_ages(), report.history.is_some());
    let markers = report.snapshot.query.read_batches;
    let extras = [
        (ages, ",age_seconds,age_min_seconds,age_max_seconds"),
        (health, ",health,produce_rate,consume_rate"),
        (markers, ",in_markers"),
    ];
    let extras: String =
        extras.into_iter().filter_map(|(is_shown, columns)| is_shown.then_some(columns)).collect();
    writeln!(out, "{HEADER}{extras}")?;
    let groups = order.groups(report);
    let write_all = |out: &mut dyn Write, groups: &&[GroupReport<'_>]| {
        let mut lines = Vec::new();
        groups
            .iter()
            .try_for_each(|&group| write_group(out, &mut lines, report, group, order, &extras))
    };
    match blocks(report, &groups) {
        Some(blocks) => alternating::write(out, &blocks, write_all),
        None => write_all(out, &groups.as_slice()),
    }
}

/// Runs of groups that take about a block each. `None` if one is too large to be held.
fn blocks<'g, 'r>(
    report: &Report,
    groups: &'g [GroupReport<'r>],
) -> Option<Vec<&'g [GroupReport<'r>]>> {
    let topic = report.snapshot.topics.iter().map(|topic| topic.name.len()).max().unwrap_or(0);
    let (mut filled, mut largest) = (0, 0);
    let blocks = Vec::from_iter(groups.split_inclusive(|group| {
        let member = group.members().map(|it| it.id.len() + it.client_id.len() + it.host.len());
        let row = group.name().len() + topic + USUAL_CELLS_BYTES + member.max().unwrap_or(0);
        let size = row.saturating_mul(group.total.partitions);
        largest = size.max(largest);
        filled = if filled < BLOCK_BYTES { size.saturating_add(filled) } else { size };
        filled >= BLOCK_BYTES
    }));
    (largest <= LARGEST_HELD_GROUP).then_some(blocks)
}

/// `lines` is only a buffer, and is left empty.
fn write_group(
    out: &mut dyn Write,
    lines: &mut Vec<u8>,
    report: &Report,
    group: GroupReport<'_>,
    order: Order,
    extras: &str,
) -> io::Result<()> {
    let (name, coverage) = (text(group.name()), group.coverage().as_str());
    if let Some(status) = group.status_without_rows() {
        // Left out, a group that could not be read would look like one that does not exist.
        let blanks = extras.replace(|c| c != ',', "");
        writeln!(out, "{name},,,{},,,,,,,,{coverage},,,{blanks}", status.as_str())?;
    }
    let mut empty = |lines: &mut Vec<u8>| out.write_all(lines).map(|()| lines.clear());
    for rows in order.rows(group).chunk_by(|a, b| a.topic == b.topic) {
        let Some(first) = rows.first() else { continue };
        let start = [&*name, ",", &text(&report.snapshot.topic(first.topic).name)].concat();
        for row in rows {
            lines.extend_from_slice(start.as_bytes());
            usual_cells(lines, &group.partition_of(row), coverage);
            if !extras.is_empty() {
                extra_cells(lines, report, group, row);
            }
            lines.push(b'\n');
            if lines.len() > BLOCK_BYTES {
                empty(lines)?;
            }
        }
    }
    empty(lines)
}

#[inline(always)]
fn usual_cells(line: &mut Vec<u8>, row: &PartitionReport<'_>, coverage: &str) {
    number(line, Some(row.partition));
    cell(line, row.status.as_str());
    number(line, row.committed);
    number(line, row.log_start);
    number(line, row.log_end);
    number(line, row.lag);
    number(line, row.lost);
    number(line, row.retained);
    number(line, row.last_stable);
    cell(line, coverage);
    let member = row.member.map(|member| [member.id, member.client_id, member.host]);
    match member {
        Some(values) => values.into_iter().for_each(|value| cell(line, &text(value))),
        None => (0..3).for_each(|_| line.push(b',')),
    }
}

fn extra_cells(line: &mut Vec<u8>, report: &Report, group: GroupReport<'_>, row: &Row) {
    let row = group.partition_of(row);
    if report.shows_ages() {
        let age = report.age_of(&row);
        let least = Some(age.at_least).filter(|_| age != Age::default());
        for age in [age.value, least, age.at_most] {
            number(line, age.map(|age| age.as_secs()));
        }
    }
    if let Some(health) = report.health_of(group, &row) {
        cell(line, health.as_str());
    }
    if let Some(flow) = report.flow(group, &[row]) {
        for rate in [flow.produce_rate, flow.consume_rate] {
            cell(line, &rate.map(|rate| rounded_rate(rate).to_string()).unwrap_or_default());
        }
    }
    if report.snapshot.query.read_batches {
        number(line, row.in_markers);
    }
}

#[inline(always)]
fn cell(line: &mut Vec<u8>, value: &str) {
    line.push(b',');
    line.extend_from_slice(value.as_bytes());
}

#[inline(always)]
fn number(line: &mut Vec<u8>, value: Option<impl itoa::Integer>) {
    match value {
        Some(value) => cell(line, itoa::Buffer::new().format(value)),
        None => line.push(b','),
    }
}

/// A name from the cluster, as a cell that neither a terminal nor a spreadsheet will act on.
fn text(name: &str) -> Cow<'_, str> {
    let name = printable(name);
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some locales split on the semicolon.
    if name.contains([',', ';', '"']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        name
    } else {
        format!("{guard}{name}").into()
    }
}
