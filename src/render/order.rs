//! The order of groups and of their rows.

use std::cmp::Reverse;

use crate::analysis::{GroupReport, PartitionReport, Report, Total};
use crate::model::Row;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Name,
    /// Unknown lags first, since any of them may be the largest.
    Lag,
}

impl Order {
    /// `items` come in order of name.
    pub(super) fn apply<T>(
        self,
        items: impl IntoIterator<Item = T>,
        lag: impl Fn(&T) -> Option<u64>,
    ) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        if self == Self::Lag {
            items.sort_by_key(|item| lag(item).map(Reverse));
        }
        items
    }

    pub(super) fn groups(self, report: &Report) -> Vec<GroupReport<'_>> {
        self.apply(report.groups(), |group| lag_to_sort_by(group.total))
    }

    pub(super) fn partitions(
        self,
        group: GroupReport<'_>,
    ) -> impl Iterator<Item = PartitionReport<'_>> {
        self.rows(group).into_iter().map(move |row| group.partition_of(row))
    }

    pub(super) fn rows(self, group: GroupReport<'_>) -> Vec<&Row> {
        self.apply(&group.group.rows, |row| group.partition_of(row).lag)
    }
}

/// `None` if it is unknown. With no partitions there is no lag, and no doubt either.
pub(crate) fn lag_to_sort_by(total: Total) -> Option<u64> {
    total.lag.or(total.is_bare().then_some(0))
}
