//! The real binary against real Kafka. Every test is ignored, and fails when the lab is down:
//!
//!     tests/lab/kafka-lab up && tests/lab/kafka-lab up-old && tests/lab/login-lab up
//!     cargo test --test live -- --ignored
#![cfg(test)]

#[path = "../sim/mod.rs"]
mod sim;

mod batches;
mod certificates;
mod client_files;
mod client_libraries;
mod consumer_groups;
mod doctor;
mod elections;
mod exact;
mod faults;
mod kafka_tools;
mod load;
mod logins;
#[cfg(feature = "serve")]
mod page;
mod rights;
#[cfg(feature = "serve")]
mod serve;
mod storm;
mod support;
mod time;
mod truth;
mod wait;
#[cfg(feature = "watch")]
mod watch;
mod wrong_causes;
