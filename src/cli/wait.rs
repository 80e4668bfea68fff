//! `lagprobe wait`.

use std::io::{self, IsTerminal, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::progress::Progress;
use super::values::{count, positive_duration};
use super::{Exit, batches, connect, offsets::Reading, output};
use crate::analysis::whole_seconds;
use crate::collect::{Collector, Runtime};
use crate::config::SettingsError;
use crate::model::{Ages, human_duration, printable};
use crate::probe::Reporter;
use crate::render::findings;
use crate::report::{Drain, Goal, Remaining, Report};

/// Between the lines of a log.
const LINE_EVERY: Duration = Duration::from_secs(30);
const MOST_OBSTACLES: usize = 20;
const MARKERS: &str = "A small lag may be only transaction markers, which no consumer reads. To find out, pass --read-batches";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Give up after this long
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = positive_duration)]
    deadline: Duration,
    /// Wait until each group's lag is this or less [default: 0, unless --max-age is given]
    #[arg(long, value_name = "N", value_parser = count)]
    max_lag: Option<u64>,
    /// Wait until no unread record is older than this
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    max_age: Option<Duration>,
    /// Wait only for the records that are there now, and not for those that arrive meanwhile
    #[arg(long, conflicts_with = "max_age")]
    current_end: bool,
    /// It must stay so for this long
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    hold: Option<Duration>,
    /// How often to read the cluster
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = positive_duration)]
    interval: Duration,
    #[command(flatten)]
    batches: batches::Arguments,
    #[command(flatten)]
    connect: connect::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe wait -F client.properties -g billing --deadline 5m && ./deploy
  lagprobe wait -F client.properties -g billing --current-end
  lagprobe wait -F client.properties -g billing --max-lag 1k --hold 30s

Exit status: 0 it is proved, 1 not by the deadline, 2 bad usage or settings, 3 lag could not be read.";

pub(super) fn run(arguments: &Arguments) -> Exit {
    wait(arguments).unwrap_or_else(|error| {
        output::error(error);
        Exit::Usage
    })
}

fn wait(arguments: &Arguments) -> Result<Exit, SettingsError> {
    let &Arguments { deadline, max_lag, max_age, current_end, hold, interval, ref connect, .. } =
        arguments;
    if !connect.selects_groups() {
        return Err(SettingsError::invalid(
            "wait",
            "no group is named",
            "Give -g GROUP, --group-regex, --offsets or --all-groups",
        ));
    }
    if hold >= Some(deadline) {
        return Err(SettingsError::invalid(
            "--hold",
            "it is not shorter than the deadline, so it could never pass",
            "Raise --deadline",
        ));
    }
    let settings = connect.connection.settings(None)?;
    let mut query =
        arguments.batches.apply(connect.query(settings.named_cluster(), Reading::Repeatedly)?);
    query.needs.ages = if max_age.is_some() { Ages::All } else { Ages::No };
    let mut drain = Drain::new(Goal {
        max_lag: max_lag.or(max_age.is_none().then_some(0)),
        max_age,
        current_end,
    });
    let (runtime, mut collector) = (Runtime::new(), Collector::new(settings));
    let mut reporter = Reporter { options: connect.options(), history: Default::default() };
    let (mut status, mut reached_at, mut has_worked) = (StatusLine::new(deadline), None, false);
    loop {
        let began = status.started.elapsed();
        let report =
            reporter.report(runtime.round(&mut collector, &reporter.history.recall(&query)));
        let (remaining, now) = (drain.judge(&report), status.started.elapsed());
        reached_at = remaining.is_nothing().then(|| reached_at.unwrap_or(now));
        let held = reached_at.map(|at| began.saturating_sub(at));
        let (exit, outcome) = match held {
            Some(held) if held >= hold.unwrap_or_default() => (Exit::Success, "drained"),
            _ if report.is_refused(has_worked) => {
                (Exit::Partial, "the connection or the login was refused")
            }
            _ if now < deadline => {
                has_worked |= report.analysis.brokers().is_some();
                status.show(&remaining, held.zip(hold));
                sleep(interval.saturating_sub(now - began).max(interval / 10).min(deadline - now));
                continue;
            }
            Some(_) => (Exit::Failure, "drained, but not for the whole of --hold,"),
            None if remaining.obstacles.is_empty() => (Exit::Partial, "the lag could not be read"),
            None => (Exit::Failure, "not drained"),
        };
        drop(status);
        conclude(&format!("{outcome} after {}", whole_seconds(now)), &report, &remaining);
        return Ok(exit);
    }
}

/// The status is the answer, whether or not anyone reads the text.
fn conclude(outcome: &str, report: &Report, remaining: &Remaining) {
    output::results(|out, _| {
        writeln!(out, "{outcome}")?;
        let more = remaining
            .obstacles
            .len()
            .checked_sub(MOST_OBSTACLES + 1)
            .map(|it| format!("and {} more", it + 1));
        let lines = remaining
            .gap
            .iter()
            .chain(remaining.obstacles.iter().take(MOST_OBSTACLES))
            .chain(&more);
        lines.into_iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        if remaining.may_be_markers { writeln!(out, "{MARKERS}") } else { Ok(()) }
    });
    if !remaining.is_nothing() {
        output::remarks(|out, terminal| findings::write_beside_lag(out, report, terminal));
    }
}

/// A bar on a terminal, and otherwise a line now and then.
struct StatusLine {
    started: Instant,
    deadline: Duration,
    bar: Option<Progress>,
    next_line: Duration,
    /// The most offsets that were left, and when.
    peak: (u64, Duration),
}

impl StatusLine {
    fn new(deadline: Duration) -> Self {
        let bar = io::stderr().is_terminal().then(Progress::default);
        Self {
            started: Instant::now(),
            deadline,
            bar,
            next_line: Duration::ZERO,
            peak: Default::default(),
        }
    }

    fn show(&mut self, remaining: &Remaining, holding: Option<(Duration, Duration)>) {
        let (now, left) = (self.started.elapsed(), remaining.offsets);
        self.peak = self.peak.max((left, now));
        let done = self.peak.0 - left;
        let estimate = Duration::try_from_secs_f64(
            (now - self.peak.1).as_secs_f64() * left as f64 / done as f64,
        );
        let state = match (holding, &remaining.gap, remaining.obstacles.first(), estimate) {
            (Some((held, hold)), ..) => {
                format!("drained for {} of {}", whole_seconds(held), human_duration(hold))
            }
            (_, Some(gap), ..) => gap.clone(),
            (_, _, Some(obstacle), _) if left == 0 => obstacle.clone(),
            (.., Ok(time)) => format!("{left} left, about {} to go", whole_seconds(time)),
            _ if remaining.may_be_markers => {
                format!("{left} left, perhaps only transaction markers (see --read-batches)")
            }
            _ => format!("{left} left"),
        };
        let text = format!(
            "deadline in {}: {}",
            whole_seconds(self.deadline.saturating_sub(now)),
            printable(&state)
        );
        match &mut self.bar {
            Some(bar) if remaining.gap.is_some() => bar.show(0, text),
            Some(bar) => bar.show(u128::from(done) * 100 / u128::from(self.peak.0.max(1)), text),
            None if now >= self.next_line => {
                self.next_line = now + LINE_EVERY;
                output::remarks(|out: &mut dyn Write, _| writeln!(out, "waiting, {text}"));
            }
            None => {}
        }
    }
}
