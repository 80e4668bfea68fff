//! The columns of the table and of CSV. To add one, add it to [`COLUMNS`].
//!
//! A table has a row for a group, topic, member or partition, so its cells are made from a [`Summary`]. CSV has a row
//! for each partition. Scripts may count CSV's columns, so a new one goes last.

use std::borrow::Cow;
use std::time::Duration;

use super::grid::{Cell, Column as Heading};
use super::terminal::{BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use super::words::seconds;
use crate::analysis::{
    Age, Analysis, Coverage, GroupReport, Health, PartitionReport, Rates, Summary,
};
use crate::model::{per_second, printable, rounded_rate};

pub(super) struct Column {
    pub is_shown: fn(&Analysis) -> bool,
    pub csv: Option<(&'static str, FieldOf)>,
    pub table: Option<(Heading, CellOf)>,
}

pub(super) type CellOf = fn(&Summary<'_>) -> Cell;
type FieldOf = for<'a> fn(GroupReport<'a>, &PartitionReport<'a>) -> Field<'a>;

pub(super) enum Field<'a> {
    Offset(Option<i64>),
    Count(Option<u64>),
    Text(Option<Cow<'a, str>>),
}

pub(super) const COLUMNS: &[Column] = &[
    csv("group", |group, _| name(Some(group.name()))),
    csv("topic", |_, row| name(Some(row.topic))),
    csv("partition", |_, row| Field::Offset(Some(row.partition.into()))),
    csv("status", |_, row| word(Some(row.status.as_str()))),
    csv("committed", |_, row| Field::Offset(row.committed)),
    csv("log_start", |_, row| Field::Offset(row.log_start)),
    csv("log_end", |_, row| Field::Offset(row.log_end)),
    csv("lag", |_, row| Field::Count(row.lag)).and_table(Heading::number("LAG"), lag_cell),
    csv("lost", |_, row| Field::Count(row.lost)),
    csv("retained", |_, row| Field::Count(row.retained)),
    csv("last_stable", |_, row| Field::Offset(row.last_stable)),
    csv("coverage", |group, _| word(Some(group.coverage().as_str()))),
    csv("member_id", |_, row| name(row.member.map(|member| member.id))),
    csv("client_id", |_, row| name(row.member.map(|member| member.client_id))),
    csv("host", |_, row| name(row.member.map(|member| member.host))),
    csv("age_seconds", |group, row| age(group, row, |age| age.value))
        .and_table(Heading::number("AGE"), age_cell)
        .when(Analysis::shows_ages),
    csv("age_min_seconds", |group, row| {
        age(group, row, |age| (age != Age::default()).then_some(age.at_least))
    })
    .when(Analysis::shows_ages),
    csv("age_max_seconds", |group, row| age(group, row, |age| age.at_most))
        .when(Analysis::shows_ages),
    csv("health", |group, row| word(group.health_of(row).map(Health::as_str)))
        .when(Analysis::has_history),
    csv("produce_rate", |group, row| rate(group.rates_of(row).and_then(|it| it.produce_rate)))
        .and_table(Heading::number("PRODUCED").expendable(7), |it| {
            rate_cell(it, |it| it.produce_rate)
        })
        .when(Analysis::has_history),
    csv("consume_rate", |group, row| rate(group.rates_of(row).and_then(|it| it.consume_rate)))
        .and_table(Heading::number("CONSUMED").expendable(7), |it| {
            rate_cell(it, |it| it.consume_rate)
        })
        .when(Analysis::has_history),
    table(Heading::number("OVER").expendable(1), |it| time_cell(it.rates().and_then(|it| it.span))),
    table(Heading::number("ETA").expendable(8), |it| time_cell(it.eta())),
    table(Heading::text("HEALTH"), |it| it.health().map(health_cell).unwrap_or_default()),
    csv("in_markers", |_, row| Field::Count(row.in_markers)).when(Analysis::shows_markers),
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

/// A name from the cluster, as a field that neither a terminal nor a spreadsheet will act on.
pub(super) fn name(name: Option<&str>) -> Field<'_> {
    Field::Text(name.map(|name| match printable(name) {
        name if name.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{name}").into(),
        name => name,
    }))
}

pub(super) fn word(word: Option<&'static str>) -> Field<'static> {
    Field::Text(word.map(Cow::from))
}

fn age(
    group: GroupReport<'_>,
    row: &PartitionReport<'_>,
    part: fn(Age) -> Option<Duration>,
) -> Field<'static> {
    Field::Count(part(group.age_in_detail(row)).map(|age| age.as_secs()))
}

fn rate(rate: Option<f64>) -> Field<'static> {
    Field::Text(rate.map(|rate| rounded_rate(rate).to_string().into()))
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
