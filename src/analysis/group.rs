//! One group of a report.

use super::coverage::gaps;
use super::summary::Total;
use super::{Analysis, Coverage, MemberReport, PartitionReport, Status, lag};
use crate::model::{
    BrokerId, Group, GroupDetails, GroupType, Limits, Member, MemberDetails, Row, Snapshot, Spout,
};

/// One group of a [`Report`](crate::Report).
#[derive(Clone, Copy)]
pub struct GroupReport<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) group: &'a Group,
    pub(crate) total: Total,
}

impl std::fmt::Debug for GroupReport<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("GroupReport");
        fields.field("group", self.group).field("total", &self.total).finish_non_exhaustive()
    }
}

impl<'a> GroupReport<'a> {
    /// The group id.
    pub fn name(&self) -> &'a str {
        &self.group.name
    }

    /// `None` if it could not be read.
    pub fn group_type(&self) -> Option<GroupType> {
        self.group.group_type
    }

    /// As Kafka names it, such as `Stable` or `Empty`. A Storm or Flink job is `Empty` even while it runs.
    pub fn state(&self) -> Option<&'a str> {
        self.group.state.as_deref()
    }

    /// How many members it has, or `None` if that could not be read.
    pub fn member_count(&self) -> Option<usize> {
        self.group.description.ok().map(|description| description.members.len())
    }

    /// How much of this group could be read.
    pub fn coverage(&self) -> Coverage {
        self.total.coverage
    }

    /// The part of the lag that is known, or `None` if none is. The whole lag is at least this.
    pub fn lag(&self) -> Option<u64> {
        self.summary().lag()?.known()
    }

    /// The whole lag, if every part of it is known.
    pub fn exact_lag(&self) -> Option<u64> {
        self.summary().lag()?.exact()
    }

    /// How many partitions have an unknown lag, or `None` if some are missing and cannot be counted. An empty
    /// partition is not among them, even if it has no commit.
    pub fn unknown_partitions(&self) -> Option<usize> {
        self.summary().unknown_partitions()
    }

    /// Every partition of the topics that it reads, and any other that it has a commit on, by topic and number.
    pub fn partitions(
        &self,
    ) -> impl ExactSizeIterator<Item = PartitionReport<'a>> + Clone + use<'a> {
        let this = *self;
        self.group.rows.iter().map(move |row| this.partition_of(row))
    }

    /// The topics of its rows, by name.
    pub(crate) fn topic_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let snapshot = self.snapshot();
        self.group.rows_by_topic().map(move |(id, _)| snapshot.topic(id).name.as_str())
    }

    pub(crate) fn coordinator(&self) -> Option<BrokerId> {
        self.group.coordinator
    }

    pub(crate) fn is_rebalancing(&self) -> bool {
        self.group.is_rebalancing()
    }

    pub(crate) fn limits(&self) -> &'a Limits {
        self.analysis.options.policy.of(self.name())
    }

    /// Those that its rule gives it.
    pub(crate) fn labels(&self) -> &'a std::collections::BTreeMap<String, String> {
        self.analysis.options.policy.labels_of(self.name())
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = MemberReport<'a>> + use<'a> {
        self.group.members().iter().map(MemberReport::of)
    }

    /// One of its partitions.
    pub fn partition(&self, topic: &str, number: i32) -> Option<PartitionReport<'a>> {
        Some(self.partition_of(self.group.row(self.snapshot().topic_id(topic)?, number)?))
    }

    /// The protocol type of a group that does not consume, such as `connect`.
    pub(crate) fn other_protocol(&self) -> Option<&'a str> {
        self.group.protocol_type.as_deref().filter(|_| self.group.is_non_consumer())
    }

    /// The status of a group that has no rows because something could not be read.
    pub(crate) fn status_without_rows(&self) -> Option<Status> {
        let (failure, _) = gaps(self.snapshot(), self.group).next()?;
        self.group.rows.is_empty().then(|| Status::of_failure(self.snapshot(), failure))
    }

    /// Whether it is a consumer group, and nothing failed that `kafka-consumer-groups.sh` needs to describe it.
    pub(crate) fn can_be_described(&self) -> bool {
        let group = self.group;
        group.is_consumer_group()
            && group.description.failure().or(group.commits.failure()).is_none()
    }

    /// Only where the query asked for details.
    pub(crate) fn details(&self) -> Option<&'a GroupDetails> {
        self.group.description.ok()?.details.as_deref()
    }

    /// Only where the query asked for details.
    pub(crate) fn member_details(&self) -> Vec<(&'a Member, &'a MemberDetails)> {
        let members = self.group.members().iter();
        members.filter_map(|member| Some((member, member.details.as_deref()?))).collect()
    }

    pub(crate) fn snapshot(&self) -> &'a Snapshot {
        &self.analysis.snapshot
    }

    /// `false` only if its members report their topics, and this is not one.
    pub(crate) fn may_read(&self, topic: &str) -> bool {
        let is_subscribed = |id| self.group.subscribed_topics().binary_search(&id).is_ok();
        !self.group.has_known_topics() || self.snapshot().topic_id(topic).is_some_and(is_subscribed)
    }

    /// `false` if it has stopped reading the row's topic.
    pub(crate) fn still_reads(&self, row: &PartitionReport<'_>) -> bool {
        self.may_read(row.topic) && self.past_of(row).is_none_or(|past| past.is_in_use())
    }

    /// Whether what was deleted ahead of the commit may be only the markers that ended an idle log.
    pub(crate) fn may_have_lost_only_markers(&self, row: &PartitionReport<'_>) -> bool {
        let past = self.past_of(row).unwrap_or_default();
        let was_idle = row.log_size() == Some(0) || self.member_count() > Some(0) || past.was_well;
        row.loss.exact().is_some_and(|lost| (1..=past.possible_markers()).contains(&lost))
            && self.group_type() != Some(GroupType::Share)
            && self.limits().allowed_lag != Some(0)
            && was_idle
            && !past.is_overtaken
    }

    /// The partitions that have no lag, or one that needs a remark.
    pub(crate) fn unusual_partitions(&self) -> Vec<PartitionReport<'a>> {
        if self.total.is_plain {
            return Vec::new();
        }
        self.partitions().filter(|partition| !partition.is_plain()).collect()
    }

    #[inline(always)]
    pub(super) fn partition_of(&self, row: &Row) -> PartitionReport<'a> {
        let member = row.member.and_then(|index| self.group.members().get(index as usize));
        PartitionReport {
            member: member.map(MemberReport::of),
            note: self.group.note_on(row),
            ..lag::of(self.snapshot(), row)
        }
    }

    /// The known lag that is more than transaction markers.
    pub(crate) fn lag_without_markers(&self) -> Option<u64> {
        Some(self.lag()?.saturating_sub(self.summary().in_markers()))
    }

    /// `tasks 4 and 5 of Storm topology clicks-1-17`, if spouts made any of its commits.
    pub(crate) fn spouts(&self) -> Option<String> {
        Spout::in_words(self.group.commit_notes.iter().filter_map(|note| note.spout.as_ref()))
    }
}
