//! From a file's bytes to its settings, whichever syntax it has.

use std::path::Path;

use super::{Setting, env_file, yaml};
use crate::config::properties::{foreign, keys, syntax};
use crate::config::{SettingsError, file, shown_path};
use crate::model::{SettingsFault, SettingsFaultKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Properties,
    Yaml,
    Variables,
}

pub(super) struct Parsed {
    pub format: Format,
    pub documents: Vec<Vec<Setting>>,
}

pub(super) fn read(
    path: &Path,
    warnings: &mut Vec<SettingsFault>,
) -> Result<Parsed, SettingsError> {
    let unreadable = |cause| {
        SettingsError::invalid(
            shown_path(path),
            cause,
            "Correct the path, or the file's permissions",
        )
    };
    parse(path, file::read_limited(path).map_err(unreadable)?.expose(), warnings)
}

pub(super) fn parse(
    path: &Path,
    bytes: &[u8],
    warnings: &mut Vec<SettingsFault>,
) -> Result<Parsed, SettingsError> {
    let text = file::decode(bytes);
    let text = text.expose();
    if let Some((kind, fix)) = foreign::recognise(bytes, text) {
        let cause = format!("it is {kind}, not a properties file");
        return Err(SettingsError::invalid(shown_path(path), cause, fix));
    }
    let is_named_yaml = path.extension().is_some_and(|it| it == "yml" || it == "yaml");
    let (format, documents) = if is_named_yaml || foreign::is_yaml(text) {
        (Format::Yaml, yaml::parse(text))
    } else if path.to_string_lossy().ends_with(".env") && !text.contains("bootstrap.servers")
        || env_file::is_one(text)
    {
        (Format::Variables, env_file::parse(text).map(|entries| vec![entries]))
    } else {
        (Format::Properties, syntax::parse(text).map(|entries| split_documents(text, entries)))
    };
    let (mut parsed, place) = (Parsed { format, documents: Vec::new() }, shown_path(path));
    for entries in documents.map_err(|error| error.in_file(path))? {
        let mut settings: Vec<Setting> = Vec::new();
        for syntax::Entry { line, key, value, swallowed } in entries {
            let source = format!("{place}, line {line}");
            if let Some(line) = swallowed {
                let fault = SettingsFault::new(
                    SettingsFaultKind::Invalid,
                    &source,
                    format!("a backslash at the end of a line joins line {line} to this setting"),
                    "Remove the backslash, or double it if it belongs to the value",
                );
                if keys::is_relevant(&key) {
                    return Err(SettingsError(fault));
                }
                warnings.push(fault);
            }
            // The items of a list become one value, with commas.
            match (list_of(&key), settings.last_mut()) {
                (Some(list), Some(last)) if last.key == list && !key.ends_with("[0]") => {
                    last.value.append(",", &value);
                }
                (list, _) => {
                    settings.push(Setting::new(source, list.unwrap_or(&key).into(), value))
                }
            }
        }
        parsed.documents.push(settings);
    }
    Ok(parsed)
}

/// `a` for `a[2]`.
fn list_of(key: &str) -> Option<&str> {
    let (list, index) = key.strip_suffix(']')?.rsplit_once('[')?;
    index.parse::<u32>().is_ok().then_some(list)
}

/// Spring starts a new document at `#---`, which is a comment to every other reader.
fn split_documents(text: &str, entries: Vec<syntax::Entry>) -> Vec<Vec<syntax::Entry>> {
    let marks =
        file::lines(text).zip(1..).filter(|(line, _)| matches!(line.trim_end(), "#---" | "!---"));
    let mut marks = marks.map(|(_, number)| number).peekable();
    let mut documents: Vec<Vec<_>> = Vec::new();
    for entry in entries {
        let passed = std::iter::from_fn(|| marks.next_if(|&mark| mark < entry.line)).count();
        match documents.last_mut() {
            Some(document) if passed == 0 => document.push(entry),
            _ => documents.push(vec![entry]),
        }
    }
    documents
}
