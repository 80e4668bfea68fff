//! Black-box tests: the real executable against a simulated cluster on loopback.

#![cfg(test)]

#[path = "../sim/mod.rs"]
mod sim;
mod support;

mod access;
mod batches;
mod chaos;
mod client_libraries;
mod cluster;
mod connecting;
mod consumer_groups;
mod doctor;
mod exact;
mod external;
mod habits;
mod help;
mod ignoring;
mod lag;
mod library;
mod limits;
mod logins;
mod named_clusters;
mod proxies;
mod secrets;
#[cfg(feature = "serve")]
mod serve;
mod simulator;
mod special_files;
mod stored;
mod storm;
mod time;
mod upgrade;
mod wait;
#[cfg(feature = "watch")]
mod watch;
