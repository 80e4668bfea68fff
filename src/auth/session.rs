//! rsasl, which runs every login. A mechanism is either rsasl's own, or one of ours that is plugged into it.

use rsasl::callback::SessionCallback;
use rsasl::prelude::{
    Mechanism, MessageSent, Registry, SASLClient, SASLConfig, SessionError, State,
};

use super::{Exchange, Step, bad_challenge};
use crate::config::Secret;
use crate::model::LoginFault;

/// Room for any usual message, so that growing leaves no copy of a secret behind.
const MESSAGE_CAPACITY: usize = 4096;

/// `None` once rsasl has finished.
pub(super) struct Session(Option<rsasl::prelude::Session>);

impl Session {
    /// `credentials` answers the mechanism's questions.
    pub fn start(
        mechanism: &'static Mechanism,
        credentials: impl SessionCallback + 'static,
    ) -> Result<Self, LoginFault> {
        let registry = Registry::with_mechanisms(std::slice::from_ref(mechanism));
        let config = SASLConfig::builder().with_registry(registry).with_callback(credentials);
        let session = config
            .and_then(|config| SASLClient::new(config).start_suggested(&[mechanism.mechanism]));
        session.map(|it| Self(Some(it))).map_err(|error| bad_challenge(error.to_string()))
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
