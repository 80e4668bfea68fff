//! Brokers that cannot be reached, are not who they should be, or cannot be understood.

use std::collections::BTreeSet;

use super::failure_group::FailureGroup;
use super::incident::working_bootstrap;
use super::network::sockets_tried;
use crate::analysis::likely_release;
use crate::findings::Finding;
use crate::model::{Cause, listed, named};

pub(super) fn advertised_unreachable(failures: &FailureGroup<'_>) -> Finding {
    let endpoints = failures.endpoints();
    let addresses: BTreeSet<_> = endpoints.iter().map(|endpoint| &endpoint.address).collect();
    let bootstrap = listed(working_bootstrap(failures.snapshot));
    let advertised = listed(&addresses);
    let loopback = addresses.iter().find(|address| failures.client.advertises_loopback(address));
    let summary = format!(
        "{bootstrap} answers, but sends clients on to {advertised}, which cannot be reached from here"
    );
    let remark = loopback
        .map(|it| format!("to a client, {} means its own host and not the broker's", it.host));
    let finding = failures
        .finding(summary)
        .with_evidence_all(sockets_tried(failures))
        .with_evidence_all(remark)
        .suspected_if(endpoints.len() < failures.snapshot.brokers().len());
    if addresses.iter().all(|address| failures.client.rerouted(address).is_some()) {
        return finding.fix("Check that the tunnel or port-forward behind each --resolve is up");
    }
    let reroute = match (failures.snapshot.brokers(), addresses.first()) {
        ([only], _) => {
            let dialled =
                working_bootstrap(failures.snapshot).map(|it| failures.client.dialled(it));
            format!("For lagprobe alone, add --resolve {}={}", only.address, listed(dialled))
        }
        (_, first) => format!(
            "Through a tunnel or port-forward, reroute each broker: --resolve {}=HOST:PORT. Or reach them all through `ssh -D 1080`, with --proxy socks5h://localhost:1080",
            listed(first)
        ),
    };
    finding
        .fix_all(super::proxy::let_it_resolve(failures))
        .fix("Connect to a listener that is advertised for this network, or set advertised.listeners on each broker to an address that its clients can reach")
        .fix(reroute)
}

pub(super) fn advertised_wrong_broker(failures: &FailureGroup<'_>) -> Finding {
    let address = &failures.first.failure.endpoint.address;
    let sharers = failures.snapshot.brokers().iter().filter(|broker| broker.address == *address);
    let sharers = Some(Vec::from_iter(sharers.map(|broker| broker.id))).filter(|ids| ids.len() > 1);
    let finding = failures
        .finding(format!("connections meant for {} arrive at another node", failures.who()))
        .suspected_if(*failures.cause() != Cause::WrongBroker && sharers.is_none())
        .with_evidence_all(sharers.map(|ids| format!("brokers {} all advertise {address}", listed(ids))))
        .with_evidence_if(failures.first.failure.code().is_some(), "the cluster kept naming the same leaders and coordinators, so they were not just moving");
    match failures.client.rerouted(address) {
        Some(_) => finding.fix(
            "Make each --resolve lead to the broker that advertises the address before its `=`",
        ),
        None => finding.usual_fix(),
    }
}

pub(super) fn unreachable(failures: &FailureGroup<'_>) -> Finding {
    let failure = failures.first.failure;
    let finding = match &failure.cause {
        Cause::Closed => {
            let moment = failure.call.map_or_else(
                || format!("during the {}", failure.phase),
                |call| format!("when asked for {}", call.api),
            );
            let who = failures.who_does("closes", "close");
            failures
                .finding(format!("{who} the connection {moment}"))
                .fix("Look in the broker's log for the reason, and at any proxy in between")
        }
        Cause::NoBrokers => failures
            .finding(failures.who_does("knows", "know") + " of no live broker on this listener")
            .fix("If it has just started, wait. Otherwise check that it can reach its controller"),
        Cause::Kafka { .. } => failures
            .finding(failures.who_does("refuses", "refuse") + " to name the cluster's brokers")
            .fix("Look in the broker's log for the reason"),
        _ => failures
            .finding(format!("{} cannot be reached", failures.who()))
            .with_evidence_all(sockets_tried(failures))
            .usual_fix(),
    };
    finding.suspected()
}

pub(super) fn version_mismatch(failures: &FailureGroup<'_>) -> Finding {
    let versions =
        failures.first.record(failures.snapshot).and_then(|record| record.versions.as_ref());
    let release = versions
        .map(|ranges| format!("its API versions are those of Kafka {}", likely_release(ranges)));
    let (summary, fix) = match failures.cause() {
        Cause::NoShareLag => (
            format!("{} not report the lag of share groups", failures.who_does("does", "do")),
            "Upgrade the brokers to Kafka 4.2 or later",
        ),
        Cause::NoSharedVersion { api, theirs: Some(theirs) } => {
            let fix = if theirs.min > api.ours().max {
                "Upgrade lagprobe"
            } else {
                "Upgrade the broker: lagprobe is made for Kafka 1.1 and later"
            };
            let who = failures.who_does("speaks", "speak");
            (format!("{who} {api} {theirs}, and lagprobe {}", api.ours()), fix)
        }
        Cause::NoSharedVersion { api, theirs: None } => (
            format!("{} not offer {api}", failures.who_does("does", "do")),
            "Upgrade the broker, or connect without a proxy that hides this API",
        ),
        _ => (
            format!("an API is advertised and then refused by {}", failures.who()),
            "Check that the feature is enabled: kafka-features.sh describe",
        ),
    };
    failures.finding(summary).with_evidence_all(release).fix(fix)
}

pub(super) fn malformed_reply(failures: &FailureGroup<'_>) -> Finding {
    match failures.cause() {
        Cause::ReplyTooLarge { declared, limit } => failures
            .finding(format!("a reply of {declared} bytes from {} is over the limit of {limit}", failures.who()))
            .fix("If the cluster is really that large, raise the limit with --max-reply-size"),
        Cause::UnreadableAssignment { .. } => failures
            .finding(format!("an assignment in {} cannot be decoded, so partitions without a commit may be missing", named("group", &failures.cost.groups)))
            .fix("The group's leader wrote it: check that application's client library and assignor"),
        _ => failures.finding(format!("a reply from {} cannot be read", failures.who())).usual_fix(),
    }
}
