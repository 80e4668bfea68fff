//! Client certificates, each checked against its key before any connection is made.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::sign::SigningKey;

use super::material::Material;
use crate::config::properties::keys::{CLIENT_CHAIN, CLIENT_KEY};
use crate::config::{Properties, SettingsError};
use crate::model::SettingsFaultKind::TlsIncompatible;
use crate::model::{CertificateFacts, SettingsFault};
use crate::tls::keystore::{Der, PrivateKey};
use crate::tls::provider::crypto_provider;
use crate::tls::x509::Certificate;

const STORE: &str = "ssl.keystore.location";
const PASSWORDS: [&str; 2] = ["ssl.keystore.password", "ssl.key.password"];

#[derive(Clone, Debug)]
pub(crate) struct Identity {
    leaf: Certificate,
    issuers: Vec<Certificate>,
    key: PrivateKey,
    /// librdkafka shows its certificate whichever issuers the broker asks for; Java does not.
    pub always_shown: bool,
}

impl Identity {
    pub fn facts(&self) -> CertificateFacts {
        self.leaf.facts()
    }

    pub fn chain(&self) -> impl Iterator<Item = &Certificate> {
        [&self.leaf].into_iter().chain(&self.issuers)
    }

    pub fn signing_key(&self, provider: &CryptoProvider) -> Option<Arc<dyn SigningKey>> {
        provider.key_provider.load_private_key(self.key.to_rustls()?).ok()
    }

    fn is_a_pair(&self, provider: &CryptoProvider) -> bool {
        self.signing_key(provider).is_some_and(|key| self.leaf.is_of(&*key, provider))
    }
}

impl Certificate {
    /// Signs with the key and verifies with the certificate.
    pub(crate) fn is_of(&self, key: &dyn SigningKey, provider: &CryptoProvider) -> bool {
        const MESSAGE: &[u8] = b"does this key belong to this certificate?";
        let algorithms = provider.signature_verification_algorithms;
        let signature =
            key.choose_scheme(&algorithms.supported_schemes()).and_then(|it| it.sign(MESSAGE).ok());
        signature.is_some_and(|signature| self.has_signed(MESSAGE, &signature, algorithms.all))
    }
}

pub(super) fn read(
    properties: &Properties,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Vec<Identity>, SettingsError> {
    let (key, chain) = match (properties.latest(CLIENT_KEY), properties.latest(CLIENT_CHAIN)) {
        (None, None) => return Ok(Vec::new()),
        (Some(key), Some(chain)) => (key, chain),
        (Some((name, half)), None) | (None, Some((name, half))) => {
            let fix = if name.starts_with("ssl.keystore") {
                "Set both ssl.keystore.key and ssl.keystore.certificate.chain"
            } else {
                "Set both ssl.key.location and ssl.certificate.location"
            };
            let cause = "a key and its certificate go together, and only one is given";
            return Err(half.invalid(cause, fix));
        }
    };
    let open = |(name, property)| Material::open(properties, name, property, PASSWORDS);
    let keys = open(key)?;
    let separate_chain = (key.0 != chain.0).then(|| open(chain)?.certificates()).transpose()?;
    if keys.store.keys.is_empty() {
        let (cause, fix) = ("it holds no private key", "Give the file that holds the client's key");
        if key.0 != STORE {
            return Err(keys.error(cause, fix));
        }
        // Many working files name their trust store as the key store too.
        let cause = format!("{cause}, so no client certificate is shown");
        warnings.push(keys.error(cause, format!("{fix}, or remove this setting")).0);
    }
    let always_shown = !key.0.starts_with("ssl.keystore");
    let mut identities = Vec::new();
    let mut unusable = None;
    for entry in &keys.store.keys {
        let chain = separate_chain.as_ref().unwrap_or(&entry.chain);
        match identity(&keys, keys.unlock(entry)?, chain, always_shown) {
            Ok(identity) => identities.push(identity),
            Err(error) => unusable = unusable.or(Some(error)),
        }
    }
    match unusable {
        Some(error) if identities.is_empty() => return Err(error),
        other => warnings.extend(other.map(|error| error.0)),
    }
    Ok(identities)
}

fn identity(
    source: &Material<'_>,
    key: PrivateKey,
    chain: &[Der],
    always_shown: bool,
) -> Result<Identity, SettingsError> {
    let chain: Option<Vec<_>> = chain.iter().map(|der| Certificate::parse(der)).collect();
    let damaged = || source.error("the key's certificate is damaged", "Copy it again");
    let mut chain = chain.ok_or_else(damaged)?.into_iter();
    let leaf = chain.next().ok_or_else(|| {
        source.error("it holds a key but no certificate", "Add the key's certificate to it")
    })?;
    let subject = leaf.subject();
    if let Some(kind) = leaf.unsupported_key() {
        let cause =
            format!("the client certificate {subject} has {kind}, which lagprobe cannot use");
        let fix = "Issue one with an RSA key of 2048 bits or more, or a P-256 or P-384 key";
        return Err(SettingsError(SettingsFault::new(TlsIncompatible, source.place(), cause, fix)));
    }
    let identity = Identity { leaf, issuers: chain.collect(), key, always_shown };
    // With no provider, the first connection reports the CPU.
    if crypto_provider().is_some_and(|provider| !identity.is_a_pair(&provider)) {
        return Err(source.error(
            format!("the key does not match the certificate {subject}"),
            "Give the certificate that was issued for this key, ahead of any others",
        ));
    }
    Ok(identity)
}
