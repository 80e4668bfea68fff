//! The columns that a group, and any part of one, have in common.

use serde::Serialize;

use super::listing::Sort;
use crate::analysis::{Age, GroupReport, Health, PartitionReport, Report, Total};
use crate::model::{TopicId, per_second};
use crate::render::note::{Note, Weight};
use crate::render::order::lag_to_sort_by;
use crate::render::portion::Portion;

/// A place in a sorted list. The second number settles ties.
pub(super) type Rank = (u64, u64);

impl<'a> Portion<'a> {
    /// `None` if the group has no partition of it.
    pub(super) fn of_topic(
        report: &'a Report,
        group: GroupReport<'a>,
        topic: TopicId,
    ) -> Option<Self> {
        let rows = Some(group.group.rows_of(topic)).filter(|rows| !rows.is_empty())?.iter();
        let rows = rows.map(|row| PartitionReport::of(&report.snapshot, group.group, row));
        let mut portion = Self::of(report, group, rows.collect());
        // Partitions that the group is known to be missing may be of this topic.
        portion.total.unknown = group.unknown_partitions().and(portion.total.unknown);
        Some(portion)
    }

    pub(super) fn each_topic(
        report: &'a Report,
        group: GroupReport<'a>,
    ) -> impl Iterator<Item = (&'a str, Self)> {
        topics_of(report, group)
            .filter_map(move |(id, name)| Some((name, Self::of_topic(report, group, id)?)))
    }

    /// An unknown lag or age ranks highest, since it may be the largest.
    pub(super) fn rank(&self, sort: Sort) -> Rank {
        let lag = lag_to_sort_by(self.total).unwrap_or(u64::MAX);
        let first = match sort {
            Sort::Health => health_rank(self.health()),
            Sort::Age => match self.age() {
                Some(age) if age == Age::default() => u64::MAX,
                age => age.map_or(0, |age| age.for_alarm().as_secs()),
            },
            Sort::Produced => rate_rank(self.flow().and_then(|flow| flow.produce_rate)),
            Sort::Consumed => rate_rank(self.flow().and_then(|flow| flow.consume_rate)),
            Sort::Members => self.group.member_count().unwrap_or_default() as u64,
            Sort::Partitions => self.total.partitions as u64,
            _ => 0,
        };
        (first, lag)
    }

    pub(super) fn figures(&self) -> Figures {
        let note = match self.rows.as_deref() {
            None => Note::of_group(self.group),
            Some([row]) => Note::of_partition(row),
            Some(rows) => Note::of_partitions(rows),
        };
        let flow = self.flow();
        let Total { partitions, unknown, .. } = self.total;
        Figures {
            partitions: amount(
                (partitions > 0 || unknown.is_some()).then_some(partitions as u64),
                unknown.is_none(),
            ),
            lag: (!self.total.is_bare()).then(|| self.total.to_string()),
            age: self.age().map(|age| age.to_string()),
            health: self.health().map(Health::as_str),
            produced: flow.and_then(|flow| flow.produce_rate).map(per_second),
            consumed: flow.and_then(|flow| flow.consume_rate).map(per_second),
            note: Remark::of(&note),
        }
    }
}

pub(super) fn topics_of<'a>(
    report: &'a Report,
    group: GroupReport<'a>,
) -> impl Iterator<Item = (TopicId, &'a str)> {
    let runs = group.group.rows.chunk_by(|a, b| a.topic == b.topic);
    let ids = runs.filter_map(|run| Some(run.first()?.topic));
    ids.map(|id| (id, report.snapshot.topic(id).name.as_str()))
}

pub(super) fn health_rank(health: Option<Health>) -> u64 {
    health.map_or(0, |health| health as u64 + 1)
}

/// Floats that are not negative sort as their bits do.
pub(super) fn rate_rank(rate: Option<f64>) -> u64 {
    rate.map_or(0, |rate| rate.abs().to_bits() + 1)
}

/// `110`, `>=110` or `unknown`, as a [`Total`] is written.
pub(super) fn amount(value: Option<u64>, is_lower_bound: bool) -> String {
    let sign = if is_lower_bound { ">=" } else { "" };
    value.map_or("unknown".into(), |value| format!("{sign}{value}"))
}

pub(super) fn offset(offset: Option<i64>) -> Option<String> {
    offset.map(|offset| offset.to_string())
}

#[derive(Serialize)]
pub(super) struct Figures {
    partitions: String,
    lag: Option<String>,
    age: Option<String>,
    health: Option<&'static str>,
    produced: Option<String>,
    consumed: Option<String>,
    note: Option<Remark>,
}

#[derive(Serialize)]
pub(super) struct NamedRow<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
struct Remark {
    text: String,
    tone: &'static str,
}

impl Remark {
    fn of(note: &Note) -> Option<Self> {
        let tone = match note.weight {
            Weight::Aside => "quiet",
            Weight::Doubt => "doubt",
            Weight::Bad => "bad",
        };
        Some(Self { text: note.text(), tone }).filter(|remark| !remark.text.is_empty())
    }
}
