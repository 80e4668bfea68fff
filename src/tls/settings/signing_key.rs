//! A private key that signs JSON Web Tokens (RFC 7518, section 3).

use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::sign::Signer;

use super::material::Material;
use crate::config::{Properties, Property, SettingsError};
use crate::tls::provider::crypto_provider;

#[derive(Clone, Debug)]
pub(crate) struct JwsKey {
    signer: Arc<dyn Signer>,
    /// `RS256` or `ES256`.
    pub algorithm: &'static str,
}

impl JwsKey {
    /// `key` is the name of `property`, and `passphrase` that of the property which opens it.
    pub fn read(
        properties: &Properties,
        (key, property): (&str, &Property),
        passphrase: &str,
        algorithm: &'static str,
    ) -> Result<Self, SettingsError> {
        let material = Material::open(properties, key, property, [passphrase; 2])?;
        let no_key =
            || material.error("it holds no private key", "Give the file that holds the key");
        let private = material.unlock(material.store.keys.first().ok_or_else(no_key)?)?;
        let provider = crypto_provider().ok_or_else(|| {
            material.error(
                "this CPU lacks instructions that signing needs",
                "Use the portable-tls build",
            )
        })?;
        let (scheme, kind) = match algorithm {
            "ES256" => (SignatureScheme::ECDSA_NISTP256_SHA256, "a P-256 key"),
            _ => (SignatureScheme::RSA_PKCS1_SHA256, "an RSA key of 2048 bits or more"),
        };
        let loaded =
            private.to_rustls().and_then(|der| provider.key_provider.load_private_key(der).ok());
        let signer = loaded.and_then(|key| key.choose_scheme(&[scheme])).ok_or_else(|| {
            let fix = "Set sasl.oauthbearer.assertion.algorithm to fit the key: RS256 or ES256";
            material.error(format!("it is not {kind}, which {algorithm} needs"), fix)
        })?;
        Ok(Self { signer: signer.into(), algorithm })
    }

    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        const NUMBER_BYTES: usize = 32;
        let signature = self.signer.sign(message).ok()?;
        if self.algorithm != "ES256" {
            return Some(signature);
        }
        // TLS writes the two numbers in DER, and a token has them at a fixed width.
        let numbers = crate::tls::ber::parse(&signature, |der| {
            der.collect_sequence_of(|it| it.read_bigint_bytes())
        })
        .ok()?;
        let fixed = |(bytes, _): (Vec<u8>, bool)| {
            let padded = [vec![0; NUMBER_BYTES], bytes].concat();
            padded.last_chunk::<NUMBER_BYTES>().copied()
        };
        Some(numbers.into_iter().filter_map(fixed).flatten().collect())
    }
}
