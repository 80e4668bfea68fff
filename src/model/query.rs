//! What to read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{NamePattern, PatternError};

/// Which groups and topics to read. The default is every group, on every topic.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub(crate) groups: BTreeSet<String>,
    pub(crate) topics: BTreeSet<String>,
    pub(crate) included: Vec<NamePattern>,
    pub(crate) excluded: Vec<NamePattern>,
    /// The user accepts that rights may hide these, so nothing is asked to find out.
    pub(crate) accepts_hidden_groups: bool,
    pub(crate) accepts_hidden_topics: bool,
    /// The groups read only some partitions of their topics by design, so the other logs are not read.
    pub(crate) accepts_unread_partitions: bool,
    /// The topics that the groups read in earlier rounds. Kafka gives no error for one that has since been denied.
    pub(crate) earlier_topics: BTreeSet<String>,
    /// The groups of earlier rounds. One that is denied, or whose coordinator is down, just leaves the lists.
    pub(crate) earlier_groups: BTreeSet<String>,
    /// Those of them that are not committing. They are asked whether a transaction holds a commit.
    pub(crate) held_up_groups: BTreeSet<String>,
    pub(crate) depth: Depth,
    pub(crate) ages: Ages,
    /// The user allows Fetch, for the headers of the batches that a small lag consists of.
    pub(crate) read_batches: bool,
    /// The user does not want to hear of expiring offsets, so the offsets topic is not read for them.
    pub(crate) accepts_expiry: bool,
    pub(crate) extent: Extent,
}

/// Which parts of a group to read. Only a snapshot of [`Self::Lag`] may be stored, or shown by anything but the
/// stand-in that asked for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    #[default]
    Lag,
    /// Commits and logs, and not whether the group has members, or even exists.
    Offsets,
    /// What the brokers' lists say of consumer groups.
    Listing,
    /// That, and their states even from brokers too old to list them.
    States,
    /// Consumer groups and their members, in detail.
    Members,
    /// Those, with their logs and their commits' leader epochs.
    MembersAndOffsets,
}

impl Extent {
    pub fn has_offsets(self) -> bool {
        !matches!(self, Self::Listing | Self::States | Self::Members)
    }

    pub fn has_details(self) -> bool {
        matches!(self, Self::Members | Self::MembersAndOffsets)
    }

    pub fn is_for_consumers_only(self) -> bool {
        !matches!(self, Self::Lag | Self::Offsets)
    }
}

/// How much to ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Depth {
    #[default]
    Lag,
    /// Also every address, every broker, topic settings and our own rights.
    Doctor {
        /// Partitions of the named topic, each with an offset to judge as if it were a commit.
        offsets: Vec<(i32, i64)>,
    },
}

/// Where to search for the time of the first unread record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ages {
    #[default]
    No,
    /// Only in topics whose retention time is known, to compare with that.
    ForRetention,
    All,
}

impl Query {
    /// Adds a group by its exact name. It is asked for even if the cluster does not list it.
    #[must_use]
    pub fn group(mut self, name: impl Into<String>) -> Self {
        self.groups.insert(name.into());
        self
    }

    /// Adds the listed groups whose whole name matches a regular expression.
    pub fn groups_matching(mut self, pattern: &str) -> Result<Self, PatternError> {
        self.included.push(pattern.parse()?);
        Ok(self)
    }

    /// Leaves out the listed groups whose whole name matches. A group added by name stays.
    pub fn groups_not_matching(mut self, pattern: &str) -> Result<Self, PatternError> {
        self.excluded.push(pattern.parse()?);
        Ok(self)
    }

    /// Reads only this topic and the others added in this way.
    #[must_use]
    pub fn topic(mut self, name: impl Into<String>) -> Self {
        self.topics.insert(name.into());
        self
    }

    /// Whether the answer depends on the brokers' lists of groups.
    pub(crate) fn needs_listing(&self) -> bool {
        !self.included.is_empty() || (self.groups.is_empty() && self.given_offsets().is_empty())
    }

    pub(crate) fn given_offsets(&self) -> &[(i32, i64)] {
        match &self.depth {
            Depth::Doctor { offsets } => offsets,
            Depth::Lag => &[],
        }
    }

    /// Whether the user picked the group, by name or by pattern, and did not just get it with all the rest.
    pub(crate) fn singles_out(&self, name: &str) -> bool {
        self.groups.contains(name) || self.included.iter().any(|pattern| pattern.matches(name))
    }

    pub(crate) fn needs_topic_configs(&self) -> bool {
        self.is_doctor() || self.ages != Ages::No
    }

    pub(crate) fn needs_commit_times(&self) -> bool {
        self.read_batches && self.is_doctor() && !self.accepts_expiry
    }

    pub(crate) fn selects_group(&self, name: &str) -> bool {
        let any = |patterns: &[NamePattern]| patterns.iter().any(|pattern| pattern.matches(name));
        let included =
            if self.included.is_empty() { self.groups.is_empty() } else { any(&self.included) };
        self.groups.contains(name) || (included && !any(&self.excluded))
    }

    pub(crate) fn selects_topic(&self, name: &str) -> bool {
        self.topics.is_empty() || self.topics.contains(name)
    }

    pub(crate) fn is_doctor(&self) -> bool {
        self.depth != Depth::Lag
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names_and_never_remove_a_named_group() {
        let query = Query::default()
            .group("ab")
            .groups_matching("a.|c")
            .unwrap()
            .groups_not_matching(".b")
            .unwrap();
        let selected = ["ab", "ac", "acd", "c", "cb", "x"].map(|name| query.selects_group(name));
        assert_eq!(selected, [true, true, false, true, false, false]);
        assert!(Query::default().groups_matching("a)|(b").is_err());
    }
}
