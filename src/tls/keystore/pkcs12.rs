//! PKCS#12 (RFC 7292).
//!
//! The `p12-keystore` crate takes one password for everything and only DER, whereas Java's stores
//! may give a key its own password and Bouncy Castle's are in BER.

use yasna::models::ObjectIdentifier;
use yasna::{ASN1Result, BERReader, Tag};

use super::kdf::{Budget, Hash, Salted, try_empty_forms};
use super::key::StoredKey;
use super::pbe::{Algorithm, Encrypted};
use super::{Der, Fault, KeyEntry, Store};
use crate::tls::ber;
use crate::tls::x509::Certificate;

const LONGEST_CHAIN: usize = 10;
/// Each key is matched against every certificate.
const MOST_KEYS: usize = 100;

const DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 1];
const ENCRYPTED_DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 6];
const LOCAL_KEY_ID: &[u64] = &[1, 2, 840, 113549, 1, 9, 21];
const TRUSTED_BY_JAVA: &[u64] = &[2, 16, 840, 1, 113894, 746875, 1, 1];

/// A sequence that starts with version 3. It needs no more, so that a cut file counts as damaged.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    let [0x30, length @ 0x80..=0x84, rest @ ..] = bytes else { return false };
    rest.get(usize::from(length - 0x80)..).is_some_and(|body| body.starts_with(&[2, 1, 3, 0x30]))
}

pub(super) fn read(bytes: &[u8], password: Option<&str>, budget: &Budget) -> Result<Store, Fault> {
    let (content, mac) = ber::parse(bytes, |pfx| {
        pfx.read_sequence(|fields| {
            let _version = fields.next().read_u8()?;
            Ok((Typed::read(fields.next())?.octets()?, fields.read_optional(Mac::read)?))
        })
    })?;
    // As in Java, what is not encrypted can be read with no password.
    if let Some((password, mac)) = password.zip(mac) {
        try_empty_forms(password, |password| mac.check(&content, password, budget))?;
    }
    let mut bags = Vec::new();
    for part in ber::parse(&content, |parts| parts.collect_sequence_of(Typed::read))? {
        bags.append(&mut match part.kind.components().as_slice() {
            DATA => Bag::parse_all(&part.octets()?)?,
            ENCRYPTED_DATA => try_empty_forms(password.unwrap_or_default(), |password| {
                let plain = encrypted_data(&part.content)?.decrypt(password, budget)?;
                let bags = plain.and_then(|plain| Bag::parse_all(plain.expose()).ok());
                bags.ok_or(Fault::StorePassword)
            })?,
            _ => return Err(Fault::Unsupported(format!("the content type {}", part.kind))),
        });
    }
    assemble(bags)
}

fn assemble(bags: Vec<Bag>) -> Result<Store, Fault> {
    let (mut keys, mut certificates) = (Vec::new(), Vec::new());
    for bag in bags {
        match bag.value.kind.components().as_slice() {
            [1, 2, 840, 113549, 1, 12, 10, 1, 1 | 2] => keys.push(bag),
            [1, 2, 840, 113549, 1, 12, 10, 1, 3] => {
                let der = ber::parse(&bag.value.content, Typed::read)?.octets()?;
                certificates.push((der, bag));
            }
            _ => {}
        }
    }
    if keys.len() > MOST_KEYS {
        return Err(Fault::Unsupported(format!("more than {MOST_KEYS} keys")));
    }
    let issuers: Vec<Certificate> =
        certificates.iter().filter_map(|(der, _)| Certificate::parse(der)).collect();
    // Java marks the certificates that it trusts. OpenSSL does not, but then a trust store has no key.
    let trusted = certificates.iter().filter(|(_, bag)| bag.trusted || keys.is_empty());
    let mut store = Store { trusted: trusted.map(|(der, _)| der.clone()).collect(), keys: vec![] };
    for key in keys {
        let linked = certificates.iter().find(|(_, bag)| bag.key_id == key.key_id);
        let leaf = linked.or(certificates.first()).map(|(der, _)| der);
        store.trusted.extend(leaf.cloned());
        let chain = leaf.map(|leaf| chain_from(leaf, &issuers)).unwrap_or_default();
        store.keys.push(KeyEntry { key: StoredKey::from_der(key.value.content), chain });
    }
    Ok(store)
}

/// The format keeps no order, so a chain is put together by name.
fn chain_from(leaf: &Der, issuers: &[Certificate]) -> Vec<Der> {
    let Some(parsed) = Certificate::parse(leaf) else { return vec![leaf.clone()] };
    let chain = parsed.chain_among(issuers);
    chain.take(LONGEST_CHAIN).map(|certificate| certificate.der().to_vec()).collect()
}

/// A type and a value of that type: the shape of a `ContentInfo`, and the start of a bag.
struct Typed {
    kind: ObjectIdentifier,
    content: Vec<u8>,
}

impl Typed {
    fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        reader.read_sequence(Self::read_fields)
    }

    fn read_fields(fields: &mut yasna::BERReaderSeq<'_, '_>) -> ASN1Result<Self> {
        let kind = fields.next().read_oid()?;
        Ok(Self { kind, content: fields.next().read_tagged(Tag::context(0), |v| v.read_der())? })
    }

    fn octets(&self) -> ASN1Result<Vec<u8>> {
        ber::parse(&self.content, |octets| octets.read_bytes())
    }
}

struct Bag {
    value: Typed,
    /// Links a key to its certificate.
    key_id: Option<Vec<Vec<u8>>>,
    trusted: bool,
}

impl Bag {
    fn parse_all(ber: &[u8]) -> ASN1Result<Vec<Self>> {
        ber::parse(ber, |bags| bags.collect_sequence_of(Self::read))
    }

    fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        let attribute = |reader: BERReader<'_, '_>| {
            reader.read_sequence(|fields| {
                Ok((fields.next().read_oid()?, fields.next().collect_set_of(|v| v.read_der())?))
            })
        };
        reader.read_sequence(|fields| {
            let mut bag = Self { value: Typed::read_fields(fields)?, key_id: None, trusted: false };
            let attributes = fields.read_optional(|set| set.collect_set_of(attribute))?;
            for (name, values) in attributes.unwrap_or_default() {
                match name.components().as_slice() {
                    LOCAL_KEY_ID => bag.key_id = Some(values),
                    TRUSTED_BY_JAVA => bag.trusted = true,
                    _ => {}
                }
            }
            Ok(bag)
        })
    }
}

fn encrypted_data(ber: &[u8]) -> ASN1Result<Encrypted> {
    ber::parse(ber, |data| {
        data.read_sequence(|fields| {
            let _version = fields.next().read_u8()?;
            fields.next().read_sequence(|fields| {
                let _type = fields.next().read_oid()?;
                let algorithm = Algorithm::read(fields.next())?;
                let data =
                    fields.next().read_tagged_implicit(Tag::context(0), |v| v.read_bytes())?;
                Ok(Encrypted { algorithm, data })
            })
        })
    })
}

struct Mac {
    algorithm: Algorithm,
    value: Vec<u8>,
    salt: Vec<u8>,
    iterations: u64,
}

impl Mac {
    fn read(reader: BERReader<'_, '_>) -> ASN1Result<Self> {
        reader.read_sequence(|fields| {
            let (algorithm, value) = fields.next().read_sequence(|digest| {
                Ok((Algorithm::read(digest.next())?, digest.next().read_bytes()?))
            })?;
            let salt = fields.next().read_bytes()?;
            let iterations = fields.read_optional(|count| count.read_u64())?.unwrap_or(1);
            Ok(Self { algorithm, value, salt, iterations })
        })
    }

    fn check(&self, content: &[u8], password: &str, budget: &Budget) -> Result<(), Fault> {
        let hash = match self.algorithm.arcs() {
            [1, 3, 14, 3, 2, 26] => Hash::Sha1,
            [2, 16, 840, 1, 101, 3, 4, 2, 1] => Hash::Sha256,
            [2, 16, 840, 1, 101, 3, 4, 2, 2] => Hash::Sha384,
            [2, 16, 840, 1, 101, 3, 4, 2, 3] => Hash::Sha512,
            [2, 16, 840, 1, 101, 3, 4, 2, 4] => Hash::Sha224,
            _ => return Err(self.algorithm.unsupported()),
        };
        let iterations = budget.allow(self.iterations)?;
        let salted = Salted { password, salt: &self.salt, iterations };
        let matches = salted.pkcs12_mac_matches(hash, content, &self.value);
        if matches { Ok(()) } else { Err(Fault::StorePassword) }
    }
}
