//! Lag as CSV, a row per partition.

use std::io::{self, Write};

use super::Order;
use crate::analysis::{Age, Report};
use crate::model::{printable, rounded_rate};

const HEADER: &str = "group,topic,partition,status,committed,log_start,log_end,lag,lost,retained,last_stable,coverage,member_id,client_id,host";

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
    let mut lines = Vec::new();
    for group in order.groups(report) {
        let (name, coverage) = (text(group.name()), group.coverage().as_str());
        if let Some(status) = group.status_without_rows() {
            // Left out, a group that could not be read would look like one that does not exist.
            let blanks = extras.replace(|c| c != ',', "");
            writeln!(out, "{name},,,{},,,,,,,,{coverage},,,{blanks}", status.as_str())?;
        }
        let mut topic = (None::<&str>, String::new());
        for row in order.partitions(group) {
            // The rows of one topic share its name.
            if !topic.0.is_some_and(|last| std::ptr::eq(last, row.topic)) {
                topic = (Some(row.topic), format!("{name},{}", text(row.topic)));
            }
            lines.extend_from_slice(topic.1.as_bytes());
            number(&mut lines, Some(row.partition));
            cell(&mut lines, row.status.as_str());
            for offset in [row.committed, row.log_start, row.log_end] {
                number(&mut lines, offset);
            }
            for amount in [row.lag, row.lost, row.retained] {
                number(&mut lines, amount);
            }
            number(&mut lines, row.last_stable);
            cell(&mut lines, coverage);
            match row.member {
                Some(member) => [member.id, member.client_id, member.host]
                    .into_iter()
                    .for_each(|value| cell(&mut lines, &text(value))),
                None => lines.extend(b",,,"),
            }
            if ages {
                let age = report.age_of(&row);
                let least = Some(age.at_least).filter(|_| age != Age::default());
                for age in [age.value, least, age.at_most] {
                    number(&mut lines, age.map(|age| age.as_secs()));
                }
            }
            if health && let Some(health) = report.health_of(group, &row) {
                cell(&mut lines, health.as_str());
            }
            if health && let Some(flow) = report.flow(group, &[row]) {
                for rate in [flow.produce_rate, flow.consume_rate] {
                    cell(
                        &mut lines,
                        &rate.map(|rate| rounded_rate(rate).to_string()).unwrap_or_default(),
                    );
                }
            }
            if markers {
                number(&mut lines, row.in_markers);
            }
            lines.push(b'\n');
        }
        out.write_all(&lines)?;
        lines.clear();
    }
    Ok(())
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
fn text(name: &str) -> String {
    let name = printable(name);
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some locales split on the semicolon.
    if name.contains([',', ';', '"']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}
