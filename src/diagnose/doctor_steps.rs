//! The steps of `doctor`: whether each passed, and what it found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::rules::wording::prefixed;
use super::rules::{client_verdict, given_offsets, principal, round_trips};
use crate::analysis::{Analysis, Coverage, likely_release};
use crate::findings::{Code, Finding, Severity, Step};
use crate::model::{
    Api, ConnectionRecord, Phase, Snapshot, TopicConfigs, counted, human_duration, listed, named,
};

const MOST_LINES: usize = 12;
const MOST_NAMES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passed,
    Failed,
    /// It was not reached, or the settings do not call for it.
    Skipped,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DoctorStep {
    pub step: Step,
    pub outcome: Outcome,
    pub time: Option<Duration>,
    pub learned: Vec<String>,
    /// The errors and warnings that arose here.
    pub codes: BTreeSet<Code>,
}

pub(crate) fn of(analysis: &Analysis, findings: &[Finding]) -> Vec<DoctorStep> {
    let applies = |&step: &Step| step != Step::Proxy || analysis.snapshot.client.proxy.is_some();
    Step::ALL
        .into_iter()
        .filter(applies)
        .map(|step| doctor_step(analysis, findings, step))
        .collect()
}

fn doctor_step(analysis: &Analysis, findings: &[Finding], step: Step) -> DoctorStep {
    let snapshot = &analysis.snapshot;
    let connection = |phase| {
        let slowest = |passed: bool| {
            let records = bootstrap_records(snapshot);
            let records = records.filter(|record| has_passed(snapshot, record, phase) == passed);
            records.filter_map(|record| record.time_of(phase)).max()
        };
        (slowest(true).is_some(), slowest(true).or(slowest(false)))
    };
    let requests = |passed, apis: &[Api]| {
        (passed, apis.iter().filter_map(|api| snapshot.reply_times.get(api)).max().copied())
    };
    let ((passed, time), mut learned) = match step {
        _ if snapshot.settings_fault.is_some() => ((false, None), Vec::new()),
        Step::Settings => ((true, None), settings(snapshot)),
        Step::Dns => (connection(Phase::Dns), names(snapshot)),
        Step::Tcp => (connection(Phase::Tcp), sockets(snapshot)),
        Step::Proxy => (connection(Phase::Proxy), tunnels(snapshot)),
        Step::Tls => (connection(Phase::Tls), certificates(snapshot)),
        Step::Login => (connection(Phase::Login), login(analysis)),
        Step::Versions => {
            (connection(Phase::Versions), [releases(snapshot), client_verdict(analysis)].concat())
        }
        Step::Brokers => {
            (requests(snapshot.cluster.is_some(), &[Api::Metadata]), brokers(snapshot))
        }
        Step::Coordinator => {
            let learned = coordinators(snapshot);
            (requests(!learned.is_empty(), &[Api::FindCoordinator, Api::ListGroups]), learned)
        }
        Step::Rights => {
            let learned = rights(analysis, findings);
            let apis = [Api::OffsetFetch, Api::DescribeShareGroupOffsets];
            (requests(!learned.is_empty(), &apis), learned)
        }
        Step::Offsets => {
            let rows = analysis.groups().flat_map(|group| group.partitions());
            let any_answer = rows.chain(given_offsets(analysis)).any(|row| row.status.is_answer());
            (requests(any_answer, &[Api::ListOffsets]), offsets(analysis))
        }
    };
    let findings = || findings.iter().filter(|finding| finding.step == step);
    let is_short = step == Step::Offsets && analysis.coverage() == Coverage::Partial;
    let outcome = match passed {
        _ if findings().any(|finding| finding.severity == Severity::Error) => Outcome::Failed,
        true if is_short => Outcome::Failed,
        true => Outcome::Passed,
        false => Outcome::Skipped,
    };
    if learned.len() > MOST_LINES {
        let more = learned.split_off(MOST_LINES - 1).len();
        learned.push(format!("and {more} more"));
    }
    if outcome == Outcome::Failed {
        learned.splice(..0, failures(findings()));
    }
    let serious = findings().filter(|finding| finding.severity <= Severity::Warning);
    let codes = serious.map(|finding| finding.code).collect();
    DoctorStep { step, outcome, time: time.filter(|_| outcome != Outcome::Skipped), learned, codes }
}

/// What failed, to go before whatever worked: the first error of each code.
fn failures<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let mut errors = Vec::from_iter(findings.filter(|finding| finding.severity == Severity::Error));
    errors.dedup_by_key(|finding| finding.code);
    if errors.is_empty() {
        return vec!["part of the lag could not be read".into()];
    }
    errors.into_iter().map(|finding| finding.summary.clone()).collect()
}

fn bootstrap_records(snapshot: &Snapshot) -> impl Iterator<Item = &ConnectionRecord> {
    snapshot.connections.iter().filter(|record| record.endpoint.broker.is_none())
}

fn has_passed(snapshot: &Snapshot, record: &ConnectionRecord, phase: Phase) -> bool {
    record.time_of(phase).is_some()
        && record.failure.is_none_or(|id| snapshot.failures[id].phase > phase)
}

/// One line from each bootstrap connection that gives one, without repeats.
fn lines(snapshot: &Snapshot, line: impl Fn(&ConnectionRecord) -> Option<String>) -> Vec<String> {
    bootstrap_records(snapshot).filter_map(line).collect::<BTreeSet<_>>().into_iter().collect()
}

fn settings(snapshot: &Snapshot) -> Vec<String> {
    let client = &snapshot.client;
    let mechanism = prefixed(" with ", client.mechanism.as_ref());
    let file = prefixed(", from ", client.properties_file.as_ref());
    let main = format!("{}{mechanism} to {}{file}", client.protocol, listed(&client.bootstrap));
    let cluster =
        client.named_cluster.as_ref().map(|name| format!("cluster {name} of the config file"));
    [main].into_iter().chain(client.file_reading.clone()).chain(cluster).collect()
}

fn names(snapshot: &Snapshot) -> Vec<String> {
    let mut hosts: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for record in bootstrap_records(snapshot) {
        // With --resolve, it is the other name that is looked up.
        let dialled = snapshot.client.dialled(&record.endpoint.address);
        let ip = record.socket.map(|socket| socket.ip().to_string());
        hosts.entry(&dialled.host).or_default().extend(ip);
    }
    let line = |(host, ips): (&str, BTreeSet<String>)| match ips.first() {
        None => format!("no address was found for {host}"),
        Some(ip) if ip == host => format!("{host} needs no lookup"),
        Some(ip) if ip == "0.0.0.0" => format!("{host} is left to the proxy to look up"),
        Some(_) => format!("{host} is {}", listed(ips)),
    };
    hosts.into_iter().map(line).collect()
}

fn tunnels(snapshot: &Snapshot) -> Vec<String> {
    lines(snapshot, |record| {
        let target = snapshot.client.dialled(&record.endpoint.address);
        has_passed(snapshot, record, Phase::Proxy)
            .then(|| format!("it opened a tunnel for {target}"))
    })
}

fn sockets(snapshot: &Snapshot) -> Vec<String> {
    if let Some(proxy) = &snapshot.client.proxy {
        let line = || format!("connected to the proxy {proxy}");
        return lines(snapshot, |record| has_passed(snapshot, record, Phase::Tcp).then(line));
    }
    lines(snapshot, |record| match record.failure.map(|id| &snapshot.failures[id]) {
        Some(it) if it.phase == Phase::Tcp => Some(format!("{}: {}", record.socket?, it.cause)),
        _ => Some(format!("connected to {}", record.socket?)),
    })
}

fn certificates(snapshot: &Snapshot) -> Vec<String> {
    let mut learned = lines(snapshot, |record| record.tls.as_ref()?.version.clone());
    learned.extend(lines(snapshot, |record| {
        Some(format!("certificate {}", record.tls.as_ref()?.chain.first()?))
    }));
    let ours = snapshot.client.client_certificate.as_ref();
    learned.extend(ours.map(|ours| format!("our certificate {ours}")));
    if !snapshot.client.protocol.tls {
        learned.push("not configured".into());
    }
    learned
}

fn login(analysis: &Analysis) -> Vec<String> {
    let snapshot = &analysis.snapshot;
    let principal = principal(analysis);
    let who = &principal.name;
    let mut learned = vec![match &snapshot.client.mechanism {
        Some(mechanism) if !principal.is_known() => mechanism.clone(),
        Some(mechanism) => format!("{mechanism} as {who}"),
        None if snapshot.cluster.is_some() => format!("not configured, so we are {who}"),
        None => "not configured".into(),
    }];
    let probed = snapshot.probes.iter().filter_map(|probe| probe.mechanisms());
    let own = bootstrap_records(snapshot).map(|record| record.mechanisms.as_slice());
    let offers = BTreeSet::from_iter(own.chain(probed).filter(|offer| !offer.is_empty()));
    learned.extend(offers.into_iter().map(|it| format!("the listener offers {}", listed(it))));
    learned
}

fn releases(snapshot: &Snapshot) -> Vec<String> {
    lines(snapshot, |record| match record.versions.as_ref()? {
        ranges if ranges.is_controller() => Some("those of a KRaft controller".into()),
        ranges => Some(format!("likely Kafka {}", likely_release(ranges))),
    })
}

fn brokers(snapshot: &Snapshot) -> Vec<String> {
    let Some(cluster) = &snapshot.cluster else { return Vec::new() };
    let times = round_trips(snapshot);
    let mut brokers: Vec<_> = cluster.brokers.iter().collect();
    brokers.sort_by_key(|broker| !matches!(broker.contact, Some(Err(_))));
    let each = brokers.into_iter().map(|broker| {
        let how = match (broker.contact, times.get(&broker.id)) {
            (Some(Err(failure)), _) => snapshot.failures[failure].cause.to_string(),
            (_, Some(&time)) => format!("answers in {}", human_duration(time)),
            (_, None) => "not tried".into(),
        };
        format!("broker {} at {}: {how}", broker.id, broker.address)
    });
    let absent = cluster.absent_brokers.iter();
    let absent = absent.map(|id| format!("broker {id} holds replicas, but is not among them"));
    let id = cluster.id.as_deref().unwrap_or("(no id)");
    let heading = format!("cluster {id} advertises {}", counted(cluster.brokers.len(), "broker"));
    [heading].into_iter().chain(absent).chain(each).collect()
}

fn coordinators(snapshot: &Snapshot) -> Vec<String> {
    let mut brokers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for group in &snapshot.groups {
        if let Some(broker) = group.coordinator {
            brokers.entry(broker).or_default().push(&group.name);
        }
    }
    let listed_all = snapshot.cluster.is_some()
        && snapshot.brokers().iter().all(|broker| broker.listing == Some(Ok(())));
    if snapshot.groups.is_empty() && listed_all {
        let is_narrowed =
            !(snapshot.query.included.is_empty() && snapshot.query.excluded.is_empty());
        let which = if is_narrowed { " that is selected" } else { "" };
        return vec![format!("the brokers list no group{which}")];
    }
    let line =
        |(broker, groups)| format!("broker {broker} coordinates {}", listed::<&String>(groups));
    brokers.into_iter().map(line).collect()
}

fn rights(analysis: &Analysis, findings: &[Finding]) -> Vec<String> {
    let snapshot = &analysis.snapshot;
    let groups =
        snapshot.groups.iter().filter(|group| group.commits.is_ok() && !group.is_external());
    let topics = snapshot.topics.iter().filter(|topic| topic.partition_count.is_ok());
    let names_or_count = |noun, names: Vec<&String>| match names.len() {
        0 => None,
        1..=MOST_NAMES => Some(named(noun, names)),
        count => Some(counted(count, noun)),
    };
    let scope = [
        names_or_count("group", groups.map(|group| &group.name).collect()),
        names_or_count("topic", topics.map(|topic| &topic.name).collect()),
    ];
    let scope: Vec<_> = scope.into_iter().flatten().collect();
    let may_read = analysis.options.as_consumer
        && !analysis.options.ignored.contains(&Code::ClientRightsMissing)
        && findings.iter().all(|finding| finding.code != Code::ClientRightsMissing);
    let rights = if may_read { "describe and read" } else { "describe" };
    let line = format!("{} may {rights} {}", principal(analysis).name, listed(&scope));
    let is_proved = snapshot.visibility.hiding_acl.ok().is_some_and(Option::is_none);
    let proof = is_proved.then(|| "the ACLs were read, and none hides a topic".into());
    [Some(line), proof].into_iter().flatten().filter(|_| !scope.is_empty()).collect()
}

fn offsets(analysis: &Analysis) -> Vec<String> {
    let given = given_offsets(analysis).filter_map(|row| {
        let place = match (row.lag, row.lost) {
            (Some(lag), None) => format!("is in range, {lag} from the end"),
            _ => "is out of range".into(),
        };
        Some(format!(
            "offset {} of {}-{} {place}: the log runs from {} to {}",
            row.committed?, row.topic, row.partition, row.log_start?, row.log_end?
        ))
    });
    let mut groups: Vec<_> = analysis.groups().collect();
    // Incomplete groups come first, as they are why the step failed.
    groups.sort_by_key(|group| Reverse((group.coverage() >= Coverage::Partial, group.lag())));
    let groups = groups.into_iter().map(|group| {
        let (name, total) = (group.name(), group.total.lag);
        let partitions = counted(group.total.partitions, "partition");
        let by = prefixed(", committed by ", group.spouts());
        match (group.other_protocol(), group.unknown_partitions()) {
            (Some(protocol), _) => format!("{name}: a {protocol} group, which has no lag"),
            _ if group.lag().is_none() => format!("{name}: lag unknown{by}"),
            (_, Some(unknown @ 1..)) => {
                format!("{name}: lag {total}, unknown on {unknown} of {partitions}{by}")
            }
            _ => format!("{name}: lag {total} on {partitions}{by}"),
        }
    });
    let mut lines: Vec<_> = given.chain(groups).collect();
    if let Some(line) = unchecked_retention(analysis) {
        lines.insert(lines.len().min(MOST_LINES - 2), line);
    }
    lines
}

/// Otherwise the absence of `retention-risk` would look like proof that there is no risk.
fn unchecked_retention(analysis: &Analysis) -> Option<String> {
    let rows = analysis.groups().flat_map(|group| group.partitions());
    let lagging: BTreeSet<_> = rows.filter(|row| row.lag > Some(0)).map(|row| row.topic).collect();
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for topic in lagging.into_iter().filter_map(|name| analysis.snapshot.topic_named(name)) {
        let reason = match &topic.configs {
            configs if configs.show_retention() => continue,
            TopicConfigs::NotAsked => "the topic's settings were not read",
            TopicConfigs::Denied => "that needs the DescribeConfigs permission",
            TopicConfigs::Failed(_) => "the request for the topic's settings failed",
            TopicConfigs::Read(_) => "the broker did not give that setting",
        };
        by_reason.entry(reason).or_default().push(&topic.name);
    }
    let parts =
        by_reason.into_iter().map(|(reason, topics)| format!("on {}: {reason}", listed(topics)));
    let parts: Vec<_> = parts.collect();
    (!parts.is_empty() && !analysis.ignores(Code::RetentionRisk, None))
        .then(|| format!("retention.ms was not checked {}", parts.join("; ")))
}
