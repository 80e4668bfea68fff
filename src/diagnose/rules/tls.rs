//! TLS that is missing, unwanted or refused.

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;

use super::case::Case;
use super::login::{mismatch, protocol_for};
use crate::findings::{Code, Finding, Fix};
use crate::model::{
    Address, Cause, CertificateFacts, Snapshot, TlsFault, human_duration, listed, named,
};

const EXPIRY_WARNING: Duration = Duration::from_secs(30 * 86_400);

pub(super) fn cpu_unsupported() -> Finding {
    Finding::new(Code::CpuUnsupported, "TLS cannot be used on this CPU")
        .seen(TlsFault::CpuUnsupported)
        .usual_fix()
}

pub(super) fn required(case: &Case<'_>) -> Finding {
    let trust = format!(
        "Turn TLS on. Unless a public CA vouches for the broker, ssl.truststore.location must hold {}",
        anchor(chain(case))
    );
    let turn_on = Fix::set(trust, protocol_for(case, Some(true), None));
    let shown = leaf(case).map(|leaf| format!("a TLS hello was answered with {}", describe(leaf)));
    let who = case.who_does("expects", "expect");
    mismatch(
        case,
        format!("{who} TLS, but security.protocol is {}", case.client.protocol),
        [turn_on],
    )
    .seen_all(shown)
    .seen_all(further_flaws(case))
}

pub(super) fn not_offered(case: &Case<'_>) -> Finding {
    let turn_off = Fix::set(
        "Or turn TLS off, if this network may see the traffic and any password",
        protocol_for(case, Some(false), None),
    );
    let who = case.who_does("speaks", "speak");
    let summary = format!("{who} plaintext, but security.protocol is {}", case.client.protocol);
    mismatch(case, summary, ["Use the port of the cluster's TLS listener".into(), turn_off])
        .seen("a plaintext request without credentials was answered")
}

pub(super) fn untrusted(case: &Case<'_>) -> Finding {
    let (who, trust) = (case.who(), case.client.trust.as_deref().unwrap_or("the trust store"));
    let finding = if matches!(case.cause(), Cause::Tls(TlsFault::Unfit { .. })) {
        case.finding(format!("the certificate of {who} is not fit for a broker"))
            .fix("Have it issued again, for server authentication, by a CA that may sign it")
    } else {
        let text = format!(
            "Get {} from whoever runs the cluster, and trust it. A PEM file takes no ssl.truststore.password",
            anchor(chain(case))
        );
        let store =
            [("ssl.truststore.type", "PEM".into()), ("ssl.truststore.location", "<ca.pem>".into())];
        case.finding(format!("the certificate of {who} does not lead to a CA in {trust}"))
            .fix(Fix::set(text, store))
    };
    finding.seen_all(chain(case).iter().map(describe)).seen_all(further_flaws(case))
}

/// What a trust store has to hold for this chain.
fn anchor(chain: &[CertificateFacts]) -> String {
    match chain {
        [only] if only.subject == only.issuer => "the broker's self-signed certificate".into(),
        [.., last] => format!("the certificate of {}", last.issuer),
        [] => "the certificate of the broker's CA".into(),
    }
}

/// What the next handshake would stumble on, once the fault at hand is mended.
fn further_flaws(case: &Case<'_>) -> impl Iterator<Item = String> {
    let host = &case.first.failure.endpoint.address.host;
    let lapsed = chain(case).iter().find_map(|certificate| {
        let lapse = lapse(certificate, case.snapshot.taken_at)?;
        Some(format!("besides, {} {lapse}", certificate.subject))
    });
    let misnamed = leaf(case).filter(|leaf| surely_lacks(leaf, host));
    lapsed.into_iter().chain(misnamed.map(|_| format!("besides, it is not for the name {host}")))
}

/// Leaves wildcards and the fallback to the common name to the handshake.
fn surely_lacks(certificate: &CertificateFacts, host: &str) -> bool {
    let may_match =
        |name: &String| name.eq_ignore_ascii_case(host) || name.contains('*') || host.contains(':');
    let has_host_name = certificate.names.iter().any(|name| name.parse::<IpAddr>().is_err());
    has_host_name && !certificate.names.iter().any(may_match)
}

pub(super) fn name_mismatch(case: &Case<'_>) -> Finding {
    let endpoint = &case.first.failure.endpoint;
    let Address { host, port } = &endpoint.address;
    let names = leaf(case).map_or(&[][..], |certificate| &certificate.names);
    // A certificate often names localhost as well, which leads to the broker only on its own host.
    let usable = names
        .iter()
        .map(|name| Address { host: name.clone(), port: *port })
        .filter(|other| !other.host.contains('*') && endpoint.broker.is_none())
        .filter(|other| !other.is_loopback() || endpoint.address.is_loopback())
        .min_by_key(|other| other.is_loopback() != endpoint.address.is_loopback());
    let by_name = usable.map(|address| {
        Fix::set(
            "Connect by a name that the certificate has, here or with -b",
            [("bootstrap.servers", address.to_string())],
        )
    });
    let advertise = endpoint
        .broker
        .map(|_| "Put a name that the certificate has in advertised.listeners".into());
    case.finding(format!("the certificate of {} is not for {}", case.who(), named("the name", case.hosts())))
        .seen_all(leaf(case).map(describe))
        .fix_all(by_name.or(advertise))
        .fix(format!("Have the certificate issued with {host} among its subject alternative names"))
        .fix(Fix::set(
            "As a last resort skip the name check. Any certificate from a trusted CA can then pose as the broker",
            [("ssl.endpoint.identification.algorithm", String::new())],
        ))
}

pub(super) fn expired(case: &Case<'_>) -> Finding {
    let now = case.snapshot.taken_at;
    let chain = chain(case);
    let lapse = chain.iter().find_map(|certificate| lapse(certificate, now));
    let summary = match &lapse {
        Some(lapse) => format!("a certificate of {} {lapse}", case.who()),
        None => {
            format!("a certificate that {} relies on is outside its period of validity", case.who())
        }
    };
    case.finding(summary)
        .seen_all(chain.iter().map(describe))
        .seen(format!("this host's clock says {now:.0}"))
        .usual_fix()
}

pub(super) fn revoked(case: &Case<'_>) -> Finding {
    case.finding(format!("the certificate of {} has been revoked", case.who()))
        .seen_all(leaf(case).map(describe))
        .usual_fix()
}

pub(super) fn crl_unusable(case: &Case<'_>) -> Finding {
    let summary = format!("the certificate of {} cannot be checked for revocation", case.who());
    let finding = case.finding(summary).seen_all(leaf(case).map(describe));
    match case.cause() {
        Cause::Tls(TlsFault::CrlUnusable(problem)) => finding.fix(problem.fix.as_str()),
        _ => finding.usual_fix(),
    }
}

pub(super) fn client_certificate_required(case: &Case<'_>) -> Finding {
    let show_one = Fix::set(
        "Show a certificate that the broker trusts, from a PEM file that holds its key and chain. A JKS or PKCS12 store also needs ssl.keystore.password",
        [("ssl.keystore.type", "PEM".into()), ("ssl.keystore.location", "<keystore.pem>".into())],
    );
    let who = case.who_does("demands", "demand");
    mismatch(case, format!("{who} a client certificate, and the settings hold none"), [show_one])
        .seen_all(accepted_issuers(case))
}

pub(super) fn client_certificate_rejected(case: &Case<'_>) -> Finding {
    let shown = case.tls().and_then(|tls| tls.client_certificate.as_ref());
    let ours = shown.or(case.client.client_certificate.as_ref());
    let reason = ours.and_then(|ours| {
        let lapse = lapse(ours, case.snapshot.taken_at).map(|lapse| format!(", which {lapse}"));
        lapse.or_else(|| {
            shown
                .is_none()
                .then(|| format!(", whose issuer {} is not among those asked for", ours.issuer))
        })
    });
    case.finding(format!(
        "{} our client certificate{}",
        case.who_does("refuses", "refuse"),
        reason.as_deref().unwrap_or_default()
    ))
    .seen_all(ours.map(|ours| format!("our {}", describe(ours))))
    .seen_all(accepted_issuers(case))
    .suspected_if(reason.is_none() && *case.cause() == Cause::Closed)
    .usual_fix()
}

pub(super) fn incompatible(case: &Case<'_>) -> Finding {
    let is_our_verdict = matches!(case.cause(), Cause::Tls(TlsFault::Incompatible { .. }));
    case.finding(format!("no TLS connection can be agreed with {}", case.who()))
        .seen_all(leaf(case).map(describe))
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
    let mut soon: Vec<_> = in_use
        .filter(|(_, certificate)| {
            certificate.not_after.duration_since(now).as_secs()
                < EXPIRY_WARNING.as_secs().cast_signed()
        })
        .collect();
    soon.sort_by_key(|(_, certificate)| (certificate.not_after, &certificate.subject));
    soon.dedup();
    let (whose, first) = soon.first()?;
    let when = match lapse(first, now) {
        Some(lapse) => format!("{lapse}, and works only where it is itself in the trust store"),
        None => {
            format!(
                "expires in {}",
                human_duration(first.not_after.duration_since(now).unsigned_abs())
            )
        }
    };
    let finding = Finding::new(
        Code::TlsCertExpiring,
        format!("{whose} certificate {} {when}", first.subject),
    );
    Some(finding.seen_all(soon.iter().map(|(_, certificate)| describe(certificate))).usual_fix())
}

fn chain<'a>(case: &Case<'a>) -> &'a [CertificateFacts] {
    case.tls().map_or(&[], |tls| &tls.chain)
}

fn leaf<'a>(case: &Case<'a>) -> Option<&'a CertificateFacts> {
    chain(case).first()
}

fn describe(certificate: &CertificateFacts) -> String {
    format!("certificate {certificate}")
}

fn lapse(certificate: &CertificateFacts, now: Timestamp) -> Option<String> {
    if now > certificate.not_after {
        Some(format!(
            "expired {} ago",
            human_duration(now.duration_since(certificate.not_after).unsigned_abs())
        ))
    } else {
        (now < certificate.not_before)
            .then(|| format!("is not valid until {}", certificate.not_before))
    }
}

fn accepted_issuers(case: &Case<'_>) -> Option<String> {
    let issuers = case.tls()?.client_certificate_request.as_ref()?;
    Some(match issuers.as_slice() {
        [] => "the broker asked for a certificate".into(),
        issuers => format!("the broker asked for a certificate issued by {}", listed(issuers)),
    })
}
