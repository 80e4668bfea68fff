//! `lagprobe lag`.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::{Exit, metrics, output, source};
use crate::analysis::{Coverage, Options};
use crate::render::prometheus::{ClusterScrape, ExporterStatus, GroupFigures, LastRound, Scrape};
use crate::render::table::View;
use crate::render::{self, Order};
use crate::report::Report;

const NO_READER: &str = "No group matches. A job that keeps its offsets elsewhere, as Spark does, needs --offsets NAME=PATH.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: LagFormat,
    /// What each row of the table shows [default: group, or partition with -g]
    #[arg(long, value_enum)]
    by: Option<View>,
    /// The order of groups and their rows. `age` implies --age
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
    #[command(flatten)]
    source: source::Arguments,
    #[command(flatten)]
    metrics: metrics::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe lag -b kafka-1:9092 --sort lag
  lagprobe lag -F client.properties -g billing --age --window 30s
  lagprobe lag billing -F client.properties --read-batches
  lagprobe lag -F client.properties --offsets clicks=/data/checkpoints/clicks
  lagprobe lag -F client.properties --group-regex 'orders-.*' --format json

Exit status: 0 everything visible was read, 1 no lag could be read, 2 bad usage or settings, 3 part is missing.";

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum LagFormat {
    #[default]
    Table,
    Json,
    Csv,
    Prometheus,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let connect = &arguments.source.connect;
    let is_prometheus = arguments.format == LagFormat::Prometheus;
    if arguments.metrics.is_any_given() && !is_prometheus {
        output::error("the flags for metrics need --format prometheus");
        return Exit::Usage;
    }
    let (options, started) =
        (Options { gives_state: is_prometheus, ..connect.options() }, Instant::now());
    let wants_ages = arguments.sort == Order::Age || is_prometheus && arguments.source.is_live();
    let (report, saved) =
        arguments.source.report(options, wants_ages, |query, _| arguments.metrics.apply(query));
    let (view, order) = (arguments.by.unwrap_or(View::default_for(&report)), arguments.sort);
    let written = output::results(|out, terminal| match arguments.format {
        LagFormat::Json => render::json::write(out, &report, order, &Default::default()),
        LagFormat::Prometheus => write_metrics(out, report.clone(), started.elapsed(), arguments),
        _ if report.analysis.has_bad_settings() => Ok(()),
        LagFormat::Csv => render::csv::write(out, &report, order),
        LagFormat::Table => render::table::write(out, &report, view, order, terminal),
    });
    output::remarks(|out, terminal| {
        let is_grouped = arguments.by.is_some_and(|by| by != View::Partition);
        if arguments.format != LagFormat::Table && is_grouped {
            let warning = "--by affects only the table; CSV and JSON always list every partition";
            writeln!(out, "warning: {warning}")?;
        }
        if arguments.format == LagFormat::Json {
            return Ok(());
        }
        if report.groups().len() == 0 && report.coverage() == Coverage::Complete {
            let why = match (connect.selects_topics(), connect.selects_groups()) {
                (true, _) => NO_READER,
                (_, true) => {
                    "No group matches. A pattern is a regular expression for the whole name."
                }
                _ => "The cluster has no groups.",
            };
            writeln!(out, "{why}")?;
        }
        render::findings::write_beside_lag(out, &report, terminal)
    });
    report.silenced_shortfall().into_iter().for_each(output::error);
    if written && saved { exit_status(&report) } else { Exit::Failure }
}

/// As `serve` would after its first round.
fn write_metrics(
    out: &mut dyn Write,
    report: Report,
    took: Duration,
    arguments: &Arguments,
) -> io::Result<()> {
    let (succeeded, finished_at) =
        (report.coverage() != Coverage::None, report.analysis.taken_at());
    let finished_at = finished_at.checked_add(took).unwrap_or(finished_at);
    let status = ExporterStatus {
        is_ready: succeeded,
        last_round: Some(LastRound { number: 1, finished_at, took, succeeded }),
        last_success: succeeded.then_some(finished_at),
        ..ExporterStatus::default()
    };
    let (analysis, figures) = (&report.analysis, GroupFigures::all(&report));
    let cluster = ClusterScrape {
        label: arguments.source.connect.connection.choice.cluster.first().cloned(),
        title: arguments
            .metrics
            .cluster_name
            .as_deref()
            .or(analysis.cluster_name())
            .map(Into::into),
        status,
        expected_groups: analysis.named_groups().clone(),
        policy: Arc::new(analysis.options.policy.clone()),
        data: Some(Arc::new((report, figures))),
    };
    Scrape { clusters: vec![cluster], selection: arguments.metrics.selection() }.write(out)
}

pub(super) fn exit_status(report: &Report) -> Exit {
    match report.coverage() {
        _ if report.analysis.has_bad_settings() => Exit::Usage,
        coverage => Exit::of_coverage(coverage),
    }
}
