//! Whether a server's certificate is acceptable.
//!
//! webpki judges first. Under [`Rules::Java`] the fallback may overrule it only for what Kafka's tutorials produce: X.509
//! v1, a leaf marked as an authority, a leaf that is itself in the trust store, and a common name
//! with no alternative names.

use std::borrow::Cow;

use jiff::Timestamp;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::fallback::{self, Path};
use super::{fault, host_name, revocation};
use crate::model::TlsFault;
use crate::tls::settings::{CrlFile, TlsSettings, Trust, system_roots};
use crate::tls::x509::{Algorithms, Certificate};

#[derive(Clone, Copy, Debug)]
pub(super) enum Rules {
    /// webpki alone decides.
    Webpki,
    /// What webpki refuses and Java accepts goes to the fallback.
    Java,
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` accepts any certificate.
    anchors: Option<Anchors>,
    rules: Rules,
    crls: Option<CrlFile>,
    check_host_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Anchors {
    /// Only those that may sign others, which webpki does not check.
    roots: RootCertStore,
    all: Vec<Certificate>,
}

impl Verifier {
    pub fn new(
        settings: &TlsSettings,
        rules: Rules,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self, TlsFault> {
        let anchors = match &settings.trust {
            Trust::Anyone => None,
            Trust::Store { certificates, .. } => Some(Anchors::of(certificates)),
            Trust::System => Some(Anchors::of_system()?),
        };
        let (crls, check_host_name) = (settings.crls.clone(), settings.check_host_name);
        Ok(Self { anchors, rules, crls, check_host_name, algorithms })
    }

    /// The last two are offered only so that a broker with such a key shows it, and we can say so.
    pub fn schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = self.algorithms.supported_schemes();
        schemes.extend([SignatureScheme::ECDSA_NISTP521_SHA512, SignatureScheme::ED448]);
        schemes
    }

    pub fn verify(
        &self,
        leaf_der: &CertificateDer<'_>,
        presented: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), TlsFault> {
        let Some(anchors) = &self.anchors else { return Ok(()) };
        let leaf = parse(leaf_der)?;
        fallback::check_key(&leaf)?;
        let presented: Vec<_> =
            presented.iter().filter_map(|der| Certificate::parse(der)).collect();
        let (name, algorithms) = (self.check_host_name.then_some(name), self.algorithms.all);
        let check = Check { leaf: &leaf, presented: &presented, anchors, name, now, algorithms };
        match self.rules {
            Rules::Webpki => check.by_webpki()?,
            Rules::Java => check.like_java()?,
        }
        let Some(crls) = &self.crls else { return Ok(()) };
        let now = i64::try_from(now.as_secs()).ok().and_then(|it| Timestamp::from_second(it).ok());
        let others = anchors.all.iter().chain(&presented);
        revocation::check(crls, &leaf, others, now.unwrap_or(Timestamp::MAX), algorithms)
    }

    /// Whether the broker holds its certificate's key. rustls's own check cannot read X.509 v1.
    pub fn verify_possession(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
        is_tls13: bool,
    ) -> Result<(), TlsFault> {
        use SignatureScheme::{RSA_PKCS1_SHA256, RSA_PKCS1_SHA384, RSA_PKCS1_SHA512};
        // Where any certificate will do, holding its key proves nothing.
        if self.anchors.is_none() {
            return Ok(());
        }
        let found = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = found.map(|&(_, algorithms)| algorithms).unwrap_or_default();
        // TLS 1.3 forbids PKCS#1 padding, and ties a scheme to one curve, which is listed first.
        let algorithms = match signed.scheme {
            RSA_PKCS1_SHA256 | RSA_PKCS1_SHA384 | RSA_PKCS1_SHA512 if is_tls13 => &[],
            _ if is_tls13 => algorithms.get(..1).unwrap_or_default(),
            _ => algorithms,
        };
        if algorithms.is_empty() {
            let reason = format!("the broker signed the handshake with {:?}", signed.scheme);
            Err(TlsFault::Incompatible { reason })
        } else if parse(leaf)?.has_signed(message, signed.signature(), algorithms) {
            Ok(())
        } else {
            Err(TlsFault::unfit("the broker does not hold its key"))
        }
    }
}

/// One server's certificates, and what they are checked against.
struct Check<'a> {
    leaf: &'a Certificate,
    presented: &'a [Certificate],
    anchors: &'a Anchors,
    /// `None` if the host name check is off.
    name: Option<&'a ServerName<'a>>,
    now: UnixTime,
    algorithms: Algorithms<'a>,
}

impl Check<'_> {
    fn by_webpki(&self) -> Result<(), TlsFault> {
        let Self { leaf, anchors, .. } = *self;
        if leaf.is_version_1() || leaf.is_ca() {
            // webpki refuses both, but its errors do not say why.
            let what = if leaf.is_ca() { "marked as a CA's (CA:TRUE)" } else { "X.509 version 1" };
            return Err(TlsFault::unfit(format!("it is {what}, which a web server's may not be")));
        }
        let mut roots = Cow::Borrowed(&anchors.roots);
        if anchors.holds(leaf) {
            // One that signed itself is then its own issuer, and nobody else's.
            roots.to_mut().add_parsable_certificates([leaf.der().into()]);
        }
        self.verify_chain(&roots)?;
        fallback::check_purpose(leaf)?;
        let is_named = self.name.is_none_or(|name| self.webpki_accepts_name(name));
        if is_named { Ok(()) } else { Err(TlsFault::NameMismatch) }
    }

    fn like_java(&self) -> Result<(), TlsFault> {
        let Self { leaf, presented, anchors, name, now, algorithms } = *self;
        let find_path = || Path::find(leaf, presented, &anchors.all, now, algorithms);
        // If the leaf itself is in the trust store, Java checks only its name: not even the dates.
        let is_pinned = anchors.holds(leaf);
        let is_for_webpki = !(is_pinned || leaf.is_version_1() || leaf.is_ca());
        if is_for_webpki {
            // If the fallback refuses too, its reason is more exact.
            self.verify_chain(&anchors.roots).map_err(|fault| match fault {
                TlsFault::OutsideValidity => fault,
                _ => find_path().err().unwrap_or(fault),
            })?;
        } else if !is_pinned {
            find_path()?.require_plain()?;
        }
        if !is_pinned {
            fallback::check_purpose(leaf)?;
        }
        match name {
            None => Ok(()),
            Some(name) if is_for_webpki && self.webpki_accepts_name(name) => Ok(()),
            Some(name) if !host_name::matches(leaf, name) => Err(TlsFault::NameMismatch),
            // webpki has not checked this name against any name constraints.
            Some(_) if is_for_webpki => find_path()?.require_plain(),
            Some(_) => Ok(()),
        }
    }

    fn verify_chain(&self, roots: &RootCertStore) -> Result<(), TlsFault> {
        let Self { leaf, presented, now, algorithms, .. } = *self;
        // webpki looks at neither an issuer's key usage nor the size of its key.
        let issuers =
            presented.iter().filter(|it| it.may_sign_certificates() && has_usable_key(it));
        let issuers: Vec<CertificateDer<'_>> = issuers.map(|issuer| issuer.der().into()).collect();
        let der = CertificateDer::from(leaf.der());
        let leaf = ParsedCertificate::try_from(&der).map_err(|error| fault::of(&error))?;
        verify_server_cert_signed_by_trust_anchor(&leaf, roots, &issuers, now, algorithms)
            .map_err(|error| fault::of(&error))
    }

    fn webpki_accepts_name(&self, name: &ServerName<'_>) -> bool {
        let der = CertificateDer::from(self.leaf.der());
        ParsedCertificate::try_from(&der).and_then(|it| verify_server_name(&it, name)).is_ok()
    }
}

fn has_usable_key(certificate: &Certificate) -> bool {
    certificate.unsupported_key().is_none()
}

fn parse(leaf: &[u8]) -> Result<Certificate, TlsFault> {
    Certificate::parse(leaf).ok_or_else(|| TlsFault::Incompatible {
        reason: "the broker's certificate is not valid DER".into(),
    })
}

impl Anchors {
    fn of(certificates: &[impl AsRef<[u8]>]) -> Self {
        let all: Vec<_> =
            certificates.iter().filter_map(|der| Certificate::parse(der.as_ref())).collect();
        let signers = all.iter().filter(|it| fallback::may_be_anchor(it) && has_usable_key(it));
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(signers.map(|certificate| certificate.der().into()));
        Self { roots, all }
    }

    fn holds(&self, certificate: &Certificate) -> bool {
        self.all.iter().any(|trusted| trusted.der() == certificate.der())
    }

    fn of_system() -> Result<Self, TlsFault> {
        let roots = system_roots().map_err(|problem| TlsFault::untrusted(problem.to_string()))?;
        let mut anchors = Self::of(&roots);
        if anchors.all.is_empty() {
            anchors.roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        Ok(anchors)
    }
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::pem::PemObject;

    use super::*;
    use crate::tls::provider::crypto_provider;

    fn certificates(names: &str) -> Vec<CertificateDer<'static>> {
        let path = |name| format!("{}/tests/pki/chains/{name}.pem", env!("CARGO_MANIFEST_DIR"));
        names.split('+').map(|name| CertificateDer::from_pem_file(path(name)).unwrap()).collect()
    }

    fn verify(rules: Rules, chain: &str, trusted: &str, host: &str) -> Result<(), TlsFault> {
        let trusted = certificates(trusted).iter().map(|der| der.to_vec()).collect();
        let trust = Trust::Store { source: String::new(), certificates: trusted };
        let algorithms = crypto_provider().unwrap().signature_verification_algorithms;
        let name = host.replace('-', "unchecked").try_into().unwrap();
        let chain = certificates(chain);
        let mut settings = TlsSettings::trusting(trust);
        settings.check_host_name = host != "-";
        let verifier = Verifier::new(&settings, rules, algorithms)?;
        verifier.verify(&chain[0], &chain[1..], &name, UnixTime::now())
    }

    #[test]
    fn every_chain_gets_the_verdict_in_the_table() {
        let table = include_str!("../../../tests/pki/chains.txt");
        for row in table.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
            let cells: Vec<&str> = row.split_whitespace().collect();
            let outcome = verify(Rules::Java, cells[0], cells[1], cells[2]);
            let verdict = match outcome {
                Ok(()) => "ok",
                Err(TlsFault::Untrusted { .. } | TlsFault::Unfit { .. }) => "tls-untrusted",
                Err(TlsFault::NameMismatch) => "tls-name-mismatch",
                Err(TlsFault::OutsideValidity) => "tls-cert-expired",
                Err(_) => "tls-incompatible",
            };
            assert_eq!(verdict, cells[4], "{row}: {outcome:?}");
            let by_webpki = verify(Rules::Webpki, cells[0], cells[1], cells[2]);
            assert!(outcome.is_ok() || by_webpki.is_err(), "{row}");
        }
    }

    #[test]
    fn webpki_alone_refuses_all_that_the_fallback_is_for() {
        for (chain, trusted, refusal) in [
            ("by-middle+middle", "root", None),
            ("self-signed", "self-signed", None),
            ("v1-by-root", "root", Some("X.509 version 1")),
            ("ca-leaf", "root", Some("CA:TRUE")),
            ("cn-only", "root", Some("for another name")),
            ("self-expired", "self-expired", Some("period of validity")),
            ("by-root", "by-root", Some("not among the trusted")),
        ] {
            assert_eq!(verify(Rules::Java, chain, trusted, "kafka.test"), Ok(()), "{chain}");
            match (verify(Rules::Webpki, chain, trusted, "kafka.test"), refusal) {
                (Err(fault), Some(why)) => {
                    assert!(fault.to_string().contains(why), "{chain}: {fault}")
                }
                (outcome, _) => assert_eq!((outcome, refusal), (Ok(()), None), "{chain}"),
            }
        }
    }

    #[test]
    fn a_refusal_gives_its_reason() {
        for (chain, trusted, reason) in [
            ("sha1", "rsa-root", "CN=broker is signed with SHA-1"),
            ("rsa1024", "root", "CN=broker has an RSA key of 1024 bits"),
            ("by-weak-root", "weak-root", "CN=weak-root has an RSA key of 1024 bits"),
            ("p521", "root", "a P-521 key"),
            ("by-impostor", "root", "another certificate that is also named CN=root"),
            ("by-not-ca+not-ca", "root", "CN=not-ca is not an authority"),
            ("client-only", "root", "leaves out serverAuth"),
        ] {
            let fault = verify(Rules::Java, chain, trusted, "kafka.test").unwrap_err().to_string();
            assert!(fault.contains(reason), "{chain}: {fault}");
        }
    }
}
