use super::*;
use crate::model::SettingsFaultKind;
use crate::tls::{TlsVersions, Trust};

#[test]
fn a_file_means_the_same_however_an_editor_saved_it() {
    let text = "security.protocol=ssl \ngroup.id=grüße\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
    };
    let marked = format!("\u{feff}{text}");
    for bytes in [
        text.into(),
        text.replace('\n', "\r").into(),
        text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.clone().into(),
    ] {
        let settings = build(&bytes).unwrap();
        assert!(settings.tls.is_some(), "{}", bytes.escape_ascii());
        assert_eq!(settings.group_id.unwrap(), "grüße");
    }
}

#[test]
fn a_file_of_another_kind_is_called_what_it_is() {
    for (content, kind) in [
        (&include_bytes!("../../../tests/pki/stores/trust.jks")[..], "a key store"),
        (include_bytes!("../../../tests/pki/stores/trust.p12"), "a key store"),
        (include_bytes!("../../../tests/pki/stores/ca.pem"), "a PEM key or certificate"),
        (b"a\0=\x001\0", "UTF-16 with no byte-order mark"),
        (b"a=1\nb\0=\x002\0", "mixed encodings"),
        (b"// ours\nKafkaClient {\n PlainLoginModule required password=hunter2; };", "JAAS"),
        (b"KafkaClient\n{ PlainLoginModule required; };", "JAAS"),
        (b"// ours\rKafkaClient {\r PlainLoginModule required; };", "JAAS"),
        (b"server:\n  port: 80", "YAML or JSON, and holds no Kafka client"),
        (b"{\"name\": \"sink\"}", "YAML or JSON, and holds no Kafka client"),
        (b"<?xml version=\"1.0\"?>", "XML"),
        (&vec![b'#'; (4 << 20) + 1], "limit of 4 MiB"),
    ] {
        assert_says(&build(content).unwrap_err().0, kind);
    }
}

#[test]
fn a_bad_value_is_explained_without_what_ran_into_it() {
    for (text, phrase) in [
        ("\nsecurity.protocol=TLS", "line 2 (security.protocol): `TLS` is not one of"),
        ("security.protocol=\"SSL\"", "quotes"),
        ("security.protocol=SSL # password hunter2", "a comment"),
        ("security.protocol=SSL\\\npassword=hunter2", "holds a password"),
        ("ssl.truststore.location=C:/certs\\\nssl.key.password=hunter2", "joins line 2"),
        ("ssl.truststore.location=C:\\users", "line 1: a \\u escape"),
        ("security.protocol=SSL\nssl.endpoint.identification.algorithm=off", "https, none"),
        (
            "security.protocol=SSL\nssl.endpoint.identification.algorithm=\"\"",
            "write nothing after",
        ),
        ("security.protocol=SSL\nssl.enabled.protocols=TLSv1,TLSv1.1", "neither TLSv1.2"),
        ("security.protocol=SSL\nssl.engine.location=x", "an OpenSSL engine"),
        ("security.protocol=SSL\nssl.engine.factory.class=com.example.Spiffe", "Java code"),
        ("security.protocol=SSL\nssl.keystore.type=PKCS11", "not a kind of file"),
    ] {
        assert_says(&build(text).unwrap_err().0, phrase);
    }
    let joined = file_holding("bootstrap.servers=a:1,\\\npassword=hunter2");
    let error = Settings::builder().properties_file(joined.path()).build().unwrap_err();
    assert_says(&error.0, "its value holds a password");
}

#[test]
fn a_key_that_will_be_ignored_gets_a_warning() {
    for (text, phrase) in [
        ("securty.protocol=SSL", "(securty.protocol): this key is unknown"),
        ("Security.Protocol=SSL", "Spell it security.protocol"),
        ("client.id=a\nKAFKA_SSL_PROTOCOL=TLS", "Spell it ssl.protocol"),
        ("sasl.jass.config=hunter2", "Spell it sasl.jaas.config"),
        ("sasl_plain_password=hunter2", "Spell it sasl.password"),
        ("ssl.trust.store.password=hunter2", "Spell it ssl.truststore.password"),
        ("sasl.oauthbearer.client.secrets=hunter2", "Spell it sasl.oauthbearer.client.secret"),
        ("  password=\"hunter2\";", "line 1: it is ignored, though it looks like a part of"),
        ("other=1\\\nsecurity.protocol=SSL", "joins line 2"),
        ("sasl.password=hunter2", "security.protocol is not set"),
        ("sasl.jaas.config=hunter2\nssl.ca.location=x", "Set security.protocol to SASL_SSL,"),
        ("security.protocol=SSL\nsasl.username=u", "security.protocol is SSL"),
    ] {
        assert_warns_once(&build(text).unwrap(), phrase);
    }
}

#[test]
fn an_error_names_the_near_miss_that_may_have_caused_it() {
    let module = "org.apache.kafka.common.security.plain.PlainLoginModule required";
    for (text, phrase) in [
        (format!("sasl.jass.config={module} password=hunter2;"), "line 3 (sasl.jass.config)"),
        ("sasl.username=u\nsasl.pasword=hunter2".into(), "may be meant as sasl.password"),
        (format!("sasl.jaas.config={module} \\ \n password=\"hunter2\";"), "line 4: it is ignored"),
    ] {
        let text = format!("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n{text}");
        assert_says(&build(text).unwrap_err().0, phrase);
    }
}

#[test]
fn keys_that_do_not_concern_us_pass_silently() {
    let text = "[consumer]\nacks=all\nkey.serializer=x\nssl.client.auth=none\nhunter2\n\
        schema.registry.ssl.truststore.location=x\nbasic.auth.user.info=${vault:a}\n\
        security.protocol=SSL\nproducer.security.protocol=SSL\nssl.keystore.location=\n";
    assert_eq!(build(text).unwrap().profile(false).warnings, []);
    let overridden = file_holding("security.protocol=SASL_SSL\nsasl.password=hunter2");
    let settings = from(&overridden).property("security.protocol", "PLAINTEXT").build().unwrap();
    assert_eq!(settings.profile(false).warnings, []);
}

#[test]
fn an_argument_beats_the_file_in_either_dialect() {
    let java = "bootstrap.servers=file\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n\
        sasl.username=u\nsasl.password=p\nssl.truststore.location=absent\nssl.keystore.key=absent";
    let java = file_holding(java);
    let settings = Settings::builder()
        .property("metadata.broker.list", "argument")
        .property("sasl.mechanisms", "scram-sha-512")
        .property("ssl.ca.location", "probe")
        .property("ssl.key.location", "")
        .property("topic.auto.offset.reset", "smallest")
        .properties_file(java.path())
        .build()
        .unwrap();
    let profile = settings.profile(false);
    assert_eq!(profile.bootstrap[0].host, "argument");
    assert_eq!(profile.mechanism.unwrap(), "SCRAM-SHA-512");
    assert_eq!(profile.auto_offset_reset.unwrap(), "earliest");
    assert!(matches!(settings.tls.unwrap().trust, Trust::System));
}

#[test]
fn tls_options_are_read_in_both_dialects() {
    for (text, check_host_name, versions) in [
        ("", true, TlsVersions::Both),
        ("ssl.endpoint.identification.algorithm= ", false, TlsVersions::Both),
        ("ssl.endpoint.identification.algorithm=None", false, TlsVersions::Both),
        ("ssl.endpoint.identification.algorithm=HTTPS", true, TlsVersions::Both),
        ("ssl.enabled.protocols=TLSv1.2, TLSv1.1", true, TlsVersions::Only12),
        ("ssl.enabled.protocols=TLSv1.3", true, TlsVersions::Only13),
        ("ssl.protocol=TLSv1.2", true, TlsVersions::Only12),
        ("ssl.protocol=TLS", true, TlsVersions::Both),
    ] {
        let tls = build(format!("security.protocol=SSL\n{text}")).unwrap().tls.unwrap();
        assert_eq!((tls.check_host_name, tls.versions), (check_host_name, versions), "{text}");
    }
}

#[test]
fn turning_verification_off_always_warns() {
    let settings =
        build("security.protocol=ssl\nenable.ssl.certificate.verification=false").unwrap();
    assert_warns_once(&settings, "not verified");
    assert_eq!(settings.profile(false).warnings[0].kind, SettingsFaultKind::VerificationOff);
    assert!(matches!(settings.tls.unwrap().trust, Trust::Anyone));
}

#[test]
fn reloading_never_changes_the_protocol() {
    let file = file_holding("security.protocol=SSL");
    let settings = from(&file).build().unwrap();
    std::fs::write(&file, "").unwrap();
    assert_says(&settings.reload().unwrap_err().0, "from SSL to PLAINTEXT");
}

#[test]
fn reloading_remembers_what_came_through_a_pipe() {
    use std::os::fd::AsRawFd;
    let piped = |content: &str| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(content.as_bytes()).unwrap();
        (format!("/dev/fd/{}", reader.as_raw_fd()), reader)
    };
    let properties =
        piped("bootstrap.servers=piped\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN");
    let module = "org.apache.kafka.common.security.plain.PlainLoginModule";
    let jaas =
        piped(&format!(r#"KafkaClient {{ {module} required username="ann" password="x"; }};"#));
    let settings = Settings::builder().properties_file(&properties.0).jaas_file(&jaas.0).build();
    let reloaded = settings.unwrap().reload().unwrap().reload().unwrap();
    assert_eq!(reloaded.bootstrap[0].host, "piped");
    assert_eq!(reloaded.profile(false).user.as_deref(), Some("ann"));
}
