//! SCRAM (RFC 5802) as Kafka has it: no SASLprep, no channel binding, and `tokenauth` for delegation tokens.

mod delegation_token;
mod messages;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use messages::{ServerFirst, server_signature};
use parking_lot::Mutex;
use pbkdf2::pbkdf2_hmac_array;
use rsasl::mechanisms::scram::properties::{Iterations, Salt, SaltedPassword};
use rsasl::mechanisms::scram::{SCRAM_SHA256, SCRAM_SHA512};
use rsasl::property::AuthId;
pub(crate) use settings::{ScramHash, ScramSettings};
use sha2::{Sha256, Sha512};

use super::session::Session;
use super::{Exchange, Step};
use crate::config::Secret;
use crate::model::LoginFault;

#[derive(Clone)]
pub(super) struct Scram {
    settings: Arc<ScramSettings>,
    /// Salting is slow by design, and every broker of a cluster gives the same salt.
    latest: Arc<Mutex<Option<Salted>>>,
}

struct Salted {
    salt: Vec<u8>,
    iterations: u32,
    password: Secret<Vec<u8>>,
}

impl Scram {
    pub fn new(settings: &ScramSettings) -> Self {
        Self { settings: Arc::new(settings.clone()), latest: Arc::default() }
    }

    /// With the password `pencil`, as in the example of RFC 7677.
    #[cfg(any(test, fuzzing))]
    pub fn example(user: &str, is_delegation_token: bool) -> Self {
        let password = Secret::new("pencil".into());
        let login = super::password::Password { user: user.into(), password, place: String::new() };
        Self::new(&ScramSettings { hash: ScramHash::Sha256, login, is_delegation_token })
    }

    pub fn begin(&self) -> Result<impl Exchange + use<>, LoginFault> {
        let mechanism = match self.settings.hash {
            hash if self.settings.is_delegation_token => delegation_token::mechanism(hash),
            ScramHash::Sha256 => &SCRAM_SHA256,
            ScramHash::Sha512 => &SCRAM_SHA512,
        };
        let scram = self.clone();
        let session = Session::start(mechanism, move |context, request| {
            request.satisfy::<AuthId>(&scram.settings.login.user)?;
            if let Some((salt, &iterations)) =
                context.get_ref::<Salt>().zip(context.get_ref::<Iterations>())
                && request.is::<SaltedPassword>()
            {
                request
                    .satisfy::<SaltedPassword>(scram.salted_password(salt, iterations).expose())?;
            }
            Ok(())
        })?;
        Ok(ScramExchange { session, sent: 0 })
    }

    fn salted_password(&self, salt: &[u8], iterations: u32) -> Secret<Vec<u8>> {
        let mut latest = self.latest.lock();
        latest.take_if(|known| known.salt != salt || known.iterations != iterations);
        let salted = latest.get_or_insert_with(|| {
            let plain = self.settings.login.password.expose().as_bytes();
            let password = Secret::new(match self.settings.hash {
                ScramHash::Sha256 => {
                    pbkdf2_hmac_array::<Sha256, 32>(plain, salt, iterations).into()
                }
                ScramHash::Sha512 => {
                    pbkdf2_hmac_array::<Sha512, 64>(plain, salt, iterations).into()
                }
            });
            Salted { salt: salt.into(), iterations, password }
        });
        salted.password.clone()
    }
}

/// Checks each of the broker's messages before rsasl sees it. rsasl 2.3.1 panics on a field that is too short, takes
/// any number of iterations, and drops the text of an error that it does not know.
struct ScramExchange {
    session: Session,
    sent: u8,
}

impl Exchange for ScramExchange {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        if let Some(error) = challenge.and_then(|message| message.strip_prefix(b"e=")) {
            let message = String::from_utf8_lossy(error).into();
            return Err(LoginFault::Rejected { round: self.sent, message });
        }
        match (challenge, self.sent) {
            (None, _) => {}
            (Some(message), 1) => drop(ServerFirst::parse(message)?),
            (Some(message), _) => drop(server_signature(message)?),
        }
        self.sent = self.sent.saturating_add(1);
        self.session.step(challenge)
    }
}
