//! Reaching a host that may have several addresses.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::TcpStream;

use crate::model::{Address, Cause};
use crate::transport::{connect, first_success, look_up};

const HEAD_START: Duration = Duration::from_millis(250);

pub(super) async fn connect_to_any(address: &Address) -> Result<TcpStream, Cause> {
    try_each_socket(address, HEAD_START, connect).await
}

/// Tries a name's addresses in turn, without waiting long for one that stays silent. The error is the earliest.
pub(super) async fn try_each_socket<T, F: Future<Output = Result<T, Cause>>>(
    address: &Address,
    head_start: Duration,
    attempt: impl FnMut(SocketAddr) -> F,
) -> Result<T, Cause> {
    let outcome =
        first_success(look_up(address).await?.into_iter().map(attempt).collect(), head_start).await;
    outcome.map_err(|causes| causes.into_iter().next().unwrap_or(Cause::Closed))
}
