//! The flags that set the limits for stalls and retention.

use std::path::PathBuf;
use std::time::Duration;

use super::rules::{self, Webhooks};
use super::values::{count, percent, positive_duration};
use crate::config::SettingsError;
use crate::model::{Limits, Policy};
use crate::settings::NamedCluster;

#[derive(Clone, clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Report a stall after this long with lag and no commit [default: 5m, or longer for a group that commits rarely]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Time")]
    stall_after: Option<Duration>,
    /// Skip the stall and age rules for a partition with at most this lag. With 0, a small lag is never assumed to be transaction markers
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Time")]
    allowed_lag: Option<u64>,
    /// Warn when unread records have used this much of their retention [default: 80]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Time")]
    retention_warn: Option<u8>,
    /// Limits, labels and webhooks by group pattern, in TOML. The first match wins
    #[arg(long, value_name = "FILE", help_heading = "Time")]
    pub rules: Option<PathBuf>,
}

impl Arguments {
    /// It reads the rules. `thresholds` are the limits that other flags gave.
    pub fn policy(
        &self,
        thresholds: Limits,
        cluster: Option<&NamedCluster>,
        webhooks: Webhooks,
    ) -> Result<Policy, SettingsError> {
        let flags = Limits {
            stall_after: self.stall_after,
            allowed_lag: self.allowed_lag,
            retention_warn_percent: self.retention_warn,
            ..thresholds
        };
        let clusters = cluster.map_or(&[][..], |it| &it.all_names);
        let rules = self
            .rules
            .as_deref()
            .map(|path| rules::read(path, &flags, clusters, webhooks))
            .transpose()?;
        Ok(Policy {
            flags,
            rules: rules.unwrap_or_default(),
            cluster: cluster.map(|it| it.name.clone()),
        })
    }
}
