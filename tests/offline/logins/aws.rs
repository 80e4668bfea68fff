//! Amazon MSK's IAM login. The signatures themselves are checked beside the code that makes them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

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

fn sts_keys(request: &str) -> String {
    let action = request.split_once("Action=").and_then(|(_, rest)| rest.split('&').next());
    let action = action.unwrap_or_default();
    let keys = format!(
        "<{action}Response xmlns='https://sts.amazonaws.com/doc/2011-06-15/'><{action}Result><Credentials>
            <AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
            <SessionToken>t&amp;1</SessionToken><Expiration>{FAR_OFF}</Expiration>
        </Credentials></{action}Result></{action}Response>"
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
    let asked = "Action=AssumeRole&Version=2011-06-15&RoleArn=arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fops&RoleSessionName=aws-msk-iam-auth&ExternalId=x";
    assert_holds(&request, &[asked, "Credential=AKIAOWN/", "/us-east-2/sts/", "Signature="]);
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
            .file("pod", "pod-token")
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

const PROFILES: &str = r#"
[profile chained]
role_arn = outer
source_profile = middle
[profile middle]
role_arn = inner
source_profile = own
[profile own]
aws_access_key_id = AKIAOWN
aws_secret_access_key = s
[profile machine]
role_arn = admin
credential_source = Ec2InstanceMetadata
[profile program]
credential_process = echo '{"Version": 1, "AccessKeyId": "ASIAROLE", "SecretAccessKey": "s", "SessionToken": "t&1"}'
[profile program-then-role]
role_arn = outer
source_profile = program
[profile endless]
credential_process = /usr/bin/yes
[profile missing]
credential_process = /no/such/program
[profile stale]
credential_process = echo '{"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "s", "Expiration": "2001-01-01T00:00:00Z"}'
[profile hanging]
credential_process = echo $$ > "$PID_FILE" && exec /bin/sleep 600
[profile task]
role_arn = admin
credential_source = EcsContainer
[profile variables]
role_arn = admin
credential_source = Environment
[profile failing]
credential_process = /bin/sh -c 'echo $LEAKED >&2; exit 3'
[profile sso]
sso_session = company
sso_account_id = 1
sso_role_name = ops
[sso-session company]
sso_region = eu-west-1
sso_start_url = https://company.invalid/start
[profile circle]
role_arn = a
source_profile = circle2
[profile circle2]
role_arn = b
source_profile = circle
[profile orphan]
role_arn = a
"#;

impl Aws {
    fn with_profile(&self, name: &str) -> Invocation {
        self.lag().file(".aws/config", PROFILES).env("AWS_PROFILE", name)
    }

    /// As `aws sso login` leaves it.
    fn signed_on(&self, until: &str) -> Invocation {
        let name =
            String::from_iter(Sha1::digest("company").iter().map(|byte| format!("{byte:02x}")));
        let token = json!({ "accessToken": PASSWORD, "expiresAt": until }).to_string();
        self.with_profile("sso").file(&format!(".aws/sso/cache/{name}.json"), token)
    }
}

#[test]
fn a_profile_may_chain_roles_or_run_a_program() {
    let aws = Aws::start(sts_keys);
    assert!(aws.logs_in(aws.with_profile("program"), "ASIAROLE", json!("t&1")).is_empty());
    let [inner, outer] =
        aws.logs_in(aws.with_profile("chained"), "ASIAROLE", json!("t&1")).try_into().unwrap();
    assert_holds(&inner, &["RoleArn=inner", "Credential=AKIAOWN/"]);
    assert_holds(&outer, &["RoleArn=outer", "Credential=ASIAROLE/"]);
    let aws = Aws::start(sts_keys);
    let [request] = aws
        .logs_in(aws.with_profile("program-then-role"), "ASIAROLE", json!("t&1"))
        .try_into()
        .unwrap();
    assert_holds(&request, &["RoleArn=outer", "Credential=ASIAROLE/", "t&1"]);
}

#[test]
fn a_program_that_hangs_is_stopped() {
    let (aws, pid_file) = (Aws::start(sts_keys), tempfile::NamedTempFile::new().unwrap());
    let run = aws.with_profile("hanging").env("PID_FILE", pid_file.path().to_str().unwrap());
    run.args("--timeout 2s").json().finds("token-unavailable", &["did not finish in time"]);
    let pid = std::fs::read_to_string(pid_file.path()).unwrap();
    let command = || std::fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default();
    let has_ended = (0..100).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        command().is_empty()
    });
    assert!(has_ended);
}

#[test]
fn blank_keys_in_a_profile_are_no_keys() {
    let aws = Aws::start(|_| agents_keys(FAR_OFF));
    let blank = "[default]\naws_access_key_id =\naws_secret_access_key =\n";
    aws.logs_in(aws.in_container().file(".aws/credentials", blank), "ASIAROLE", json!("t&1"));
}

#[test]
fn a_profile_may_use_single_sign_on() {
    let keys = json!({ "accessKeyId": "ASIAROLE", "secretAccessKey": "s", "sessionToken": "t&1", "expiration": 4_000_000_000_000i64 });
    let aws = Aws::start(move |_| reply(200, json!({ "roleCredentials": keys })));
    let [request] =
        aws.logs_in(aws.signed_on(FAR_OFF), "ASIAROLE", json!("t&1")).try_into().unwrap();
    assert_holds(&request, &["GET /federation/credentials?role_name=ops&account_id=1", PASSWORD]);
}

#[test]
fn profiles_mean_the_same_however_an_editor_saved_them() {
    let aws = Aws::start(sts_keys);
    let text = "\u{feff}[default]\r\n# für Kafka\r\naws_access_key_id=AKIAOWN\r\naws_secret_access_key=s\r\n";
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let latin1 = Vec::from_iter(text.chars().skip(1).map(|c| u8::try_from(c).unwrap()));
    let indented = text.replace("aws_", "  aws_").into();
    for file in [text.into(), text.replace('\n', "").into(), indented, utf16, latin1] {
        assert!(
            aws.logs_in(aws.lag().file(".aws/credentials", file), "AKIAOWN", Value::Null)
                .is_empty()
        );
    }
}

#[test]
fn the_jvms_keys_and_the_profiles_region_are_used() {
    let aws = Aws::start(sts_keys);
    let run = aws.lag().env("AWS_REGION", "").file(".aws/config", "[default]\nregion=eu-west-1");
    let run = run.env("KAFKA_OPTS", "-Daws.accessKeyId=AKIAJVM -Daws.secretAccessKey=s");
    assert!(aws.logs_in(run, "AKIAJVM", Value::Null).is_empty());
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
        (aws.with_profile("circle"), ["AWS profile `circle`", "infinite loop"]),
        (aws.with_profile("orphan"), ["AWS profile `orphan`", "source_profile"]),
        (aws.with_profile("failing").env("LEAKED", PASSWORD), ["AWS profile `failing`", "exit status: 3"]),
        (aws.with_profile("machine").env("AWS_METADATA_SERVICE_TIMEOUT", "60"), ["it names no role", "IAM role"]),
        (aws.with_profile("machine").env("KAFKA_OPTS", "-Daws.disableEc2Metadata=true"), ["`machine`", "is turned off"]),
        (
            aws.with_profile("task").env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &format!("/{PASSWORD}")),
            ["not an http or https URL", "over plain HTTP"],
        ),
        (aws.with_profile("variables"), ["AWS profile `variables`", "AWS_ACCESS_KEY_ID"]),
        (aws.with_profile("endless"), ["credential_process", "more than the limit of 1 MiB"]),
        (aws.with_profile("missing"), ["credential_process", "program was not found"]),
        (aws.with_profile("stale"), ["credential_process", "expired at 2001"]),
        (aws.with_profile("sso"), ["AWS profile `sso`", "aws sso login"]),
        (aws.signed_on("2001-01-01T00:00:00Z"), ["expired", "aws sso login"]),
        (aws.signed_on(FAR_OFF), ["single sign-on answered 403", "aws sso login"]),
        (aws.lag().file(".aws/config", format!("[default]\n{PASSWORD}")), ["line 2", ".aws/config"]),
        (
            aws.in_container().file("pod", "pod-token\n").env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "pod"),
            ["holds a line end", "printf"],
        ),
        (
            aws.lag().env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &format!("/{PASSWORD}")),
            ["not an http or https URL", "over plain HTTP"],
        ),
        (
            with_keys(aws.lag()).property("sasl.jaas.config", "software.amazon.msk.auth.iam.IAMLoginModule required awsAddDefaultProviders=false;"),
            ["awsAddDefaultProviders is not true", "remove awsAddDefaultProviders"],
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
