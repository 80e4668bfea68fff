//! Reading settings: properties, JAAS and URLs, with secrets kept out of every message.

mod environment;
mod error;
pub(crate) mod fields;
pub(crate) mod file;
mod input;
pub(crate) mod jaas;
pub(crate) mod properties;
pub(crate) mod redact;
mod secret;
pub(crate) mod url;

pub(crate) use environment::Environment;
pub use error::SettingsError;
pub(crate) use file::read_text;
pub(crate) use input::InputFile;
pub(crate) use properties::{Properties, Property, Wanted};
pub(crate) use redact::{HIDDEN, secret_in, shown_name, shown_path, shown_value};
pub(crate) use secret::Secret;
pub(crate) use url::{Url, file_url_path, url_encoded};
