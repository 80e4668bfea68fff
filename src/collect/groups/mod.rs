//! Finding the groups, and reading each from its coordinator.

mod commits;
mod coordinators;
mod describe;
mod listing;
mod listing_proof;
mod offsets_leaders;
mod read;
mod update;
mod witnessed_listing;

pub(super) use commits::{PendingCommits, pending_commits};
pub(super) use listing::names_listed_by;
pub(super) use read::{read, read_again};
pub(super) use update::{Commits, Fact, GroupInfo, Listing, Membership, TopicCommits, Update};
