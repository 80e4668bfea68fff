//! The incidents that share a cause, and what every finding about one says.

use std::collections::BTreeSet;

use super::incident::{Cost, Incident};
use super::wording::verb;
use crate::analysis::Analysis;
use crate::findings::{Code, Finding, Severity, Step, sole};
use crate::model::{
    Cause, ClientProfile, Endpoint, Failure, ListenerProbe, Phase, Snapshot, TlsFacts, listed,
    named,
};

const TRY_NEXT: &str = "Clients try the next address until one works. If the others are out of date, take them out of DNS";

pub(super) struct FailureGroup<'a> {
    pub analysis: &'a Analysis,
    pub snapshot: &'a Snapshot,
    pub client: &'a ClientProfile,
    pub code: Code,
    /// The one that represents them all.
    pub first: &'a Incident<'a>,
    pub incidents: Vec<&'a Incident<'a>>,
    /// The failures that show this cause themselves.
    direct_failures: Vec<&'a Failure>,
    pub cost: Cost<'a>,
}

impl<'a> FailureGroup<'a> {
    /// Each incident comes with whether this cause is hidden from its failure.
    pub fn new(
        analysis: &'a Analysis,
        code: Code,
        mut incidents: Vec<(&'a Incident<'a>, bool)>,
    ) -> Option<Self> {
        incidents.sort_by_key(|&(incident, is_hidden)| {
            (is_hidden, incident.failure.cause == Cause::OutOfTime, &incident.failure.endpoint)
        });
        let mut cost = Cost::default();
        incidents.iter().for_each(|(incident, _)| cost.add(&incident.cost));
        let direct_failures = incidents.iter().filter(|(_, is_hidden)| !is_hidden);
        Some(Self {
            analysis,
            snapshot: &analysis.snapshot,
            client: &analysis.snapshot.client,
            code,
            first: incidents.first()?.0,
            direct_failures: direct_failures.map(|(incident, _)| incident.failure).collect(),
            incidents: incidents.into_iter().map(|(incident, _)| incident).collect(),
            cost,
        })
    }

    pub fn cause(&self) -> &'a Cause {
        &self.first.failure.cause
    }

    pub fn endpoints(&self) -> BTreeSet<&'a Endpoint> {
        let failures = self.incidents.iter().map(|incident| incident.failure);
        let was_asked = |failure: &&Failure| {
            failure.cause != Cause::OutOfTime || *self.cause() == Cause::OutOfTime
        };
        let all = BTreeSet::from_iter(failures.filter(was_asked).map(|failure| &failure.endpoint));
        // A broker that is also a bootstrap address is named once.
        let brokers = || all.iter().filter(|it| it.broker.is_some());
        let is_twin =
            |it: &Endpoint| it.broker.is_none() && brokers().any(|own| own.address == it.address);
        all.iter().copied().filter(|endpoint| !is_twin(endpoint)).collect()
    }

    pub fn hosts(&self) -> BTreeSet<&'a str> {
        self.endpoints().iter().map(|endpoint| endpoint.address.host.as_str()).collect()
    }

    /// The endpoints, for a sentence: `broker 1 (kafka-1:9092)`, or `brokers 1 and 2`.
    pub fn who(&self) -> String {
        let endpoints = self.endpoints();
        match endpoints.iter().map(|endpoint| endpoint.broker).collect::<Option<BTreeSet<_>>>() {
            Some(ids) if ids.len() > 1 => named("broker", ids),
            _ => listed(endpoints),
        }
    }

    /// The endpoints, and the form of a verb that agrees with them.
    pub fn who_does(&self, one: &str, several: &str) -> String {
        format!("{} {}", self.who(), verb(self.endpoints().len(), one, several))
    }

    pub fn probe(&self) -> Option<&'a ListenerProbe> {
        self.first.probe(self.snapshot)
    }

    /// What our own handshake showed, or else the probe's.
    pub fn tls(&self) -> Option<&'a TlsFacts> {
        let ours = self.first.record(self.snapshot).and_then(|record| record.tls.as_ref());
        let probed = self.probe().and_then(|probe| probe.tls.as_ref());
        [probed, ours].into_iter().flatten().max_by_key(|facts| {
            (facts.client_certificate_request.is_some(), !facts.chain.is_empty())
        })
    }

    /// A finding that has each failure as its evidence.
    pub fn finding(&self, summary: impl Into<String>) -> Finding {
        let mut seen = BTreeSet::new();
        let lines = self.direct_failures.iter().map(|failure| self.describe(failure));
        Finding::new(self.code, summary)
            .with_evidence_all(lines.filter(|line| seen.insert(line.clone())))
    }

    fn describe(&self, failure: &Failure) -> String {
        let Failure { endpoint, call, cause, .. } = failure;
        match (call, self.client.rerouted(&endpoint.address)) {
            // Every broker would say the same, so it does not matter which one was asked.
            (Some(call), _) if failure.is_denial() || failure.is_missing_topic() => {
                format!("{call} was answered with {cause}")
            }
            (_, Some(instead)) => format!("{failure} (dialled at {instead})"),
            (_, None) => failure.to_string(),
        }
    }

    /// Adds what every such finding says: where it happened, what it affected, and so how serious it is.
    pub fn complete(&self, mut finding: Finding) -> Finding {
        let Cost { listing, groups, topics } = &self.cost;
        let Failure { phase, endpoint, cause, .. } = self.first.failure;
        if *listing {
            finding.evidence.push("the list of groups is incomplete".into());
        }
        let affected = named("group", groups);
        if !groups.is_empty() && !finding.summary.contains(&affected) {
            finding.evidence.push(format!("it affects {affected}"));
        }
        let is_connection = *phase != Phase::Request
            || *cause == Cause::TimedOut
            || self.snapshot.cluster.is_none();
        let place =
            sole(self.endpoints()).filter(|_| is_connection || finding.step == Step::Brokers);
        finding.subject.address = place.map(|endpoint| endpoint.address.to_string());
        finding.subject.broker = place.and_then(|endpoint| endpoint.broker);
        finding = finding.about_groups(groups).about_topics(topics.keys());
        if is_connection && endpoint.broker.is_some() {
            finding.step = Step::Brokers;
        } else if matches!(self.code, Code::TimedOut | Code::NotKafka)
            || (is_connection
                && matches!(self.code, Code::MalformedReply | Code::BrokerUnreachable))
        {
            finding.step = (*phase).into();
        }
        if self.snapshot.cluster.is_some() && self.cost.is_nothing() {
            let answers = &self.snapshot.bootstrap;
            let has_working_twin = |it: &&Endpoint| {
                it.broker.is_none()
                    && answers.iter().any(|(at, answer)| *at == it.address && answer.is_ok())
            };
            finding.severity = Severity::Warning;
            if self.endpoints().iter().all(has_working_twin) {
                finding.severity = Severity::Note;
                finding.summary.push_str(", on some of the name's IP addresses");
                finding.fixes = vec![TRY_NEXT.into()];
            }
        }
        finding
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::model::{Address, Cluster, Problem, SettingsFault, SettingsFaultKind, TlsFault};

    /// No test can make these faults on a socket.
    fn failing(phase: Phase, cause: Cause) -> Snapshot {
        let unused =
            SettingsFault { kind: SettingsFaultKind::Invalid, problem: Problem::new("", "", "") };
        let mut snapshot = Snapshot::without_settings(unused, Timestamp::UNIX_EPOCH);
        snapshot.settings_fault = None;
        let address: Address = "kafka:9093".parse().unwrap();
        let endpoint = Endpoint { broker: None, address: address.clone() };
        let failure = snapshot.failures.add(Failure { phase, endpoint, call: None, cause });
        snapshot.bootstrap.push((address, Err(failure)));
        snapshot
    }

    fn diagnosis(snapshot: Snapshot) -> Vec<(&'static str, Severity)> {
        let report = crate::analyse(snapshot);
        report.findings().iter().map(|finding| (finding.code(), finding.severity())).collect()
    }

    #[test]
    fn an_unsupported_cpu_is_not_blamed_on_the_broker() {
        for (fault, code) in [
            (TlsFault::CpuUnsupported, "cpu-unsupported"),
            (TlsFault::Incompatible { reason: "no shared cipher".into() }, "tls-incompatible"),
        ] {
            let snapshot = failing(Phase::Tls, Cause::Tls(fault));
            assert_eq!(diagnosis(snapshot), [(code, Severity::Error)]);
        }
    }

    #[test]
    fn a_dead_address_is_only_a_note_where_another_of_the_same_name_works() {
        for (working, severity) in
            [("kafka:9093", Severity::Note), ("other:9093", Severity::Warning)]
        {
            let mut snapshot = failing(Phase::Tcp, Cause::Refused);
            snapshot.bootstrap.push((working.parse().unwrap(), Ok(None)));
            snapshot.cluster = Some(Cluster {
                id: None,
                brokers: Vec::new(),
                leaderless_offsets_partitions: Vec::new(),
                absent_brokers: Vec::new(),
            });
            snapshot.query.accepted.hidden_groups = true;
            assert_eq!(diagnosis(snapshot), [("connection-refused", severity)]);
        }
    }
}
