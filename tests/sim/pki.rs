//! Certificates made on the spot. rcgen lays them out and graviola signs, so no C is compiled.

use std::ops::Range;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use graviola::hashing::Sha256;
use graviola::signing::ecdsa::{P256, SigningKey};
use rcgen::{BasicConstraints, Certificate, CertificateParams, DnType, IsCa, Issuer};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

/// Until so many days from now.
fn since_1970(days: i64) -> Duration {
    Duration::from_secs((jiff::Timestamp::now().as_second() + days * 86_400).try_into().unwrap())
}

/// What a certificate says.
pub struct Subject(CertificateParams);

impl Subject {
    /// Valid from yesterday for a year, with no alternative names.
    pub fn new(common_name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, common_name);
        let mut serial = [1; 16];
        graviola::random::fill(&mut serial[1..]).unwrap();
        params.serial_number = Some(serial.to_vec().into());
        Self(params).valid_days(-1..365)
    }

    /// A broker that is `localhost` and `127.0.0.1`.
    pub fn loopback() -> Self {
        Self::new("broker").names(["localhost", "127.0.0.1"])
    }

    /// The alternative names: host names and IP addresses.
    pub fn names<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<String> = names.into_iter().map(String::from).collect();
        self.0.subject_alt_names = CertificateParams::new(names).unwrap().subject_alt_names;
        self
    }

    /// Counted from now, so that `-30..-1` ran out yesterday.
    pub fn valid_days(mut self, days: Range<i64>) -> Self {
        let day = |day| rcgen::date_time_ymd(1970, 1, 1) + since_1970(day);
        (self.0.not_before, self.0.not_after) = (day(days.start), day(days.end));
        self
    }

    /// Marks the certificate as an authority's, as `openssl req -x509` does.
    pub fn authority(mut self) -> Self {
        self.0.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        self
    }

    pub fn self_signed(self) -> Identity {
        let key = Key::generate();
        let chain = vec![self.0.self_signed(&key).unwrap()];
        Identity { chain, pkcs8: key.pkcs8(), serial: self.0.serial_number.unwrap() }
    }
}

pub struct Authority {
    issuer: Issuer<'static, Key>,
    certificate: Certificate,
    /// What follows a certificate of this authority's in a chain; empty for a root.
    intermediates: Vec<Certificate>,
}

impl Authority {
    pub fn new(name: &str) -> Self {
        let (Subject(params), key) = (Subject::new(name).authority(), Key::generate());
        let certificate = params.self_signed(&key).unwrap();
        Self { issuer: Issuer::new(params, key), certificate, intermediates: Vec::new() }
    }

    pub fn intermediate(&self, name: &str) -> Self {
        let (Subject(params), key) = (Subject::new(name).authority(), Key::generate());
        let intermediates = self.sign(&params, &key);
        let certificate = intermediates[0].clone();
        Self { issuer: Issuer::new(params, key), certificate, intermediates }
    }

    pub fn issue(&self, subject: Subject) -> Identity {
        let key = Key::generate();
        let chain = self.sign(&subject.0, &key);
        Identity { chain, pkcs8: key.pkcs8(), serial: subject.0.serial_number.unwrap() }
    }

    /// A revocation list in PEM, which is current for these days, counted from now.
    pub fn crl(&self, days: Range<i64>, revoked: &[&Identity]) -> String {
        let day = |day| rcgen::date_time_ymd(1970, 1, 1) + since_1970(day);
        let entry = |identity: &&Identity| rcgen::RevokedCertParams {
            serial_number: identity.serial.clone(),
            revocation_time: day(days.start),
            reason_code: Some(rcgen::RevocationReason::KeyCompromise),
            invalidity_date: None,
        };
        let list = rcgen::CertificateRevocationListParams {
            this_update: day(days.start),
            next_update: day(days.end),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.iter().map(entry).collect(),
            key_identifier_method: rcgen::KeyIdMethod::PreSpecified(vec![1]),
        };
        list.signed_by(&self.issuer).unwrap().pem().unwrap()
    }

    fn sign(&self, params: &CertificateParams, key: &Key) -> Vec<Certificate> {
        [&[params.signed_by(key, &self.issuer).unwrap()], &self.intermediates[..]].concat()
    }

    pub fn pem(&self) -> String {
        self.certificate.pem()
    }

    pub fn der(&self) -> CertificateDer<'static> {
        self.certificate.der().clone()
    }
}

/// A certificate chain, leaf first, and the leaf's key.
#[derive(Clone)]
pub struct Identity {
    chain: Vec<Certificate>,
    pkcs8: Vec<u8>,
    serial: rcgen::SerialNumber,
}

impl Identity {
    pub fn chain_pem(&self) -> String {
        self.chain.iter().map(Certificate::pem).collect()
    }

    pub fn key_pem(&self) -> String {
        let lines: Vec<_> = self.pkcs8.chunks(48).map(|row| BASE64_STANDARD.encode(row)).collect();
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", lines.join("\n"))
    }

    pub fn key_store_pem(&self) -> String {
        self.key_pem() + &self.chain_pem()
    }

    pub fn chain(&self) -> Vec<CertificateDer<'static>> {
        self.chain.iter().map(|certificate| certificate.der().clone()).collect()
    }

    pub fn key(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::Pkcs8(self.pkcs8.clone().into())
    }
}

struct Key {
    private: SigningKey<P256>,
    public: [u8; 65],
}

impl Key {
    fn generate() -> Self {
        let private = SigningKey::<P256>::generate().unwrap();
        Self { public: private.private_key.public_key_uncompressed(), private }
    }

    fn pkcs8(&self) -> Vec<u8> {
        self.private.to_pkcs8_der(&mut [0; 256]).unwrap().to_vec()
    }
}

impl rcgen::PublicKeyData for Key {
    fn der_bytes(&self) -> &[u8] {
        &self.public
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(self.private.sign_asn1::<Sha256>(&[message], &mut [0; 128]).unwrap().to_vec())
    }
}
