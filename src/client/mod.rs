//! Connections to a cluster: opening them, keeping them, and retrying under a deadline.
//!
//! Everything here runs on one thread, inside a tokio `LocalSet`.

mod bootstrap_check;
mod connection;
mod context;
mod credentials;
mod dial;
mod login;
mod open_files;
mod pipe;
mod pool;
mod probe;
mod race;
mod retry;

pub(crate) use connection::{Connection, Origin};
pub(crate) use context::{Context, Journal};
pub(crate) use open_files::check_free;
pub(crate) use pool::Client;
pub(crate) use probe::probe_listener;
pub(crate) use retry::{Failed, Routed, Sharded, drive, pause_before_retry, retrying};
