//! How far behind each Kafka consumer group is, or exactly why that cannot be fetched and what to change.
//!
//! [`Settings`] say how to connect and a [`Query`] what to read. The result is always a [`Report`], even of a cluster
//! that cannot be reached. An unknown lag is `None` there, and a [`Finding`] says why.
//!
//! A service polls a [`Probe`], which is async and keeps its connections and history. For one read from blocking code,
//! [`collect`] does all the I/O and gives a [`Snapshot`], and [`analyse`] turns that into a report.
//!
//! With `default-features = false` the command line is left out. The features `aws` and `kerberos` add those logins.
//!
//! ```
//! use lagprobe::{Coverage, Query, Settings};
//!
//! # let closed_port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
//! # let address = closed_port.to_string();
//! let settings = Settings::builder().bootstrap_servers(address).build()?;
//! let snapshot = lagprobe::collect(&settings, &Query::default().group("billing"));
//! let report = lagprobe::analyse(snapshot);
//!
//! for group in report.groups() {
//!     for partition in group.partitions() {
//!         println!("{} {}-{}: {:?}", group.name(), partition.topic, partition.partition, partition.lag);
//!     }
//! }
//!
//! // Nothing listens at this example's address, and the report says so.
//! assert_eq!(report.coverage(), Coverage::None);
//! assert_eq!(report.findings()[0].code(), "connection-refused");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A build with fewer commands uses only a part of what they share.
#![cfg_attr(not(all(feature = "serve", feature = "watch")), allow(dead_code, unused_imports))]

mod analysis;
mod auth;
#[cfg(feature = "cli")]
mod cli;
mod client;
mod collect;
#[cfg(feature = "cli")]
mod compat;
mod config;
mod diagnose;
mod findings;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(all(test, feature = "cli", not(fuzzing)))]
mod fuzzing;
mod log;
mod model;
#[cfg(feature = "cli")]
mod monitor;
mod probe;
mod render;
mod report;
#[cfg(feature = "serve")]
mod serve;
mod settings;
#[cfg(feature = "cli")]
mod store;
mod tls;
mod transport;
#[cfg(feature = "watch")]
mod watch;
mod wire;

pub use analysis::{
    CheckState, Coverage, Figure, GroupReport, Health, MemberReport, PartitionReport, Rates, Status,
};
#[cfg(feature = "cli")]
pub use cli::run_cli;
pub use collect::collect;
pub use config::SettingsError;
pub use findings::{Certainty, Code, Finding, Fix, Severity, Subject};
pub use model::{GroupType, PatternError, Query, Snapshot};
pub use probe::Probe;
pub use report::{Reason, Report, Verdict, analyse};
pub use settings::{Settings, SettingsBuilder};
