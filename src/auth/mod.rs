//! The SASL logins. Each has its settings and its messages here. `client` carries the messages to the broker.

mod authenticator;
#[cfg(feature = "aws")]
mod aws;
mod classes;
mod crypto;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
#[cfg(feature = "kerberos")]
mod kerberos;
mod mechanism;
mod oauth;
mod options;
mod password;
mod renewing;
mod scram;
mod session;
mod settings;
mod web_service;

pub(crate) use authenticator::Authenticator;
#[cfg(all(feature = "kerberos", any(test, fuzzing)))]
pub(crate) use kerberos::{Krb5Conf, fuzzing as kerberos_fuzzing};
pub(crate) use options::LoginSources;
use session::bad_challenge;
pub(crate) use session::{Exchange, Step};
pub(crate) use settings::SaslSettings;
#[cfg(any(test, fuzzing))]
pub(crate) use {oauth::Token, settings::Login};
