//! The flags that say how to judge a history.

use std::time::Duration;

use super::values::{percent, positive_duration};
use crate::model::Limits;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// How long lag may wait with no commit [default: 5m; without members, 30m or three commit intervals]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Time")]
    stall_after: Option<Duration>,
    /// Exempt a partition with no more lag than this, such as a transaction marker, from stall and age rules
    #[arg(long, value_name = "N", help_heading = "Time")]
    allowed_lag: Option<u64>,
    /// Warn when unread records have used this much of their retention [default: 80]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Time")]
    retention_warn: Option<u8>,
}

impl Arguments {
    pub fn limits(&self) -> Limits {
        Limits {
            stall_after: self.stall_after,
            allowed_lag: self.allowed_lag,
            retention_warn_percent: self.retention_warn,
            ..Limits::default()
        }
    }
}
