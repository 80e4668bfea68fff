//! From a Kafka client's properties to validated settings.

pub(crate) mod ber;
mod error;
mod fields;
mod file;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod input;
mod jaas;
mod keystore;
mod properties;
mod redact;
mod sasl;
mod secret;
mod settings;
#[cfg(test)]
mod tests;
mod tls;
mod url;
mod x509;

pub use error::SettingsError;

pub(crate) use file::read_text;
pub(crate) use input::InputFile;
#[cfg(feature = "aws")]
pub(crate) use redact::shown_name;
pub(crate) use redact::{HIDDEN, secret_in, shown_path, shown_value};
#[cfg(feature = "aws")]
pub(crate) use sasl::{AwsKeys, AwsSettings, KeySource, Role};
pub(crate) use sasl::{
    ClientCredentials, Login, OAuthSettings, Password, SaslSettings, ScramHash, ScramSettings,
    Token, TokenSource,
};
#[cfg(feature = "kerberos")]
pub(crate) use sasl::{KerberosKey, KerberosSettings, Keytab, Krb5Conf, Principal, Proof, Ticket};
pub(crate) use secret::Secret;
pub use settings::{Settings, SettingsBuilder};
pub(crate) use tls::{
    CrlFile, Identity, TlsSettings, TlsVersions, Trust, crypto_provider, system_roots,
};
pub(crate) use url::{Url, url_encoded};
pub(crate) use x509::{Algorithms, Certificate, Crl, distinguished_name};
