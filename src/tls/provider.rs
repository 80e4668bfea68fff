//! The cryptography behind TLS.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// `None` on a CPU that lacks graviola's instructions, where it would panic at first use,
/// unless the `portable-tls` feature stands in.
pub(crate) fn crypto_provider() -> Option<Arc<CryptoProvider>> {
    let provider = graviola::util::is_cpu_supported().then(rustls_graviola::default_provider);
    #[cfg(feature = "portable-tls")]
    let provider = provider.or_else(|| Some(rustls_rustcrypto::provider()));
    provider.map(Arc::new)
}
