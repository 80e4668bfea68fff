//! A group as its coordinator described it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Answer, BrokerId, CommitNote, CommitTimes, FailureId, Observed, TopicId};

/// The protocol that a group's members speak to their coordinator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GroupType {
    /// The original protocol. Groups that only store offsets are of this type too.
    Classic,
    /// The consumer protocol of KIP-848.
    Consumer,
    /// A share group (KIP-932).
    Share,
    /// A Kafka Streams application on the protocol of KIP-1071.
    Streams,
    /// No group of Kafka's: a job that keeps its offsets elsewhere, as Spark does.
    External,
}

impl GroupType {
    /// Kafka's own.
    pub(crate) const ALL: [Self; 4] = [Self::Classic, Self::Consumer, Self::Share, Self::Streams];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| name.eq_ignore_ascii_case(known.as_str()))
    }

    /// The name that Kafka and lagprobe's JSON use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Consumer => "consumer",
            Self::Share => "share",
            Self::Streams => "streams",
            Self::External => "external",
        }
    }
}

impl fmt::Display for GroupType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: String,
    pub group_type: Option<GroupType>,
    /// `consumer`, `connect` and so on; empty for a group that only stores offsets.
    pub protocol_type: Option<String>,
    pub state: Option<String>,
    pub coordinator: Option<BrokerId>,
    /// Kafka's bit field of the operations that we may perform on the group.
    pub authorized_operations: Option<i32>,
    pub description: Answer<Description>,
    pub commits: Answer<()>,
    /// Committed, assigned and named partitions, by topic name and number.
    pub rows: Vec<Row>,
    /// The partitions on which an open transaction holds a commit. Asked only for a group that is not committing.
    pub pending_commits: Answer<Vec<(String, i32)>>,
    /// Read only by `doctor --read-batches`, and only if some of its offsets can expire.
    pub commit_times: Option<Box<Observed<CommitTimes>>>,
    /// In the order of the rows. Most groups have none.
    pub commit_notes: Vec<CommitNote>,
}

impl Group {
    /// Connect workers, Schema Registry and the like use a group to distribute work, not to read topics.
    pub fn is_non_consumer(&self) -> bool {
        self.group_type == Some(GroupType::Classic)
            && self.protocol_type.as_deref().is_some_and(|protocol| !is_consumer_protocol(protocol))
    }

    /// Whether `kafka-consumer-groups.sh` deals with groups of its kind, as far as that is known.
    pub fn is_consumer_group(&self) -> bool {
        !self.is_non_consumer()
            && !matches!(self.group_type, Some(GroupType::Share | GroupType::Streams))
    }

    pub fn is_external(&self) -> bool {
        self.group_type == Some(GroupType::External)
    }

    pub fn is_rebalancing(&self) -> bool {
        matches!(
            self.state.as_deref(),
            Some("PreparingRebalance" | "CompletingRebalance" | "Assigning" | "Reconciling")
        )
    }

    /// Whether its members, or its external offsets, show every topic that it reads.
    pub fn has_known_topics(&self) -> bool {
        self.description.ok().is_some_and(|description| description.topics_are_known)
    }

    /// In order. There may be others, unless it [tells its topics](Self::has_known_topics).
    pub fn subscribed_topics(&self) -> &[TopicId] {
        self.description.ok().map_or(&[], |description| &description.topics)
    }

    pub fn rows_by_topic(&self) -> impl Iterator<Item = (TopicId, &[Row])> {
        let runs = self.rows.chunk_by(|a, b| a.topic == b.topic);
        runs.filter_map(|rows| Some((rows.first()?.topic, rows)))
    }

    pub fn rows_of(&self, topic: TopicId) -> &[Row] {
        let range = self.rows.partition_point(|row| row.topic < topic)
            ..self.rows.partition_point(|row| row.topic <= topic);
        self.rows.get(range).unwrap_or_default()
    }

    pub fn row(&self, topic: TopicId, partition: i32) -> Option<&Row> {
        let found = self.rows.binary_search_by_key(&(topic, partition), |r| (r.topic, r.partition));
        self.rows.get(found.ok()?)
    }

    pub fn note_on(&self, row: &Row) -> Option<&CommitNote> {
        let notes = &self.commit_notes;
        notes.get(notes.binary_search_by_key(&(row.topic, row.partition), CommitNote::key).ok()?)
    }

    pub fn members(&self) -> &[Member] {
        self.description.ok().map_or(&[], |description| &description.members)
    }
}

/// Whether this is the protocol type of consumers, or of a group that only stores offsets.
pub(crate) fn is_consumer_protocol(protocol_type: &str) -> bool {
    matches!(protocol_type, "" | "consumer")
}

/// A group that the user named and that does not exist.
#[derive(Clone, Debug)]
pub(crate) struct MissingGroup {
    pub name: String,
    pub authorized_operations: Option<i32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    pub members: Vec<Member>,
    /// The topics that the members subscribe to or are assigned.
    pub topics: Vec<TopicId>,
    /// There are members, and `topics` holds all that they read.
    pub topics_are_known: bool,
    pub details: Option<Box<GroupDetails>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub id: String,
    pub client_id: String,
    pub host: String,
    /// Why its assignment could not be decoded.
    pub unreadable: Option<FailureId>,
    pub details: Option<Box<MemberDetails>>,
}

/// Partitions by topic. No topic is without any.
pub(crate) type Assignment = BTreeMap<String, BTreeSet<i32>>;

/// Only `consumer-groups` prints the details, so they are kept only on request. A classic group has no epochs.
#[derive(Clone, Debug, Default)]
pub(crate) struct GroupDetails {
    /// Empty for a classic group that is not stable.
    pub assignor: String,
    pub epoch: Option<i32>,
    pub target_epoch: Option<i32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MemberDetails {
    /// A static member's `group.instance.id`.
    pub instance_id: Option<String>,
    /// Unlike the rows, this can show a partition that two members claim during a rebalance.
    pub assignment: Assignment,
    pub target: Assignment,
    pub epoch: Option<i32>,
    /// In a KIP-848 group, whether the member speaks that protocol or still the classic one.
    pub is_upgraded: Option<bool>,
    /// The version of a classic member's subscription.
    pub subscription_version: Option<i16>,
}

/// One partition of one group. There can be millions, so it stays small and flat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub topic: TopicId,
    pub partition: i32,
    pub position: Position,
    /// An index into the group's members.
    pub member: Option<u32>,
}

/// A group's position in a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    NoCommit,
    /// No commit and no owner, on a topic that the group reads. Analysis marks these anew for a stored snapshot.
    Unread,
    Committed(i64),
    /// A share group's start offset, and the lag that the broker worked out.
    Shared {
        start: i64,
        lag: i64,
    },
    /// An offset that gives no lag, since something that had to be read with it or after it is missing.
    Unconfirmed {
        offset: i64,
        failure: FailureId,
    },
    Failed(FailureId),
}

impl Position {
    pub fn lacks_commit(self) -> bool {
        matches!(self, Self::NoCommit | Self::Unread)
    }

    /// The offset, if it must be compared with the log offsets that are read after it.
    pub fn offset_to_check(self) -> Option<i64> {
        match self {
            Self::Committed(offset) | Self::Shared { start: offset, .. } => Some(offset),
            Self::NoCommit | Self::Unread | Self::Unconfirmed { .. } | Self::Failed(_) => None,
        }
    }

    pub fn offset(self) -> Option<i64> {
        match self {
            Self::Committed(offset) | Self::Unconfirmed { offset, .. } => Some(offset),
            Self::Shared { start, .. } => Some(start),
            Self::NoCommit | Self::Unread | Self::Failed(_) => None,
        }
    }
}
