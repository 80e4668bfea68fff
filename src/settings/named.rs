//! A cluster of the config file.

use std::path::PathBuf;

use crate::config::Secret;

/// The weakest source of settings but for the properties file.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedCluster {
    pub name: String,
    /// The file and the table, for messages.
    pub place: String,
    pub bootstrap: Option<String>,
    pub properties_file: Option<PathBuf>,
    pub config_prefix: Option<String>,
    pub jaas_file: Option<PathBuf>,
    pub proxy: Option<Secret>,
    pub reroutes: Vec<(String, String)>,
    pub timeout: Option<std::time::Duration>,
    /// Every name in the file.
    pub all_names: Vec<String>,
    /// The values of `--offsets`.
    pub offsets: Vec<(String, String)>,
}
