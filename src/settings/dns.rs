//! The settings that change which addresses a name leads to.

use std::net::SocketAddr;

use crate::config::{Environment, Properties, SettingsError};
use crate::model::Cause;

#[derive(Clone, Copy, Debug)]
pub(crate) struct DnsSettings {
    /// A bootstrap address goes by the name that its IP address has in DNS.
    pub canonical_bootstrap: bool,
    only: Option<Family>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    V4,
    V6,
}

impl DnsSettings {
    pub(super) fn read(
        properties: &Properties,
        environment: &Environment,
    ) -> Result<Self, SettingsError> {
        let lookups = [
            ("use_all_dns_ips", false),
            ("default", false),
            ("resolve_canonical_bootstrap_servers_only", true),
        ];
        let families = [("any", None), ("v4", Some(Family::V4)), ("v6", Some(Family::V6))];
        let of_jvm =
            environment.system_property("java.net.preferIPv4Stack").filter(|it| it == "true");
        Ok(Self {
            canonical_bootstrap: properties
                .get("client.dns.lookup")
                .map_or(Ok(false), |it| it.choose(&lookups))?,
            only: properties
                .get("broker.address.family")
                .map_or(Ok(of_jvm.map(|_| Family::V4)), |it| it.choose(&families))?,
        })
    }

    /// There is at least one.
    pub fn usable(self, mut sockets: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Cause> {
        let Some(family) = self.only else { return Ok(sockets) };
        sockets.retain(|socket| socket.ip().to_canonical().is_ipv4() == (family == Family::V4));
        let detail = format!(
            "it has no IP{} address, and broker.address.family or -Djava.net.preferIPv4Stack allows no other",
            format!("{family:?}").to_lowercase()
        );
        if sockets.is_empty() { Err(Cause::NameNotResolved { detail }) } else { Ok(sockets) }
    }
}
