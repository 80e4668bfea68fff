//! Brokers that cannot be reached, are not who they should be, or cannot be understood.

use std::collections::BTreeSet;

use super::case::Case;
use super::incident::way_in;
use super::network::sockets_tried;
use crate::analysis::likely_release;
use crate::findings::Finding;
use crate::model::{Cause, listed, named};

pub(super) fn advertised_unreachable(case: &Case<'_>) -> Finding {
    let endpoints = case.endpoints();
    let addresses: BTreeSet<_> = endpoints.iter().map(|endpoint| &endpoint.address).collect();
    let bootstrap = listed(way_in(case.snapshot));
    let finding = case
        .finding(format!(
            "{bootstrap} answers, but sends clients on to {}, which cannot be reached from here",
            listed(&addresses)
        ))
        .seen_all(sockets_tried(case))
        .seen_all(addresses.iter().find(|address| case.client.is_sent_home_by(address)).map(
            |address| {
                format!("to a client, {} means its own host and not the broker's", address.host)
            },
        ))
        .suspected_if(endpoints.len() < case.snapshot.brokers().len());
    if addresses.iter().all(|address| case.client.rerouted(address).is_some()) {
        return finding.fix("Check that the tunnel or port-forward behind each --resolve is up");
    }
    let reroute = match (case.snapshot.brokers(), addresses.first()) {
        ([only], _) => {
            let dialled = way_in(case.snapshot).map(|way| case.client.dialled(way));
            format!("For lagprobe alone, add --resolve {}={}", only.address, listed(dialled))
        }
        (_, first) => format!(
            "Through a tunnel or port-forward, reroute each broker: --resolve {}=HOST:PORT",
            listed(first)
        ),
    };
    finding
        .fix("Connect to a listener that is advertised for this network, or set advertised.listeners on each broker to an address that its clients can reach")
        .fix(reroute)
}

pub(super) fn advertised_wrong_broker(case: &Case<'_>) -> Finding {
    let address = &case.first.failure.endpoint.address;
    let sharers = case.snapshot.brokers().iter().filter(|broker| broker.address == *address);
    let sharers = Some(Vec::from_iter(sharers.map(|broker| broker.id))).filter(|ids| ids.len() > 1);
    let finding = case
        .finding(format!("connections meant for {} arrive at another node", case.who()))
        .suspected_if(*case.cause() != Cause::WrongBroker && sharers.is_none())
        .seen_all(sharers.map(|ids| format!("brokers {} all advertise {address}", listed(ids))))
        .seen_if(case.first.failure.code().is_some(), "the cluster kept naming the same leaders and coordinators, as it would not if they were only moving");
    match case.client.rerouted(address) {
        Some(_) => finding.fix(
            "Make each --resolve lead to the broker that advertises the address before its `=`",
        ),
        None => finding.usual_fix(),
    }
}

pub(super) fn unreachable(case: &Case<'_>) -> Finding {
    let failure = case.first.failure;
    let finding = match &failure.cause {
        Cause::Closed => {
            let moment = failure.call.map_or_else(
                || format!("during the {}", failure.phase),
                |call| format!("when asked for {}", call.api),
            );
            case.finding(format!("{} the connection {moment}", case.who_does("closes", "close")))
                .fix("Look in the broker's log for the reason, and at any proxy in between")
        }
        Cause::NoBrokers => case
            .finding(format!(
                "{} of no live broker on this listener",
                case.who_does("knows", "know")
            ))
            .fix("If it has just started, wait. Otherwise check that it can reach its controller"),
        Cause::Kafka { .. } => case
            .finding(format!(
                "{} to name the cluster's brokers",
                case.who_does("refuses", "refuse")
            ))
            .fix("Look in the broker's log for the reason"),
        _ => case
            .finding(format!("{} cannot be reached", case.who()))
            .seen_all(sockets_tried(case))
            .usual_fix(),
    };
    finding.suspected()
}

pub(super) fn version_mismatch(case: &Case<'_>) -> Finding {
    let versions = case.first.record(case.snapshot).and_then(|record| record.versions.as_ref());
    let release = versions
        .map(|ranges| format!("its API versions are those of Kafka {}", likely_release(ranges)));
    let (summary, fix) = match case.cause() {
        Cause::NoShareLag => (
            format!("{} not analysis the lag of share groups", case.who_does("does", "do")),
            "Upgrade the brokers to Kafka 4.2 or later",
        ),
        Cause::NoSharedVersion { api, theirs: Some(theirs) } => {
            let fix = if theirs.min > api.ours().max {
                "Upgrade lagprobe"
            } else {
                "Upgrade the broker: lagprobe is made for Kafka 1.1 and later"
            };
            let who = case.who_does("speaks", "speak");
            (format!("{who} {api} {theirs}, and lagprobe {}", api.ours()), fix)
        }
        Cause::NoSharedVersion { api, theirs: None } => (
            format!("{} not offer {api}", case.who_does("does", "do")),
            "Upgrade the broker, or connect without a proxy that hides this API",
        ),
        _ => (
            format!("an API is advertised and then refused by {}", case.who()),
            "Check that the feature is enabled: kafka-features.sh describe",
        ),
    };
    case.finding(summary).seen_all(release).fix(fix)
}

pub(super) fn malformed_reply(case: &Case<'_>) -> Finding {
    match case.cause() {
        Cause::ReplyTooLarge { declared, limit } => case
            .finding(format!("a reply of {declared} bytes from {} is over the limit of {limit}", case.who()))
            .fix("If the cluster is really that large, raise the limit with --max-reply-size"),
        Cause::UnreadableAssignment { .. } => case
            .finding(format!("an assignment in {} cannot be decoded, so partitions without a commit may be missing", named("group", &case.cost.groups)))
            .fix("The group's leader wrote it: check that application's client library and assignor"),
        _ => case.finding(format!("a reply from {} cannot be read", case.who())).usual_fix(),
    }
}
