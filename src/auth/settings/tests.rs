use std::fs;

use super::*;
use crate::config::Secret;
use crate::settings::tests::file_holding;

const PLAIN: &str = "org.apache.kafka.common.security.plain.PlainLoginModule";
const SCRAM: &str = "org.apache.kafka.common.security.scram.ScramLoginModule";

/// `text` is a properties file, but a line that starts with `!` stands for the environment or an argument.
pub(crate) fn read(text: &str, sources: &LoginSources) -> Result<SaslSettings, String> {
    let mut properties = Properties::default();
    properties.load("test".as_ref(), text.as_bytes(), &Default::default()).unwrap();
    for (key, value) in text.lines().filter_map(|line| line.strip_prefix('!')?.split_once('=')) {
        properties.set("-X", key, Secret::new(value.into()));
    }
    SaslSettings::read(&properties, sources).map_err(|error| error.to_string())
}

pub(crate) fn with_variables<'a>(variables: &[(&str, &str)]) -> LoginSources<'a> {
    LoginSources { environment: variables.iter().copied().collect(), ..LoginSources::default() }
}

/// Each case is some settings and a part of their error. None may show the secret `hunter2`.
pub(crate) fn assert_refused(cases: &[(impl AsRef<str>, &str)]) {
    for (text, expected) in cases {
        let error = read(text.as_ref(), &LoginSources::default()).unwrap_err();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{expected}: {error}");
    }
}

fn password(text: &str, sources: &LoginSources) -> String {
    match read(text, sources).unwrap().login {
        Login::Plain(login) | Login::Scram(ScramSettings { login, .. }) => {
            login.password.expose().clone()
        }
        other => panic!("{other:?} has no password"),
    }
}

fn inline(mechanism: &str, module: &str) -> String {
    format!(
        "sasl.mechanism={mechanism}\nsasl.jaas.config={module} required username=a password=hunter2;"
    )
}

#[test]
fn accepts_each_module_that_java_accepts() {
    for (mechanism, module) in [
        ("plain", PLAIN),
        ("PLAIN", SCRAM),
        ("SCRAM-SHA-256", SCRAM),
        ("SCRAM-SHA-512", &format!("org.apache.flink.kafka.shaded.{SCRAM}")),
    ] {
        assert_eq!(password(&inline(mechanism, module), &LoginSources::default()), "hunter2");
    }
}

#[test]
fn names_the_mechanism_or_module_that_was_meant() {
    let misplaced = SCRAM.replace(".scram.", ".plain.");
    assert_refused(&[
        (inline("SCRAM-SHA-512", PLAIN), &format!("Use {SCRAM}, or set sasl.mechanism to PLAIN")),
        (
            inline("", SCRAM),
            "which means GSSAPI. Set sasl.mechanism to SCRAM-SHA-256 or SCRAM-SHA-512",
        ),
        (inline("SCRAM-SHA-256", &misplaced), &format!("lagprobe knows. Use {SCRAM}")),
        (inline("", &PLAIN.replace("plain", "plan")), &format!("Use {PLAIN}")),
        (inline("PLAIN", "hunter2"), "its first word is not a login module"),
        (inline("SCRAM-SHA512", SCRAM), "Use SCRAM-SHA-512"),
        (inline("hunter2", SCRAM), "Use PLAIN, SCRAM-SHA-256"),
        ("sasl.mechanism=PLAIN\nsasl.username=a".into(), "no password is given"),
        (
            inline("PLAIN", PLAIN).replace("hunter2", r#""hunter2\\0""#),
            "option password: it holds a NUL",
        ),
    ]);
}

#[test]
fn an_argument_beats_the_environment_which_beats_the_file() {
    let (file, variable) = (inline("PLAIN", PLAIN), "!sasl.password=variable");
    let argument = |options| format!("!sasl.jaas.config={PLAIN} required username=a {options};");
    for (text, expected) in [
        (format!("{file}\n{variable}"), "variable"),
        (format!("{file}\n{variable}\n{}", argument("password=argument")), "argument"),
        (format!("{file}\n{variable}\n{}", argument("")), "variable"),
    ] {
        assert_eq!(password(&text, &LoginSources::default()), expected);
    }
}

#[test]
fn the_flag_beats_inline_jaas_which_beats_kafka_opts() {
    let section = format!(
        "\u{feff}Other {{ M required a=\"${{unset}}\"; }};\r\nKafkaClient {{\r\n\
         {PLAIN} required username=a password=\"${{word}}\";\r\n\
         {SCRAM} required username=a password=scram; }};"
    );
    let file = file_holding(section);
    let options = format!(
        "-Djava.security.auth.login.config==file:{} -Dword=expanded",
        file.path().display()
    );
    let mut sources = with_variables(&[("KAFKA_OPTS", &options)]);

    assert_eq!(password("sasl.mechanism=PLAIN", &sources), "expanded");
    assert_eq!(password("sasl.mechanism=SCRAM-SHA-256", &sources), "scram");
    assert_eq!(password(&inline("PLAIN", PLAIN), &sources), "hunter2");
    sources.jaas_file = Some(file.path());
    assert_eq!(password(&inline("PLAIN", PLAIN), &sources), "expanded");
}

#[test]
fn kafka_opts_does_not_disturb_librdkafkas_settings() {
    let sources = with_variables(&[("KAFKA_OPTS", "-Djava.security.auth.login.config=/absent")]);
    assert_eq!(password("sasl.mechanism=PLAIN\nsasl.username=a\nsasl.password=b", &sources), "b");
    let error = read("sasl.mechanism=PLAIN", &sources).unwrap_err();
    assert!(
        error.starts_with("/absent: it cannot be read") && error.contains("KAFKA_OPTS"),
        "{error}"
    );
}

#[test]
fn a_bad_jaas_file_is_named_with_its_line_and_no_secret() {
    let file = file_holding("");
    let sources = LoginSources { jaas_file: Some(file.path()), ..LoginSources::default() };
    for (text, expected) in [
        ("KafkaServer { M required; };", ": it has no KafkaClient section"),
        (
            "KafkaClient {\nM required password=\"${hunter2}\"; };",
            ", line 2: password holds ${...}",
        ),
        (
            "KafkaClient {\nM required\npassword=\"a\"hunter2\"\"; };",
            ", line 3: an option has no `=`",
        ),
    ] {
        fs::write(&file, text).unwrap();
        let error = read("sasl.mechanism=PLAIN", &sources).unwrap_err();
        let expected = format!("{}{expected}", file.path().display());
        assert!(error.starts_with(&expected) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
#[cfg(feature = "kerberos")]
fn each_file_in_the_manual_is_the_login_that_it_is_shown_for() {
    let blocks = include_str!("../../../docs/logins.md").split("```properties\n").skip(1);
    let files: Vec<_> = blocks.map(|rest| rest.split("```").next().unwrap()).collect();
    let expected = [
        "is_delegation_token: true",
        r#"File("/var/run/secrets/kafka/token")"#,
        r#"{"identityPoolId": "pool-xyz", "logicalCluster": "lkc-abc123"}"#,
        "Unsigned(",
        "is_bearer: false",
        "is_bearer: true",
        "Keytab(Some(",
        "Cache(None)",
    ];
    assert_eq!(files.len(), expected.len());
    for (file, expected) in files.into_iter().zip(expected) {
        let login = format!("{:?}", read(file, &LoginSources::default()).unwrap());
        assert!(login.contains(expected), "{login}");
    }
}
