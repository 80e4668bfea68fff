//! How far behind each Kafka consumer group is, or exactly why that cannot be fetched and what to change.
//!
//! [`Settings`] say how to connect and a [`Query`] what to read. [`collect`] does all the I/O, and always gives a
//! [`Snapshot`], even of a cluster that cannot be reached. [`analyse`] turns that into a [`Report`], in which an
//! unknown lag is `None` and a [`Finding`] says why.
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

mod analysis;
mod auth;
mod cli;
mod client;
mod collect;
mod config;
mod findings;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod log;
mod model;
#[cfg(any(feature = "watch", feature = "serve"))]
mod monitor;
mod render;
#[cfg(feature = "serve")]
mod serve;
mod settings;
mod store;
mod tls;
mod transport;
#[cfg(feature = "watch")]
mod watch;
mod wire;

pub use analysis::{Coverage, GroupReport, MemberReport, PartitionReport, Report, Status, analyse};
pub use cli::run_cli;
pub use collect::collect;
pub use config::SettingsError;
pub use findings::{Certainty, Finding, Fix, Severity};
pub use model::{GroupType, PatternError, Query, Snapshot};
pub use settings::{Settings, SettingsBuilder};
