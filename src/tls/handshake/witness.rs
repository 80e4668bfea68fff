//! Takes notes during one handshake, since rustls keeps nothing of one that fails.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use rustls::client::ResolvesClientCert;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::CertifiedKey;
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

use super::{Identities, Verifier, fault};
use crate::model::{TlsFacts, TlsFault};
use crate::tls::x509::{Certificate, distinguished_name};

#[derive(Debug)]
pub(super) struct Witness {
    verifier: Arc<Verifier>,
    identities: Arc<Identities>,
    facts: Mutex<TlsFacts>,
}

impl Witness {
    pub fn new(verifier: Arc<Verifier>, identities: Arc<Identities>) -> Self {
        Self { verifier, identities, facts: Mutex::default() }
    }

    pub fn facts(&self) -> TlsFacts {
        self.notes().clone()
    }

    fn notes(&self) -> MutexGuard<'_, TlsFacts> {
        self.facts.lock()
    }
}

impl ServerCertVerifier for Witness {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.notes().chain = [leaf]
            .into_iter()
            .chain(intermediates)
            .map_while(|der| Some(Certificate::parse(der)?.facts()))
            .collect();
        self.verifier
            .verify(leaf, intermediates, name, now)
            .map(|()| ServerCertVerified::assertion())
            .map_err(fault::to_rustls)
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

impl ResolvesClientCert for Witness {
    fn resolve(&self, issuers: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let issuers: Vec<_> = issuers.iter().filter_map(|der| distinguished_name(der)).collect();
        let chosen = self.identities.choose(&issuers, schemes);
        let mut notes = self.notes();
        notes.client_certificate_request = Some(issuers);
        notes.client_certificate = chosen.map(|(identity, _)| identity.facts());
        chosen.map(|(_, key)| key.clone())
    }

    fn has_certs(&self) -> bool {
        true
    }
}
