//! Lag as a table for people.

use std::io::{self, Write};

use super::grid::{self, Cell, Column};
use super::note::Note;
use super::order::lag_to_sort_by;
use super::portion::{self, Portion, nobody, seconds};
use super::terminal::{BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use super::{Order, Terminal};
use crate::analysis::{Coverage, GroupReport, Health, MemberReport, Report, Total};
use crate::model::{counted, per_second};

/// What one row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Group,
    Topic,
    Partition,
    Member,
}

const GROUP: Column = Column::text("GROUP");
const TOPIC: Column = Column::text("TOPIC");
const PARTITIONS: Column = Column::number("PARTITIONS").expendable(3);

/// The columns that every view has. Those of time are empty, and so left out, unless they were asked for.
const FIGURES: [Column; 6] = [
    Column::number("LAG"),
    Column::number("AGE"),
    Column::number("PRODUCED").expendable(7),
    Column::number("CONSUMED").expendable(7),
    Column::number("ETA").expendable(8),
    Column::text("HEALTH"),
];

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
    let columns = [before, &FIGURES, after, &[Column::remarks("NOTE")]].concat();
    let groups = order.groups(report);
    let rows = |&group| {
        let rows = Rows { report, group, order };
        match view {
            View::Group => vec![rows.summary()],
            View::Topic => rows.by_topic(),
            View::Member => rows.by_member(),
            View::Partition => rows.by_partition(),
        }
    };
    if groups.is_empty() {
        Ok(())
    } else {
        grid::write(out, terminal, &columns, || groups.iter().flat_map(rows))
    }
}

/// The rows of one group.
struct Rows<'a> {
    report: &'a Report,
    group: GroupReport<'a>,
    order: Order,
}

impl<'a> Rows<'a> {
    fn summary(&self) -> Vec<Cell> {
        let group = self.group;
        let state = Cell::or_dash(group.state()).styled_if(group.group.is_rebalancing(), DOUBT);
        let about = [
            Cell::or_dash(group.group_type()),
            state,
            Cell::or_dash(group.member_count()),
            partition_count(group.total),
        ];
        self.row(about, self.group_figures(), [], Note::of_group(group))
    }

    fn by_topic(&self) -> Vec<Vec<Cell>> {
        let rows = Vec::from_iter(self.group.partitions());
        let topics = rows.chunk_by(|a, b| a.topic == b.topic).filter_map(|rows| {
            Some((rows.first()?.topic, Portion::of(self.report, self.group, rows.to_vec())))
        });
        self.split(topics, |topic| [topic.map_or_else(total_label, Cell::new)])
    }

    fn by_member(&self) -> Vec<Vec<Cell>> {
        let labels = |member: Option<Option<MemberReport<'_>>>| match member {
            Some(Some(member)) => [member.client_id, member.host, member.id].map(Cell::new),
            Some(None) => [nobody(self.group), "", ""].map(Cell::new),
            None => [total_label(), Cell::default(), Cell::default()],
        };
        self.split(portion::by_member(self.report, self.group), labels)
    }

    fn by_partition(&self) -> Vec<Vec<Cell>> {
        let group = self.group;
        let rows = self.order.partitions(group).map(|row| {
            let note = Note::of_partition(&row);
            let lag = row.lag.map_or_else(|| Cell::new("unknown").styled(note.style()), Cell::new);
            let about = [
                Cell::new(row.topic),
                Cell::new(row.partition),
                Cell::or_dash(row.committed),
                Cell::or_dash(row.log_end),
            ];
            let member = row
                .member
                .map_or(["", ""], |member| [member.client_id, member.host])
                .map(Cell::new);
            let portion = Portion::of(self.report, group, vec![row]);
            self.row(about, self.figures(lag, &portion), member, note)
        });
        let state = group
            .state()
            .zip(group.member_count())
            .map(|(state, members)| format!("{state}, {}", counted(members, "member")));
        let about = [total_label(), Cell::default(), Cell::default(), Cell::default()];
        rows.chain([self.row(
            about,
            self.group_figures(),
            [Cell::default(), Cell::default()],
            Note::of_total(group, state),
        )])
        .collect()
    }

    /// A row for each portion. `labels` is given its key, or `None` for a total.
    fn split<K, const N: usize>(
        &self,
        portions: impl IntoIterator<Item = (K, Portion<'a>)>,
        labels: impl Fn(Option<K>) -> [Cell; N],
    ) -> Vec<Vec<Cell>> {
        let group = self.group;
        let portions = self.order.apply(portions, |(_, portion)| lag_to_sort_by(portion.total));
        let about = |key, total| labels(key).into_iter().chain([partition_count(total)]);
        let mut rows = Vec::from_iter(portions.into_iter().map(|(key, portion)| {
            let figures = self.figures(lag_cell(portion.total), &portion);
            let note = Note::of_partitions(portion.rows.as_deref().unwrap_or_default());
            self.row(about(Some(key), portion.total), figures, [], note)
        }));
        // Without a total, partitions that are missing or may be hidden would go unmentioned.
        if rows.is_empty()
            || group.unknown_partitions().is_none()
            || group.coverage() == Coverage::Unverified
        {
            rows.push(self.row(
                about(None, group.total),
                self.group_figures(),
                [],
                Note::of_group(group),
            ));
        }
        rows
    }

    fn row(
        &self,
        before: impl IntoIterator<Item = Cell>,
        figures: [Cell; 6],
        after: impl IntoIterator<Item = Cell>,
        note: Note,
    ) -> Vec<Cell> {
        [Cell::new(self.group.name())]
            .into_iter()
            .chain(before)
            .chain(figures)
            .chain(after)
            .chain([note.cell()])
            .collect()
    }

    fn figures(&self, lag: Cell, portion: &Portion<'_>) -> [Cell; 6] {
        let [produced, consumed] = portion.flow().map_or_else(Default::default, |flow| {
            [flow.produce_rate, flow.consume_rate].map(rate_cell)
        });
        let health = portion.health().map(health_cell).unwrap_or_default();
        [lag, self.age_cell(portion), produced, consumed, Cell::default(), health]
    }

    fn group_figures(&self) -> [Cell; 6] {
        let group = self.group;
        let motion = self.report.motion(group).filter(|_| group.other_protocol().is_none());
        let [produced, consumed, eta, health] = motion.map_or_else(Default::default, |motion| {
            [
                rate_cell(motion.produce_rate),
                rate_cell(motion.consume_rate),
                motion.eta.map(seconds).map(Cell::new).unwrap_or_default(),
                health_cell(motion.health),
            ]
        });
        let age = self.age_cell(&Portion::whole(self.report, group));
        [lag_cell(group.total), age, produced, consumed, eta, health]
    }

    fn age_cell(&self, portion: &Portion<'_>) -> Cell {
        if !self.report.shows_ages() {
            return Cell::default();
        }
        let age = portion.age();
        Cell::or_dash(age).styled_if(age.is_some_and(|age| age.value.is_none()), DOUBT)
    }
}

fn rate_cell(rate: Option<f64>) -> Cell {
    Cell::or_dash(rate.map(per_second))
}

fn total_label() -> Cell {
    Cell::new("(total)").styled(STRONG)
}

fn partition_count(total: Total) -> Cell {
    match (total.partitions, total.unknown) {
        (0, None) => Cell::or_dash(None::<usize>),
        (count, None) => Cell::new(format!(">={count}")),
        (count, Some(_)) => Cell::new(count),
    }
}

fn lag_cell(total: Total) -> Cell {
    match total.coverage {
        Coverage::Complete if total.partitions == 0 => Cell::or_dash(None::<u64>),
        Coverage::Partial | Coverage::None => Cell::new(total).styled(BAD),
        _ if total.is_lower_bound() => Cell::new(total).styled(DOUBT),
        _ => Cell::new(total).styled_if(total.lag != Some(0), STRONG),
    }
}

fn health_cell(health: Health) -> Cell {
    Cell::new(health.as_str()).styled(match health {
        Health::Ok => GOOD,
        Health::CatchingUp => PLAIN,
        Health::Unknown => FAINT,
        Health::FallingBehind | Health::Rebalancing | Health::Rewound => DOUBT,
        Health::Stalled | Health::Stopped => BAD,
    })
}
