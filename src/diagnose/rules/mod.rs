//! Rules that read a analysis and return findings. One cause gives one finding, which lists what it affects.

mod ages;
mod application;
mod balance;
mod batches;
mod brokers;
mod capacity;
mod case;
mod classify;
mod cluster;
mod commit_log;
mod consumer_rights;
mod consumers;
mod denied;
mod expiry;
mod grants;
mod hidden_groups;
mod hidden_topics;
mod incident;
mod kafka_tools;
mod limits;
mod login;
mod missing;
pub(crate) mod narrowed;
mod network;
mod offsets;
mod principal;
mod retention;
mod settings;
mod stall;
mod stranded;
mod tls;
mod wording;

use std::collections::BTreeMap;

pub(crate) use ages::how_to_settle_age;
pub(super) use application::client_verdict;
use case::Case;
pub(super) use cluster::round_trips;
pub(crate) use commit_log::{empty_scan_findings, scan_findings};
pub(super) use offsets::given_offsets;
pub(super) use principal::principal;

use crate::analysis::{Analysis, GroupReport};
use crate::findings::{Code, Finding};
use crate::model::Cause;

pub(crate) fn findings(analysis: &Analysis) -> Vec<Finding> {
    let snapshot = &analysis.snapshot;
    let mut findings = settings::findings(snapshot);
    findings.extend(from_incidents(analysis, &incident::gather(analysis)));
    findings.extend(tls::expiring(snapshot));
    findings.extend(cluster::findings(snapshot));
    findings.extend(application::finding(analysis));
    findings.extend(hidden_groups::finding(analysis));
    findings.extend(hidden_topics::finding(analysis));
    findings.extend(consumer_rights::finding(analysis));
    findings.extend(missing::findings(analysis, &findings));
    findings.extend(offsets::findings(analysis));
    findings.extend(batches::findings(analysis));
    findings.extend(expiry::findings(analysis));
    findings.extend(ages::unknown(analysis));
    findings.extend(retention::findings(analysis));
    findings.extend(consumers::findings(analysis));
    findings.extend(limits::findings(analysis));
    findings.extend(balance::findings(analysis));
    ranked(findings)
}

/// With the most serious and the earliest cause first.
fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.severity, finding.step, finding.code));
    findings
}

/// The groups that a finding about several may name. A whole finding is dropped only for the group that is its subject.
fn groups_heeding(analysis: &Analysis, code: Code) -> impl Iterator<Item = GroupReport<'_>> {
    analysis.groups().filter(move |group| !analysis.ignores(code, Some(group.name())))
}

fn from_incidents(analysis: &Analysis, incidents: &[incident::Incident<'_>]) -> Vec<Finding> {
    // Work that was never started is only an effect of whatever used up the time.
    let silent = incidents.iter().find(|incident| incident.failure.cause == Cause::TimedOut);
    let mut by_code: BTreeMap<Code, Vec<_>> = BTreeMap::new();
    for incident in incidents {
        let blamed = silent.filter(|_| incident.failure.cause == Cause::OutOfTime);
        let causes = classify::causes(&analysis.snapshot, blamed.unwrap_or(incident), incidents);
        for (rank, code) in causes.into_iter().enumerate() {
            let is_hidden = rank > 0 || blamed.is_some();
            by_code.entry(code).or_default().push((incident, is_hidden));
        }
    }
    let cases =
        by_code.into_iter().filter_map(|(code, incidents)| Case::new(analysis, code, incidents));
    cases.map(|case| case.complete(explain(&case))).collect()
}

fn explain(case: &Case<'_>) -> Finding {
    match case.code {
        Code::DnsFailed => network::dns_failed(case),
        Code::ConnectionRefused => network::connection_refused(case),
        Code::TooManyOpenFiles => network::too_many_open_files(case),
        Code::TimedOut => network::timed_out(case),
        Code::NotKafka => network::not_kafka(case),
        Code::ControllerListener => network::controller_listener(case),
        Code::CpuUnsupported => tls::cpu_unsupported(),
        Code::TlsRequired => tls::required(case),
        Code::TlsNotOffered => tls::not_offered(case),
        Code::TlsUntrusted => tls::untrusted(case),
        Code::TlsNameMismatch => tls::name_mismatch(case),
        Code::TlsCertExpired => tls::expired(case),
        Code::TlsCertRevoked => tls::revoked(case),
        Code::TlsCrlUnusable => tls::crl_unusable(case),
        Code::TlsClientCertRequired => tls::client_certificate_required(case),
        Code::TlsClientCertRejected => tls::client_certificate_rejected(case),
        Code::TlsIncompatible => tls::incompatible(case),
        Code::SaslRequired => login::required(case),
        Code::SaslNotOffered => login::not_offered(case),
        Code::SaslMechanismDisabled => login::mechanism_disabled(case),
        Code::SaslCredentialsRejected => login::rejected(case),
        Code::ConnectionRateLimited => login::rate_limited(case),
        Code::TokenUnavailable | Code::KerberosFailed => login::not_attempted(case),
        Code::AdvertisedUnreachable => brokers::advertised_unreachable(case),
        Code::AdvertisedWrongBroker => brokers::advertised_wrong_broker(case),
        Code::BrokerUnreachable => brokers::unreachable(case),
        Code::ApiVersionMismatch => brokers::version_mismatch(case),
        Code::GroupDenied => denied::groups(case),
        Code::TopicDenied => denied::topics(case),
        Code::CoordinatorUnavailable => missing::coordinator(case),
        Code::PartitionOffline => missing::leader(case),
        Code::UnderMinIsr => missing::under_min_isr(case),
        Code::GroupNameTooLong => missing::name_too_long(case),
        Code::TopicNotFound => missing::topic(case),
        Code::MalformedReply => brokers::malformed_reply(case),
        _ => case.finding(case.cause().to_string()).usual_fix(),
    }
}
