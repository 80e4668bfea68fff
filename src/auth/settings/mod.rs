//! How to log in.

#[cfg(test)]
pub(crate) mod tests;

use std::time::Duration;

#[cfg(feature = "aws")]
use super::aws::AwsSettings;
use super::classes;
#[cfg(feature = "kerberos")]
use super::kerberos::KerberosSettings;
use super::mechanism::Mechanism;
use super::oauth::OAuthSettings;
use super::options::{LoginSources, Options};
use super::password::Password;
use super::scram::{ScramHash, ScramSettings};
use crate::config::{Properties, SettingsError};

#[derive(Clone, Debug)]
pub(crate) struct SaslSettings {
    mechanism: Mechanism,
    pub login: Login,
    /// How long to wait for a token endpoint or KDC. It is less than the round's timeout, so that a
    /// slow one is reported as the cause, and not the broker.
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub(crate) enum Login {
    Plain(Password),
    Scram(ScramSettings),
    OAuth(OAuthSettings),
    #[cfg(feature = "aws")]
    Aws(Box<AwsSettings>),
    #[cfg(feature = "kerberos")]
    Kerberos(KerberosSettings),
}

impl SaslSettings {
    pub fn read(properties: &Properties, sources: &LoginSources) -> Result<Self, SettingsError> {
        let options = Options::read(properties, sources)?;
        if !OAuthSettings::has_token_at_hand(&options) {
            classes::refuse_unknown(&options)?;
        }
        let scram = |hash| ScramSettings::read(hash, &options).map(Login::Scram);
        let login = match options.mechanism {
            Mechanism::Plain => Login::Plain(Password::read(&options)?),
            Mechanism::ScramSha256 => scram(ScramHash::Sha256)?,
            Mechanism::ScramSha512 => scram(ScramHash::Sha512)?,
            Mechanism::OAuthBearer if !options.names_aws_handler() => {
                Login::OAuth(OAuthSettings::read(&options)?)
            }
            #[cfg(feature = "aws")]
            Mechanism::OAuthBearer | Mechanism::AwsMskIam => {
                Login::Aws(Box::new(AwsSettings::read(&options)?))
            }
            #[cfg(not(feature = "aws"))]
            Mechanism::OAuthBearer | Mechanism::AwsMskIam => {
                let cause = "the login is by AWS IAM, and this build of lagprobe has none";
                let fix = "Set sasl.mechanism to another, or build with the `aws` feature";
                return Err(options.invalid(cause, fix));
            }
            #[cfg(feature = "kerberos")]
            Mechanism::Gssapi => Login::Kerberos(KerberosSettings::read(&options)?),
            #[cfg(not(feature = "kerberos"))]
            Mechanism::Gssapi => {
                let cause = "the mechanism is GSSAPI, and this build of lagprobe has no Kerberos";
                let fix = "Set sasl.mechanism to another, or build with the `kerberos` feature";
                return Err(options.invalid(cause, fix));
            }
        };
        Ok(Self { mechanism: options.mechanism, login, timeout: sources.timeout / 4 * 3 })
    }

    /// The mechanism that would be used for the login in the properties, if `security.protocol` had SASL.
    pub fn configured_mechanism(properties: &Properties) -> Option<&'static str> {
        let mechanism = Mechanism::read(properties.get("sasl.mechanism")).ok()?;
        properties.has_login().then(|| mechanism.name())
    }

    /// The name sent in the SASL handshake.
    pub fn mechanism(&self) -> &'static str {
        self.mechanism.name()
    }

    /// Our user name in Kafka's ACLs, if the settings show it.
    pub fn user(&self) -> Option<String> {
        match &self.login {
            Login::Plain(login) => Some(login.user.clone()),
            // A delegation token has the rights of its owner, whom only the broker knows.
            Login::Scram(scram) => (!scram.is_delegation_token).then(|| scram.login.user.clone()),
            Login::OAuth(oauth) => oauth.subject(),
            #[cfg(feature = "aws")]
            Login::Aws(_) => None,
            #[cfg(feature = "kerberos")]
            Login::Kerberos(kerberos) => kerberos.user(),
        }
    }

    /// Of several places that set the password, the one that won.
    pub fn password_place(&self) -> Option<String> {
        match &self.login {
            Login::Plain(login) | Login::Scram(ScramSettings { login, .. }) => {
                Some(login.place.clone())
            }
            _ => None,
        }
    }

    pub fn is_aws_iam(&self) -> bool {
        match self.login {
            #[cfg(feature = "aws")]
            Login::Aws(_) => true,
            _ => false,
        }
    }
}
