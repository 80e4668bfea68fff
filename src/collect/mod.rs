//! All the I/O: from settings and a query to a snapshot. Start at [`plan`].
//!
//! A step takes values and gives values. Only the [`draft`] merges them.

mod acls;
mod ages;
mod batches;
mod bootstrap;
mod collector;
mod configs;
mod draft;
pub(crate) mod external;
mod groups;
mod inspect;
mod leaders;
mod logs;
mod memory;
mod metadata;
mod offsets_topic;
mod order;
mod plan;
mod runner;
mod step;
mod visibility;

pub use collector::collect;
pub(crate) use collector::{Collector, Runtime};
pub(crate) use offsets_topic::CommitSink;
