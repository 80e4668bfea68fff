//! What connecting showed about a listener.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use jiff::Timestamp;

use super::{Address, ApiRanges, Endpoint, FailureId, Phase, listed};

/// One attempt to connect, as far as it got.
#[derive(Clone, Debug)]
pub(crate) struct ConnectionRecord {
    pub endpoint: Endpoint,
    /// The socket that was connected to, or the last one tried. Its IP address is unspecified if a proxy looks it up.
    pub socket: Option<SocketAddr>,
    /// Each phase that was begun, with the time it took.
    pub phases: Vec<(Phase, Duration)>,
    pub tls: Option<TlsFacts>,
    pub versions: Option<ApiRanges>,
    /// The mechanisms that the listener's SASL handshake named.
    pub mechanisms: Vec<String>,
    pub failure: Option<FailureId>,
}

impl ConnectionRecord {
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            socket: None,
            phases: vec![],
            tls: None,
            versions: None,
            mechanisms: vec![],
            failure: None,
        }
    }

    pub fn time_of(&self, phase: Phase) -> Option<Duration> {
        self.phases.iter().find(|(begun, _)| *begun == phase).map(|&(_, time)| time)
    }
}

/// What a TLS handshake showed, even one that failed.
#[derive(Clone, Debug, Default)]
pub(crate) struct TlsFacts {
    pub version: Option<String>,
    /// The broker's own certificate comes first.
    pub chain: Vec<CertificateFacts>,
    /// The issuers that the broker accepts, if it asked for a client certificate.
    pub client_certificate_request: Option<Vec<String>>,
    /// The one that we presented. None is presented from a key store unless it has one of those issuers.
    pub client_certificate: Option<CertificateFacts>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CertificateFacts {
    /// In RFC 2253 form, as Kafka makes a principal of it.
    pub subject: String,
    pub issuer: String,
    /// The DNS names and IP addresses among its subject alternative names.
    pub names: Vec<String>,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl fmt::Display for CertificateFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.subject)?;
        if !self.names.is_empty() {
            write!(f, " for {}", listed(&self.names))?;
        }
        write!(f, ", issued by {}, valid until {}", self.issuer, self.not_after)
    }
}

/// What a listener answered on fresh connections that carried no credentials.
#[derive(Clone, Debug)]
pub(crate) struct ListenerProbe {
    pub address: Address,
    /// `None` if it answered in plaintext.
    pub tls: Option<TlsFacts>,
    pub wants: ListenerWants,
}

impl ListenerProbe {
    pub fn mechanisms(&self) -> Option<&[String]> {
        match &self.wants {
            ListenerWants::Sasl(mechanisms) => Some(mechanisms),
            _ => None,
        }
    }
}

/// What a listener asks of a client once the transport is right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListenerWants {
    NoLogin,
    /// One of these mechanisms.
    Sasl(Vec<String>),
    /// Whether SASL follows cannot be seen without one.
    ClientCertificate,
    /// It is a controller's listener, and not for clients at all.
    Controllers,
    Unknown,
}
