//! The time of each group's first unread record: by ListOffsets, and with `--read-batches` by its batch too.

mod first_batch;
mod first_batches;
mod index;
mod lookups;
mod memory;
mod pace;
mod search;
mod state;

pub(super) use memory::{AgeMemory, LogState};
pub(super) use search::{Searches, search};
pub(super) use state::AgeSearch;
