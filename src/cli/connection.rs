//! The flags that say where a cluster is, and how to connect to it.

use std::path::PathBuf;
use std::time::Duration;

use tracing::Level;

use super::cluster_choice;
use super::values::{positive_duration, reroute, size};
use crate::config::SettingsError;
use crate::log;
use crate::settings::{NamedCluster, Settings, SettingsBuilder};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// Brokers to start from, as host:port,host:port [env: LAGPROBE_BOOTSTRAP_SERVER]
    #[arg(short, long, value_name = "LIST", help_heading = "Connection")]
    bootstrap_server: Option<String>,
    /// The file with your Kafka client's settings: its properties, or an application's file, such as application.yml [env: LAGPROBE_COMMAND_CONFIG]
    #[arg(short = 'F', long, value_name = "FILE", help_heading = "Connection")]
    command_config: Option<PathBuf>,
    /// One client property; repeatable. A password is safer in LAGPROBE_SASL_PASSWORD
    #[arg(short = 'X', value_name = "KEY=VALUE", help_heading = "Connection")]
    property: Vec<String>,
    /// A JAAS file with a KafkaClient section [default: java.security.auth.login.config in KAFKA_OPTS]
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    jaas_config: Option<PathBuf>,
    #[command(flatten)]
    pub choice: cluster_choice::Arguments,
    /// The deadline for reading the cluster once, such as 500ms or 2m [default: 10s; 8s for check]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, help_heading = "Connection")]
    timeout: Option<Duration>,
    /// Connect to the second address instead of the first, for example through a tunnel; repeatable
    #[arg(long, value_name = "HOST:PORT=HOST:PORT", value_parser = reroute, help_heading = "Connection")]
    resolve: Vec<(String, String)>,
    /// The largest reply to accept, in bytes, KiB, MiB or GiB [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Connection")]
    max_reply_size: Option<usize>,
    /// Write a line for each connection and request to standard error
    #[arg(long, help_heading = "Connection")]
    trace: bool,
    /// The format of --trace lines, and of the log of serve
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t, help_heading = "Connection")]
    log_format: log::Format,
}

impl Arguments {
    /// A process has one log, and the first call sets it up.
    pub fn start_log(&self, level: Level) {
        let level = if self.trace { Level::DEBUG } else { level };
        let _ = tracing::dispatcher::set_global_default(log::to_stderr(level, self.log_format));
    }

    /// Whether a flag says where the cluster is.
    pub fn has_address(&self) -> bool {
        let is_address = |it: &String| {
            ["bootstrap.servers", "metadata.broker.list"]
                .iter()
                .any(|key| it.trim().starts_with(key))
        };
        self.bootstrap_server.is_some()
            || self.command_config.is_some()
            || self.property.iter().any(is_address)
    }

    /// A flag or variable that would send one cluster's address or password to them all.
    #[cfg(any(feature = "watch", feature = "serve"))]
    pub fn about_one_cluster(&self) -> Option<&'static str> {
        let flags = [
            ("-b", self.bootstrap_server.is_some()),
            ("-F", self.command_config.is_some()),
            ("-X", !self.property.is_empty()),
            ("--jaas-config", self.jaas_config.is_some()),
        ];
        let variables = cluster_choice::ADDRESS_VARIABLES
            .into_iter()
            .chain(["LAGPROBE_SASL_PASSWORD", "LAGPROBE_PROXY"]);
        let variables = variables.map(|name| (name, super::values::variable(name).is_some()));
        flags.into_iter().chain(variables).find_map(|(name, is_given)| is_given.then_some(name))
    }

    pub fn settings(&self, default_timeout: Option<Duration>) -> Result<Settings, SettingsError> {
        self.only_builder(default_timeout)?.build()
    }

    /// For a command that reads one cluster.
    pub fn only_builder(
        &self,
        default_timeout: Option<Duration>,
    ) -> Result<SettingsBuilder, SettingsError> {
        self.builder(self.named()?, default_timeout)
    }

    pub fn named(&self) -> Result<Option<NamedCluster>, SettingsError> {
        self.choice.named(self.has_address())
    }

    pub fn builder(
        &self,
        named: Option<NamedCluster>,
        default_timeout: Option<Duration>,
    ) -> Result<SettingsBuilder, SettingsError> {
        if self.trace {
            self.start_log(Level::DEBUG);
        }
        let timeout = self.timeout.or(named.as_ref().and_then(|it| it.timeout)).or(default_timeout);
        let mut builder =
            self.choice.apply(Settings::builder().environment().trace(self.trace).named(named));
        if let Some(list) = &self.bootstrap_server {
            builder = builder.bootstrap_servers(list);
        }
        if let Some(path) = &self.command_config {
            builder = builder.properties_file(path);
        }
        if let Some(path) = &self.jaas_config {
            builder = builder.jaas_file(path);
        }
        if let Some(timeout) = timeout {
            builder = builder.timeout(timeout);
        }
        if let Some(bytes) = self.max_reply_size {
            builder = builder.max_reply_size(bytes);
        }
        for (advertised, instead) in &self.resolve {
            builder = builder.resolve(advertised, instead);
        }
        for property in &self.property {
            // Not left to clap, whose message would quote what may be a password.
            let (key, value) = property.split_once('=').ok_or_else(|| {
                SettingsError::invalid("-X", "a property has no `=`", "Write -X KEY=VALUE")
            })?;
            builder = builder.property(key, value);
        }
        Ok(builder)
    }
}
