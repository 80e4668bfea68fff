use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::model::SettingsFaultKind::{Invalid, KeyStoreUnreadable, TlsIncompatible};
use crate::tls::{Opener, Passwords, TlsSettings, Trust};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pki/stores/");
const KEY_SECRET: &str = "ssl.key.password=key-secret";

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{STORES}{name}")).unwrap()
}

fn text_of(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

/// `@` stands for the fixtures' directory.
fn with_tls(text: &str) -> Result<Settings, SettingsError> {
    build(format!("security.protocol=SSL\n{}", text.replace('@', STORES)))
}

fn tls(text: &str) -> TlsSettings {
    with_tls(text).unwrap_or_else(|error| panic!("{text}: {error}")).tls.unwrap()
}

fn store(name: &str, more: &str) -> String {
    format!("ssl.keystore.location=@{name}\nssl.keystore.password=store-secret\n{more}")
}

fn store_in(file: &NamedTempFile) -> String {
    store("", &format!("ssl.keystore.location={}", file.path().display()))
}

fn pair(key: &str, certificate: &str, more: &str) -> String {
    format!("ssl.key.location=@{key}\nssl.certificate.location=@{certificate}\n{more}")
}

fn chains(text: &str) -> Vec<String> {
    let subjects = |identity: &crate::tls::Identity| {
        identity.chain().map(|it| it.subject()).collect::<Vec<_>>().join(" ")
    };
    tls(text).identities.iter().map(subjects).collect()
}

#[test]
fn a_key_is_read_from_every_format() {
    let direct = [
        store("keytool.jks", "ssl.keystore.type=PKCS12"),
        store("openssl-legacy.p12", ""),
        store("openssl-windows.p12", ""),
        "ssl.keystore.location=@both.pem".into(),
        pair("pkcs1.key", "v1.pem", ""),
        pair("both.pem", "both.pem", ""),
        pair("p384.key", "p384.pem", KEY_SECRET),
        pair("ed25519.key", "ed25519.pem", ""),
    ];
    for text in direct {
        assert_eq!(chains(&text), ["CN=probe"], "{text}");
    }
    let stores = [
        store("keytool.p12", ""),
        store("openssl.p12", ""),
        store("openssl-empty-password.p12", "ssl.keystore.password="),
        store("zero-length-password.p12", "ssl.keystore.password="),
        store("long-salt.p12", ""),
        store("non-ascii.jks", "ssl.keystore.password=stöße-€-secret"),
        store("key-password.jks", KEY_SECRET),
        store("key-password.jceks", KEY_SECRET),
        store("key-password.p12", KEY_SECRET),
    ];
    let keys = [
        "ec.key",
        "ec.der",
        "sec1.key",
        "pbes2-aes.key",
        "pbes2-3des.key",
        "pbe-3des.key",
        "pbe-md5.key",
        "traditional-aes.key",
        "traditional-3des.key",
    ];
    for text in stores.into_iter().chain(keys.map(|key| pair(key, "ec.pem", KEY_SECRET))) {
        assert_eq!(chains(&text), ["CN=probe CN=middle"], "{text}");
    }
    assert_eq!(chains(&store("several.p12", "")), ["CN=visitor", "CN=probe CN=middle"]);
}

#[test]
fn a_store_of_indefinite_length_is_read() {
    let ber = [&[0x30, 0x80], &fixture("openssl.p12")[4..], &[0, 0]].concat();
    assert_eq!(chains(&store_in(&file_holding(ber))), ["CN=probe CN=middle"]);
}

#[test]
fn inline_pem_is_read_however_its_lines_were_joined() {
    for line_break in [" \\\n  ", "\\\n", "\\n", "\\\\n", "\\r\\n\\\n", " "] {
        let inline = |name| text_of(name).trim().replace('\n', line_break);
        let text = format!(
            "ssl.keystore.key={}\nssl.keystore.certificate.chain={}\n{KEY_SECRET}",
            inline("traditional-aes.key"),
            inline("ec.pem")
        );
        assert_eq!(chains(&text), ["CN=probe CN=middle"], "{line_break:?}");
    }
}

#[test]
fn trusted_certificates_are_read_from_every_format() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("any-name"), fixture("ca.pem")).unwrap();
    let password = "\nssl.truststore.password=store-secret";
    for text in [
        "ssl.truststore.location=@trust.jks".into(),
        format!("ssl.truststore.location=@trust.jks{password}"),
        format!("ssl.truststore.location=@trust.p12{password}"),
        format!("ssl.truststore.location=@openssl-trust.p12{password}"),
        "ssl.truststore.location=@ca.der".into(),
        "ssl.ca.location=@ca.pem".into(),
        format!("ssl.ca.location={}", directory.path().display()),
        format!("ssl.ca.pem={}", text_of("ca.pem").replace('\n', "\\n")),
    ] {
        let Trust::Store { certificates, .. } = tls(&text).trust else { panic!("{text}") };
        assert_eq!(certificates, [fixture("ca.der")], "{text}");
    }
}

#[test]
fn a_subject_is_written_as_java_writes_it() {
    let facts = tls(&pair("ec.key", "odd-name.pem", "")).client_certificate().unwrap();
    let from_java = concat!(
        r"1.2.840.113549.1.9.1=#16066140622e6368,CN=a\\b,2.5.4.5=#13023432,STREET=\#1\;\<a\=b\>,",
        r#"OU=x+UID=7,O=A\, B \+ \"C\",L=\ Zürich\ ,C=CH,DC=example"#
    );
    assert_eq!(facts.subject, from_java);
}

#[test]
fn unusable_key_material_is_refused_with_its_cause() {
    let wrong_store = "ssl.keystore.password=hunter2";
    let wrong_key = "ssl.key.password=hunter2";
    let refused = |text: &str, kind, phrase| {
        let fault = with_tls(text).expect_err(text).0;
        assert_says(&fault, phrase);
        assert_eq!(fault.kind, kind, "{text}");
    };
    refused(&pair("p521.key", "p521.pem", ""), TlsIncompatible, "a P-521 key");
    refused(&pair("rsa1024.key", "rsa1024.pem", ""), TlsIncompatible, "RSA key of 1024 bits");
    refused("ssl.key.location=@ec.key", Invalid, "Set both");
    for (text, phrase) in [
        (store("absent.jks", ""), "absent.jks, named in "),
        (store("keytool.jks", wrong_store), "Correct ssl.keystore.password"),
        (store("openssl.p12", wrong_store), "Correct ssl.keystore.password"),
        (store("key-password.jks", ""), "Set ssl.key.password"),
        (store("key-password.jceks", wrong_key), "Correct ssl.key.password"),
        (pair("pbe-3des.key", "ec.pem", ""), "no password is given"),
        (pair("traditional-aes.key", "ec.pem", wrong_key), "password is wrong"),
        (pair("scrypt.key", "ec.pem", KEY_SECRET), "is not supported"),
        (pair("ec.key", "rsa.pem", ""), "does not match"),
        (pair("ec.key", "ca.pem", ""), "does not match the certificate CN=ca"),
        (pair("ec.pem", "ec.pem", ""), "no private key"),
        (pair("ec.key", "ec.key", ""), "no certificate"),
        (store("ec.key", ""), "a key but no certificate"),
        ("ssl.truststore.location=@trust.p12".into(), "Set ssl.truststore.pas"),
        ("ssl.truststore.certificates=hunter2".into(), "it is not JKS"),
        ("ssl.ca.location=file:@ca.pem".into(), "a plain path"),
        ("ssl.truststore.certificates=@ca.pem".into(), "the PEM text itself"),
        ("ssl.ca.location=~/ca.pem".into(), "no shell expands it"),
        (format!("ssl.ca.location={}", "hunter2".repeat(50)), "a file's path"),
    ] {
        refused(&text, KeyStoreUnreadable, phrase);
    }
}

#[test]
fn a_short_key_given_as_a_path_is_not_shown() {
    for name in ["ed25519.key", "ec.key"] {
        let pem = text_of(name);
        let body: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
        for value in [body, BASE64_STANDARD.encode(&pem)] {
            let text = format!("ssl.certificate.location=@ec.pem\nssl.key.location={value}");
            let error = with_tls(&text).unwrap_err().to_string();
            assert!(error.contains("a file's path") && !error.contains(&value), "{error}");
        }
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_cause() {
    let jks = fixture("trust.jks");
    // The store ends with the checksum's salt and its count, 2048.
    let mut costly = fixture("openssl.p12");
    let at = costly.len() - 14;
    costly.splice(at.., *b"\x04\x06salted\x02\x04\x00\x98\x96\x81");
    for (bytes, phrase) in [
        (vec![], "it is empty"),
        (jks[..100].to_vec(), "cut short"),
        (fixture("trust.p12")[..100].to_vec(), "cut short"),
        (fixture("ca.pem")[..100].to_vec(), "cut short"),
        (BASE64_STANDARD.encode(&jks).into(), "still encoded in base64"),
        (String::from_utf8_lossy(&jks).as_bytes().to_vec(), "copied as text"),
        (costly, "limit of 10000000 iterations"),
    ] {
        assert_says(&with_tls(&store_in(&file_holding(bytes))).unwrap_err().0, phrase);
    }
}

#[test]
fn no_cut_or_changed_byte_makes_a_reader_panic() {
    for name in ["key-password.jks", "openssl-empty-password.p12", "traditional-aes.key", "ec.der"]
    {
        let whole = fixture(name);
        let opens = |bytes: &[u8]| Opener::new(Passwords::default()).open(bytes).is_ok();
        assert!(opens(&whole), "{name}");
        // Deriving a key for every byte would be slow.
        let step = if name.ends_with("p12") { 61 } else { 1 };
        for at in (0..whole.len() - 40).step_by(step) {
            assert!(!opens(&whole[..at]), "{name} cut at {at}");
            let mut changed = whole.clone();
            changed[at] = !changed[at];
            opens(&changed);
        }
    }
}

#[test]
fn a_key_store_without_a_key_only_warns() {
    assert_warns_once(
        &with_tls(&store("trust.jks", "")).unwrap(),
        "no client certificate is shown",
    );
}

#[test]
fn reloading_picks_up_a_replaced_key_store() {
    let keys = file_holding(fixture("openssl.p12"));

    let properties = file_holding(format!("security.protocol=SSL\n{}", store_in(&keys)));
    let subject = |settings: &Settings| settings.profile(false).client_certificate.unwrap().subject;
    let settings = from(&properties).build().unwrap();
    fs::write(&keys, fixture("visitor.p12")).unwrap();
    assert_eq!(subject(&settings), "CN=probe");
    assert_eq!(subject(&settings.reload().unwrap()), "CN=visitor");
}
