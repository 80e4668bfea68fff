//! The topics that groups read, and one topic's consumers and logs.

use serde::Serialize;

use super::entry::Entry;
use super::figures::{NamedRow, Rank, health_rank, offset, rate_rank};
use super::findings::Shortlist;
use super::listing::{Listing, Sort};
use super::params::Params;
use crate::analysis::{Health, LogReport, Readership, TopicReport};
use crate::model::{BrokerId, per_second};
use crate::report::Report;

pub(super) fn all<'a>(report: &'a Report, params: &Params) -> Listing<TopicRow<'a>> {
    let found =
        report.analysis.readerships().into_iter().filter(|it| params.finds([it.topic.name()]));
    Listing::of(found, params, Sort::Health, topic_rank, |it| {
        params.match_quality([it.topic.name()])
    })
    .or_more_if(report.analysis.may_lack_readers())
    .map(TopicRow::of)
}

#[derive(Serialize)]
pub(super) struct One<'a> {
    found: Option<Found<'a>>,
    findings: Shortlist,
}

#[derive(Serialize)]
struct Found<'a> {
    topic: TopicRow<'a>,
    settings: Vec<String>,
    #[serde(flatten)]
    tab: Tab<'a>,
}

#[derive(Serialize)]
#[serde(tag = "tab", content = "listing", rename_all = "snake_case")]
enum Tab<'a> {
    Groups(Listing<NamedRow<'a>>),
    Partitions(Listing<LogRow>),
}

pub(super) fn one<'a>(report: &'a Report, params: &Params) -> One<'a> {
    let found = report.analysis.topic(&params.name).map(|topic| Found {
        topic: TopicRow::of(topic.readership()),
        settings: topic.settings().map(|(key, value)| format!("{key}={value}")).collect(),
        tab: match params.tab.as_str() {
            "partitions" => Tab::Partitions(logs(topic, params)),
            _ => Tab::Groups(consumers(report, topic, params)),
        },
    });
    One { found, findings: Shortlist::of(&report.findings_of_topic(&params.name)) }
}

fn consumers<'a>(
    report: &'a Report,
    topic: TopicReport<'a>,
    params: &Params,
) -> Listing<NamedRow<'a>> {
    let unseen = report.analysis.unseen_readers(topic.name()).into_iter();
    let found =
        Entry::all(topic.readers(), unseen).into_iter().filter(|it| params.finds([it.name()]));
    Listing::of(found, params, Sort::Health, Entry::rank, |it| params.match_quality([it.name()]))
        .or_more_if(report.analysis.may_lack_readers())
        .map(|reader| NamedRow { name: reader.name(), figures: reader.figures() })
}

fn topic_rank(readers: &Readership<'_>, sort: Sort) -> Rank {
    let first = match sort {
        Sort::Health => health_rank(readers.health),
        Sort::Groups => readers.groups().least(),
        Sort::Produced => rate_rank(readers.produce_rate),
        Sort::Retained => readers.topic.retained().known().unwrap_or(u64::MAX),
        Sort::Partitions => readers.topic.partition_count().unwrap_or_default() as u64,
        _ => 0,
    };
    (first, readers.largest_lag().map_or(0, |lag| lag.known().unwrap_or(u64::MAX)))
}

#[derive(Serialize)]
pub(super) struct TopicRow<'a> {
    name: &'a str,
    partitions: Option<usize>,
    groups: String,
    retained: String,
    produced: Option<String>,
    largest_lag: Option<String>,
    health: Option<&'static str>,
}

impl<'a> TopicRow<'a> {
    fn of(readers: Readership<'a>) -> Self {
        Self {
            name: readers.topic.name(),
            partitions: readers.topic.partition_count(),
            groups: readers.groups().to_string(),
            retained: readers.topic.retained().to_string(),
            produced: readers.produce_rate.map(per_second),
            largest_lag: readers.largest_lag().map(|lag| lag.to_string()),
            health: readers.health.map(Health::as_str),
        }
    }
}

#[derive(Serialize)]
struct LogRow {
    partition: i32,
    leader: Option<BrokerId>,
    /// How many replicas are in sync, and how many there are.
    replicas: Option<(u16, u16)>,
    log_start: Option<String>,
    log_end: Option<String>,
    retained: String,
    problem: Option<String>,
}

fn logs(topic: TopicReport<'_>, params: &Params) -> Listing<LogRow> {
    let found = topic.logs().filter(|log| params.finds([log.partition.to_string()]));
    let rank = |log: &LogReport<'_>, _| log.retained().known().unwrap_or(u64::MAX);
    let match_quality = |log: &LogReport<'_>| params.match_quality([log.partition.to_string()]);
    let is_short = topic.partition_count() != Some(topic.logs().count());
    Listing::of(found, params, Sort::Name, rank, match_quality).or_more_if(is_short).map(|log| {
        LogRow {
            partition: log.partition,
            leader: log.placement.map(|placement| placement.leader).filter(|&id| id >= 0),
            replicas: log.placement.map(|placement| (placement.in_sync, placement.replicas)),
            log_start: offset(log.offsets.ok().map(|offsets| offsets.start)),
            log_end: offset(log.offsets.ok().map(|offsets| offsets.end)),
            retained: log.retained().to_string(),
            problem: log.offsets.err().map(ToString::to_string),
        }
    })
}
