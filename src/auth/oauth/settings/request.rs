//! The request to make of a token endpoint, whichever client's settings describe it.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use super::assertion::Assertion;
use crate::auth::options::{Options, Setting};
use crate::config::{
    Environment, Properties, Secret, SettingsError, Url, file, shown_path, url_encoded,
};
use crate::model::Problem;
use crate::tls::{TlsSettings, add_jvm_trust_store};

pub(super) const JWT_ASSERTION: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grant {
    ClientSecret,
    ClientAssertion,
    Password,
    RefreshToken,
    JwtBearer,
    /// Azure's instance metadata service gives a token to whoever asks.
    AzureInstance,
}

#[derive(Clone, Debug)]
pub(crate) struct TokenRequest {
    pub grant: Grant,
    pub url: Url,
    pub tls: TlsSettings,
    /// It may name a proxy.
    pub environment: Environment,
    /// For HTTP's Basic scheme.
    pub basic: Option<Basic>,
    pub(super) form: Vec<(&'static str, Value)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Basic {
    pub secret: Secret,
    /// The client's id and that secret.
    pub encoded: Secret,
}

impl Basic {
    pub(super) fn new(id: &str, secret: &str, encode: impl Fn(&str) -> String) -> Self {
        let pair = Secret::new(format!("{}:{}", encode(id.trim()), encode(secret.trim())));
        Self {
            secret: Secret::new(secret.into()),
            encoded: Secret::new(BASE64.encode(pair.expose())),
        }
    }
}

/// A field of the form.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// It is no secret, and is sent as it is.
    Encoded(String),
    Secret(Secret),
    /// It is read for each request, since whoever writes it renews it.
    File(PathBuf),
    Signed(Box<Assertion>),
}

impl Value {
    pub fn plain(text: &str) -> Self {
        Self::Encoded(url_encoded(text))
    }
}

impl TokenRequest {
    pub(super) fn new(
        grant: Grant,
        endpoint: &Setting,
        options: &Options,
    ) -> Result<Self, SettingsError> {
        let fix = "Write https://HOST/PATH, or file:///PATH for a file that holds a token";
        let url = Url::parse(endpoint.text()).map_err(|cause| endpoint.invalid(cause, fix))?;
        let (tls, environment) = (endpoint_tls(options)?, options.environment.clone());
        Ok(Self { grant, url, tls, environment, basic: None, form: Vec::new() })
    }

    /// The body, and the secrets in it.
    pub fn form(&self) -> Result<(Secret, Vec<Secret>), Problem> {
        let (mut fields, mut secrets) = (Vec::new(), Vec::new());
        for (name, value) in &self.form {
            let secret = match value {
                Value::Encoded(text) => {
                    fields.push(format!("{name}={text}"));
                    continue;
                }
                Value::Secret(secret) => secret.clone(),
                Value::Signed(assertion) => assertion.sign()?,
                Value::File(path) => {
                    let problem = |cause| {
                        Problem::new(
                            shown_path(path),
                            cause,
                            format!("Put the {} in that file", name.replace('_', " ")),
                        )
                    };
                    let text = file::read_text(path).map_err(problem)?;
                    let text = Some(text.expose().trim()).filter(|text| !text.is_empty());
                    Secret::new(text.ok_or_else(|| problem("it is empty".into()))?.into())
                }
            };
            fields.push(format!("{name}={}", url_encoded(secret.expose())));
            secrets.push(secret);
        }
        Ok((Secret::new(Secret::new(fields).expose().join("&")), secrets))
    }
}

/// The endpoint does not share the brokers' TLS settings, in any client.
fn endpoint_tls(options: &Options) -> Result<TlsSettings, SettingsError> {
    const STRIMZI_KEYS: [&str; 4] = [
        "ssl.truststore.location",
        "ssl.truststore.certificates",
        "ssl.truststore.password",
        "ssl.endpoint.identification.algorithm",
    ];
    let mut tls = Properties::default();
    for (name, key) in [("https.ca.location", "ssl.ca.location"), ("https.ca.pem", "ssl.ca.pem")] {
        if let Some(property) = options.properties.get(name) {
            tls.set(&property.place, key, Secret::new(property.value().into()));
        }
    }
    if let Some(entry) = &options.jaas {
        for (name, value) in &entry.options {
            let key = name.trim_start_matches("oauth.");
            if key.starts_with("ssl.") {
                tls.set(&entry.place, key, value.clone());
            }
        }
    }
    for key in STRIMZI_KEYS {
        if let Some(setting) = options.strimzi_override(&format!("oauth.{key}")) {
            tls.set(&setting.place, key, setting.value);
        }
    }
    add_jvm_trust_store(&mut tls, options.environment);
    TlsSettings::read(&tls)
}
