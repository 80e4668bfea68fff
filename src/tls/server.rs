//! The server's side of TLS, for `serve`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::keystore::{Opener, Passwords, Store};
use super::provider::crypto_provider;
use super::x509::Certificate;
use crate::config::{SettingsError, file, shown_path};

/// PEM files.
#[derive(Clone)]
pub(crate) struct ServerFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
    /// With this, every client must show a certificate that it issued.
    pub client_ca: Option<PathBuf>,
}

impl ServerFiles {
    pub fn paths(&self) -> Vec<PathBuf> {
        [&self.chain, &self.key].into_iter().chain(&self.client_ca).cloned().collect()
    }

    pub fn read(&self) -> Result<Arc<ServerConfig>, SettingsError> {
        let bad_key = |cause| {
            let fix = "Give --web-key the key of --web-cert's first certificate, in PEM and with no password: RSA of 2048 bits or more, P-256 or P-384";
            SettingsError::invalid(shown_path(&self.key), cause, fix)
        };
        let no_tls = || {
            SettingsError::invalid(
                "--web-cert",
                "this CPU lacks instructions that the TLS code needs",
                "Use the portable-tls build",
            )
        };
        let provider = crypto_provider().ok_or_else(no_tls)?;
        let chain = certificates(&self.chain, "--web-cert")?;
        let keys = open(&self.key, "--web-key")?.keys;
        let key = keys.first().and_then(|entry| opener().unlock(entry).ok()?.to_rustls());
        let key = key.ok_or_else(|| bad_key("it holds no key that opens without a password"))?;
        let signing_key = provider
            .key_provider
            .load_private_key(key.clone_key())
            .map_err(|_| bad_key("its kind of key cannot be used"))?;
        let unfit = |cause: &str| {
            SettingsError::invalid(
                shown_path(&self.chain),
                cause,
                "Issue a new certificate, with the server's name as a subjectAltName",
            )
        };
        let leaf = chain
            .first()
            .and_then(|der| Certificate::parse(der))
            .ok_or_else(|| unfit("its first certificate is damaged"))?;
        if !leaf.is_of(&*signing_key, &provider) {
            return Err(bad_key("it does not match the certificate"));
        } else if leaf.is_version_1() {
            return Err(unfit("the certificate is of X.509 version 1, which can hold no names"));
        } else if leaf.facts().not_after < jiff::Timestamp::now() {
            return Err(unfit(&format!("the certificate expired at {}", leaf.facts().not_after)));
        }
        let verifier = match &self.client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(path) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(
                    certificates(path, "--web-client-ca")?.into_iter().map(Into::into),
                );
                let verifier =
                    WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                        .build();
                verifier.map_err(|error| invalid(path, error.to_string(), "--web-client-ca"))?
            }
        };
        let builder = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|_| no_tls())?;
        let config = builder
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain.into_iter().map(Into::into).collect(), key);
        config.map(Arc::new).map_err(|error| invalid(&self.chain, error.to_string(), "--web-cert"))
    }
}

fn opener() -> Opener<'static> {
    Opener::new(Passwords { store: None, key: None })
}

fn open(path: &Path, flag: &str) -> Result<Store, SettingsError> {
    let bytes = file::read_limited(path).map_err(|cause| invalid(path, cause, flag))?;
    opener()
        .open(bytes.expose())
        .map_err(|_| invalid(path, "it is not PEM, or is damaged or half written", flag))
}

fn certificates(path: &Path, flag: &str) -> Result<Vec<Vec<u8>>, SettingsError> {
    Some(open(path, flag)?.trusted)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| invalid(path, "it holds no certificate", flag))
}

fn invalid(path: &Path, cause: impl Into<String>, flag: &str) -> SettingsError {
    SettingsError::invalid(
        shown_path(path),
        cause,
        format!("Give {flag} a PEM file that this user may read"),
    )
}
