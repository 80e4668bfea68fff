//! Which cause a failure points to.

use super::incident::Incident;
use crate::findings::Code;
use crate::model::{
    Api, Cause, ClientProfile, Endpoint, ErrorCode, Failure, ListenerProbe, ListenerWants,
    LoginFault, Phase, Snapshot, TlsFault,
};

/// First the cause that the failure itself shows, and then those that a probe found, which would fail next.
pub(super) fn causes(
    snapshot: &Snapshot,
    incident: &Incident<'_>,
    all: &[Incident<'_>],
) -> Vec<Code> {
    let failure = incident.failure;
    if reaches_wrong_broker(snapshot, failure, all) {
        return vec![Code::AdvertisedWrongBroker];
    }
    let is_handshake = failure.phase != Phase::Request
        || (failure.endpoint.broker.is_none() && incident.cost.is_nothing());
    let probe = incident.probe(snapshot).filter(|_| is_handshake);
    let mut codes = probe.map_or_else(Vec::new, |probe| mismatches(&snapshot.client, probe));
    let own = direct(snapshot, incident);
    // A bare close has no cause of its own where a probe shows one.
    let is_vague = failure.cause == Cause::Closed && own != Code::TlsClientCertRejected;
    if codes.is_empty() || !(is_vague || codes == [Code::ControllerListener]) {
        codes.retain(|&code| code != own);
        codes.insert(0, own);
    }
    codes
}

/// Before Kafka 4.4 a broker does not say which node it is. One that keeps answering "not the leader" or "not the coordinator" may be the wrong node.
fn reaches_wrong_broker(snapshot: &Snapshot, failure: &Failure, all: &[Incident<'_>]) -> bool {
    let codes = [ErrorCode::NOT_LEADER_OR_FOLLOWER, ErrorCode::NOT_COORDINATOR];
    let refuses_role = |failure: &Failure| failure.code().is_some_and(|code| codes.contains(&code));
    let Endpoint { broker, address } = &failure.endpoint;
    let shares_its_address =
        || snapshot.brokers().iter().any(|it| it.address == *address && Some(it.id) != *broker);
    // One alone is more likely a move that the metadata has yet to follow.
    let is_not_alone =
        || all.iter().any(|it| refuses_role(it.failure) && it.failure.endpoint.broker != *broker);
    refuses_role(failure)
        && broker.is_some()
        && (shares_its_address() || snapshot.client.rerouted(address).is_some() || is_not_alone())
}

/// Where the listener wants something other than what the settings give.
fn mismatches(client: &ClientProfile, probe: &ListenerProbe) -> Vec<Code> {
    let transport = match (client.protocol.tls, probe.tls.is_some()) {
        (false, true) => Some(Code::TlsRequired),
        (true, false) => Some(Code::TlsNotOffered),
        _ => None,
    };
    let login = match (&probe.wants, &client.mechanism) {
        (ListenerWants::Controllers, _) => return vec![Code::ControllerListener],
        (ListenerWants::ClientCertificate, _) if client.client_certificate.is_none() => {
            Some(Code::TlsClientCertRequired)
        }
        (ListenerWants::Sasl(_), None) => Some(Code::SaslRequired),
        (ListenerWants::Sasl(offered), Some(ours)) if !offered.contains(ours) => {
            Some(Code::SaslMechanismDisabled)
        }
        (ListenerWants::NoLogin, Some(_)) => Some(Code::SaslNotOffered),
        _ => None,
    };
    transport.into_iter().chain(login).collect()
}

fn direct(snapshot: &Snapshot, incident: &Incident<'_>) -> Code {
    let failure = incident.failure;
    let (record, probe) = (incident.record(snapshot), incident.probe(snapshot));
    let is_advertised = failure.endpoint.broker.is_some();
    let has_proxy = snapshot.client.proxy.is_some();
    let is_unconnected = failure.phase <= Phase::Tcp;
    let tls = record.and_then(|record| record.tls.as_ref());
    let asked_for_certificate = matches!(failure.phase, Phase::Tls | Phase::Versions)
        && tls.is_some_and(|tls| tls.client_certificate_request.is_some());
    // Credentials follow only a handshake that named the mechanisms.
    let sent_credentials = record.is_some_and(|record| !record.mechanisms.is_empty());
    match &failure.cause {
        Cause::OutOfTime => Code::TimedOut,
        Cause::TooManyOpenFiles { .. } => Code::TooManyOpenFiles,
        Cause::Proxy(_) => Code::ProxyFailed,
        Cause::TimedOut if has_proxy && matches!(failure.phase, Phase::Tcp | Phase::Proxy) => {
            Code::ProxyFailed
        }
        Cause::Closed
            if has_proxy
                && failure.phase < Phase::Login
                && probe.is_none()
                && !asked_for_certificate =>
        {
            Code::ProxyFailed
        }
        _ if is_unconnected && is_advertised => unreachable(snapshot, failure),
        Cause::TimedOut | Cause::TooManyBatches => Code::TimedOut,
        Cause::NameNotResolved { .. } => Code::DnsFailed,
        Cause::Refused | Cause::Io { .. } if is_unconnected => Code::ConnectionRefused,
        Cause::Closed | Cause::Tls(TlsFault::Alert { .. }) if asked_for_certificate => {
            match snapshot.client.client_certificate {
                Some(_) => Code::TlsClientCertRejected,
                None => Code::TlsClientCertRequired,
            }
        }
        Cause::Closed if failure.phase == Phase::Login && sent_credentials => {
            Code::SaslCredentialsRejected
        }
        Cause::Closed if failure.phase < Phase::Login => match probe {
            Some(probe) if probe.tls.is_some() && failure.phase == Phase::Tls => {
                Code::TlsIncompatible
            }
            _ if is_advertised => unreachable(snapshot, failure),
            Some(_) => Code::BrokerUnreachable,
            None => Code::NotKafka,
        },
        Cause::Closed | Cause::Refused | Cause::Io { .. } | Cause::NoBrokers => {
            Code::BrokerUnreachable
        }
        cause @ Cause::NotKafka { .. }
            if cause.is_tls_record() && !snapshot.client.protocol.tls =>
        {
            Code::TlsRequired
        }
        Cause::NotKafka { .. } => Code::NotKafka,
        Cause::Malformed { .. } if failure.phase == Phase::Tls => Code::NotKafka,
        Cause::Malformed { .. }
        | Cause::CutFrame { .. }
        | Cause::ReplyTooLarge { .. }
        | Cause::UnreadableAssignment { .. } => Code::MalformedReply,
        Cause::Tls(fault) => match fault {
            TlsFault::Untrusted { .. } | TlsFault::Unfit { .. } => Code::TlsUntrusted,
            TlsFault::NameMismatch => Code::TlsNameMismatch,
            TlsFault::OutsideValidity => Code::TlsCertExpired,
            TlsFault::Revoked { .. } => Code::TlsCertRevoked,
            TlsFault::CrlUnusable(_) => Code::TlsCrlUnusable,
            TlsFault::Alert { .. } | TlsFault::Incompatible { .. } => Code::TlsIncompatible,
            TlsFault::CpuUnsupported => Code::CpuUnsupported,
        },
        Cause::Login(fault) => match fault {
            LoginFault::NotOffered => Code::SaslNotOffered,
            LoginFault::MechanismDisabled { .. } => Code::SaslMechanismDisabled,
            LoginFault::Rejected { .. } => Code::SaslCredentialsRejected,
            LoginFault::RateLimited { .. } => Code::ConnectionRateLimited,
            LoginFault::BadChallenge { .. } => Code::MalformedReply,
            LoginFault::TokenUnavailable(_) => Code::TokenUnavailable,
            LoginFault::Kerberos(_) => Code::KerberosFailed,
        },
        Cause::ControllerListener => Code::ControllerListener,
        Cause::NoSharedVersion { .. } => Code::ApiVersionMismatch,
        Cause::NoShareLag if failure.call.is_some_and(|call| call.version == 0) => {
            Code::ApiVersionMismatch
        }
        Cause::NoShareLag | Cause::CoordinatorsMoving => Code::CoordinatorUnavailable,
        Cause::WrongBroker | Cause::SameGroupsAs { .. } => Code::AdvertisedWrongBroker,
        Cause::UnderMinIsr { .. } => Code::UnderMinIsr,
        Cause::OffsetsUnreadable(_) => Code::OffsetsUnreadable,
        Cause::GroupNameTooLong { .. } => Code::GroupNameTooLong,
        Cause::UnlistedBroker { .. } | Cause::NoRecords { .. } => Code::PartitionOffline,
        Cause::Kafka { code, .. } => of_error_code(snapshot, failure, *code),
    }
}

/// One dead broker among live ones is an outage. If no advertised address works, they are all wrong.
fn unreachable(snapshot: &Snapshot, failure: &Failure) -> Code {
    let is_rerouted = |address| snapshot.client.rerouted(address).is_some();
    let ours = &failure.endpoint.address;
    let has_working_peer = snapshot
        .broker_connections()
        .any(|(broker, _)| is_rerouted(&broker.address) == is_rerouted(ours));
    if !has_working_peer || snapshot.client.advertises_loopback(ours) || failure.phase == Phase::Dns
    {
        Code::AdvertisedUnreachable
    } else {
        Code::BrokerUnreachable
    }
}

fn of_error_code(snapshot: &Snapshot, failure: &Failure, code: ErrorCode) -> Code {
    match code {
        ErrorCode::TOPIC_AUTHORIZATION_FAILED => Code::TopicDenied,
        ErrorCode::GROUP_AUTHORIZATION_FAILED | ErrorCode::CLUSTER_AUTHORIZATION_FAILED => {
            Code::GroupDenied
        }
        ErrorCode::UNSUPPORTED_VERSION => Code::ApiVersionMismatch,
        _ if failure.is_missing_topic() => Code::TopicNotFound,
        _ if snapshot.cluster.is_none() => Code::BrokerUnreachable,
        _ => match failure.call.map(|call| call.api) {
            Some(Api::Metadata | Api::ListOffsets | Api::Fetch) => Code::PartitionOffline,
            Some(_) => Code::CoordinatorUnavailable,
            None => Code::BrokerUnreachable,
        },
    }
}
