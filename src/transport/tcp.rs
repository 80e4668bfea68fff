//! Name lookup and TCP.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::net::TcpStream;

use super::{Stream, first_success};
use crate::model::{Address, Cause};
use crate::tls::cause_of;

#[cfg(any(test, fuzzing))]
type Open = fn(SocketAddr) -> Stream;

#[cfg(any(test, fuzzing))]
thread_local! {
    /// While it is set, it opens this thread's connections, and no name is looked up.
    pub(crate) static FAKE_NETWORK: std::cell::Cell<Option<Open>> = Default::default();
}

/// Every socket address of a name, in the resolver's order. There is at least one.
pub(crate) async fn look_up(address: &Address) -> Result<Vec<SocketAddr>, Cause> {
    #[cfg(any(test, fuzzing))]
    if FAKE_NETWORK.get().is_some() {
        return Ok(vec![(std::net::Ipv4Addr::LOCALHOST, address.port).into()]);
    }
    let found = tokio::net::lookup_host((address.host.as_str(), address.port)).await;
    let mut sockets = Vec::new();
    for socket in found.map_err(|error| not_resolved(&error))? {
        if !sockets.contains(&socket) {
            sockets.push(socket);
        }
    }
    if sockets.is_empty() {
        Err(Cause::NameNotResolved { detail: "the name has no address".into() })
    } else {
        Ok(sockets)
    }
}

pub(super) fn not_resolved(error: &std::io::Error) -> Cause {
    let detail = error.to_string();
    let detail = detail.trim_start_matches("failed to lookup address information: ").into();
    Cause::NameNotResolved { detail }
}

pub(crate) async fn open(socket: SocketAddr) -> Result<Stream, Cause> {
    #[cfg(any(test, fuzzing))]
    if let Some(open) = FAKE_NETWORK.get() {
        return Ok(open(socket));
    }

    let stream = TcpStream::connect(socket).await.map_err(|error| cause_of(&error))?;
    stream.set_nodelay(true).map_err(|error| cause_of(&error))?;
    Ok(Box::new(stream))
}

/// The name that an IP address has in DNS.
pub(crate) async fn name_of(ip: IpAddr) -> Option<String> {
    tokio::task::spawn_blocking(move || dns_lookup::lookup_addr(&ip)).await.ok()?.ok()
}

/// To whichever of a name's addresses answers first.
pub(crate) async fn connect(address: &Address) -> Result<Stream, Cause> {
    try_each_socket(address, Duration::from_millis(250), open).await
}

/// Tries a name's addresses in turn, without waiting long for one that stays silent. The error is the earliest.
pub(crate) async fn try_each_socket<T, F: Future<Output = Result<T, Cause>>>(
    address: &Address,
    head_start: Duration,
    attempt: impl FnMut(SocketAddr) -> F,
) -> Result<T, Cause> {
    let attempts = look_up(address).await?.into_iter().map(attempt).collect();
    let outcome = first_success(attempts, head_start).await;
    outcome.map_err(|causes| causes.into_iter().next().unwrap_or(Cause::Closed))
}
