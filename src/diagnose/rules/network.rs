//! An address that does not lead to a broker.

use std::collections::BTreeSet;

use super::failure_group::FailureGroup;
use crate::findings::Finding;
use crate::model::{Cause, Phase, human_duration, listed};

const ZOOKEEPER_PORT: u16 = 2181;

pub(super) fn dns_failed(failures: &FailureGroup<'_>) -> Finding {
    failures
        .finding(format!("no address can be found for {}", listed(failures.hosts())))
        .fix_all(super::proxy::let_it_resolve(failures))
        .usual_fix()
}

pub(super) fn connection_refused(failures: &FailureGroup<'_>) -> Finding {
    let summary = match failures.cause() {
        Cause::Refused => format!("nothing accepts connections at {}", failures.who()),
        _ => format!("no connection can be made to {}", failures.who()),
    };
    failures.finding(summary).with_evidence_all(sockets_tried(failures)).usual_fix()
}

pub(super) fn too_many_open_files(failures: &FailureGroup<'_>) -> Finding {
    let finding = Finding::new(failures.code, "lagprobe has run out of file descriptors");
    let Cause::TooManyOpenFiles { detail, limit } = failures.cause() else { return finding };
    finding
        .with_evidence(format!("for {}: {detail}", failures.who()))
        .with_evidence_all(limit.map(|limit| format!("this process may have {limit} files open")))
        .usual_fix()
}

/// The IP addresses behind a name, where they add to it.
pub(super) fn sockets_tried(failures: &FailureGroup<'_>) -> Option<String> {
    let is_ours = |failure| failures.incidents.iter().any(|incident| Some(incident.id) == failure);
    let failed = failures.snapshot.connections.iter().filter(|record| is_ours(record.failure));
    let named = failed.filter_map(|record| {
        let socket = record.socket.filter(|socket| !socket.ip().is_unspecified());
        socket.filter(|socket| socket.to_string() != record.endpoint.address.to_string())
    });
    let sockets: BTreeSet<_> = named.collect();
    (!sockets.is_empty()).then(|| format!("tried {}", listed(sockets)))
}

pub(super) fn timed_out(failures: &FailureGroup<'_>) -> Finding {
    let (failure, limit) = (failures.first.failure, human_duration(failures.client.timeout));
    if failure.cause == Cause::OutOfTime {
        return failures
            .finding(format!("the deadline of {limit} passed before everything could be asked"))
            .fix("Allow more time with --timeout");
    }
    let step =
        failure.call.map_or_else(|| format!("the {}", failure.phase), |call| call.api.to_string());
    let advice = match failure.phase {
        Phase::Dns => "Check the name servers in /etc/resolv.conf, or connect by IP address",
        Phase::Tcp | Phase::Proxy => {
            "Packets are being dropped: check firewalls, security groups and routes between this host and that port"
        }
        Phase::Tls | Phase::Versions => {
            "The port accepts connections and then says nothing: check that it is a Kafka listener, that the broker is not frozen, and that any proxy or tunnel reaches it"
        }
        Phase::Login => {
            "Check the broker's log, and whatever checks credentials for it (LDAP, an OAuth server, a KDC)"
        }
        Phase::Request => "Check that broker's load, garbage collection and request queue",
    };
    // The deadline has passed, so no probe can tell.
    let other_transport = match (failure.phase, failures.client.protocol.tls) {
        _ if failures.snapshot.cluster.is_some() => None,
        (Phase::Tls, _) => Some(
            "Check that the listener has TLS: a plaintext one may read the TLS hello as the start of a long request",
        ),
        (Phase::Versions, false) => Some(
            "Check whether the listener needs TLS: some proxies send nothing until they get a TLS hello",
        ),
        _ => None,
    };
    failures
        .finding(format!("{step} got no answer from {} within {limit}", failures.who()))
        .with_evidence_all(sockets_tried(failures))
        .suspected()
        .fix(advice)
        .fix_all(other_transport)
        .fix(format!("If it is only slow, allow more than {limit} with --timeout"))
}

pub(super) fn not_kafka(failures: &FailureGroup<'_>) -> Finding {
    let summary = match failures.cause() {
        Cause::NotKafka { first_bytes } => match protocol_of(first_bytes) {
            Some(protocol) => {
                format!("{} {protocol}, not Kafka", failures.who_does("speaks", "speak"))
            }
            None => format!("what answers at {} is not Kafka", failures.who()),
        },
        Cause::Closed => format!("connections to {} are closed without a reply", failures.who()),
        _ => format!("what answers at {} is neither TLS nor Kafka", failures.who()),
    };
    let is_zookeeper = failures.first.failure.endpoint.address.port == ZOOKEEPER_PORT;
    let zookeeper = format!("{ZOOKEEPER_PORT} is ZooKeeper's usual port; Kafka's is 9092");
    let finding = failures.finding(summary).with_evidence_if(is_zookeeper, zookeeper).usual_fix();
    if *failures.cause() != Cause::Closed {
        return finding;
    }
    finding
        .with_evidence("it answered neither Kafka's first request in plaintext nor a TLS hello; ZooKeeper behaves like this, and so does a proxy with nothing behind it")
        .suspected()
        .fix("If a load balancer, tunnel or Docker port mapping is there, check that a broker is up behind it")
        .fix("If it is a broker, check max.connections and max.connections.per.ip")
}

fn protocol_of(first_bytes: &[u8]) -> Option<&'static str> {
    Some(match first_bytes {
        [b'H', b'T', b'T', b'P', ..] | [b'<', ..] => "HTTP",
        [b'S', b'S', b'H', b'-', ..] => "SSH",
        [b'A', b'M', b'Q', b'P', ..] => "AMQP",
        [0, 0, _, 4, 0, 0, 0, 0, 0, ..] => "HTTP/2",
        _ => return None,
    })
}

pub(super) fn controller_listener(failures: &FailureGroup<'_>) -> Finding {
    let who = failures.who_does("leads", "lead");
    let probed = format!("a probe without credentials was answered: {}", Cause::ControllerListener);
    failures
        .finding(format!("{who} to a KRaft controller, not to a broker"))
        .with_evidence_if(*failures.cause() != Cause::ControllerListener, probed)
        .usual_fix()
}
