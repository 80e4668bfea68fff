//! The result of a round, as callers and renderers see it.

use jiff::Timestamp;

use super::coverage::{self, Coverage, Total};
use super::time::{Age, Flow, Health, Motion, Trend};
use super::{MemberReport, Options, PartitionReport, Rung, Status, ladder, rules};
use crate::config::SettingsError;
use crate::findings::{Code, Finding, Step};
use crate::model::{Ages, Group, GroupType, History, Row, Snapshot, Spout};

/// Works out each lag, how far it can be trusted, and why anything is missing. It does no I/O.
pub fn analyse(snapshot: Snapshot) -> Report {
    Report::new(snapshot, None, Options::default())
}

/// Every selected group's lag, and the findings that explain what is missing or wrong.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) snapshot: Snapshot,
    /// It includes the snapshot.
    pub(crate) history: Option<History>,
    pub(crate) options: Options,
    /// One for each of the snapshot's groups. Rows are worked out as they are read, and not stored twice.
    totals: Vec<Total>,
    /// One for each group if there is a history. They take long enough to be worth keeping.
    motions: Vec<Motion>,
    coverage: Coverage,
    findings: Vec<Finding>,
    /// The findings that the user ignores.
    pub(crate) silenced: Vec<Finding>,
}

impl Report {
    pub(crate) fn new(snapshot: Snapshot, history: Option<History>, options: Options) -> Self {
        let totals: Vec<_> =
            snapshot.groups.iter().map(|group| Total::of_group(&snapshot, group)).collect();
        let coverage = coverage::overall(&snapshot, &totals);
        let (motions, findings, silenced) = Default::default();
        let mut report =
            Self { snapshot, history, options, totals, motions, coverage, findings, silenced };
        if report.history.is_some() {
            report.motions =
                report.groups().map(|group| Motion::of(group, report.trend(group))).collect();
        }
        let is_heeded =
            |finding: &Finding| !report.ignores(finding.code, finding.subject.group.as_deref());
        (report.findings, report.silenced) =
            rules::findings(&report).into_iter().partition(is_heeded);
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
        self.snapshot.groups.iter().zip(&self.totals).map(|(group, &total)| GroupReport {
            snapshot: &self.snapshot,
            group,
            total,
        })
    }

    /// The findings, with the most serious and the earliest cause first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(crate) fn group(&self, name: &str) -> Option<GroupReport<'_>> {
        self.group_at(self.index_of(name)?)
    }

    pub(crate) fn group_at(&self, index: usize) -> Option<GroupReport<'_>> {
        Some(GroupReport {
            snapshot: &self.snapshot,
            group: self.snapshot.groups.get(index)?,
            total: *self.totals.get(index)?,
        })
    }

    /// Why something could not be read, with any doubt about the settings that may lie behind it.
    pub(crate) fn causes_of_gaps(&self) -> impl Iterator<Item = &Finding> {
        let has_gap = self.findings.iter().any(Finding::explains_a_gap);
        let is_cause =
            |finding: &&Finding| finding.explains_a_gap() || finding.step == Step::Settings;
        self.findings.iter().filter(move |_| has_gap).filter(is_cause)
    }

    /// Whether a selected group that is not here is gone, and not just out of sight.
    #[cfg(feature = "serve")]
    pub(crate) fn lists_every_group(&self) -> bool {
        !coverage::listing_failed(&self.snapshot) && !coverage::may_hide_groups(&self.snapshot)
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.snapshot.groups.binary_search_by(|group| group.name.as_str().cmp(name)).ok()
    }

    pub(crate) fn ignores(&self, code: Code, group: Option<&str>) -> bool {
        self.options.ignored.contains(&code)
            || group
                .is_some_and(|group| self.options.policy.of(group).ignored.contains(&code.as_str()))
    }

    pub(crate) fn shows_ages(&self) -> bool {
        self.snapshot.query.ages == Ages::All
    }

    pub(crate) fn age_of(&self, row: &PartitionReport<'_>) -> Age {
        Age::of(&self.snapshot, row)
    }

    pub(crate) fn age_of_group(&self, group: GroupReport<'_>) -> Age {
        Age::of_group(&self.snapshot, group)
    }

    pub(crate) fn trend(&self, group: GroupReport<'_>) -> Option<Trend<'_>> {
        let past = self.history.as_ref()?.groups.get(group.name())?;
        Some(Trend::new(past, self.options.policy.of(group.name())))
    }

    /// `None` without history.
    pub(crate) fn motion(&self, group: GroupReport<'_>) -> Option<Motion> {
        self.motions.get(self.index_of(group.name())?).copied()
    }

    /// `None` without history.
    pub(crate) fn health_of(
        &self,
        group: GroupReport<'_>,
        row: &PartitionReport<'_>,
    ) -> Option<Health> {
        let health = || {
            self.trend(group)
                .and_then(|trend| trend.health_of(&trend.partition(row.topic, row.partition)?))
        };
        self.history.as_ref().map(|_| health().unwrap_or(Health::Unknown))
    }

    /// The rates of some of a group's partitions together. `None` without history.
    pub(crate) fn flow(
        &self,
        group: GroupReport<'_>,
        rows: &[PartitionReport<'_>],
    ) -> Option<Flow> {
        self.history.as_ref().map(|_| Flow::of(rows, self.trend(group)))
    }

    pub(crate) fn ladder(&self) -> Vec<Rung> {
        ladder::climb(self)
    }
}

/// One group of a [`Report`].
#[derive(Clone, Copy, Debug)]
pub struct GroupReport<'a> {
    snapshot: &'a Snapshot,
    pub(crate) group: &'a Group,
    pub(crate) total: Total,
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
        self.group.description.as_ref().ok().map(|description| description.members.len())
    }

    /// How much of this group could be read.
    pub fn coverage(&self) -> Coverage {
        self.total.coverage
    }

    /// The sum over the partitions that have a lag, or `None` if none has. It is the whole lag only if
    /// [`unknown_partitions`](Self::unknown_partitions) is `Some(0)` and the [`coverage`](Self::coverage) is complete.
    pub fn lag(&self) -> Option<u64> {
        self.total.lag
    }

    /// How many partitions have no lag, or `None` if some are missing and cannot be counted.
    pub fn unknown_partitions(&self) -> Option<usize> {
        self.total.unknown
    }

    /// Its committed and assigned partitions, by topic and number.
    pub fn partitions(
        &self,
    ) -> impl ExactSizeIterator<Item = PartitionReport<'a>> + Clone + use<'a> {
        let Self { snapshot, group, .. } = *self;
        group.rows.iter().map(move |row| PartitionReport::of(snapshot, group, row))
    }

    /// The partitions that have no lag, or one that calls for a remark.
    pub(crate) fn unusual_partitions(&self) -> Vec<PartitionReport<'a>> {
        if self.total.is_plain {
            return Vec::new();
        }
        self.partitions().filter(|partition| !partition.is_plain()).collect()
    }

    #[inline(always)]
    pub(crate) fn partition_of(&self, row: &Row) -> PartitionReport<'a> {
        PartitionReport::of(self.snapshot, self.group, row)
    }

    /// The lag that thresholds go by.
    pub(crate) fn lag_without_markers(&self) -> Option<u64> {
        let rows = self.snapshot.query.read_batches.then(|| self.partitions());
        Some(self.lag()? - rows.into_iter().flatten().filter_map(|row| row.in_markers).sum::<u64>())
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = MemberReport<'a>> + use<'a> {
        self.group.members().iter().map(MemberReport::of)
    }

    pub(crate) fn partition(&self, topic: &str, number: i32) -> Option<PartitionReport<'a>> {
        let row = self.group.row(self.snapshot.topic_id(topic)?, number)?;
        Some(PartitionReport::of(self.snapshot, self.group, row))
    }

    /// `tasks 4 and 5 of Storm topology clicks-1-17`, if spouts made any of its commits.
    pub(crate) fn spouts(&self) -> Option<String> {
        Spout::in_words(self.group.commit_notes.iter().filter_map(|note| note.spout.as_ref()))
    }

    /// The protocol type of a group that does not consume, such as `connect`.
    pub(crate) fn other_protocol(&self) -> Option<&'a str> {
        self.group.protocol_type.as_deref().filter(|_| self.group.is_non_consumer())
    }

    pub(crate) fn status_without_rows(&self) -> Option<Status> {
        coverage::status_without_rows(self.snapshot, self.group)
    }
}
