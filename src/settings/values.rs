//! The properties that belong to neither TLS nor a login, and warnings about those that go unused.

use super::DnsSettings;
use crate::config::{Environment, Properties, SettingsError};
use crate::model::{Address, SecurityProtocol, SettingsFault, SettingsFaultKind};
use crate::tls::TlsSettings;
use crate::transport::Proxy;

pub(super) fn bootstrap(properties: &Properties) -> Result<Vec<Address>, SettingsError> {
    let Some(list) = properties.get("bootstrap.servers") else {
        let fix = "Pass -b HOST:PORT, set LAGPROBE_BOOTSTRAP_SERVER, or put bootstrap.servers in the properties file";
        return Err(SettingsError::invalid(
            "--bootstrap-server",
            "no broker address is given",
            fix,
        ));
    };
    Address::parse_list(list.value())
        .map_err(|cause| list.invalid(cause, "Write host:port, with commas between brokers"))
}

pub(super) fn client_id(properties: &Properties) -> Result<String, SettingsError> {
    match properties.get("client.id") {
        Some(id) if i16::try_from(id.value().len()).is_err() => {
            Err(id.invalid("it is longer than Kafka's 32,767 bytes", "Shorten it"))
        }
        id => Ok(id.map_or("lagprobe", |id| id.value()).to_owned()),
    }
}

/// Under Java's name for the policy, whichever dialect set it.
pub(super) fn auto_offset_reset(properties: &Properties) -> Option<String> {
    let policy = properties.text("auto.offset.reset")?.to_lowercase();
    let is_duration = |text: &str| text.parse::<jiff::Span>().is_ok();
    Some(match policy.as_str() {
        "smallest" | "beginning" => "earliest".into(),
        "largest" | "end" => "latest".into(),
        "error" => "none".into(),
        "earliest" | "latest" | "none" => policy,
        _ if policy.strip_prefix("by_duration:").is_some_and(is_duration) => policy,
        // It is stored and shown, and what is not a policy may be a secret.
        _ => "unknown".into(),
    })
}

pub(super) fn security_protocol(
    properties: &Properties,
) -> Result<SecurityProtocol, SettingsError> {
    let of = |sasl, tls| SecurityProtocol { sasl, tls };
    properties.get("security.protocol").map_or(Ok(SecurityProtocol::default()), |protocol| {
        protocol.choose(&[
            ("PLAINTEXT", of(false, false)),
            ("SSL", of(false, true)),
            ("SASL_PLAINTEXT", of(true, false)),
            ("SASL_SSL", of(true, true)),
        ])
    })
}

pub(super) fn reads_committed(properties: &Properties) -> bool {
    let level = properties.get("isolation.level");
    level
        .is_some_and(|level| level.value().replace('-', "_").eq_ignore_ascii_case("read_committed"))
}

pub(super) fn unused_jvm_key_store(
    tls: Option<&TlsSettings>,
    environment: &Environment,
) -> Option<SettingsFault> {
    environment
        .system_property("javax.net.ssl.keyStore")
        .filter(|_| tls.is_some_and(|it| it.identities.is_empty()))?;
    Some(SettingsFault::new(
        SettingsFaultKind::UnknownKey,
        "-Djavax.net.ssl.keyStore",
        "Kafka's client shows brokers no certificate from there, so lagprobe shows none either",
        "If the brokers ask for a certificate, set ssl.keystore.location and ssl.keystore.password",
    ))
}

pub(super) fn unused_lookup(
    properties: &Properties,
    dns: DnsSettings,
    proxy: Option<&Proxy>,
) -> Option<SettingsFault> {
    let is_unused = dns.canonical_bootstrap && proxy.is_some_and(Proxy::resolves_names);
    Some(SettingsFault::new(
        SettingsFaultKind::UnknownKey,
        &properties.get("client.dns.lookup").filter(|_| is_unused)?.place,
        "it is ignored, because the proxy looks the names up",
        "Give a broker's own name with -b",
    ))
}
