//! An assertion that is signed here (RFC 7523), from the settings `sasl.oauthbearer.assertion.*`.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::auth::crypto::random;
use crate::auth::options::{Options, Setting};
use crate::config::{Secret, SettingsError, file};
use crate::model::{Problem, hex};
use crate::tls::JwsKey;

const KEYS: [&str; 2] =
    ["sasl.oauthbearer.assertion.private.key.file", "sasl.oauthbearer.assertion.private.key.pem"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Template {
    header: Map<String, Value>,
    payload: Map<String, Value>,
}

#[derive(Clone, Debug)]
pub(super) struct Assertion {
    key: JwsKey,
    template: Template,
    /// In seconds, after and before the moment of signing.
    lifetime: u32,
    leeway: u32,
    has_id: bool,
}

impl Assertion {
    pub fn read(options: &Options) -> Result<Self, SettingsError> {
        let get = |name: &str| options.get(&[&format!("sasl.oauthbearer.assertion.{name}")]);
        let seconds = |name, usual| {
            get(name).map_or(Ok(usual), |it| {
                it.text().parse().map_err(|_| {
                    it.invalid("it is not a number of seconds", "Write a whole number")
                })
            })
        };
        let properties = options.properties;
        let algorithm = properties.get("sasl.oauthbearer.assertion.algorithm");
        let algorithm = algorithm
            .map_or(Ok("RS256"), |it| it.choose(&[("RS256", "RS256"), ("ES256", "ES256")]))?;
        let key = properties.latest(&KEYS).ok_or_else(|| {
            options.invalid(
                "the grant needs an assertion, and none is given",
                format!("Set sasl.oauthbearer.assertion.file, or {} to sign one", KEYS[0]),
            )
        })?;
        let mut template =
            get("template.file").map(|it| read_template(&it)).transpose()?.unwrap_or_default();
        // In Java the template beats these, and in librdkafka they beat it.
        let is_librdkafka =
            options.get(&["sasl.oauthbearer.method", "sasl.oauthbearer.grant.type"]).is_some();
        for name in ["aud", "iss", "sub"] {
            if let Some(claim) = get(&format!("claim.{name}"))
                .filter(|_| is_librdkafka || !template.payload.contains_key(name))
            {
                template.payload.insert(name.into(), claim.text().into());
            }
        }
        Ok(Self {
            key: JwsKey::read(
                properties,
                key,
                "sasl.oauthbearer.assertion.private.key.passphrase",
                algorithm,
            )?,
            template,
            lifetime: seconds("claim.exp.seconds", 300)?,
            leeway: seconds("claim.nbf.seconds", 60)?,
            has_id: options.is_true("sasl.oauthbearer.assertion.claim.jti.include"),
        })
    }

    pub fn sign(&self) -> Result<Secret, Problem> {
        let (Template { mut header, mut payload }, now) =
            (self.template.clone(), Timestamp::now().as_second());
        header.extend([("alg".into(), self.key.algorithm.into()), ("typ".into(), "JWT".into())]);
        let times = [
            ("iat", now),
            ("exp", now + i64::from(self.lifetime)),
            ("nbf", now - i64::from(self.leeway)),
        ];
        payload.extend(times.map(|(name, time)| (name.into(), time.into())));
        if self.has_id {
            payload.insert("jti".into(), hex(&random::<16>()?, "").into());
        }
        let body = [header, payload]
            .map(|part| BASE64_URL.encode(Value::Object(part).to_string()))
            .join(".");
        let failed = || Problem::new(KEYS[0], "the key cannot sign", "Export the key again");
        let signature = self.key.sign(body.as_bytes()).ok_or_else(failed)?;
        Ok(Secret::new(format!("{body}.{}", BASE64_URL.encode(signature))))
    }
}

fn read_template(setting: &Setting) -> Result<Template, SettingsError> {
    let path = setting.text().as_ref();
    let invalid = |cause| {
        let fix = r#"Give a file that holds {"header": {...}, "payload": {...}}"#;
        SettingsError::invalid(file::named_in(path, &setting.place), cause, fix)
    };
    let text = file::read_text(path).map_err(invalid)?;
    serde_json::from_str(text.expose())
        .map_err(|error| invalid(format!("it is not a template, at line {}", error.line())))
}
