//! Brokers that answer, but unlike each other or slowly.

use std::collections::BTreeMap;
use std::time::Duration;

use super::wording::verb;
use crate::analysis::likely_release;
use crate::findings::{Code, Finding, sole};
use crate::model::{
    Address, ApiRanges, BrokerId, Cause, Phase, Snapshot, counted, human_duration, listed, named,
};
use crate::wire::ApiKey;

const SLOW: Duration = Duration::from_secs(1);
/// Below this, being many times slower than the others is only noise.
const NOTICEABLE: Duration = Duration::from_millis(500);
const MANY_TIMES: u32 = 10;

pub(super) fn findings(snapshot: &Snapshot) -> impl Iterator<Item = Finding> {
    [clusters_differ(snapshot), versions_differ(snapshot), slow(snapshot), throttled(snapshot)]
        .into_iter()
        .flatten()
}

fn clusters_differ(snapshot: &Snapshot) -> Option<Finding> {
    let clusters = snapshot.bootstrap_clusters();
    let summary = format!("the bootstrap addresses lead to {}", counted(clusters.len(), "cluster"));
    let lines = clusters.iter().map(|(&id, addresses)| {
        let remark =
            if snapshot.cluster_id() == Some(id) { ", which this report is about" } else { "" };
        format!("{}: cluster {id}{remark}", listed(addresses))
    });
    let hidden = "nothing is shown from either, since it could be the wrong one";
    let finding = Finding::new(Code::ClustersDiffer, summary)
        .with_evidence_all(lines)
        .with_evidence_if(snapshot.cluster.is_none(), hidden);
    (clusters.len() > 1).then(|| finding.usual_fix())
}

fn versions_differ(snapshot: &Snapshot) -> Option<Finding> {
    let mut kinds: Vec<(ApiRanges, Vec<_>)> = Vec::new();
    for (broker, record) in snapshot.broker_connections() {
        let is_wrong_broker = |failure| snapshot.failures[failure].cause == Cause::WrongBroker;
        let answers = broker.contact.into_iter().chain(broker.listing);
        if answers.filter_map(Result::err).any(is_wrong_broker) {
            continue;
        }
        let Some(ranges) = record.versions.clone() else { continue };
        // A broker adds the telemetry APIs only where a plugin for them is set.
        let ranges =
            ranges.without(ApiKey::GetTelemetrySubscriptions).without(ApiKey::PushTelemetry);
        match kinds.iter_mut().find(|(known, _)| *known == ranges) {
            Some((_, ids)) => ids.push(broker.id),
            None => kinds.push((ranges, vec![broker.id])),
        }
    }
    let lines = kinds.iter().map(|(ranges, ids)| {
        format!("{}: likely Kafka {}", named("broker", ids), likely_release(ranges))
    });
    let summary = "the brokers offer different API versions; doctor --api-versions shows them";
    let finding = Finding::new(Code::BrokersDiffer, summary);
    (kinds.len() > 1).then(|| finding.with_evidence_all(lines).usual_fix())
}

fn slow(snapshot: &Snapshot) -> Option<Finding> {
    let times = round_trips(snapshot);
    let mut sorted: Vec<_> = times.values().copied().collect();
    sorted.sort_unstable();
    let typical = *sorted.get(sorted.len().checked_sub(1)? / 2)?;
    let limit = SLOW.min(NOTICEABLE.max(typical.saturating_mul(MANY_TIMES)));
    let slow: BTreeMap<_, _> = times.iter().filter(|&(_, &time)| time > limit).collect();
    let verb = verb(slow.len(), "is", "are");
    let lines = slow.iter().map(|(id, time)| {
        format!("broker {id} took {} to answer ApiVersions", human_duration(**time))
    });
    let median = format!("the median of all is {}", human_duration(typical));
    let summary = format!("{} {verb} slow to answer", named("broker", slow.keys()));
    let mut finding = Finding::new(Code::SlowBroker, summary)
        .with_evidence_all(lines)
        .with_evidence_if(slow.len() < times.len(), median)
        .suspected()
        .usual_fix();
    finding.subject.broker = sole(slow.keys()).map(|&&id| id);
    (!slow.is_empty()).then_some(finding)
}

/// Each broker's quickest answer to ApiVersions, since our own host may cause one slow answer.
pub(crate) fn round_trips(snapshot: &Snapshot) -> BTreeMap<BrokerId, Duration> {
    let quickest = |address: &Address| {
        let answered = snapshot.connections.iter().filter(|record| record.versions.is_some());
        let own = answered.filter(|record| record.endpoint.address == *address);
        own.filter_map(|record| record.time_of(Phase::Versions)).min()
    };
    let brokers = snapshot.brokers().iter();
    brokers.filter_map(|broker| Some((broker.id, quickest(&broker.address)?))).collect()
}

fn throttled(snapshot: &Snapshot) -> Option<Finding> {
    let longest = snapshot.throttles.iter().map(|&(_, pause)| pause).max()?;
    let lines = snapshot.throttles.iter().map(|(endpoint, pause)| {
        format!("{endpoint} set a throttle time of {}", human_duration(*pause))
    });
    let summary = format!("a quota is delaying our requests by up to {}", human_duration(longest));
    Some(Finding::new(Code::Throttled, summary).with_evidence_all(lines).usual_fix())
}
