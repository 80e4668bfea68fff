//! The figures of a group, or of its part on one topic, member or partition. Every front end prints these.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use super::coverage::{Completeness, gaps};
use super::time::{Age, Health, Rates};
use super::{Coverage, Figure, GroupReport, MemberReport, PartitionReport, Status, lag};
use crate::findings::Code;
use crate::model::{Row, TopicId};

/// What is worked out for every summary. A group's is kept, so that it takes one pass over the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Total {
    pub lag: Figure<u64>,
    pub partitions: usize,
    /// The rows whose lag is not exact.
    inexact: usize,
    pub completeness: Completeness,
    pub coverage: Coverage,
    /// Whether every row has a lag that needs no remark, so the rules need not read them.
    pub is_plain: bool,
}

impl Total {
    pub fn of<'a>(
        rows: impl Iterator<Item = PartitionReport<'a>>,
        completeness: Completeness,
    ) -> Self {
        let (mut partitions, mut inexact, mut answers, mut is_plain) = (0, 0, 0, true);
        let lag = Figure::sum(rows.map(|row| {
            partitions += 1;
            inexact += usize::from(!row.bounds.is_exact());
            answers += usize::from(row.status.is_answer());
            is_plain &= row.is_plain();
            row.bounds
        }));
        let is_short = completeness.lacks_rows() || answers < partitions;
        let is_unproved = completeness == Completeness::Unproved;
        let coverage = Coverage::from_facts(is_short, answers > 0, is_unproved);
        let lag = lag.or_more_if(completeness != Completeness::Proved);
        Self { lag, partitions, inexact, completeness, coverage, is_plain }
    }
}

/// Some of a group's partitions, with the evidence for whether there are others that belong with them.
#[derive(Clone)]
pub(crate) struct Summary<'a> {
    group: GroupReport<'a>,
    rows: Cow<'a, [Row]>,
    is_whole_group: bool,
    total: Total,
}

impl<'a> GroupReport<'a> {
    pub(crate) fn summary(self) -> Summary<'a> {
        let rows = Cow::from(&self.group.rows);
        Summary { group: self, rows, is_whole_group: true, total: self.total }
    }

    /// By name.
    pub(crate) fn by_topic(self) -> impl Iterator<Item = (&'a str, Summary<'a>)> {
        let name = move |id| self.snapshot().topic(id).name.as_str();
        self.group.rows_by_topic().map(move |(id, rows)| (name(id), self.on_topic(id, rows)))
    }

    /// `None` if it has no row there.
    pub(super) fn topic_summary(self, id: TopicId) -> Option<Summary<'a>> {
        let rows = self.group.rows_of(id);
        (!rows.is_empty()).then(|| self.on_topic(id, rows))
    }

    /// Every member, even an idle one, and as `None` the partitions that have no known owner.
    pub(crate) fn by_member(self) -> Vec<(Option<MemberReport<'a>>, Summary<'a>)> {
        let mut owned: BTreeMap<_, _> = self.members().map(|it| (Some(it), Vec::new())).collect();
        for row in &self.group.rows {
            owned.entry(self.partition_of(row).member).or_default().push(*row);
        }
        // A partition that the group is missing may be any member's.
        let summary = |rows: Vec<Row>| self.part(rows.into(), self.total.completeness);
        owned.into_iter().map(|(member, rows)| (member, summary(rows))).collect()
    }

    pub(crate) fn by_partition(self) -> impl Iterator<Item = (PartitionReport<'a>, Summary<'a>)> {
        let summary = move |row| self.part(std::slice::from_ref(row).into(), Completeness::Proved);
        self.group.rows.iter().map(move |row| (self.partition_of(row), summary(row)))
    }

    /// Another topic that is hidden or missing does not affect this one.
    fn on_topic(self, id: TopicId, rows: &'a [Row]) -> Summary<'a> {
        let has_gap =
            || gaps(self.snapshot(), self.group).any(|(_, topic)| topic.is_none_or(|it| it == id));
        let completeness = match self.total.completeness {
            Completeness::Unproved => Completeness::Proved,
            Completeness::Short if !has_gap() => Completeness::Proved,
            completeness => completeness,
        };
        self.part(rows.into(), completeness)
    }

    fn part(self, rows: Cow<'a, [Row]>, completeness: Completeness) -> Summary<'a> {
        let total = Total::of(rows.iter().map(|row| lag::of(self.snapshot(), row)), completeness);
        Summary { group: self, rows, is_whole_group: false, total }
    }
}

impl<'a> Summary<'a> {
    pub fn group(&self) -> GroupReport<'a> {
        self.group
    }

    pub fn rows(&self) -> impl Iterator<Item = PartitionReport<'a>> + Clone {
        self.rows.iter().map(|row| self.group.partition_of(row))
    }

    pub fn coverage(&self) -> Coverage {
        self.total.coverage
    }

    /// Whether it is known to have no partitions. Then it has no figures, and that is not an unknown.
    pub fn has_no_partitions(&self) -> bool {
        self.total.partitions == 0 && self.total.completeness == Completeness::Proved
    }

    /// Whether some partitions are known to be missing from the rows.
    pub fn lacks_rows(&self) -> bool {
        self.total.completeness.lacks_rows()
    }

    pub fn row_count(&self) -> usize {
        self.total.partitions
    }

    pub fn partitions(&self) -> Figure<u64> {
        match self.total.partitions as u64 {
            0 => self.or_more(Figure::at_most(0)),
            count => self.or_more(Figure::exactly(count)),
        }
    }

    /// The partitions whose lag is not known, or `None` if some are missing and cannot be counted.
    pub fn unknown_partitions(&self) -> Option<usize> {
        (!self.lacks_rows()).then_some(self.total.inexact)
    }

    /// `None` if it has no partitions.
    pub fn lag(&self) -> Option<Figure<u64>> {
        (!self.has_no_partitions()).then_some(self.total.lag)
    }

    /// The part of the lag that is known to be only transaction markers or aborted records.
    pub fn in_markers(&self) -> u64 {
        let rows = self.group.analysis.shows_markers().then(|| self.rows());
        rows.into_iter().flatten().filter_map(|row| row.in_markers).fold(0, u64::saturating_add)
    }

    /// The offsets that were deleted before the group committed them.
    pub fn lost(&self) -> Figure<u64> {
        self.or_more(Figure::sum(self.unusual_rows().map(|row| row.loss)))
    }

    /// Whether all of those may be transaction markers.
    pub fn may_have_lost_only_markers(&self) -> bool {
        let mut overtaken = self.unusual_rows().filter(|row| row.status == Status::BeforeLogStart);
        overtaken.all(|row| self.group.may_have_lost_only_markers(&row))
    }

    /// The most that those partitions can have lost, where it may well be less. A Storm spout reads ahead of its commit,
    /// and a share group may be done with some of the deleted records.
    pub fn lost_at_most(&self) -> Option<u64> {
        let overtaken = || self.unusual_rows().filter(|row| row.status == Status::BeforeLogStart);
        let is_doubtful = overtaken().any(|row| row.spout().is_some() || !row.loss.is_exact());
        Figure::sum(overtaken().map(|row| row.loss)).most().filter(|_| is_doubtful)
    }

    /// The part of the lag that is known to lie behind an open transaction.
    pub fn held_by_transactions(&self) -> u64 {
        self.unusual_rows().filter_map(|row| row.held_by_transaction()).fold(0, u64::saturating_add)
    }

    /// The largest among its partitions. `None` if it has no partitions, or no ages were asked for.
    pub fn age(&self) -> Option<Age> {
        let ages = self.rows().map(|row| self.group.age_in_detail(&row));
        let unseen = (self.total.completeness != Completeness::Proved).then(Age::default);
        let is_shown = self.group.analysis.shows_ages() && !self.has_no_partitions();
        is_shown.then(|| Age::largest(ages.chain(unseen)))
    }

    /// `None` if it has no partitions, or there is no history.
    pub fn health(&self) -> Option<Health> {
        let analysis = self.group.analysis;
        let worst = match self.is_whole_group {
            true => Some(self.group.trend_summary()?.health),
            false => self.rows().filter_map(|row| self.group.health_of(&row)).max(),
        };
        (analysis.has_history() && !self.has_no_partitions())
            .then(|| worst.unwrap_or(Health::Unknown).unless_unmeasured(self.total.lag))
    }

    /// `None` without history.
    pub fn rates(&self) -> Option<Rates> {
        let analysis = self.group.analysis;
        match self.is_whole_group {
            true => Some(self.group.trend_summary()?.rates),
            false if self.total.coverage != Coverage::Complete => {
                analysis.has_history().then(Rates::default)
            }
            false => self.group.rates_over(&Vec::from_iter(self.rows())),
        }
    }

    /// The time until a whole group that is catching up has done so.
    pub fn eta(&self) -> Option<Duration> {
        self.group.trend_summary().filter(|_| self.is_whole_group)?.eta
    }

    /// The age that alarms go by. A partition with no more than the allowed lag counts as caught up. Where the user
    /// ignores `age-unknown`, the likeliest age counts as the true one.
    pub fn age_for_alarm(&self) -> Figure<Duration> {
        let allowed = self.group.limits().allowed_lag();
        let takes_likeliest =
            self.group.analysis.ignores(Code::AgeUnknown, Some(self.group.name()));
        let age = |row: PartitionReport<'_>| match row.readable().most() {
            Some(lag) if lag <= allowed => Figure::exactly(Duration::ZERO),
            _ => {
                let age = self.group.age_in_detail(&row);
                age.value.filter(|_| takes_likeliest).map_or(age.figure(), Figure::exactly)
            }
        };
        self.or_more(self.rows().map(age).fold(Figure::at_most(Duration::ZERO), Figure::max))
    }

    /// The same figures for some of the rows.
    pub(crate) fn only(&self, is_kept: impl Fn(&PartitionReport<'_>) -> bool) -> Cow<'_, Self> {
        let is_kept = |row: &Row| is_kept(&lag::of(self.group.snapshot(), row));
        if self.rows.iter().all(is_kept) {
            return Cow::Borrowed(self);
        }
        let rows = self.rows.iter().copied().filter(is_kept).collect();
        Cow::Owned(self.group.part(rows, self.total.completeness))
    }

    /// At least those that have no lag, or one that needs a remark.
    pub fn unusual_rows(&self) -> impl Iterator<Item = PartitionReport<'a>> {
        (!self.total.is_plain).then(|| self.rows()).into_iter().flatten()
    }

    fn or_more<T: Copy + Ord + Default>(&self, figure: Figure<T>) -> Figure<T> {
        figure.or_more_if(self.total.completeness != Completeness::Proved)
    }
}

/// What only the metrics print.
impl Summary<'_> {
    /// The same figures without the partitions that have no commit, which is how other exporters count.
    pub fn committed(&self) -> Cow<'_, Self> {
        self.only(|row| row.status != Status::NoCommit)
    }

    /// Whether a whole group has a commit that is stalled or stopped. `Some(false)` needs every commit to be judged.
    pub fn is_stalled(&self) -> Option<bool> {
        self.group.trend_summary().filter(|_| self.is_whole_group)?.is_stalled
    }

    /// The largest lag of a partition.
    pub fn largest_lag(&self) -> Option<Figure<u64>> {
        Some(self.or_more(self.rows().map(|row| row.bounds).reduce(Figure::max)?))
    }

    /// The sum of the commits, if every one is known.
    pub fn commit_sum(&self) -> Option<u128> {
        let commits = self.rows().map(|row| u128::try_from(row.committed?).ok());
        commits.reduce(|a, b| Some(a? + b?))?.filter(|_| !self.lacks_rows())
    }

    /// The least time until `retention.ms` lets an unread record of known age be deleted, on one topic.
    pub fn retention_left(&self) -> Option<Duration> {
        let topic = self.group.snapshot().topic(self.rows.first()?.topic);
        let (kept, allowed) = (topic.configs.retention()?, self.group.limits().allowed_lag());
        let unread = self.rows().filter(|row| row.readable().least() > allowed);
        let ages = unread.filter_map(|row| Age::of(self.group.snapshot(), &row).figure().most());
        Some(kept.saturating_sub(ages.max()?))
    }
}
