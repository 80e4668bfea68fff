//! The thresholds that `check` and `serve` judge groups by.

use std::path::PathBuf;
use std::time::Duration;

use super::rules;
use super::values::positive_duration;
use crate::config::SettingsError;
use crate::model::{Limits, Policy};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// WARNING when a group's total lag is this or more
    #[arg(long, value_name = "N", help_heading = "Thresholds")]
    warn_lag: Option<u64>,
    /// CRITICAL when a group's total lag is this or more
    #[arg(long, value_name = "N", help_heading = "Thresholds")]
    crit_lag: Option<u64>,
    /// WARNING when a group's oldest unread record is this old or older
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Thresholds")]
    warn_age: Option<Duration>,
    /// CRITICAL when a group's oldest unread record is this old or older
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Thresholds")]
    crit_age: Option<Duration>,
    /// Limits by group pattern, in TOML. The first match wins
    #[arg(long, value_name = "FILE", help_heading = "Thresholds")]
    rules: Option<PathBuf>,
}

impl Arguments {
    /// `others` are the limits that other flags gave.
    pub fn policy(&self, others: Limits) -> Result<Policy, SettingsError> {
        let &Self { warn_lag, crit_lag, warn_age, crit_age, .. } = self;
        let flags = Limits { warn_lag, crit_lag, warn_age, crit_age, ..others };
        if let Some(measure) = rules::inverted_threshold(&flags, &flags) {
            return Err(SettingsError::invalid(
                format!("--warn-{measure}"),
                format!("it is above --crit-{measure}, so it could never warn"),
                "Swap them, or leave one out",
            ));
        }
        let rules = self.rules.as_deref().map(|path| rules::read(path, &flags)).transpose()?;
        Ok(Policy { flags, rules: rules.unwrap_or_default() })
    }
}
