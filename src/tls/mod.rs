//! TLS: key stores, certificates, the settings that name them, and the handshake.

pub(crate) mod ber;
mod handshake;
mod keystore;
mod provider;
#[cfg(feature = "serve")]
mod server;
mod settings;
mod x509;

pub(crate) use handshake::{TlsClient, cause_of};
#[cfg(feature = "serve")]
pub(crate) use server::ServerFiles;
#[cfg(test)]
pub(crate) use settings::{Identity, TlsVersions};
pub(crate) use settings::{JwsKey, TlsSettings, Trust, add_jvm_trust_store};
#[cfg(any(test, fuzzing))]
pub(crate) use {
    keystore::{Opener, Passwords},
    x509::{Certificate, distinguished_name},
};
