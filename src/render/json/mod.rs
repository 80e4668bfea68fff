//! The JSON document of `lag` and `doctor`. Keys are only ever added.

mod doctor;
mod finding;
mod line;

use std::io::{self, Write};

use doctor::{BrokerVersions, Step, api_versions};
pub(super) use finding::FindingJson;
pub(super) use line::{append_line, write_line};
use serde::{Serialize, Serializer};

use super::Order;
use crate::analysis::{
    Age, Flow, GroupReport, Health, MemberReport, Motion, PartitionReport, Report, Rung,
};
use crate::model::{BrokerId, rounded_rate};

pub(super) const SCHEMA: u32 = 1;

/// What `doctor` adds to the document.
#[derive(Default)]
pub(crate) struct Extras {
    pub ladder: Option<Vec<Rung>>,
    pub api_versions: bool,
}

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    order: Order,
    extras: &Extras,
) -> io::Result<()> {
    let snapshot = &report.snapshot;
    let brokers = snapshot.brokers().iter().map(|broker| Broker {
        id: broker.id,
        host: &broker.address.host,
        port: broker.address.port,
    });
    let document = Document {
        schema: SCHEMA,
        taken_at: format!("{:.0}", snapshot.taken_at),
        cluster: Cluster { id: snapshot.cluster_id(), brokers: brokers.collect() },
        coverage: report.coverage().as_str(),
        steps: extras.ladder.as_ref().map(|ladder| ladder.iter().map(Step::of).collect()),
        api_versions: extras.api_versions.then(|| api_versions(snapshot)),
        groups: order
            .groups(report)
            .into_iter()
            .map(|group| Group::of(report, group, order))
            .collect(),
        findings: report.findings().iter().map(FindingJson::of).collect(),
    };
    write_line(out, &document)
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
    id: Option<&'a str>,
    brokers: Vec<Broker<'a>>,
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
    unknown_partitions: Option<usize>,
    #[serde(flatten)]
    age: Option<AgeJson>,
    #[serde(flatten)]
    motion: Option<MotionJson>,
    partitions: Partitions<'a>,
}

impl<'a> Group<'a> {
    fn of(report: &'a Report, group: GroupReport<'a>, order: Order) -> Self {
        Self {
            name: group.name(),
            r#type: group.group_type().map(|group_type| group_type.as_str()),
            protocol_type: group.other_protocol(),
            state: group.state(),
            members: group.member_count(),
            coverage: group.coverage().as_str(),
            lag: group.lag(),
            unknown_partitions: group.unknown_partitions(),
            age: report.shows_ages().then(|| report.age_of_group(group).into()),
            motion: report.motion(group).map(Into::into),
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
        serializer.collect_seq(order.partitions(group).map(|row| Partition::of(report, group, row)))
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
    #[serde(skip_serializing_if = "Option::is_none")]
    last_stable: Option<i64>,
    lag: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retained: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_markers: Option<u64>,
    #[serde(flatten)]
    age: Option<AgeJson>,
    #[serde(flatten)]
    flow: Option<FlowJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<&'static str>,
    member: Option<Member<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    storm: Option<Storm<'a>>,
}

impl<'a> Partition<'a> {
    fn of(report: &Report, group: GroupReport<'_>, row: PartitionReport<'a>) -> Self {
        Self {
            topic: row.topic,
            partition: row.partition,
            status: row.status.as_str(),
            committed: row.committed,
            log_start: row.log_start,
            log_end: row.log_end,
            last_stable: row.last_stable,
            lag: row.lag,
            lost: row.lost,
            retained: row.retained,
            in_markers: row.in_markers,
            age: report.shows_ages().then(|| report.age_of(&row).into()),
            flow: report.flow(group, &[row]).map(Into::into),
            health: report.health_of(group, &row).map(Health::as_str),
            member: row.member.map(Member::from),
            storm: row.spout().map(|spout| Storm { topology: &spout.topology, task: spout.task }),
        }
    }
}

#[derive(Serialize)]
struct AgeJson {
    age_seconds: Option<u64>,
    /// Present only where the age is not exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    age_bounds_seconds: Option<(u64, Option<u64>)>,
}

impl From<Age> for AgeJson {
    fn from(age: Age) -> Self {
        let bounds =
            age.bounds().map(|(least, most)| (least.as_secs(), most.map(|most| most.as_secs())));
        Self { age_seconds: age.value.map(|value| value.as_secs()), age_bounds_seconds: bounds }
    }
}

#[derive(Serialize)]
struct FlowJson {
    produce_rate: Option<f64>,
    consume_rate: Option<f64>,
}

impl From<Flow> for FlowJson {
    fn from(flow: Flow) -> Self {
        Self {
            produce_rate: flow.produce_rate.map(rounded_rate),
            consume_rate: flow.consume_rate.map(rounded_rate),
        }
    }
}

#[derive(Serialize)]
struct MotionJson {
    #[serde(flatten)]
    flow: FlowJson,
    eta_seconds: Option<u64>,
    health: &'static str,
}

impl From<Motion> for MotionJson {
    fn from(motion: Motion) -> Self {
        Self {
            flow: Flow { produce_rate: motion.produce_rate, consume_rate: motion.consume_rate }
                .into(),
            eta_seconds: motion.eta.map(|eta| eta.as_secs()),
            health: motion.health.as_str(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Member<'a> {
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
