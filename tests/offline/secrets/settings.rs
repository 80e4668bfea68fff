//! In properties, JAAS options and environment variables.

use regex::Regex;

use super::{Leaks, SECRET, bare, outputs, unmistakable};
use crate::sim::{Authority, Listener, Mechanism, Sim, Step, Tls};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::{Invocation, PASSWORD, USER, at, guarded, lagprobe, shop, with_login};

const KAFKA: &str = "org.apache.kafka.common.security";
/// One AES-128 key, for `a@R`.
const KEYTAB: &[u8] =
    b"\x05\x02\0\0\0\x25\0\x01\0\x01R\0\x01a\0\0\0\x01\0\0\0\0\x01\0\x11\0\x10sixteen-key-byte";

/// Brokers that take a password over TLS and refuse every other login, and a web service that refuses all.
struct Scene {
    sim: Sim,
    ca: Authority,
    service: Endpoint,
}

impl Scene {
    fn start() -> Self {
        let ca = Authority::new("ca");
        let others = ["OAUTHBEARER", "AWS_MSK_IAM", "GSSAPI"].map(|name| {
            Mechanism::new(name, |_, _| Step::Reject { user: USER.into(), message: "no".into() })
        });
        let mechanisms = Mechanism::with_passwords().into_iter().chain(others);
        let listener = Listener::tls(Tls::issued_by(&ca)).sasl(mechanisms);
        let sim = shop().listener(listener).user(USER, PASSWORD).start();
        Self { sim, ca, service: Endpoint::start(None, |_| reply(401, "{}")) }
    }

    /// Settings under which this key, option or variable is read.
    fn properties(&self, name: &str) -> Vec<(&'static str, String)> {
        let name = name.to_lowercase();
        let is_for = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let login: Vec<(_, &str)> = if is_for(&["kerberos", "krb5"]) {
            vec![("sasl.mechanism", "GSSAPI"), ("sasl.kerberos.keytab", "a.keytab")]
        } else if is_for(&["aws"]) {
            vec![("sasl.mechanism", "AWS_MSK_IAM")]
        } else if is_for(&["oauth", "https", "handler", "javax"]) {
            vec![
                ("sasl.mechanism", "OAUTHBEARER"),
                ("sasl.oauthbearer.token.endpoint.url", &self.service.url),
                ("sasl.oauthbearer.client.id", USER),
                ("sasl.oauthbearer.client.secret", PASSWORD),
            ]
        } else {
            vec![("sasl.mechanism", "PLAIN"), ("sasl.username", USER), ("sasl.password", PASSWORD)]
        };
        let bootstrap = self.sim.bootstrap();
        let tls = [
            ("bootstrap.servers", &*bootstrap),
            ("security.protocol", "SASL_SSL"),
            ("ssl.ca.location", "ca.pem"),
        ];
        tls.into_iter().chain(login).map(|(key, value)| (key, value.to_owned())).collect()
    }

    /// Every service that a login could turn to is the mock, or is turned off.
    fn run(&self, command: &str, properties: &str) -> Invocation {
        let run = lagprobe(command).args("--trace").file("client.properties", properties);
        let run = run.file("ca.pem", self.ca.pem()).file("a.keytab", KEYTAB).file("krb5.conf", "");
        run.env("LAGPROBE_COMMAND_CONFIG", "client.properties")
            .env("KRB5_CONFIG", "krb5.conf")
            .env("KRB5CCNAME", "absent.conf")
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("AWS_ENDPOINT_URL", &self.service.url)
            .env("AWS_REGION", "eu-west-1")
    }

    /// `turn` chooses the output, so that each position meets all of them in a few runs.
    fn outputs(
        &self,
        turn: usize,
        properties: &str,
        adapt: impl Fn(Invocation) -> Invocation,
    ) -> String {
        let (command, flag) =
            [("doctor", "--save"), ("doctor --format json", "--save"), ("check", "--state")]
                [turn % 3];
        outputs(adapt(self.run(command, properties)), flag)
    }
}

fn lines(properties: &[(&str, String)]) -> String {
    properties.iter().map(|(key, value)| format!("{key}={value}\n")).collect()
}

/// Values with a secret after the usual one, or in its place.
fn plantings(usual: &str, is_name: bool) -> Vec<String> {
    let after = [" sasl.password=", "ssl.key.password=", ", password = "];
    let mut values = Vec::from(after.map(|between| format!("{usual}{between}{SECRET}")));
    values.extend(unmistakable().into_iter().skip(2));
    if !is_name {
        values.extend(bare());
        values.push(format!("{usual} {SECRET}"));
    }
    values
}

/// Every key in the program's own lists, so that a new one is tested too.
fn keys() -> Vec<&'static str> {
    let source = include_str!("../../../src/config/properties/keys.rs");
    let quoted = Regex::new(r#""[a-z]+(\.[a-z]+)+""#).unwrap();
    let mut keys =
        Vec::from_iter(quoted.find_iter(source).map(|key| key.as_str().trim_matches('"')));
    keys.sort_unstable();
    keys.dedup();
    assert!(keys.len() > 80 && keys.contains(&"group.id"), "{keys:?}");
    keys
}

#[test]
fn no_property_repeats_a_secret() {
    const NAMES: [&str; 5] = ["servers", "broker.list", "name", "principal", "group.id"];
    let (scene, mut leaks) = (Scene::start(), Leaks::default());
    for key in keys() {
        let mut properties = scene.properties(key);
        let usual = properties.iter().find(|(usual, _)| *usual == key);
        let usual = usual.map_or("usual.pem".into(), |(_, value)| value.clone());
        if key.starts_with("ssl.key") || key.starts_with("ssl.certificate") {
            properties.push(("ssl.keystore.location", "ca.pem".into()));
        }
        let mut values = plantings(&usual, NAMES.iter().any(|name| key.ends_with(name)));
        // A URL is what belongs there, and is shown.
        values.retain(|value| !(key.ends_with(".url") && value.contains("/hooks/")));
        for (turn, value) in values.iter().enumerate() {
            let output = if turn % 2 == 0 {
                scene.outputs(turn, &format!("{}{key}={value}", lines(&properties)), |run| run)
            } else {
                scene.outputs(turn, &lines(&properties), |run| run.property(key, value))
            };
            leaks.search(&format!("{key}={value}"), &output);
        }
    }
    leaks.assert_none();
}

#[test]
fn no_jaas_option_repeats_a_secret() {
    let (scene, mut leaks) = (Scene::start(), Leaks::default());
    let plain = format!("{KAFKA}.plain.PlainLoginModule required password=other");
    let oauth = format!("{KAFKA}.oauthbearer.OAuthBearerLoginModule required");
    let client = format!(
        r#"{oauth} oauth.token.endpoint.uri="{}" clientId=a clientSecret=b"#,
        scene.service.url
    );
    let kerberos = "com.sun.security.auth.module.Krb5LoginModule required";
    let keytab = format!("{kerberos} useKeyTab=true keyTab=a.keytab");
    let cache = format!("{kerberos} useTicketCache=true");
    let aws = "software.amazon.msk.auth.iam.IAMLoginModule required";
    for (mechanism, module, names, others) in [
        ("PLAIN", &*plain, "username", "tokenauth"),
        (
            "OAUTHBEARER",
            &oauth,
            "unsecuredLoginStringClaim_sub",
            "oauth.access.token oauth.access.token.location",
        ),
        (
            "OAUTHBEARER",
            &client,
            "",
            "clientId clientSecret scope oauth.audience extension_a ssl.truststore.location ssl.crl.location",
        ),
        ("GSSAPI", &keytab, "principal serviceName", "keyTab useKeyTab"),
        ("GSSAPI", &cache, "principal", "ticketCache"),
        ("AWS_MSK_IAM", aws, "awsProfileName awsRoleArn awsStsRegion", "awsRoleSecretAccessKey"),
    ] {
        let common = lines(&scene.properties("")[..3]) + &format!("sasl.mechanism={mechanism}\n");
        for option in names.split_whitespace().chain(others.split_whitespace()) {
            for (turn, value) in plantings("usual.pem", names.contains(option)).iter().enumerate() {
                let entry = format!(r#"{module} {option}="{value}";"#);
                let output = scene.outputs(turn, &common, |run| match turn % 2 {
                    0 => run.property("sasl.jaas.config", &entry),
                    _ => run
                        .file("jaas", format!("KafkaClient {{ {entry} }};"))
                        .args("--jaas-config jaas"),
                });
                leaks.search(&entry, &output);
            }
        }
    }
    leaks.assert_none();
}

#[test]
fn no_variable_repeats_a_secret() {
    const NAMES: &str = "LAGPROBE_BOOTSTRAP_SERVER AWS_PROFILE AWS_REGION AWS_ROLE_SESSION_NAME";
    const OTHERS: &str = "LAGPROBE_COMMAND_CONFIG LAGPROBE_SASL_PASSWORD SSL_CERT_FILE KRB5_CONFIG KRB5CCNAME \
        AWS_ROLE_ARN AWS_ACCESS_KEY_ID AWS_CA_BUNDLE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE \
        AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE -Djava.security.krb5.conf \
        -Djava.security.auth.login.config -Djavax.net.ssl.trustStore";
    let (scene, mut leaks) = (Scene::start(), Leaks::default());
    for name in NAMES.split_whitespace().chain(OTHERS.split_whitespace()) {
        let mut properties = scene.properties(name);
        let unset = match name {
            "KRB5CCNAME" => "sasl.kerberos.keytab",
            "SSL_CERT_FILE" => "ssl.ca.location",
            "-Djava.security.auth.login.config" => "sasl.username",
            _ => "",
        };
        properties.retain(|(key, _)| *key != unset);
        for (turn, value) in plantings("usual.pem", NAMES.contains(name)).iter().enumerate() {
            let output = scene.outputs(turn, &lines(&properties), |run| match name {
                _ if name.starts_with("-D") => run.env("KAFKA_OPTS", &format!("{name}={value}")),
                "AWS_WEB_IDENTITY_TOKEN_FILE" => run.env("AWS_ROLE_ARN", "role").env(name, value),
                "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE" => run
                    .env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &scene.service.url)
                    .env(name, value),
                _ => run.env(name, value),
            });
            leaks.search(&format!("{name}={value}"), &output);
        }
    }
    leaks.assert_none();
}

#[test]
fn a_password_after_an_address_or_a_user_is_not_shown() {
    let (scene, mut leaks) = (Scene::start(), Leaks::default());
    for (key, value) in [
        ("bootstrap.servers", format!("{} {SECRET}", scene.sim.bootstrap())),
        ("bootstrap.servers", format!("{USER}:{SECRET}")),
        ("sasl.username", format!("{USER} {SECRET}")),
        ("sasl.username", format!("{USER}:{SECRET}")),
        ("sasl.kerberos.principal", format!("a {SECRET}")),
        ("sasl.kerberos.principal", format!("a@R {SECRET}")),
        ("sasl.kerberos.service.name", format!("kafka {SECRET}")),
    ] {
        for turn in 0..3 {
            let output = scene
                .outputs(turn, &lines(&scene.properties(key)), |run| run.property(key, &value));
            leaks.search(&format!("{key}={value}"), &output);
        }
    }
    leaks.assert_none();
}

#[test]
fn two_settings_on_one_line_are_named_and_nothing_is_sent() {
    let sim = with_login(Listener::plaintext()).start();
    let file = format!(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username={USER} sasl.password={SECRET}"
    );
    let run = at(&sim, "lag").properties_file(&file).env("LAGPROBE_SASL_PASSWORD", PASSWORD);
    let facts = ["line 3 (sasl.username)", "holds the setting sasl.password", "of its own"];
    run.json().is("none", 2).finds("config-invalid", &facts);

    let file = format!("security.protocol=SSL\nssl.truststore.location=/etc/trust.jks {SECRET}");
    let facts = ["/etc/trust.jks <not shown", "line 2", "Give the path alone"];
    at(&sim, "lag")
        .properties_file(&file)
        .json()
        .is("none", 2)
        .finds("keystore-unreadable", &facts);
    assert_eq!(sim.log().connections, [0; 0]);
}

#[test]
fn a_user_with_a_blank_is_named_whole_once_a_broker_has_accepted_it() {
    let listener = Listener::plaintext().sasl(Mechanism::with_passwords());
    let sim = guarded(&[], &[]).listener(listener).user("Ann Doe", PASSWORD).start();
    let run = at(&sim, "lag -g billing").login("PLAIN", "Ann Doe", PASSWORD);
    run.json().finds("group-denied", &["User:Ann Doe"]);
}
