//! A report and a writer in, text out. Nothing here reads a clock, the environment or the network.

pub(crate) mod access;
pub(crate) mod api_versions;
pub(crate) mod catalogue;
pub(crate) mod clusters;
mod columns;
pub(crate) mod commits;
pub(crate) mod csv;
mod csv_line;
pub(crate) mod doctor_steps;
pub(crate) mod findings;
mod grid;
pub(crate) mod json;
mod note;
mod order;
pub(crate) mod plugin;
#[cfg(feature = "cli")]
pub(crate) mod prometheus;
pub(crate) mod shell;
pub(crate) mod table;
mod terminal;
pub(crate) mod upgrade;
pub(crate) mod words;

pub(crate) use findings::SEE_DOCTOR;
pub(crate) use grid::shorten;
pub(crate) use note::{Note, Weight};
pub(crate) use order::{Order, lag_to_sort_by};
pub(crate) use shell::{command_line, lines_to_paste};
pub(crate) use terminal::Terminal;
