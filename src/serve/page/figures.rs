//! The columns that a group, and any part of one, have in common.

use serde::Serialize;

use super::listing::Sort;
use crate::analysis::{Age, Health, Summary};
use crate::model::{Spout, per_second};
use crate::render::{Note, Weight, lag_to_sort_by};

/// A place in a sorted list. The second number settles ties.
pub(super) type Rank = (u64, u64);

/// An unknown lag or age ranks highest, since it may be the largest.
pub(super) fn rank(summary: &Summary<'_>, sort: Sort) -> Rank {
    let age_rank = |age: Age| age.figure().known().map_or(u64::MAX, |age| age.as_secs());
    let first = match sort {
        Sort::Health => health_rank(summary.health()),
        Sort::Age => summary.age().map_or(0, age_rank),
        Sort::Produced => rate_rank(summary.rates().and_then(|rates| rates.produce_rate)),
        Sort::Consumed => rate_rank(summary.rates().and_then(|rates| rates.consume_rate)),
        Sort::Members => summary.group().member_count().unwrap_or_default() as u64,
        Sort::Partitions => summary.partitions().least(),
        _ => 0,
    };
    (first, lag_to_sort_by(summary).unwrap_or(u64::MAX))
}

pub(super) fn health_rank(health: Option<Health>) -> u64 {
    health.map_or(0, |health| health as u64 + 1)
}

/// Floats that are not negative sort as their bits do.
pub(super) fn rate_rank(rate: Option<f64>) -> u64 {
    rate.map_or(0, |rate| rate.abs().to_bits() + 1)
}

/// `3`, or `>=3` for a count that may be too low.
pub(super) fn count(count: usize, may_be_short: bool) -> String {
    format!("{}{count}", if may_be_short { ">=" } else { "" })
}

pub(super) fn offset(offset: Option<i64>) -> Option<String> {
    offset.map(|offset| offset.to_string())
}

#[derive(Default, Serialize)]
pub(super) struct Figures {
    partitions: String,
    lag: Option<String>,
    age: Option<String>,
    health: Option<&'static str>,
    produced: Option<String>,
    consumed: Option<String>,
    note: Option<Remark>,
}

impl Figures {
    pub fn of(summary: &Summary<'_>, note: &Note) -> Self {
        let rates = summary.rates().unwrap_or_default();
        Self {
            partitions: summary.partitions().to_string(),
            lag: summary.lag().map(|lag| lag.to_string()),
            age: summary.age().map(|age| age.to_string()),
            health: summary.health().map(Health::as_str),
            produced: rates.produce_rate.map(per_second),
            consumed: rates.consume_rate.map(per_second),
            note: Remark::of(note, summary),
        }
    }

    pub fn of_part(summary: &Summary<'_>) -> Self {
        Self::of(summary, &Note::of_partitions(summary))
    }

    pub fn of_unseen() -> Self {
        let text = "seen before, but not in this round".into();
        let unknown = || String::from("unknown");
        Self {
            partitions: unknown(),
            lag: Some(unknown()),
            age: Some(unknown()),
            health: Some(Health::Unknown.as_str()),
            note: Some(Remark { text, verbatim: None, tone: "doubt" }),
            ..Self::default()
        }
    }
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
    /// The part of the text that holds names from the cluster, whose digits are not numbers.
    verbatim: Option<String>,
    tone: &'static str,
}

impl Remark {
    fn of(note: &Note, summary: &Summary<'_>) -> Option<Self> {
        let text = Some(note.text()).filter(|text| !text.is_empty())?;
        let spouts = Spout::in_words(summary.rows().filter_map(|row| row.spout()));
        let verbatim = spouts.or_else(|| summary.group().other_protocol().map(str::to_owned));
        let tone = match note.weight {
            Weight::Aside => "quiet",
            Weight::Doubt => "doubt",
            Weight::Bad => "bad",
        };
        Some(Self { text, verbatim, tone })
    }
}
