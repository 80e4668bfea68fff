//! The unsigned JWTs that Kafka's default handlers make and accept, for development.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::auth::oauth::token::Token;
use crate::auth::options::{Options, Setting};
use crate::config::SettingsError;

const DEFAULT_LIFETIME_SECONDS: u32 = 3600;

#[derive(Clone, Debug)]
pub(crate) struct UnsignedClaims {
    pub principal: String,
    claims: Map<String, Value>,
    lifetime_seconds: u32,
}

impl UnsignedClaims {
    /// From the `unsecuredLogin...` options of Java's login module.
    pub fn from_jaas(options: &Options) -> Result<Self, SettingsError> {
        let mut claims = Map::new();
        for (name, setting) in options.with_prefix("unsecuredLoginStringClaim_") {
            claims.insert(name.into(), setting.text().into());
        }
        for (name, setting) in options.with_prefix("unsecuredLoginNumberClaim_") {
            let number: f64 = setting.text().trim().parse().map_err(|_| {
                setting.invalid("it is not a number", r#"Write one in quotes, as "1.5""#)
            })?;
            claims.insert(name.into(), number.into());
        }
        for (name, setting) in options.with_prefix("unsecuredLoginListClaim_") {
            // The first character is the separator.
            let mut chars = setting.text().chars();
            let separator = chars.next().unwrap_or(',');
            claims.insert(name.into(), chars.as_str().split_terminator(separator).collect());
        }
        let lifetime = options.get(&["unsecuredLoginLifetimeSeconds"]);
        let lifetime_seconds = lifetime
            .map_or(Ok(DEFAULT_LIFETIME_SECONDS), |setting| seconds(setting.text(), &setting))?;
        let claim = options.text(&["unsecuredLoginPrincipalClaimName"]).unwrap_or("sub".into());
        let Some(Value::String(principal)) = claims.get(claim.trim()).cloned() else {
            let fix = format!(r#"Add unsecuredLoginStringClaim_{claim}="USER""#);
            return Err(options.invalid("the unsigned token names no user", fix));
        };
        Ok(Self { principal, claims, lifetime_seconds })
    }

    /// From librdkafka's `sasl.oauthbearer.config`.
    pub fn from_librdkafka(config: &Setting) -> Result<Self, SettingsError> {
        let value =
            |name| super::pairs(config, ' ').find(|&(key, _)| key == name).map(|(_, value)| value);
        let principal = value("principal").filter(|principal| !principal.is_empty());
        let principal =
            principal.ok_or_else(|| config.invalid("it names no user", "Add principal=USER"))?;
        let mut claims = Map::new();
        claims.insert(value("principalClaimName").unwrap_or("sub").into(), principal.into());
        if let Some(scope) = value("scope") {
            claims.insert(
                value("scopeClaimName").unwrap_or("scope").into(),
                scope.split(',').collect(),
            );
        }
        let lifetime_seconds = value("lifeSeconds")
            .map_or(Ok(DEFAULT_LIFETIME_SECONDS), |text| seconds(text, config))?;
        Ok(Self { principal: principal.into(), claims, lifetime_seconds })
    }

    pub fn token(&self, now: Timestamp) -> Token {
        let mut claims = self.claims.clone();
        claims.insert("iat".into(), json!(now.as_second()));
        claims.insert("exp".into(), json!(now.as_second() + i64::from(self.lifetime_seconds)));
        Token::unsigned(&claims.into())
    }
}

fn seconds(text: &str, setting: &Setting) -> Result<u32, SettingsError> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0);
    seconds.ok_or_else(|| {
        setting.invalid("the lifetime is not a number of seconds", "Give a whole number above 0")
    })
}
