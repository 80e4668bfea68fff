//! The table's last column: remarks on a row, in the colour of the most serious.

use std::collections::BTreeMap;

use super::grid::Cell;
use super::terminal::{BAD, DOUBT, FAINT};
use crate::analysis::{Coverage, GroupReport, PartitionReport, Status, Summary};
use crate::model::Spout;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    #[default]
    Aside,
    Doubt,
    Bad,
}

#[derive(Default)]
pub(crate) struct Note {
    remarks: Vec<String>,
    pub weight: Weight,
}

impl Note {
    pub fn of_partition(row: &PartitionReport<'_>, summary: &Summary<'_>) -> Self {
        let mut note = Self::default();
        match (trouble(row), row.retained) {
            (_, Some(0)) => note.add(Weight::Aside, "no commit, empty"),
            (Some((weight, label)), None) => note.add(weight, label),
            (Some((weight, label)), Some(kept)) => {
                note.add(weight, format!("{label}, {kept} retained"))
            }
            (None, _) => {}
        }
        note.with_amounts(summary)
    }

    pub fn of_partitions(summary: &Summary<'_>) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        for row in summary.unusual_rows().filter(|row| row.retained != Some(0)) {
            let Some(trouble) = trouble(&row) else { continue };
            *counts.entry((row.status, trouble)).or_default() += 1;
        }
        let mut note = Self::default();
        for ((_, (weight, label)), count) in counts {
            note.add(weight, format!("{label} on {count}"));
        }
        note.with_amounts(summary)
    }

    pub fn of_group(group: GroupReport<'_>) -> Self {
        Self::of_partitions(&group.summary()).with_coverage(group)
    }

    /// For a total under the rows, which have made their own remarks.
    pub fn of_total(group: GroupReport<'_>, state: Option<String>) -> Self {
        Self { remarks: state.into_iter().collect(), weight: Weight::Aside }.with_coverage(group)
    }

    pub fn text(&self) -> String {
        self.remarks.join(", ")
    }

    pub(super) fn cell(&self) -> Cell {
        Cell::new(self.text()).styled(match self.weight {
            Weight::Aside => FAINT,
            Weight::Doubt => DOUBT,
            Weight::Bad => BAD,
        })
    }

    fn with_amounts(mut self, summary: &Summary<'_>) -> Self {
        match (summary.lost().least(), summary.lost_at_most()) {
            (0, None) => {}
            (deleted, _) if summary.may_have_lost_only_markers() => {
                self.add(Weight::Aside, format!("{deleted} deleted, may be markers"))
            }
            (0, Some(most)) => self.add(Weight::Doubt, format!("up to {most} lost")),
            (_, Some(most)) => self.add(Weight::Bad, format!("up to {most} lost")),
            (lost, None) => self.add(Weight::Bad, format!("{lost} lost")),
        }
        if let held @ 1.. = summary.held_by_transactions() {
            self.add(Weight::Doubt, format!("{held} in open transaction"));
        }
        if summary.unusual_rows().any(|row| !row.shows_transactions()) {
            self.add(Weight::Doubt, "last stable offset unknown");
        }
        if let markers @ 1.. = summary.in_markers() {
            self.add(Weight::Aside, format!("{markers} in markers"));
        }
        self.remarks.extend(Spout::in_words(summary.rows().filter_map(|row| row.spout())));
        self
    }

    /// Adds what the rows do not show.
    fn with_coverage(mut self, group: GroupReport<'_>) -> Self {
        match (group.status_without_rows(), group.other_protocol()) {
            (Some(status), _) => self.add(Weight::Bad, status.as_str()),
            (None, Some(protocol)) => self.add(Weight::Aside, format!("{protocol} group, no lag")),
            _ if group.unknown_partitions().is_none() => {
                self.add(Weight::Bad, "partitions missing")
            }
            _ if group.coverage() == Coverage::Unverified => {
                self.add(Weight::Doubt, "topics may be hidden")
            }
            _ if group.partitions().len() == 0 => self.add(Weight::Aside, "no offsets"),
            _ => {}
        }
        self
    }

    fn add(&mut self, weight: Weight, remark: impl Into<String>) {
        self.weight = self.weight.max(weight);
        self.remarks.push(remark.into());
    }
}

fn trouble(row: &PartitionReport<'_>) -> Option<(Weight, &'static str)> {
    match row.status {
        Status::Ok | Status::BeforeLogStart => None,
        Status::NoCommit if row.is_unread => Some((Weight::Doubt, "no commit or owner")),
        Status::NoCommit => Some((Weight::Doubt, "no commit")),
        Status::BeyondLogEnd => Some((Weight::Bad, "past log end")),
        Status::Denied => Some((Weight::Bad, "denied")),
        Status::Unavailable => Some((Weight::Bad, "unavailable")),
    }
}
