//! The labels that a rule gives its groups.

use std::collections::BTreeMap;

use toml::Spanned;

use super::toml_file::TomlFile;
use crate::config::{SettingsError, shown_name};

/// Those of our series, and those that Prometheus and the shipped alerts set.
const TAKEN: &str = "address alertname alertstate client_id cluster cluster_name code consumer_id consumergroup coverage group health \
                     id instance job le member_host outcome partition quantile severity state status topic type version";
/// Each is repeated in every series of a group.
const MOST_LABELS: usize = 16;
const LONGEST: usize = 128;

pub(super) fn checked(
    labels: BTreeMap<Spanned<String>, String>,
    toml: &TomlFile,
) -> Result<BTreeMap<String, String>, SettingsError> {
    let count = labels.len();
    let check = |(name, value): (Spanned<String>, String)| {
        let (start, name) = (name.span().start, name.into_inner());
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (cause, fix) = match () {
            () if !is_valid => (
                "is not a name that Prometheus allows".into(),
                "Use letters, digits and `_`, starting with a letter",
            ),
            () if TAKEN.split(' ').any(|it| it == name) => {
                ("is set by lagprobe or by Prometheus".into(), "Choose another name, such as team")
            }
            () if value.is_empty() => (
                "is empty, which Prometheus takes for no label".into(),
                "Give it a value, or remove it",
            ),
            () if name.len().max(value.len()) > LONGEST => {
                (format!("passes the limit of {LONGEST} bytes"), "Shorten it")
            }
            () if count > MOST_LABELS => {
                (format!("is one of {count}, and the limit is {MOST_LABELS}"), "Remove some")
            }
            () => return Ok((name, value)),
        };
        Err(SettingsError::invalid(
            toml.place_at(start),
            format!("the label {} {cause}", shown_name(&name)),
            fix,
        ))
    };
    labels.into_iter().map(check).collect()
}
