//! TLS, through rustls on graviola.

mod fallback;
mod fault;
mod host_name;
mod recorder;
mod revocation;
mod verifier;

use std::sync::Arc;

pub(crate) use fault::cause_of;
use recorder::{Identities, Recorder};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use verifier::{Rules, Verifier};

use super::provider::crypto_provider;
use super::settings::{TlsSettings, TlsVersions, Trust};
use crate::model::{Cause, TlsFacts, TlsFault};

pub(crate) struct TlsClient {
    provider: Arc<CryptoProvider>,
    verifier: Arc<Verifier>,
    identities: Identities,
    versions: TlsVersions,
}

impl TlsClient {
    /// For brokers.
    pub fn new(settings: &TlsSettings) -> Result<Self, TlsFault> {
        Self::with_rules(settings, Rules::Java)
    }

    /// For token endpoints, AWS and webhooks. Only a trust store that the user named gets Java's leniency.
    pub fn for_web_service(settings: &TlsSettings) -> Result<Self, TlsFault> {
        let is_named = matches!(settings.trust, Trust::Store { .. });
        Self::with_rules(settings, if is_named { Rules::Java } else { Rules::Webpki })
    }

    fn with_rules(settings: &TlsSettings, rules: Rules) -> Result<Self, TlsFault> {
        let provider = crypto_provider().ok_or(TlsFault::CpuUnsupported)?;
        let algorithms = provider.signature_verification_algorithms;
        // The settings have already made sure that every key loads.
        let identities = settings.identities.iter().filter_map(|identity| {
            let chain = identity.chain().map(|it| it.der().to_vec().into()).collect();
            let key = CertifiedKey::new(chain, identity.signing_key(&provider)?);
            Some((identity.clone(), Arc::new(key)))
        });
        Ok(Self {
            verifier: Arc::new(Verifier::new(settings, rules, algorithms)?),
            identities: identities.collect(),
            versions: settings.versions,
            provider,
        })
    }

    /// Accepts any certificate and presents none, so credentials must never be sent over it.
    pub fn for_probing() -> Result<Self, TlsFault> {
        Self::new(&TlsSettings::trusting(Trust::Anyone))
    }

    /// Judges a chain with no handshake, trusting its last certificate.
    #[cfg(any(test, fuzzing))]
    pub fn judge(chain: &[rustls::pki_types::CertificateDer<'_>]) -> Option<Result<(), TlsFault>> {
        let ((leaf, issuers), root) = (chain.split_first()?, chain.last()?);
        let trust = Trust::Store { source: String::new(), certificates: vec![root.to_vec()] };
        let verifier = Self::new(&TlsSettings::trusting(trust)).ok()?.verifier;
        let name = ServerName::try_from("localhost").ok()?;
        Some(verifier.verify(leaf, issuers, &name, rustls::pki_types::UnixTime::now()))
    }

    /// For reqwest, which makes its own handshakes.
    pub fn config(&self) -> Result<ClientConfig, TlsFault> {
        self.config_with(&self.recorder())
    }

    /// For reqwest, which wants one even for plain HTTP. It trusts nobody, and needs no particular CPU.
    pub fn unused_config() -> Result<ClientConfig, TlsFault> {
        let builder =
            ClientConfig::builder_with_provider(rustls_graviola::default_provider().into());
        let builder =
            builder.with_safe_default_protocol_versions().map_err(|error| fault::of(&error))?;
        Ok(builder.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth())
    }

    fn recorder(&self) -> Arc<Recorder> {
        let (verifier, identities) = (self.verifier.clone(), self.identities.clone());
        Arc::new(Recorder { verifier, identities, facts: Default::default() })
    }

    fn config_with(&self, recorder: &Arc<Recorder>) -> Result<ClientConfig, TlsFault> {
        let versions: &[&SupportedProtocolVersion] = match self.versions {
            TlsVersions::Both => &[&TLS13, &TLS12],
            TlsVersions::Only12 => &[&TLS12],
            TlsVersions::Only13 => &[&TLS13],
        };
        Ok(ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(versions)
            .map_err(|error| fault::of(&error))?
            .dangerous()
            .with_custom_certificate_verifier(recorder.clone())
            .with_client_cert_resolver(recorder.clone()))
    }

    /// `facts` receives what the broker showed, whether or not the handshake succeeds.
    pub async fn handshake<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        tcp: S,
        host: &str,
        facts: &mut TlsFacts,
    ) -> Result<TlsStream<S>, Cause> {
        let recorder = self.recorder();
        let config = self.config_with(&recorder).map_err(Cause::Tls)?;
        let name = ServerName::try_from(host.to_owned()).map_err(|_| {
            Cause::Tls(TlsFault::Incompatible {
                reason: format!("`{host}` is not a name that a certificate can hold"),
            })
        })?;
        let outcome = TlsConnector::from(Arc::new(config)).connect(name, tcp).await;
        *facts = recorder.facts.lock().clone();
        let stream = outcome.map_err(|error| {
            let refused = fault::of_refused_hello(&error, self.versions);
            let refused = refused.filter(|_| facts.chain.is_empty());
            refused.map_or_else(|| cause_of(&error), Cause::Tls)
        })?;
        let version = stream.get_ref().1.protocol_version().and_then(|version| version.as_str());
        facts.version = version.map(|version| version.replace("TLSv1_", "TLS 1."));
        Ok(stream)
    }
}
