//! The evidence that the brokers' lists together hold every group.

use super::FailureId;

/// The prefix of the made-up group names that are used to find which partitions a coordinator serves.
pub(crate) const PROBE_GROUP: &str = "lagprobe-coordinator-check";

/// Each group belongs to a partition of the offsets topic, and only that partition's coordinator lists it. During
/// an election no broker does, and none gives an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum ListingProof {
    #[default]
    NotAsked,
    /// For every partition, a broker listed its groups while it was that partition's coordinator.
    Proved,
    /// No broker did so for these partitions, each with the reason.
    Unanswered(Vec<(i32, FailureId)>),
    /// The check could not be made.
    Unchecked(FailureId),
    /// The snapshot is from before this check.
    Unrecorded,
}

impl ListingProof {
    pub fn unanswered(&self) -> &[(i32, FailureId)] {
        if let Self::Unanswered(partitions) = self { partitions } else { &[] }
    }
}
