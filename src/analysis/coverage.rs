//! Sums that say how far they can be trusted.

use std::fmt;

use super::{PartitionReport, Status};
use crate::model::{ErrorCode, FailureId, Group, GroupType, Snapshot, TopicId};

/// How much of what was asked for could be read. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Coverage {
    /// Everything selected was read, and nothing suggests hidden items.
    Complete,
    /// Everything visible was read, but this user's rights may hide groups or topics.
    Unverified,
    /// Something is known to be missing.
    Partial,
    /// No lag could be read.
    None,
}

impl Coverage {
    /// The name in lagprobe's JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Unverified => "unverified",
            Self::Partial => "partial",
            Self::None => "none",
        }
    }

    fn from_facts(missing: bool, any_answer: bool, may_hide: bool) -> Self {
        match (missing, any_answer) {
            (true, true) => Self::Partial,
            (true, false) => Self::None,
            (false, _) if may_hide => Self::Unverified,
            (false, _) => Self::Complete,
        }
    }
}

/// The sum over some partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Total {
    /// Of the partitions that have a lag; `None` if none has.
    pub lag: Option<u64>,
    pub partitions: usize,
    /// The partitions without a lag; `None` if there are some that cannot be counted.
    pub unknown: Option<usize>,
    pub coverage: Coverage,
    /// Whether every partition has a lag that needs no remark, which spares the rules a pass over them.
    pub is_plain: bool,
}

impl Total {
    pub fn of<'a>(partitions: impl IntoIterator<Item = PartitionReport<'a>>) -> Self {
        let (mut sum, mut count, mut known, mut answers) = (0u64, 0, 0, 0);
        let mut is_plain = true;
        for partition in partitions {
            is_plain &= partition.is_plain();
            count += 1;
            answers += usize::from(partition.status.is_answer());
            // A lag that the sum cannot hold counts as unknown, which makes the sum a lower bound.
            if let Some(larger) = partition.lag.and_then(|lag| sum.checked_add(lag)) {
                (sum, known) = (larger, known + 1);
            }
        }
        let coverage = Coverage::from_facts(answers < count, answers > 0, false);
        Self {
            lag: (known > 0).then_some(sum),
            partitions: count,
            unknown: Some(count - known),
            coverage,
            is_plain,
        }
    }

    pub fn of_group(snapshot: &Snapshot, group: &Group) -> Self {
        let total =
            Self::of(group.rows.iter().map(|row| PartitionReport::unassigned(snapshot, row)));
        let has_gaps = gaps(snapshot, group).next().is_some();
        let any_answer = total.partitions > 0 && total.coverage != Coverage::None;
        let missing = has_gaps || total.coverage != Coverage::Complete;
        let coverage = Coverage::from_facts(missing, any_answer, may_hide_topics(snapshot, group));
        Self { unknown: total.unknown.filter(|_| !has_gaps), coverage, ..total }
    }

    /// Whether it is known to have no partitions, so that its lack of a lag is not an unknown.
    pub fn is_bare(&self) -> bool {
        self.partitions == 0 && !self.is_lower_bound()
    }

    /// Whether the true lag may be more than `lag`.
    pub fn is_lower_bound(&self) -> bool {
        self.unknown != Some(0) || self.coverage != Coverage::Complete
    }
}

/// `110`, `>=110` for a sum that may be short, or `unknown`.
impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lag {
            Some(lag) => write!(f, "{}{lag}", if self.is_lower_bound() { ">=" } else { "" }),
            None => f.write_str("unknown"),
        }
    }
}

/// Why a group may have partitions that are not among its rows, and the topic if that is known.
pub(crate) fn gaps<'a>(
    snapshot: &'a Snapshot,
    group: &'a Group,
) -> impl Iterator<Item = (FailureId, Option<TopicId>)> + 'a {
    let query = &snapshot.query;
    // With named topics, the denial of some other topic costs nothing: each named partition has its row.
    let is_harmless = |&id: &FailureId| {
        !query.topics.is_empty()
            && snapshot.failures[id].code() == Some(ErrorCode::TOPIC_AUTHORIZATION_FAILED)
    };
    let description = group.description.as_ref().err().copied().filter(|id| !is_harmless(id));
    let members = group.members().iter().filter_map(|member| member.unreadable);

    let subscribed =
        group.description.iter().flat_map(|description| description.topics.iter().copied());
    let subscribed =
        subscribed.filter_map(|topic| Some((snapshot.topic(topic).partition_count.err()?, topic)));
    // A subscription to a topic that does not exist hides nothing.
    let subscribed =
        subscribed.filter(|&(failure, _)| !snapshot.failures[failure].is_missing_topic());
    // A denied topic's commits are left out with no error, so any group may have some unless its members say not.
    let is_named = query.groups.contains(&group.name);
    let reads_unknown_topics = !group.description.as_ref().is_ok_and(|it| it.topics_are_known);
    let named = query.topics.iter().filter(|_| group.commits.is_ok());
    let named = named
        .filter_map(|name| snapshot.topic_id(name))
        .filter_map(|topic| Some((snapshot.topic(topic).partition_count.err()?, topic)))
        .filter(move |&(failure, _)| {
            is_named || (reads_unknown_topics && !snapshot.failures[failure].is_missing_topic())
        });
    // A Streams group's tasks become rows only through the metadata of their topics.
    let has_tasks = group.group_type == Some(GroupType::Streams) && !group.members().is_empty();
    let without_rows = subscribed
        .chain(named)
        .filter(move |&(_, topic)| has_tasks || group.rows_of(topic).is_empty());

    let whole = group.commits.err().into_iter().chain(description).chain(members);
    whole
        .map(|failure| (failure, None))
        .chain(without_rows.map(|(failure, topic)| (failure, Some(topic))))
}

/// A group's commits leave out the topics that we may not describe, and only its members can tell us of those.
pub(crate) fn may_hide_topics(snapshot: &Snapshot, group: &Group) -> bool {
    matches!(snapshot.visibility.topics, Some(Err(_)))
        && !group.is_non_consumer()
        && !group.description.as_ref().is_ok_and(|description| description.topics_are_known)
}

pub(crate) fn may_hide_groups(snapshot: &Snapshot) -> bool {
    let Some(rights) = snapshot.visibility.groups else { return false };
    rights.is_err()
        || snapshot.visibility.listing_doubt.is_some()
        || absent_broker_may_hide_groups(snapshot)
        || is_event_hubs(snapshot)
}

/// It may list a group only while that runs.
pub(crate) fn is_event_hubs(snapshot: &Snapshot) -> bool {
    snapshot.brokers().iter().any(|broker| broker.address.is_event_hubs())
}

pub(crate) fn absent_broker_may_hide_groups(snapshot: &Snapshot) -> bool {
    snapshot.visibility.groups.is_some()
        && !snapshot.visibility.offsets_topic_seen
        && snapshot.cluster.as_ref().is_some_and(|cluster| !cluster.absent_brokers.is_empty())
}

/// Whether some broker's groups are known to be missing.
pub(crate) fn listing_failed(snapshot: &Snapshot) -> bool {
    snapshot.cluster.as_ref().is_none_or(|cluster| {
        !cluster.leaderless_offsets_partitions.is_empty()
            || cluster.brokers.iter().any(|broker| matches!(broker.listing, Some(Err(_))))
    })
}

/// `totals` are those of the snapshot's groups.
pub(crate) fn overall(snapshot: &Snapshot, totals: &[Total]) -> Coverage {
    if snapshot.cluster.is_none() {
        return Coverage::None;
    }
    let any = |coverage| totals.iter().any(|total| total.coverage == coverage);
    let mut named_topics = snapshot.query.topics.iter().filter_map(|name| snapshot.topic_id(name));
    let missing = any(Coverage::Partial)
        || any(Coverage::None)
        || !snapshot.missing_groups.is_empty()
        || listing_failed(snapshot)
        || named_topics.any(|topic| snapshot.topic(topic).partition_count.is_err());
    let may_hide = any(Coverage::Unverified) || may_hide_groups(snapshot);
    let any_answer =
        totals.iter().any(|total| total.partitions > 0 && total.coverage != Coverage::None);
    // An empty view that rights may explain is no answer at all.
    Coverage::from_facts(missing || (may_hide && !any_answer), any_answer, may_hide)
}

/// The status of a group that has no rows because its commits could not be read.
pub(crate) fn status_without_rows(snapshot: &Snapshot, group: &Group) -> Option<Status> {
    let (failure, _) = gaps(snapshot, group).next().filter(|_| group.rows.is_empty())?;
    Some(Status::of_failure(snapshot, failure))
}
