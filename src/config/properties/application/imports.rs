//! What a location in `spring.config.import` names on this host.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Setting;
use super::profiles::resource;
use crate::config::{Secret, SettingsError, file, shown_path};

/// Files and folders.
const MOST_IN_CONFIG_TREE: usize = 1000;
const MOST_MIB_IN_CONFIG_TREE: usize = 16;

pub(super) struct Import {
    /// Files or folders, weakest first. They need not exist.
    pub paths: Vec<PathBuf>,
    pub is_config_tree: bool,
    /// It is optional, and no service such as Vault, which the application may well reach.
    pub may_be_absent: bool,
}

impl Import {
    /// `application` is the file that was given, and `importer` the one that holds the location, if any does.
    pub fn of(application: &Path, importer: Option<&Path>, location: &str) -> Self {
        let (optional, location) = without_prefix(location.trim(), "optional:");
        let (is_config_tree, location) = without_prefix(location, "configtree:");
        let is_local = location
            .split_once(':')
            .is_none_or(|(scheme, _)| ["file", "classpath"].contains(&scheme));
        // What is in brackets names the format, which the content shows too.
        let location = location.split('[').next().unwrap_or(location);
        let importer = importer.filter(|_| !is_config_tree && !location.contains(':'));
        let locate = |location: &str| {
            let path = match importer {
                Some(importer) => importer.with_file_name("").join(location),
                None => match PathBuf::from(resource(application, location)) {
                    path if path.exists() => path,
                    path => application.with_file_name("").join(path),
                },
            };
            if path.as_os_str().is_empty() { ".".into() } else { path }
        };
        let paths = match location.split_once("*/") {
            Some((parent, rest)) => {
                subfolders(&locate(parent)).iter().map(|folder| folder.join(rest)).collect()
            }
            None => vec![locate(location)],
        };
        Self { paths, is_config_tree, may_be_absent: optional && is_local }
    }
}

fn without_prefix<'a>(text: &'a str, prefix: &str) -> (bool, &'a str) {
    text.strip_prefix(prefix).map_or((false, text), |rest| (true, rest))
}

/// `kafka-prod.yml` for `kafka.yml`.
pub(super) fn profile_variant(path: &Path, profile: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{profile}"));
    name.extend(path.extension().into_iter().flat_map(|it| [".".as_ref(), it]));
    path.with_file_name(name)
}

/// Each file is a setting, which its path names: `a/b.c` is `a.b.c`.
pub(super) fn config_tree(root: &Path) -> Result<Vec<Setting>, SettingsError> {
    let (mut settings, mut waiting) = (Vec::new(), entries(root));
    let (mut folders, mut bytes) = (BTreeSet::from([identity(root)]), 0);
    for _ in 0..=MOST_IN_CONFIG_TREE {
        if bytes > MOST_MIB_IN_CONFIG_TREE << 20 {
            break;
        }
        let Some(path) = waiting.pop() else { return Ok(settings) };
        if path.is_dir() && folders.insert(identity(&path)) {
            waiting.extend(entries(&path));
        }
        // One that cannot be read may be another program's secret.
        if path.is_file()
            && let Ok(text) = file::read_text(&path)
        {
            bytes += text.expose().len();
            let words = path.iter().skip(root.iter().count()).map(|it| it.to_string_lossy());
            let value = Secret::new(text.expose().trim_end_matches(['\r', '\n']).into());
            settings.push(Setting::generated(
                shown_path(&path),
                Vec::from_iter(words).join("."),
                value,
            ));
        }
    }
    Err(SettingsError::invalid(
        shown_path(root),
        format!(
            "it passes the limit of {MOST_IN_CONFIG_TREE} files or {MOST_MIB_IN_CONFIG_TREE} MiB in a config tree"
        ),
        "Give Kafka's settings as variables or with -X",
    ))
}

/// The same for every path to one file or folder.
pub(super) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

pub(super) fn subfolders(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|it| it.is_dir()).collect()
}

/// By name, without Kubernetes' own, such as `..data`.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let all = folder.read_dir().into_iter().flatten().flatten();
    let shown = all.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b".."));
    let mut paths = Vec::from_iter(shown.take(MOST_IN_CONFIG_TREE + 1).map(|it| it.path()));
    paths.sort();
    paths
}
