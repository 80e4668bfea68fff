//! All the I/O: from settings and a query to a snapshot.

mod age_memory;
mod age_search;
mod ages;
mod collector;
mod commit_log;
mod commit_spans;
mod commit_times;
mod commits;
mod configs;
mod coordinators;
mod describe;
mod described;
mod details;
mod fetch;
mod finish;
mod group_table;
mod groups;
mod inspect;
mod leaders;
mod listing;
mod logs;
mod metadata;
mod numbered;
mod round;
mod tail_search;
mod tails;
mod topic_table;
mod visibility;

pub(crate) use collector::Collector;
pub use collector::collect;
pub(crate) use commit_log::CommitSink;
