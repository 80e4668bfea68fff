//! Keys and certificates from a file of any usual format, recognised by its content.

mod cipher;
mod jks;
mod kdf;
mod key;
mod pbe;
mod pem;
mod pkcs12;

use base64::prelude::{BASE64_STANDARD, Engine};
pub(crate) use kdf::MOST_ITERATIONS;
pub(crate) use key::PrivateKey;

use super::x509::Certificate;
use crate::config::file;

pub(crate) type Der = Vec<u8>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// JCEKS too, which differs only in how a key is protected.
    Jks,
    Pkcs12,
    Pem,
    /// One bare certificate or key.
    Der,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if jks::recognises(bytes) {
            Some(Self::Jks)
        } else if pkcs12::recognises(bytes) {
            Some(Self::Pkcs12)
        } else if pem::recognises(file::decode(bytes).expose()) {
            Some(Self::Pem)
        } else {
            (Certificate::parse(bytes).is_some() || key::recognises(bytes)).then_some(Self::Der)
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Passwords<'a> {
    pub store: Option<&'a str>,
    /// Where it differs from the store's.
    pub key: Option<&'a str>,
}

/// A store's content. Keys stay locked, since a trust store's are never needed.
#[derive(Default)]
pub(crate) struct Store {
    pub keys: Vec<KeyEntry>,
    /// The certificates to trust when this is used as a trust store.
    pub trusted: Vec<Der>,
}

pub(crate) struct KeyEntry {
    key: key::StoredKey,
    /// The key's own certificate comes first.
    pub chain: Vec<Der>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The store's password is wrong or missing.
    StorePassword,
    KeyPassword,
    Damaged,
    /// A noun phrase for what the file holds or uses.
    Unsupported(String),
    TooManyIterations,
    /// With a guess at what the file is instead.
    Unrecognised(&'static str),
}

impl From<yasna::ASN1Error> for Fault {
    fn from(_: yasna::ASN1Error) -> Self {
        Self::Damaged
    }
}

/// Opens one file, within one budget of key-derivation iterations.
pub(crate) struct Opener<'a> {
    pub passwords: Passwords<'a>,
    budget: kdf::Budget,
}

impl<'a> Opener<'a> {
    pub fn new(passwords: Passwords<'a>) -> Self {
        Self { passwords, budget: kdf::Budget::default() }
    }

    pub fn open(&self, bytes: &[u8]) -> Result<Store, Fault> {
        match Format::of(bytes).ok_or_else(|| Fault::Unrecognised(guess(bytes)))? {
            Format::Jks => jks::read(bytes, self.passwords.store),
            Format::Pkcs12 => pkcs12::read(bytes, self.passwords.store, &self.budget),
            Format::Pem => pem::read(file::decode(bytes).expose()),
            Format::Der if key::recognises(bytes) => {
                let entry =
                    KeyEntry { key: key::StoredKey::from_der(bytes.to_vec()), chain: vec![] };
                Ok(Store { keys: vec![entry], trusted: vec![] })
            }
            Format::Der => Ok(Store { keys: vec![], trusted: vec![bytes.to_vec()] }),
        }
    }

    pub fn unlock(&self, entry: &KeyEntry) -> Result<PrivateKey, Fault> {
        let password = self.passwords.key.or(self.passwords.store).unwrap_or_default();
        kdf::try_empty_forms(password, |password| entry.key.unlock(password, &self.budget))
    }
}

fn guess(bytes: &[u8]) -> &'static str {
    let compact: Vec<u8> = bytes.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect();
    if compact.is_empty() {
        "it is empty"
    } else if BASE64_STANDARD.decode(compact).is_ok_and(|inner| Format::of(&inner).is_some()) {
        "it is still encoded in base64"
    } else if bytes.windows(3).take(8).any(|three| three == "\u{fffd}".as_bytes()) {
        "it was damaged by being copied as text"
    } else {
        "it is not JKS, PKCS#12, PEM or DER"
    }
}
