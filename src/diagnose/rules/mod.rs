//! Rules that read an analysis and return findings. One cause gives one finding, which lists what it affects.

pub(crate) mod access;
mod ages;
mod application;
mod balance;
mod batches;
mod brokers;
mod capacity;
mod classify;
mod cluster;
mod commit_log;
mod consumer_rights;
mod consumers;
mod denied;
mod expiry;
mod failure_group;
mod grants;
mod hidden_groups;
mod hidden_topics;
mod incident;
mod invalid_commits;
mod kafka_tools;
mod limits;
mod login;
mod missing;
pub(crate) mod narrowed;
mod network;
mod offsets;
mod principal;
mod proxy;
mod retention;
mod settings;
mod stall;
mod tls;
pub(crate) mod upgrade;
pub(super) mod wording;

use std::collections::BTreeMap;

pub(crate) use ages::how_to_get_exact_age;
pub(super) use application::client_verdict;
pub(super) use cluster::round_trips;
pub(crate) use commit_log::{empty_scan_findings, scan_findings};
use failure_group::FailureGroup;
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
    findings.extend(application::findings(analysis));
    findings.extend(hidden_groups::finding(analysis));
    findings.extend(hidden_topics::finding(analysis));
    findings.extend(consumer_rights::finding(analysis));
    findings.extend(missing::findings(analysis, &findings));
    findings.extend(offsets::findings(analysis));
    findings.extend(batches::findings(analysis));
    findings.extend(expiry::findings(analysis));
    findings.extend(ages::unknown(analysis));
    findings.extend(retention::risks(analysis));
    findings.extend(retention::unchecked(analysis));
    findings.extend(consumers::findings(analysis));
    findings.extend(limits::findings(analysis));
    findings.extend(balance::findings(analysis));
    findings.iter_mut().for_each(|finding| access::explain_denial(analysis, finding));
    if let Some(prefix) = &snapshot.client.key_prefix {
        let settings =
            findings.iter_mut().flat_map(|it| &mut it.fixes).flat_map(|fix| &mut fix.settings);
        settings.for_each(|(key, _)| key.insert_str(0, prefix));
    }
    ranked(findings)
}

/// With the most serious and the earliest cause first.
fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.severity, finding.step, finding.code));
    findings
}

/// The groups that a finding about several may name. Later filtering drops only findings about a single group.
fn groups_not_ignoring(analysis: &Analysis, code: Code) -> impl Iterator<Item = GroupReport<'_>> {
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
    let cases = by_code
        .into_iter()
        .filter_map(|(code, incidents)| FailureGroup::new(analysis, code, incidents));
    cases.map(|failures| failures.complete(explain(&failures))).collect()
}

fn explain(failures: &FailureGroup<'_>) -> Finding {
    match failures.code {
        Code::DnsFailed => network::dns_failed(failures),
        Code::ConnectionRefused => network::connection_refused(failures),
        Code::ProxyFailed => proxy::failed(failures),
        Code::TooManyOpenFiles => network::too_many_open_files(failures),
        Code::TimedOut => network::timed_out(failures),
        Code::NotKafka => network::not_kafka(failures),
        Code::ControllerListener => network::controller_listener(failures),
        Code::CpuUnsupported => tls::cpu_unsupported(),
        Code::TlsRequired => tls::required(failures),
        Code::TlsNotOffered => tls::not_offered(failures),
        Code::TlsUntrusted => tls::untrusted(failures),
        Code::TlsNameMismatch => tls::name_mismatch(failures),
        Code::TlsCertExpired => tls::expired(failures),
        Code::TlsCertRevoked => tls::revoked(failures),
        Code::TlsCrlUnusable => tls::crl_unusable(failures),
        Code::TlsClientCertRequired => tls::client_certificate_required(failures),
        Code::TlsClientCertRejected => tls::client_certificate_rejected(failures),
        Code::TlsIncompatible => tls::incompatible(failures),
        Code::SaslRequired => login::required(failures),
        Code::SaslNotOffered => login::not_offered(failures),
        Code::SaslMechanismDisabled => login::mechanism_disabled(failures),
        Code::SaslCredentialsRejected => login::rejected(failures),
        Code::ConnectionRateLimited => login::rate_limited(failures),
        Code::TokenUnavailable | Code::KerberosFailed => login::not_attempted(failures),
        Code::AdvertisedUnreachable => brokers::advertised_unreachable(failures),
        Code::AdvertisedWrongBroker => brokers::advertised_wrong_broker(failures),
        Code::BrokerUnreachable => brokers::unreachable(failures),
        Code::ApiVersionMismatch => brokers::version_mismatch(failures),
        Code::GroupDenied => denied::groups(failures),
        Code::TopicDenied => denied::topics(failures),
        Code::CoordinatorUnavailable => missing::coordinator(failures),
        Code::PartitionOffline => missing::leader(failures),
        Code::UnderMinIsr => missing::under_min_isr(failures),
        Code::GroupNameTooLong => missing::name_too_long(failures),
        Code::OffsetsUnreadable => missing::external_offsets(failures),
        Code::TopicNotFound => missing::topic(failures),
        Code::MalformedReply => brokers::malformed_reply(failures),
        _ => failures.finding(failures.cause().to_string()).usual_fix(),
    }
}
