//! How much was read, and the evidence for it.

use super::listing::{doubt, listing_failed};
use super::summary::Total;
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

    pub(super) fn from_facts(missing: bool, any_answer: bool, may_hide: bool) -> Self {
        match (missing, any_answer) {
            (true, true) => Self::Partial,
            (true, false) => Self::None,
            (false, _) if may_hide => Self::Unverified,
            (false, _) => Self::Complete,
        }
    }
}

/// Whether some rows are all the partitions that belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Completeness {
    Proved,
    /// Nothing failed, but rights may hide some.
    Unproved,
    /// Something failed that would have named others.
    Short,
    /// There were too many unread partitions to give each a row.
    Truncated,
}

impl Completeness {
    pub fn lacks_rows(self) -> bool {
        matches!(self, Self::Short | Self::Truncated)
    }
}

/// Why a topic's partitions are not known. One that does not exist has none, and so hides nothing.
pub(super) fn why_undescribed(snapshot: &Snapshot, topic: TopicId) -> Option<FailureId> {
    let failure = snapshot.topic(topic).partition_count.err()?;
    (!snapshot.failures[failure].is_missing_topic()).then_some(failure)
}

/// Why a group may have partitions that are not among its rows, and the topic if that is known.
pub(crate) fn gaps<'a>(
    snapshot: &'a Snapshot,
    group: &'a Group,
) -> impl Iterator<Item = (FailureId, Option<TopicId>)> + 'a {
    let query = &snapshot.query;
    // With named topics, the denial of some other topic does not matter: each named partition has its row.
    let is_harmless = |&id: &FailureId| {
        !query.topics.is_empty()
            && snapshot.failures[id].code() == Some(ErrorCode::TOPIC_AUTHORIZATION_FAILED)
    };
    let description = group.description.failure().filter(|id| !is_harmless(id));
    let members = group.members().iter().filter_map(|member| member.unreadable);

    let subscribed = group.subscribed_topics().iter();
    let subscribed =
        subscribed.filter_map(|&topic| Some((why_undescribed(snapshot, topic)?, topic)));
    // A denied topic's commits are left out with no error, so any group may have some unless its members show otherwise.
    let is_named = query.groups.contains(&group.name);
    let reads_unknown_topics = !group.has_known_topics();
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

    let whole = group.commits.failure().into_iter().chain(description).chain(members);
    whole
        .map(|failure| (failure, None))
        .chain(without_rows.map(|(failure, topic)| (failure, Some(topic))))
}

/// `totals` are those of the snapshot's groups.
pub(super) fn overall(snapshot: &Snapshot, totals: &[Total]) -> Coverage {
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
    let may_hide = any(Coverage::Unverified) || doubt(snapshot).is_some();
    let any_answer =
        totals.iter().any(|total| total.partitions > 0 && total.coverage != Coverage::None);
    // An empty result that missing permissions may explain counts as no answer.
    Coverage::from_facts(missing || (may_hide && !any_answer), any_answer, may_hide)
}
