//! Ages that could not be found.

use std::collections::BTreeSet;
use std::fmt;

use super::groups_heeding;
use super::wording::partition_of;
use crate::analysis::Report;
use crate::analysis::time::Age;
use crate::findings::{Code, Finding};
use crate::model::{counted, listed};

pub(super) fn unknown(report: &Report) -> Option<Finding> {
    if !report.shows_ages() || Age::are_all_known(&report.snapshot) {
        return None;
    }
    // They are counted as they pass and not collected, since every row of a large cluster may be among them.
    let (mut groups, mut count) = (BTreeSet::new(), 0usize);
    let rows = groups_heeding(report, Code::AgeUnknown)
        .flat_map(|group| group.partitions().map(move |row| (group.name(), row)));
    let lines = rows.filter_map(|(group, row)| {
        let (name, why) = (partition_of(&row), Age::why_unknown(&report.snapshot, &row)?);
        groups.insert(group);
        count += 1;
        Some(fmt::from_fn(move |f| write!(f, "{name} in {group}: {why}")))
    });
    let finding = Finding::new(Code::AgeUnknown, "").seen_all(lines).about_groups(&groups);
    let (partitions, names) = (counted(count, "partition"), listed(&groups));
    let summary = format!("the age of the lag is not known exactly on {partitions} of {names}");
    (count > 0).then(|| Finding { summary, ..finding.usual_fix() })
}
