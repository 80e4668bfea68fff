//! OAUTHBEARER, with tokens from a file or an identity provider.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::{Brokers, OAUTH_MODULE, accept};
use crate::sim::{Action, Api, Authority, ClosedPort, Listener, Step, Subject, Tls};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::{Invocation, PASSWORD, USER, assert_holds};

const URL: &str = "sasl.oauthbearer.token.endpoint.url";
/// `app:hunter2-swordfish` in base64.
const BASIC: &str = "YXBwOmh1bnRlcjItc3dvcmRmaXNo";

fn brokers() -> Brokers {
    Brokers::start("OAUTHBEARER", |_| accept(""))
}

/// Hands out `token-1`, `token-2` and so on.
fn tokens(expires_in: u32) -> impl FnMut(&str) -> String {
    let mut count = 0;
    move |_| {
        count += 1;
        reply(200, json!({ "access_token": format!("token-{count}"), "expires_in": expires_in }))
    }
}

fn client_of(url: &str, brokers: &Brokers) -> Invocation {
    let run = brokers.lag().property(URL, url).property("sasl.oauthbearer.client.id", "app");
    run.env("LAGPROBE_SASL_PASSWORD", PASSWORD)
}

#[test]
fn each_dialect_fetches_one_token_for_all_brokers_and_sends_its_extensions() {
    let java = format!(
        "{URL}=URL
        sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
        sasl.jaas.config={OAUTH_MODULE} required clientId='app' clientSecret='{PASSWORD}' scope='kafka' \
            extension_logicalCluster='lkc-1' extension_identityPoolId='pool-2';"
    );
    let librdkafka = format!(
        "{URL}=URL
        sasl.oauthbearer.method=oidc
        sasl.oauthbearer.client.id=app
        sasl.oauthbearer.client.secret={PASSWORD}
        sasl.oauthbearer.scope=kafka
        sasl.oauthbearer.extensions=logicalCluster=lkc-1,identityPoolId=pool-2"
    );
    let strimzi = format!(
        "sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler
        sasl.jaas.config={OAUTH_MODULE} required oauth.token.endpoint.uri='URL' oauth.client.id=app \
            oauth.client.secret={PASSWORD} oauth.scope=kafka \
            oauth.sasl.extension.logicalCluster=lkc-1 oauth.sasl.extension.identityPoolId=pool-2;"
    );
    for file in [java, librdkafka, strimzi] {
        let (brokers, provider) = (brokers(), Endpoint::start(None, tokens(3600)));
        let file = file.replace("URL", &format!("{}/token?tenant=1", provider.url));
        brokers.lag().properties_file(&file).json().is_the_whole_shop();

        let [request] = provider.requests().try_into().unwrap();
        let form = "\r\n\r\ngrant_type=client_credentials&scope=kafka";
        assert_holds(
            &request,
            &["POST /token?tenant=1 ", &format!("Authorization: Basic {BASIC}\r"), form],
        );
        let expected =
            "n,,\x01auth=Bearer token-1\x01identityPoolId=pool-2\x01logicalCluster=lkc-1\x01\x01";
        let messages = brokers.messages();
        assert!(
            messages.len() >= 3 && messages.iter().all(|message| message == expected),
            "{messages:?}"
        );
    }
}

#[test]
fn a_token_is_replaced_once_it_has_run_out() {
    let (brokers, provider) = (brokers(), Endpoint::start(None, tokens(0)));
    client_of(&provider.url, &brokers).json().is_the_whole_shop();
    let messages = brokers.messages();
    assert!(messages[0].contains("token-1") && !messages[1].contains("token-1"), "{messages:?}");
}

#[test]
fn a_token_file_is_read_again_for_each_login() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (path, next) = (file.path().to_owned(), file.path().with_extension("next"));
    fs::write(&path, "first\n").unwrap();
    let brokers = Brokers::start("OAUTHBEARER", move |message| {
        if message.contains("first") {
            fs::write(&next, "second\r\n").and_then(|()| fs::rename(&next, &path)).unwrap();
        }
        accept("")
    });
    brokers
        .lag()
        .property(URL, &format!("file://{}", file.path().display()))
        .json()
        .is_the_whole_shop();
    assert_eq!(
        brokers.messages()[..2],
        ["first", "second"].map(|token| format!("n,,\x01auth=Bearer {token}\x01\x01"))
    );
}

#[test]
fn a_bad_token_file_or_a_refused_token_is_explained_and_never_shown() {
    let status = r#"{"status":"invalid_token"}"#;
    let brokers = Brokers::start("OAUTHBEARER", move |message| match message {
        "\x01" => Step::Reject { user: USER.into(), message: status.into() },
        _ => Step::Challenge(status.into()),
    });
    for (name, content, code, fact) in [
        ("elsewhere", PASSWORD.into(), "token-unavailable", "token: it cannot be read"),
        ("token", format!("Bearer {PASSWORD}"), "token-unavailable", "does not hold a token"),
        // Its claims are {"exp":60}.
        (
            "token",
            format!("e30.eyJleHAiOjYwfQ.{PASSWORD}"),
            "token-unavailable",
            "expired at 1970-01-01T00:01:00Z",
        ),
        ("token", PASSWORD.into(), "sasl-credentials-rejected", "invalid_token"),
    ] {
        let report = brokers.lag().file(name, content).property(URL, "file:token").json();
        report.is("none", 1).warns(&[code]).finds(code, &[fact]).output.hides(PASSWORD);
    }
}

#[test]
fn a_providers_bad_answer_is_asked_for_once_and_explained_without_secrets() {
    let echo = json!({ "error": "invalid_client", "error_description": format!("{PASSWORD} in Basic {BASIC}") });
    let redirect = "HTTP/1.1 307 X\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n";
    let brokers = brokers();
    for (answer, facts) in [
        (
            reply(401, echo),
            ["invalid_client: <secret> in Basic <secret>", "Check the client id and secret"],
        ),
        (
            reply(400, json!({ "error": "invalid_scope" })),
            ["400 Bad Request: invalid_scope", "Set the scope"],
        ),
        (reply(200, format!("<html>{PASSWORD}")), ["200 OK, with no token", "token_endpoint"]),
        (
            reply(200, json!({ "access_token": "a\u{1}b=c" })),
            ["200 OK, with no token", "token_endpoint"],
        ),
        (reply(503, ""), ["503 Service Unavailable", "busy or failing"]),
        (redirect.into(), ["307 Temporary Redirect", "token_endpoint"]),
        (reply(200, " ".repeat(2 << 20)), ["limit of 1 MiB", "Check the URL"]),
        (
            "HTTP/1.1 200 X\r\nContent-Length: 99999999999\r\n\r\n{".into(),
            ["closed", "Check the URL"],
        ),
        ("SSH-2.0-OpenSSH\r\n".into(), ["it is not HTTP", "scheme, port and path"]),
    ] {
        let provider = Endpoint::start(None, move |_| answer.clone());
        let report = client_of(&format!("{}/?key={PASSWORD}", provider.url), &brokers).json();
        report.is("none", 1).warns(&["token-unavailable"]).finds("token-unavailable", &facts);
        report.output.hides(PASSWORD);
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn a_provider_that_is_down_or_silent_gets_the_blame_and_not_the_broker() {
    let (closed, silent) = (ClosedPort::reserve(), Endpoint::start(None, |_| String::new()));
    for (url, fact) in
        [(&format!("http://{}", closed.address()), "refused"), (&silent.url, "no answer")]
    {
        let report = client_of(url, &brokers()).json();
        report.warns(&["token-unavailable"]).finds("token-unavailable", &[url, fact]);
    }
}

#[test]
fn the_secret_goes_only_to_a_provider_whose_certificate_is_trusted() {
    let authority = Authority::new("Company CA");
    let tls = Listener::tls(Tls::issued_by(&authority)).tls;
    let (brokers, provider) = (brokers(), Endpoint::start(tls, tokens(3600)));
    let run = || client_of(&provider.url, &brokers).file("ca.pem", authority.pem());

    run().json().finds("token-unavailable", &["not trusted", "https.ca.location"]);
    assert!(provider.requests().is_empty());

    for file_or_directory in ["ca.pem", "."] {
        run().property("https.ca.location", file_or_directory).json().is_the_whole_shop();
    }
    run().property("https.ca.pem", &authority.pem()).json().is_the_whole_shop();
    for option in ["ssl.truststore.location", "oauth.ssl.truststore.location"] {
        let jaas = format!("{OAUTH_MODULE} required {option}=ca.pem;");
        run().property("sasl.jaas.config", &jaas).json().is_the_whole_shop();
    }
}

#[test]
fn a_providers_irregular_certificate_passes_only_under_a_trust_store_that_was_named() {
    let authority = Authority::new("Company CA");
    let tls = Listener::tls(Tls::new(authority.issue(Subject::loopback().authority()))).tls;
    let (brokers, provider) = (brokers(), Endpoint::start(tls, tokens(3600)));
    let run = || client_of(&provider.url, &brokers).file("ca.pem", authority.pem());

    run().env("SSL_CERT_FILE", "ca.pem").json().finds("token-unavailable", &["CA:TRUE"]);
    assert!(provider.requests().is_empty());
    run().property("https.ca.location", "ca.pem").json().is_the_whole_shop();
}

#[test]
fn a_window_outlives_its_token() {
    let (brokers, provider) = (brokers(), Endpoint::start(None, tokens(2)));
    // Kafka ends a session when its token runs out.
    brokers.sim.change(|cluster| {
        for broker in cluster.brokers.values_mut() {
            broker.listener.session_lifetime = Some(Duration::from_secs(2));
        }
    });
    brokers.sim.on(Api::OffsetFetch).times(1).reply(Action::Delay(Duration::from_secs(2)));
    let report = client_of(&provider.url, &brokers).args("--window 5s").without_deadline().json();
    report.is_the_whole_shop().group_has("billing", json!({"produce_rate": 0.0}));
    let messages = brokers.messages();
    let is_first = |message: &String| message.contains("token-1\x01");
    assert!(is_first(&messages[0]) && !messages.iter().all(is_first), "{messages:?}");
}
