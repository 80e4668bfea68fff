//! The order of groups and of their rows.

use std::cmp::Reverse;

use crate::analysis::{GroupReport, PartitionReport, Summary};
use crate::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Order {
    #[default]
    Name,
    // Not a doc comment, which clap would show: unknown figures go first, since any may be the largest.
    Lag,
    Age,
}

impl Order {
    /// `items` come in order of name.
    pub(super) fn apply<T>(
        self,
        items: impl IntoIterator<Item = T>,
        figure: impl Fn(&T) -> Option<u64>,
    ) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        if self != Self::Name {
            items.sort_by_cached_key(|item| figure(item).map(Reverse));
        }
        items
    }

    /// `None` if it is unknown.
    pub(super) fn figure(self, summary: &Summary<'_>) -> Option<u64> {
        match self {
            Self::Age => summary.age().map_or(Some(0), |age| Some(age.value?.as_secs())),
            Self::Name | Self::Lag => lag_to_sort_by(summary),
        }
    }

    pub(super) fn groups(self, report: &Report) -> Vec<GroupReport<'_>> {
        self.apply(report.groups(), |group| self.figure(&group.summary()))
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
        let figure = |row: &PartitionReport<'_>| match self {
            Self::Age => Some(group.age_in_detail(row).value?.as_secs()),
            Self::Name | Self::Lag => row.bounds.known(),
        };
        self.apply(group.partitions(), figure).into_iter().try_for_each(visit)
    }
}

/// `None` if it is unknown. With no partitions there is no lag, and no doubt either.
pub(crate) fn lag_to_sort_by(summary: &Summary<'_>) -> Option<u64> {
    summary.lag().map_or(Some(0), |lag| lag.known())
}
