//! A private key, before and after its password is applied.

use rustls::pki_types::PrivateKeyDer;
use yasna::{ASN1Result, BERMode, Tag};

use super::cipher::Cipher;
use super::kdf::{self, Budget};
use super::{Fault, pbe};
use crate::config::Secret;
use crate::tls::ber;

/// In DER: PKCS#8, PKCS#1 or SEC1.
#[derive(Clone, Debug)]
pub(crate) struct PrivateKey(Secret<Vec<u8>>);

impl PrivateKey {
    fn new(der: &[u8]) -> Option<Self> {
        let der = Secret::new(without_attributes(der).unwrap_or_else(|_| der.to_vec()));
        // A wrong password gives valid padding once in 256 times, so the content decides.
        let whole = ber::parse_as(BERMode::Der, der.expose(), |key| key.read_der()).is_ok();
        (whole && PrivateKeyDer::try_from(der.expose().as_slice()).is_ok()).then_some(Self(der))
    }

    pub fn to_rustls(&self) -> Option<PrivateKeyDer<'static>> {
        PrivateKeyDer::try_from(self.0.expose().clone()).ok()
    }
}

pub(super) enum StoredKey {
    Plain(Secret<Vec<u8>>),
    /// PKCS#8's `EncryptedPrivateKeyInfo`.
    Encrypted(Vec<u8>),
    /// OpenSSL's older PEM form, with a `DEK-Info` header.
    Traditional {
        cipher: Cipher,
        iv: Vec<u8>,
        data: Vec<u8>,
    },
}

impl StoredKey {
    pub fn from_der(der: Vec<u8>) -> Self {
        if pbe::Encrypted::parse(&der).is_ok() {
            Self::Encrypted(der)
        } else {
            Self::Plain(Secret::new(der))
        }
    }

    pub fn unlock(&self, password: &str, budget: &Budget) -> Result<PrivateKey, Fault> {
        let opened = |plain: Option<Secret<Vec<u8>>>| {
            plain.and_then(|der| PrivateKey::new(der.expose())).ok_or(Fault::KeyPassword)
        };
        match self {
            Self::Plain(der) => PrivateKey::new(der.expose()).ok_or(Fault::Damaged),
            Self::Encrypted(der) => opened(pbe::Encrypted::parse(der)?.decrypt(password, budget)?),
            Self::Traditional { cipher, iv, data } => {
                let salt = iv.get(..8).ok_or(Fault::Damaged)?;
                let key = kdf::openssl(password, salt, cipher.key_length());
                opened(cipher.decrypt(key.expose(), iv, data))
            }
        }
    }
}

pub(super) fn recognises(der: &[u8]) -> bool {
    pbe::Encrypted::parse(der).is_ok() || PrivateKey::new(der).is_some()
}

/// Windows adds attributes to a PKCS#8 key, which the TLS library refuses.
fn without_attributes(pkcs8: &[u8]) -> ASN1Result<Vec<u8>> {
    let (algorithm, key) = ber::parse(pkcs8, |info| {
        info.read_sequence(|info| {
            info.next().read_u8()?;
            let algorithm = info.next().read_der()?;
            let key = Secret::new(info.next().read_bytes()?);
            info.next().read_tagged_implicit(Tag::context(0), |attributes| {
                attributes.collect_set_of(|attribute| attribute.read_der())
            })?;
            Ok((algorithm, key))
        })
    })?;
    Ok(yasna::construct_der(|info| {
        info.write_sequence(|info| {
            info.next().write_u8(0);
            info.next().write_der(&algorithm);
            info.next().write_bytes(key.expose());
        });
    }))
}
