//! What to read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{HiddenUrl, NamePattern, PatternError};

/// Which groups and topics to read. The default is every group, on every topic.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub(crate) groups: BTreeSet<String>,
    pub(crate) topics: BTreeSet<String>,
    pub(crate) included: Vec<NamePattern>,
    pub(crate) excluded: Vec<NamePattern>,
    /// Never beside named topics.
    pub(crate) included_topics: Vec<NamePattern>,
    pub(crate) excluded_topics: Vec<NamePattern>,
    /// Each takes the place of Kafka's group of that name. It is never stored.
    pub(crate) external: BTreeMap<String, OffsetsSource>,
    /// Partitions of the one named topic, each with an offset to judge as if it were a commit.
    pub(crate) given_offsets: Vec<(i32, i64)>,
    pub(crate) needs: Needs,
    pub(crate) accepted: Accepted,
    pub(crate) earlier: Earlier,
}

/// Where a job keeps its offsets, if not in Kafka.
#[derive(Clone, Debug)]
pub(crate) enum OffsetsSource {
    Path(PathBuf),
    Url(HiddenUrl),
}

/// What a command needs. The default is lag. A snapshot without the default members and commits is never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    /// Where no group is named, all of them.
    pub listing: bool,
    pub members: Members,
    /// The commits, and the logs that they are on.
    pub commits: bool,
    /// Also the logs of partitions that have no commit and no owner.
    pub unread_partitions: bool,
    /// Also the logs of topics that no group reads.
    pub all_topics: bool,
    /// Also the groups that hold no consumers, such as Kafka Connect's.
    pub non_consumer_groups: bool,
    /// Also every address, every broker, topic settings and our own rights.
    pub diagnosis: bool,
    /// The ACLs, even if nothing is denied.
    pub acls: bool,
    pub ages: Ages,
    /// Fetch may be sent, to read batch headers and `__consumer_offsets`.
    pub batches: bool,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            listing: true,
            members: Members::Assignments,
            commits: true,
            unread_partitions: true,
            all_topics: false,
            non_consumer_groups: true,
            diagnosis: false,
            acls: false,
            ages: Ages::No,
            batches: false,
        }
    }
}

/// How much to learn about a group's members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Members {
    /// Not even whether there are any.
    No,
    /// Only the group's state.
    State,
    Assignments,
    /// Also epochs, target assignments, and the leader epoch of each commit.
    Details,
}

/// Where to search for the time of the first unread record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ages {
    #[default]
    No,
    /// Only in topics whose retention time is known, to compare with that.
    ForRetention,
    All,
}

/// Findings that the user ignores, so that no request is sent to check for them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Accepted {
    pub hidden_groups: bool,
    pub hidden_topics: bool,
    /// The groups read only some partitions of their topics by design.
    pub unread_partitions: bool,
    pub expiring_offsets: bool,
}

/// What earlier rounds saw. Kafka gives no error for a group or topic that has since been denied.
#[derive(Clone, Debug, Default)]
pub(crate) struct Earlier {
    pub topics: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    /// Those that are not committing. They are asked whether a transaction holds a commit.
    pub held_up_groups: BTreeSet<String>,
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

    /// Also finds the age of each first unread record. It needs no more rights, but makes brokers read their logs.
    #[must_use]
    pub fn with_ages(mut self) -> Self {
        self.needs.ages = Ages::All;
        self
    }

    /// No group and no topic.
    pub(crate) fn of_brokers() -> Self {
        Self { needs: Needs { listing: false, ..Needs::default() }, ..Self::default() }
    }

    /// Whether the answer depends on the brokers' lists of groups.
    pub(crate) fn needs_listing(&self) -> bool {
        !self.included.is_empty()
            || (self.needs.listing && self.groups.is_empty() && self.given_offsets.is_empty())
    }

    /// Whether the user picked the group, by name or by pattern, and did not just get it with all the rest.
    pub(crate) fn names_or_matches(&self, name: &str) -> bool {
        self.groups.contains(name)
            || self.external.contains_key(name)
            || any_matches(&self.included, name)
    }

    pub(crate) fn needs_topic_configs(&self) -> bool {
        self.needs.diagnosis || self.needs.ages != Ages::No
    }

    pub(crate) fn needs_commit_times(&self) -> bool {
        self.needs.batches && self.needs.diagnosis && !self.accepted.expiring_offsets
    }

    pub(crate) fn selects_group(&self, name: &str) -> bool {
        let included = if self.included.is_empty() {
            self.groups.is_empty()
        } else {
            any_matches(&self.included, name)
        };
        self.groups.contains(name) || (included && !any_matches(&self.excluded, name))
    }

    pub(crate) fn selects_topic(&self, name: &str) -> bool {
        (self.topics.is_empty() || self.topics.contains(name))
            && (self.included_topics.is_empty() || any_matches(&self.included_topics, name))
            && !any_matches(&self.excluded_topics, name)
    }

    pub(crate) fn selects_every_topic(&self) -> bool {
        self.topics.is_empty() && self.included_topics.is_empty() && self.excluded_topics.is_empty()
    }
}

fn any_matches(patterns: &[NamePattern], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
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
