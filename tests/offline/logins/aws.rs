//! Amazon MSK's IAM login. The signatures themselves are checked beside the code that makes them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::{Brokers, OAUTH_MODULE, accept};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::{Invocation, PASSWORD, assert_holds};

const ROLE: &str = "arn:aws:iam::1:role/ops";
const FAR_OFF: &str = "2999-01-01T00:00:00Z";
const ROLES_PATH: &str = "/latest/meta-data/iam/security-credentials/";

/// A simulated MSK cluster, and one mock in place of every other AWS service.
struct Aws {
    brokers: Brokers,
    services: Endpoint,
}

impl Aws {
    fn start(answer: impl FnMut(&str) -> String + Send + 'static) -> Self {
        let receipt = r#"{"version":"2020_10_22","request-id":"1"}"#;
        Self {
            brokers: Brokers::start("AWS_MSK_IAM", |_| accept(receipt)),
            services: Endpoint::start(None, answer),
        }
    }

    fn lag(&self) -> Invocation {
        let run = self.brokers.lag().env("AWS_REGION", "eu-west-1").env("HOME", ".");
        run.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &self.services.url)
            .env("AWS_ENDPOINT_URL", &self.services.url)
    }

    fn with_web_identity(&self) -> Invocation {
        let run = self.lag().env("AWS_ROLE_ARN", ROLE).env("AWS_WEB_IDENTITY_TOKEN_FILE", "token");
        run.file("token", format!("{PASSWORD}\n"))
    }

    fn in_container(&self) -> Invocation {
        self.lag().env(
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            &format!("{}/v2/{PASSWORD}", self.services.url),
        )
    }

    /// Asserts that the run reads every group with these keys, and gives the requests that they took.
    #[track_caller]
    fn logs_in(&self, run: Invocation, key_id: &str, session_token: Value) -> Vec<String> {
        run.json().is_the_whole_shop();
        for message in self.brokers.messages() {
            let sent: Value = serde_json::from_str(&message).unwrap();
            assert_holds(
                &message,
                &[&format!("\"{key_id}/"), "/eu-west-1/kafka-cluster/aws4_request"],
            );
            assert_eq!(
                (&sent["host"], &sent["x-amz-security-token"]),
                (&json!("127.0.0.1"), &session_token)
            );
        }
        self.services.requests()
    }
}

fn with_keys(run: Invocation) -> Invocation {
    run.env("AWS_ACCESS_KEY_ID", "AKIAOWN").env("AWS_SECRET_ACCESS_KEY", PASSWORD)
}

fn agents_keys(expiration: &str) -> String {
    let keys = json!({ "AccessKeyId": "ASIAROLE", "SecretAccessKey": "s", "Token": "t&1", "Expiration": expiration });
    reply(200, keys)
}

fn sts_keys(_: &str) -> String {
    let keys = format!(
        "<Response xmlns='https://sts.amazonaws.com/doc/2011-06-15/'><Result><Credentials>
            <AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
            <SessionToken>t&amp;1</SessionToken><Expiration>{FAR_OFF}</Expiration>
        </Credentials></Result></Response>"
    );
    reply(200, keys)
}

#[test]
fn keys_from_the_environment_or_a_profile_need_no_request() {
    let aws = Aws::start(sts_keys);
    let file = "[ops]\naws_access_key_id=AKIAOWN\naws_secret_access_key=s";
    let from_profile = aws
        .lag()
        .file("keys", file)
        .env("AWS_SHARED_CREDENTIALS_FILE", "keys")
        .env("AWS_PROFILE", "ops");
    for run in [with_keys(aws.lag()), from_profile] {
        assert!(aws.logs_in(run, "AKIAOWN", Value::Null).is_empty());
    }
}

#[test]
fn a_role_is_assumed_once_with_a_signed_request() {
    let aws = Aws::start(sts_keys);
    let jaas = format!(
        "software.amazon.msk.auth.iam.IAMLoginModule required awsRoleArn='{ROLE}' awsRoleExternalId=x awsStsRegion=us-east-2;"
    );
    let run = with_keys(aws.lag()).property("sasl.jaas.config", &jaas);
    let [request] = aws.logs_in(run, "ASIAROLE", json!("t&1")).try_into().unwrap();
    let asked = "GET /?Action=AssumeRole&ExternalId=x&RoleArn=arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fops&RoleSessionName=lagprobe&";
    assert_holds(
        &request,
        &[asked, "Credential=AKIAOWN", "%2Fus-east-2%2Fsts%2F", "&X-Amz-Signature="],
    );
}

#[test]
fn a_web_identity_is_exchanged_once() {
    let aws = Aws::start(sts_keys);
    let [request] =
        aws.logs_in(aws.with_web_identity(), "ASIAROLE", json!("t&1")).try_into().unwrap();
    assert_holds(
        &request,
        &["POST / ", "\r\n\r\nAction=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=arn"],
    );
    assert!(request.ends_with(&format!("&WebIdentityToken={PASSWORD}")), "{request}");
}

#[test]
fn a_containers_keys_are_kept_until_they_expire() {
    for (expiration, is_renewed) in [(FAR_OFF, false), ("2001-01-01T00:00:00Z", true)] {
        let aws = Aws::start(move |_| agents_keys(expiration));
        let run = aws
            .in_container()
            .file("pod", "\u{feff}pod-token\r\n")
            .env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "pod");
        let requests = aws.logs_in(run, "ASIAROLE", json!("t&1"));
        assert_holds(&requests[0], &["GET /v2/", "Authorization: pod-token\r"]);
        assert_eq!(requests.len() > 1, is_renewed);
    }
}

#[test]
fn an_instances_keys_are_read_with_a_session_or_without() {
    for has_sessions in [true, false] {
        let aws = Aws::start(move |request| match request.split(' ').collect::<Vec<_>>()[..2] {
            ["PUT", "/latest/api/token"] => reply(if has_sessions { 200 } else { 405 }, "session"),
            _ if request.contains("X-Aws-Ec2-Metadata-Token: session\r") != has_sessions => {
                reply(401, "")
            }
            ["GET", ROLES_PATH] => reply(200, "ops\n"),
            ["GET", path] if path == format!("{ROLES_PATH}ops") => agents_keys(FAR_OFF),
            _ => reply(404, ""),
        });
        let run = aws.lag().env("AWS_METADATA_SERVICE_TIMEOUT", "60");
        assert_eq!(aws.logs_in(run, "ASIAROLE", json!("t&1")).len(), 3);
    }
}

#[test]
fn amazons_callback_handler_makes_the_login_a_bearer_token() {
    let aws =
        Aws { brokers: Brokers::start("OAUTHBEARER", |_| accept("")), ..Aws::start(sts_keys) };
    let handler = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler";
    let file = format!(
        "sasl.jaas.config={OAUTH_MODULE} required;\nsasl.login.callback.handler.class={handler}"
    );
    with_keys(aws.lag()).properties_file(&file).json().is_the_whole_shop();
    let message = aws.brokers.messages().remove(0);
    let token = message.trim_start_matches("n,,\x01auth=Bearer ").trim_end_matches('\x01');
    let url = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).unwrap()).unwrap();
    assert_holds(
        &url,
        &["https://kafka.eu-west-1.amazonaws.com/?Action=kafka-cluster%3AConnect&", "AKIAOWN"],
    );
}

#[test]
fn a_source_that_gives_no_keys_is_named_and_no_secret_is_shown() {
    let error = format!("<E><Code>AccessDenied</Code><Message>Not for {PASSWORD}</Message></E>");
    let aws = Aws::start(move |_| reply(403, &error));
    for (run, facts) in [
        (aws.with_web_identity(), [ROLE, "AccessDenied: Not for <secret>"]),
        (
            aws.with_web_identity().env("AWS_WEB_IDENTITY_TOKEN_FILE", "gone"),
            ["gone: it cannot be read", "mounted"],
        ),
        (aws.in_container(), ["container credentials endpoint", "403 Forbidden"]),
        (
            aws.lag().env("AWS_METADATA_SERVICE_TIMEOUT", "60"),
            ["it names no role", "AWS_ACCESS_KEY_ID"],
        ),
        (
            aws.lag().env("AWS_EC2_METADATA_DISABLED", "true"),
            ["the instance lookup is off", "AWS_PROFILE"],
        ),
        (
            with_keys(aws.lag()).env("AWS_REGION", ""),
            ["127.0.0.1 does not tell the region", "Set AWS_REGION"],
        ),
    ] {
        let report = run.json();
        report.is("none", 1).warns(&["token-unavailable"]).finds("token-unavailable", &facts);
        report.output.hides(PASSWORD);
    }
    assert!(aws.brokers.messages().is_empty());
}
