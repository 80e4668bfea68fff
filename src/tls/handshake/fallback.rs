//! Checks a chain that webpki does not support, by the rules of Java's `PKIXValidator`.
//!
//! It follows one path, never backtracks, and gives up on what it does not implement, so that it
//! accepts no chain that Java refuses. tests/live/certificates.rs checks that.

use rustls::pki_types::UnixTime;
use x509_cert::der::Decode;
use x509_cert::der::asn1::BitStringRef;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5280 as oid;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAltName};

use crate::model::TlsFault;
use crate::tls::x509::{Algorithms, Certificate};

/// Java's default.
const MOST_INTERMEDIATES: usize = 5;

const UNDERSTOOD: [ObjectIdentifier; 4] = [
    oid::ID_CE_BASIC_CONSTRAINTS,
    oid::ID_CE_KEY_USAGE,
    oid::ID_CE_EXT_KEY_USAGE,
    oid::ID_CE_SUBJECT_ALT_NAME,
];
/// These apply even if they are not marked critical.
const CONSTRAINTS: [ObjectIdentifier; 3] =
    [oid::ID_CE_NAME_CONSTRAINTS, oid::ID_CE_POLICY_CONSTRAINTS, oid::ID_CE_POLICY_MAPPINGS];
const NETSCAPE_TYPE: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.113730.1.1");

/// A chain whose signatures, dates and authorities are in order.
pub(super) struct Path<'a> {
    /// The leaf comes first.
    below_anchor: Vec<&'a Certificate>,
    anchor: &'a Certificate,
}

impl<'a> Path<'a> {
    pub fn find(
        leaf: &'a Certificate,
        presented: &'a [Certificate],
        trusted: &'a [Certificate],
        now: UnixTime,
        algorithms: Algorithms<'_>,
    ) -> Result<Self, TlsFault> {
        let mut unused: Vec<&Certificate> = presented.iter().collect();
        let (mut below_anchor, mut top) = (vec![leaf], leaf);
        while below_anchor.len() <= MOST_INTERMEDIATES
            && let Some(next) = unused.extract_if(.., |it| top.has_issuer_named_like(it)).next()
            && !trusted.iter().any(|anchor| anchor.has_subject_and_key_of(next))
        {
            below_anchor.push(next);
            top = next;
        }
        let same_name = trusted.iter().filter(|anchor| top.has_issuer_named_like(anchor));
        let anchor = same_name
            .max_by_key(|anchor| check_link(top, anchor, algorithms).is_ok())
            .ok_or_else(|| TlsFault::untrusted("its issuer is not among the trusted ones"))?;
        let path = Self { below_anchor, anchor };
        path.check(now, algorithms).map(|()| path)
    }

    fn check(&self, now: UnixTime, algorithms: Algorithms<'_>) -> Result<(), TlsFault> {
        let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
        let issuers = self.below_anchor.iter().skip(1).chain([&self.anchor]);
        for (depth, (certificate, issuer)) in self.below_anchor.iter().zip(issuers).enumerate() {
            check_link(certificate, issuer, algorithms)?;
            let facts = certificate.facts();
            if !(facts.not_before.as_second()..=facts.not_after.as_second()).contains(&now) {
                return Err(TlsFault::OutsideValidity);
            }
            let is_anchor = depth + 1 == self.below_anchor.len();
            if !(issuer.may_sign_certificates() || is_anchor && may_be_anchor(issuer)) {
                let issuer = issuer.subject();
                return Err(TlsFault::unfit(format!(
                    "{issuer} is not an authority that may sign it"
                )));
            }
            let within_length = |constraints: &BasicConstraints| {
                constraints.path_len_constraint.is_none_or(|most| depth <= most.into())
            };
            if !is_anchor && !issuer.permits(within_length) {
                let issuer = issuer.subject();
                return Err(TlsFault::unfit(format!("its chain is longer than {issuer} allows")));
            }
        }
        Ok(())
    }

    /// Succeeds only if the path has nothing that `find` left unchecked.
    pub fn require_plain(&self) -> Result<(), TlsFault> {
        let constrained = self.anchor.extensions().iter().any(|e| CONSTRAINTS.contains(&e.extn_id));
        let odd = self.below_anchor.iter().copied().find(|certificate| !is_plain(certificate));
        match odd.or(constrained.then_some(self.anchor)) {
            None => Ok(()),
            Some(certificate) => Err(TlsFault::Incompatible {
                reason: format!(
                    "{} has constraints or critical extensions, which lagprobe checks only for a \
                     broker whose certificate is X.509 v3, is not a CA and has alternative names",
                    certificate.subject()
                ),
            }),
        }
    }
}

/// Version 1 has no way to say that a certificate is an authority's.
pub(super) fn may_be_anchor(certificate: &Certificate) -> bool {
    certificate.is_version_1() || certificate.may_sign_certificates()
}

/// Java checks the purpose of a broker's certificate more strictly than webpki does.
pub(super) fn check_purpose(leaf: &Certificate) -> Result<(), TlsFault> {
    let for_servers = |usages: &ExtendedKeyUsage| {
        usages.0.contains(&oid::ID_KP_SERVER_AUTH)
            || usages.0.contains(&oid::ANY_EXTENDED_KEY_USAGE)
    };
    let netscape_type = leaf.extensions().iter().find(|it| it.extn_id == NETSCAPE_TYPE);
    let is_netscape_server = netscape_type.is_none_or(|extension| {
        BitStringRef::from_der(extension.extn_value.as_bytes())
            .is_ok_and(|bits| bits.bits().nth(1) == Some(true))
    });
    if !leaf.permits(KeyUsage::digital_signature) {
        Err(TlsFault::unfit("its key usage leaves out digitalSignature"))
    } else if !leaf.permits(for_servers) {
        Err(TlsFault::unfit("its extended key usage leaves out serverAuth"))
    } else if !is_netscape_server {
        Err(TlsFault::unfit("its Netscape certificate type leaves out servers"))
    } else {
        Ok(())
    }
}

pub(super) fn check_key(certificate: &Certificate) -> Result<(), TlsFault> {
    certificate.unsupported_key().map_or(Ok(()), |key| {
        let subject = certificate.subject();
        let reason = format!("the certificate {subject} has {key}, which lagprobe cannot verify");
        Err(TlsFault::Incompatible { reason })
    })
}

fn check_link(
    certificate: &Certificate,
    issuer: &Certificate,
    algorithms: Algorithms<'_>,
) -> Result<(), TlsFault> {
    check_key(issuer)?;
    if let Some(algorithm) = certificate.unsupported_signature(algorithms) {
        let subject = certificate.subject();
        let reason = format!(
            "the certificate {subject} is signed with {algorithm}, which lagprobe cannot verify"
        );
        Err(TlsFault::Incompatible { reason })
    } else if certificate.points_to(issuer) && certificate.is_signed_by(issuer, algorithms) {
        Ok(())
    } else {
        let issuer = issuer.subject();
        Err(TlsFault::untrusted(format!(
            "it was issued under another certificate that is also named {issuer}"
        )))
    }
}

fn is_plain(certificate: &Certificate) -> bool {
    let extensions = certificate.extensions();
    let mut ids: Vec<_> = extensions.iter().map(|extension| extension.extn_id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.len() == extensions.len()
        && (ids.is_empty() || !certificate.is_version_1())
        && !ids.iter().any(|id| CONSTRAINTS.contains(id))
        && extensions.iter().all(|it| !it.critical || UNDERSTOOD.contains(&it.extn_id))
        && certificate.permits(|_: &SubjectAltName| true)
        && certificate.permits(|_: &BasicConstraints| true)
        && !certificate.subject().is_empty()
}
