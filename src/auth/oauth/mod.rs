//! OAUTHBEARER (RFC 7628).

mod grant;
mod settings;
mod token;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rsasl::mechanisms::oauthbearer::OAUTHBEARER;
use rsasl::property::OAuthBearerToken;
use serde_json::Value;
pub(crate) use settings::OAuthSettings;
use settings::TokenSource;
pub(crate) use token::Token;
use tokio::time::Instant;

use super::renewing::Renewing;
use super::session::Session;
use super::{Exchange, Step};
use crate::config::{Secret, shown_path};
use crate::model::{LoginFault, Problem};

pub(super) struct OAuth {
    settings: OAuthSettings,
    fetched: Renewing<Token>,
}

impl OAuth {
    pub fn new(settings: &OAuthSettings) -> Self {
        Self { settings: settings.clone(), fetched: Renewing::default() }
    }

    pub async fn begin(&self, deadline: Instant) -> Result<Bearer, LoginFault> {
        let (token, stored_at) =
            self.token(deadline).await.map_err(LoginFault::TokenUnavailable)?;
        let expired_at = token.expiry().filter(|&expiry| expiry < Timestamp::now());
        let expired = stored_at.zip(expired_at).map(|(place, expiry)| {
            Problem::new(
                place,
                format!("the token expired at {expiry}, and the broker refused it"),
                "Put a new token there",
            )
        });
        Ok(Bearer { expired, ..Bearer::new(&token, &self.settings.extensions)? })
    }

    /// With the place where it is stored, if the user put it there.
    async fn token(&self, deadline: Instant) -> Result<(Token, Option<String>), Problem> {
        Ok(match &self.settings.source {
            TokenSource::Given { place, token } => (token.clone(), Some(place.clone())),
            TokenSource::File(path) => (Token::from_file(path)?, Some(shown_path(path))),
            TokenSource::Unsigned(claims) => (claims.token(Timestamp::now()), None),
            TokenSource::Endpoint(client) => {
                (self.fetched.get(grant::fetch(client, deadline)).await?, None)
            }
        })
    }
}

/// Reads the broker's reply before rsasl does. rsasl 2.3.1 does not acknowledge a refusal, and treats a receipt as one.
pub(super) struct Bearer {
    session: Session,
    /// An expired token is still sent, since it may be our clock that is wrong.
    expired: Option<Problem>,
    refusal: Option<String>,
}

impl Bearer {
    pub fn new(token: &Token, extensions: &BTreeMap<String, String>) -> Result<Self, LoginFault> {
        // Kafka's client writes extensions after the token. Given as rsasl's own property, they would come before it.
        let extensions = extensions.iter().map(|(key, value)| format!("\x01{key}={value}"));
        let text = Secret::new([token.expose(), &String::from_iter(extensions)].concat());
        let session = Session::start(&OAUTHBEARER, move |_, request| {
            request.satisfy::<OAuthBearerToken>(text.expose()).map(drop)
        })?;
        Ok(Self { session, expired: None, refusal: None })
    }
}

impl Exchange for Bearer {
    fn step(&mut self, challenge: Option<&[u8]>) -> Result<Step, LoginFault> {
        if let Some(message) = self.refusal.take() {
            return Err(LoginFault::Rejected { round: 2, message });
        }
        let Some(refusal) = challenge.filter(|reply| is_refusal(reply)) else {
            return self.session.step(None);
        };
        if let Some(expired) = self.expired.take() {
            return Err(LoginFault::TokenUnavailable(expired));
        }
        // A refusal comes with no error code. The broker sends that once it is acknowledged.
        self.refusal = Some(String::from_utf8_lossy(refusal).into_owned());
        Ok(Step::Send(Secret::new(vec![1])))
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
    use super::*;
    use crate::auth::session::tests::sent;

    fn bearer() -> Bearer {
        Bearer::new(&Token::new("abc").unwrap(), &[("pool".into(), "p-1".into())].into()).unwrap()
    }

    #[test]
    fn sends_the_token_and_its_extensions() {
        assert_eq!(sent(&mut bearer(), None), "n,,\x01auth=Bearer abc\x01pool=p-1\x01\x01");
        for acceptance in ["", r#"{"request-id":"1"}"#] {
            let mut bearer = bearer();
            sent(&mut bearer, None);
            assert!(matches!(bearer.step(Some(acceptance.as_bytes())), Ok(Step::Done)));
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
