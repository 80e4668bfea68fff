//! From a snapshot to a report, with no I/O.

mod clients;
mod coverage;
mod ladder;
mod options;
mod partition;
mod release;
mod report;
mod rules;
mod silenced;
mod stalls;
mod time;
mod timeline;
mod verdict;

pub(crate) use clients::ClientRelease;
pub use coverage::Coverage;
pub(crate) use coverage::Total;
pub(crate) use ladder::{Outcome, Rung};
pub(crate) use options::{FixStyle, Options};
pub use partition::{MemberReport, PartitionReport, Status};
pub(crate) use release::likely_release;
pub use report::{GroupReport, Report, analyse};
pub(crate) use rules::{empty_scan_findings, scan_findings};
pub(crate) use silenced::hidden_cause;
pub(crate) use stalls::Stalls;
pub(crate) use time::{Age, Flow, Health, Motion, OtherCluster, observe};
pub(crate) use timeline::{Timeline, TimelineEntry};
pub(crate) use verdict::{State, Verdict};
