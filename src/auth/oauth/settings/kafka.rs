//! The grants of Kafka's Java client and of librdkafka.

use super::ENDPOINT;
use super::assertion::Assertion;
use super::request::{Basic, Grant, JWT_ASSERTION, TokenRequest, Value};
use crate::auth::classes::RETRIEVER;
use crate::auth::options::{Options, Setting};
use crate::config::{Secret, SettingsError, url_encoded};

const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const AZURE_INSTANCE: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const ASSERTION_FILE: &str = "sasl.oauthbearer.assertion.file";

pub(super) fn request(
    endpoint: &Setting,
    options: &Options,
) -> Result<TokenRequest, SettingsError> {
    let mut request = TokenRequest::new(grant(options)?, endpoint, options)?;
    let id = options.get(&["sasl.oauthbearer.client.id", "clientId", "oauth.client.id"]);
    let assertion = || match options.text(&[ASSERTION_FILE]) {
        Some(path) => Ok(Value::File(path.into())),
        None => Assertion::read(options).map(|it| Value::Signed(it.into())),
    };
    // RFC 6749 wants these encoded, but with a secret, Kafka's client sends them as written unless told otherwise.
    let should_encode = request.grant != Grant::ClientSecret
        || options.is_true("sasl.oauthbearer.header.urlencode");
    let encode = |text: &str| if should_encode { url_encoded(text) } else { text.into() };
    let grant_type =
        if request.grant == Grant::JwtBearer { JWT_BEARER } else { "client_credentials" };
    request.form.push(("grant_type", Value::plain(grant_type)));
    match request.grant {
        Grant::JwtBearer => request.form.push(("assertion", assertion()?)),
        Grant::ClientAssertion => {
            request.form.push(("client_assertion_type", Value::plain(JWT_ASSERTION)));
            request.form.push(("client_assertion", assertion()?));
            request.form.extend(id.map(|id| ("client_id", Value::plain(id.text()))));
        }
        _ => {
            let missing = |what: &str, option: &str, other: &str| {
                let fix = format!(r#"Add {option}="..." to the login module, or set {other}"#);
                endpoint.invalid(format!("no client {what} goes with it"), fix)
            };
            let id = id.ok_or_else(|| missing("id", "clientId", "sasl.oauthbearer.client.id"))?;
            let secret = options.get(&[
                "sasl.oauthbearer.client.secret",
                "clientSecret",
                "oauth.client.secret",
                "sasl.password",
            ]);
            let secret = secret.ok_or_else(|| {
                missing("secret", "clientSecret", "LAGPROBE_SASL_PASSWORD. To sign an assertion instead, set sasl.oauthbearer.assertion.claim.iss")
            })?;
            request.basic = Some(Basic::new(id.text(), secret.text(), encode));
        }
    }
    let scope = options.get(&["sasl.oauthbearer.scope", "scope"]);
    request.form.extend(scope.map(|scope| ("scope", Value::Encoded(encode(scope.text().trim())))));
    Ok(request)
}

fn grant(options: &Options) -> Result<Grant, SettingsError> {
    let by_type = options.properties.get("sasl.oauthbearer.grant.type");
    let by_type = by_type
        .map(|it| it.choose(&[("client_credentials", false), (JWT_BEARER, true)]))
        .transpose()?;
    let by_class =
        options.text(&[RETRIEVER]).is_some_and(|it| it.ends_with(".JwtBearerJwtRetriever"));
    // librdkafka proves a client only by its secret.
    let is_librdkafka = by_type.is_some() || options.get(&["sasl.oauthbearer.method"]).is_some();
    Ok(match options.get(&[ASSERTION_FILE, "sasl.oauthbearer.assertion.claim.iss"]) {
        _ if by_class || by_type == Some(true) => Grant::JwtBearer,
        Some(_) if !is_librdkafka => Grant::ClientAssertion,
        _ => Grant::ClientSecret,
    })
}

/// librdkafka's token from the metadata service of a cloud.
pub(super) fn of_instance(options: &Options) -> Result<Option<TokenRequest>, SettingsError> {
    let Some(kind) = options.properties.get("sasl.oauthbearer.metadata.authentication.type") else {
        return Ok(None);
    };
    let fix = format!("Put the token in a file, set {ENDPOINT}=file:///PATH, and leave this out");
    match kind.choose(&[("none", None), ("azure_imds", Some(true)), ("aws_iam", Some(false))])? {
        None => return Ok(None),
        Some(false) => {
            return Err(kind.invalid("lagprobe cannot get a web identity token from AWS", fix));
        }
        Some(true) => {}
    }
    let config = options.text(&["sasl.oauthbearer.config"]).unwrap_or_default();
    let query = config.split(',').find_map(|item| item.trim().strip_prefix("query="));
    let base = options.text(&[ENDPOINT]).or(query.map(|_| AZURE_INSTANCE.into()));
    let base = base.ok_or_else(|| {
        kind.invalid(
            "nothing says which token to ask for",
            "Set sasl.oauthbearer.config=query=api-version=...&resource=...",
        )
    })?;
    let url = match query {
        Some(query) => format!("{base}{}{query}", if base.contains('?') { '&' } else { '?' }),
        None => base,
    };
    let endpoint = Setting { place: kind.place.clone(), value: Secret::new(url) };
    let request = TokenRequest::new(Grant::AzureInstance, &endpoint, options)?;
    // A proxy would answer with its own host's token.
    Ok(Some(TokenRequest { environment: Default::default(), ..request }))
}
