//! The output of the tools that lagprobe stands in for: Storm's monitor and `kafka-consumer-groups.sh`.

mod consumer_groups;
pub(crate) mod storm;

pub(crate) use consumer_groups::{Description, Listing, Names, STATES, Subject, TYPES};
pub(crate) use storm::TIMEOUT_VARIABLE;
