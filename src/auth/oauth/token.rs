//! A bearer token, and what can be read from it without a key.

use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::config::{Secret, file, shown_path};
use crate::model::Problem;

#[derive(Clone, Debug)]
pub(crate) struct Token(Secret);

impl Token {
    /// `None` unless it has the form of RFC 6750, which is all that a broker will parse.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let body = text.trim_end_matches('=');
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~+/".contains(c);
        (!body.is_empty() && body.chars().all(is_allowed)).then(|| Self(Secret::new(text.into())))
    }

    pub fn from_file(path: &Path) -> Result<Self, Problem> {
        let problem = |cause| {
            let fix = "Put the access token in that file, alone, with no quotes and no `Bearer`";
            Problem::new(shown_path(path), cause, fix)
        };
        let text = file::read_text(path).map_err(problem)?;
        Self::new(text.expose()).ok_or_else(|| problem("it does not hold a token".into()))
    }

    /// Any text is a valid token in base64url.
    #[cfg(feature = "aws")]
    pub fn base64_of(text: &str) -> Self {
        Self(Secret::new(BASE64_URL.encode(text)))
    }

    pub fn unsigned(claims: &Value) -> Self {
        let [header, claims] =
            [r#"{"alg":"none"}"#, &claims.to_string()].map(|part| BASE64_URL.encode(part));
        Self(Secret::new(format!("{header}.{claims}.")))
    }

    pub fn expose(&self) -> &str {
        self.0.expose()
    }

    /// `None` for a token that is not a JWT, too.
    pub fn claim(&self, name: &str) -> Option<Value> {
        let claims =
            BASE64_URL.decode(self.expose().split('.').nth(1)?.trim_end_matches('=')).ok()?;
        serde_json::from_slice::<Value>(&claims).ok()?.get(name).cloned()
    }

    pub fn expiry(&self) -> Option<Timestamp> {
        let seconds = SignedDuration::try_from_secs_f64(self.claim("exp")?.as_f64()?).ok()?;
        Timestamp::from_second(seconds.as_secs()).ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn trims_white_space_and_refuses_the_rest() {
        assert_eq!(Token::new(" a.b-_~+/==\r\n").unwrap().expose(), "a.b-_~+/==");
        for text in ["", "==", "Bearer a", "\"a\"", "a\nb", "a\u{1}key=value", "a=b"] {
            assert!(Token::new(text).is_none(), "{text}");
        }
    }

    #[test]
    fn the_expiry_is_known_only_from_a_valid_claim() {
        let expiry =
            |exp| Token::unsigned(&json!({ "exp": exp })).expiry().map(Timestamp::as_second);
        assert_eq!(expiry(json!(1.7e9 + 0.5)), Some(1_700_000_000));
        assert_eq!([expiry(json!(1e300)), expiry(json!(1e15)), expiry(json!("soon"))], [None; 3]);
        assert_eq!(Token::new("opaque").unwrap().expiry(), None);
    }
}
