//! `lagprobe lag`.

use clap::ValueEnum;

use super::{Exit, output, source};
use crate::analysis::Coverage;
use crate::render::table::View;
use crate::render::{self, Order};
use crate::report::Report;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: LagFormat,
    /// What each row of the table shows [default: group, or partition with -g]
    #[arg(long, value_enum)]
    by: Option<View>,
    /// The order of groups and their rows
    #[arg(long, value_enum, default_value_t)]
    sort: Order,
    #[command(flatten)]
    source: source::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe lag -b kafka-1:9092 --sort lag
  lagprobe lag -F client.properties -g billing --age --window 30s
  lagprobe lag -F client.properties -g billing --read-batches
  lagprobe lag -F client.properties --group-regex 'orders-.*' --format json

Exit status: 0 everything visible was read, 1 no lag could be read, 2 bad usage or settings, 3 part is missing.";

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum LagFormat {
    #[default]
    Table,
    Json,
    Csv,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let connect = &arguments.source.connect;
    let (report, saved) = arguments.source.report(connect.options(), |query, _| query);
    let (view, order) = (arguments.by.unwrap_or(View::default_for(&report)), arguments.sort);
    let written = output::results(|out, terminal| match arguments.format {
        LagFormat::Json => render::json::write(out, &report, order, &Default::default()),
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
            let is_filtered = connect.selects_groups() || !connect.topic.is_empty();
            let why = if is_filtered { "No group matches." } else { "The cluster has no groups." };
            writeln!(out, "{why}")?;
        }
        render::findings::write_beside_lag(out, &report, terminal)
    });
    report.silenced_shortfall().into_iter().for_each(output::error);
    if written && saved { exit_status(&report) } else { Exit::Failure }
}

pub(super) fn exit_status(report: &Report) -> Exit {
    match report.coverage() {
        _ if report.analysis.has_bad_settings() => Exit::Usage,
        coverage => Exit::of_coverage(coverage),
    }
}
