//! One login, as the messages that go back and forth.
//!
//! rsasl runs every login. A mechanism is either rsasl's own, or one of ours that is plugged into it.

use rsasl::callback::{Context, Request, SessionCallback, SessionData};
use rsasl::prelude::{
    Mechanism, MessageSent, Registry, SASLClient, SASLConfig, SessionError, State,
};

use crate::config::Secret;
use crate::model::LoginFault;

/// Room for any usual message, so that growing leaves no copy of a secret behind.
const MESSAGE_CAPACITY: usize = 4096;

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

/// `None` once rsasl has finished.
pub(super) struct Session(Option<rsasl::prelude::Session>);

impl Session {
    /// `answer` gives the mechanism the credentials that it asks for.
    pub fn start(
        mechanism: &'static Mechanism,
        answer: impl Fn(&Context<'_>, &mut Request<'_>) -> Answered + Send + Sync + 'static,
    ) -> Result<Self, LoginFault> {
        let registry = Registry::with_mechanisms(std::slice::from_ref(mechanism));
        let config = SASLConfig::builder().with_registry(registry).with_callback(Callback(answer));
        let session = config
            .and_then(|config| SASLClient::new(config).start_suggested(&[mechanism.mechanism]));
        session.map(|it| Self(Some(it))).map_err(|error| bad_challenge(error.to_string()))
    }
}

type Answered = Result<(), SessionError>;

struct Callback<F>(F);

impl<F: Fn(&Context<'_>, &mut Request<'_>) -> Answered + Send + Sync> SessionCallback
    for Callback<F>
{
    fn callback(&self, _: &SessionData, context: &Context, request: &mut Request) -> Answered {
        self.0(context, request)
    }
}

impl Exchange for Session {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        // A mechanism may finish with a message, as PLAIN does. The broker's reply then only accepts it.
        let Some(mut session) = self.0.take() else { return Ok(Step::Done) };
        let mut message = Vec::with_capacity(MESSAGE_CAPACITY);
        let state = session.step(challenge, &mut message);
        let message = Secret::new(message);
        match state.map_err(fault)? {
            State::Running => self.0 = Some(session),
            State::Finished(MessageSent::Yes) => {}
            State::Finished(MessageSent::No) => return Ok(Step::Done),
        }
        Ok(Step::Send(message))
    }
}

/// Declares a client mechanism of our own. `$state` is what each login starts from.
macro_rules! custom_mechanism {
    ($static:ident, $name:literal, $state:expr) => {
        static $static: rsasl::registry::Mechanism = rsasl::registry::Mechanism::build(
            rsasl::mechname::Mechname::const_new_unchecked($name),
            0,
            Some(|| Ok(Box::new($state))),
            None,
            rsasl::registry::Side::Client,
            |_| Some(rsasl::registry::Selection::Done(&$static)),
            |_| false,
        );
    };
}

pub(super) use custom_mechanism;

impl From<LoginFault> for SessionError {
    fn from(fault: LoginFault) -> Self {
        Self::Boxed(Box::new(fault))
    }
}

fn fault(error: SessionError) -> LoginFault {
    match error {
        SessionError::Boxed(error) => {
            error.downcast().map_or_else(|other| bad_challenge(other.to_string()), |ours| *ours)
        }
        SessionError::MutualAuthenticationFailed => {
            bad_challenge("the broker's SCRAM signature is wrong, so it does not know the password")
        }
        SessionError::MechanismError(error) => bad_challenge(error.to_string()),
        other => bad_challenge(other.to_string()),
    }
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
