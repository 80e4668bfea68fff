//! Whether a group's commits are all there. Kafka leaves out those on topics that we may not describe, with no error.

use super::rows::vanished_topics;
use crate::model::{Acl, FailureId, Group, GroupHistory, Snapshot};

/// What a round shows of our rights on topics that no member names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TopicRights<'a> {
    /// Only named topics were asked for, or the user accepts the risk.
    Irrelevant,
    /// We may describe the name `*`, and no topic was denied.
    Unrestricted,
    Untested,
    /// The test of the name `*` was denied, or failed.
    NoWildcard(FailureId),
    /// This topic was denied, though `*` was not.
    TopicDenied(&'a str, FailureId),
    /// This ACL names a topic that was denied, though `*` was not.
    HiddenByAcl(&'a Acl, FailureId),
    /// This group reads a topic that was denied, and the broker does not say which.
    ReaderDenied(&'a str, FailureId),
}

impl<'a> TopicRights<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let query = &snapshot.query;
        if !query.topics.is_empty() || query.accepted.hidden_topics || !query.needs.commits {
            return Self::Irrelevant;
        }
        let denied_topic = || {
            snapshot.topics.iter().find_map(|topic| {
                let failure = topic.partition_count.err()?;
                let is_denial = snapshot.failures[failure].is_denial();
                is_denial.then_some(Self::TopicDenied(&topic.name, failure))
            })
        };
        let denied_reader = || {
            let (group, failure) = snapshot.denied_description()?;
            Some(Self::ReaderDenied(&group.name, failure))
        };
        let by_acl = snapshot.visibility.hiding_acl.ok().and_then(Option::as_ref);
        let by_acl = by_acl.map(|(acl, failure)| Self::HiddenByAcl(acl, *failure));
        match snapshot.visibility.topics {
            None => Self::Untested,
            Some(Err(failure)) => Self::NoWildcard(failure),
            Some(Ok(())) => {
                by_acl.or_else(denied_topic).or_else(denied_reader).unwrap_or(Self::Unrestricted)
            }
        }
    }

    /// Whether the group is proved to have no commits but those that we were given.
    pub fn show_all_of(
        self,
        snapshot: &Snapshot,
        group: &Group,
        past: Option<&GroupHistory>,
    ) -> bool {
        match self {
            _ if group.is_non_consumer() || group.has_known_topics() => true,
            Self::Irrelevant => true,
            Self::Unrestricted => unchecked_topics(snapshot, group, past).next().is_none(),
            _ => false,
        }
    }
}

/// The topics that history holds for the group, that are gone from its commits, and that nobody asked about.
pub(crate) fn unchecked_topics<'a>(
    snapshot: &Snapshot,
    group: &Group,
    past: Option<&'a GroupHistory>,
) -> impl Iterator<Item = &'a str> {
    let vanished = past.into_iter().flat_map(|past| vanished_topics(snapshot, group, past));
    vanished.filter(|&name| {
        snapshot.topic_id(name).is_none() && !snapshot.visibility.topics_not_denied.contains(name)
    })
}
