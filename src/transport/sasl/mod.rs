//! The client's side of each SASL mechanism, as messages. The caller carries them to the broker.

mod authenticator;
#[cfg(feature = "aws")]
mod aws;
mod crypto;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
#[cfg(feature = "kerberos")]
mod kerberos;
mod oauth;
mod plain;
mod renewing;
mod scram;
mod session;
mod web_service;

pub(crate) use authenticator::Authenticator;
#[cfg(all(feature = "kerberos", any(test, fuzzing)))]
pub(crate) use kerberos::fuzzing as kerberos_fuzzing;

use crate::config::Secret;
use crate::model::LoginFault;

/// One login in progress.
pub(crate) trait Exchange: Send {
    /// The first call has no `challenge`; each later one has the broker's reply to the last message.
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault>;
}

pub(crate) enum Step {
    Send(Secret<Vec<u8>>),
    Done,
}

fn bad_challenge(detail: impl Into<String>) -> LoginFault {
    LoginFault::BadChallenge { detail: detail.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The message that an exchange sends next.
    pub fn sent(exchange: &mut dyn Exchange, challenge: Option<&str>) -> String {
        match exchange.step(challenge.map(str::as_bytes)).unwrap() {
            Step::Send(message) => String::from_utf8(message.expose().clone()).unwrap(),
            Step::Done => panic!("the exchange has ended"),
        }
    }
}
