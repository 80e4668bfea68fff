//! What the user adds to the analysis.

use std::collections::BTreeSet;

use super::clients::ClientRelease;
use crate::findings::Code;
use crate::model::{Accepted, Policy};

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub ignored: BTreeSet<Code>,
    /// Replaces the principal that the credentials imply.
    pub principal: Option<String>,
    pub fix_style: Option<FixStyle>,
    /// Also check the permissions that a consumer needs.
    pub as_consumer: bool,
    /// Also judge the application's client libraries.
    pub clients: Vec<ClientRelease>,
    pub policy: Policy,
    /// The command gives a check state, so a threshold that is reached needs no finding.
    pub gives_state: bool,
}

impl Options {
    /// What need not be asked for, since its finding is ignored.
    pub fn accepted(&self) -> Accepted {
        Accepted {
            hidden_groups: self.ignored.contains(&Code::GroupsMayBeHidden),
            hidden_topics: self.ignored.contains(&Code::TopicsMayBeHidden),
            unread_partitions: self.ignored.contains(&Code::PartitionUnread),
            expiring_offsets: self.ignored.contains(&Code::OffsetsExpiring),
        }
    }
}

/// How a missing right is to be granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum FixStyle {
    KafkaAcls,
    Strimzi,
    MskIam,
}
