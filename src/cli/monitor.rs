//! The flags that `watch` and `serve` share.

use std::time::Duration;

use super::values::positive_duration;
use super::{batches, connect, judging};
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::model::{Limits, Policy};
use crate::monitor::Plan;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    pub connect: connect::Arguments,
    /// How often to read the cluster [default: 2s for watch, 15s for serve]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Time")]
    interval: Option<Duration>,
    /// Do not search for the age of each first unread record
    #[arg(long, help_heading = "Time")]
    no_age: bool,
    #[command(flatten)]
    pub judging: judging::Arguments,
    #[command(flatten)]
    batches: batches::Arguments,
}

impl Arguments {
    /// `thresholds` are the limits that other flags gave. The function reads the rules file again at each call.
    pub fn policy_reader(
        &self,
        thresholds: Limits,
    ) -> impl Fn() -> Result<Policy, SettingsError> + use<> {
        let (judging, no_age) = (self.judging.clone(), self.no_age);
        move || match judging.policy(thresholds.clone())? {
            policy if no_age && policy.has_age_threshold() => Err(SettingsError::invalid(
                "--no-age",
                "a threshold needs ages",
                "Leave out --no-age, or the thresholds on age",
            )),
            policy => Ok(policy),
        }
    }

    pub fn plan(
        &self,
        default_interval: Duration,
        thresholds: Limits,
    ) -> Result<Plan, SettingsError> {
        let policy = self.policy_reader(thresholds)()?;
        let query = self.batches.apply(self.connect.query()?);
        Ok(Plan {
            settings: self.connect.connection.settings(None)?,
            query: if self.no_age { query } else { query.with_ages() },
            options: Options { policy, ..self.connect.options() },
            interval: self.interval.unwrap_or(default_interval),
        })
    }
}
