//! The figures of a group or of some of its partitions, as the table, `watch` and the page all show them.

#![cfg_attr(
    not(all(feature = "watch", feature = "serve")),
    allow(dead_code, reason = "each view uses a part")
)]

use std::collections::BTreeMap;
use std::time::Duration;

use crate::analysis::{
    Age, Flow, GroupReport, Health, MemberReport, Motion, PartitionReport, Report, Total,
};
use crate::model::human_duration;

/// Age and rates are dear, and are worked out only when asked for.
pub(crate) struct Portion<'a> {
    report: &'a Report,
    pub group: GroupReport<'a>,
    /// `None` for the whole group.
    pub rows: Option<Vec<PartitionReport<'a>>>,
    pub total: Total,
}

impl<'a> Portion<'a> {
    pub fn whole(report: &'a Report, group: GroupReport<'a>) -> Self {
        Self { report, group, rows: None, total: group.total }
    }

    pub fn of(report: &'a Report, group: GroupReport<'a>, rows: Vec<PartitionReport<'a>>) -> Self {
        Self { report, group, total: Total::of(rows.iter().copied()), rows: Some(rows) }
    }

    /// `None` where there is nothing to be old, or no ages were asked for.
    pub fn age(&self) -> Option<Age> {
        let age = || match &self.rows {
            None => self.report.age_of_group(self.group),
            Some(rows) => Age::largest(rows.iter().map(|row| self.report.age_of(row))),
        };
        (self.report.shows_ages() && !self.total.is_bare()).then(age)
    }

    /// `None` where there is nothing to read, or no history.
    pub fn health(&self) -> Option<Health> {
        match &self.rows {
            None => Some(self.report.motion(self.group).filter(|_| !self.total.is_bare())?.health),
            Some(rows) => {
                rows.iter().filter_map(|row| self.report.health_of(self.group, row)).max()
            }
        }
    }

    /// `None` without history.
    pub fn flow(&self) -> Option<Flow> {
        match &self.rows {
            Some(rows) => self.report.flow(self.group, rows),
            None => {
                let Motion { produce_rate, consume_rate, .. } = self.report.motion(self.group)?;
                Some(Flow { produce_rate, consume_rate })
            }
        }
    }
}

/// A member and its partitions, or the partitions that no member has.
pub(crate) type MemberPortion<'a> = (Option<MemberReport<'a>>, Portion<'a>);

/// Every member, even an idle one.
pub(crate) fn by_member<'a>(report: &'a Report, group: GroupReport<'a>) -> Vec<MemberPortion<'a>> {
    let mut rows: BTreeMap<_, _> = group.members().map(|each| (Some(each), Vec::new())).collect();
    group.partitions().for_each(|row| rows.entry(row.member).or_default().push(row));
    rows.into_iter().map(|(member, rows)| (member, Portion::of(report, group, rows))).collect()
}

/// What stands for the member of partitions that have none.
pub(crate) fn nobody(group: GroupReport<'_>) -> &'static str {
    if group.member_count().is_some() { "(no member)" } else { "(unknown)" }
}

/// Whole seconds, and at least one.
pub(crate) fn seconds(duration: Duration) -> String {
    human_duration(Duration::from_secs(duration.as_secs().max(1)))
}
