//! Java's own key store formats, JKS and JCEKS.
//!
//! The `jks` crate cannot check a password beyond ASCII, and does not read JCEKS.

use sha1::Digest;

use super::key::StoredKey;
use super::{Der, Fault, KeyEntry, Store, kdf};
use crate::config::fields::Fields;
use crate::config::fields::Width::{Long, Short};

const MAGICS: [[u8; 4]; 2] = [[0xfe, 0xed, 0xfe, 0xed], [0xce; 4]];
const DIGEST_LENGTH: usize = 20;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    MAGICS.iter().any(|magic| bytes.starts_with(magic))
}

/// With no password the checksum is not checked, as in Java.
pub(super) fn read(bytes: &[u8], password: Option<&str>) -> Result<Store, Fault> {
    let mut fields = Fields(bytes);
    let _magic_and_version = fields.take(8).ok_or(Fault::Damaged)?;
    let mut store = Store::default();
    for _ in 0..fields.number(Long).ok_or(Fault::Damaged)? {
        match entry(&mut fields).ok_or(Fault::Damaged)? {
            Entry::Key(entry) => {
                store.trusted.extend(entry.chain.first().cloned());
                store.keys.push(entry);
            }
            Entry::Trusted(certificate) => store.trusted.push(certificate),
            Entry::SecretKey => return Err(Fault::Unsupported("a secret-key entry".into())),
        }
    }
    let (content, _) = bytes.split_at(bytes.len() - fields.0.len());
    let checksum = fields.take(DIGEST_LENGTH).ok_or(Fault::Damaged)?;
    let opens = |password| {
        let digest =
            kdf::jks_digest(password).chain_update("Mighty Aphrodite").chain_update(content);
        digest.finalize().as_slice() == checksum
    };
    if password.is_none_or(opens) { Ok(store) } else { Err(Fault::StorePassword) }
}

enum Entry {
    Key(KeyEntry),
    Trusted(Der),
    /// A serialized Java object, whose end cannot be found without reading it.
    SecretKey,
}

fn entry(fields: &mut Fields) -> Option<Entry> {
    let (kind, _alias, _date) = (fields.number(Long)?, fields.bytes(Short)?, fields.take(8)?);
    match kind {
        1 => {
            let key = StoredKey::Encrypted(fields.bytes(Long)?.to_vec());
            let chain = (0..fields.number(Long)?).map(|_| certificate(fields));
            Some(Entry::Key(KeyEntry { key, chain: chain.collect::<Option<_>>()? }))
        }
        2 => certificate(fields).map(Entry::Trusted),
        3 => Some(Entry::SecretKey),
        _ => None,
    }
}

fn certificate(fields: &mut Fields) -> Option<Der> {
    let _type = fields.bytes(Short)?;
    fields.bytes(Long).map(<[u8]>::to_vec)
}
