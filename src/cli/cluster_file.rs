//! The config file, which gives clusters names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::toml_file::TomlFile;
use super::values::{positive_duration, variable};
use crate::config::{SettingsError, shown_name, shown_path};
use crate::model::{closest, listed};
use crate::settings::NamedCluster;

const FORM: &str = "Write each cluster as [cluster.NAME], then bootstrap-server = \"HOST:PORT\" or command-config = \"FILE\"";
const MOST_CLUSTERS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Contents {
    default_cluster: Option<Spanned<String>>,
    #[serde(default)]
    cluster: BTreeMap<Spanned<String>, Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    bootstrap_server: Option<String>,
    command_config: Option<PathBuf>,
    config_prefix: Option<String>,
    jaas_config: Option<PathBuf>,
    proxy: Option<Spanned<String>>,
    timeout: Option<Spanned<String>>,
    #[serde(default)]
    resolve: BTreeMap<String, String>,
    #[serde(default)]
    offsets: BTreeMap<String, String>,
}

pub(crate) struct ClusterFile {
    path: PathBuf,
    pub default: Option<String>,
    /// By name. One whose secret is not at hand fails only when it is used.
    pub clusters: BTreeMap<String, Result<NamedCluster, SettingsError>>,
}

impl ClusterFile {
    /// `None` if none is named, and the usual one does not exist.
    pub(super) fn find(flag: Option<&Path>) -> Result<Option<Self>, SettingsError> {
        let named = flag.map(PathBuf::from).or_else(|| variable("LAGPROBE_CONFIG").map(Into::into));
        named
            .or_else(|| usual_path().filter(|it| it.exists()))
            .map(|it| Self::read(&it))
            .transpose()
    }

    pub(super) fn require(flag: Option<&Path>) -> Result<Self, SettingsError> {
        Self::find(flag)?.ok_or_else(|| {
            let usual =
                usual_path().map_or("lagprobe/config.toml".into(), |it| it.display().to_string());
            SettingsError::invalid(
                usual,
                "there is no such config file",
                format!("Create it, or give --config FILE. {FORM}"),
            )
        })
    }

    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        let toml = TomlFile::read(path, "--config, or LAGPROBE_CONFIG")?;
        let Contents { default_cluster, cluster } = toml.parse(FORM)?;
        if cluster.len() > MOST_CLUSTERS {
            let cause = format!("it passes the limit of {MOST_CLUSTERS} clusters");
            return Err(SettingsError::invalid(shown_path(path), cause, "Split it"));
        }
        let mut file = Self { path: path.into(), default: None, clusters: BTreeMap::new() };
        for (name, table) in cluster {
            // Names go into file names, URLs and shell scripts.
            let (place, name) = (toml.place_at(name.span().start), name.into_inner());
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
                || name.len() > 64
                || !name.chars().all(is_allowed)
            {
                let fix = "Use up to 64 letters, digits, `.`, `_` and `-`, starting with a letter or digit";
                return Err(SettingsError::invalid(
                    place,
                    "that cannot be the name of a cluster",
                    fix,
                ));
            }
            file.clusters.insert(name.clone(), table.named(name, place, &toml));
        }
        if let Some(default) = default_cluster {
            if !file.clusters.contains_key(default.get_ref()) {
                return Err(file.unknown(&toml.place_at(default.span().start), default.get_ref()));
            }
            file.default = Some(default.into_inner());
        }
        Ok(file)
    }

    pub(super) fn get(&self, name: &str) -> Result<NamedCluster, SettingsError> {
        let cluster = self
            .clusters
            .get(name)
            .cloned()
            .unwrap_or_else(|| Err(self.unknown("--cluster", name)))?;
        Ok(NamedCluster { all_names: self.clusters.keys().cloned().collect(), ..cluster })
    }

    pub(super) fn all(&self) -> Result<Vec<&str>, SettingsError> {
        let none = || SettingsError::invalid(shown_path(&self.path), "it names no cluster", FORM);
        Some(Vec::from_iter(self.clusters.keys().map(String::as_str)))
            .filter(|it| !it.is_empty())
            .ok_or_else(none)
    }

    fn unknown(&self, place: &str, name: &str) -> SettingsError {
        let names = || self.clusters.keys().map(String::as_str);
        let (shown, fix) = match closest(name, names()).first() {
            Some(near) => (shown_name(name), format!("Did you mean {near}?")),
            None => ("of that name".into(), format!("Its clusters are {}", listed(names()))),
        };
        SettingsError::invalid(
            place,
            format!("{} has no cluster {shown}", shown_path(&self.path)),
            fix,
        )
    }
}

impl Table {
    fn named(
        self,
        name: String,
        place: String,
        toml: &TomlFile,
    ) -> Result<NamedCluster, SettingsError> {
        let timeout = self.timeout.map(|text| {
            let invalid = |cause| {
                SettingsError::invalid(
                    toml.place_at(text.span().start),
                    cause,
                    "Correct the timeout",
                )
            };
            positive_duration(text.get_ref()).map_err(invalid)
        });
        let location = |it: String| match it.contains("://") {
            true => it,
            false => toml.beside(it.as_ref()).to_string_lossy().into(),
        };
        Ok(NamedCluster {
            name,
            place,
            bootstrap: self.bootstrap_server,
            properties_file: self.command_config.map(|path| toml.beside(&path)),
            config_prefix: self.config_prefix,
            jaas_file: self.jaas_config.map(|path| toml.beside(&path)),
            proxy: self.proxy.map(|text| toml.secret(&text)).transpose()?,
            reroutes: self.resolve.into_iter().collect(),
            timeout: timeout.transpose()?,
            all_names: Vec::new(),
            offsets: self.offsets.into_iter().map(|(name, it)| (name, location(it))).collect(),
        })
    }
}

fn usual_path() -> Option<PathBuf> {
    let folder = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = folder("XDG_CONFIG_HOME").or_else(|| Some(folder("HOME")?.join(".config")))?;
    Some(folder.join("lagprobe/config.toml"))
}
