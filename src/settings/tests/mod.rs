//! Settings built from files, as a user's would be.

mod applications;
mod files;
mod key_material;
mod providers;
#[cfg(feature = "cli")]
mod spring_boot;

use std::io::Write;

use tempfile::NamedTempFile;

use super::{Settings, SettingsBuilder, SettingsError};
use crate::model::SettingsFault;

pub(crate) fn file_holding(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn from(file: &NamedTempFile) -> SettingsBuilder {
    Settings::builder().bootstrap_servers("kafka").properties_file(file.path())
}

fn build(content: impl AsRef<[u8]>) -> Result<Settings, SettingsError> {
    from(&file_holding(content)).build()
}

/// Every password in these tests holds `hunter2` or `-secret`.
#[track_caller]
fn assert_says(fault: &SettingsFault, phrase: &str) {
    let text = SettingsError(fault.clone()).to_string();
    assert!(text.contains(phrase), "expected {phrase:?} in: {text}");
    assert!(!text.contains("hunter2") && !text.contains("-secret"), "a secret is shown: {text}");
}

#[track_caller]
fn assert_warns_once(settings: &Settings, phrase: &str) {
    let warnings = settings.profile(false).warnings;
    assert_eq!(warnings.len(), 1, "expected {phrase:?} in: {warnings:?}");
    assert_says(&warnings[0], phrase);
}
