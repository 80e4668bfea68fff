//! The order of groups and of their rows.

use std::cmp::Reverse;

use crate::analysis::{GroupReport, PartitionReport, Summary};
use crate::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Order {
    #[default]
    Name,
    // Not a doc comment, which clap would show: unknown lags go first, since any may be the largest.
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
        self.apply(report.groups(), |group| lag_to_sort_by(&group.summary()))
    }

    /// In order of name they are not held, since a group can have very many.
    pub(super) fn each_partition<'a, E>(
        self,
        group: GroupReport<'a>,
        visit: impl FnMut(PartitionReport<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self == Self::Name {
            return group.partitions().try_for_each(visit);
        }
        self.apply(group.partitions(), |row| row.bounds.known()).into_iter().try_for_each(visit)
    }
}

/// `None` if it is unknown. With no partitions there is no lag, and no doubt either.
pub(crate) fn lag_to_sort_by(summary: &Summary<'_>) -> Option<u64> {
    summary.lag().map_or(Some(0), |lag| lag.known())
}
