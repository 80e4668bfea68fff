//! The certificates that this system trusts.

use std::env;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::config::{Secret, file};
use crate::model::Problem;

/// Empty where the system has none.
pub(crate) fn system_roots() -> Result<Vec<CertificateDer<'static>>, Problem> {
    let Some(bytes) = piped_file()? else { return Ok(load_native_certs().certs) };
    let directories = env::var_os("SSL_CERT_DIR").unwrap_or_default();
    let in_directories = env::split_paths(&directories)
        .flat_map(|directory| load_certs_from_paths(None, Some(&directory)).certs);
    Ok(CertificateDer::pem_slice_iter(bytes.expose()).flatten().chain(in_directories).collect())
}

/// The content of `SSL_CERT_FILE` if it is a pipe or device, which the crate would read with no limit on time or size.
pub(super) fn piped_file() -> Result<Option<Secret<Vec<u8>>>, Problem> {
    let named = env::var_os("SSL_CERT_FILE").unwrap_or_default();
    let path = Path::new(&named);
    let is_piped = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    is_piped.then(|| file::read_limited(path)).transpose().map_err(|cause| {
        let place = file::named_in(path, "SSL_CERT_FILE");
        Problem::new(place, cause, "Name a file of PEM certificates there, or unset it")
    })
}
