//! How we were told to connect.

use std::fmt;
use std::time::Duration;

use super::{Address, CertificateFacts, SettingsFault};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SecurityProtocol {
    pub tls: bool,
    pub sasl: bool,
}

impl fmt::Display for SecurityProtocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.sasl, self.tls) {
            (false, false) => "PLAINTEXT",
            (false, true) => "SSL",
            (true, false) => "SASL_PLAINTEXT",
            (true, true) => "SASL_SSL",
        })
    }
}

/// The settings as a diagnosis needs them, with no secret.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClientProfile {
    pub bootstrap: Vec<Address>,
    /// Pairs of an advertised address and the one dialled in its place.
    pub reroutes: Vec<(Address, Address)>,
    /// Its URL, without the login.
    pub proxy: Option<String>,
    pub protocol: SecurityProtocol,
    pub mechanism: Option<String>,
    /// The name that the login implies, without `User:`.
    pub user: Option<String>,
    /// The variable, flag or line that the password was taken from.
    pub password_place: Option<String>,
    /// The mechanism of a login that is configured, but that `security.protocol` does not use.
    pub unused_mechanism: Option<String>,
    /// Rights come from an IAM policy and not from ACLs.
    pub aws_iam: bool,
    /// Where the trusted certificates came from.
    pub trust: Option<String>,
    pub client_certificate: Option<CertificateFacts>,
    pub properties_file: Option<String>,
    /// How that file was read, unless it is a plain client file.
    pub file_reading: Option<String>,
    /// What that file wants before a key of Kafka's.
    pub key_prefix: Option<String>,
    /// The name in the config file.
    pub named_cluster: Option<String>,
    pub auto_offset_reset: Option<String>,
    pub timeout: Duration,
    pub warnings: Vec<SettingsFault>,
}

impl ClientProfile {
    /// The address that `--resolve` puts in place of this one.
    pub fn rerouted(&self, address: &Address) -> Option<&Address> {
        address.rerouted_by(&self.reroutes)
    }

    pub fn dialled<'a>(&'a self, address: &'a Address) -> &'a Address {
        self.rerouted(address).unwrap_or(address)
    }

    /// Whether a remote cluster advertises a loopback address.
    pub fn advertises_loopback(&self, advertised: &Address) -> bool {
        advertised.is_loopback()
            && self.rerouted(advertised).is_none()
            && !self.bootstrap.iter().any(Address::is_loopback)
    }
}
