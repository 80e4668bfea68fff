//! The connection and security keys of Kafka's Java client and of librdkafka.

/// Keys that mean the same in both.
const SHARED: &[&str] = &[
    "bootstrap.servers",
    "client.dns.lookup",
    "sasl.kerberos.kinit.cmd",
    "sasl.kerberos.min.time.before.relogin",
    "sasl.kerberos.service.name",
    "sasl.mechanism",
    "sasl.oauthbearer.assertion.algorithm",
    "sasl.oauthbearer.assertion.claim.aud",
    "sasl.oauthbearer.assertion.claim.exp.seconds",
    "sasl.oauthbearer.assertion.claim.iss",
    "sasl.oauthbearer.assertion.claim.jti.include",
    "sasl.oauthbearer.assertion.claim.nbf.seconds",
    "sasl.oauthbearer.assertion.claim.sub",
    "sasl.oauthbearer.assertion.file",
    "sasl.oauthbearer.assertion.private.key.file",
    "sasl.oauthbearer.assertion.private.key.passphrase",
    "sasl.oauthbearer.client.credentials.client.id",
    "sasl.oauthbearer.client.credentials.client.secret",
    "sasl.oauthbearer.scope",
    "sasl.oauthbearer.sub.claim.name",
    "sasl.oauthbearer.token.endpoint.url",
    "security.protocol",
    "ssl.cipher.suites",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.password",
    "ssl.keystore.location",
    "ssl.keystore.password",
];

const JAVA: &[&str] = &[
    "sasl.client.callback.handler.class",
    "sasl.jaas.config",
    "sasl.kerberos.ticket.renew.jitter",
    "sasl.kerberos.ticket.renew.window.factor",
    "sasl.login.callback.handler.class",
    "sasl.login.class",
    "sasl.login.connect.timeout.ms",
    "sasl.login.read.timeout.ms",
    "sasl.login.refresh.buffer.seconds",
    "sasl.login.refresh.min.period.seconds",
    "sasl.login.refresh.window.factor",
    "sasl.login.refresh.window.jitter",
    "sasl.login.retry.backoff.max.ms",
    "sasl.login.retry.backoff.ms",
    "sasl.oauthbearer.assertion.template.file",
    "sasl.oauthbearer.header.urlencode",
    "sasl.oauthbearer.jwks.endpoint.url",
    "sasl.oauthbearer.jwt.retriever.class",
    "sasl.oauthbearer.jwt.validator.class",
    "sasl.oauthbearer.scope.claim.name",
    "security.providers",
    "ssl.enabled.protocols",
    "ssl.engine.factory.class",
    "ssl.keymanager.algorithm",
    "ssl.keystore.certificate.chain",
    "ssl.keystore.key",
    "ssl.keystore.type",
    "ssl.protocol",
    "ssl.provider",
    "ssl.secure.random.implementation",
    "ssl.trustmanager.algorithm",
    "ssl.truststore.certificates",
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.type",
];

const LIBRDKAFKA: &[&str] = &[
    "broker.address.family",
    "enable.sasl.oauthbearer.unsecure.jwt",
    "enable.ssl.certificate.verification",
    "https.ca.location",
    "https.ca.pem",
    "metadata.broker.list",
    "sasl.kerberos.keytab",
    "sasl.kerberos.principal",
    "sasl.mechanisms",
    "sasl.oauthbearer.assertion.jwt.template.file",
    "sasl.oauthbearer.assertion.private.key.pem",
    "sasl.oauthbearer.client.id",
    "sasl.oauthbearer.client.secret",
    "sasl.oauthbearer.config",
    "sasl.oauthbearer.extensions",
    "sasl.oauthbearer.grant.type",
    "sasl.oauthbearer.metadata.authentication.type",
    "sasl.oauthbearer.method",
    "sasl.password",
    "sasl.username",
    "ssl.ca.certificate.stores",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
    "ssl.crl.location",
    "ssl.curves.list",
    "ssl.engine.id",
    "ssl.engine.location",
    "ssl.key.location",
    "ssl.key.pem",
    "ssl.providers",
    "ssl.sigalgs.list",
];

/// Read too, but a typo in one of these cannot break a connection.
pub(super) const DESCRIPTIVE: &[&str] =
    &["auto.offset.reset", "client.id", "group.id", "isolation.level"];

/// The keys of each list are one setting, and the last one set wins.
pub(crate) const TRUST: &[&str] =
    &["ssl.truststore.location", "ssl.truststore.certificates", "ssl.ca.location", "ssl.ca.pem"];
pub(crate) const CLIENT_KEY: &[&str] =
    &["ssl.keystore.location", "ssl.keystore.key", "ssl.key.location", "ssl.key.pem"];
pub(crate) const CLIENT_CHAIN: &[&str] = &[
    "ssl.keystore.location",
    "ssl.keystore.certificate.chain",
    "ssl.certificate.location",
    "ssl.certificate.pem",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Java,
    Librdkafka,
}

impl Dialect {
    /// librdkafka refuses Java's keys, whereas Java ignores librdkafka's.
    pub fn of_file<'a>(mut keys: impl Iterator<Item = &'a str> + Clone) -> Self {
        let has_java_key = keys.clone().any(|key| JAVA.contains(&key));
        if !has_java_key && keys.any(|key| LIBRDKAFKA.contains(&key)) {
            Self::Librdkafka
        } else {
            Self::Java
        }
    }
}

/// PEM text has no backslash of its own, and needs escapes to span lines.
pub(super) fn takes_escapes(key: &str, file: Dialect) -> bool {
    let is_literal = LIBRDKAFKA.contains(&key) || file == Dialect::Librdkafka && is_known(key);
    !is_literal || key.ends_with(".pem")
}

/// The one name under which a setting with several is kept.
pub(super) fn canonical(key: &str) -> &str {
    match key {
        "metadata.broker.list" => "bootstrap.servers",
        "sasl.mechanisms" => "sasl.mechanism",
        "sasl.oauthbearer.client.id" => "sasl.oauthbearer.client.credentials.client.id",
        "sasl.oauthbearer.client.secret" => "sasl.oauthbearer.client.credentials.client.secret",
        "sasl.oauthbearer.assertion.jwt.template.file" => {
            "sasl.oauthbearer.assertion.template.file"
        }
        "topic.auto.offset.reset" => "auto.offset.reset",
        other => other,
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    [SHARED, JAVA, LIBRDKAFKA].into_iter().flatten().copied()
}

pub(super) fn is_known(key: &str) -> bool {
    all().any(|known| known == key)
}

pub(super) fn relevant() -> impl Iterator<Item = &'static str> {
    all().chain(DESCRIPTIVE.iter().copied())
}

/// Whether lagprobe reads this key, and so reports a fault in its value.
pub(super) fn is_relevant(key: &str) -> bool {
    is_known(key) || DESCRIPTIVE.contains(&key)
}
