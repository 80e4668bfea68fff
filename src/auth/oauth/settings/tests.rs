use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::auth::options::LoginSources;
use crate::auth::settings::Login;
use crate::auth::settings::tests::{assert_refused, read};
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
        assert_eq!(client.basic.expose(), basic);
        assert_eq!(client.form, format!("grant_type=client_credentials&scope={scope}"));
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
