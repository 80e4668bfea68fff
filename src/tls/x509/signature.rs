//! A certificate's key and signature: checking them, and saying why some cannot be checked.

use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::der::asn1::{AnyRef, UintRef};
use x509_cert::der::oid::db::{rfc5912 as oid, rfc8410};
use x509_cert::der::{Decode, EncodeValue, Reader, SliceReader};
use x509_cert::spki::{AlgorithmIdentifierOwned, ObjectIdentifier};

use super::Certificate;

pub(crate) type Algorithms<'a> = &'a [&'a dyn SignatureVerificationAlgorithm];

const RSA_BITS: std::ops::RangeInclusive<usize> = 2048..=8192;

impl Certificate {
    /// Whether its key made `signature`, under any of `algorithms`.
    pub fn has_signed(&self, message: &[u8], signature: &[u8], algorithms: Algorithms<'_>) -> bool {
        let key = &self.body().subject_public_key_info;
        let Some(bits) = key.subject_public_key.as_bytes() else { return false };
        let kind = content(&key.algorithm);
        algorithms
            .iter()
            .filter(|algorithm| *algorithm.public_key_alg_id() == kind)
            .any(|algorithm| algorithm.verify_signature(bits, message, signature).is_ok())
    }

    pub fn is_signed_by(&self, issuer: &Self, algorithms: Algorithms<'_>) -> bool {
        let verify = || {
            // The bytes as they came: encoding them again could change them.
            let whole = AnyRef::from_der(&self.der).ok()?;
            let signed = SliceReader::new(whole.value()).ok()?.tlv_bytes().ok()?;
            let signature = self.parsed.signature.as_bytes()?;
            let algorithms = fitting(&self.parsed.signature_algorithm, algorithms);
            Some(issuer.has_signed(signed, signature, &algorithms))
        };
        self.parsed.signature_algorithm == self.body().signature && verify() == Some(true)
    }

    /// Names the signature's algorithm, if it is none of `algorithms`.
    pub fn unsupported_signature(&self, algorithms: Algorithms<'_>) -> Option<String> {
        unsupported(&self.parsed.signature_algorithm, algorithms)
    }

    /// Describes the key, if it is not RSA of a usual size, P-256, P-384 or Ed25519.
    pub fn unsupported_key(&self) -> Option<String> {
        let key = &self.body().subject_public_key_info;
        let curve = key.algorithm.parameters.as_ref().and_then(|curve| curve.decode_as().ok());
        Some(match (key.algorithm.oid, curve) {
            (rfc8410::ID_ED_25519, _)
            | (oid::ID_EC_PUBLIC_KEY, Some(oid::SECP_256_R_1 | oid::SECP_384_R_1)) => return None,
            (oid::RSA_ENCRYPTION, _) => {
                let numbers = <[UintRef<'_>; 2]>::from_der(key.subject_public_key.raw_bytes());
                let bits = numbers.map_or(0, |[modulus, _]| modulus.as_bytes().len() * 8);
                if RSA_BITS.contains(&bits) {
                    return None;
                }
                format!("an RSA key of {bits} bits")
            }
            (oid::ID_EC_PUBLIC_KEY, Some(oid::SECP_521_R_1)) => "a P-521 key".into(),
            (oid::ID_EC_PUBLIC_KEY, _) => "a key on a curve other than P-256 or P-384".into(),
            (oid::ID_DSA, _) => "a DSA key".into(),
            (other, _) => format!("a key of the type {other}"),
        })
    }
}

/// Those of `all` that can check a signature of the `wanted` kind.
pub(super) fn fitting<'a>(
    wanted: &AlgorithmIdentifierOwned,
    all: Algorithms<'a>,
) -> Vec<&'a dyn SignatureVerificationAlgorithm> {
    let wanted = content(wanted);
    all.iter().copied().filter(|algorithm| *algorithm.signature_alg_id() == wanted).collect()
}

/// Names the `wanted` algorithm, if it is none of `all`.
pub(super) fn unsupported(
    wanted: &AlgorithmIdentifierOwned,
    all: Algorithms<'_>,
) -> Option<String> {
    fitting(wanted, all).is_empty().then(|| match wanted.oid {
        oid::SHA_1_WITH_RSA_ENCRYPTION | ECDSA_WITH_SHA_1 | oid::DSA_WITH_SHA_1 => "SHA-1".into(),
        oid::MD_5_WITH_RSA_ENCRYPTION => "MD5".into(),
        oid::DSA_WITH_SHA_256 => "DSA".into(),
        other => format!("the algorithm {other}"),
    })
}

const ECDSA_WITH_SHA_1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.4.1");

/// rustls identifies an algorithm by its encoding, less the outer tag and length.
fn content(algorithm: &AlgorithmIdentifierOwned) -> Vec<u8> {
    let mut bytes = Vec::new();
    algorithm.encode_value(&mut bytes).map_or_else(|_| Vec::new(), |()| bytes)
}
