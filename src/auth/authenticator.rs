//! Starting a login by the configured mechanism, with the keys, tokens and tickets that logins share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::time::Instant;

#[cfg(feature = "aws")]
use super::aws::MskIam;
#[cfg(feature = "kerberos")]
use super::kerberos::Kerberos;
use super::oauth::OAuth;
use super::password::Password;
use super::scram::Scram;
use super::settings::{Login, SaslSettings};
use super::{Exchange, Step};
use crate::model::LoginFault;

/// Starts logins. It outlives connections, so it can keep what they share.
pub(crate) struct Authenticator {
    settings: SaslSettings,
    shared: Mutex<Arc<Shared>>,
}

struct Shared {
    credentials: Credentials,
    /// A login with them did not finish. A token or ticket may have been revoked, so the next gets new ones.
    is_stale: AtomicBool,
}

enum Credentials {
    Plain(Password),
    Scram(Scram),
    OAuth(Box<OAuth>),
    #[cfg(feature = "aws")]
    Aws(Box<MskIam>),
    #[cfg(feature = "kerberos")]
    Kerberos(Box<Kerberos>),
}

impl Authenticator {
    pub fn new(settings: &SaslSettings) -> Self {
        Self { settings: settings.clone(), shared: Mutex::new(Shared::new(&settings.login)) }
    }

    pub fn mechanism(&self) -> &'static str {
        self.settings.mechanism()
    }

    /// `host` is the broker's name as advertised.
    #[cfg_attr(not(any(feature = "aws", feature = "kerberos")), expect(unused_variables))]
    pub async fn begin(&self, host: &str) -> Result<Box<dyn Exchange>, LoginFault> {
        let shared = self.shared();
        let deadline = Instant::now() + self.settings.timeout;
        let exchange: Box<dyn Exchange> = match &shared.credentials {
            Credentials::Plain(login) => Box::new(login.begin_plain()?),
            Credentials::Scram(scram) => Box::new(scram.begin()?),
            Credentials::OAuth(oauth) => Box::new(oauth.begin(deadline).await?),
            #[cfg(feature = "aws")]
            Credentials::Aws(iam) => iam.begin(host, deadline).await?,
            #[cfg(feature = "kerberos")]
            Credentials::Kerberos(kerberos) => Box::new(kerberos.begin(host, deadline).await?),
        };
        Ok(Box::new(Tracked { exchange, unfinished: Some(shared) }))
    }

    fn shared(&self) -> Arc<Shared> {
        let mut shared = self.shared.lock();
        if shared.is_stale.load(Ordering::Relaxed) {
            *shared = Shared::new(&self.settings.login);
        }
        shared.clone()
    }
}

impl Shared {
    fn new(login: &Login) -> Arc<Self> {
        let credentials = match login {
            Login::Plain(login) => Credentials::Plain(login.clone()),
            Login::Scram(scram) => Credentials::Scram(Scram::new(scram)),
            Login::OAuth(oauth) => Credentials::OAuth(Box::new(OAuth::new(oauth))),
            #[cfg(feature = "aws")]
            Login::Aws(aws) => Credentials::Aws(Box::new(MskIam::new(aws))),
            #[cfg(feature = "kerberos")]
            Login::Kerberos(settings) => Credentials::Kerberos(Box::new(Kerberos::new(settings))),
        };
        Arc::new(Self { credentials, is_stale: AtomicBool::new(false) })
    }
}

/// Marks the credentials stale if dropped before the login ends. Only the caller sees the rejection itself.
struct Tracked {
    exchange: Box<dyn Exchange>,
    unfinished: Option<Arc<Shared>>,
}

impl Exchange for Tracked {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        let step = self.exchange.step(challenge)?;
        if matches!(step, Step::Done) {
            self.unfinished = None;
        }
        Ok(step)
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        if let Some(shared) = &self.unfinished {
            shared.is_stale.store(true, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::auth::session::tests::sent;
    use crate::auth::settings::tests::read;

    #[tokio::test]
    async fn what_logins_share_is_kept_until_one_of_them_does_not_finish() {
        let text = "sasl.mechanism=PLAIN\nsasl.username=a\nsasl.password=b";
        let authenticator = Authenticator::new(&read(text, &Default::default()).unwrap());
        let first = authenticator.shared();
        let is_kept = || Arc::ptr_eq(&first, &authenticator.shared());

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
