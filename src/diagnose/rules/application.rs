//! Whether the application's client library, named with `--client`, works on this cluster.

use std::collections::BTreeSet;

use super::wording::prefixed;
use crate::analysis::{
    Abilities, Analysis, BrokerRelease, Caveat, ClientRelease, Obstacle, likely_release,
};
use crate::findings::{Code, Finding, Severity};
use crate::model::{ApiRanges, Endpoint, listed, named};

/// The brokers whose versions are known, and the SASL mechanism used to log in to them.
struct Target<'a> {
    brokers: Vec<(Endpoint, &'a ApiRanges, BrokerRelease)>,
    mechanism: Option<&'a str>,
}

impl<'a> Target<'a> {
    fn of(analysis: &'a Analysis) -> Option<Self> {
        let offered = analysis.snapshot.offered_versions().into_iter();
        let offered = offered.filter(|(_, ranges)| !ranges.is_controller());
        let brokers =
            Vec::from_iter(offered.map(|(at, it)| (at, it, BrokerRelease::advertising(it))));
        let mechanism = analysis.snapshot.client.mechanism.as_deref();
        (!brokers.is_empty()).then_some(Self { brokers, mechanism })
    }

    /// Those at any broker, since any may come to lead a partition or coordinate the group.
    fn obstacles(&self, client: ClientRelease) -> Vec<Obstacle> {
        let mut all = Vec::new();
        for (.., ranges) in &self.brokers {
            let mut found = client.obstacles(ranges, self.mechanism);
            // Producing is `upgrade`'s concern.
            found.retain(|&it| {
                !all.contains(&it)
                    && !Abilities::despite(&[it]).reset | !Abilities::despite(&[it]).fetch_lag
            });
            all.extend(found);
        }
        all
    }

    fn caveat(&self, client: ClientRelease) -> Option<Caveat> {
        self.brokers.iter().filter_map(|(.., ranges)| client.caveat(ranges)).min()
    }

    /// The brokers where the client meets this obstacle.
    fn place_of(&self, obstacle: Obstacle, client: ClientRelease) -> String {
        let name = |endpoint: &Endpoint| {
            endpoint.broker.map_or_else(|| format!("at {}", endpoint.address), |id| id.to_string())
        };
        let meets = |ranges| client.obstacles(ranges, self.mechanism).contains(&obstacle);
        let brokers = self.brokers.iter().filter(|(.., ranges)| meets(ranges));
        named("broker", Vec::from_iter(brokers.map(|(endpoint, ..)| name(endpoint))))
    }

    fn releases(&self) -> String {
        let releases =
            BTreeSet::from_iter(self.brokers.iter().map(|(_, it, _)| likely_release(it)));
        format!("the brokers' API versions are those of Kafka {}", listed(releases))
    }
}

pub(super) fn findings(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    analysis.options.clients.iter().filter_map(|&client| finding(analysis, client))
}

fn finding(analysis: &Analysis, client: ClientRelease) -> Option<Finding> {
    let target = Target::of(analysis)?;
    let obstacles = target.obstacles(client);
    let finding = if !obstacles.is_empty() {
        incompatible(client, &target, &obstacles)
    } else if target.caveat(client) == Some(Caveat::BrokerUnsupported) {
        Finding::new(Code::ClientIncompatible, format!("{client} is not supported on this cluster"))
            .with_severity(Severity::Warning)
            .with_evidence(caveat_text(Caveat::BrokerUnsupported))
            .with_evidence("the client and the brokers still share the API versions needed to fetch lag and to consume")
            .fix("Keep the application on kafka-clients 3.9 until the brokers run Kafka 2.1 or later")
    } else {
        return None;
    };
    let guess = unknown_release_notes(client);
    Some(
        finding
            .with_evidence(target.releases())
            .suspected_if(!guess.is_empty())
            .with_evidence_all(guess),
    )
}

/// The lines for `doctor`'s API versions step.
pub(crate) fn client_verdict(analysis: &Analysis) -> Vec<String> {
    analysis.options.clients.iter().flat_map(|&client| verdict(analysis, client)).collect()
}

fn verdict(analysis: &Analysis, client: ClientRelease) -> Vec<String> {
    let Some(target) = Target::of(analysis) else {
        return vec![format!("{client} was not judged, since no broker gave its API versions")];
    };
    let obstacles = target.obstacles(client);
    let caveat = target.caveat(client).filter(|_| obstacles.is_empty());
    let but = prefixed(", but ", caveat.map(caveat_text));
    let judged = client.newest_known().unwrap_or(client);
    let mut lines = unknown_release_notes(client);
    lines.push(format!("{judged} {}{but}", abilities_text(&obstacles)));
    lines
}

fn incompatible(client: ClientRelease, target: &Target<'_>, obstacles: &[Obstacle]) -> Finding {
    let summary = format!("on this cluster, {client} {}", abilities_text(obstacles));
    let lines = obstacles.iter().map(|&it| {
        evidence(it, &target.place_of(it, client), target.mechanism.unwrap_or_default())
    });
    let finding =
        lines.fold(Finding::new(Code::ClientIncompatible, summary), Finding::with_evidence);
    let silence = "this release sends fixed versions without asking. A broker closes the connection on one that it lacks, so the application retries for ever, with no error";
    // Whether a broker brings out a fault is inferred from its likely release.
    finding
        .with_evidence_if(!client.negotiates(), silence)
        .suspected_if(matches!(obstacles, [Obstacle::Fault(_)]))
        .fix(remedy(client, target))
}

pub(super) fn evidence(obstacle: Obstacle, place: &str, mechanism: &str) -> String {
    match obstacle {
        Obstacle::NoSharedVersion { api, client, broker } => {
            let cost = match Abilities::despite(&[obstacle]) {
                Abilities { reset: true, .. } => "to produce",
                Abilities { fetch_lag: true, .. } => "to consume",
                Abilities { consume: true, .. } => "to fetch lag and to start without a commit",
                _ if obstacle.stops_login() => "to log in",
                _ => "to fetch lag and to consume",
            };
            let broker = broker.map_or_else(|| "none".into(), |range| range.to_string());
            format!(
                "{api:?}, needed {cost}: the client speaks {client}, against {broker} on {place}"
            )
        }
        Obstacle::NoGroups => {
            "it can join no group on any Kafka, since that needs a Config.Version of 0.10.2 or more"
                .into()
        }
        Obstacle::NoSuchMechanism { since: Some(since) } => {
            format!("{mechanism} came with release {since}")
        }
        Obstacle::NoSuchMechanism { since: None } => format!("no release has {mechanism}"),
        Obstacle::Fault(fault) => format!("on {place}, {}", fault.reason),
        Obstacle::KerberosUnrecognised => format!(
            "librdkafka before 2.11 tries {mechanism} only where JoinGroup 0 is offered, and {place} left that out"
        ),
    }
}

fn remedy(client: ClientRelease, target: &Target<'_>) -> String {
    let mut working = client.upgrades();
    working.retain(|&release| target.obstacles(release).is_empty());
    let Some(&oldest) = working.first() else {
        return "No later release of this library would work either. Upgrade the brokers, or connect without a proxy that narrows their API versions".into();
    };
    let best = working.iter().find(|&&release| target.caveat(release).is_none()).unwrap_or(&oldest);
    let advice = format!("Upgrade the application to {best} or later");
    match target.caveat(oldest).filter(|_| *best != oldest) {
        Some(caveat) => format!("{advice}. {oldest} would work too, but {}", caveat_text(caveat)),
        None => advice,
    }
}

/// What has to be said of a release that is newer than any known.
pub(super) fn unknown_release_notes(client: ClientRelease) -> Vec<String> {
    let Some(newest) = client.newest_known() else { return Vec::new() };
    let newer = format!(
        "{client} is newer than any that lagprobe knows, so {newest} was judged in its place"
    );
    let hint = |it| format!("if that is Confluent's number, give --client {it}");
    [newer].into_iter().chain(client.as_confluent().map(hint)).collect()
}

fn abilities_text(obstacles: &[Obstacle]) -> &'static str {
    if obstacles.iter().any(|obstacle| obstacle.stops_login()) {
        return "cannot log in, so it can neither fetch lag nor consume";
    }
    match Abilities::despite(obstacles) {
        Abilities { reset: true, .. } => "can fetch lag and consume",
        Abilities { fetch_lag: true, .. } => "can fetch lag, but cannot consume",
        Abilities { consume: true, .. } => {
            "cannot fetch lag, and can consume only from a valid commit"
        }
        _ => "can neither fetch lag nor consume",
    }
}

pub(super) fn caveat_text(caveat: Caveat) -> String {
    match caveat {
        Caveat::BrokerUnsupported => "kafka-clients 4 supports only brokers from Kafka 2.1".into(),
        Caveat::ClientUnsupported => "Kafka 4 supports only Java clients from 2.1".into(),
        Caveat::NoScram(release) => format!("a SCRAM login on Kafka 4 needs release {release}"),
    }
}
