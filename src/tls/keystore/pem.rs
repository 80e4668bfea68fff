//! PEM, read as loosely as Kafka reads it: a block may have lost its line breaks in a properties file.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::cipher::Cipher;
use super::key::StoredKey;
use super::{Fault, KeyEntry, Store};
use crate::config::Secret;

const BEGIN: &str = "-BEGIN";

pub(super) fn recognises(text: &str) -> bool {
    text.contains(BEGIN)
}

pub(super) fn read(text: &str) -> Result<Store, Fault> {
    // On a command line or in a variable, a line break often stays spelt out.
    let text = Secret::new(text.replace("\\n", "\n").replace("\\r", ""));
    let (mut keys, mut certificates) = (Vec::new(), Vec::new());
    for block in text.expose().split(BEGIN).skip(1) {
        let (label, rest) = block.split_once('-').ok_or(Fault::Damaged)?;
        let body = rest.split_once("-END").ok_or(Fault::Damaged)?.0.trim_matches('-');
        match label.split_whitespace().collect::<Vec<_>>().as_slice() {
            [.., "CERTIFICATE"] => certificates.push(first_value(&decode(body)?)?),
            ["OPENSSH", ..] => return Err(Fault::Unsupported("an SSH key".into())),
            [.., "PRIVATE", "KEY"] => keys.push(private_key(body)?),
            ["PKCS7"] => return Err(Fault::Unsupported("a PKCS#7 bundle".into())),
            _ => {}
        }
    }
    if keys.len() > 1 {
        return Err(Fault::Unsupported("more than one key in PEM form".into()));
    }
    let keys = keys.into_iter().map(|key| KeyEntry { key, chain: certificates.clone() }).collect();
    Ok(Store { keys, trusted: certificates })
}

fn decode(base64: &str) -> Result<Vec<u8>, Fault> {
    let compact = Secret::new(base64.split_whitespace().collect::<String>());
    BASE64_STANDARD.decode(compact.expose()).map_err(|_| Fault::Damaged)
}

/// OpenSSL's `TRUSTED CERTIFICATE` has further data after the certificate.
fn first_value(der: &[u8]) -> Result<Vec<u8>, Fault> {
    use x509_cert::der::{Reader, SliceReader};
    let value = SliceReader::new(der).and_then(|mut reader| reader.tlv_bytes());
    value.map(<[u8]>::to_vec).map_err(|_| Fault::Damaged)
}

fn private_key(body: &str) -> Result<StoredKey, Fault> {
    let Some((_, header)) = body.split_once("DEK-Info:") else {
        return decode(body).map(StoredKey::from_der);
    };
    let (name, rest) = header.split_once(',').ok_or(Fault::Damaged)?;
    let (cipher, iv_length) = match name.trim() {
        "AES-128-CBC" => (Cipher::Aes128, 16),
        "AES-192-CBC" => (Cipher::Aes192, 16),
        "AES-256-CBC" => (Cipher::Aes256, 16),
        "DES-CBC" => (Cipher::Des, 8),
        "DES-EDE3-CBC" => (Cipher::TripleDes, 8),
        _ => return Err(Fault::Unsupported("a cipher other than AES or DES".into())),
    };
    let (iv, data) = rest.split_at_checked(2 * iv_length).ok_or(Fault::Damaged)?;
    let iv = u128::from_str_radix(iv, 16).map_err(|_| Fault::Damaged)?.to_be_bytes();
    let iv = iv.into_iter().skip(size_of::<u128>() - iv_length).collect();
    Ok(StoredKey::Traditional { cipher, iv, data: decode(data)? })
}
