//! The table's last column: remarks on a row, in the colour of the most serious.

use std::collections::BTreeMap;

use anstyle::Style;

use super::grid::Cell;
use super::terminal::{BAD, DOUBT, FAINT};
use crate::analysis::{Coverage, GroupReport, PartitionReport, Status};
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
    pub fn of_partition(row: &PartitionReport<'_>) -> Self {
        let mut note = Self::default();
        if let Some((weight, label)) = trouble(row.status) {
            note.add(weight, label.into());
        }
        if let Some(retained) = row.retained {
            note.add(Weight::Doubt, format!("{retained} retained"));
        }
        note.with_amounts(&[*row]).with_spouts(&[*row])
    }

    pub fn of_partitions(rows: &[PartitionReport<'_>]) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        rows.iter().for_each(|row| *counts.entry(row.status).or_default() += 1);
        let mut note = Self::default();
        for ((weight, label), count) in
            counts.into_iter().filter_map(|(status, count)| Some((trouble(status)?, count)))
        {
            note.add(weight, format!("{label} on {count}"));
        }
        note.with_amounts(rows).with_spouts(rows)
    }

    pub fn of_group(group: GroupReport<'_>) -> Self {
        Self::of_partitions(&Vec::from_iter(group.partitions())).with_coverage(group)
    }

    /// For a total under the rows, which have made their own remarks.
    pub fn of_total(group: GroupReport<'_>, state: Option<String>) -> Self {
        Self { remarks: state.into_iter().collect(), weight: Weight::Aside }.with_coverage(group)
    }

    pub fn style(&self) -> Style {
        match self.weight {
            Weight::Aside => FAINT,
            Weight::Doubt => DOUBT,
            Weight::Bad => BAD,
        }
    }

    pub fn text(&self) -> String {
        self.remarks.join(", ")
    }

    pub(super) fn cell(&self) -> Cell {
        Cell::new(self.text()).styled(self.style())
    }

    fn with_amounts(mut self, rows: &[PartitionReport<'_>]) -> Self {
        if let lost @ 1.. = rows.iter().filter_map(|row| row.lost).map(u128::from).sum() {
            self.add(Weight::Bad, format!("{lost} lost"));
        }
        if let held @ 1.. =
            rows.iter().filter_map(PartitionReport::held_by_transaction).map(u128::from).sum()
        {
            self.add(Weight::Doubt, format!("{held} in open transaction"));
        }
        if let markers @ 1.. = rows.iter().filter_map(|row| row.in_markers).sum::<u64>() {
            self.add(Weight::Aside, format!("{markers} in markers"));
        }
        self
    }

    fn with_spouts(mut self, rows: &[PartitionReport<'_>]) -> Self {
        self.remarks.extend(Spout::in_words(rows.iter().filter_map(PartitionReport::spout)));
        self
    }

    /// What the rows alone do not tell.
    fn with_coverage(mut self, group: GroupReport<'_>) -> Self {
        match (group.status_without_rows(), group.other_protocol()) {
            (Some(status), _) => self.add(Weight::Bad, status.as_str().into()),
            (None, Some(protocol)) => self.add(Weight::Aside, format!("{protocol} group, no lag")),
            _ if group.unknown_partitions().is_none() => {
                self.add(Weight::Bad, "partitions missing".into())
            }
            _ if group.coverage() == Coverage::Unverified => {
                self.add(Weight::Doubt, "topics may be hidden".into())
            }
            _ if group.total.partitions == 0 => self.add(Weight::Aside, "no offsets".into()),
            _ => {}
        }
        self
    }

    fn add(&mut self, weight: Weight, remark: String) {
        self.weight = self.weight.max(weight);
        self.remarks.push(remark);
    }
}

fn trouble(status: Status) -> Option<(Weight, &'static str)> {
    match status {
        Status::Ok | Status::BeforeLogStart => None,
        Status::NoCommit => Some((Weight::Doubt, "no commit")),
        Status::BeyondLogEnd => Some((Weight::Bad, "past log end")),
        Status::Denied => Some((Weight::Bad, "denied")),
        Status::Unavailable => Some((Weight::Bad, "unavailable")),
    }
}
