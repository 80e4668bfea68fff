//! The properties that belong to neither TLS nor a login.

use crate::config::{Properties, SettingsError};
use crate::model::{Address, SecurityProtocol};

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
    level.is_some_and(|level| level.value().eq_ignore_ascii_case("read_committed"))
}
