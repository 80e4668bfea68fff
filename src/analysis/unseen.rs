//! Groups that earlier rounds showed, and that this one neither shows nor proves to be gone.

use super::{Analysis, GroupReport};
use crate::model::GroupHistory;

#[derive(Clone, Copy)]
pub(crate) struct UnseenGroup<'a> {
    pub name: &'a str,
    past: &'a GroupHistory,
}

impl<'a> UnseenGroup<'a> {
    /// Those that it read when it was last seen.
    pub fn topic_names(self) -> impl Iterator<Item = &'a str> {
        self.past.topics.names()
    }
}

impl<'a> GroupReport<'a> {
    /// The topics that it read before, if its commits cannot be read now.
    pub(crate) fn unseen_topics(self) -> impl Iterator<Item = &'a str> {
        let past = self.past().filter(|_| self.status_without_rows().is_some());
        past.into_iter().flat_map(|past| past.topics.names())
    }
}

impl Analysis {
    /// The groups that read the topic before, and of which this round shows no partition.
    pub(crate) fn unseen_readers(&self, topic: &str) -> Vec<UnseenGroup<'_>> {
        let unreadable = self.groups().filter(|group| group.status_without_rows().is_some());
        let unreadable = unreadable
            .filter_map(|group| Some(UnseenGroup { name: group.name(), past: group.past()? }));
        let all = self.unseen_groups().into_iter().chain(unreadable);
        all.filter(|group| group.topic_names().any(|name| name == topic)).collect()
    }

    /// By name. History drops a group that is known to be gone, or has been out of sight for a day.
    pub(crate) fn unseen_groups(&self) -> Vec<UnseenGroup<'_>> {
        let remembered = self.history.iter().flat_map(|history| &history.groups);
        let unseen =
            remembered.filter(|(name, _)| self.group(name).is_none() && self.selects(name));
        unseen.map(|(name, past)| UnseenGroup { name, past }).collect()
    }
}
