//! Which client certificate to show.

use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::crypto::CryptoProvider;
use rustls::sign::CertifiedKey;

use crate::tls::settings::Identity;

#[derive(Debug)]
pub(super) struct Identities(Vec<(Identity, Arc<CertifiedKey>)>);

impl Identities {
    /// The settings have already made sure that every key loads.
    pub fn load(identities: &[Identity], provider: &CryptoProvider) -> Self {
        let loaded = identities.iter().filter_map(|identity| {
            let chain = identity.chain().map(|it| it.der().to_vec().into()).collect();
            let key = CertifiedKey::new(chain, identity.signing_key(provider)?);
            Some((identity.clone(), Arc::new(key)))
        });
        Self(loaded.collect())
    }

    /// As Java chooses: the first whose key suits the broker and whose chain has an issuer that it names.
    pub fn choose(
        &self,
        issuers: &[String],
        schemes: &[SignatureScheme],
    ) -> Option<&(Identity, Arc<CertifiedKey>)> {
        let is_named = |issuer: String| issuers.iter().any(|it| it.eq_ignore_ascii_case(&issuer));
        self.0.iter().find(|(identity, certified)| {
            certified.key.choose_scheme(schemes).is_some()
                && (identity.always_shown
                    || issuers.is_empty()
                    || identity.chain().any(|certificate| is_named(certificate.issuer())))
        })
    }
}
