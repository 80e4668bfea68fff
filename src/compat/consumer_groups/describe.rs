//! `--describe`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use super::layout::Width::{AtLeast, Fixed};
use super::layout::{Names, Table, UNPADDED};
use super::list::state_of;
use crate::analysis::{GroupReport, PartitionReport};
use crate::model::{Assignment, Member, MemberDetails, printable};
use crate::report::Report;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Offsets,
    Members,
    State,
}

/// The groups of a report that were read well enough to be described.
pub(crate) struct Description<'a> {
    report: &'a Report,
    groups: Vec<GroupReport<'a>>,
    subject: Subject,
    is_verbose: bool,
    names: Names,
}

type Detailed<'a> = (&'a Member, &'a MemberDetails);

impl<'a> Description<'a> {
    pub fn of(report: &'a Report, subject: Subject, is_verbose: bool, names: Names) -> Self {
        let mut groups: Vec<_> = report.groups().filter(GroupReport::can_be_described).collect();
        groups.sort_by(|a, b| a.name().encode_utf16().cmp(b.name().encode_utf16()));
        Self { report, groups, subject, is_verbose, names }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.groups.iter().try_for_each(|&group| match self.subject {
            Subject::Offsets => self.write_offsets(out, group),
            Subject::Members => self.write_members(out, group),
            Subject::State => self.write_state(out, group),
        })
    }

    /// What the tool says on standard error of a group that is not stable.
    pub fn write_remarks(&self, out: &mut dyn Write) -> io::Result<()> {
        for group in &self.groups {
            let name = printable(group.name());
            if group.state() == Some("Empty") {
                writeln!(out, "\nConsumer group '{name}' has no active members.")?;
            } else if group.is_rebalancing() {
                writeln!(out, "\nWarning: Consumer group '{name}' is rebalancing.")?;
            }
        }
        Ok(())
    }

    fn write_offsets(&self, out: &mut dyn Write, group: GroupReport<'a>) -> io::Result<()> {
        let mut members = group.member_details();
        members.sort_by_key(|(_, details)| Reverse(size(&details.assignment)));
        let assigned = members.into_iter().flat_map(|(member, details)| {
            let rows = details.assignment.iter().flat_map(move |(topic, numbers)| {
                numbers.iter().filter_map(move |&number| group.partition(topic, number))
            });
            rows.map(move |row| (row, Some(member)))
        });
        let unassigned = group.partitions().filter(|row| row.member.is_none());
        let rows: Vec<_> = assigned.chain(unassigned.map(|row| (row, None))).collect();
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        Table::<(PartitionReport<'a>, Option<&'a Member>)>::new()
            .column("GROUP", AtLeast(15), |_| Some(group.name()))
            .column("TOPIC", AtLeast(15), |(row, _)| Some(row.topic))
            .column("PARTITION", Fixed(10), |(row, _)| Some(row.partition))
            .column_if(self.is_verbose, "LEADER-EPOCH", Fixed(15), |(row, _)| row.leader_epoch())
            .column("CURRENT-OFFSET", Fixed(15), |(row, _)| row.committed)
            .column("LOG-END-OFFSET", Fixed(15), |(row, _)| row.log_end)
            .column("LAG", Fixed(15), |(row, _)| row.difference())
            .column("CONSUMER-ID", AtLeast(15), |&(_, member)| Some(&member?.id))
            .column("HOST", AtLeast(15), |&(_, member)| Some(&member?.host))
            .column("CLIENT-ID", UNPADDED, |&(_, member)| Some(&member?.client_id))
            .write(out, &rows, self.names)
    }

    fn write_members(&self, out: &mut dyn Write, group: GroupReport<'a>) -> io::Result<()> {
        let (members, verbose) = (group.member_details(), self.is_verbose);
        let instance_id =
            |&(_, details): &Detailed<'a>| details.instance_id.as_deref().unwrap_or_default();
        let has_static = members.iter().any(|member| !instance_id(member).is_empty());
        let has = |upgraded| members.iter().any(|(_, own)| own.is_upgraded == Some(upgraded));
        let is_migrating = has(false) && has(true);
        writeln!(out)?;
        Table::<Detailed<'a>>::new()
            .column("GROUP", AtLeast(15), |_| Some(group.name()))
            .column("CONSUMER-ID", AtLeast(15), |&(member, _)| Some(&member.id))
            .column_if(has_static, "GROUP-INSTANCE-ID", AtLeast(17), |row| Some(instance_id(row)))
            .column("HOST", AtLeast(15), |&(member, _)| Some(&member.host))
            .column("CLIENT-ID", AtLeast(15), |&(member, _)| Some(&member.client_id))
            .column("#PARTITIONS", Fixed(15), |(member, details)| {
                member.unreadable.is_none().then(|| size(&details.assignment))
            })
            // The tool writes the space before the verbose columns even without them.
            .column_if(!verbose, "", UNPADDED, |_| Some(""))
            .column_if(verbose, "CURRENT-EPOCH", Fixed(15), |(_, details)| details.epoch)
            .column_if(verbose, "CURRENT-ASSIGNMENT", AtLeast(20), |(_, own)| text(&own.assignment))
            .column_if(verbose, "TARGET-EPOCH", Fixed(15), |_| group.details()?.target_epoch)
            .column_if(verbose, "TARGET-ASSIGNMENT", AtLeast(20), |(_, own)| text(&own.target))
            .column_if(verbose && is_migrating, "UPGRADED", UNPADDED, |(_, own)| own.is_upgraded)
            .write(out, &members, self.names)
    }

    fn write_state(&self, out: &mut dyn Write, group: GroupReport<'a>) -> io::Result<()> {
        let mut brokers = self.report.analysis.brokers().into_iter().flatten();
        let coordinator = brokers.find(|&(id, _)| Some(id) == group.coordinator());
        let (details, verbose) = (group.details(), self.is_verbose);
        writeln!(out)?;
        Table::<()>::new()
            .column("GROUP", AtLeast(15), |()| Some(group.name()))
            .column("COORDINATOR (ID)", AtLeast(25), |()| {
                let (id, address) = coordinator?;
                Some(format!("{}:{}  ({id})", address.host, address.port))
            })
            .column("ASSIGNMENT-STRATEGY", Fixed(20), |()| {
                Some(&details?.assignor).filter(|name| !name.is_empty())
            })
            .column("STATE", Fixed(20), |()| Some(state_of(group)))
            .column_if(verbose, "GROUP-EPOCH", Fixed(15), |()| details?.epoch)
            .column_if(verbose, "TARGET-ASSIGNMENT-EPOCH", Fixed(25), |()| details?.target_epoch)
            .column("#MEMBERS", UNPADDED, |()| group.member_count())
            .write(out, &[()], self.names)
    }
}

fn size(assignment: &Assignment) -> usize {
    assignment.values().map(BTreeSet::len).sum()
}

/// `a:0,1;b:0`. The parts are sorted as text, so `a-b:0` comes before `a:0`.
fn text(assignment: &Assignment) -> Option<String> {
    let part = |(topic, numbers): (&String, &BTreeSet<i32>)| {
        format!("{topic}:{}", Vec::from_iter(numbers.iter().map(i32::to_string)).join(","))
    };
    let mut parts: Vec<_> = assignment.iter().map(part).collect();
    parts.sort_unstable();
    (!parts.is_empty()).then(|| parts.join(";"))
}
