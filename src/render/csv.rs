//! Lag as CSV, a row per partition.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Order;
use super::alternating::{self, BLOCK_BYTES};
use super::line_buffer::{LineBuffer, ShortCells};
use crate::analysis::{Age, GroupReport, MemberReport, PartitionReport, Report, Status};
use crate::model::{printable, rounded_rate};

const HEADER: &str = "group,topic,partition,status,committed,log_start,log_end,lag,lost,retained,last_stable,coverage,member_id,client_id,host";
/// With a larger group, rows are written as they are rendered, on one thread.
const LARGEST_HELD_GROUP: usize = 1 << 20;
/// A row without its names.
const USUAL_CELLS_BYTES: usize = 60;

pub(crate) fn write(out: &mut dyn Write, report: &Report, order: Order) -> io::Result<()> {
    let (ages, health) = (report.shows_ages(), report.has_history());
    let markers = report.shows_markers();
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
        let mut lines = LineBuffer::default();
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
    let topic = report.longest_topic_name();
    let (mut filled, mut largest) = (0, 0);
    let blocks = Vec::from_iter(groups.split_inclusive(|group| {
        let member = group.members().map(|it| it.id.len() + it.client_id.len() + it.host.len());
        let row = group.name().len() + topic + USUAL_CELLS_BYTES + member.max().unwrap_or(0);
        let size = row.saturating_mul(group.partitions().len());
        largest = size.max(largest);
        filled = if filled < BLOCK_BYTES { size.saturating_add(filled) } else { size };
        filled >= BLOCK_BYTES
    }));
    (largest <= LARGEST_HELD_GROUP).then_some(blocks)
}

/// `lines` is only a buffer, and is left empty.
fn write_group(
    out: &mut dyn Write,
    lines: &mut LineBuffer,
    report: &Report,
    group: GroupReport<'_>,
    order: Order,
    extras: &str,
) -> io::Result<()> {
    let (name, coverage) = (text(group.name()), group.coverage().as_str());
    if group.partitions().len() == 0 && !group.summary().is_bare() {
        // Left out, a group whose partitions could not be seen would look like one that does not exist.
        let status = group.status_without_rows().map_or("", Status::as_str);
        let blanks = extras.replace(|c| c != ',', "");
        writeln!(out, "{name},,,{status},,,,,,,,{coverage},,,{blanks}")?;
    }
    let unassigned = [",", coverage, ",,,"].concat();
    let (mut topic, mut start) = (None, String::new());
    order.each_partition(
        group,
        #[inline(always)]
        |partition| {
            // The rows of a topic share its name, so comparing addresses is enough.
            if !topic.is_some_and(|topic: &str| std::ptr::eq(topic, partition.topic)) {
                (topic, start) =
                    (Some(partition.topic), [&*name, ",", &text(partition.topic)].concat());
            }
            lines.push(&start);
            lines.short_cells(
                #[inline(always)]
                |cells| offset_cells(cells, &partition),
            );
            match partition.member {
                Some(member) => member_cells(lines, coverage, member),
                None => lines.push(&unassigned),
            }
            if !extras.is_empty() {
                extra_cells(lines, report, group, partition);
            }
            lines.push("\n");
            if lines.len() > BLOCK_BYTES { lines.move_to(out) } else { Ok(()) }
        },
    )?;
    lines.move_to(out)
}

/// These take at most 176 of the 255 bytes that there is room for.
#[inline(always)]
fn offset_cells(cells: &mut ShortCells<'_>, row: &PartitionReport<'_>) {
    cells.signed(Some(row.partition.into()));
    cells.word(row.status.as_str());
    cells.signed(row.committed);
    cells.signed(row.log_start);
    cells.signed(row.log_end);
    cells.unsigned(row.lag);
    cells.unsigned(row.lost);
    cells.unsigned(row.retained);
    cells.signed(row.last_stable);
}

fn member_cells(line: &mut LineBuffer, coverage: &str, member: MemberReport<'_>) {
    line.cell(coverage);
    [member.id, member.client_id, member.host].into_iter().for_each(|it| line.cell(&text(it)));
}

fn extra_cells(
    line: &mut LineBuffer,
    report: &Report,
    group: GroupReport<'_>,
    row: PartitionReport<'_>,
) {
    if report.shows_ages() {
        let age = report.age_of(&row);
        let least = Some(age.at_least).filter(|_| age != Age::default());
        for age in [age.value, least, age.at_most] {
            line.short_cells(|cells| cells.unsigned(age.map(|age| age.as_secs())));
        }
    }
    if let Some(health) = report.health_of(group, &row) {
        line.cell(health.as_str());
    }
    if let Some(flow) = report.flow_of(group, &row) {
        for rate in [flow.produce_rate, flow.consume_rate] {
            line.cell(&rate.map(|rate| rounded_rate(rate).to_string()).unwrap_or_default());
        }
    }
    if report.shows_markers() {
        line.short_cells(|cells| cells.unsigned(row.in_markers));
    }
}

/// A name from the cluster, as a cell that neither a terminal nor a spreadsheet will act on.
fn text(name: &str) -> Cow<'_, str> {
    let is_usual =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/');
    if !name.starts_with('-') && name.bytes().all(is_usual) {
        return name.into();
    }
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
