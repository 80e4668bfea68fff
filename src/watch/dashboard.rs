//! A round, with the figures that sorting needs worked out once and ahead of drawing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use crate::analysis::{Age, GroupReport, Health};
use crate::findings::Finding;
use crate::model::printable;
use crate::monitor::Round;
use crate::render::lag_to_sort_by;
use crate::report::Report;

pub(super) struct Dashboard {
    pub round: Arc<Round>,
    /// One for each of the report's groups.
    figures: Vec<Figures>,
    pub healths: BTreeMap<Health, usize>,
    pub widest_name: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Figures {
    /// `None` if there are no partitions to have an age, or no ages were asked for.
    pub age: Option<Age>,
    /// `None` for a group that reads no topics.
    pub health: Option<Health>,
}

/// Each puts first what most needs looking at, and that includes an unknown lag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum SortKey {
    #[default]
    Health,
    Lag,
    Age,
    Name,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sort {
    pub key: SortKey,
    pub is_reversed: bool,
}

impl Sort {
    pub const fn by(key: SortKey) -> Self {
        Self { key, is_reversed: false }
    }

    pub fn next(self) -> Self {
        Self::by(match self.key {
            SortKey::Health => SortKey::Lag,
            SortKey::Lag => SortKey::Age,
            SortKey::Age => SortKey::Name,
            SortKey::Name => SortKey::Health,
        })
    }

    /// `items` come in order of name. `lag` is `None` where it is unknown.
    pub fn apply<T>(
        self,
        items: &mut [T],
        health: impl Fn(&T) -> Option<Health>,
        lag: impl Fn(&T) -> Option<u64>,
        age: impl Fn(&T) -> Option<Age>,
    ) {
        match self.key {
            // The healthy stay in order of name, or they would trade places with every commit.
            SortKey::Health => items.sort_by_cached_key(|item| {
                let health = health(item);
                (Reverse(health), lag(item).filter(|_| health != Some(Health::Ok)).map(Reverse))
            }),
            SortKey::Lag => items.sort_by_cached_key(|item| lag(item).map(Reverse)),
            SortKey::Age => items.sort_by_cached_key(|item| {
                Reverse(age(item).map(|age| age.figure().known().unwrap_or(Duration::MAX)))
            }),
            SortKey::Name => {}
        }
        if self.is_reversed {
            items.reverse();
        }
    }
}

impl Dashboard {
    pub fn new(round: Arc<Round>) -> Self {
        let report = &round.report;
        let figures = report.groups().map(|group| {
            let summary = group.summary();
            Figures { age: summary.age(), health: summary.health() }
        });
        let (figures, mut healths) = (Vec::from_iter(figures), BTreeMap::new());
        for health in figures.iter().filter_map(|figures| figures.health) {
            *healths.entry(health).or_default() += 1;
        }
        let widths = report.groups().map(|group| printable(group.name()).width());
        let widest_name = widths.max().unwrap_or(0);
        Self { round, figures, healths, widest_name }
    }

    pub fn report(&self) -> &Report {
        &self.round.report
    }

    pub fn group(&self, index: usize) -> Option<(GroupReport<'_>, Figures)> {
        self.report().analysis.group_at(index).zip(self.figures.get(index).copied())
    }

    pub fn group_named(&self, name: &str) -> Option<(GroupReport<'_>, Figures)> {
        self.group(self.report().analysis.index_of(name)?)
    }

    /// The indexes of the groups that have `filter` in their name or in that of a topic, whatever its case.
    pub fn order(&self, sort: Sort, filter: &str) -> Vec<usize> {
        let filter = filter.to_lowercase();
        let matches = |name: &str| filter.is_empty() || name.to_lowercase().contains(&filter);
        let selects = |it: &GroupReport<'_>| matches(it.name()) || it.topic_names().any(matches);
        let all = self.report().groups().zip(&self.figures).enumerate();
        let mut shown = Vec::from_iter(all.filter(|(_, (group, _))| selects(group)));
        sort.apply(
            &mut shown,
            |(_, (_, figures))| figures.health,
            |(_, (group, _))| lag_to_sort_by(&group.summary()),
            |(_, (_, figures))| figures.age,
        );
        shown.into_iter().map(|(index, _)| index).collect()
    }

    /// All of them, or those about one group together with those that explain why something is missing.
    pub fn findings(&self, group: Option<&str>) -> Vec<&Finding> {
        let is_short = group.and_then(|name| self.report().group(name));
        let is_short =
            is_short.is_none_or(|group| group.summary().lag().is_some_and(|lag| !lag.is_exact()));
        let concerns = |finding: &&Finding| match (group, finding.subject.group.as_deref()) {
            (None, _) => true,
            (Some(_), None) => is_short && finding.explains_a_gap(),
            (Some(name), Some(subject)) => name == subject,
        };
        self.report().findings().iter().filter(concerns).collect()
    }
}
