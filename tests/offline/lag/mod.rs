//! `lagprobe lag`.

mod faults;
mod formats;
mod group_types;
mod hostile_names;
mod hostile_replies;
mod padded_replies;
mod races;
mod requests;
mod revocation;
mod rights;
mod sasl;
mod selection;
mod services;
mod settings;
mod statuses;
mod terminal;
mod tls;
mod versions;
