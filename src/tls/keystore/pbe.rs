//! Password-based encryption: the schemes of PKCS#5, PKCS#12 and Java's own stores.

use md5::Md5;
use sha1::{Digest, Sha1};
use yasna::models::ObjectIdentifier;
use yasna::{ASN1Result, BERReader};

use super::Fault;
use super::cipher::Cipher;
use super::kdf::{self, Budget, Hash, Purpose, Salted};
use crate::config::Secret;
use crate::tls::ber;

/// X.509's `AlgorithmIdentifier`.
pub(super) struct Algorithm {
    pub id: ObjectIdentifier,
    parameters: Vec<u8>,
}

impl Algorithm {
    pub fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        reader.read_sequence(|fields| {
            let id = fields.next().read_oid()?;
            let parameters = fields.read_optional(|any| any.read_der())?.unwrap_or_default();
            Ok(Self { id, parameters })
        })
    }

    pub fn arcs(&self) -> &[u64] {
        self.id.components()
    }

    pub fn unsupported(&self) -> Fault {
        Fault::Unsupported(format!("the algorithm {}", self.id))
    }
}

pub(super) struct Encrypted {
    pub algorithm: Algorithm,
    pub data: Vec<u8>,
}

/// `None` for a wrong password.
type Decrypted = Option<Secret<Vec<u8>>>;

impl Encrypted {
    /// From PKCS#8's `EncryptedPrivateKeyInfo`.
    pub fn parse(ber: &[u8]) -> ASN1Result<Self> {
        ber::parse(ber, |info| {
            info.read_sequence(|fields| {
                let algorithm = Algorithm::read(fields.next())?;
                Ok(Self { algorithm, data: fields.next().read_bytes()? })
            })
        })
    }

    pub fn decrypt(&self, password: &str, budget: &Budget) -> Result<Decrypted, Fault> {
        // Each of the older schemes derives the key, followed by an IV of eight bytes.
        type Derive = fn(Salted<'_>, Cipher) -> Secret<Vec<u8>>;
        let pkcs12: Derive = |salted, cipher| {
            let key = salted.pkcs12::<Sha1>(Purpose::Key, cipher.key_length());
            let iv = salted.pkcs12::<Sha1>(Purpose::Iv, 8);
            Secret::new([key.expose().as_slice(), iv.expose()].concat())
        };
        let (cipher, derive): (Cipher, Derive) = match self.algorithm.arcs() {
            [1, 2, 840, 113549, 1, 5, 13] => return self.pbes2(password, budget),
            [1, 3, 6, 1, 4, 1, 42, 2, 17, 1, 1] => return Ok(decrypt_jks(&self.data, password)),
            [1, 3, 6, 1, 4, 1, 42, 2, 19, 1] => (Cipher::TripleDes, |salted, _| salted.jceks()),
            [1, 2, 840, 113549, 1, 5, 3] => (Cipher::Des, |salted, _| salted.pbkdf1::<Md5>()),
            [1, 2, 840, 113549, 1, 12, 1, 3] => (Cipher::TripleDes, pkcs12),
            [1, 2, 840, 113549, 1, 12, 1, 5] => (Cipher::Rc2With128Bits, pkcs12),
            [1, 2, 840, 113549, 1, 12, 1, 6] => (Cipher::Rc2With40Bits, pkcs12),
            _ => return Err(self.algorithm.unsupported()),
        };
        let (salt, count) = ber::parse(&self.algorithm.parameters, |parameters| {
            parameters.read_sequence(|p| Ok((p.next().read_bytes()?, p.next().read_u64()?)))
        })?;
        let derived =
            derive(Salted { password, salt: &salt, iterations: budget.allow(count)? }, cipher);
        let (key, iv) =
            derived.expose().split_at_checked(cipher.key_length()).ok_or(Fault::Damaged)?;
        Ok(cipher.decrypt(key, iv, &self.data))
    }

    /// RFC 8018, section 6.2.
    fn pbes2(&self, password: &str, budget: &Budget) -> Result<Decrypted, Fault> {
        let (derivation, encryption) = ber::parse(&self.algorithm.parameters, |both| {
            both.read_sequence(|p| Ok((Algorithm::read(p.next())?, Algorithm::read(p.next())?)))
        })?;
        let cipher = match encryption.arcs() {
            [2, 16, 840, 1, 101, 3, 4, 1, 2] => Cipher::Aes128,
            [2, 16, 840, 1, 101, 3, 4, 1, 22] => Cipher::Aes192,
            [2, 16, 840, 1, 101, 3, 4, 1, 42] => Cipher::Aes256,
            [1, 2, 840, 113549, 3, 7] => Cipher::TripleDes,
            _ => return Err(encryption.unsupported()),
        };
        let iv = ber::parse(&encryption.parameters, |iv| iv.read_bytes())?;
        if derivation.arcs() != [1, 2, 840, 113549, 1, 5, 12] {
            return Err(derivation.unsupported());
        }
        let (salt, count, hmac) = ber::parse(&derivation.parameters, |parameters| {
            parameters.read_sequence(|p| {
                let (salt, count) = (p.next().read_bytes()?, p.next().read_u64()?);
                p.read_optional(|key_length| key_length.read_u64())?;
                Ok((salt, count, p.read_optional(Algorithm::read)?))
            })
        })?;
        let hash = hmac.map_or(Ok(Hash::Sha1), |hmac| match hmac.arcs() {
            [1, 2, 840, 113549, 2, 7] => Ok(Hash::Sha1),
            [1, 2, 840, 113549, 2, 8] => Ok(Hash::Sha224),
            [1, 2, 840, 113549, 2, 9] => Ok(Hash::Sha256),
            [1, 2, 840, 113549, 2, 10] => Ok(Hash::Sha384),
            [1, 2, 840, 113549, 2, 11] => Ok(Hash::Sha512),
            _ => Err(hmac.unsupported()),
        })?;
        let salted = Salted { password, salt: &salt, iterations: budget.allow(count)? };
        Ok(cipher.decrypt(salted.pbkdf2(hash, cipher.key_length()).expose(), &iv, &self.data))
    }
}

/// A JKS key is a salt, the key XORed with a chain of digests, and a digest of the key. Salt and digest have 20 bytes.
fn decrypt_jks(protected: &[u8], password: &str) -> Decrypted {
    let (salt, rest) = protected.split_first_chunk::<20>()?;
    let (masked, check) = rest.split_last_chunk::<20>()?;
    let keyed = kdf::jks_digest(password);
    let digest = |bytes: &[u8]| keyed.clone().chain_update(bytes).finalize();
    let mask = std::iter::successors(Some(digest(salt)), |last| Some(digest(last))).flatten();
    let key = Secret::new(masked.iter().zip(mask).map(|(a, b)| a ^ b).collect::<Vec<_>>());
    (digest(key.expose()).as_slice() == check).then_some(key)
}
