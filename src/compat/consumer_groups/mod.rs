//! The output of Kafka 4.4's `kafka-consumer-groups.sh`, to the last trailing space.

mod describe;
mod layout;
mod list;

pub(crate) use describe::{Description, Subject};
pub(crate) use layout::Names;
pub(crate) use list::{Listing, STATES, TYPES};
