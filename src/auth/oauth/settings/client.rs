//! The client credentials grant of OAuth 2.0, under Java's, Strimzi's and librdkafka's setting names.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use crate::auth::options::{Options, Setting};
use crate::config::{Properties, Secret, SettingsError, Url, url_encoded};
use crate::tls::TlsSettings;

const CLIENT_ID: &[&str] = &["sasl.oauthbearer.client.id", "clientId", "oauth.client.id"];
const CLIENT_SECRET: &[&str] =
    &["sasl.oauthbearer.client.secret", "clientSecret", "oauth.client.secret", "sasl.password"];

/// The request to make of a token endpoint.
#[derive(Clone, Debug)]
pub(crate) struct ClientCredentials {
    pub url: Url,
    pub tls: TlsSettings,
    pub secret: Secret,
    /// The id and secret, encoded for HTTP's Basic scheme.
    pub basic: Secret,
    pub form: String,
}

impl ClientCredentials {
    pub fn read(endpoint: &Setting, options: &Options) -> Result<Self, SettingsError> {
        let fix = "Write https://HOST/PATH, or file:///PATH for a file that holds a token";
        let url = Url::parse(endpoint.text()).map_err(|cause| endpoint.invalid(cause, fix))?;
        let required = |what: &str, names: &[&str], option: &str, other: &str| {
            let fix = format!(
                r#"Add {option}="..." to the login module, or set {other}. lagprobe supports only OAuth's client credentials grant; for any other, put the token in a file and give its file:// URL"#
            );
            let missing = || endpoint.invalid(format!("no client {what} goes with it"), fix);
            options.get(names).ok_or_else(missing)
        };
        let id = required("id", CLIENT_ID, "clientId", "sasl.oauthbearer.client.id")?;
        let secret = required("secret", CLIENT_SECRET, "clientSecret", "LAGPROBE_SASL_PASSWORD")?;

        // RFC 6749 wants these encoded, but Kafka's client sends them as written unless told otherwise.
        let should_encode = options.is_true("sasl.oauthbearer.header.urlencode");
        let encode =
            |text: &str| if should_encode { url_encoded(text.trim()) } else { text.trim().into() };
        let pair = Secret::new(format!("{}:{}", encode(id.text()), encode(secret.text())));
        let mut form = String::from("grant_type=client_credentials");
        if let Some(scope) = options.get(&["sasl.oauthbearer.scope", "scope"]) {
            form += &format!("&scope={}", encode(scope.text()));
        }
        for name in ["scope", "audience"] {
            if let Some(strimzi) = options.get(&[&format!("oauth.{name}")]) {
                form += &format!("&{name}={}", url_encoded(strimzi.text()));
            }
        }
        let basic = Secret::new(BASE64.encode(pair.expose()));
        Ok(Self { url, tls: endpoint_tls(options)?, secret: secret.value, basic, form })
    }
}

/// The endpoint does not share the brokers' TLS settings, in any client.
fn endpoint_tls(options: &Options) -> Result<TlsSettings, SettingsError> {
    let mut tls = Properties::default();
    for (jvm, key) in [("", "location"), ("Password", "password")] {
        let name = format!("javax.net.ssl.trustStore{jvm}");
        if let Some(value) = options.environment.system_property(&name) {
            tls.set(&format!("-D{name}"), &format!("ssl.truststore.{key}"), Secret::new(value));
        }
    }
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
    TlsSettings::read(&tls)
}
