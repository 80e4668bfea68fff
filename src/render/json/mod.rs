//! The JSON document of `lag` and `doctor`. Keys are only ever added.

mod check;
mod doctor;
mod finding;
mod line;

use std::io::{self, Write};

#[cfg(feature = "serve")]
pub(crate) use check::write_group;
pub(crate) use check::{write_check, write_unchecked};
use doctor::{BrokerVersions, Step, api_versions};
pub(super) use finding::FindingJson;
pub(crate) use line::{append_line, write_line};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::Order;
use crate::analysis::{Age, Figure, GroupReport, Health, MemberReport, PartitionReport, Rates};
use crate::diagnose::DoctorStep;
use crate::model::{BrokerId, rounded_rate};
use crate::report::Report;

pub(super) const SCHEMA: u32 = 1;

/// What `doctor` adds to the document.
#[derive(Default)]
pub(crate) struct Extras {
    pub steps: Option<Vec<DoctorStep>>,
    pub api_versions: bool,
}

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    order: Order,
    extras: &Extras,
) -> io::Result<()> {
    write_line(out, &document(report, order, extras))
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        document(self, Order::Name, &Extras::default()).serialize(serializer)
    }
}

fn document<'a>(report: &'a Report, order: Order, extras: &'a Extras) -> Document<'a> {
    Document {
        schema: SCHEMA,
        taken_at: format!("{:.0}", report.analysis.taken_at()),
        cluster: Cluster::of(report),
        coverage: report.coverage().as_str(),
        steps: extras.steps.as_ref().map(|steps| steps.iter().map(Step::of).collect()),
        api_versions: extras.api_versions.then(|| api_versions(report)),
        groups: order.groups(report).into_iter().map(|it| Group::of(report, it, order)).collect(),
        findings: report.findings().iter().map(FindingJson::of).collect(),
    }
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    taken_at: String,
    cluster: Cluster<'a>,
    coverage: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Step<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api_versions: Option<Vec<BrokerVersions>>,
    groups: Vec<Group<'a>>,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct Cluster<'a> {
    /// Its name in the config file.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    id: Option<&'a str>,
    brokers: Vec<Broker<'a>>,
}

impl<'a> Cluster<'a> {
    fn of(report: &'a Report) -> Self {
        let brokers = report.analysis.brokers().into_iter().flatten();
        let brokers =
            brokers.map(|(id, address)| Broker { id, host: &address.host, port: address.port });
        Self {
            name: report.analysis.cluster_name(),
            id: report.cluster_id(),
            brokers: brokers.collect(),
        }
    }
}

#[derive(Serialize)]
struct Broker<'a> {
    id: BrokerId,
    host: &'a str,
    port: u16,
}

#[derive(Serialize)]
struct Group<'a> {
    name: &'a str,
    r#type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol_type: Option<&'a str>,
    state: Option<&'a str>,
    members: Option<usize>,
    coverage: &'static str,
    lag: Option<u64>,
    lag_exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    lag_bounds: Option<Bounds>,
    unknown_partitions: Option<usize>,
    #[serde(flatten)]
    age: Option<AgeJson>,
    #[serde(flatten)]
    rates: Option<RatesJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    eta_seconds: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<&'static str>,
    partitions: Partitions<'a>,
}

impl<'a> Group<'a> {
    fn of(report: &'a Report, group: GroupReport<'a>, order: Order) -> Self {
        let summary = group.summary();
        let rates = summary.rates();
        Self {
            name: group.name(),
            r#type: group.group_type().map(|group_type| group_type.as_str()),
            protocol_type: group.other_protocol(),
            state: group.state(),
            members: group.member_count(),
            coverage: group.coverage().as_str(),
            lag: group.lag(),
            lag_exact: group.exact_lag().is_some(),
            lag_bounds: summary.lag().and_then(bounds),
            unknown_partitions: group.unknown_partitions(),
            age: report.analysis.shows_ages().then(|| summary.age().unwrap_or_default().into()),
            rates: rates.map(Into::into),
            eta_seconds: rates.map(|_| summary.eta().map(|eta| eta.as_secs())),
            health: rates.map(|_| summary.health().unwrap_or(Health::Unknown).as_str()),
            partitions: Partitions { report, group, order },
        }
    }
}

/// Worked out while it is written, so that only one group's rows are held at a time.
struct Partitions<'a> {
    report: &'a Report,
    group: GroupReport<'a>,
    order: Order,
}

impl Serialize for Partitions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { report, group, order } = *self;
        let mut rows = serializer.serialize_seq(Some(group.partitions().len()))?;
        order.each_partition(group, |row| {
            rows.serialize_element(&Partition::of(report, group, row))
        })?;
        rows.end()
    }
}

#[derive(Serialize)]
struct Partition<'a> {
    topic: &'a str,
    partition: i32,
    status: &'static str,
    committed: Option<i64>,
    log_start: Option<i64>,
    log_end: Option<i64>,
    /// Absent where no transaction is open, and null where that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_stable: Option<Option<i64>>,
    lag: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lag_bounds: Option<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost_bounds: Option<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retained: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_markers: Option<u64>,
    #[serde(flatten)]
    age: Option<AgeJson>,
    #[serde(flatten)]
    rates: Option<RatesJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<&'static str>,
    member: Option<Member<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    storm: Option<Storm<'a>>,
}

impl<'a> Partition<'a> {
    fn of(report: &Report, group: GroupReport<'_>, row: PartitionReport<'a>) -> Self {
        let last_stable = row.last_stable.map(Some);
        Self {
            topic: row.topic,
            partition: row.partition,
            status: row.status.as_str(),
            committed: row.committed,
            log_start: row.log_start,
            log_end: row.log_end,
            last_stable: if row.shows_transactions() { last_stable } else { Some(None) },
            lag: row.lag,
            lag_bounds: bounds(row.bounds),
            lost: row.lost,
            lost_bounds: bounds(row.loss),
            retained: row.retained,
            in_markers: row.in_markers,
            age: report.analysis.shows_ages().then(|| group.age_in_detail(&row).into()),
            rates: group.rates_of(&row).map(Into::into),
            health: group.health_of(&row).map(Health::as_str),
            member: row.member.map(Member::from),
            storm: row.spout().map(|spout| Storm { topology: &spout.topology, task: spout.task }),
        }
    }
}

/// The least and the most.
type Bounds = (u64, u64);

/// Only for a figure that is not exact, and yet has an upper bound.
fn bounds(figure: Figure<u64>) -> Option<Bounds> {
    Some((figure.least(), figure.most().filter(|_| !figure.is_exact())?))
}

#[derive(Serialize)]
struct AgeJson {
    age_seconds: Option<u64>,
    /// Present only where the age is not exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    age_bounds_seconds: Option<(u64, Option<u64>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    age_basis: Option<&'static str>,
}

impl From<Age> for AgeJson {
    fn from(age: Age) -> Self {
        let bounds =
            age.bounds().map(|(least, most)| (least.as_secs(), most.map(|most| most.as_secs())));
        Self {
            age_seconds: age.value.map(|value| value.as_secs()),
            age_bounds_seconds: bounds,
            age_basis: age.basis.map(|basis| basis.as_str()),
        }
    }
}

#[derive(Serialize)]
struct RatesJson {
    produce_rate: Option<f64>,
    consume_rate: Option<f64>,
    rate_span_seconds: Option<f64>,
}

impl From<Rates> for RatesJson {
    fn from(rates: Rates) -> Self {
        Self {
            produce_rate: rates.produce_rate.map(rounded_rate),
            consume_rate: rates.consume_rate.map(rounded_rate),
            rate_span_seconds: rates.span.map(|span| rounded_rate(span.as_secs_f64())),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Member<'a> {
    id: &'a str,
    client_id: &'a str,
    host: &'a str,
}

impl<'a> From<MemberReport<'a>> for Member<'a> {
    fn from(MemberReport { id, client_id, host }: MemberReport<'a>) -> Self {
        Self { id, client_id, host }
    }
}

#[derive(Serialize)]
struct Storm<'a> {
    topology: &'a str,
    task: i32,
}
