//! The grants of Strimzi's login handler, which takes the first that its settings allow.

use super::request::{Basic, Grant, JWT_ASSERTION, TokenRequest, Value};
use crate::auth::options::{Options, Setting};
use crate::config::SettingsError;

pub(super) fn request(
    endpoint: &Setting,
    options: &Options,
) -> Result<TokenRequest, SettingsError> {
    let get = |name: &str| options.get(&[&format!("oauth.{name}")]);
    let stored = |name: &str| {
        let file = get(&format!("{name}.location")).map(|path| Value::File(path.text().into()));
        file.or_else(|| Some(Value::Secret(get(name)?.value)))
    };
    let missing = |what: &str, name: &str| {
        let variable = format!("OAUTH_{}", name.to_uppercase().replace('.', "_"));
        endpoint.invalid(
            format!("no {what} goes with it"),
            format!(r#"Add oauth.{name}="..." to the login module, or set {variable}"#),
        )
    };
    let id = options.get(&["oauth.client.id", "sasl.oauthbearer.client.id", "clientId"]);
    let id = id.ok_or_else(|| missing("client id", "client.id"))?;
    let user = get("password.grant.username");
    // lagprobe's own variable holds the user's password where there is a user.
    let own = |applies: bool| options.get(&["sasl.password"]).filter(|_| applies);
    let secret = own(user.is_none()).or_else(|| {
        options.get(&["oauth.client.secret", "sasl.oauthbearer.client.secret", "clientSecret"])
    });
    let basic = |secret: &str| Basic::new(id.text(), secret, str::to_owned);
    let mut login = secret.as_ref().map(|secret| basic(secret.text()));
    let of_client = get("client.credentials.grant.type");
    let of_client = of_client.as_ref().map_or("client_credentials", Setting::text);
    let client_id = ("client_id", Value::plain(id.text()));

    let (grant, grant_type, fields) = if let Some(token) = stored("refresh.token") {
        (Grant::RefreshToken, "refresh_token", vec![("refresh_token", token), client_id])
    } else if let Some(user) = &user {
        let password = own(true).or_else(|| get("password.grant.password"));
        let password = password.ok_or_else(|| missing("password", "password.grant.password"))?;
        login.get_or_insert_with(|| basic(""));
        (
            Grant::Password,
            "password",
            vec![
                ("username", Value::plain(user.text())),
                ("password", Value::Secret(password.value)),
            ],
        )
    } else if secret.is_some() {
        (Grant::ClientSecret, of_client, Vec::new())
    } else {
        let assertion =
            stored("client.assertion").ok_or_else(|| missing("client secret", "client.secret"))?;
        let kind = Value::plain(
            get("client.assertion.type").as_ref().map_or(JWT_ASSERTION, Setting::text),
        );
        (
            Grant::ClientAssertion,
            of_client,
            vec![client_id, ("client_assertion", assertion), ("client_assertion_type", kind)],
        )
    };
    let mut form = vec![("grant_type", Value::plain(grant_type))];
    form.extend(fields);
    form.extend(
        ["scope", "audience"]
            .into_iter()
            .filter_map(|name| Some((name, Value::plain(get(name)?.text())))),
    );
    Ok(TokenRequest { basic: login, form, ..TokenRequest::new(grant, endpoint, options)? })
}
