//! Properties from every source, each remembering where it came from.

mod application;
mod foreign;
pub(crate) mod keys;
mod providers;
mod review;
mod syntax;

use std::collections::HashMap;

pub(crate) use application::Wanted;

use super::{Secret, SettingsError, redact, shown_value};
use crate::model::SettingsFault;

/// Sources are added weakest first.
#[derive(Default)]
pub(crate) struct Properties {
    by_key: HashMap<String, Property>,
    added: usize,
    warnings: Vec<SettingsFault>,
    /// How the file was read, unless it is a plain client file.
    pub reading: Option<String>,
    /// What that file wants before a key of Kafka's.
    pub key_prefix: Option<String>,
    /// Those of a file of environment variables.
    pub variables: Vec<(String, Secret)>,
}

pub(crate) struct Property {
    /// The source and key, for messages.
    pub place: String,
    value: Secret,
    order: usize,
    from_file: bool,
    /// Why a placeholder in it is not filled in.
    unresolved: Option<String>,
}

impl Property {
    fn of_file(place: String, value: Secret) -> Self {
        Self { place, value, order: 0, from_file: true, unresolved: None }
    }

    /// Trimmed, as Kafka trims every value.
    pub fn value(&self) -> &str {
        self.value.expose().trim_matches(|c| c <= ' ')
    }

    /// Higher for a source that beats another. The lines of the file are all 0.
    pub fn strength(&self) -> usize {
        if self.from_file { 0 } else { self.order }
    }

    pub fn invalid(&self, cause: impl Into<String>, fix: impl Into<String>) -> SettingsError {
        SettingsError::invalid(&self.place, cause, fix)
    }

    /// The choice that the value names, in any letter case.
    pub fn choose<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, SettingsError> {
        let find = |text: &str| choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let value = self.value();
        if let Some(&(_, choice)) = find(value) {
            return Ok(choice);
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        let cause =
            if shown_value(value, names.iter().copied()) == value && value.chars().all(is_word) {
                format!("`{value}` is not one of its values")
            } else if value.split(|c| !is_word(c)).any(|word| find(word).is_some()) {
                "quotes, a comment or other text on the line count as part of the value".into()
            } else {
                "that is not one of its values".into()
            };
        Err(self.invalid(cause, format!("Use one of {}", names.join(", "))))
    }
}

impl Properties {
    /// A later value replaces an earlier one, under any of its names.
    pub fn set(&mut self, source: &str, key: &str, value: Secret) {
        let property = Property::of_file(format!("{source} ({key})"), value);
        self.add(key, Property { from_file: false, ..property });
    }

    fn add(&mut self, key: &str, property: Property) {
        self.added += 1;
        let property = Property { order: self.added, ..property };
        self.by_key.insert(keys::canonical(key).to_owned(), property);
    }

    /// Refuses a value that holds a second setting or a secret, since values such as names are shown and sent.
    pub fn refuse_stray_secrets(&self) -> Result<(), SettingsError> {
        const FIX: &str = "Give each setting a line, or an -X, of its own, with only its own value";
        // The login module's options are checked one by one, once it is parsed.
        let checked = |key: &str| keys::is_relevant(key) && key != "sasl.jaas.config";
        for (key, property) in self.iter().filter(|(key, _)| checked(key)) {
            if let Some(found) = redact::stray_in(key, property.value()) {
                return Err(property.invalid(format!("its value holds {found}"), FIX));
            }
        }
        Ok(())
    }

    /// A property with an empty value counts as unset.
    pub fn get(&self, key: &str) -> Option<&Property> {
        self.even_if_empty(key).filter(|property| !property.value().is_empty())
    }

    pub fn even_if_empty(&self, key: &str) -> Option<&Property> {
        let key = keys::canonical(key);
        debug_assert!(
            keys::is_relevant(key) || key.starts_with("config.providers"),
            "{key} is read but not listed, so references in it are not expanded"
        );
        self.by_key.get(key)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(|property| property.value().to_owned())
    }

    /// Of several keys for one purpose, the one set last. An empty one from outside the file unsets all.
    pub fn latest<'k>(&self, keys: &[&'k str]) -> Option<(&'k str, &Property)> {
        keys.iter()
            .filter_map(|&key| Some((key, self.even_if_empty(key)?)))
            .filter(|(_, property)| !(property.from_file && property.value().is_empty()))
            .max_by_key(|(_, property)| property.order)
            .filter(|(_, property)| !property.value().is_empty())
    }

    /// In the order in which they were set.
    fn iter(&self) -> impl Iterator<Item = (&str, &Property)> {
        let mut all: Vec<_> = self.by_key.iter().map(|(key, value)| (&**key, value)).collect();
        all.sort_unstable_by_key(|(_, property)| property.order);
        all.into_iter()
    }
}
