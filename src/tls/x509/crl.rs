//! A certificate revocation list (RFC 5280, section 5).
//!
//! It is read field by field, since x509-cert and webpki both refuse version 1, which `openssl ca -gencrl` makes
//! unless it is given a CRL number.

use std::collections::HashMap;

use jiff::Timestamp;
use x509_cert::der::asn1::{AnyRef, BitString, ContextSpecific, IntRef};
use x509_cert::der::oid::db::rfc5280 as oid;
use x509_cert::der::{self, Decode, Reader, SliceReader};
use x509_cert::ext::Extensions;
use x509_cert::ext::pkix::name::DistributionPointName;
use x509_cert::ext::pkix::{CrlDistributionPoints, IssuingDistributionPoint};
use x509_cert::name::Name;
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::time::Time;

use super::signature::{self, Algorithms};
use super::{Certificate, name, timestamp};

#[derive(Clone, Debug)]
pub(crate) struct Crl {
    pub this_update: Timestamp,
    pub next_update: Option<Timestamp>,
    issuer: Name,
    /// The time of each revocation, by serial number.
    revoked: HashMap<Vec<u8>, Timestamp>,
    scope: Option<IssuingDistributionPoint>,
    /// Such an extension may change what the entries mean, as that of a delta CRL does.
    has_unknown_critical_extension: bool,
    signed: Vec<u8>,
    algorithm: AlgorithmIdentifierOwned,
    signature: BitString,
}

impl Crl {
    pub fn parse(der: &[u8]) -> Option<Self> {
        let whole = AnyRef::from_der(der).ok()?;
        let (signed, algorithm, signature) =
            whole.sequence(|it| Ok((it.tlv_bytes()?, it.decode()?, it.decode()?))).ok()?;
        let read = |body: &mut SliceReader<'_>| {
            let _version: Option<u8> = body.decode()?;
            let _algorithm: AnyRef<'_> = body.decode()?;
            let mut list = Self {
                issuer: body.decode()?,
                this_update: timestamp(body.decode()?),
                next_update: body.decode::<Option<Time>>()?.map(timestamp),
                revoked: HashMap::new(),
                scope: None,
                has_unknown_critical_extension: false,
                signed: signed.to_vec(),
                algorithm,
                signature,
            };
            if body.peek_tag() == Ok(der::Tag::Sequence) {
                body.sequence(|entries| list.read_entries(entries))?;
            }
            let extensions: Option<ContextSpecific<Extensions>> =
                (!body.is_finished()).then(|| body.decode()).transpose()?;
            list.read_extensions(extensions.map(|it| it.value).unwrap_or_default())?;
            Ok(list)
        };
        AnyRef::from_der(signed).and_then(|body| body.sequence(read)).ok()
    }

    fn read_entries<'a>(&mut self, entries: &mut impl Reader<'a>) -> der::Result<()> {
        while !entries.is_finished() {
            entries.sequence(|entry| {
                let serial: IntRef<'_> = entry.decode()?;
                self.revoked.insert(serial.as_bytes().to_vec(), timestamp(entry.decode()?));
                let extensions: Option<Extensions> = entry.decode()?;
                self.has_unknown_critical_extension |=
                    extensions.iter().flatten().any(|extension| extension.critical);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn read_extensions(&mut self, extensions: Extensions) -> der::Result<()> {
        for extension in extensions {
            match extension.extn_id {
                oid::ID_CE_ISSUING_DISTRIBUTION_POINT => {
                    self.scope = Some(Decode::from_der(extension.extn_value.as_bytes())?);
                }
                oid::ID_CE_AUTHORITY_KEY_IDENTIFIER => {}
                oid::ID_CE_DELTA_CRL_INDICATOR => self.has_unknown_critical_extension = true,
                _ => self.has_unknown_critical_extension |= extension.critical,
            }
        }
        Ok(())
    }

    pub fn issuer(&self) -> String {
        name::as_in_java(&self.issuer)
    }

    pub fn has_issuer_name_of(&self, certificate: &Certificate) -> bool {
        self.issuer == certificate.body().issuer
    }

    pub fn is_signed_by(&self, issuer: &Certificate, algorithms: Algorithms<'_>) -> bool {
        let algorithms = signature::fitting(&self.algorithm, algorithms);
        let signature = self.signature.as_bytes().unwrap_or_default();
        issuer.has_signed(&self.signed, signature, &algorithms)
    }

    /// Names the signature's algorithm, if it is none of `algorithms`.
    pub fn unsupported_signature(&self, algorithms: Algorithms<'_>) -> Option<String> {
        signature::unsupported(&self.algorithm, algorithms)
    }

    /// Whether this list would hold the certificate if its issuer had revoked it, for whatever reason.
    pub fn covers(&self, certificate: &Certificate) -> bool {
        let is_in_scope = |scope: &IssuingDistributionPoint| {
            let is_for_other_kind = if certificate.is_ca() {
                scope.only_contains_user_certs
            } else {
                scope.only_contains_ca_certs
            };
            !(is_for_other_kind || scope.only_contains_attribute_certs || scope.indirect_crl)
                && scope.only_some_reasons.is_none()
                && scope.distribution_point.as_ref().is_none_or(|it| points_to(certificate, it))
        };
        !self.has_unknown_critical_extension && self.scope.as_ref().is_none_or(is_in_scope)
    }

    pub fn revoked_at(&self, certificate: &Certificate) -> Option<Timestamp> {
        self.revoked.get(certificate.serial_number()).copied()
    }
}

/// An issuer may split its list into parts. Each certificate then names the part that it belongs to.
fn points_to(certificate: &Certificate, part: &DistributionPointName) -> bool {
    use DistributionPointName::FullName;
    let points = certificate.extension::<CrlDistributionPoints>().map(|points| points.0);
    let whole = points.into_iter().flatten().filter(|point| point.reasons.is_none());
    whole.filter_map(|point| point.distribution_point).any(|named| match (&named, part) {
        (FullName(named), FullName(part)) => named.iter().any(|name| part.contains(name)),
        _ => named == *part,
    })
}
