//! TLS that is missing, unwanted or refused.

use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};

use super::failure_group::FailureGroup;
use super::login::{mismatch, protocol_for};
use crate::findings::{Code, Finding, Fix};
use crate::model::{
    Address, Cause, CertificateFacts, Snapshot, TlsFault, human_duration, listed, named,
};

const EXPIRY_WARNING: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) fn cpu_unsupported() -> Finding {
    Finding::new(Code::CpuUnsupported, "TLS cannot be used on this CPU")
        .with_evidence(TlsFault::CpuUnsupported)
        .usual_fix()
}

pub(super) fn required(failures: &FailureGroup<'_>) -> Finding {
    let trust = format!(
        "Turn TLS on. Unless a public CA signed the broker's certificate, ssl.truststore.location must hold {}",
        anchor(chain(failures))
    );
    let turn_on = Fix::set(trust, protocol_for(failures, Some(true), None));
    let shown =
        leaf(failures).map(|leaf| format!("a TLS hello was answered with {}", describe(leaf)));
    let who = failures.who_does("expects", "expect");
    let summary = format!("{who} TLS, but security.protocol is {}", failures.client.protocol);
    mismatch(failures, summary, [turn_on])
        .with_evidence_all(shown)
        .with_evidence_all(further_faults(failures))
}

pub(super) fn not_offered(failures: &FailureGroup<'_>) -> Finding {
    let turn_off = Fix::set(
        "Or turn TLS off, if this network may see the traffic and any password",
        protocol_for(failures, Some(false), None),
    );
    let who = failures.who_does("speaks", "speak");
    let summary = format!("{who} plaintext, but security.protocol is {}", failures.client.protocol);
    mismatch(failures, summary, ["Use the port of the cluster's TLS listener".into(), turn_off])
        .with_evidence("a plaintext request without credentials was answered")
}

pub(super) fn untrusted(failures: &FailureGroup<'_>) -> Finding {
    let (who, trust) =
        (failures.who(), failures.client.trust.as_deref().unwrap_or("the trust store"));
    let finding = if matches!(failures.cause(), Cause::Tls(TlsFault::Unfit { .. })) {
        failures
            .finding(format!("the certificate of {who} is not valid for a broker"))
            .fix("Have it issued again, for server authentication, by a CA that may sign it")
    } else {
        let text = format!(
            "Get {} from whoever runs the cluster, and trust it. A PEM file takes no ssl.truststore.password",
            anchor(chain(failures))
        );
        let store =
            [("ssl.truststore.type", "PEM".into()), ("ssl.truststore.location", "<ca.pem>".into())];
        failures
            .finding(format!("the certificate of {who} does not lead to a CA in {trust}"))
            .fix(Fix::set(text, store))
    };
    finding
        .with_evidence_all(chain(failures).iter().map(describe))
        .with_evidence_all(further_faults(failures))
}

/// What a trust store has to hold for this chain.
fn anchor(chain: &[CertificateFacts]) -> String {
    match chain {
        [only] if only.subject == only.issuer => "the broker's self-signed certificate".into(),
        [.., last] => format!("the certificate of {}", last.issuer),
        [] => "the certificate of the broker's CA".into(),
    }
}

/// What the next handshake would fail on, once the present fault is fixed.
fn further_faults(failures: &FailureGroup<'_>) -> impl Iterator<Item = String> {
    let host = &failures.first.failure.endpoint.address.host;
    let lapsed = chain(failures).iter().find_map(|certificate| {
        let lapse = lapse(certificate, failures.snapshot.taken_at)?;
        Some(format!("also, {} {lapse}", certificate.subject))
    });
    let misnamed = leaf(failures).filter(|leaf| surely_lacks(leaf, host));
    lapsed.into_iter().chain(misnamed.map(|_| format!("also, it is not for the name {host}")))
}

/// Leaves wildcards and the fallback to the common name to the handshake.
fn surely_lacks(certificate: &CertificateFacts, host: &str) -> bool {
    let may_match =
        |name: &String| name.eq_ignore_ascii_case(host) || name.contains('*') || host.contains(':');
    let has_host_name = certificate.names.iter().any(|name| name.parse::<IpAddr>().is_err());
    has_host_name && !certificate.names.iter().any(may_match)
}

pub(super) fn name_mismatch(failures: &FailureGroup<'_>) -> Finding {
    let endpoint = &failures.first.failure.endpoint;
    let Address { host, port } = &endpoint.address;
    let names = leaf(failures).map_or(&[][..], |certificate| &certificate.names);
    // A certificate often names localhost as well, which leads to the broker only on its own host.
    let usable = names
        .iter()
        .map(|name| Address { host: name.clone(), port: *port })
        .filter(|other| !other.host.contains('*') && endpoint.broker.is_none())
        .filter(|other| !other.is_loopback() || endpoint.address.is_loopback())
        .min_by_key(|other| other.is_loopback() != endpoint.address.is_loopback());
    let text = "Connect by a name that the certificate has, here or with -b";
    let by_name = usable.map(|it| Fix::set(text, [("bootstrap.servers", it.to_string())]));
    let advertise = endpoint
        .broker
        .map(|_| "Put a name that the certificate has in advertised.listeners".into());
    failures.finding(format!("the certificate of {} is not for {}", failures.who(), named("the name", failures.hosts())))
        .with_evidence_all(leaf(failures).map(describe))
        .fix_all(by_name.or(advertise))
        .fix(format!("Have the certificate issued with {host} among its subject alternative names"))
        .fix(Fix::set(
            "As a last resort skip the name check. Any certificate from a trusted CA can then pose as the broker",
            [("ssl.endpoint.identification.algorithm", String::new())],
        ))
}

pub(super) fn expired(failures: &FailureGroup<'_>) -> Finding {
    let now = failures.snapshot.taken_at;
    let (chain, who) = (chain(failures), failures.who());
    let summary = match chain.iter().find_map(|certificate| lapse(certificate, now)) {
        Some(lapse) => format!("a certificate of {who} {lapse}"),
        None => format!("a certificate that {who} relies on is outside its period of validity"),
    };
    failures
        .finding(summary)
        .with_evidence_all(chain.iter().map(describe))
        .with_evidence(format!("this host's clock says {now:.0}"))
        .usual_fix()
}

pub(super) fn revoked(failures: &FailureGroup<'_>) -> Finding {
    let summary = format!("the certificate of {} has been revoked", failures.who());
    failures.finding(summary).with_evidence_all(leaf(failures).map(describe)).usual_fix()
}

pub(super) fn crl_unusable(failures: &FailureGroup<'_>) -> Finding {
    let summary = format!("the certificate of {} cannot be checked for revocation", failures.who());
    let finding = failures.finding(summary).with_evidence_all(leaf(failures).map(describe));
    match failures.cause() {
        Cause::Tls(TlsFault::CrlUnusable(problem)) => finding.fix(problem.fix.as_str()),
        _ => finding.usual_fix(),
    }
}

pub(super) fn client_certificate_required(failures: &FailureGroup<'_>) -> Finding {
    let show_one = Fix::set(
        "Show a certificate that the broker trusts, from a PEM file that holds its key and chain. A JKS or PKCS12 store also needs ssl.keystore.password",
        [("ssl.keystore.type", "PEM".into()), ("ssl.keystore.location", "<keystore.pem>".into())],
    );
    let who = failures.who_does("demands", "demand");
    let summary = format!("{who} a client certificate, and the settings hold none");
    mismatch(failures, summary, [show_one]).with_evidence_all(accepted_issuers(failures))
}

pub(super) fn client_certificate_rejected(failures: &FailureGroup<'_>) -> Finding {
    let shown = failures.tls().and_then(|tls| tls.client_certificate.as_ref());
    let ours = shown.or(failures.client.client_certificate.as_ref());
    let reason = ours.and_then(|ours| match lapse(ours, failures.snapshot.taken_at) {
        Some(lapse) => Some(format!(", which {lapse}")),
        None if shown.is_some() => None,
        None => Some(format!(", whose issuer {} is not among those asked for", ours.issuer)),
    });
    let who = failures.who_does("refuses", "refuse");
    failures
        .finding(format!("{who} our client certificate{}", reason.as_deref().unwrap_or_default()))
        .with_evidence_all(ours.map(|ours| format!("our {}", describe(ours))))
        .with_evidence_all(accepted_issuers(failures))
        .suspected_if(reason.is_none() && *failures.cause() == Cause::Closed)
        .usual_fix()
}

pub(super) fn incompatible(failures: &FailureGroup<'_>) -> Finding {
    let is_our_verdict = matches!(failures.cause(), Cause::Tls(TlsFault::Incompatible { .. }));
    failures
        .finding(format!("no TLS connection can be agreed with {}", failures.who()))
        .with_evidence_all(leaf(failures).map(describe))
        .suspected_if(!is_our_verdict)
        .usual_fix()
}

pub(super) fn expiring(snapshot: &Snapshot) -> Option<Finding> {
    let now = snapshot.taken_at;
    let accepted = snapshot.connections.iter().filter(|record| record.versions.is_some());
    let in_use = accepted.filter_map(|record| record.tls.as_ref()).flat_map(|tls| {
        // A chain may carry old cross-certificates that nobody relies on.
        let issuers = tls.chain.iter().skip(1).filter(|issuer| issuer.not_after > now);
        let theirs = tls.chain.first().into_iter().chain(issuers);
        let ours = tls.client_certificate.iter().map(|certificate| ("our", certificate));
        theirs.map(|certificate| ("a broker's", certificate)).chain(ours)
    });
    let left = |certificate: &CertificateFacts| certificate.not_after.duration_since(now);
    let mut soon = Vec::from_iter(in_use.filter(|(_, it)| left(it) < EXPIRY_WARNING));
    soon.sort_by_key(|(_, certificate)| (certificate.not_after, &certificate.subject));
    soon.dedup();
    let (whose, first) = soon.first()?;
    let when = match lapse(first, now) {
        Some(lapse) => format!("{lapse}, and works only where it is itself in the trust store"),
        None => format!("expires in {}", human_duration(left(first).unsigned_abs())),
    };
    let summary = format!("{whose} certificate {} {when}", first.subject);
    let finding = Finding::new(Code::TlsCertExpiring, summary);
    Some(
        finding
            .with_evidence_all(soon.iter().map(|(_, certificate)| describe(certificate)))
            .usual_fix(),
    )
}

fn chain<'a>(failures: &FailureGroup<'a>) -> &'a [CertificateFacts] {
    failures.tls().map_or(&[], |tls| &tls.chain)
}

fn leaf<'a>(failures: &FailureGroup<'a>) -> Option<&'a CertificateFacts> {
    chain(failures).first()
}

fn describe(certificate: &CertificateFacts) -> String {
    format!("certificate {certificate}")
}

fn lapse(certificate: &CertificateFacts, now: Timestamp) -> Option<String> {
    let CertificateFacts { not_before, not_after, .. } = *certificate;
    let age = human_duration(now.duration_since(not_after).unsigned_abs());
    let expired = (now > not_after).then(|| format!("expired {age} ago"));
    expired.or_else(|| (now < not_before).then(|| format!("is not valid until {not_before}")))
}

fn accepted_issuers(failures: &FailureGroup<'_>) -> Option<String> {
    let issuers = failures.tls()?.client_certificate_request.as_ref()?;
    Some(match issuers.as_slice() {
        [] => "the broker asked for a certificate".into(),
        issuers => format!("the broker asked for a certificate issued by {}", listed(issuers)),
    })
}
