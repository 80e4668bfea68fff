//! The certificate revocation lists in `ssl.crl.location`.

use std::path::Path;

use rustls::pki_types::CertificateRevocationListDer;
use rustls::pki_types::pem::PemObject;

use crate::config::{Property, SettingsError, file};
use crate::tls::x509::Crl;

/// There is at least one list.
#[derive(Clone, Debug)]
pub(crate) struct CrlFile {
    /// The file, and the setting that names it.
    pub place: String,
    pub lists: Vec<Crl>,
}

impl CrlFile {
    pub(super) fn read(property: &Property) -> Result<Self, SettingsError> {
        const FETCH: &str = "Give it the CRL of the CA that issued the brokers' certificates, in PEM (BEGIN X509 CRL) or DER";
        let path = Path::new(property.value());
        let place = file::named_in(path, &property.place);
        let error = |cause: &str, fix| SettingsError::key_store(&place, cause, fix);
        let bytes = file::read_limited(path).map_err(|cause| {
            error(&cause, "Give the path of a CRL file that this user may read")
        })?;
        let text = file::decode(bytes.expose());
        let in_pem = CertificateRevocationListDer::pem_slice_iter(text.expose().as_bytes());
        let in_pem: Option<Vec<Crl>> = in_pem.map(|der| Crl::parse(&der.ok()?)).collect();
        let lists = match Crl::parse(bytes.expose()) {
            Some(list) => vec![list],
            None => in_pem.ok_or_else(|| error("it is damaged or cut short", "Copy it again"))?,
        };
        if lists.is_empty() {
            return Err(error("it holds no certificate revocation list (CRL)", FETCH));
        }
        Ok(Self { place, lists })
    }
}
