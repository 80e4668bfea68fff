//! `--offsets`: groups that keep their offsets outside Kafka.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::values::{name, variable};
use crate::config::{SettingsError, Url, file_url_path, shown_name};
use crate::model::OffsetsSource;

/// How often a command reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Once,
    Repeatedly,
}

/// Not left to clap, whose message would quote a URL.
pub(super) fn of_flags(
    flags: &[String],
    reading: Reading,
) -> Result<BTreeMap<String, OffsetsSource>, SettingsError> {
    let mut sources = BTreeMap::new();
    for flag in flags {
        let invalid = |cause| {
            SettingsError::invalid(
                "--offsets",
                cause,
                "Write --offsets NAME=PATH, with another name for each",
            )
        };
        let (group, location) = flag
            .split_once('=')
            .filter(|(group, _)| !group.contains("://"))
            .ok_or_else(|| invalid("it names no group"))?;
        if sources.insert(group.to_owned(), source(group, location, reading)?).is_some() {
            return Err(invalid("a name is given twice"));
        }
    }
    Ok(sources)
}

pub(super) fn source(
    group: &str,
    location: &str,
    reading: Reading,
) -> Result<OffsetsSource, SettingsError> {
    let invalid = |cause, fix| {
        SettingsError::invalid(format!("the offsets of {}", shown_name(group)), cause, fix)
    };
    name(group).map_err(|cause| invalid(cause, "Write --offsets NAME=PATH"))?;
    let path = match (location, location.split_once("://")) {
        ("", _) => return Err(invalid("no path is given", "Write --offsets NAME=PATH")),
        ("-", _) => "/dev/stdin".into(),
        (_, Some((scheme, _))) if ["http", "https"].contains(&&*scheme.to_lowercase()) => {
            let fix = "Give a plain URL. If it needs a login, fetch it with curl and give the file";
            return Ok(OffsetsSource::Url(
                Url::parse(location).map_err(|cause| invalid(cause, fix))?.hidden(),
            ));
        }
        (_, Some(_)) => file_url_path(location).ok_or_else(|| {
            invalid(
                "only a local path or an http or https URL can be read",
                "Mount the storage, or copy the checkpoint's offsets, commits and sources",
            )
        })?,
        // A shell leaves `~` as it is after `NAME=`.
        _ => match location.strip_prefix("~/").zip(variable("HOME")) {
            Some((rest, home)) => PathBuf::from(home).join(rest),
            None => location.into(),
        },
    };
    if reading == Reading::Repeatedly
        && path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
    {
        return Err(invalid(
            "a pipe can be read only once, and this command reads again and again",
            "Give a file, and keep replacing it",
        ));
    }
    Ok(OffsetsSource::Path(path))
}
