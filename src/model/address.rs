//! Where a broker is.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

pub(crate) type BrokerId = i32;

const DEFAULT_PORT: u16 = 9092;

/// A host name or IP address, and a port. An IPv6 host is held without brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Its hosts are `NAME.servicebus.` and the domain of an Azure cloud.
    pub fn is_event_hubs(&self) -> bool {
        const CLOUDS: [&str; 3] = ["windows.net", "usgovcloudapi.net", "chinacloudapi.cn"];
        let host = self.host.to_ascii_lowercase();
        host.rsplit_once(".servicebus.").is_some_and(|(_, cloud)| CLOUDS.contains(&cloud))
    }

    /// Parses a comma-separated list, dropping repeats. librdkafka also takes blanks between addresses.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, String> {
        let mut addresses = Vec::new();
        let mut number = 0;
        for between_commas in list.split(',') {
            let has_ports =
                between_commas.split_whitespace().next().is_some_and(|it| it.contains(':'));
            for item in between_commas.split_whitespace() {
                number += 1;
                if has_ports && !item.contains(':') {
                    // It may be a password. Treated as a host, it would be sent to DNS and shown.
                    return Err(format!("a word with no port follows address {}", number - 1));
                }
                let address = item.parse().map_err(|why| format!("in address {number}, {why}"))?;
                if !addresses.contains(&address) {
                    addresses.push(address);
                }
            }
        }
        if addresses.is_empty() { Err("it holds no address".into()) } else { Ok(addresses) }
    }

    /// `reroutes` are pairs of an advertised address and the one dialled in its place.
    pub fn rerouted_by<'a>(&self, reroutes: &'a [(Self, Self)]) -> Option<&'a Self> {
        let is_it =
            |from: &Self| from.port == self.port && from.host.eq_ignore_ascii_case(&self.host);
        reroutes.iter().find(|(from, _)| is_it(from)).map(|(_, instead)| instead)
    }

    pub fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl FromStr for Address {
    type Err = String;

    /// The error never quotes the text, which may be a secret in the wrong place.
    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('@') {
            return Err("an address cannot hold a user name or password; write host:port".into());
        }
        let bare =
            text.split_once("://").map_or(text, |(_listener, rest)| rest).trim_end_matches('/');
        let (host, port) = match bare.strip_prefix('[') {
            Some(bracketed) => {
                let (host, rest) = bracketed.split_once(']').ok_or("the `]` is missing")?;
                if !is_ipv6(host) {
                    return Err("only an IPv6 address goes in brackets".into());
                }
                (host, (!rest.is_empty()).then(|| rest.strip_prefix(':').unwrap_or(bare)))
            }
            None if bare.matches(':').count() > 1 => {
                // As in Kafka's client, what follows the last colon is the port.
                let split = bare.rsplit_once(':').filter(|(host, _)| is_ipv6(host));
                let (host, port) = split.ok_or("put an IPv6 address in brackets, as [::1]:9092")?;
                (host, Some(port))
            }
            None => bare.split_once(':').map_or((bare, None), |(host, port)| (host, Some(port))),
        };
        if host.is_empty() {
            return Err("the host is missing".into());
        }
        if let Some(stray) =
            host.chars().find(|&c| !c.is_ascii_alphanumeric() && !"-._:%".contains(c))
        {
            return Err(format!("a host name cannot hold {stray:?}"));
        }
        let port = port.map_or(Ok(DEFAULT_PORT), str::parse).ok().filter(|&port| port > 0);
        let port = port.ok_or("the port must be 1 to 65535")?;
        Ok(Self { host: host.to_owned(), port })
    }
}

/// With or without a zone.
fn is_ipv6(host: &str) -> bool {
    host.split_once('%').map_or(host, |(ip, _zone)| ip).parse::<Ipv6Addr>().is_ok()
}

impl From<SocketAddr> for Address {
    fn from(socket: SocketAddr) -> Self {
        Self { host: socket.ip().to_string(), port: socket.port() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

/// An address as the user or the cluster gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Endpoint {
    /// `None` for a bootstrap address.
    pub broker: Option<BrokerId>,
    pub address: Address,
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.broker {
            Some(id) => write!(f, "broker {id} ({})", self.address),
            None => self.address.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_kafka_clients_accept() {
        for (text, expected) in [
            ("kafka-1", "kafka-1:9092"),
            ("kafka_1.example:19092", "kafka_1.example:19092"),
            ("SASL_SSL://kafka:9093", "kafka:9093"),
            ("[::1]", "[::1]:9092"),
            ("::ffff:7f00:1:9093", "[::ffff:7f00:1]:9093"),
            ("PLAINTEXT://[fe80::1%eth0]:1", "[fe80::1%eth0]:1"),
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), expected);
        }
        assert_eq!(Address::parse_list("a:1, b:2,,a:1").unwrap().len(), 2);
        assert_eq!(Address::parse_list("a:1 b:2, c d").unwrap().len(), 4);
    }

    #[test]
    fn says_what_is_wrong_with_an_address() {
        for (text, reason) in [
            ("::1", "brackets"),
            ("[::1", "`]`"),
            ("[::1]9092", "port"),
            ("[kafka]:1", "IPv6"),
            (":9092", "host is missing"),
            ("kafka:0", "port"),
            ("kafka:65536", "port"),
            ("\"kafka:9092", "cannot hold"),
        ] {
            let error = text.parse::<Address>().unwrap_err();
            assert!(error.contains(reason), "{text}: {error}");
        }
        for list in ["user:hunter2@kafka", "user:hunter2", "kafka:1 hunter2"] {
            assert!(!Address::parse_list(list).unwrap_err().contains("hunter2"));
        }
    }
}
