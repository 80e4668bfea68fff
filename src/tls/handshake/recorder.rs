//! Records what one handshake showed, since rustls keeps nothing of one that fails. It also picks the client certificate.

use std::sync::Arc;

use parking_lot::Mutex;
use rustls::client::ResolvesClientCert;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::CertifiedKey;
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

use super::fault;
use super::verifier::Verifier;
use crate::model::{TlsFacts, TlsFault};
use crate::tls::settings::Identity;
use crate::tls::x509::{Certificate, distinguished_name};

/// Each with its key loaded.
pub(super) type Identities = Arc<[(Identity, Arc<CertifiedKey>)]>;

#[derive(Debug)]
pub(super) struct Recorder {
    pub verifier: Arc<Verifier>,
    pub identities: Identities,
    pub facts: Mutex<TlsFacts>,
}

impl ServerCertVerifier for Recorder {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let chain = [leaf].into_iter().chain(intermediates);
        self.facts.lock().chain =
            chain.map_while(|der| Some(Certificate::parse(der)?.facts())).collect();
        self.verifier.verify(leaf, intermediates, name, now).map_err(fault::to_rustls)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        signed(self.verifier.verify_possession(message, leaf, signature, false))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        signed(self.verifier.verify_possession(message, leaf, signature, true))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.verifier.schemes()
    }
}

fn signed(outcome: Result<(), TlsFault>) -> Result<HandshakeSignatureValid, Error> {
    outcome.map(|()| HandshakeSignatureValid::assertion()).map_err(fault::to_rustls)
}

impl ResolvesClientCert for Recorder {
    fn resolve(&self, issuers: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let issuers: Vec<_> = issuers.iter().filter_map(|der| distinguished_name(der)).collect();
        let is_named = |issuer: String| issuers.iter().any(|it| it.eq_ignore_ascii_case(&issuer));
        // As Java chooses: the first whose key suits the broker and whose chain has an issuer that it names.
        let chosen = self.identities.iter().find(|(identity, certified)| {
            certified.key.choose_scheme(schemes).is_some()
                && (identity.always_shown
                    || issuers.is_empty()
                    || identity.chain().any(|certificate| is_named(certificate.issuer())))
        });
        let mut facts = self.facts.lock();
        facts.client_certificate_request = Some(issuers);
        facts.client_certificate = chosen.map(|(identity, _)| identity.facts());
        chosen.map(|(_, key)| key.clone())
    }

    fn has_certs(&self) -> bool {
        true
    }
}
