//! Whether a small lag holds anything to deliver, for `--read-batches`.

mod tail_search;
mod tails;

pub(super) use tail_search::TailSearch;
pub(super) use tails::{ask_unless_denied, read_tails};
