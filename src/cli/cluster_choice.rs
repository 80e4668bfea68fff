//! The flags that choose a named cluster, a client in its file, and a proxy.

use std::path::PathBuf;

use super::cluster_file::ClusterFile;
use super::values::variable;
use crate::config::SettingsError;
use crate::settings::{NamedCluster, SettingsBuilder};

/// Each says where one cluster is.
pub(super) const ADDRESS_VARIABLES: [&str; 2] =
    ["LAGPROBE_BOOTSTRAP_SERVER", "LAGPROBE_COMMAND_CONFIG"];

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Arguments {
    /// A cluster of the config file. `watch` and `serve` take several [default: its default-cluster, unless -b or -F is given]
    #[arg(long, value_name = "NAME", help_heading = "Connection")]
    pub cluster: Vec<String>,
    /// The file that names clusters [env: LAGPROBE_CONFIG] [default: ~/.config/lagprobe/config.toml]
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    pub config: Option<PathBuf>,
    /// Which client to take from a file that holds several, such as consumer.
    #[arg(long, value_name = "PREFIX", help_heading = "Connection")]
    config_prefix: Option<String>,
    /// Reach the brokers through a socks5h://, socks5:// or http:// proxy. A login is safer in the environment [env: LAGPROBE_PROXY]
    #[arg(long, value_name = "URL", help_heading = "Connection")]
    proxy: Option<String>,
}

impl Arguments {
    /// With `has_address`, a flag says where to connect, and the default cluster's credentials must not go there.
    pub fn named(&self, has_address: bool) -> Result<Option<NamedCluster>, SettingsError> {
        match self.cluster.as_slice() {
            [] if has_address || ADDRESS_VARIABLES.iter().any(|name| variable(name).is_some()) => {
                Ok(None)
            }
            [] => {
                let file = ClusterFile::find(self.config.as_deref())?;
                file.and_then(|file| Some(file.get(file.default.as_ref()?))).transpose()
            }
            [name] => ClusterFile::require(self.config.as_deref())?.get(name).map(Some),
            _ => Err(SettingsError::invalid(
                "--cluster",
                "only `watch` and `serve` read several clusters",
                "Give it once",
            )),
        }
    }

    pub fn apply(&self, mut builder: SettingsBuilder) -> SettingsBuilder {
        if let Some(prefix) = &self.config_prefix {
            builder = builder.config_prefix(prefix);
        }
        self.proxy.iter().fold(builder, SettingsBuilder::proxy)
    }
}
