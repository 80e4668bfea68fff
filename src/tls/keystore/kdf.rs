//! The ways in which key stores turn a password into a key.

use std::cell::Cell;

use hmac::digest::block_api::EagerHash;
use hmac::{Hmac, KeyInit, Mac};
use md5::Md5;
use sha1::{Digest, Sha1};
use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::Fault;
use crate::config::Secret;

pub(crate) const MOST_ITERATIONS: u64 = 10_000_000;
/// A usual store derives three keys: for its checksum, its certificates and its private key.
const MOST_PER_FILE: u64 = 4 * MOST_ITERATIONS;

/// The iterations that one file has asked for so far.
#[derive(Default)]
pub(super) struct Budget(Cell<u64>);

/// A count within the limits.
#[derive(Clone, Copy)]
pub(super) struct Iterations(u32);

impl Budget {
    pub fn allow(&self, count: u64) -> Result<Iterations, Fault> {
        self.0.set(self.0.get().saturating_add(count));
        let allowed = count <= MOST_ITERATIONS && self.0.get() <= MOST_PER_FILE;
        let count = u32::try_from(count).ok().filter(|_| allowed);
        count.map(Iterations).ok_or(Fault::TooManyIterations)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Hash {
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

/// Calls a function that is generic over the hash.
macro_rules! with_hash {
    ($hash:expr, $function:ident($($argument:expr),*)) => {
        match $hash {
            Hash::Sha1 => $function::<Sha1>($($argument),*),
            Hash::Sha224 => $function::<Sha224>($($argument),*),
            Hash::Sha256 => $function::<Sha256>($($argument),*),
            Hash::Sha384 => $function::<Sha384>($($argument),*),
            Hash::Sha512 => $function::<Sha512>($($argument),*),
        }
    };
}

/// Stands for an empty password that has no terminator either, as it does in Java.
const ZERO_LENGTH: &str = "\0";

/// PKCS#12 has two forms of the empty password, and a file does not say which it uses.
pub(super) fn try_empty_forms<T>(
    password: &str,
    open: impl Fn(&str) -> Result<T, Fault>,
) -> Result<T, Fault> {
    match open(password) {
        Err(Fault::StorePassword | Fault::KeyPassword) if password.is_empty() => open(ZERO_LENGTH),
        outcome => outcome,
    }
}

/// A password with the salt and count that go with it.
#[derive(Clone, Copy)]
pub(super) struct Salted<'a> {
    pub password: &'a str,
    pub salt: &'a [u8],
    pub iterations: Iterations,
}

/// PKCS#12 derives unrelated bytes for each of these.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Key = 1,
    Iv = 2,
    Mac = 3,
}

impl Salted<'_> {
    pub fn pbkdf2(self, hash: Hash, length: usize) -> Secret<Vec<u8>> {
        use pbkdf2::pbkdf2_hmac;
        let Self { password, salt, iterations } = self;
        let mut key = vec![0; length];
        with_hash!(hash, pbkdf2_hmac(password.as_bytes(), salt, iterations.0, &mut key));
        Secret::new(key)
    }

    /// RFC 8018, section 5.1.
    pub fn pbkdf1<D: Digest>(self) -> Secret<Vec<u8>> {
        let first = D::new().chain_update(self.password).chain_update(self.salt).finalize();
        Secret::new((1..self.iterations.0).fold(first, |block, _| D::digest(block)).to_vec())
    }

    /// RFC 7292, appendix B.2.
    pub fn pkcs12<D: EagerHash>(self, purpose: Purpose, length: usize) -> Secret<Vec<u8>> {
        let size = D::block_size();
        let fill = |bytes: &[u8]| -> Vec<u8> {
            bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(size)).collect()
        };
        let password = match self.password {
            ZERO_LENGTH => utf16(""),
            password => utf16(&format!("{password}\0")),
        };
        let mut input =
            zeroize::Zeroizing::new([fill(self.salt), fill(password.expose())].concat());
        let mut key = Vec::new();
        while key.len() < length {
            let first = D::new().chain_update(vec![purpose as u8; size]).chain_update(&input);
            let block = (1..self.iterations.0).fold(first.finalize(), |block, _| D::digest(block));
            let addend = fill(&block);
            for chunk in input.chunks_mut(size) {
                let mut carry = true;
                for (byte, &add) in chunk.iter_mut().zip(&addend).rev() {
                    (*byte, carry) = byte.carrying_add(add, carry);
                }
            }
            key.extend_from_slice(&block);
        }
        key.truncate(length);
        Secret::new(key)
    }

    pub fn pkcs12_mac_matches(self, hash: Hash, content: &[u8], mac: &[u8]) -> bool {
        fn matches<D: EagerHash>(salted: Salted<'_>, content: &[u8], mac: &[u8]) -> bool {
            let key = salted.pkcs12::<D>(Purpose::Mac, <D as Digest>::output_size());
            Hmac::<D>::new_from_slice(key.expose())
                .is_ok_and(|hmac| hmac.chain_update(content).verify_slice(mac).is_ok())
        }
        with_hash!(hash, matches(self, content, mac))
    }

    /// Java's `PBEWithMD5AndTripleDES`: each half of the salt gives half of the key and IV.
    pub fn jceks(self) -> Secret<Vec<u8>> {
        let (left, right) = self.salt.split_at(self.salt.len() / 2);
        let mut left = left.to_vec();
        if left == right {
            left.reverse();
        }
        let half = |salt: Vec<u8>| {
            (0..self.iterations.0).fold(salt, |block, _| {
                Md5::new().chain_update(block).chain_update(self.password).finalize().to_vec()
            })
        };
        Secret::new([half(left), half(right.to_vec())].concat())
    }
}

/// OpenSSL's `EVP_BytesToKey`, with MD5 and one round.
pub(super) fn openssl(password: &str, salt: &[u8], length: usize) -> Secret<Vec<u8>> {
    let next = |last: &[u8]| {
        Md5::new().chain_update(last).chain_update(password).chain_update(salt).finalize()
    };
    let blocks = std::iter::successors(Some(next(&[])), |last| Some(next(last)));
    Secret::new(blocks.flatten().take(length).collect())
}

/// How JKS starts each digest, in its checksum and in the protection of a key.
pub(super) fn jks_digest(password: &str) -> Sha1 {
    Sha1::new_with_prefix(utf16(password).expose())
}

fn utf16(password: &str) -> Secret<Vec<u8>> {
    Secret::new(password.encode_utf16().flat_map(u16::to_be_bytes).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_limited_for_each_key_and_for_the_whole_file() {
        assert!(Budget::default().allow(MOST_ITERATIONS + 1).is_err());
        let budget = Budget::default();
        let allowed = (0..100).take_while(|_| budget.allow(MOST_ITERATIONS).is_ok()).count();
        assert_eq!(allowed, 4);
    }
}
