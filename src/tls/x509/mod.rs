//! What a certificate says about itself, for any version of X.509.

mod crl;
mod name;
mod signature;

use std::net::IpAddr;

pub(crate) use crl::Crl;
use jiff::Timestamp;
pub(crate) use name::distinguished_name;
pub(crate) use signature::Algorithms;
use x509_cert::certificate::{CertificateInner, Raw, TbsCertificateInner, Version};
use x509_cert::der::Decode;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, KeyUsage, SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::time::Time;

use crate::model::CertificateFacts;

#[derive(Clone, Debug)]
pub(crate) struct Certificate {
    der: Vec<u8>,
    /// `Raw` lets through the overlong serial numbers that some private authorities issue.
    parsed: CertificateInner<Raw>,
}

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Self> {
        Some(Self { parsed: CertificateInner::from_der(der).ok()?, der: der.to_vec() })
    }

    pub fn der(&self) -> &[u8] {
        &self.der
    }

    fn body(&self) -> &TbsCertificateInner<Raw> {
        &self.parsed.tbs_certificate
    }

    pub fn facts(&self) -> CertificateFacts {
        let addresses = self.ip_addresses().into_iter().map(|address| address.to_string());
        CertificateFacts {
            subject: self.subject(),
            issuer: self.issuer(),
            names: self.dns_names().into_iter().chain(addresses).collect(),
            not_before: timestamp(self.body().validity.not_before),
            not_after: timestamp(self.body().validity.not_after),
        }
    }

    pub fn serial_number(&self) -> &[u8] {
        self.body().serial_number.as_bytes()
    }

    pub fn subject(&self) -> String {
        name::as_in_java(&self.body().subject)
    }

    pub fn issuer(&self) -> String {
        name::as_in_java(&self.body().issuer)
    }

    /// The most specific one.
    pub fn common_name(&self) -> Option<String> {
        name::common_name(&self.body().subject)
    }

    pub fn dns_names(&self) -> Vec<String> {
        let names = self.alternative_names().filter_map(|name| match name {
            GeneralName::DnsName(name) => Some(name.to_string()),
            _ => None,
        });
        names.collect()
    }

    pub fn ip_addresses(&self) -> Vec<IpAddr> {
        let addresses = self.alternative_names().filter_map(|name| {
            let GeneralName::IpAddress(octets) = name else { return None };
            let v4 = <[u8; 4]>::try_from(octets.as_bytes()).map(IpAddr::from);
            v4.or_else(|_| <[u8; 16]>::try_from(octets.as_bytes()).map(IpAddr::from)).ok()
        });
        addresses.collect()
    }

    fn alternative_names(&self) -> impl Iterator<Item = GeneralName> {
        self.extension::<SubjectAltName>().into_iter().flat_map(|names| names.0)
    }

    pub fn is_version_1(&self) -> bool {
        self.body().version == Version::V1
    }

    pub fn is_ca(&self) -> bool {
        self.extension::<BasicConstraints>().is_some_and(|constraints| constraints.ca)
    }

    pub fn may_sign_certificates(&self) -> bool {
        self.is_ca() && self.permits(KeyUsage::key_cert_sign)
    }

    /// An extension that is absent permits everything, and one that cannot be read, nothing.
    pub fn permits<T: AssociatedOid + for<'a> Decode<'a>>(
        &self,
        test: impl Fn(&T) -> bool,
    ) -> bool {
        self.body().get::<T>().is_ok_and(|found| found.is_none_or(|(_critical, it)| test(&it)))
    }

    pub fn extension<T: AssociatedOid + for<'a> Decode<'a>>(&self) -> Option<T> {
        self.body().get().ok()?.map(|(_critical, extension)| extension)
    }

    pub fn extensions(&self) -> &[Extension] {
        self.body().extensions.as_deref().unwrap_or_default()
    }

    pub fn has_issuer_named_like(&self, issuer: &Self) -> bool {
        self.body().issuer == issuer.body().subject
    }

    /// Whether its issuer's name, key identifier and serial number, where given, are those of `issuer`.
    pub fn points_to(&self, issuer: &Self) -> bool {
        self.has_issuer_named_like(issuer)
            && self.permits(|authority: &AuthorityKeyIdentifier| {
                let (id, serial) =
                    (&authority.key_identifier, &authority.authority_cert_serial_number);
                let same_serial =
                    serial.as_ref().is_none_or(|it| it.as_bytes() == issuer.serial_number());
                let same_id = id.as_ref().is_none_or(|id| {
                    issuer.permits(|subject: &SubjectKeyIdentifier| subject.0 == *id)
                });
                same_id && (same_serial || issuer.is_version_1())
            })
    }

    /// Itself, then each issuer in turn. It has no end if the `candidates` issued one another.
    pub fn chain_among<'a>(&'a self, candidates: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        std::iter::successors(Some(self), |last| {
            let issuer = candidates.iter().find(|issuer| last.points_to(issuer));
            issuer.filter(|_| !last.points_to(last))
        })
    }

    /// A renewed or cross-signed certificate is still the same authority.
    pub fn has_subject_and_key_of(&self, other: &Self) -> bool {
        let (this, other) = (self.body(), other.body());
        this.subject == other.subject
            && this.subject_public_key_info == other.subject_public_key_info
    }
}

fn timestamp(time: Time) -> Timestamp {
    Timestamp::try_from(time.to_system_time()).unwrap_or(Timestamp::MAX)
}
