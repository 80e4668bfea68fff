//! `lagprobe watch`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write, stderr, stdin, stdout};
use std::num::NonZeroU64;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::output::{self, StreamFormat};
use super::rules::Webhooks;
use super::{Exit, bad_settings, lag, monitor};
use crate::analysis::Coverage;
use crate::config::SettingsError;
use crate::findings::sole;
use crate::model::counted;
use crate::monitor::{Monitor, Plan};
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
    /// Print this many rounds of each cluster, and exit with the status that `lag` would give for the last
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
    let plans = match plans(arguments, is_interactive) {
        Ok(plans) => plans,
        Err(error) => {
            if is_json {
                output::results(|out, terminal| write(out, &bad_settings(error), true, terminal));
            } else {
                output::error(error);
            }
            return Exit::Usage;
        }
    };
    let interval = plans.first().map_or(INTERVAL, |plan| plan.interval);
    let start = |plan: Plan| {
        let name = plan.cluster_name().filter(|_| arguments.monitor.names_clusters());
        Ok((name, Monitor::start(plan, Default::default())?))
    };
    let outcome =
        plans.into_iter().map(start).collect::<io::Result<Vec<_>>>().and_then(|monitors| {
            if is_interactive {
                let colour = output::describe(&stdout()).colour;
                return watch::run(&monitors, interval, colour).map(|()| Exit::Success);
            }
            let runtime = tokio::runtime::Builder::new_current_thread().build()?;
            runtime.block_on(print(&monitors, arguments.count, is_json))
        });
    outcome.unwrap_or_else(|error| {
        output::error(format_args!("watch cannot continue: {error}"));
        Exit::Failure
    })
}

fn plans(arguments: &Arguments, is_interactive: bool) -> Result<Vec<Plan>, SettingsError> {
    let (monitor, clusters) = (&arguments.monitor, arguments.monitor.clusters()?);
    let policy = monitor.policy_reader(Default::default(), &clusters, Webhooks::Unused)()?;
    if clusters.iter().any(|it| it.trace) && is_interactive && stderr().is_terminal() {
        let fix = "Send it to a file, with 2>trace.log";
        return Err(SettingsError::invalid("--trace", "it would write over the screen", fix));
    }
    clusters.into_iter().map(|settings| monitor.plan(settings, &policy, INTERVAL)).collect()
}

/// Each cluster's rounds are printed as they end, so a slow one holds up no other.
async fn print(
    monitors: &[(Option<String>, Monitor)],
    count: Option<NonZeroU64>,
    is_json: bool,
) -> io::Result<Exit> {
    let count = count.map_or(usize::MAX, |it| it.get().try_into().unwrap_or(usize::MAX));
    let mut rounds =
        stream::select_all(monitors.iter().enumerate().map(|(index, (name, monitor))| {
            monitor.stream().take(count).map(move |round| (index, name.as_deref(), round))
        }));
    let mut statuses = BTreeMap::new();
    while let Some((index, name, round)) = rounds.next().await {
        let (round, mut is_read) = (round?, false);
        let is_written = output::results(|out, terminal| {
            if !statuses.is_empty() && !is_json {
                writeln!(out)?;
            }
            if let Some(name) = name.filter(|_| !is_json) {
                write!(out, "{name}  ")?;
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
        statuses.insert(index, lag::exit_status(&round.report));
    }
    // Where the clusters differ, part is missing.
    Ok(sole(statuses.into_values()).unwrap_or(Exit::Partial))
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
