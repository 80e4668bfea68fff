//! The thresholds that `check` and `serve` judge groups by.

use std::time::Duration;

use super::rules;
use super::values::{count, positive_duration};
use crate::config::SettingsError;
use crate::model::Limits;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// WARNING when a group's total lag is this or more, such as 500 or 10k
    #[arg(short = 'w', long, value_name = "N", value_parser = count, help_heading = "Thresholds")]
    warn_lag: Option<u64>,
    /// CRITICAL when a group's total lag is this or more
    #[arg(short = 'c', long, value_name = "N", value_parser = count, help_heading = "Thresholds")]
    crit_lag: Option<u64>,
    /// WARNING when a group's oldest unread record is this old or older
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Thresholds")]
    warn_age: Option<Duration>,
    /// CRITICAL when a group's oldest unread record is this old or older
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Thresholds")]
    crit_age: Option<Duration>,
}

impl Arguments {
    pub fn limits(&self) -> Result<Limits, SettingsError> {
        let &Self { warn_lag, crit_lag, warn_age, crit_age } = self;
        let flags = Limits { warn_lag, crit_lag, warn_age, crit_age, ..Limits::default() };
        if let Some(measure) = rules::inverted_threshold(&flags, &flags) {
            return Err(SettingsError::invalid(
                format!("--warn-{measure}"),
                format!("it is above --crit-{measure}, so it could never warn"),
                "Swap them, or leave one out",
            ));
        }
        Ok(flags)
    }
}
