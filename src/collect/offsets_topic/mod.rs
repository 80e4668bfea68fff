//! Reading `__consumer_offsets` itself.

mod commit_times;
mod history;
mod scan;

pub(super) use commit_times::read_commit_times;
pub(crate) use history::CommitSink;
pub(super) use history::read_history;
