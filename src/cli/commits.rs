//! `lagprobe commits`.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use clap::ArgAction;
use jiff::Timestamp;

use super::offsets::Reading;
use super::output::{self, StreamFormat};
use super::progress::Progress;
use super::values::positive_duration;
use super::{Exit, bad_settings, connect};
use crate::analysis::{Coverage, Timeline};
use crate::collect::{Collector, CommitSink, Runtime};
use crate::diagnose::{empty_scan_findings, scan_findings};
use crate::findings::Finding;
use crate::model::{CommitRecord, OFFSETS_TOPIC, Query, Scan, Written, human_duration, named};
use crate::render::commits::{Summary, Table, write_line};
use crate::report::{analyse, hidden_cause};
use crate::settings::Settings;

/// A scan that ends within this time shows no progress bar.
const QUICK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(
    after_help = AFTER_HELP,
    mut_arg("group", |flag| flag.required(true).action(ArgAction::Set).help("The group whose commits to show")),
    mut_arg("group_regex", |flag| flag.hide(true).conflicts_with("group")),
    mut_arg("exclude_group", |flag| flag.hide(true).conflicts_with("group")),
    mut_arg("all_groups", |flag| flag.hide(true)),
    mut_arg("offsets", |flag| flag.hide(true).conflicts_with("group")),
    mut_arg("topic", |flag| flag.help("Show only the commits on this topic; repeatable")),
    mut_arg("timeout", |flag| flag.help("The deadline for each request, such as 500ms or 2m [default: 10s]")),
)]
pub(super) struct Arguments {
    /// Read and show only the commits of this last period [default: all that Kafka still holds]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    since: Option<Duration>,
    /// The output format. JSON has one line for each commit, and then a summary line
    #[arg(long, value_enum, default_value_t)]
    format: StreamFormat,
    #[command(flatten)]
    connect: connect::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe commits -b kafka-1:9092 -g billing --since 1h
  lagprobe commits -F client.properties -g billing -t orders | grep rewound
  lagprobe commits -F client.properties -g billing --format json | tail -n 1

It needs the Read permission on the topic __consumer_offsets.
Exit status: 0 everything was read, 1 nothing was read or there is no such group, 2 bad usage or settings, 3 part is missing.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    let connect = &arguments.connect;
    let query = match connect.query(None, Reading::Once) {
        Ok(query) => query,
        Err(error) => {
            output::error(error);
            return Exit::Usage;
        }
    };
    let group = query.groups.first().map_or("", String::as_str);
    let mut exit = Exit::Success;
    let written = output::results(|out, terminal| {
        let table = (arguments.format == StreamFormat::Table).then(|| Table::new(terminal));
        let mut printer = Printer::new(out, table, &query);
        let settings = connect.connection.settings(None);
        let is_bad_usage = settings.is_err();
        let (scan, findings) = match settings {
            Ok(settings) => read(arguments, settings, group, &mut printer),
            Err(error) => (Scan::default(), bad_settings(error).findings().to_vec()),
        };
        let (timeline, options) = (printer.finish()?, connect.options());
        // Ignoring a finding does not make a result complete.
        let coverage = timeline.coverage(&scan, &findings);
        let (silenced, findings): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| options.ignored.contains(&finding.code));
        let (scope, now) = (scope(arguments.since, &query), Timestamp::now());
        let (timeline, scan, findings) = (&timeline, &scan, &findings);
        let summary = Summary { group, now, scope, timeline, scan, coverage, findings };
        exit = if is_bad_usage { Exit::Usage } else { Exit::of_coverage(coverage) };
        match arguments.format {
            StreamFormat::Json => summary.write_line(out)?,
            StreamFormat::Table => {
                output::remarks(|out, terminal| summary.write_text(out, terminal))
            }
        }
        if coverage != Coverage::Complete
            && let Some(cause) = hidden_cause(&options, findings, &silenced)
        {
            output::error(format_args!("the commits could not all be read: {cause}"));
        }
        Ok(())
    });
    if written { exit } else { Exit::Failure }
}

/// The findings include those that are ignored.
fn read(
    arguments: &Arguments,
    settings: Settings,
    group: &str,
    printer: &mut Printer<'_>,
) -> (Scan, Vec<Finding>) {
    let since = arguments.since.map(|since| {
        let millis = i64::try_from(since.as_millis()).unwrap_or(i64::MAX);
        Timestamp::now().as_millisecond().saturating_sub(millis)
    });
    let (runtime, mut collector) = (Runtime::new(), Collector::new(settings));
    let (snapshot, scan) = runtime.history(&mut collector, group, since, printer);
    let mut findings = scan_findings(&analyse(snapshot).analysis, &scan);
    if scan.is_whole() && printer.timeline.is_empty() {
        // An empty history may be a misspelt name, which only the coordinator can tell.
        let mut query = Query::default().group(group);
        query.accepted.hidden_topics = true;
        let is_filtered = since.is_some() || !printer.query.selects_every_topic();
        let report = analyse(runtime.round(&mut collector, &query));
        findings.extend(empty_scan_findings(&report.analysis, &scan, is_filtered));
    }
    (scan, findings)
}

/// ` on topic orders within the last 1h`, or nothing.
fn scope(since: Option<Duration>, query: &Query) -> String {
    let topics =
        (!query.topics.is_empty()).then(|| format!(" on {}", named("topic", &query.topics)));
    let time = since.map(|since| format!(" within the last {}", human_duration(since)));
    topics.into_iter().chain(time).collect()
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    /// `None` for JSON.
    table: Option<Table>,
    query: &'a Query,
    timeline: Timeline,
    /// The first failure to write, which ends the scan.
    written: io::Result<()>,
    progress: Progress,
    started: Instant,
}

impl<'a> Printer<'a> {
    fn new(out: &'a mut dyn Write, table: Option<Table>, query: &'a Query) -> Self {
        let (timeline, progress) = (Timeline::default(), Progress::default());
        Self { out, table, query, timeline, written: Ok(()), progress, started: Instant::now() }
    }

    fn flush(&mut self) {
        if self.written.is_ok() {
            let rows = self.table.as_mut().map_or(Ok(()), |table| table.flush(self.out));
            self.written = rows.and_then(|()| self.out.flush());
        }
    }

    fn finish(mut self) -> io::Result<Timeline> {
        self.flush();
        self.written.map(|()| self.timeline)
    }
}

impl CommitSink for Printer<'_> {
    fn record(&mut self, record: CommitRecord, written: Written) {
        if self.written.is_ok() && self.query.selects_topic(&record.topic) {
            self.progress.clear();
            let entry = self.timeline.add(record, written);
            self.written = match &mut self.table {
                Some(table) => table.add(self.out, &entry),
                None => write_line(self.out, &entry),
            };
        }
    }

    fn turn_page(&mut self, scan: &Scan) -> ControlFlow<()> {
        self.flush();
        if let Some(number) = scan.partition.filter(|_| self.started.elapsed() > QUICK) {
            let percent = scan.percent();
            self.progress.show(percent, format!("{percent}% of {OFFSETS_TOPIC}-{number} read"));
        }
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
