//! Where `lag` and `doctor` get their report: from the cluster, or from saved snapshots.

use std::path::PathBuf;

use jiff::Timestamp;

use super::replay::replay;
use super::rules::Webhooks;
use super::{batches, connect, output, window};
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::model::{Ages, History, Limits, Query, Snapshot};
use crate::report::Report;
use crate::settings::Settings;
use crate::store::Destination;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    batches: batches::Arguments,
    #[command(flatten)]
    pub connect: connect::Arguments,
    /// Find the age of each first unread record, using only ListOffsets
    #[arg(long, help_heading = "Time")]
    age: bool,
    #[command(flatten)]
    sampling: window::Arguments,
    /// Save what was collected, including failures. Secrets are never saved
    #[arg(long, value_name = "FILE", help_heading = "Snapshots")]
    save: Option<PathBuf>,
    /// Report on a saved snapshot, with no network. Two or more give rates and health
    #[arg(long, value_name = "FILE", help_heading = "Snapshots", conflicts_with_all = ["window", "topic", "topic_regex", "exclude_topic", "offsets", "bootstrap_server", "command_config", "cluster"])]
    from: Vec<PathBuf>,
}

impl Arguments {
    pub fn is_live(&self) -> bool {
        self.from.is_empty()
    }

    /// Bad settings give a report that holds only that fault. `adapt` makes the final changes to a live query.
    ///
    /// The flag is false if `--save` failed, which is already on standard error and leaves the report valid.
    pub fn report(
        &self,
        mut options: Options,
        wants_ages: bool,
        adapt: impl FnOnce(Query, &Settings) -> Query,
    ) -> (Report, bool) {
        match self.gather(&mut options, wants_ages, adapt) {
            Ok((snapshot, history, destination)) => {
                let saved = destination.map_or(Ok(()), |it| it.write(&snapshot, history.as_ref()));
                (Report::new(snapshot, history, options), saved.map_err(output::error).is_ok())
            }
            Err(error) => (Report::of_bad_settings(error, options, Timestamp::now()), true),
        }
    }

    /// Also reads the rules into the options.
    fn gather(
        &self,
        Options { policy, as_consumer, .. }: &mut Options,
        wants_ages: bool,
        adapt: impl FnOnce(Query, &Settings) -> Query,
    ) -> Result<(Snapshot, Option<History>, Option<Destination>), SettingsError> {
        let named = if self.from.is_empty() { self.connect.connection.named()? } else { None };
        *policy =
            self.sampling.judging.policy(Limits::default(), named.as_ref(), Webhooks::Unused)?;
        let destination = self.save.as_deref().map(Destination::open).transpose()?;
        let mut query =
            self.batches.apply(self.connect.query(named.as_ref(), self.sampling.reading())?);
        if self.age || wants_ages || (policy.has_age_threshold() && self.from.is_empty()) {
            query.needs.ages = Ages::All;
        } else if self.sampling.window.is_some() {
            query.needs.ages = self.connect.ages_for_retention();
        }
        if let Some((snapshot, history)) = replay(&self.from, &query, policy)? {
            return Ok((snapshot, history, destination));
        }
        let builder = self.connect.connection.builder(named, None);
        let settings = match builder.and_then(|it| it.for_consumer(*as_consumer).build()) {
            Ok(settings) => settings,
            // A saved snapshot must record this failure too.
            Err(SettingsError(fault)) => {
                let snapshot = Snapshot::without_settings(fault, Timestamp::now());
                return Ok((snapshot, None, destination));
            }
        };
        let (query, mut history) = (adapt(query, &settings), None);
        Ok((self.sampling.collect(settings, &query, policy, &mut history)?, history, destination))
    }
}
