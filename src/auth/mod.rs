//! The SASL logins. Each has its settings and its messages here. `client` carries the messages to the broker.

mod authenticator;
#[cfg(feature = "aws")]
mod aws;
mod crypto;
mod environment;
mod exchange;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
#[cfg(feature = "kerberos")]
pub(crate) mod kerberos;
mod mechanism;
mod oauth;
mod options;
mod password;
mod plain;
mod renewing;
mod scram;
mod session;
mod settings;
mod web_service;

pub(crate) use authenticator::Authenticator;
pub(crate) use environment::Environment;
use exchange::bad_challenge;
pub(crate) use exchange::{Exchange, Step};
#[cfg(all(feature = "kerberos", any(test, fuzzing)))]
pub(crate) use kerberos::{Krb5Conf, fuzzing as kerberos_fuzzing};
#[cfg(any(test, fuzzing))]
pub(crate) use oauth::Token;
pub(crate) use options::LoginSources;
#[cfg(any(test, fuzzing))]
pub(crate) use settings::Login;
pub(crate) use settings::SaslSettings;
