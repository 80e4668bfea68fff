//! `--list`.

use std::io::{self, Write};

use super::layout::{Names, Table, Width, length};
use crate::analysis::GroupReport;
use crate::model::GroupType;
use crate::report::Report;

/// The states of a consumer group, as the tool spells them.
pub(crate) const STATES: [&str; 7] = [
    "PreparingRebalance",
    "CompletingRebalance",
    "Stable",
    "Dead",
    "Empty",
    "Assigning",
    "Reconciling",
];
pub(crate) const TYPES: [&str; 2] = [CLASSIC, CONSUMER];
const CLASSIC: &str = "Classic";
const CONSUMER: &str = "Consumer";
const UNKNOWN: &str = "Unknown";

/// Each field adds its column if it is there, and narrows the list to its values if it has any.
pub(crate) struct Listing<'a> {
    pub types: Option<&'a [&'static str]>,
    pub states: Option<&'a [&'static str]>,
}

impl Listing<'_> {
    pub fn write(&self, out: &mut dyn Write, report: &Report, names: Names) -> io::Result<()> {
        let groups: Vec<_> = report.groups().filter(|&group| self.selects(group)).collect();
        let name = |group: &GroupReport<'_>| names.apply(group.name().to_owned());
        // A header alone would say that there are no groups.
        if report.groups().len() == 0 && report.causes_of_gaps().next().is_some() {
            return Ok(());
        }
        if self.types.is_none() && self.states.is_none() {
            return groups.iter().try_for_each(|group| writeln!(out, "{}", name(group)));
        }
        let longest = groups.iter().map(|group| length(&name(group))).fold(15, usize::max);
        let kind = |&group: &GroupReport<'_>| Some(type_of(group).unwrap_or(UNKNOWN));
        Table::<GroupReport<'_>>::new()
            .column("GROUP", Width::Fixed(longest + 10), |group| Some(group.name()))
            .column_if(self.types.is_some(), "TYPE", Width::Fixed(20), kind)
            .column_if(self.states.is_some(), "STATE", Width::Fixed(20), |&it| Some(state_of(it)))
            .write(out, &groups, names)
    }

    fn selects(&self, group: GroupReport<'_>) -> bool {
        let admits = |filter: Option<&[&str]>, value| {
            filter.is_none_or(|values| values.is_empty() || values.contains(&value))
        };
        // A broker that lists no types has only classic groups.
        admits(self.types, type_of(group).unwrap_or(CLASSIC))
            && admits(self.states, state_of(group))
    }
}

fn type_of(group: GroupReport<'_>) -> Option<&'static str> {
    match group.group_type()? {
        GroupType::Classic => Some(CLASSIC),
        GroupType::Consumer => Some(CONSUMER),
        GroupType::Share | GroupType::Streams | GroupType::External => None,
    }
}

pub(super) fn state_of(group: GroupReport<'_>) -> &'static str {
    let is_it = |known: &&str| group.state().is_some_and(|state| state.eq_ignore_ascii_case(known));
    STATES.into_iter().find(is_it).unwrap_or(UNKNOWN)
}
