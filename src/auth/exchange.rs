//! One login, as the messages that go back and forth.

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

pub(super) fn bad_challenge(detail: impl Into<String>) -> LoginFault {
    LoginFault::BadChallenge { detail: detail.into() }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The message that an exchange sends next.
    pub fn sent(exchange: &mut dyn Exchange, challenge: Option<&str>) -> String {
        match exchange.step(challenge.map(str::as_bytes)).unwrap() {
            Step::Send(message) => String::from_utf8(message.expose().clone()).unwrap(),
            Step::Done => panic!("the exchange has ended"),
        }
    }
}
