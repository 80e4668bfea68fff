//! Name lookup, TCP and HTTP, for brokers and for the services that logins need.

pub(crate) mod http;
mod race;
mod tcp;

pub(crate) use race::first_success;
#[cfg(any(test, fuzzing))]
pub(crate) use tcp::FAKE_NETWORK;
pub(crate) use tcp::{look_up, open};
use tokio::io::{AsyncRead, AsyncWrite};

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// A connection, with or without TLS.
pub(crate) type Stream = Box<dyn Duplex>;
