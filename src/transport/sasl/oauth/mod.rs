//! OAUTHBEARER (RFC 7628).

mod grant;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use super::renewing::Renewing;
use super::{Exchange, Step};
use crate::config::{OAuthSettings, Secret, Token, TokenSource, shown_path};
use crate::model::{LoginFault, Problem};

pub(super) struct OAuth {
    settings: OAuthSettings,
    fetched: Renewing<Token>,
}

impl OAuth {
    pub fn new(settings: &OAuthSettings) -> Self {
        Self { settings: settings.clone(), fetched: Renewing::default() }
    }

    pub async fn begin(&self, deadline: Instant) -> Result<Bearer, Problem> {
        let (token, stored_at) = match &self.settings.source {
            TokenSource::Given { place, token } => (token.clone(), Some(place.clone())),
            TokenSource::File(path) => (Token::from_file(path)?, Some(shown_path(path))),
            TokenSource::Unsigned(claims) => (claims.token(Timestamp::now()), None),
            TokenSource::Endpoint(client) => {
                (self.fetched.get(grant::fetch(client, deadline)).await?, None)
            }
        };
        let expired_at = token.expiry().filter(|&expiry| expiry < Timestamp::now());
        let expired = stored_at.zip(expired_at).map(|(place, expiry)| {
            Problem::new(
                place,
                format!("the token expired at {expiry}, and the broker refused it"),
                "Put a new token there",
            )
        });
        Ok(Bearer { expired, ..Bearer::new(&token, &self.settings.extensions) })
    }
}

pub(super) struct Bearer {
    message: Secret,
    /// An expired token is still sent, since it may be our clock that is wrong.
    expired: Option<Problem>,
    refusal: Option<String>,
}

impl Bearer {
    pub fn new(token: &Token, extensions: &BTreeMap<String, String>) -> Self {
        let extensions: String =
            extensions.iter().map(|(key, value)| format!("{key}={value}\x01")).collect();
        let message = format!("n,,\x01auth=Bearer {}\x01{extensions}\x01", token.expose());
        Self { message: Secret::new(message), expired: None, refusal: None }
    }
}

impl Exchange for Bearer {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        let Some(reply) = challenge else { return Ok(Step::send(self.message.expose().as_str())) };
        if let Some(message) = self.refusal.take() {
            return Err(LoginFault::Rejected { round: 2, message });
        }
        if !is_refusal(reply) {
            return Ok(Step::Done);
        }
        if let Some(expired) = self.expired.take() {
            return Err(LoginFault::TokenUnavailable(expired));
        }
        // A refusal comes with no error code. The broker sends that once it is acknowledged.
        self.refusal = Some(String::from_utf8_lossy(reply).into_owned());
        Ok(Step::send([1]))
    }
}

/// Kafka accepts with an empty reply. JSON that has no `status` is a service's receipt.
fn is_refusal(reply: &[u8]) -> bool {
    match serde_json::from_slice(reply) {
        Ok(Value::Object(fields)) => fields.contains_key("status"),
        _ => !reply.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::sent;
    use super::*;

    fn bearer() -> Bearer {
        Bearer::new(&Token::new("abc").unwrap(), &[("pool".into(), "p-1".into())].into())
    }

    #[test]
    fn sends_the_token_and_its_extensions() {
        assert_eq!(sent(&mut bearer(), None), "n,,\x01auth=Bearer abc\x01pool=p-1\x01\x01");
        for acceptance in ["", r#"{"request-id":"1"}"#] {
            assert!(matches!(bearer().step(Some(acceptance.as_bytes())), Ok(Step::Done)));
        }
    }

    #[test]
    fn a_refusal_stands_even_if_no_error_follows_it() {
        for refusal in [r#"{"status":"invalid_token"}"#, "no"] {
            let mut bearer = bearer();
            assert_eq!(sent(&mut bearer, Some(refusal)), "\x01");
            let fault = bearer.step(Some(b"")).err();
            assert_eq!(fault, Some(LoginFault::Rejected { round: 2, message: refusal.into() }));
        }
    }
}
