use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::auth::options::LoginSources;
use crate::auth::settings::Login;
use crate::auth::settings::tests::{assert_refused, read, with_variables};
use crate::settings::tests::file_holding;

const URL: &str = "sasl.oauthbearer.token.endpoint.url=http://localhost/token";

fn java(options: &str, more: &str) -> String {
    let module = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule";
    librdkafka(&format!("sasl.jaas.config={module} required {options};\n{more}"))
}

fn librdkafka(text: &str) -> String {
    format!("sasl.mechanism=OAUTHBEARER\n{text}")
}

fn oauth(text: &str) -> OAuthSettings {
    let Login::OAuth(oauth) = read(text, &LoginSources::default()).unwrap().login else { panic!() };
    oauth
}

#[test]
fn both_dialects_describe_the_same_unsigned_token() {
    let options = r#"unsecuredLoginPrincipalClaimName=who unsecuredLoginStringClaim_who=ann unsecuredLoginListClaim_scope="|a|b" unsecuredLoginLifetimeSeconds="60" unsecuredLoginExtension_trace=on"#;
    let config = "sasl.oauthbearer.config=principalClaimName=who principal=ann  scope=a,b lifeSeconds=60 extension_trace=on";
    for text in [java(options, URL), librdkafka(config)] {
        let oauth = oauth(&text);
        assert_eq!(oauth.subject().unwrap(), "ann");
        assert_eq!(json!(oauth.extensions), json!({ "trace": "on" }));
        let TokenSource::Unsigned(claims) = oauth.source else { panic!() };
        let token = claims.token(Timestamp::from_second(1000).unwrap());
        let claims = ["who", "scope", "iat", "exp"].map(|name| token.claim(name));
        assert_eq!(json!(claims), json!(["ann", ["a", "b"], 1000, 1060]));
    }
}

#[test]
fn credentials_are_url_encoded_only_on_request() {
    for (encode, basic, scope) in
        [("false", "YSBiOmMrZA==", "x y"), ("true", "YSUyMGI6YyUyQmQ=", "x%20y")]
    {
        let more = format!("{URL}\nsasl.oauthbearer.header.urlencode={encode}");
        let text = java(r#"clientId="a b" clientSecret="c+d" scope="x y""#, &more);
        let TokenSource::Endpoint(client) = oauth(&text).source else { panic!() };
        assert_eq!(client.basic.as_ref().unwrap().encoded.expose(), basic);
        assert_eq!(
            *client.form().unwrap().0.expose(),
            format!("grant_type=client_credentials&scope={scope}")
        );
    }
}

#[test]
fn the_subject_is_read_from_a_token_at_hand() {
    let token = Token::unsigned(&json!({ "sub": "1234", "name": "ann" }));
    let file = file_holding(token.expose());
    let from_file =
        format!("{ENDPOINT}=file:{}\nsasl.oauthbearer.sub.claim.name=name", file.path().display());
    assert_eq!(oauth(&java("", &from_file)).subject().unwrap(), "ann");
    let given = java(&format!("oauth.access.token={}", token.expose()), "");
    assert_eq!(oauth(&given).subject().unwrap(), "1234");
}

#[test]
fn says_what_a_token_source_lacks() {
    let client = "clientId=a clientSecret=hunter2";
    assert_refused(&[
        (java("", ""), "nothing says where the OAUTHBEARER token comes from"),
        (
            java("", "sasl.login.callback.handler.class=com.example.Own"),
            "cannot run this Java class",
        ),
        (java("clientSecret=hunter2", URL), "no client id"),
        (java("clientId=a", URL), "no client secret"),
        (java(client, &format!("{ENDPOINT}=https://a:hunter2@idp")), "cannot hold a user name"),
        (java(client, &format!("{ENDPOINT}=/var/token")), "file:///PATH"),
        (
            java(&format!("{client} extension_pool_id=a"), URL),
            "option extension_pool_id: a broker cannot",
        ),
        (
            java(client, &format!("{URL}\nsasl.oauthbearer.extensions=hunter2")),
            "a broker cannot parse",
        ),
        (java(r#"oauth.access.token="Bearer hunter2""#, ""), "it is not a token"),
        (java("unsecuredLoginStringClaim_name=a", ""), "Add unsecuredLoginStringClaim_sub"),
        (java("unsecuredLoginNumberClaim_n=a", ""), "it is not a number"),
        (librdkafka("sasl.oauthbearer.config=principal=a lifeSeconds=0"), "above 0"),
        (librdkafka("sasl.oauthbearer.config=scope=a"), "Add principal=USER"),
    ]);
}

const STRIMZI: &str = "sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler";

/// The Basic login, decoded, and the form.
fn request(text: &str, variables: &[(&str, &str)]) -> (String, String) {
    let Login::OAuth(oauth) = read(text, &with_variables(variables)).unwrap().login else {
        panic!()
    };
    let TokenSource::Endpoint(request) = oauth.source else { panic!() };
    let basic =
        request.basic.as_ref().map(|it| BASE64_STANDARD.decode(it.encoded.expose()).unwrap());
    (
        String::from_utf8(basic.unwrap_or_default()).unwrap(),
        request.form().unwrap().0.expose().clone(),
    )
}

#[test]
fn strimzi_takes_the_first_grant_that_its_settings_allow() {
    let password = "oauth.password.grant.username=ann oauth.password.grant.password='p&w'";
    let of_ann = "grant_type=password&username=ann&password=p%26w";
    for (options, variables, basic, form) in [
        (&*format!("oauth.client.secret=s {password}"), &[][..], "app:s", of_ann),
        (password, &[], "app:", of_ann),
        (
            &format!("{password} oauth.refresh.token=r"),
            &[],
            "",
            "grant_type=refresh_token&refresh_token=r&client_id=app",
        ),
        (
            "oauth.client.secret=s oauth.client.assertion=a",
            &[("OAUTH_CLIENT_SECRET", "v")],
            "app:v",
            "grant_type=client_credentials",
        ),
        (
            "",
            &[("OAUTH_CLIENT_SECRET", "v"), ("KAFKA_OPTS", "-Doauth.client.secret=d")],
            "app:d",
            "grant_type=client_credentials",
        ),
    ] {
        let text = java(
            &format!("oauth.token.endpoint.uri='http://localhost/' oauth.client.id=app {options}"),
            STRIMZI,
        );
        assert_eq!(request(&text, variables), (basic.into(), form.into()), "{options}");
    }
}

#[test]
fn an_assertion_beats_the_secret_in_java_and_not_in_librdkafka() {
    let file = file_holding("a.b.c\r\n");
    let assertion = format!("{URL}\nsasl.oauthbearer.assertion.file={}", file.path().display());
    let proved = request(&java("clientId=app clientSecret=s", &assertion), &[]);
    assert!(
        proved.0.is_empty()
            && proved.1.ends_with("jwt-bearer&client_assertion=a.b.c&client_id=app"),
        "{proved:?}"
    );
    let oidc = librdkafka(&format!(
        "{assertion}\nsasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.id=app\nsasl.oauthbearer.client.secret=s"
    ));
    assert_eq!(request(&oidc, &[]).0, "app:s");
    let bearer = request(
        &format!("{oidc}\nsasl.oauthbearer.grant.type=urn:ietf:params:oauth:grant-type:jwt-bearer"),
        &[],
    );
    assert_eq!(
        bearer,
        (
            "".into(),
            "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=a.b.c"
                .into()
        )
    );
}

#[test]
fn a_class_that_we_cannot_run_stops_the_run_unless_a_token_is_at_hand() {
    let handler = "sasl.login.callback.handler.class=com.example.Own";
    let client = "clientId=a clientSecret=hunter2";
    assert_refused(&[
        (java(client, &format!("{URL}\n{handler}")), "decides who logs in"),
        (
            java(client, &format!("{URL}\nsasl.oauthbearer.jwt.retriever.class=a.B")),
            "decides who logs in",
        ),
        (
            format!("sasl.mechanism=PLAIN\nsasl.username=u\nsasl.password=hunter2\n{handler}"),
            "decides who logs in",
        ),
    ]);
    assert!(matches!(
        oauth(&java("", &format!("{handler}\n{ENDPOINT}=file:/t"))).source,
        TokenSource::File(_)
    ));
}
