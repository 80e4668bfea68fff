//! A group and its partitions over time: ages, rates and health.

use std::time::Duration;

use super::time::{Age, Health, Rates, Rhythm, Trend, TrendSummary};
use super::{Figure, GroupReport, PartitionReport, Status};
use crate::model::{GroupHistory, PartitionHistory};

/// Ages need [`Query::with_ages`](crate::Query::with_ages). The rest needs the history that a
/// [`Probe`](crate::Probe) keeps, and is `None` without one.
impl<'a> GroupReport<'a> {
    /// The age of its oldest unread record.
    pub fn age(self) -> Figure<Duration> {
        self.summary().age().unwrap_or_default().figure()
    }

    /// The age of the first unread record in one of its partitions.
    pub fn age_of(self, partition: &PartitionReport<'_>) -> Figure<Duration> {
        self.age_in_detail(partition).figure()
    }

    /// The worst among its partitions. It is also `None` if it has none.
    pub fn health(self) -> Option<Health> {
        self.summary().health()
    }

    /// The health of one of its partitions.
    pub fn health_of(self, partition: &PartitionReport<'_>) -> Option<Health> {
        self.analysis.history()?;
        let health = match partition.retained {
            // Nothing waits in an empty log, with or without a commit.
            Some(0) => Some(Health::Ok),
            _ => self.trend().and_then(|trend| trend.health_of(&self.past_of(partition)?)),
        };
        Some(health.unwrap_or(Health::Unknown).unless_unmeasured(partition.bounds))
    }

    /// How fast its partitions are written and read.
    pub fn rates(self) -> Option<Rates> {
        self.summary().rates()
    }

    /// How fast one of its partitions is written and read.
    pub fn rates_of(self, partition: &PartitionReport<'_>) -> Option<Rates> {
        self.rates_over(std::slice::from_ref(partition))
    }

    /// How long it will take to catch up, if it is doing so.
    pub fn time_to_catch_up(self) -> Option<Duration> {
        self.summary().eta()
    }

    pub(crate) fn age_in_detail(self, row: &PartitionReport<'_>) -> Age {
        if row.retained == Some(0) {
            return Age::ZERO;
        }
        let stamped = Age::of(self.snapshot(), row);
        let is_waiting = row.status == Status::Ok && row.lag_without_markers() > Some(0);
        let now = self.snapshot().taken_at.as_millisecond();
        let past = is_waiting.then(|| self.past_of(row)).flatten();
        past.map_or(stamped, |past| stamped.corrected_by(&past, now))
    }

    pub(crate) fn rates_over(self, rows: &[PartitionReport<'_>]) -> Option<Rates> {
        self.analysis.has_history().then(|| Rates::of(rows, self.trend()))
    }

    pub(crate) fn past(self) -> Option<&'a GroupHistory> {
        self.analysis.history.as_ref()?.groups.get(self.name())
    }

    pub(crate) fn past_of(self, row: &PartitionReport<'_>) -> Option<PartitionHistory> {
        self.past()?.topics.get(row.topic, row.partition)
    }

    pub(crate) fn trend(self) -> Option<Trend<'a>> {
        Some(Trend::new(self.past()?, self.limits()))
    }

    pub(crate) fn trend_summary(self) -> Option<TrendSummary> {
        self.analysis.trend_summaries.get(self.analysis.index_of(self.name())?).copied()
    }
}

/// Kafka's console consumer makes up a group like this on every run, and leaves it behind.
const THROWAWAY_PREFIX: &str = "console-consumer-";

impl GroupReport<'_> {
    /// A group that nobody asked about, and that is not known to run, is probably abandoned.
    pub(crate) fn is_watched(self) -> bool {
        // A stall time that the user set says how long a group that has run once may be away.
        let is_expected = |rhythm: Rhythm| {
            rhythm.is_expected() || (rhythm != Rhythm::Idle && self.limits().stall_after.is_some())
        };
        let runs = || {
            self.member_count() > Some(0)
                || self.trend().is_some_and(|trend| is_expected(trend.rhythm()))
        };
        self.snapshot().query.names_or_matches(self.name())
            || (!self.name().starts_with(THROWAWAY_PREFIX) && runs())
    }
}
