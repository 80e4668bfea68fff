//! What a broker demands of a connection: TLS, a client certificate, a login.

use std::sync::Arc;
use std::time::Duration;

use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion};

use super::{Authority, Identity, Mechanism, Subject};

#[derive(Clone, Default)]
pub struct Listener {
    pub tls: Option<Arc<ServerConfig>>,
    /// With none, the listener takes no login.
    pub mechanisms: Vec<Mechanism>,
    /// How long a login lasts before the next request closes the connection.
    pub session_lifetime: Option<Duration>,
}

impl Listener {
    pub fn plaintext() -> Self {
        Self::default()
    }

    pub fn tls(tls: Tls) -> Self {
        Self { tls: Some(Arc::new(tls.into_config())), ..Self::default() }
    }

    pub fn sasl(mut self, mechanisms: impl IntoIterator<Item = Mechanism>) -> Self {
        self.mechanisms.extend(mechanisms);
        self
    }

    pub fn session_lifetime(mut self, lifetime: Duration) -> Self {
        self.session_lifetime = Some(lifetime);
        self
    }
}

pub struct Tls {
    identity: Identity,
    client_roots: Option<RootCertStore>,
    versions: Vec<&'static SupportedProtocolVersion>,
}

impl Tls {
    /// TLS 1.2 and 1.3, presenting this certificate.
    pub fn new(identity: Identity) -> Self {
        Self { identity, client_roots: None, versions: rustls::ALL_VERSIONS.to_vec() }
    }

    /// A broker on loopback, with a certificate from this authority.
    pub fn issued_by(authority: &Authority) -> Self {
        Self::new(authority.issue(Subject::loopback()))
    }

    /// The user is then the certificate's whole subject, such as `CN=probe`.
    pub fn requiring_clients_of(mut self, authority: &Authority) -> Self {
        self.client_roots.get_or_insert_with(RootCertStore::empty).add(authority.der()).unwrap();
        self
    }

    pub fn only(mut self, version: &'static SupportedProtocolVersion) -> Self {
        self.versions = vec![version];
        self
    }

    fn into_config(self) -> ServerConfig {
        let provider = Arc::new(rustls_graviola::default_provider());
        let clients = match self.client_roots {
            Some(roots) => {
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()
                    .unwrap()
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)
            .unwrap()
            .with_client_cert_verifier(clients)
            .with_single_cert(self.identity.chain(), self.identity.key())
            .unwrap()
    }
}
