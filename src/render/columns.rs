//! The columns of the table and of CSV. To add one, add it to [`COLUMNS`].
//!
//! A table has a row for a group, topic, member or partition, so its cells are made from a [`Summary`]. CSV has a row
//! for each partition. Scripts may count CSV's columns, so a new one goes last.

use std::time::Duration;

use super::csv_line::Line;
use super::grid::{Cell, Column as Heading};
use super::terminal::{BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use super::words::seconds;
use crate::analysis::{
    Age, Analysis, Coverage, GroupReport, Health, PartitionReport, Rates, Summary,
};
use crate::model::{per_second, rounded_rate};

pub(super) struct Column {
    pub is_shown: fn(&Analysis) -> bool,
    pub csv: Option<(&'static str, FieldOf)>,
    pub table: Option<(Heading, CellOf)>,
}

pub(super) type CellOf = fn(&Summary<'_>) -> Cell;
type FieldOf = fn(&mut Line, &GroupReport<'_>, &PartitionReport<'_>);

pub(super) const COLUMNS: &[Column] = &[
    csv("group", |out, group, _| out.name(Some(group.name()))),
    csv("topic", |out, _, row| out.name(Some(row.topic))),
    csv("partition", |out, _, row| out.number(Some(row.partition))),
    csv("status", |out, _, row| out.word(Some(row.status.as_str()))),
    csv("committed", |out, _, row| out.number(row.committed)),
    csv("log_start", |out, _, row| out.number(row.log_start)),
    csv("log_end", |out, _, row| out.number(row.log_end)),
    csv("lag", |out, _, row| out.number(row.lag)).and_table(Heading::number("LAG"), lag_cell),
    csv("lost", |out, _, row| out.number(row.lost)),
    csv("retained", |out, _, row| out.number(row.retained)),
    csv("last_stable", |out, _, row| out.number(row.last_stable)),
    csv("coverage", |out, group, _| out.word(Some(group.coverage().as_str()))),
    csv("member_id", |out, _, row| out.name(row.member.map(|member| member.id))),
    csv("client_id", |out, _, row| out.name(row.member.map(|member| member.client_id))),
    csv("host", |out, _, row| out.name(row.member.map(|member| member.host))),
    csv("age_seconds", |out, group, row| age(out, group, row, |age| age.value))
        .and_table(Heading::number("AGE"), age_cell)
        .when(Analysis::shows_ages),
    csv("age_min_seconds", |out, group, row| {
        age(out, group, row, |age| (age != Age::default()).then_some(age.at_least))
    })
    .when(Analysis::shows_ages),
    csv("age_max_seconds", |out, group, row| age(out, group, row, |age| age.at_most))
        .when(Analysis::shows_ages),
    csv("health", |out, group, row| out.word(group.health_of(row).map(Health::as_str)))
        .when(Analysis::has_history),
    csv("produce_rate", |out, group, row| {
        rate(out, group.rates_of(row).and_then(|it| it.produce_rate))
    })
    .and_table(Heading::number("PRODUCED").expendable(7), |it| rate_cell(it, |it| it.produce_rate))
    .when(Analysis::has_history),
    csv("consume_rate", |out, group, row| {
        rate(out, group.rates_of(row).and_then(|it| it.consume_rate))
    })
    .and_table(Heading::number("CONSUMED").expendable(7), |it| rate_cell(it, |it| it.consume_rate))
    .when(Analysis::has_history),
    table(Heading::number("OVER").expendable(1), |it| time_cell(it.rates().and_then(|it| it.span))),
    table(Heading::number("ETA").expendable(8), |it| time_cell(it.eta())),
    table(Heading::text("HEALTH"), |it| it.health().map(health_cell).unwrap_or_default()),
    csv("in_markers", |out, _, row| out.number(row.in_markers)).when(Analysis::shows_markers),
];

const fn csv(title: &'static str, field: FieldOf) -> Column {
    Column { is_shown: |_| true, csv: Some((title, field)), table: None }
}

/// A table leaves out a column whose cells are all empty.
const fn table(heading: Heading, cell: CellOf) -> Column {
    Column { is_shown: |_| true, csv: None, table: Some((heading, cell)) }
}

impl Column {
    const fn and_table(self, heading: Heading, cell: CellOf) -> Self {
        Self { table: Some((heading, cell)), ..self }
    }

    const fn when(self, is_shown: fn(&Analysis) -> bool) -> Self {
        Self { is_shown, ..self }
    }
}

pub(super) fn shown(analysis: &Analysis) -> impl Iterator<Item = &'static Column> {
    COLUMNS.iter().filter(|column| (column.is_shown)(analysis))
}

fn age(
    out: &mut Line,
    group: &GroupReport<'_>,
    row: &PartitionReport<'_>,
    part: fn(Age) -> Option<Duration>,
) {
    out.number(part(group.age_in_detail(row)).map(|age| age.as_secs()));
}

fn rate(out: &mut Line, rate: Option<f64>) {
    out.word(rate.map(|rate| rounded_rate(rate).to_string()).as_deref());
}

fn lag_cell(summary: &Summary<'_>) -> Cell {
    let Some(lag) = summary.lag() else { return Cell::or_dash(None::<u64>) };
    Cell::new(lag).styled(match lag.exact() {
        Some(0) => PLAIN,
        Some(_) => STRONG,
        None if summary.coverage() >= Coverage::Partial => BAD,
        None => DOUBT,
    })
}

fn age_cell(summary: &Summary<'_>) -> Cell {
    let age = summary.age();
    Cell::or_dash(age).styled_if(age.is_some_and(|age| !age.figure().is_exact()), DOUBT)
}

fn rate_cell(summary: &Summary<'_>, rate: fn(Rates) -> Option<f64>) -> Cell {
    let rates = summary.rates().filter(|_| !summary.has_no_partitions());
    rates.map(|rates| Cell::or_dash(rate(rates).map(per_second))).unwrap_or_default()
}

fn time_cell(time: Option<Duration>) -> Cell {
    time.map(seconds).map(Cell::new).unwrap_or_default()
}

fn health_cell(health: Health) -> Cell {
    Cell::new(health.as_str()).styled(match health {
        Health::Ok => GOOD,
        Health::CatchingUp => PLAIN,
        Health::Unknown => FAINT,
        Health::FallingBehind | Health::Rebalancing | Health::Rewound => DOUBT,
        Health::Stalled | Health::Stopped => BAD,
    })
}
