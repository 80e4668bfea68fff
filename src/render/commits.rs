//! A group's commits, written as they are read: a table, or a line of JSON each.

use std::io::{self, Write};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::grid::{Cell, Column, Streamed};
use super::json::{self, FindingJson};
use super::terminal::{BAD, DOUBT, FAINT, PLAIN};
use super::{Terminal, findings};
use crate::analysis::{Coverage, Timeline, TimelineEntry};
use crate::findings::Finding;
use crate::model::{OFFSETS_TOPIC, Scan, Written, counted, human_duration};

/// The table holds this many rows back, to measure its columns by.
const ROWS_AT_ONCE: usize = 1000;
const COLUMNS: [Column; 7] = [
    Column::text("TIME"),
    Column::text("TOPIC"),
    Column::number("PARTITION"),
    Column::number("OFFSET"),
    Column::number("CHANGE"),
    Column::text("NOTE"),
    Column::text("METADATA"),
];

pub(crate) struct Table {
    grid: Streamed,
    rows: Vec<[Cell; COLUMNS.len()]>,
}

impl Table {
    pub fn new(terminal: Terminal) -> Self {
        Self { grid: Streamed::new(&COLUMNS, terminal), rows: Vec::new() }
    }

    pub fn add(&mut self, out: &mut dyn Write, entry: &TimelineEntry) -> io::Result<()> {
        let record = &entry.record;
        let note = match &record.commit {
            _ if entry.written == Written::Unsettled => Cell::new("unsettled").styled(DOUBT),
            None => Cell::new("deleted").styled(DOUBT),
            Some(_) if entry.is_rewind() => Cell::new("rewound").styled(BAD),
            Some(_) => Cell::default(),
        };
        self.rows.push([
            Cell::or_dash(time(record.time)),
            Cell::new(&record.topic),
            Cell::new(record.partition),
            Cell::or_dash(entry.offset()),
            Cell::or_dash(entry.change().map(|change| format!("{change:+}"))),
            note,
            Cell::new(record.commit.as_ref().map_or("", |commit| &commit.metadata)),
        ]);
        if self.rows.len() < ROWS_AT_ONCE { Ok(()) } else { self.flush(out) }
    }

    pub fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.grid.write(out, &std::mem::take(&mut self.rows))
    }
}

/// `None` for a time that is negative or out of range.
fn time(millis: i64) -> Option<String> {
    let time = Timestamp::from_millisecond(millis).ok().filter(|_| millis >= 0)?;
    Some(format!("{time:.3}"))
}

#[derive(Serialize)]
struct Line<'a> {
    kind: &'static str,
    time: Option<String>,
    topic: &'a str,
    partition: i32,
    offset: Option<i64>,
    previous: Option<i64>,
    rewound: bool,
    metadata: Option<&'a str>,
    leader_epoch: Option<i32>,
    transactional: bool,
    position: i64,
}

pub(crate) fn write_line(out: &mut dyn Write, entry: &TimelineEntry) -> io::Result<()> {
    let (record, commit) = (&entry.record, entry.record.commit.as_ref());
    let line = Line {
        kind: match commit {
            _ if entry.written == Written::Unsettled => "unsettled",
            Some(_) => "commit",
            None => "deletion",
        },
        time: time(record.time),
        topic: &record.topic,
        partition: record.partition,
        offset: entry.offset(),
        previous: entry.previous,
        rewound: entry.is_rewind(),
        metadata: commit.map(|commit| commit.metadata.as_str()),
        leader_epoch: commit.and_then(|commit| commit.leader_epoch),
        transactional: entry.written != Written::Directly,
        position: record.position,
    };
    json::append_line(out, &line)
}

/// What follows the commits.
pub(crate) struct Summary<'a> {
    pub group: &'a str,
    pub now: Timestamp,
    /// The limits from `--since` and `-t`, in words.
    pub scope: String,
    pub timeline: &'a Timeline,
    pub scan: &'a Scan,
    pub coverage: Coverage,
    pub findings: &'a [Finding],
}

#[derive(Serialize)]
struct SummaryLine<'a> {
    kind: &'static str,
    schema: u32,
    group: &'a str,
    coverage: &'static str,
    offsets_partition: Option<i32>,
    commits: Option<u64>,
    deletions: Option<u64>,
    rewinds: Option<u64>,
    unsettled: Option<u64>,
    last_commit: Option<String>,
    last_unsettled: Option<String>,
    findings: Vec<FindingJson<'a>>,
}

impl Summary<'_> {
    pub fn write_line(&self, out: &mut dyn Write) -> io::Result<()> {
        let (timeline, coverage) = (self.timeline, self.coverage);
        let known = |count| (coverage != Coverage::None).then_some(count);
        let last = |at: Option<i64>| at.filter(|_| coverage == Coverage::Complete).and_then(time);
        let line = SummaryLine {
            kind: "summary",
            schema: json::SCHEMA,
            group: self.group,
            coverage: coverage.as_str(),
            offsets_partition: self.scan.partition,
            commits: known(timeline.commits),
            deletions: known(timeline.deletions),
            rewinds: known(timeline.rewinds),
            unsettled: known(timeline.unsettled),
            last_commit: last(timeline.last_commit),
            last_unsettled: last(timeline.last_unsettled),
            findings: self.findings.iter().map(FindingJson::of).collect(),
        };
        json::append_line(out, &line)
    }

    pub fn write_text(&self, out: &mut dyn Write, terminal: Terminal) -> io::Result<()> {
        if !self.timeline.is_empty() {
            writeln!(out)?;
        }
        for sentence in self.sentences() {
            terminal.paragraph(out, "", PLAIN, &sentence)?;
        }
        if let Some(number) = self.scan.partition.filter(|_| !self.timeline.is_empty()) {
            let source = format!(
                "Read from {OFFSETS_TOPIC}-{number}, where compaction drops older commits."
            );
            terminal.paragraph(out, "", FAINT, &source)?;
        }
        findings::write_each(out, self.findings.iter(), terminal)
    }

    fn sentences(&self) -> Vec<String> {
        let Self { group, scope, timeline, .. } = self;
        // Behind a hanging transaction, a group can commit for days and have none of it settled.
        let may_be_later = timeline.last_unsettled > timeline.last_commit;
        let last = match (self.coverage, timeline.last_commit) {
            (Coverage::None, _) => return Vec::new(),
            (Coverage::Complete, Some(at)) if may_be_later => {
                format!("Group {group} made its last settled commit{scope} {}.", self.moment(at))
            }
            (Coverage::Complete, None) if may_be_later => {
                format!("Group {group} has no settled commit{scope}.")
            }
            (Coverage::Complete, Some(at)) => {
                format!("Group {group} last committed{scope} {}.", self.moment(at))
            }
            (Coverage::Complete, None) => format!("Group {group} has no commit{scope}."),
            _ => "The history is incomplete, so the last commit is not known.".into(),
        };
        let counts = (!timeline.is_empty()).then(|| {
            let Timeline { commits, deletions, rewinds, .. } = timeline;
            let (commits, deletions) = (counted(commits, "commit"), counted(deletions, "deletion"));
            format!("{commits}, {deletions} and {} are shown.", counted(rewinds, "rewind"))
        });
        let rewind = timeline.last_rewind.as_ref().and_then(|entry| {
            let (record, from, to) = (&entry.record, entry.previous?, entry.offset()?);
            let (topic, number, moment) =
                (&record.topic, record.partition, self.moment(record.time));
            Some(format!("The last rewind took {topic}-{number} from {from} to {to} {moment}."))
        });
        let unsettled = timeline.last_unsettled.map(|at| {
            format!(
                "Not counted: {} at or behind an open transaction, which may yet be aborted. The latest was {}.",
                counted(timeline.unsettled, "commit"), self.moment(at)
            )
        });
        [Some(last), counts, rewind, unsettled].into_iter().flatten().collect()
    }

    fn moment(&self, millis: i64) -> String {
        let Some(time) = time(millis) else { return "at an impossible time".into() };
        match u64::try_from(self.now.as_millisecond().saturating_sub(millis)) {
            Ok(ago) => format!("at {time}, {} ago", human_duration(Duration::from_millis(ago))),
            Err(_) => format!("at {time}"),
        }
    }
}
