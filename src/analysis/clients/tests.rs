use super::*;

fn client(text: &str) -> ClientRelease {
    text.parse().unwrap()
}

#[test]
fn a_login_fails_only_for_the_releases_and_brokers_that_have_the_fault() {
    for (name, mechanism, release, expected) in [
        ("librdkafka:2.6.0", "SCRAM-SHA-512", "4.0.1", "nonce"),
        ("librdkafka:2.6.1", "SCRAM-SHA-512", "4.0.1", "[]"),
        ("librdkafka:2.6.0", "SCRAM-SHA-512", "3.9", "[]"),
        ("librdkafka:2.6.0", "PLAIN", "4.4", "[]"),
        ("kafka-clients:2.6.0", "SCRAM-SHA-512", "4.4", "[]"),
        ("librdkafka:2.10.1", "GSSAPI", "4.0.0", "KerberosUnrecognised"),
        ("librdkafka:2.11", "GSSAPI", "4.0.0", "[]"),
        ("librdkafka:2.10.1", "GSSAPI", "4.0.1", "[]"),
        ("kafka-clients:0.10.1", "SCRAM-SHA-256", "2.8", "NoSuchMechanism"),
        ("kafka-clients:0.10.2", "SCRAM-SHA-256", "2.8", "[]"),
        ("kafkajs:2.2", "GSSAPI", "2.8", "NoSuchMechanism"),
    ] {
        let found =
            format!("{:?}", client(name).obstacles(&release.parse().unwrap(), Some(mechanism)));
        assert!(found.contains(expected), "{name}, {mechanism}, Kafka {release}: {found}");
    }
}
