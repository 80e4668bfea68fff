//! What reading the groups gives.

use std::collections::BTreeMap;

use crate::model::{
    Answer, BrokerId, FailureId, GroupDetails, GroupType, ListingProof, Member, Name, Observed,
    Position, Spout,
};

pub(crate) enum Update {
    Group(Name, Fact),
    Listing(Listing),
    /// The cluster has no `__consumer_offsets`, and so no group.
    NoOffsetsTopic,
}

pub(crate) enum Fact {
    /// The first fact about a group. If it comes again, all the earlier ones are void.
    Found(GroupInfo),
    Coordinator(BrokerId),
    /// A share group keeps its offsets apart, so the answer holds only if it is from the API for the group's type.
    Commits {
        of_share_group: bool,
        commits: Answer<Commits>,
    },
    Members(Answer<Box<Membership>>),
    /// Only a group of this type could have answered so.
    Type(GroupType),
    /// Its coordinator does not know it. Some services say so of an idle group that has commits.
    NotKnown,
}

/// What is known of a group before it is described.
#[derive(Clone, Default)]
pub(crate) struct GroupInfo {
    pub group_type: Option<GroupType>,
    pub protocol_type: Option<String>,
    pub state: Option<String>,
    pub coordinator: Option<BrokerId>,
}

/// By topic name.
pub(crate) type Commits = Vec<TopicCommits>;

pub(crate) struct TopicCommits {
    pub topic: Name,
    /// By partition.
    pub positions: Vec<(i32, Position)>,
    /// The leader epoch and the Storm spout, for the partitions that have either.
    pub notes: Vec<(i32, Option<i32>, Option<Spout>)>,
}

/// A group's description. It holds only the topics that the query selects.
#[derive(Default)]
pub(crate) struct Membership {
    /// The state and the protocol type, unless the group was not asked because its info says enough.
    pub described_as: Option<(String, Option<String>)>,
    pub authorized_operations: Option<i32>,
    pub members: Vec<Member>,
    /// Each topic's partitions, with an index into the members.
    pub assignments: Vec<(Name, Vec<i32>, u32)>,
    /// Subscribed or assigned, in order.
    pub topics: Vec<Name>,
    /// There are members, and `topics` holds all that they read.
    pub topics_are_known: bool,
    pub details: Option<Box<GroupDetails>>,
}

/// How the brokers' lists of groups went.
#[derive(Default)]
pub(crate) struct Listing {
    pub by_broker: BTreeMap<BrokerId, Observed<()>>,
    pub proof: ListingProof,
    pub has_seen_offsets_topic: bool,
    /// Partitions of the offsets topic.
    pub leaderless: Vec<i32>,
}

impl Listing {
    pub fn failure_of(&self, broker: BrokerId) -> Option<FailureId> {
        self.by_broker.get(&broker)?.err()
    }

    pub fn has_failure(&self) -> bool {
        self.by_broker.values().any(Result::is_err)
    }
}
