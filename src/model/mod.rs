//! Plain data: what was asked, what was seen and what went wrong.

mod address;
mod answer;
mod api;
mod cause;
mod client_profile;
mod commit_log;
mod commit_note;
mod connection;
mod error_code;
mod expiry;
mod failure;
mod group;
mod hidden_url;
mod history;
mod lag_series;
mod limits;
mod listing_proof;
mod packed_history;
mod pattern;
mod problem;
mod query;
mod record_time;
mod rights;
mod snapshot;
mod text;
mod topic;
mod topic_configs;

pub(crate) use address::{Address, BrokerId, Endpoint};
pub(crate) use answer::Answer;
pub(crate) use api::{Api, ApiRanges, Call, VersionRange};
pub(crate) use cause::{Cause, LoginFault, ProxyFault, TlsFault};
pub(crate) use client_profile::{ClientProfile, SecurityProtocol};
pub(crate) use commit_log::{Commit, CommitRecord, Scan, Written};
pub(crate) use commit_note::{CommitNote, Spout};
pub(crate) use connection::{
    CertificateFacts, ConnectionRecord, ListenerProbe, ListenerWants, TlsFacts,
};
pub(crate) use error_code::ErrorCode;
pub(crate) use expiry::{CommitTime, CommitTimes, Expiry};
pub(crate) use failure::{
    Failure, FailureId, Failures, Observed, Phase, Retry, says_too_many_open_files,
};
pub use group::GroupType;
pub(crate) use group::{
    Assignment, Description, Group, GroupDetails, Member, MemberDetails, MissingGroup, Position,
    Row, is_consumer_protocol,
};
pub(crate) use history::{
    Alarm, Arrival, Climb, GroupHistory, History, Jump, Level, OffsetSample, PartitionHistory, Run,
    Slide,
};
pub(crate) use lag_series::{LagSeries, Point};
pub(crate) use limits::{Limits, MOST_MARKERS, POSSIBLE_MARKERS, Policy};
pub(crate) use listing_proof::{ListingProof, PROBE_GROUP};
pub(crate) use packed_history::{PackedPartitions, Packer};
pub(crate) use pattern::NamePattern;
pub use pattern::PatternError;
pub(crate) use problem::{Problem, SettingsFault, SettingsFaultKind};
pub use query::Query;
pub(crate) use query::{Accepted, Ages, Members, Needs};
pub(crate) use record_time::{RecordTime, RecordTimes, age_tolerance};
pub(crate) use rights::{
    Acl, AclList, AuthorizerSettings, BrokerSetting, EVERY_NAME, Operation, ResourceType,
};
pub use snapshot::Snapshot;
pub(crate) use snapshot::{Broker, Cluster, OFFSETS_TOPIC, Visibility};
pub(crate) use text::{
    closest, counted, hex, human_duration, is_unprintable, listed, named, parse_duration,
    per_second, printable, rounded_rate,
};
pub(crate) use topic::{LastStable, LogOffsets, Partition, Placement, Tail, Topic, TopicId};
pub(crate) use topic_configs::TopicConfigs;

/// A group's or a topic's name, cheap to copy.
pub(crate) type Name = std::sync::Arc<str>;
pub(crate) use hidden_url::HiddenUrl;
pub(crate) use limits::Rule;
pub(crate) use query::OffsetsSource;
