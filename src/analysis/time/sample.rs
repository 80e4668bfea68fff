//! What history takes from one snapshot of a group.

use crate::analysis::lag;
use crate::model::{Group, Limits, Position, Row, Snapshot, TopicId};

/// One group at one moment.
#[derive(Clone, Debug, Default)]
pub(super) struct GroupSample<'a> {
    pub at: i64,
    pub members: Option<usize>,
    pub is_rebalancing: bool,
    pub roster: Option<u32>,
    pub has_lost_sight: bool,
    /// Some of its partitions could not be read.
    pub lacks_partitions: bool,
    /// The user picked it, by name or by pattern.
    pub is_selected: bool,
    /// Those that could be read, by topic and number.
    pub partitions: Vec<PartitionSample<'a>>,
    pub context: SnapshotContext<'a>,
}

/// What is the same for every group of a snapshot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SnapshotContext<'a> {
    /// History had begun before this snapshot.
    pub has_past: bool,
    pub blind_at: Option<i64>,
    /// The topics that we may not describe now, in order.
    pub denied_topics: &'a [&'a str],
    /// In order. Empty if all are.
    pub selected_topics: &'a [&'a str],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PartitionSample<'a> {
    pub topic: &'a str,
    pub number: i32,
    pub commit: Option<i64>,
    pub share_lag: Option<i64>,
    pub start: i64,
    pub end: i64,
    /// The lag, less what is known to be markers.
    pub readable: u64,
    /// Nothing in this snapshot but its size shows that the lag is more than transaction markers.
    pub may_be_markers: bool,
    /// `None` where that could not be read.
    pub is_in_transaction: Option<bool>,
    /// `None` unless the members report their topics.
    pub is_abandoned: Option<bool>,
}

/// The topics that a stable group reads, in order, if its members report them all. It has stopped reading any other.
pub(crate) fn settled_topics(group: &Group) -> Option<&[TopicId]> {
    let description = group.description.ok()?;
    let is_settled = description.topics_are_known && group.state.as_deref() == Some("Stable");
    is_settled.then_some(&description.topics)
}

impl<'a> GroupSample<'a> {
    pub fn of(snapshot: &'a Snapshot, group: &Group, rows: &[Row], limits: &Limits) -> Self {
        let description = group.description.ok();
        let is_stable = group.state.as_deref() == Some("Stable");
        let subscribed = settled_topics(group);
        let partitions = rows.iter().filter_map(|row| {
            let report = lag::of(snapshot, row);
            Some(PartitionSample {
                topic: report.topic,
                number: report.partition,
                commit: report.committed,
                share_lag: match row.position {
                    Position::Shared { lag, .. } => Some(lag),
                    _ => None,
                },
                start: report.log_start.filter(|_| report.is_sampled())?,
                end: report.log_end?,
                readable: report.readable().least(),
                may_be_markers: report.may_be_markers(limits),
                is_in_transaction: report
                    .shows_transactions()
                    .then_some(report.last_stable.is_some()),
                is_abandoned: subscribed.map(|topics| topics.binary_search(&row.topic).is_err()),
            })
        });
        let hashes = group.members().iter().map(|member| crc32c::crc32c(member.id.as_bytes()));
        Self {
            at: snapshot.taken_at.as_millisecond(),
            members: description.map(|description| description.members.len()),
            is_rebalancing: group.is_rebalancing(),
            roster: description.filter(|_| is_stable).map(|_| hashes.fold(0, u32::wrapping_add)),
            has_lost_sight: !group.commits.is_ok(),
            lacks_partitions: rows.iter().any(|row| lag::of(snapshot, row).failure.is_some()),
            is_selected: snapshot.query.names_or_matches(&group.name),
            partitions: partitions.collect(),
            context: SnapshotContext::default(),
        }
    }
}
