//! The result of a round, as callers and front ends see it. The snapshot behind it is private to analysis.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::coverage::{self, Completeness, Coverage};
use super::rows::{RowFiller, Rows};
use super::summary::Total;
use super::time::{Age, Flow, Health, Motion, Trend};
use super::topic_rights::TopicRights;
use super::{Figure, GroupReport, Options, PartitionReport, Rung, Status, alarm, ladder, rules};
use crate::config::SettingsError;
use crate::findings::{Code, Finding, Step};
use crate::model::{
    Address, Ages, ApiRanges, BrokerId, Endpoint, Group, GroupHistory, History, PartitionHistory,
    Snapshot,
};

/// Works out each lag, how far it can be trusted, and why anything is missing. It does no I/O.
pub fn analyse(snapshot: Snapshot) -> Report {
    Report::new(snapshot, None, Options::default())
}

/// Every selected group's lag, and the findings that explain what is missing or wrong.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) snapshot: Snapshot,
    /// It includes the snapshot.
    pub(super) history: Option<Arc<History>>,
    pub(super) options: Options,
    /// One for each of the snapshot's groups. Rows are worked out as they are read, and not stored twice.
    totals: Vec<Total>,
    /// One for each group if there is a history. They take long enough to be worth keeping.
    motions: Vec<Motion>,
    coverage: Coverage,
    findings: Vec<Finding>,
    /// The findings that the user ignores.
    pub(super) silenced: Vec<Finding>,
    /// Why a group that was in trouble may not have recovered, although nothing is found against it.
    pub(super) doubts: BTreeMap<String, String>,
}

impl Report {
    pub(crate) fn new(mut snapshot: Snapshot, history: Option<History>, options: Options) -> Self {
        snapshot.query.accepted.unread_partitions |=
            options.ignored.contains(&Code::PartitionUnread);
        let past = |group: &Group| history.as_ref()?.groups.get(&group.name);
        let mut groups = std::mem::take(&mut snapshot.groups);
        let mut filler = RowFiller::new(&snapshot, &options.policy);
        let truncated = Vec::from_iter(groups.iter_mut().map(|group| {
            let Rows { rows, is_truncated } = filler.fill(group, past(group));
            if let Cow::Owned(rows) = rows {
                group.rows = rows;
            }
            is_truncated
        }));
        snapshot.groups = groups;

        let rights = TopicRights::of(&snapshot);
        let totals =
            Vec::from_iter(snapshot.groups.iter().zip(truncated).map(|(group, is_truncated)| {
                let completeness = match is_truncated {
                    true => Completeness::Truncated,
                    false => Completeness::of_group(&snapshot, rights, group, past(group)),
                };
                let rows = group.rows.iter().map(|row| PartitionReport::unassigned(&snapshot, row));
                Total::of(rows, completeness)
            }));
        let coverage = coverage::overall(&snapshot, &totals);
        let (motions, findings, silenced, doubts) = Default::default();
        let history = history.map(Arc::new);
        let mut report = Self {
            snapshot,
            history,
            options,
            totals,
            motions,
            coverage,
            findings,
            silenced,
            doubts,
        };
        if report.has_history() {
            report.motions =
                report.groups().map(|group| Motion::of(group, report.trend(group))).collect();
        }
        let is_heeded =
            |finding: &Finding| !report.ignores(finding.code, finding.subject.group.as_deref());
        (report.findings, report.silenced) =
            rules::findings(&report).into_iter().partition(is_heeded);
        alarm::review(&mut report);
        report
    }

    pub(crate) fn of_bad_settings(
        SettingsError(fault): SettingsError,
        options: Options,
        now: Timestamp,
    ) -> Self {
        Self::new(Snapshot::without_settings(fault, now), None, options)
    }

    /// How much of what was asked for could be read. Check this before trusting a sum or a missing group.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// The groups, by name.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = GroupReport<'_>> + Clone {
        let groups = self.snapshot.groups.iter().zip(&self.totals);
        groups.map(|(group, &total)| GroupReport { report: self, group, total })
    }

    /// The findings, with the most serious and the earliest cause first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(crate) fn group(&self, name: &str) -> Option<GroupReport<'_>> {
        self.group_at(self.index_of(name)?)
    }

    pub(crate) fn group_at(&self, index: usize) -> Option<GroupReport<'_>> {
        let (group, &total) = self.snapshot.groups.get(index).zip(self.totals.get(index))?;
        Some(GroupReport { report: self, group, total })
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.snapshot.groups.binary_search_by(|group| group.name.as_str().cmp(name)).ok()
    }

    /// The sum over all groups. `None` if none has any partition.
    #[cfg(feature = "watch")]
    pub(crate) fn total_lag(&self) -> Option<Figure<u64>> {
        self.over_groups(Figure::plus)
    }

    /// The largest lag of a group. `None` if none has any partition.
    pub(crate) fn largest_lag(&self) -> Option<Figure<u64>> {
        self.over_groups(Figure::max)
    }

    fn over_groups(
        &self,
        join: fn(Figure<u64>, Figure<u64>) -> Figure<u64>,
    ) -> Option<Figure<u64>> {
        let may_be_short = self.coverage != Coverage::Complete;
        let lag = self.groups().filter_map(|group| group.summary().lag()).reduce(join);
        lag.or(may_be_short.then(Figure::default)).map(|lag| lag.or_more_if(may_be_short))
    }

    /// Why something could not be read, with any doubt about the settings that may lie behind it.
    pub(crate) fn causes_of_gaps(&self) -> impl Iterator<Item = &Finding> {
        let has_gap = self.findings.iter().any(Finding::explains_a_gap);
        let is_cause =
            |finding: &&Finding| finding.explains_a_gap() || finding.step == Step::Settings;
        self.findings.iter().filter(move |_| has_gap).filter(is_cause)
    }

    /// Whether a selected group that is not here is gone, and not just out of sight.
    #[cfg(any(feature = "watch", feature = "serve"))]
    pub(crate) fn lists_every_group(&self) -> bool {
        !super::listing::listing_failed(&self.snapshot)
            && !super::listing::may_hide_groups(&self.snapshot)
    }

    /// Whether this group was asked for by name, and the cluster said that it does not exist.
    #[cfg(feature = "serve")]
    pub(crate) fn is_missing(&self, group: &str) -> bool {
        self.snapshot.missing_groups.iter().any(|missing| missing.name == group)
    }

    #[cfg(feature = "serve")]
    pub(crate) fn selects(&self, group: &str) -> bool {
        self.snapshot.query.selects_group(group)
    }

    pub(crate) fn ladder(&self) -> Vec<Rung> {
        ladder::climb(self)
    }

    pub(super) fn ignores(&self, code: Code, group: Option<&str>) -> bool {
        self.options.ignored.contains(&code)
            || group
                .is_some_and(|group| self.options.policy.of(group).ignored.contains(&code.as_str()))
    }
}

/// What was asked, and of whom.
impl Report {
    pub(crate) fn taken_at(&self) -> Timestamp {
        self.snapshot.taken_at
    }

    pub(crate) fn cluster_id(&self) -> Option<&str> {
        self.snapshot.cluster_id()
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

    /// For the next round to go on from.
    pub(crate) fn history(&self) -> Option<&Arc<History>> {
        self.history.as_ref()
    }

    pub(crate) fn has_history(&self) -> bool {
        self.history.is_some()
    }
}

/// One partition in time.
impl Report {
    pub(crate) fn age_of(&self, row: &PartitionReport<'_>) -> Age {
        if row.retained == Some(0) {
            let zero = Some(std::time::Duration::ZERO);
            return Age { value: zero, at_most: zero, ..Age::default() };
        }
        let stamped = Age::of(&self.snapshot, row);
        let is_waiting = row.status == Status::Ok && row.lag_without_markers() > Some(0);
        let past = is_waiting.then(|| self.past_of(row)).flatten();
        past.map_or(stamped, |past| {
            stamped.corrected_by(&past, self.snapshot.taken_at.as_millisecond())
        })
    }

    pub(super) fn past_of(&self, row: &PartitionReport<'_>) -> Option<PartitionHistory> {
        self.history.as_ref()?.groups.get(row.group?)?.topics.get(row.topic, row.partition)
    }

    /// `None` without history.
    pub(crate) fn health_of(
        &self,
        group: GroupReport<'_>,
        row: &PartitionReport<'_>,
    ) -> Option<Health> {
        let health = || match row.retained {
            // Nothing waits in an empty log, with or without a commit.
            Some(0) => Some(Health::Ok),
            _ => self
                .trend(group)
                .and_then(|trend| trend.health_of(&trend.partition(row.topic, row.partition)?)),
        };
        self.has_history()
            .then(|| health().unwrap_or(Health::Unknown).unless_unmeasured(row.bounds))
    }

    /// `None` without history.
    pub(crate) fn flow_of(
        &self,
        group: GroupReport<'_>,
        row: &PartitionReport<'_>,
    ) -> Option<Flow> {
        self.flow(group, std::slice::from_ref(row))
    }

    /// The rates of some of a group's partitions together. `None` without history.
    pub(super) fn flow(
        &self,
        group: GroupReport<'_>,
        rows: &[PartitionReport<'_>],
    ) -> Option<Flow> {
        self.has_history().then(|| Flow::of(rows, self.trend(group)))
    }

    pub(super) fn past(&self, group: GroupReport<'_>) -> Option<&GroupHistory> {
        self.history.as_ref()?.groups.get(group.name())
    }

    pub(super) fn trend(&self, group: GroupReport<'_>) -> Option<Trend<'_>> {
        Some(Trend::new(self.past(group)?, self.options.policy.of(group.name())))
    }

    /// `None` without history.
    pub(super) fn motion(&self, group: GroupReport<'_>) -> Option<Motion> {
        self.motions.get(self.index_of(group.name())?).copied()
    }
}
