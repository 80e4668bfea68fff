//! A snapshot's figures, before any finding is made from them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::coverage::{self, Completeness, Coverage};
use super::rows::RowFiller;
use super::summary::Total;
use super::time::TrendSummary;
use super::topic_rights::TopicRights;
use super::{Figure, GroupReport, Options, lag, listing};
use crate::findings::Code;
use crate::model::{Address, Ages, ApiRanges, BrokerId, Endpoint, Group, History, Snapshot};

type Lag = Figure<u64>;

/// Front ends use its methods, and never its snapshot.
#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    pub(crate) snapshot: Snapshot,
    /// It includes the snapshot.
    pub(crate) history: Option<Arc<History>>,
    pub(crate) options: Options,
    /// One for each of the snapshot's groups. Rows are worked out as they are read, and not stored twice.
    totals: Vec<Total>,
    /// One for each group if there is a history. They are cached because they are expensive to compute.
    pub(super) trend_summaries: Vec<TrendSummary>,
    coverage: Coverage,
}

impl Analysis {
    pub(crate) fn new(mut snapshot: Snapshot, history: Option<History>, options: Options) -> Self {
        snapshot.query.accepted.unread_partitions |=
            options.ignored.contains(&Code::PartitionUnread);
        let past = |group: &Group| history.as_ref()?.groups.get(&group.name);
        let mut groups = std::mem::take(&mut snapshot.groups);
        let mut filler = RowFiller::new(&snapshot, &options.policy);
        let truncated = Vec::from_iter(groups.iter_mut().map(|group| {
            let (rows, is_truncated) = filler.fill(group, past(group));
            if let Cow::Owned(rows) = rows {
                group.rows = rows;
            }
            is_truncated
        }));
        snapshot.groups = groups;

        let rights = TopicRights::of(&snapshot);
        let total = |(group, is_truncated): (&Group, bool)| {
            let completeness = if is_truncated {
                Completeness::Truncated
            } else if coverage::gaps(&snapshot, group).next().is_some() {
                Completeness::Short
            } else if rights.show_all_of(&snapshot, group, past(group)) {
                Completeness::Proved
            } else {
                Completeness::Unproved
            };
            Total::of(group.rows.iter().map(|row| lag::of(&snapshot, row)), completeness)
        };
        let totals = Vec::from_iter(snapshot.groups.iter().zip(truncated).map(total));
        let coverage = coverage::overall(&snapshot, &totals);
        let trend_summaries = Vec::new();
        let history = history.map(Arc::new);
        let mut analysis = Self { snapshot, history, options, totals, trend_summaries, coverage };
        if analysis.has_history() {
            analysis.trend_summaries = analysis.groups().map(TrendSummary::of).collect();
        }
        analysis
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// The groups, by name.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = GroupReport<'_>> + Clone {
        let groups = self.snapshot.groups.iter().zip(&self.totals);
        groups.map(|(group, &total)| GroupReport { analysis: self, group, total })
    }

    pub(crate) fn group(&self, name: &str) -> Option<GroupReport<'_>> {
        self.group_at(self.index_of(name)?)
    }

    pub(crate) fn group_at(&self, index: usize) -> Option<GroupReport<'_>> {
        let (group, &total) = self.snapshot.groups.get(index).zip(self.totals.get(index))?;
        Some(GroupReport { analysis: self, group, total })
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.snapshot.groups.binary_search_by(|group| group.name.as_str().cmp(name)).ok()
    }

    /// The sum over all groups. `None` if none has any partition.
    pub(crate) fn total_lag(&self) -> Option<Lag> {
        self.over_groups(Figure::plus)
    }

    /// The largest lag of a group. `None` if none has any partition.
    pub(crate) fn largest_lag(&self) -> Option<Lag> {
        self.over_groups(Figure::max)
    }

    fn over_groups(&self, join: fn(Lag, Lag) -> Lag) -> Option<Lag> {
        let may_be_short = self.coverage != Coverage::Complete;
        let lag = self.groups().filter_map(|group| group.summary().lag()).reduce(join);
        lag.or(may_be_short.then(Figure::default)).map(|lag| lag.or_more_if(may_be_short))
    }

    /// Whether a selected group that is not here is gone, and not just hidden or unreadable.
    pub(crate) fn lists_every_group(&self) -> bool {
        listing::is_complete(&self.snapshot)
    }

    /// Whether this group was asked for by name, and the cluster said that it does not exist.
    pub(crate) fn is_missing(&self, group: &str) -> bool {
        self.snapshot.missing_groups.iter().any(|missing| missing.name == group)
    }

    pub(crate) fn selects(&self, group: &str) -> bool {
        self.snapshot.query.selects_group(group)
    }

    pub(crate) fn ignores(&self, code: Code, group: Option<&str>) -> bool {
        let by_rule = |group| self.options.policy.of(group).ignored.contains(&code.as_str());
        self.options.ignored.contains(&code) || group.is_some_and(by_rule)
    }
}

/// What was asked, and of whom.
impl Analysis {
    pub(crate) fn taken_at(&self) -> Timestamp {
        self.snapshot.taken_at
    }

    pub(crate) fn cluster_id(&self) -> Option<&str> {
        self.snapshot.cluster_id()
    }

    /// Its name in the config file.
    pub(crate) fn cluster_name(&self) -> Option<&str> {
        self.snapshot.client.named_cluster.as_deref()
    }

    pub(crate) fn bootstrap(&self) -> &[Address] {
        &self.snapshot.client.bootstrap
    }

    /// The live brokers, by id. `None` if the cluster was not reached.
    pub(crate) fn brokers(&self) -> Option<impl ExactSizeIterator<Item = (BrokerId, &Address)>> {
        let brokers = &self.snapshot.cluster.as_ref()?.brokers;
        Some(brokers.iter().map(|broker| (broker.id, &broker.address)))
    }

    /// The API versions of each broker that was reached, or else of the bootstrap addresses.
    pub(crate) fn offered_versions(&self) -> BTreeMap<Endpoint, &ApiRanges> {
        self.snapshot.offered_versions()
    }

    /// The groups that were asked for by name.
    pub(crate) fn named_groups(&self) -> &BTreeSet<String> {
        &self.snapshot.query.groups
    }

    pub(crate) fn has_given_offsets(&self) -> bool {
        !self.snapshot.query.given_offsets.is_empty()
    }

    pub(crate) fn has_bad_settings(&self) -> bool {
        self.snapshot.settings_fault.is_some()
    }

    pub(crate) fn ignores_any_code(&self) -> bool {
        !self.options.ignored.is_empty()
    }

    pub(crate) fn shows_ages(&self) -> bool {
        self.snapshot.query.needs.ages == Ages::All
    }

    pub(crate) fn shows_markers(&self) -> bool {
        self.snapshot.query.needs.batches
    }

    /// The next round continues from it.
    pub(crate) fn history(&self) -> Option<&Arc<History>> {
        self.history.as_ref()
    }

    pub(crate) fn has_history(&self) -> bool {
        self.history.is_some()
    }
}
