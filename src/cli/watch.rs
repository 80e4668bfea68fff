//! `lagprobe watch`.

use std::io::{self, IsTerminal, Write, stderr, stdin, stdout};
use std::num::NonZeroU64;
use std::time::Duration;

use super::output::{self, StreamFormat};
use super::{Exit, bad_settings, lag, monitor};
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
    /// Print each round in this format, even on a terminal. JSON has one line per round [default without a terminal: table]
    #[arg(long, value_enum)]
    format: Option<StreamFormat>,
    /// Print this many rounds, and exit with the status that `lag` would give for the last
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    #[command(flatten)]
    monitor: monitor::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe watch -F client.properties
  lagprobe watch -F client.properties -g billing --format json >> billing.jsonl

On a terminal it uses the whole screen: press ? for the keys, and q to quit.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    let is_interactive = arguments.format.is_none()
        && arguments.count.is_none()
        && stdin().is_terminal()
        && stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let is_json = arguments.format == Some(StreamFormat::Json);
    let plan = match plan(arguments, is_interactive) {
        Ok(plan) => plan,
        Err(error) => {
            if is_json {
                output::results(|out, terminal| write(out, &bad_settings(error), true, terminal));
            } else {
                output::error(error);
            }
            return Exit::Usage;
        }
    };
    let interval = plan.interval;
    let outcome = Monitor::start(plan, Default::default()).and_then(|monitor| {
        if is_interactive {
            let colour = output::describe(&stdout()).colour;
            return watch::run(&monitor, interval, colour).map(|()| Exit::Success);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        runtime.block_on(print(&monitor, arguments.count, is_json))
    });
    outcome.unwrap_or_else(|error| {
        output::error(format_args!("watch cannot continue: {error}"));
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

async fn print(monitor: &Monitor, count: Option<NonZeroU64>, is_json: bool) -> io::Result<Exit> {
    let (mut rounds, mut printed) = (monitor.rounds(), 0);
    loop {
        let (round, mut is_read) = (next(&mut rounds).await?, false);
        let is_written = output::results(|out, terminal| {
            if printed > 0 && !is_json {
                writeln!(out)?;
            }
            write(out, &round.report, is_json, terminal)?;
            out.flush().map(|()| is_read = true)
        });
        if !is_read {
            return Ok(Exit::of(is_written));
        }
        if !is_json {
            output::remarks(|out, terminal| {
                render::findings::write_beside_lag(out, &round.report, terminal)
            });
        }
        round.report.silenced_shortfall().into_iter().for_each(output::error);
        printed += 1;
        if count.is_some_and(|count| printed == count.get()) {
            return Ok(lag::exit_status(&round.report));
        }
    }
}

fn write(
    out: &mut dyn Write,
    report: &Report,
    is_json: bool,
    terminal: Terminal,
) -> io::Result<()> {
    if is_json {
        return render::json::write(out, report, Order::Name, &Default::default());
    }
    let (taken_at, groups) = (report.analysis.taken_at(), counted(report.groups().len(), "group"));
    match report.coverage() {
        Coverage::None => writeln!(out, "{taken_at:.0}  no lag could be read")?,
        coverage => writeln!(out, "{taken_at:.0}  {groups}, coverage {}", coverage.as_str())?,
    }
    render::table::write(out, report, View::default_for(report), Order::Name, terminal)
}
