//! `lagprobe check`, a monitoring plugin.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::output::TextOrJson;
use super::rules::Webhooks;
use super::{batches, connect, output, thresholds, window};
use crate::analysis::{CheckState, Options};
use crate::config::SettingsError;
use crate::model::Ages;
use crate::render::json;
use crate::render::plugin::{self, Saving};
use crate::report::{Report, Verdict};
use crate::store::{FileError, StateFile};

/// Callers of a plugin give up at 10 seconds, and the wait for the state file comes on top of this.
const TIMEOUT: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    thresholds: thresholds::Arguments,
    /// Keep a history between runs, to detect stalls without waiting
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    batches: batches::Arguments,
    #[command(flatten)]
    connect: connect::Arguments,
    #[command(flatten)]
    sampling: window::Arguments,
}

const AFTER_HELP: &str = "\
Examples:
  lagprobe check -F client.properties -g billing --warn-lag 1000 --crit-age 15m
  lagprobe check -F client.properties --rules lag-rules.toml --state /var/lib/lagprobe/state

Exit status: 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN, which includes bad usage or settings.";

pub(super) fn run(arguments: &Arguments) -> u8 {
    let (report, kept) = match gather(arguments) {
        Ok(gathered) => gathered,
        Err(error) => return unknown(&error.to_string(), arguments.format),
    };
    let mut verdict = Verdict::of(&report);
    let saving = kept.unwrap_or_else(|error| {
        // Without its state, the next run could not see a stall.
        verdict.add_doubt(error.to_string());
        Saving::Failed
    });
    // The status is the verdict, whether or not anyone reads the text.
    output::results(|out, _| match arguments.format {
        TextOrJson::Text => plugin::write(out, &report, &verdict, saving),
        TextOrJson::Json => {
            json::write_check(out, &report, &verdict, &plugin::summary(&report, &verdict, saving))
        }
    });
    verdict.state.exit_status()
}

/// For arguments that clap has refused.
pub(super) fn asks_for_json(arguments: &[OsString]) -> TextOrJson {
    let is_json = arguments.iter().any(|it| it == "--format=json" || it == "--json")
        || arguments.windows(2).any(|it| it == ["--format", "json"]);
    if is_json { TextOrJson::Json } else { TextOrJson::Text }
}

pub(super) fn unknown(why: &str, format: TextOrJson) -> u8 {
    output::results(|out, _| match format {
        TextOrJson::Text => writeln!(out, "{}", plugin::status_line(CheckState::Unknown, why)),
        TextOrJson::Json => json::write_unchecked(out, why),
    });
    CheckState::Unknown.exit_status()
}

fn gather(arguments: &Arguments) -> Result<(Report, Result<Saving, FileError>), SettingsError> {
    let (connect, sampling) = (&arguments.connect, &arguments.sampling);
    let named = connect.connection.named()?;
    let policy = sampling.judging.policy(
        arguments.thresholds.limits()?,
        named.as_ref(),
        Webhooks::Unused,
    )?;
    let options = Options { policy, gives_state: true, ..connect.options() };
    let mut query = arguments.batches.apply(connect.query(named.as_ref(), sampling.reading())?);
    let settings = connect.connection.builder(named, Some(TIMEOUT))?.build()?;
    let needs_ages = options.policy.has_age_threshold();
    query.needs.ages = if needs_ages { Ages::All } else { arguments.connect.ages_for_retention() };
    // A state file that cannot be used must not hide a critical state, so the cluster is still read.
    let mut state = arguments.state.as_deref().map(StateFile::open).transpose();
    let mut history = state.as_mut().ok().and_then(Option::as_mut).map(StateFile::take_history);
    let snapshot = arguments.sampling.collect(settings, &query, &options.policy, &mut history)?;
    let to_save = state.map(|state| state.map(|state| (state, snapshot.clone())));
    let report = Report::new(snapshot, history, options);
    let kept = to_save.and_then(|to_save| {
        let Some((state, snapshot)) = to_save else { return Ok(Saving::AsAsked) };
        let is_written =
            state.write(&snapshot, report.analysis.history().map(|history| &**history))?;
        Ok(if is_written { Saving::AsAsked } else { Saving::Locked })
    });
    Ok((report, kept))
}
