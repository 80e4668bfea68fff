//! From rustls's errors to ours.

use std::io;
use std::sync::Arc;

use rustls::InvalidMessage::{InvalidContentType, UnknownProtocolVersion};
use rustls::{AlertDescription, CertificateError, Error, OtherError};

use crate::model::{Cause, TlsFault};
use crate::tls::settings::TlsVersions;

/// Carries our own verdict through rustls.
pub(super) fn to_rustls(fault: TlsFault) -> Error {
    CertificateError::Other(OtherError(Arc::new(fault))).into()
}

fn inner(error: &io::Error) -> Option<&Error> {
    error.get_ref()?.downcast_ref()
}

/// The cause of an error on a connection, with or without TLS.
pub(crate) fn cause_of(error: &io::Error) -> Cause {
    use io::ErrorKind::{
        BrokenPipe, ConnectionAborted, ConnectionRefused, ConnectionReset, TimedOut, UnexpectedEof,
    };
    match (inner(error), error.kind()) {
        (Some(Error::InvalidMessage(InvalidContentType | UnknownProtocolVersion)), _) => {
            Cause::malformed("it is not TLS")
        }
        (Some(other), _) => Cause::Tls(of(other)),
        (None, ConnectionRefused) => Cause::Refused,
        (None, UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe) => Cause::Closed,
        (None, TimedOut) => Cause::TimedOut,
        (None, _) => Cause::Io { detail: error.to_string() },
    }
}

/// An alert that comes before the broker's certificate is about our offer, not our certificate.
pub(super) fn of_refused_hello(error: &io::Error, versions: TlsVersions) -> Option<TlsFault> {
    let Error::AlertReceived(alert) = inner(error)? else { return None };
    let offered = match versions {
        TlsVersions::Both => "TLS 1.2 or 1.3",
        TlsVersions::Only12 => "TLS 1.2, the only version that the settings enable",
        TlsVersions::Only13 => "TLS 1.3, the only version that the settings enable",
    };
    let reason = match alert {
        AlertDescription::ProtocolVersion => format!("the broker does not speak {offered}"),
        AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity => format!(
            "the broker refused the TLS hello for {offered} (alert {alert:?}): it has no usable \
             key, a P-521 or DSA key, or no ECDHE cipher with AES-GCM or ChaCha20"
        ),
        _ => return None,
    };
    Some(TlsFault::Incompatible { reason })
}

pub(super) fn of(error: &Error) -> TlsFault {
    match error {
        Error::AlertReceived(alert) => TlsFault::Alert { name: format!("{alert:?}") },
        Error::InvalidCertificate(error) => of_certificate(error),
        other => TlsFault::Incompatible { reason: other.to_string() },
    }
}

fn of_certificate(error: &CertificateError) -> TlsFault {
    use CertificateError as C;
    let unverifiable = |why: &dyn std::fmt::Display| TlsFault::Incompatible {
        reason: format!("the certificate cannot be verified: {why}"),
    };
    match error {
        C::NotValidForName | C::NotValidForNameContext { .. } => TlsFault::NameMismatch,
        C::Expired | C::ExpiredContext { .. } | C::NotValidYet | C::NotValidYetContext { .. } => {
            TlsFault::OutsideValidity
        }
        C::UnknownIssuer => TlsFault::untrusted("its issuer is not among the trusted ones"),
        C::BadSignature => TlsFault::untrusted("its signature does not match its issuer's key"),
        C::InvalidPurpose | C::InvalidPurposeContext { .. } => {
            TlsFault::unfit("the extended key usage in its chain leaves out serverAuth")
        }
        C::Other(OtherError(other)) => {
            match (other.downcast_ref::<TlsFault>(), other.downcast_ref()) {
                (Some(fault), _) => fault.clone(),
                (_, Some(webpki::Error::NameConstraintViolation)) => {
                    TlsFault::unfit("its issuer's name constraints do not allow its names")
                }
                _ => unverifiable(other),
            }
        }
        other => unverifiable(other),
    }
}
