//! Starting a login by the configured mechanism, with the keys, tokens and tickets that logins share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tokio::time::Instant;

use super::aws::MskIam;
#[cfg(feature = "kerberos")]
use super::kerberos::Kerberos;
use super::oauth::OAuth;
use super::plain::Plain;
use super::scram::Scram;
use super::{Exchange, Step};
use crate::config::{Login, Password, SaslSettings};
use crate::model::LoginFault;

/// Starts logins. It outlives connections, so it can keep what they share.
pub(crate) struct Authenticator {
    settings: SaslSettings,
    shared: RefCell<Rc<Shared>>,
}

struct Shared {
    credentials: Credentials,
    /// A login with them did not finish. A token or ticket may have been revoked, so the next starts afresh.
    is_doubted: Cell<bool>,
}

enum Credentials {
    Plain(Password),
    Scram(Rc<Scram>),
    OAuth(Box<OAuth>),
    Aws(Box<MskIam>),
    #[cfg(feature = "kerberos")]
    Kerberos(Box<Kerberos>),
}

impl Authenticator {
    pub fn new(settings: &SaslSettings) -> Self {
        Self { settings: settings.clone(), shared: RefCell::new(Shared::new(&settings.login)) }
    }

    pub fn mechanism(&self) -> &'static str {
        self.settings.mechanism()
    }

    /// `host` is the broker's name as advertised.
    pub async fn begin(&self, host: &str) -> Result<Box<dyn Exchange>, LoginFault> {
        if self.shared.borrow().is_doubted.get() {
            self.shared.replace(Shared::new(&self.settings.login));
        }
        let shared = self.shared.borrow().clone();
        let deadline = Instant::now() + self.settings.patience;
        let exchange: Box<dyn Exchange> = match &shared.credentials {
            Credentials::Plain(login) => Box::new(Plain(login.clone())),
            Credentials::Scram(scram) => Box::new(scram.begin()?),
            Credentials::OAuth(oauth) => {
                Box::new(oauth.begin(deadline).await.map_err(LoginFault::TokenUnavailable)?)
            }
            Credentials::Aws(iam) => {
                iam.begin(host, deadline).await.map_err(LoginFault::TokenUnavailable)?
            }
            #[cfg(feature = "kerberos")]
            Credentials::Kerberos(kerberos) => {
                Box::new(kerberos.begin(host, deadline).await.map_err(LoginFault::Kerberos)?)
            }
        };
        Ok(Box::new(Watched { exchange, unproven: Some(shared) }))
    }
}

impl Shared {
    fn new(login: &Login) -> Rc<Self> {
        let credentials = match login {
            Login::Plain(login) => Credentials::Plain(login.clone()),
            Login::Scram(scram) => Credentials::Scram(Scram::new(scram)),
            Login::OAuth(oauth) => Credentials::OAuth(Box::new(OAuth::new(oauth))),
            Login::Aws(aws) => Credentials::Aws(Box::new(MskIam::new(aws))),
            #[cfg(feature = "kerberos")]
            Login::Kerberos(settings) => Credentials::Kerberos(Box::new(Kerberos::new(settings))),
        };
        Rc::new(Self { credentials, is_doubted: Cell::new(false) })
    }
}

/// A rejection reaches only the caller; all that shows here is an exchange dropped before its end.
struct Watched {
    exchange: Box<dyn Exchange>,
    unproven: Option<Rc<Shared>>,
}

impl Exchange for Watched {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        let step = self.exchange.step(challenge)?;
        if matches!(step, Step::Done) {
            self.unproven = None;
        }
        Ok(step)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        if let Some(shared) = &self.unproven {
            shared.is_doubted.set(true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::sent;
    use super::*;

    #[tokio::test]
    async fn what_logins_share_is_kept_until_one_of_them_does_not_finish() {
        let properties = [
            ("security.protocol", "SASL_PLAINTEXT"),
            ("sasl.mechanism", "PLAIN"),
            ("sasl.username", "a"),
            ("sasl.password", "b"),
        ];
        let builder = crate::Settings::builder().bootstrap_servers("broker");
        let settings =
            properties.iter().fold(builder, |builder, &(key, value)| builder.property(key, value));
        let authenticator = Authenticator::new(&settings.build().unwrap().sasl.unwrap());
        let first = authenticator.shared.borrow().clone();
        let is_kept = || Rc::ptr_eq(&first, &authenticator.shared.borrow());

        let mut accepted = authenticator.begin("broker").await.unwrap();
        assert_eq!(sent(&mut *accepted, None), "\0a\0b");
        assert!(matches!(accepted.step(Some(b"")), Ok(Step::Done)));
        drop(accepted);
        let abandoned = authenticator.begin("broker").await.unwrap();
        assert!(is_kept());
        drop(abandoned);
        let _next = authenticator.begin("broker").await.unwrap();
        assert!(!is_kept());
    }
}
