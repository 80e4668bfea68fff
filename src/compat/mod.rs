//! The output of the tools that lagprobe can replace: Storm's monitor and `kafka-consumer-groups.sh`.

mod consumer_groups;
pub(crate) mod storm;

pub(crate) use consumer_groups::{Description, Listing, Names, STATES, Subject, TYPES};
