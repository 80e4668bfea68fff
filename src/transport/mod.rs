//! Name lookup, TCP, proxies and HTTP, for brokers and for the services that logins need.

pub(crate) mod http;
mod proxy;
mod race;
mod tcp;
mod web_proxy;

pub(crate) use proxy::Proxy;
pub(crate) use race::first_success;
#[cfg(any(test, fuzzing))]
pub(crate) use tcp::FAKE_NETWORK;
#[cfg(feature = "kerberos")]
pub(crate) use tcp::{connect, try_each_socket};
pub(crate) use tcp::{look_up, name_of, open};
use tokio::io::{AsyncRead, AsyncWrite};

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// A connection, with or without TLS.
pub(crate) type Stream = Box<dyn Duplex>;
