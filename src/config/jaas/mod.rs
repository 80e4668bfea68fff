//! Java's login configuration: `sasl.jaas.config`, or the `KafkaClient` section of a JAAS file.

mod expansion;
mod grammar;
mod tokens;

use std::collections::BTreeMap;
use std::path::Path;

use super::{Secret, SettingsError, file, redact, shown_path};

const SECTION: &str = "KafkaClient";

/// A login module and its options.
pub(crate) struct Entry {
    pub place: String,
    pub class: String,
    pub options: BTreeMap<String, Secret>,
}

impl Entry {
    /// A missing pair of quotes makes the next option, often the password, part of a name that is shown.
    pub fn refuse_stray_secrets(&self) -> Result<(), SettingsError> {
        self.options.iter().try_for_each(|(name, value)| {
            let Some(found) = redact::stray_in(name, value.expose()) else { return Ok(()) };
            Err(SettingsError::invalid(
                format!("{}, option {}", self.place, redact::shown_name(name)),
                format!("its value holds {found}"),
                r#"Give each option its own value, in its own quotes: username="..." password="...""#,
            ))
        })
    }
}

pub(crate) fn read_inline(place: &str, text: &str) -> Result<Entry, SettingsError> {
    let grammar::Module { class, options, .. } = grammar::inline(text)
        .map_err(|error| SettingsError::invalid(place, error.cause, error.fix))?;
    Ok(Entry { place: place.to_owned(), class, options })
}

/// There is at least one entry. `named_by` is the setting that gave the path.
pub(crate) fn read_file(
    path: &Path,
    named_by: &str,
    system_property: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Entry>, SettingsError> {
    let name = shown_path(path);
    let at = |line| file::line_of(path, line);
    let text = file::read_text(path)
        .map_err(|cause| SettingsError::invalid(&name, cause, format!("Correct {named_by}")))?;

    let mut sections = grammar::file(text.expose()).map_err(|error| error.in_file(path))?;
    let Some(modules) = sections.remove(SECTION).filter(|modules| !modules.is_empty()) else {
        return Err(SettingsError::invalid(
            &name,
            format!("it has no {SECTION} section with a login module"),
            format!("Add {SECTION} {{ ... }}; which is the only section that Kafka clients read"),
        ));
    };
    let entry = |grammar::Module { line, class, mut options }| {
        for (key, value) in &mut options {
            // The name between the braces is not shown, since it may be part of a password.
            *value = expansion::expand(value.expose(), &system_property).ok_or_else(|| {
                SettingsError::invalid(
                    at(line),
                    format!("{key} holds ${{...}}, and no system property has that name"),
                    "Add -Dname=value to KAFKA_OPTS. If the text is meant literally, move the login module to sasl.jaas.config",
                )
            })?;
        }
        Ok(Entry { place: at(line), class, options })
    };
    modules.into_iter().map(entry).collect()
}
