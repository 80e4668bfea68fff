//! The topics that groups read, and one topic's consumers and logs.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Params;
use super::figures::{NamedRow, Rank, amount, health_rank, offset, rate_rank};
use super::findings::{Shortlist, may_explain_absence};
use super::listing::{Listing, Sort};
use crate::analysis::{Health, Report};
use crate::findings::Finding;
use crate::model::{BrokerId, Partition, Topic, per_second};
use crate::render::portion::Portion;

pub(super) fn all<'a>(report: &'a Report, params: &Params) -> Listing<TopicRow<'a>> {
    let found = report.snapshot.topics.iter().filter(|topic| params.finds([&topic.name]));
    let may_lack_readers = may_lack_readers(report);
    let mut tallies: BTreeMap<_, _> =
        found.map(|topic| (topic.name.as_str(), Tally::new(topic, may_lack_readers))).collect();
    for (name, portion) in report.groups().flat_map(|group| Portion::each_topic(report, group)) {
        tallies.entry(name).and_modify(|tally| tally.add(&portion));
    }
    Listing::of(tallies.into_values(), params, Sort::Health, Tally::rank).map(Tally::into_row)
}

#[derive(Serialize)]
pub(super) struct One<'a> {
    found: Option<Found<'a>>,
    findings: Shortlist<'a>,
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
    let found = report.snapshot.topic_id(&params.name).map(|id| {
        let topic = report.snapshot.topic(id);
        let portions: Vec<_> =
            report.groups().filter_map(|group| Portion::of_topic(report, group, id)).collect();
        let mut tally = Tally::new(topic, may_lack_readers(report));
        portions.iter().for_each(|portion| tally.add(portion));
        Found {
            topic: tally.into_row(),
            settings: topic.configs.iter().map(|(key, value)| format!("{key}={value}")).collect(),
            tab: match params.tab.as_str() {
                "partitions" => Tab::Partitions(logs(report, topic, params)),
                _ => Tab::Groups(consumers(portions, params)),
            },
        }
    });
    let is_relevant = |finding: &Finding| {
        finding.subject.topic.as_ref() == Some(&params.name)
            || (found.is_none() && may_explain_absence(finding))
    };
    One { findings: Shortlist::of(report, is_relevant), found }
}

fn consumers<'a>(portions: Vec<Portion<'a>>, params: &Params) -> Listing<NamedRow<'a>> {
    let found = portions.into_iter().filter(|portion| params.finds([portion.group.name()]));
    Listing::of(found, params, Sort::Health, Portion::rank)
        .map(|portion| NamedRow { name: portion.group.name(), figures: portion.figures() })
}

/// A group that is out of sight, or whose partitions are, may read any topic.
fn may_lack_readers(report: &Report) -> bool {
    !report.lists_every_group() || report.groups().any(|group| group.unknown_partitions().is_none())
}

/// What the groups that read a topic add up to.
struct Tally<'a> {
    topic: &'a Topic,
    groups: usize,
    largest_lag: Option<u64>,
    lag_may_be_larger: bool,
    health: Option<Health>,
    produced: Option<f64>,
}

impl<'a> Tally<'a> {
    fn new(topic: &'a Topic, may_lack_readers: bool) -> Self {
        Self {
            topic,
            groups: 0,
            largest_lag: None,
            lag_may_be_larger: may_lack_readers,
            health: None,
            produced: None,
        }
    }

    fn add(&mut self, portion: &Portion<'_>) {
        self.groups += 1;
        self.largest_lag = self.largest_lag.max(portion.total.lag);
        self.lag_may_be_larger |= portion.total.is_lower_bound();
        self.health = self.health.max(portion.health());
        // History is kept by group, so the topic's rate is that of a group that reads all of it.
        if self.produced.is_none() && self.topic.partition_count == Ok(portion.total.partitions) {
            self.produced = portion.flow().and_then(|flow| flow.produce_rate);
        }
    }

    /// The offsets in the logs that were read, and whether those are only some of them.
    fn retained(&self) -> (Option<u64>, bool) {
        let sizes = self.topic.partitions.iter().filter_map(log_size);
        (sizes.clone().reduce(u64::saturating_add), self.topic.partition_count != Ok(sizes.count()))
    }

    fn rank(&self, sort: Sort) -> Rank {
        let first = match sort {
            Sort::Health => health_rank(self.health),
            Sort::Groups => self.groups as u64,
            Sort::Produced => rate_rank(self.produced),
            Sort::Retained => self.retained().0.unwrap_or(u64::MAX),
            Sort::Partitions => self.topic.partition_count.unwrap_or_default() as u64,
            _ => 0,
        };
        (first, self.largest_lag.unwrap_or(if self.groups > 0 { u64::MAX } else { 0 }))
    }

    fn into_row(self) -> TopicRow<'a> {
        let (retained, is_partial) = self.retained();
        TopicRow {
            name: &self.topic.name,
            partitions: self.topic.partition_count.ok(),
            groups: self.groups,
            retained: amount(retained, is_partial),
            produced: self.produced.map(per_second),
            largest_lag: (self.groups > 0)
                .then(|| amount(self.largest_lag, self.lag_may_be_larger)),
            health: self.health.map(Health::as_str),
        }
    }
}

#[derive(Serialize)]
pub(super) struct TopicRow<'a> {
    name: &'a str,
    partitions: Option<usize>,
    groups: usize,
    retained: String,
    produced: Option<String>,
    largest_lag: Option<String>,
    health: Option<&'static str>,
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

fn logs(report: &Report, topic: &Topic, params: &Params) -> Listing<LogRow> {
    let found = topic.partitions.iter().filter(|each| params.finds([each.number.to_string()]));
    let rank = |partition: &&Partition, _| log_size(partition).unwrap_or(u64::MAX);
    Listing::of(found, params, Sort::Name, rank).map(|partition| LogRow {
        partition: partition.number,
        leader: partition.placement.map(|placement| placement.leader).filter(|&id| id >= 0),
        replicas: partition.placement.map(|placement| (placement.in_sync, placement.replicas)),
        log_start: offset(partition.log.ok().map(|log| log.start)),
        log_end: offset(partition.log.ok().map(|log| log.end)),
        retained: amount(log_size(partition), false),
        problem: partition.log.err().map(|id| report.snapshot.failures[id].cause.to_string()),
    })
}

fn log_size(partition: &Partition) -> Option<u64> {
    partition.log.ok().map(|log| log.end.abs_diff(log.start))
}
