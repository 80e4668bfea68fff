//! `lagprobe watch`.

use std::io::{self, IsTerminal, Write, stderr, stdin, stdout};
use std::num::NonZeroU64;
use std::time::Duration;

use clap::ValueEnum;

use super::{Exit, lag, monitor, output};
use crate::analysis::Coverage;
use crate::config::SettingsError;
use crate::model::counted;
use crate::monitor::{Monitor, Plan, next};
use crate::render::table::View;
use crate::render::{self, Order, Terminal};
use crate::report::Report;
use crate::watch;

const INTERVAL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Print each round in this form, even on a terminal. JSON takes a line a round [default off a terminal: table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Print this many rounds, and exit as `lag` would on the last
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    #[command(flatten)]
    monitor: monitor::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe watch -F client.properties
  lagprobe watch -F client.properties -g billing --format json >> billing.jsonl

On a terminal it takes the whole screen: press ? for the keys, and q to quit.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
}

pub(super) fn run(arguments: &Arguments) -> Exit {
    let is_interactive = arguments.format.is_none()
        && arguments.count.is_none()
        && stdin().is_terminal()
        && stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let plan = match plan(arguments, is_interactive) {
        Ok(plan) => plan,
        Err(error) => {
            if arguments.format == Some(Format::Json) {
                let report =
                    Report::of_bad_settings(error, Default::default(), jiff::Timestamp::now());
                output::results(|out, terminal| write(out, &report, arguments.format, terminal));
            } else {
                output::error(error);
            }
            return Exit::Usage;
        }
    };
    let interval = plan.interval;
    let outcome = Monitor::start(plan, Default::default()).and_then(|monitor| {
        if is_interactive {
            watch::run(&monitor, interval, output::describe(&stdout()).colour)
                .map(|()| Exit::Success)
        } else {
            tokio::runtime::Builder::new_current_thread()
                .build()?
                .block_on(print(&monitor, arguments))
        }
    });
    outcome.unwrap_or_else(|error| {
        output::error(format_args!("watch cannot go on: {error}"));
        Exit::Failure
    })
}

fn plan(arguments: &Arguments, is_interactive: bool) -> Result<Plan, SettingsError> {
    let plan = arguments.monitor.plan(INTERVAL, Default::default())?;
    if plan.settings.trace && is_interactive && stderr().is_terminal() {
        let fix = "Send it to a file, with 2>trace.log";
        return Err(SettingsError::invalid("--trace", "it would write over the screen", fix));
    }
    Ok(plan)
}

async fn print(monitor: &Monitor, arguments: &Arguments) -> io::Result<Exit> {
    let (mut rounds, mut printed) = (monitor.rounds(), 0);
    loop {
        let (round, mut is_read) = (next(&mut rounds).await?, false);
        let is_written = output::results(|out, terminal| {
            if printed > 0 && arguments.format != Some(Format::Json) {
                writeln!(out)?;
            }
            write(out, &round.report, arguments.format, terminal)?;
            out.flush().map(|()| is_read = true)
        });
        if !is_read {
            return Ok(Exit::of(is_written));
        }
        if arguments.format != Some(Format::Json) {
            output::remarks(|out, terminal| {
                render::findings::write_beside_lag(out, &round.report, terminal)
            });
        }
        round.report.silenced_shortfall().into_iter().for_each(output::error);
        printed += 1;
        if arguments.count.is_some_and(|count| printed == count.get()) {
            return Ok(lag::exit_status(&round.report));
        }
    }
}

fn write(
    out: &mut dyn Write,
    report: &Report,
    format: Option<Format>,
    terminal: Terminal,
) -> io::Result<()> {
    if format == Some(Format::Json) {
        return render::json::write(out, report, Order::Name, &Default::default());
    }
    let (taken_at, groups) = (report.analysis.taken_at(), counted(report.groups().len(), "group"));
    match report.coverage() {
        Coverage::None => writeln!(out, "{taken_at:.0}  no lag could be read")?,
        coverage => writeln!(out, "{taken_at:.0}  {groups}, coverage {}", coverage.as_str())?,
    }
    let view =
        if report.analysis.named_groups().is_empty() { View::Group } else { View::Partition };
    render::table::write(out, report, view, Order::Name, terminal)
}
