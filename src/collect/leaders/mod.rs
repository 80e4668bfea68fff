//! Requests that go to a partition's leader.

mod fetch;
mod job;
mod list_offsets;
mod routing;
mod tiers;

pub(super) use fetch::{Slices, fetch, with_one_remote};
pub(super) use job::{Job, Load, Storage, Target};
pub(super) use list_offsets::{Record, find_places, find_records, read_ends};
pub(super) use routing::{FromLeader, Task, ask_all, ask_each};
pub(super) use tiers::locate_records;
