//! A report and a writer in, text out. Nothing here reads a clock, the environment or the network.

pub(crate) mod api_versions;
pub(crate) mod catalogue;
pub(crate) mod commits;
pub(crate) mod consumer_groups;
pub(crate) mod csv;
pub(crate) mod findings;
mod grid;
pub(crate) mod json;
pub(crate) mod ladder;
mod note;
mod order;
#[cfg(feature = "serve")]
pub(crate) mod page;
pub(crate) mod plugin;
#[cfg(feature = "serve")]
pub(crate) mod prometheus;
pub(crate) mod shell;
pub(crate) mod storm;
pub(crate) mod table;
mod terminal;
pub(crate) mod words;

pub(crate) use order::Order;
pub(crate) use terminal::Terminal;
#[cfg(feature = "watch")]
pub(crate) use {
    grid::shorten,
    note::{Note, Weight},
    order::lag_to_sort_by,
    shell::{command_line, property_line},
};
