//! From a snapshot to a report, with no I/O.

mod alarm;
#[cfg(feature = "serve")]
mod broker;
mod clients;
#[cfg(feature = "serve")]
mod concern;
mod coverage;
mod figure;
mod group;
mod ladder;
mod listing;
mod options;
mod partition;
mod release;
mod report;
mod rows;
mod rules;
mod selection;
mod silenced;
mod stalls;
mod summary;
mod thresholds;
mod time;
mod timeline;
#[cfg(feature = "serve")]
mod topic;
mod topic_rights;
#[cfg(feature = "serve")]
mod unseen;
mod verdict;

pub(crate) use clients::ClientRelease;
pub use coverage::Coverage;
pub(crate) use figure::Figure;
pub use group::GroupReport;
pub(crate) use ladder::{Outcome, Rung};
pub(crate) use options::{FixStyle, Options};
pub use partition::{MemberReport, PartitionReport, Status};
pub(crate) use release::likely_release;
pub use report::{Report, analyse};
pub(crate) use rules::{empty_scan_findings, scan_findings};
pub(crate) use silenced::hidden_cause;
pub(crate) use stalls::Stalls;
pub(crate) use summary::Summary;
pub(crate) use time::{Age, Flow, Health, OtherCluster, observe};
pub(crate) use timeline::{Timeline, TimelineEntry};
pub(crate) use verdict::{Ground, State, Verdict};
#[cfg(feature = "serve")]
pub(crate) use {
    broker::{BrokerReport, BrokerState},
    topic::{LogReport, Readership, TopicReport},
    unseen::UnseenGroup,
};
