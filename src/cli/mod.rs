//! The command line: arguments in, output and an exit status out.

mod access;
mod batches;
mod check;
mod cluster_choice;
pub(crate) mod cluster_file;
mod clusters;
mod commits;
mod completions;
mod connect;
mod connection;
mod consumer_groups;
mod doctor;
mod explain;
mod habits;
mod judging;
mod labels;
mod lag;
mod manual;
mod metrics;
#[cfg(any(feature = "watch", feature = "serve"))]
mod monitor;
mod offsets;
mod output;
mod progress;
mod replay;
pub(crate) mod rules;
mod secrets;
#[cfg(feature = "serve")]
mod serve;
mod source;
mod storm_monitor;
mod thresholds;
mod tips;
mod toml_file;
mod upgrade;
mod values;
mod wait;
#[cfg(feature = "watch")]
mod watch;
mod window;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::analysis::Coverage;
use crate::config::SettingsError;
use crate::report::Report;

/// Scripts depend on these.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Partial = 3,
}

impl Exit {
    fn of(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }

    fn of_coverage(coverage: Coverage) -> Self {
        match coverage {
            Coverage::Complete | Coverage::Unverified => Self::Success,
            Coverage::Partial => Self::Partial,
            Coverage::None => Self::Failure,
        }
    }
}

/// A report that holds only this error.
fn bad_settings(error: SettingsError) -> Report {
    Report::of_bad_settings(error, Default::default(), jiff::Timestamp::now())
}

/// How far behind each Kafka consumer group is, or exactly why that cannot be fetched and what to change
#[derive(Parser)]
#[command(name = "lagprobe", version, max_term_width = 110, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  lagprobe lag -b kafka-1:9092
  lagprobe lag billing -F client.properties
  lagprobe doctor -F client.properties -g billing";

#[derive(Subcommand)]
enum Command {
    /// Show how far behind each group is, now
    Lag(lag::Arguments),
    /// Find out why lag cannot be fetched, or why it is wrong, and what to change
    Doctor(doctor::Arguments),
    /// Show which rights a principal has, and which ACL decides
    Access(access::Arguments),
    /// Say which clients a Kafka release would break
    Upgrade(upgrade::Arguments),
    /// Say whether someone should be paged, as a monitoring plugin
    Check(check::Arguments),
    /// Wait until a group has drained, as before a deployment
    Wait(wait::Arguments),
    /// Follow every group live, in the terminal
    #[cfg(feature = "watch")]
    Watch(watch::Arguments),
    /// Keep reading lag, for Prometheus, a browser and a webhook
    #[cfg(feature = "serve")]
    Serve(serve::Arguments),
    /// Replace kafka-consumer-groups.sh --list and --describe
    ConsumerGroups(consumer_groups::Arguments),
    /// Replace storm-kafka-monitor, which Storm UI runs
    StormMonitor(storm_monitor::Arguments),
    /// Show when a group committed what, and where it was rewound
    Commits(commits::Arguments),
    /// List the clusters of the config file, and whether each answers
    Clusters(clusters::Arguments),
    /// Say what a finding's code means, or list them all
    Explain(explain::Arguments),
    /// Print a script that completes lagprobe's arguments in a shell
    Completions(completions::Arguments),
    /// Print a manual page, or install them all
    Man(manual::Arguments),
}

/// Runs the `lagprobe` command line in this process, and gives its exit status.
///
/// The first argument is the program's name. Output goes to this process's standard output and standard error.
pub fn run_cli(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let storms_link = storm_monitor::take_link(&mut arguments);
    let program = Arguments::command();
    habits::rewrite(&mut arguments, &program);
    let command = arguments.get(1).and_then(|command| command.to_str());
    match secrets::parse::<Arguments>(&arguments, |error| tips::correct(error, &program, command))
        .map(|arguments| arguments.command)
    {
        Ok(Command::Lag(arguments)) => lag::run(&arguments) as u8,
        Ok(Command::Doctor(arguments)) => doctor::run(&arguments) as u8,
        Ok(Command::Access(arguments)) => access::run(&arguments) as u8,
        Ok(Command::Upgrade(arguments)) => upgrade::run(&arguments) as u8,
        Ok(Command::Check(arguments)) => check::run(&arguments),
        Ok(Command::Wait(arguments)) => wait::run(&arguments) as u8,
        #[cfg(feature = "serve")]
        Ok(Command::Serve(arguments)) => serve::run(&arguments) as u8,
        #[cfg(feature = "watch")]
        Ok(Command::Watch(arguments)) => watch::run(&arguments) as u8,
        Ok(Command::Commits(arguments)) => commits::run(&arguments) as u8,
        Ok(Command::Clusters(arguments)) => clusters::run(&arguments) as u8,
        Ok(Command::Explain(arguments)) => explain::run(&arguments) as u8,
        Ok(Command::ConsumerGroups(arguments)) => consumer_groups::run(&arguments) as u8,
        Ok(Command::StormMonitor(arguments)) => storm_monitor::run(&arguments, storms_link) as u8,
        Ok(Command::Completions(arguments)) => completions::run(&arguments, program) as u8,
        Ok(Command::Man(arguments)) => manual::run(&arguments, program) as u8,
        Err(error) => usage(error, command, &arguments),
    }
}

fn usage(error: clap::Error, command: Option<&str>, arguments: &[OsString]) -> u8 {
    let is_written = output::is_written(error.print());
    let message = error.to_string();
    let message = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
    match (error.use_stderr(), command) {
        (false, _) => Exit::of(is_written) as u8,
        // To a monitoring system, 2 would mean CRITICAL.
        (true, Some("check")) => check::unknown(message, check::asks_for_json(arguments)),
        (true, Some(storm_monitor::COMMAND)) => storm_monitor::misused(error.kind(), message) as u8,
        (true, _) => Exit::Usage as u8,
    }
}
