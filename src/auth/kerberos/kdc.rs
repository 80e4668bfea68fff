//! Carrying a message to one of a realm's KDCs (RFC 4120, section 7.2).

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use futures_util::TryFutureExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UdpSocket;
use tokio::time::{Instant, timeout_at};

use super::der::Der;
use super::krb5_conf::Krb5Conf;
use super::messages::KdcError;
use crate::model::{Address, Cause, Problem, listed};
use crate::tls::cause_of;
use crate::transport::{connect, first_success, try_each_socket};

const HEAD_START: Duration = Duration::from_secs(1);
const LARGEST_REPLY: u32 = 1 << 20;
const TOO_BIG_FOR_UDP: i64 = 52;

#[derive(Clone, Copy, Debug)]
enum Protocol {
    Tcp,
    Udp,
}

pub(super) struct Kdcs<'a> {
    pub conf: &'a Krb5Conf,
    pub deadline: Instant,
}

impl Kdcs<'_> {
    /// TCP comes first, since it has no limit on size and reports a closed port; old KDCs have only UDP.
    pub async fn ask(&self, realm: &str, request: &Der) -> Result<Der, Problem> {
        let Self { conf, deadline } = *self;
        let kdcs: Vec<_> = conf.kdcs(realm).into_iter().filter_map(address).collect();
        if kdcs.is_empty() {
            let fix = format!(
                "Add `kdc = HOST` under [realms] {realm}. lagprobe does not look KDCs up in DNS, or use an HTTPS proxy; `dig SRV _kerberos._tcp.{realm}` lists them"
            );
            return Err(Problem::new(
                &conf.place,
                format!("it names no KDC for the realm {realm}"),
                fix,
            ));
        }
        let routes = [Protocol::Tcp, Protocol::Udp]
            .map(|protocol| kdcs.iter().map(move |kdc| (protocol, kdc)));
        let attempts = routes.into_iter().flatten().map(|(protocol, kdc)| async move {
            let outcome = timeout_at(deadline, protocol.exchange(kdc, request.encoded())).await;
            let name = format!("{protocol:?}").to_uppercase();
            outcome
                .unwrap_or(Err(Cause::TimedOut))
                .map_err(|cause| format!("{kdc} by {name} ({cause})"))
        });
        first_success(attempts.collect(), HEAD_START).await.map_err(|failures| {
            let fix = format!(
                "Check the kdc lines in {}, and that this machine can reach those ports",
                conf.place
            );
            Problem::new(
                format!("the realm {realm}"),
                format!("no KDC answered: {}", listed(failures)),
                fix,
            )
        })
    }
}

fn address(entry: &str) -> Option<Address> {
    let entry = entry.strip_prefix("tcp/").or_else(|| entry.strip_prefix("udp/")).unwrap_or(entry);
    let has_port = entry.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let address: Address = entry.parse().ok().filter(|_| !entry.contains('/'))?;
    Some(if has_port { address } else { Address { port: 88, ..address } })
}

impl Protocol {
    async fn exchange(self, kdc: &Address, request: &[u8]) -> Result<Der, Cause> {
        let reply = Der::raw(match self {
            Self::Tcp => over_tcp(kdc, request).await?,
            Self::Udp => {
                let attempt = |socket| over_udp(socket, request).map_err(|error| cause_of(&error));
                try_each_socket(kdc, HEAD_START, attempt).await?
            }
        });
        if reply.contents().is_none() {
            Err(not_kerberos())
        } else if KdcError::decode(&reply).is_some_and(|error| error.code == TOO_BIG_FOR_UDP) {
            Err(Cause::Io { detail: "the reply needs TCP".into() })
        } else {
            Ok(reply)
        }
    }
}

async fn over_tcp(kdc: &Address, request: &[u8]) -> Result<Vec<u8>, Cause> {
    let failed = |error| cause_of(&error);
    let mut stream = connect(kdc).await?;
    let length = u32::try_from(request.len()).unwrap_or(u32::MAX);
    stream.write_all(&[&length.to_be_bytes(), request].concat()).await.map_err(failed)?;
    let length = stream.read_u32().await.map_err(failed)?;
    if length > LARGEST_REPLY {
        return Err(not_kerberos());
    }
    let mut reply = Vec::new();
    stream.take(length.into()).read_to_end(&mut reply).await.map_err(failed)?;
    Ok(reply)
}

async fn over_udp(kdc: SocketAddr, request: &[u8]) -> std::io::Result<Vec<u8>> {
    let any: IpAddr =
        if kdc.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).await?;
    socket.connect(kdc).await?;
    socket.send(request).await?;
    let mut reply = vec![0; u16::MAX.into()];
    let length = socket.recv(&mut reply).await?;
    reply.truncate(length);
    Ok(reply)
}

fn not_kerberos() -> Cause {
    Cause::malformed("it is not Kerberos")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kdc_is_on_port_88_unless_it_names_another() {
        for (entry, expected) in [
            ("kdc.example", Some("kdc.example:88")),
            ("tcp/kdc:750", Some("kdc:750")),
            ("[::1]", Some("[::1]:88")),
            ("[::1]:9092", Some("[::1]:9092")),
            ("https://proxy.example/KdcProxy", None),
        ] {
            assert_eq!(address(entry).map(|address| address.to_string()).as_deref(), expected);
        }
    }
}
