//! Bytes to and from a broker: TCP, TLS and the SASL mechanisms.

pub(crate) mod http;
mod race;
mod sasl;
mod tcp;
mod tls;

use std::io;

pub(crate) use race::first_success;
#[cfg(any(test, fuzzing))]
pub(crate) use sasl::fuzzing as sasl_fuzzing;
#[cfg(all(feature = "kerberos", any(test, fuzzing)))]
pub(crate) use sasl::kerberos_fuzzing;
pub(crate) use sasl::{Authenticator, Step};
pub(crate) use tcp::{look_up, open};
pub(crate) use tls::TlsClient;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::model::Cause;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Duplex for T {}

/// A connection, with or without TLS.
pub(crate) type Stream = Box<dyn Duplex>;

pub(crate) fn cause_of(error: &io::Error) -> Cause {
    use io::ErrorKind::{
        BrokenPipe, ConnectionAborted, ConnectionRefused, ConnectionReset, TimedOut, UnexpectedEof,
    };
    tls::cause_of(error).unwrap_or_else(|| match error.kind() {
        ConnectionRefused => Cause::Refused,
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => Cause::Closed,
        TimedOut => Cause::TimedOut,
        _ => Cause::Io { detail: error.to_string() },
    })
}
