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
    /// The form of the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// What a row of the table stands for [default: group, or partition with -g]
    #[arg(long, value_enum)]
    by: Option<By>,
    /// The order of groups and their rows
    #[arg(long, value_enum, default_value_t)]
    sort: Sort,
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
enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    Group,
    Topic,
    Partition,
    Member,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Sort {
    #[default]
    Name,
    Lag,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let connect = &arguments.source.connect;
    let (report, saved) = arguments.source.report(connect.options(), |query, _| query);
    let order = match arguments.sort {
        Sort::Name => Order::Name,
        Sort::Lag => Order::Lag,
    };
    let view = match arguments.by {
        Some(By::Topic) => View::Topic,
        Some(By::Member) => View::Member,
        Some(By::Partition) => View::Partition,
        None if !report.analysis.named_groups().is_empty() => View::Partition,
        Some(By::Group) | None => View::Group,
    };
    let written = output::results(|out, terminal| match arguments.format {
        Format::Json => render::json::write(out, &report, order, &Default::default()),
        _ if report.analysis.has_bad_settings() => Ok(()),
        Format::Csv => render::csv::write(out, &report, order),
        Format::Table => render::table::write(out, &report, view, order, terminal),
    });
    output::remarks(|out, terminal| {
        if arguments.format != Format::Table && arguments.by.is_some_and(|by| by != By::Partition) {
            writeln!(
                out,
                "warning: --by shapes only the table; CSV and JSON always hold every partition"
            )?;
        }
        if arguments.format == Format::Json {
            return Ok(());
        }
        if report.groups().len() == 0 && report.coverage() == Coverage::Complete {
            let is_filtered = connect.selects_groups() || connect.topic_count() > 0;
            writeln!(
                out,
                "{}",
                if is_filtered { "No group matches." } else { "The cluster has no groups." }
            )?;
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
