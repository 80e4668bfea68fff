//! Connections to a cluster: opening them, keeping them, and retrying under a deadline.

mod attempt;
mod bootstrap_check;
mod bootstrap_memory;
mod connection;
mod context;
mod credentials;
mod denials;
mod dial;
mod limiter;
mod login;
mod open_files;
mod pipe;
mod pool;
mod probe;
mod race;
mod retry;
mod sharded;

pub(crate) use connection::{Connection, Origin};
pub(crate) use context::{Context, Journal};
pub(crate) use denials::Right;
pub(crate) use open_files::check_free;
pub(crate) use pool::Client;
pub(crate) use probe::probe_listener;
pub(crate) use retry::{Retries, pause_before_retry, retrying};
pub(crate) use sharded::{Failed, Sharded, drive};
