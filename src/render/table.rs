//! Lag as a table for people.

use std::io::{self, Write};

use super::grid::{self, Cell, Column};
use super::note::Note;
use super::terminal::{DOUBT, STRONG};
use super::words::no_member;
use super::{Order, Terminal, columns};
use crate::analysis::{GroupReport, MemberReport, Summary};
use crate::model::counted;
use crate::report::Report;

/// What one row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum View {
    Group,
    Topic,
    Partition,
    Member,
}

impl View {
    pub fn default_for(report: &Report) -> Self {
        if report.analysis.named_groups().is_empty() { Self::Group } else { Self::Partition }
    }
}

const GROUP: Column = Column::text("GROUP");
const TOPIC: Column = Column::text("TOPIC");
const PARTITIONS: Column = Column::number("PARTITIONS").expendable(3);

pub(crate) fn write(
    out: &mut dyn Write,
    report: &Report,
    view: View,
    order: Order,
    terminal: Terminal,
) -> io::Result<()> {
    let (before, after): (&[Column], &[Column]) = match view {
        View::Group => {
            let (kind, state) =
                (Column::text("TYPE").expendable(4), Column::text("STATE").expendable(6));
            (&[GROUP, kind, state, Column::number("MEMBERS").expendable(5), PARTITIONS], &[])
        }
        View::Topic => (&[GROUP, TOPIC, PARTITIONS], &[]),
        View::Member => {
            let (host, id) =
                (Column::text("HOST").expendable(2), Column::text("MEMBER-ID").expendable(1));
            (&[GROUP, Column::text("CLIENT-ID"), host, id, PARTITIONS], &[])
        }
        View::Partition => (
            &[
                GROUP,
                TOPIC,
                Column::number("PARTITION"),
                Column::number("COMMITTED").expendable(4),
                Column::number("LOG-END").expendable(3),
            ],
            &[Column::text("CLIENT-ID").expendable(2), Column::text("HOST").expendable(1)],
        ),
    };
    let shown = columns::shown(&report.analysis).filter_map(|column| column.table);
    let (figures, cells): (Vec<_>, Vec<_>) = shown.unzip();
    let columns = [before, &figures, after, &[Column::remarks("NOTE")]].concat();
    let groups = order.groups(report);
    let rows = |&group| {
        let rows = Rows { cells: &cells, group, order };
        match view {
            View::Group => vec![rows.summary()],
            View::Topic => rows.by_topic(),
            View::Member => rows.by_member(),
            View::Partition => rows.by_partition(),
        }
    };
    if groups.is_empty() {
        return Ok(());
    }
    grid::write(out, terminal, &columns, || groups.iter().flat_map(rows))
}

/// The rows of one group.
struct Rows<'a> {
    cells: &'a [columns::CellOf],
    group: GroupReport<'a>,
    order: Order,
}

impl<'a> Rows<'a> {
    fn summary(&self) -> Vec<Cell> {
        let (group, whole) = (self.group, self.group.summary());
        let state = Cell::or_dash(group.state()).styled_if(group.is_rebalancing(), DOUBT);
        let (kind, members) =
            (Cell::or_dash(group.group_type()), Cell::or_dash(group.member_count()));
        self.row([kind, state, members, partition_count(&whole)], &whole, [], Note::of_group(group))
    }

    fn by_topic(&self) -> Vec<Vec<Cell>> {
        self.split(self.group.by_topic(), |topic| [topic.map_or_else(total_label, Cell::new)])
    }

    fn by_member(&self) -> Vec<Vec<Cell>> {
        let labels = |member: Option<Option<MemberReport<'_>>>| match member {
            Some(Some(member)) => [member.client_id, member.host, member.id].map(Cell::new),
            Some(None) => [no_member(self.group), "", ""].map(Cell::new),
            None => [total_label(), Cell::default(), Cell::default()],
        };
        self.split(self.group.by_member(), labels)
    }

    fn by_partition(&self) -> Vec<Vec<Cell>> {
        let group = self.group;
        let rows =
            self.order.apply(group.by_partition(), |(_, summary)| self.order.figure(summary));
        let rows = rows.into_iter().map(|(row, summary)| {
            let [committed, end] = [row.committed, row.log_end].map(Cell::or_dash);
            let about = [Cell::new(row.topic), Cell::new(row.partition), committed, end];
            let member = row.member.map_or(["", ""], |member| [member.client_id, member.host]);
            self.row(about, &summary, member.map(Cell::new), Note::of_partition(&row, &summary))
        });
        let state = group.state().zip(group.member_count());
        let state =
            state.map(|(state, members)| format!("{state}, {}", counted(members, "member")));
        let about = [total_label(), Cell::default(), Cell::default(), Cell::default()];
        let (member, note) = (["", ""].map(Cell::new), Note::of_total(group, state));
        rows.chain([self.row(about, &group.summary(), member, note)]).collect()
    }

    /// A row for each part. `labels` is given its key, or `None` for a total.
    fn split<K, const N: usize>(
        &self,
        parts: impl IntoIterator<Item = (K, Summary<'a>)>,
        labels: impl Fn(Option<K>) -> [Cell; N],
    ) -> Vec<Vec<Cell>> {
        let (group, whole) = (self.group, self.group.summary());
        let parts = self.order.apply(parts, |(_, part)| self.order.figure(part));
        let about =
            |key, part: &Summary<'_>| labels(key).into_iter().chain([partition_count(part)]);
        let mut rows = Vec::from_iter(parts.into_iter().map(|(key, part)| {
            self.row(about(Some(key), &part), &part, [], Note::of_partitions(&part))
        }));
        // Without a total, partitions that are missing or may be hidden would go unmentioned.
        if rows.is_empty() || !whole.partitions().is_exact() {
            rows.push(self.row(about(None, &whole), &whole, [], Note::of_group(group)));
        }
        rows
    }

    fn row(
        &self,
        before: impl IntoIterator<Item = Cell>,
        summary: &Summary<'_>,
        after: impl IntoIterator<Item = Cell>,
        note: Note,
    ) -> Vec<Cell> {
        let figures = self.cells.iter().map(|cell| cell(summary));
        let cells = [Cell::new(self.group.name())].into_iter().chain(before).chain(figures);
        cells.chain(after).chain([note.cell()]).collect()
    }
}

fn total_label() -> Cell {
    Cell::new("(total)").styled(STRONG)
}

fn partition_count(summary: &Summary<'_>) -> Cell {
    let count = summary.partitions();
    Cell::or_dash(count.known().map(|_| count))
}
