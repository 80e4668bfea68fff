//! Where an OAUTHBEARER token comes from, and the extensions that go with it.

mod assertion;
mod kafka;
mod request;
mod strimzi;
#[cfg(test)]
mod tests;
mod unsigned;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use request::{Grant, TokenRequest};
use unsigned::UnsignedClaims;

use super::token::Token;
use crate::auth::classes::LOGIN_HANDLER;
use crate::auth::mechanism::Mechanism;
use crate::auth::options::{Options, Setting};
use crate::config::SettingsError;
use crate::config::url::file_url_path;

const ENDPOINT: &str = "sasl.oauthbearer.token.endpoint.url";
const LIBRDKAFKA_CONFIG: &str = "sasl.oauthbearer.config";

#[derive(Clone, Debug)]
pub(crate) struct OAuthSettings {
    pub source: TokenSource,
    pub extensions: BTreeMap<String, String>,
    subject_claim: String,
}

#[derive(Clone, Debug)]
pub(crate) enum TokenSource {
    Given { place: String, token: Token },
    File(PathBuf),
    Unsigned(UnsignedClaims),
    Endpoint(Box<TokenRequest>),
}

impl OAuthSettings {
    pub fn read(options: &Options) -> Result<Self, SettingsError> {
        Ok(Self {
            source: TokenSource::read(options)?,
            extensions: extensions(options)?,
            subject_claim: options
                .text(&["sasl.oauthbearer.sub.claim.name"])
                .unwrap_or("sub".into()),
        })
    }

    /// Then no handler is needed to get one.
    pub fn has_token_at_hand(options: &Options) -> bool {
        let is_file = options.text(&[ENDPOINT]).is_some_and(|url| file_url_path(&url).is_some());
        options.mechanism == Mechanism::OAuthBearer && is_file
    }

    /// What an endpoint will put in its token cannot be known here: it is often not the client id.
    pub fn subject(&self) -> Option<String> {
        let token = match &self.source {
            TokenSource::Given { token, .. } => token.clone(),
            TokenSource::File(path) => Token::from_file(path).ok()?,
            TokenSource::Unsigned(claims) => return Some(claims.principal.clone()),
            TokenSource::Endpoint(_) => return None,
        };
        token.claim(&self.subject_claim)?.as_str().map(str::to_owned)
    }
}

impl TokenSource {
    fn read(options: &Options) -> Result<Self, SettingsError> {
        let handler = options.get(&[LOGIN_HANDLER]);
        let is_default_handler =
            handler.as_ref().is_none_or(|handler| handler.text().contains("Unsecured"));
        if is_default_handler && options.with_prefix("unsecuredLogin").next().is_some() {
            return UnsignedClaims::from_jaas(options).map(Self::Unsigned);
        }
        if let Some(path) = options.text(&["oauth.access.token.location"]) {
            return Ok(Self::File(path.into()));
        }
        if let Some(given) = options.get(&["oauth.access.token"]) {
            let token = Token::new(given.text()).ok_or_else(|| {
                given.invalid("it is not a token", "Give the token alone, with no `Bearer`")
            })?;
            return Ok(Self::Given { place: given.place, token });
        }
        if let Some(request) = kafka::of_instance(options)? {
            return Ok(Self::Endpoint(request.into()));
        }
        let is_strimzi = options.names_strimzi_handler()
            || handler.is_none() && options.with_prefix("oauth.").next().is_some();
        let endpoints = [ENDPOINT, "oauth.token.endpoint.uri"];
        let of_strimzi = options
            .get(&endpoints[1..])
            .filter(|_| is_strimzi && !OAuthSettings::has_token_at_hand(options));
        if let Some(endpoint) = of_strimzi.or_else(|| options.get(&endpoints)) {
            return Ok(match file_url_path(endpoint.text()) {
                Some(path) => Self::File(path),
                None if is_strimzi => Self::Endpoint(strimzi::request(&endpoint, options)?.into()),
                None => Self::Endpoint(kafka::request(&endpoint, options)?.into()),
            });
        }
        if let Some(config) = options.get(&[LIBRDKAFKA_CONFIG]) {
            return UnsignedClaims::from_librdkafka(&config).map(Self::Unsigned);
        }
        let fix = format!(
            "Set {ENDPOINT} to the identity provider's token URL, or to file:///PATH for a file that holds a token"
        );
        Err(options.invalid("nothing says where the OAUTHBEARER token comes from", fix))
    }
}

fn extensions(options: &Options) -> Result<BTreeMap<String, String>, SettingsError> {
    let mut extensions = BTreeMap::new();
    let mut add = |key: &str, value: &str, setting: &Setting| {
        let is_key =
            !key.is_empty() && key != "auth" && key.chars().all(|c| c.is_ascii_alphabetic());
        let is_value =
            !value.is_empty() && value.chars().all(|c| matches!(c, ' '..='~' | '\t' | '\r' | '\n'));
        if !(is_key && is_value) {
            let fix = "Give each extension a name of letters only, other than `auth`, and a value in printable ASCII";
            return Err(setting.invalid("a broker cannot parse this SASL extension", fix));
        }
        extensions.insert(key.to_owned(), value.to_owned());
        Ok(())
    };
    for prefix in ["extension_", "unsecuredLoginExtension_", "oauth.sasl.extension."] {
        for (key, setting) in options.with_prefix(prefix) {
            add(key, setting.text(), &setting)?;
        }
    }
    for (name, separator, prefix) in
        [(LIBRDKAFKA_CONFIG, ' ', "extension_"), ("sasl.oauthbearer.extensions", ',', "")]
    {
        let Some(list) = options.get(&[name]) else { continue };
        for (key, value) in pairs(&list, separator) {
            if let Some(key) = key.strip_prefix(prefix) {
                add(key, value, &list)?;
            }
        }
    }
    Ok(extensions)
}

/// The items of a list of `key=value`.
fn pairs(list: &Setting, separator: char) -> impl Iterator<Item = (&str, &str)> {
    let items = list.text().split(separator).map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.split_once('=').unwrap_or((item, "")))
}
