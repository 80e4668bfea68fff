//! Kerberos, signed tokens and delegation tokens, on the KDC and broker of `tests/lab/login-lab`.

#[path = "../offline/support/endpoint.rs"]
mod endpoint;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use endpoint::{Endpoint, reply};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{LAGPROBE, Lab, Listener, Outcome, succeed};

const LOGIN_LAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/login-lab");
const KAFKA: &str = "org.apache.kafka.common.security";
const TOKEN_URL: &str = "sasl.oauthbearer.token.endpoint.url";

struct LoginLab {
    dir: PathBuf,
    files: TempDir,
}

impl LoginLab {
    fn find() -> Self {
        let dir = succeed(Command::new(LOGIN_LAB).arg("dir")).trim_end().into();
        Self { dir, files: tempfile::tempdir().unwrap() }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.dir.join(name)).unwrap()
    }

    /// `LAB/` in the text stands for the lab's folder.
    fn write(&self, text: &str) -> PathBuf {
        let path = self.files.path().join(fs::read_dir(&self.files).unwrap().count().to_string());
        fs::write(&path, text.replace("LAB/", &format!("{}/", self.dir.display()))).unwrap();
        path
    }

    fn client_file(&self, settings: &str) -> PathBuf {
        self.write(&format!(
            "bootstrap.servers=localhost:19501\nsecurity.protocol=SASL_PLAINTEXT\n{settings}"
        ))
    }

    fn command(&self, settings: &str) -> Command {
        let mut command = Command::new(LAGPROBE);
        command.env_clear().env("KRB5_CONFIG", self.dir.join("krb5.conf"));
        command.args(["lag", "--timeout", "60s", "-F"]).arg(self.client_file(settings));
        command
    }

    /// Asserts that Kafka's own client and lagprobe both read the group with each of these.
    fn both_accept(&self, all_settings: &[String], token_urls: &str) {
        for settings in all_settings {
            assert_reads_billing(&mut self.command(settings));
        }
        let mut java = Command::new(LOGIN_LAB);
        java.args(["java", "ClientFiles"]).env("TOKEN_URLS", token_urls);
        let verdicts =
            succeed(java.args(all_settings.iter().map(|settings| self.client_file(settings))));
        assert_eq!(verdicts, "ok\n".repeat(all_settings.len()));
    }

    #[track_caller]
    fn refuses(&self, settings: &str, code: &str, fact: &str) {
        let outcome = Outcome::of(&mut self.command(settings));
        outcome.assert_coverage("none", 1).assert_finding(code);
        assert!(outcome.json["findings"].to_string().contains(fact), "no {fact:?} in {outcome}");
    }
}

/// Only the user `probe` may, so this also shows whom the broker took us for.
#[track_caller]
fn assert_reads_billing(command: &mut Command) {
    assert_eq!(Outcome::of(command).assert_coverage("complete", 0).group("billing")["lag"], 110);
}

fn oauth(url: &str, options: &str) -> String {
    format!(
        "sasl.mechanism=OAUTHBEARER
        {TOKEN_URL}={url}
        sasl.login.callback.handler.class={KAFKA}.oauthbearer.OAuthBearerLoginCallbackHandler
        sasl.jaas.config={KAFKA}.oauthbearer.OAuthBearerLoginModule required {options};"
    )
}

#[test]
#[ignore = "needs tests/lab/login-lab"]
fn a_delegation_token_logs_in_as_its_owner_and_only_as_a_token() {
    let lab = LoginLab::find();
    let token = lab.read("delegation-token");
    let scram = |more| {
        format!(
            "sasl.mechanism=SCRAM-SHA-256\nsasl.jaas.config={KAFKA}.scram.ScramLoginModule required {token} {more};"
        )
    };
    lab.both_accept(&[scram("tokenauth=true")], "");
    lab.refuses(&scram(""), "sasl-credentials-rejected", "SCRAM-SHA-256");
}

#[test]
#[ignore = "needs tests/lab/login-lab"]
fn a_signed_token_logs_in_and_is_asked_for_as_kafkas_client_asks() {
    let lab = LoginLab::find();
    let answer = reply(200, json!({ "access_token": lab.read("good.jwt").trim() }));
    let provider = Endpoint::start(None, move |_| answer.clone());
    let file = format!("file:{}", lab.dir.join("good.jwt").display());
    let client = r#"clientId="an app" clientSecret="a+b%c" scope="x y" extension_pool="p-1""#;
    lab.both_accept(
        &[oauth(&file, ""), oauth(&provider.url, client)],
        &format!("{file},{}", provider.url),
    );

    let essence = |request: &String| {
        let lines = request
            .lines()
            .filter(|line| line.starts_with("Authorization") || line.starts_with("grant_type"));
        lines.collect::<Vec<_>>().join("\n")
    };
    let expected = "Authorization: Basic YW4gYXBwOmErYiVj\ngrant_type=client_credentials&scope=x y";
    assert_eq!(provider.requests().iter().map(essence).collect::<Vec<_>>(), [expected; 2]);

    lab.refuses(
        &oauth("file:LAB/misdirected.jwt", ""),
        "sasl-credentials-rejected",
        "invalid_token",
    );
    lab.refuses(&oauth("file:LAB/expired.jwt", ""), "token-unavailable", "expired at 1970");
}

#[test]
#[ignore = "needs the lab"]
fn an_unsigned_token_logs_in_as_its_subject_in_both_dialects() {
    let lab = Lab::take();
    let jaas = format!(
        "{KAFKA}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=probe unsecuredLoginListClaim_scope=\"|a|b\";"
    );
    for (key, value) in [
        ("sasl.jaas.config", jaas.as_str()),
        ("sasl.oauthbearer.config", "principal=probe scope=a,b"),
    ] {
        let client = lab.client(Listener::Sasl).set("sasl.mechanism", "OAUTHBEARER");
        let outcome = client.set(key, value).lag(&["-g", "billing"]);
        assert_eq!(outcome.assert_coverage("complete", 0).group("billing")["lag"], 110);
    }
}

#[cfg(feature = "kerberos")]
mod kerberos {
    use super::*;

    const MODULE: &str = "com.sun.security.auth.module.Krb5LoginModule required";

    fn java(options: &str) -> String {
        format!("sasl.kerberos.service.name=kafka\nsasl.jaas.config={MODULE} {options};\n")
    }

    fn keytab(name: &str, principal: &str) -> String {
        java(&format!(r#"useKeyTab=true keyTab="LAB/{name}.keytab" principal="{principal}""#))
    }

    /// The keytab of the principal `probe/NAME`.
    fn instance(name: &str) -> String {
        keytab(name, &format!("probe/{name}"))
    }

    /// A ticket cache made now, since the lab may be older than a ticket's life.
    fn kinit(lab: &LoginLab) -> String {
        let cache = lab.write("").display().to_string();
        let mut kinit = Command::new("kinit");
        kinit.env("KRB5_CONFIG", lab.dir.join("krb5.conf")).args(["-c", &cache, "-k", "-t"]);
        succeed(kinit.arg(lab.dir.join("probe.keytab")).arg("probe"));
        cache
    }

    #[test]
    #[ignore = "needs tests/lab/login-lab"]
    fn logs_in_with_each_file_that_kafkas_client_does() {
        let lab = LoginLab::find();
        let probe = keytab("probe", "probe@LAB.TEST");
        let files = [
            instance("aes128-cts-hmac-sha1-96"),
            instance("aes256-cts-hmac-sha1-96"),
            instance("aes128-cts-hmac-sha256-128"),
            instance("aes256-cts-hmac-sha384-192"),
            instance("no-preauth"),
            instance("rotated"),
            keytab("other-realm", "probe@OTHER.TEST"),
            java(&format!(r#"useTicketCache=true ticketCache="{}""#, kinit(&lab))),
            probe.replace("useKeyTab", r#"useTicketCache=true ticketCache="/absent" useKeyTab"#),
            format!("{probe}bootstrap.servers=127.0.0.1:19501"),
            format!("{probe}bootstrap.servers=localhost:19502\nsasl.kerberos.service.name=sha2"),
            probe,
        ];
        lab.both_accept(&files, "");
    }

    #[test]
    #[ignore = "needs tests/lab/login-lab"]
    fn finds_its_files_as_storm_and_librdkafka_name_them() {
        let lab = LoginLab::find();
        let jaas = lab.write(&format!(
            r#"StormClient {{ {MODULE} useTicketCache=true; }};
            KafkaClient {{ {MODULE} useKeyTab=true keyTab="${{keytabs}}/probe.keytab" principal=probe serviceName=kafka; }};"#
        ));
        let (jaas, dir) = (jaas.display(), lab.dir.display());
        let options = format!(
            "-Djava.security.auth.login.config={jaas} -Djava.security.krb5.conf={dir}/krb5.conf -Dkeytabs={dir}"
        );
        assert_reads_billing(lab.command("").env_remove("KRB5_CONFIG").env("KAFKA_OPTS", options));

        assert_reads_billing(
            &mut lab
                .command("sasl.kerberos.keytab=LAB/probe.keytab\nsasl.kerberos.principal=probe"),
        );
        assert_reads_billing(
            lab.command("sasl.mechanisms=GSSAPI")
                .env("KRB5CCNAME", format!("FILE:{}", kinit(&lab))),
        );
    }

    #[test]
    #[ignore = "needs tests/lab/login-lab"]
    fn passes_a_dead_kdc_for_one_that_has_only_udp() {
        let lab = LoginLab::find();
        let conf =
            lab.write("[realms]\nLAB.TEST = {\nkdc = 127.0.0.1:19590\nkdc = 127.0.0.1:19589\n}");
        assert_reads_billing(
            lab.command(&keytab("probe", "probe@LAB.TEST")).env("KRB5_CONFIG", conf),
        );
    }

    /// The broker is not `far.lab.test`, so the most that a ticket for that name can get is its refusal.
    #[test]
    #[ignore = "needs tests/lab/login-lab"]
    fn follows_a_referral_to_the_brokers_realm() {
        let lab = LoginLab::find();
        let realms_only = lab.dir.join("conf.d/realms.conf");
        for (host, code) in [
            ("far.lab.test", "sasl-credentials-rejected"),
            ("far.unmapped.test", "kerberos-failed"),
        ] {
            let mut command = lab.command(&keytab("other-realm", "probe@OTHER.TEST"));
            command.args([
                "-b",
                &format!("{host}:1"),
                "--resolve",
                &format!("{host}:1=127.0.0.1:19501"),
            ]);
            Outcome::of(command.env("KRB5_CONFIG", &realms_only)).assert_finding(code);
        }
    }

    #[test]
    #[ignore = "needs tests/lab/login-lab"]
    fn names_the_cause_of_each_refusal() {
        let lab = LoginLab::find();
        let service =
            |name| format!("{}sasl.kerberos.service.name={name}", keytab("probe", "probe"));
        for (settings, fact) in [
            (instance("deleted"), "it does not know probe/deleted@LAB.TEST"),
            (instance("locked"), "is locked, disabled or expired"),
            (instance("arcfour-hmac"), "its key is RC4"),
            (keytab("stale", "probe/rotated"), "key has changed since the keytab was made"),
            (keytab("probe", "Probe"), "no key for Probe@LAB.TEST, only for probe@LAB.TEST"),
            (service("kafak"), "it does not know the service kafak/localhost@LAB.TEST"),
        ] {
            lab.refuses(&settings, "kerberos-failed", fact);
        }
        lab.refuses(&service("stranger"), "sasl-credentials-rejected", "GSSAPI");
    }
}
