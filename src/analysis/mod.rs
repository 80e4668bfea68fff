//! From a snapshot to its figures, with no I/O.

pub(crate) mod acls;
mod broker;
mod check_state;
mod clients;
mod cluster;
pub(crate) mod coverage;
mod figure;
mod group;
mod in_time;
pub(crate) mod lag;
pub(crate) mod listing;
mod options;
mod partition;
pub(crate) mod release;
pub(crate) mod rows;
mod summary;
pub(crate) mod time;
mod timeline;
mod topic;
pub(crate) mod topic_rights;
mod unseen;

pub(crate) use broker::{BrokerReport, BrokerState};
pub use check_state::CheckState;
pub(crate) use clients::{
    Abilities, BrokerRelease, Caveat, ClientRelease, Guess, MECHANISMS, Obstacle,
};
pub(crate) use cluster::Analysis;
pub use coverage::Coverage;
pub use figure::Figure;
pub use group::GroupReport;
pub(crate) use options::{FixStyle, Options};
pub use partition::{MemberReport, PartitionReport, Status};
pub(crate) use release::likely_release;
pub(crate) use summary::Summary;
pub(crate) use time::{
    Age, OtherCluster, Rhythm, Trend, duration, first_stall_time, observe, whole_seconds,
};
pub use time::{Health, Rates};
pub(crate) use timeline::{Timeline, TimelineEntry};
pub(crate) use topic::{LogReport, Readership, TopicReport};
pub(crate) use unseen::UnseenGroup;
