//! Kerberos's four AES encryption types: with SHA-1 (RFC 3962) and with SHA-2 (RFC 8009).

use aes::cipher::{BlockCipherEncrypt, InnerIvInit, KeyInit};
use aes::{Aes128, Aes256, Block};
use cts::{CbcCs3, Decrypt, Encrypt};
use ctutils::CtEq;
use sha1::Sha1;
use sha2::{Sha256, Sha384};

use super::principal::KerberosKey;
use crate::auth::crypto::hmac;
use crate::config::Secret;

/// In MIT's order of preference.
pub(super) const ENCRYPTION_TYPES: [i64; 4] = [18, 17, 20, 19];
const ZERO_IV: [u8; 16] = [0; 16];

/// What a key is being used for, so that no message can pass for another (RFC 4120, section 7.5.1).
#[derive(Clone, Copy, Debug)]
pub(super) enum Usage {
    Timestamp = 1,
    LoginReply = 3,
    RequestChecksum = 6,
    RequestAuthenticator = 7,
    ServiceTicketReply = 8,
    BrokerAuthenticator = 11,
    BrokerReply = 12,
    WrappedByBroker = 22,
    WrappedByClient = 24,
}

/// Each usage has three keys of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Derived {
    Checksum = 0x99,
    Encryption = 0xaa,
    Integrity = 0x55,
}

type Hmac = fn(&[u8], &[u8]) -> Secret<Vec<u8>>;

#[derive(Clone)]
pub(super) struct Cipher {
    pub encryption_type: i64,
    pub checksum_type: i64,
    pub checksum_length: usize,
    hmac: Hmac,
    key: Secret<Vec<u8>>,
}

impl Cipher {
    /// `None` unless the key's type is supported and its length fits.
    pub fn new(key: &KerberosKey) -> Option<Self> {
        let KerberosKey { encryption_type, bytes } = key.clone();
        let kind = (encryption_type, bytes.expose().len());
        let (hmac, checksum_type, checksum_length): (Hmac, _, _) = match kind {
            (17, 16) => (hmac::<Sha1>, 15, 12),
            (18, 32) => (hmac::<Sha1>, 16, 12),
            (19, 16) => (hmac::<Sha256>, 19, 16),
            (20, 32) => (hmac::<Sha384>, 20, 24),
            _ => return None,
        };
        Some(Self { encryption_type, checksum_type, checksum_length, hmac, key: bytes })
    }

    /// The `confounder` must be random: it does the work of an IV.
    pub fn encrypt(&self, usage: Usage, confounder: [u8; 16], message: &[u8]) -> Vec<u8> {
        let plain = [&confounder, message].concat();
        let mut sealed = plain.clone();
        self.aes(usage).encrypt(&mut sealed);
        let tag = self.tag(usage, &plain, &sealed);
        [sealed, tag].concat()
    }

    /// `None` if it was not encrypted with this key for this usage.
    pub fn decrypt(&self, usage: Usage, bytes: &[u8]) -> Option<Vec<u8>> {
        let (sealed, tag) =
            bytes.split_at_checked(bytes.len().checked_sub(self.checksum_length)?)?;
        let mut plain = sealed.to_vec();
        self.aes(usage).decrypt(&mut plain)?;
        let is_valid = self.tag(usage, &plain, sealed).as_slice().ct_eq(tag).to_bool();
        is_valid.then(|| plain.split_off(ZERO_IV.len()))
    }

    pub fn checksum(&self, usage: Usage, data: &[u8]) -> Vec<u8> {
        self.mac(self.derive(usage, Derived::Checksum).expose(), data, self.checksum_length)
    }

    pub fn verifies(&self, usage: Usage, data: &[u8], checksum: &[u8]) -> bool {
        self.checksum(usage, data).as_slice().ct_eq(checksum).to_bool()
    }

    fn uses_sha1(&self) -> bool {
        matches!(self.encryption_type, 17 | 18)
    }

    fn tag(&self, usage: Usage, plain: &[u8], sealed: &[u8]) -> Vec<u8> {
        let covered = if self.uses_sha1() { plain } else { &[&ZERO_IV, sealed].concat() };
        self.mac(self.derive(usage, Derived::Integrity).expose(), covered, self.checksum_length)
    }

    fn aes(&self, usage: Usage) -> Aes {
        Aes::new(self.derive(usage, Derived::Encryption).expose())
    }

    fn derive(&self, usage: Usage, derived: Derived) -> Secret<Vec<u8>> {
        let label = [0, 0, 0, usage as u8, derived as u8];
        let key = self.key.expose();
        if self.uses_sha1() {
            let (aes, mut block) = (Aes::new(key), fold(label).into());
            let blocks = std::iter::repeat_with(|| *aes.encrypt_block(&mut block));
            return Secret::new(blocks.flatten().take(key.len()).collect());
        }
        let length = if derived == Derived::Encryption { key.len() } else { self.checksum_length };
        let bits = u32::try_from(length * 8).unwrap_or(u32::MAX).to_be_bytes();
        let input = [&1_u32.to_be_bytes()[..], &label, &[0], &bits].concat();
        Secret::new(self.mac(key, &input, length))
    }

    fn mac(&self, key: &[u8], data: &[u8], length: usize) -> Vec<u8> {
        (self.hmac)(key, data).expose().iter().copied().take(length).collect()
    }
}

/// RFC 3961's n-fold from 40 bits to 128: copies, each rotated 13 bits further, summed with end-around carry.
fn fold(label: [u8; 5]) -> [u8; 16] {
    let bits = label.iter().fold(0_u128, |bits, &byte| bits << 8 | u128::from(byte));
    let copy =
        |index: u32| ((bits << 40 | bits) >> (13 * index % 40)).to_be_bytes().into_iter().skip(11);
    let copies: Vec<u8> = (0..16).flat_map(copy).collect();
    let sum = copies.as_chunks().0.iter().fold(0_u128, |sum, &chunk| {
        let (sum, carry) = sum.overflowing_add(u128::from_be_bytes(chunk));
        sum + u128::from(carry)
    });
    sum.to_be_bytes()
}

enum Aes {
    Short(Box<Aes128>),
    Long(Box<Aes256>),
}

#[expect(
    clippy::expect_used,
    reason = "`Cipher` has checked the key, and adds a block to each message"
)]
impl Aes {
    fn new(key: &[u8]) -> Self {
        match Aes128::new_from_slice(key) {
            Ok(aes) => Self::Short(aes.into()),
            Err(_) => Self::Long(Aes256::new_from_slice(key).expect("32 bytes").into()),
        }
    }

    fn encrypt_block<'a>(&self, block: &'a mut Block) -> &'a Block {
        match self {
            Self::Short(aes) => aes.encrypt_block(block),
            Self::Long(aes) => aes.encrypt_block(block),
        }
        block
    }

    fn encrypt(self, bytes: &mut [u8]) {
        let outcome = match self {
            Self::Short(aes) => CbcCs3::inner_iv_init(*aes, &ZERO_IV.into()).encrypt(bytes),
            Self::Long(aes) => CbcCs3::inner_iv_init(*aes, &ZERO_IV.into()).encrypt(bytes),
        };
        outcome.expect("at least one block");
    }

    /// `None` for less than one block.
    fn decrypt(self, bytes: &mut [u8]) -> Option<()> {
        match self {
            Self::Short(aes) => CbcCs3::inner_iv_init(*aes, &ZERO_IV.into()).decrypt(bytes).ok(),
            Self::Long(aes) => CbcCs3::inner_iv_init(*aes, &ZERO_IV.into()).decrypt(bytes).ok(),
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    pub fn key(encryption_type: i64, length: usize) -> KerberosKey {
        KerberosKey { encryption_type, bytes: Secret::new(vec![7; length]) }
    }

    #[test]
    fn refuses_a_key_of_the_wrong_type_or_length() {
        for key in [key(23, 16), key(18, 16), key(17, 0), key(-1, 16)] {
            assert!(Cipher::new(&key).is_none());
        }
    }

    /// Made with `krb5_c_encrypt` and `krb5_c_make_checksum` of MIT Kerberos 1.20.1.
    #[test]
    fn agrees_with_mit_kerberos() {
        for (key, whole_blocks, ragged, checksum) in [
            (
                key(17, 16),
                "ioGHg6/vcIC1KlSDTdIAL4kq/bx2kVxWV2YDvnjuxLJboN4K0jkZhlbt/LA=",
                "25Qk2zh6z5tfgiHQ2yqm9uWOVkHF+PT7q9Y5ON7nO+cG",
                "0E6jcZsgGj3mzOnv",
            ),
            (
                key(18, 32),
                "vghtnERav7/Canh8Y/5rbnk7oW5aYBdwulM1vwPEwBC1+cCPeOQegbPv/PQ=",
                "PaKB8WnORE6uQdu26ul2+69WvQc14U8/pVoqgTlTsd0R",
                "CmBhC3QYboQ0NVUw",
            ),
            (
                key(19, 16),
                "HFx8Cwa29LQEsnySJWs2ZC/GmE3y5FOaISX4As9Ra0HUwnAKDLRZHUx5vTBl4OWd",
                "LUpzoI3qBrWUcZ4cgEw8TTbO4Htpj+Uwi6RbBtDJSUZ2iHATbg==",
                "6lQSXiKcIEPuSzhc9KuA0w==",
            ),
            (
                key(20, 32),
                "x9dYh71TjLNnZsuKTfZj9OvU04+kbUbSPTW41ApTk90oTg2e6iPZEYCWPdMjtzdR6wmN3X1PdOA=",
                "Z0IzvygG2+yzxbNKsW/9hFfhG9gIcCPogsIUtPQ13WTzAzEvBcxlua+JUjZ0",
                "K/nM6W2netWX8fbzIrDeABTGI73Y+cQk",
            ),
        ] {
            let cipher = Cipher::new(&key).unwrap();
            let decrypt =
                |text| cipher.decrypt(Usage::LoginReply, &BASE64.decode(text).unwrap()).unwrap();
            assert_eq!(decrypt(whole_blocks), b"sixteen bytes ok");
            assert_eq!(decrypt(ragged), b"five!");
            assert_eq!(BASE64.encode(cipher.checksum(Usage::RequestChecksum, b"five!")), checksum);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_kerbcore(
            (encryption_type, length) in prop::sample::select(&[(17, 16), (18, 32), (19, 16), (20, 32)]),
            key in any::<[u8; 32]>(),
            usage in prop::sample::select(&[
                Usage::Timestamp, Usage::LoginReply, Usage::RequestChecksum, Usage::RequestAuthenticator,
                Usage::ServiceTicketReply, Usage::BrokerAuthenticator, Usage::BrokerReply, Usage::WrappedByBroker,
                Usage::WrappedByClient,
            ]),
            confounder in any::<[u8; 16]>(),
            // No Kerberos message is empty. That would make a single block, which the cts crate encrypts twice.
            message in prop::collection::vec(any::<u8>(), 1..100),
        ) {
            let bytes = key[..length].to_vec();
            let theirs = kerbcore::keys::KerberosKey::from_i32(encryption_type, bytes.clone()).unwrap();
            let key = KerberosKey { encryption_type: encryption_type.into(), bytes: Secret::new(bytes) };
            let ours = Cipher::new(&key).unwrap();
            let sealed = theirs.encrypt_with_confounder(usage as u32, &confounder, &message);
            prop_assert_eq!(&ours.encrypt(usage, confounder, &message), &sealed);
            prop_assert_eq!(ours.checksum(usage, &message), theirs.checksum(usage as u32, &message));
            prop_assert_eq!(ours.decrypt(usage, &sealed), Some(message));
        }
    }

    #[test]
    fn decrypts_only_what_it_encrypted_for_that_usage() {
        for cipher in [key(17, 16), key(20, 32)].iter().filter_map(Cipher::new) {
            for message in (0..50).map(|length| vec![1; length]) {
                let sealed = cipher.encrypt(Usage::Timestamp, [2; 16], &message);
                assert_eq!(cipher.decrypt(Usage::LoginReply, &sealed), None);
                assert_eq!(cipher.decrypt(Usage::Timestamp, &message), None);
                assert_eq!(cipher.decrypt(Usage::Timestamp, &sealed), Some(message));
            }
        }
    }
}
