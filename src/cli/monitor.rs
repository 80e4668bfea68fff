//! The flags that `watch` and `serve` share.

use std::collections::BTreeSet;
use std::time::Duration;

use super::cluster_file::ClusterFile;
use super::offsets::Reading;
use super::rules::Webhooks;
use super::values::positive_duration;
use super::{batches, connect, judging};
use crate::analysis::Options;
use crate::config::SettingsError;
use crate::model::{Limits, Policy};
use crate::monitor::Plan;
use crate::settings::Settings;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    #[command(flatten)]
    pub connect: connect::Arguments,
    /// Read every cluster of the config file
    #[arg(long, conflicts_with = "cluster", help_heading = "Connection")]
    pub all_clusters: bool,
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
    /// Whether the output must say which cluster it is about.
    pub fn names_clusters(&self) -> bool {
        self.all_clusters || !self.connect.connection.choice.cluster.is_empty()
    }

    /// Whether there are several clusters, or may be at the next start.
    pub fn is_fleet(&self) -> bool {
        self.all_clusters || self.connect.connection.choice.cluster.len() > 1
    }

    /// At least one.
    pub fn clusters(&self) -> Result<Vec<Settings>, SettingsError> {
        let connection = &self.connect.connection;
        if !self.is_fleet() {
            return Ok(vec![connection.settings(None)?]);
        }
        if let Some(place) =
            connection.about_one_cluster().or(self.connect.has_offsets().then_some("--offsets"))
        {
            return Err(SettingsError::invalid(
                place,
                "it is about one cluster, and several are read",
                "Set it for each cluster in the config file",
            ));
        }
        let file = ClusterFile::require(connection.choice.config.as_deref())?;
        let names = if self.all_clusters {
            file.all()?
        } else {
            connection.choice.cluster.iter().map(String::as_str).collect()
        };
        let settings =
            |name| connection.builder(Some(file.get(name)?), None)?.environment_of_logins().build();
        BTreeSet::from_iter(names).into_iter().map(settings).collect()
    }

    /// `thresholds` are the limits that other flags gave. The function reads the rules file again at each call.
    pub fn policy_reader(
        &self,
        thresholds: Limits,
        clusters: &[Settings],
        webhooks: Webhooks,
    ) -> impl Fn() -> Result<Policy, SettingsError> + use<> {
        let (judging, no_age) = (self.judging.clone(), self.no_age);
        let named = clusters.first().and_then(Settings::named_cluster).cloned();
        move || match judging.policy(thresholds.clone(), named.as_ref(), webhooks)? {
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
        settings: Settings,
        policy: &Policy,
        default_interval: Duration,
    ) -> Result<Plan, SettingsError> {
        let query =
            self.batches.apply(self.connect.query(settings.named_cluster(), Reading::Repeatedly)?);
        let policy = Policy {
            cluster: settings.named_cluster().map(|it| it.name.clone()),
            ..policy.clone()
        };
        Ok(Plan {
            settings,
            query: if self.no_age { query } else { query.with_ages() },
            options: Options { policy, ..self.connect.options() },
            interval: self.interval.unwrap_or(default_interval),
        })
    }
}
