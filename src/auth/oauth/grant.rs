//! Asking a token endpoint for a token (RFC 6749).

use jiff::{SignedDuration, Timestamp};
use reqwest::StatusCode;
use serde_json::Value;
use tokio::time::Instant;

use super::settings::{Grant, TokenRequest};
use super::token::Token;
use crate::auth::renewing::Expiring;
use crate::auth::web_service::{no_reply, quoted};
use crate::config::Secret;
use crate::model::Problem;
use crate::transport::http;

/// Used when neither the reply nor the token's claims give a lifetime.
const ASSUMED_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const TRUST_FIX: &str = r#"Add ssl.truststore.location="..." to the login module, or set https.ca.location; the brokers' trust store does not apply to the token endpoint"#;
const URL_FIX: &str =
    "Use the token_endpoint from the provider's /.well-known/openid-configuration";

pub(super) async fn fetch(
    client: &TokenRequest,
    deadline: Instant,
) -> Result<Expiring<Token>, Problem> {
    let (form, mut secrets) = client.form()?;
    let basic = client.basic.as_ref();
    secrets.extend(basic.into_iter().flat_map(|it| [it.secret.clone(), it.encoded.clone()]));
    let authorization = basic.map(|it| Secret::new(format!("Basic {}", it.encoded.expose())));
    let mut headers = vec![("accept", "application/json")];
    headers.extend(authorization.as_ref().map(|it| ("authorization", it.expose().as_str())));
    let request = if client.grant == Grant::AzureInstance {
        headers.push(("metadata", "true"));
        http::get(&client.url, &headers)
    } else {
        headers.push(("content-type", "application/x-www-form-urlencoded"));
        http::post(&client.url, &headers, form.expose().clone())
    };
    let reply = http::send(request, &client.tls, &client.environment, deadline).await;
    let reply = reply.map_err(|cause| no_reply(&client.url, &cause, TRUST_FIX))?;
    let body: Value = serde_json::from_str(reply.body.expose()).unwrap_or_default();
    let token = ["access_token", "id_token"]
        .iter()
        .find_map(|field| Token::new(body.get(field)?.as_str()?));
    let token = token.filter(|_| reply.status.is_success());
    let token = token.ok_or_else(|| refusal(client, reply.status, &body, &secrets))?;
    let expires_at = expiry(&token, &body, Timestamp::now());
    Ok(Expiring::new(token, expires_at))
}

fn expiry(token: &Token, body: &Value, now: Timestamp) -> Timestamp {
    // Entra ID's first endpoint writes the number as a string.
    let seconds = body
        .get("expires_in")
        .and_then(|value| value.as_i64().or_else(|| value.as_str()?.parse().ok()));
    let stated =
        seconds.and_then(|seconds| now.checked_add(SignedDuration::from_secs(seconds)).ok());
    stated.into_iter().chain(token.expiry()).min().unwrap_or(now + ASSUMED_LIFETIME)
}

/// Only the fields for errors are shown: the rest of a reply may hold a token.
fn refusal(client: &TokenRequest, status: StatusCode, body: &Value, secrets: &[Secret]) -> Problem {
    let field = |name| body.get(name).and_then(Value::as_str);
    let said: Vec<_> =
        ["error", "error_description", "errorSummary"].into_iter().filter_map(field).collect();
    let cause = match quoted(&said.join(": "), &Vec::from_iter(secrets)) {
        said if said.is_empty() => format!("it answered {status}, with no token"),
        said => format!("it answered {status}: {said}"),
    };
    let fix = match (field("error"), status.as_u16()) {
        (Some("invalid_scope"), _) => "Set the scope to one that this client may ask for",
        (Some("unauthorized_client" | "unsupported_grant_type"), 400) => &format!(
            "Allow this client the {} grant at the identity provider",
            match client.grant {
                Grant::Password => "password",
                Grant::RefreshToken => "refresh token",
                Grant::JwtBearer => "jwt-bearer",
                _ => "client credentials",
            }
        ),
        (Some("invalid_grant"), _) if client.grant == Grant::Password => {
            "Check oauth.password.grant.username and its password, and that the user may log in"
        }
        (Some("invalid_grant"), _) if client.grant == Grant::RefreshToken => {
            "The refresh token has expired, was revoked or was spent. Get a new one"
        }
        (Some(_), 400..=403)
            if matches!(client.grant, Grant::ClientAssertion | Grant::JwtBearer) =>
        {
            "Check that the identity provider has the assertion's key, and accepts its iss, sub and aud. Some need sasl.oauthbearer.assertion.claim.jti.include=true"
        }
        (Some("invalid_client"), _) | (_, 401 | 403) => {
            "Check the client id and secret. If they hold `+`, `%` or `:`, try sasl.oauthbearer.header.urlencode=true"
        }
        (_, 429 | 500..) => "The identity provider is busy or failing; try again",
        (Some(_), _) => {
            "Check the client id, secret and scope against the identity provider's message"
        }
        (None, _) => URL_FIX,
    };
    Problem::new(&client.url, cause, fix)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_lasts_until_the_earliest_end_that_is_stated() {
        // The claims are {"exp":100}.
        let (jwt, opaque) = ("e30.eyJleHAiOjEwMH0.", "opaque");
        for (token, expires_in, expected) in [
            (jwt, json!(60), 60),
            (jwt, json!(3600), 100),
            (opaque, json!("3599"), 3599),
            (opaque, json!(i64::MAX), 300),
            (opaque, json!(null), 300),
        ] {
            let body = json!({ "expires_in": expires_in });
            assert_eq!(
                expiry(&Token::new(token).unwrap(), &body, Timestamp::UNIX_EPOCH).as_second(),
                expected
            );
        }
    }
}
