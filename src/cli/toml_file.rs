//! Reading a TOML file, with errors that name the line and show no secret.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::config::{Secret, SettingsError, file, read_text, shown_name, shown_path, shown_value};
use crate::model::closest;

/// Room for thousands of rules. Parsing TOML can take a hundred times its size.
const MOST_KIB: usize = 512;

pub(super) struct TomlFile<'a> {
    path: &'a Path,
    text: Secret,
}

impl<'a> TomlFile<'a> {
    /// `flag` is the one that names it.
    pub fn read(path: &'a Path, flag: &str) -> Result<Self, SettingsError> {
        let invalid =
            |cause: String, fix: &str| SettingsError::invalid(shown_path(path), cause, fix);
        let text = read_text(path).map_err(|cause| invalid(cause, &format!("Correct {flag}")))?;
        if text.expose().len() > MOST_KIB << 10 {
            return Err(invalid(
                format!("it is larger than the limit of {MOST_KIB} KiB"),
                "Shorten it",
            ));
        }
        Ok(Self { path, text })
    }

    /// `form` says how such a file is written.
    pub fn parse<T: DeserializeOwned>(&self, form: &str) -> Result<T, SettingsError> {
        toml::from_str(self.text.expose()).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (cause, fix) =
                match self.text.expose().lines().nth(self.line_at(offset)).and_then(look_alike) {
                    Some(what) => (format!("it has {what}"), "Type the line again".into()),
                    None => (
                        without_secrets(error.message()),
                        nearest_key(error.message()).unwrap_or(form.into()),
                    ),
                };
            SettingsError::invalid(self.place_at(offset), cause, fix)
        })
    }

    pub fn place_at(&self, offset: usize) -> String {
        file::line_of(self.path, self.line_at(offset) + 1)
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.expose().get(..offset).unwrap_or_default().matches('\n').count()
    }

    /// The text itself, or what `${env:NAME}` or `${file:PATH}` refers to. A path starts at this file's folder.
    pub fn secret(&self, text: &toml::Spanned<String>) -> Result<Secret, SettingsError> {
        let reference =
            text.get_ref().strip_prefix("${").and_then(|it| it.strip_suffix('}')?.split_once(':'));
        let value = match reference {
            None => return Ok(Secret::new(text.get_ref().clone())),
            Some(("env", name)) => std::env::var(name)
                .map(Secret::new)
                .map_err(|_| format!("the variable {} is not set", shown_name(name))),
            Some(("file", path)) => {
                let path = self.beside(path.as_ref());
                read_text(&path).map_err(|cause| format!("{}: {cause}", shown_path(&path)))
            }
            Some(_) => Err("it is neither ${env:NAME} nor ${file:PATH}".into()),
        };
        let fix = "Provide the value there, or correct the reference";
        let value = value.map_err(|cause| {
            SettingsError::invalid(self.place_at(text.span().start), cause, fix)
        })?;
        Ok(Secret::new(value.expose().trim().into()))
    }

    pub fn beside(&self, path: &Path) -> PathBuf {
        self.path.with_file_name("").join(path)
    }
}

fn nearest_key(message: &str) -> Option<String> {
    let (key, expected) = message.strip_prefix("unknown field `")?.rsplit_once("`, expected")?;
    Some(format!("Did you mean {}?", closest(key, expected.split('`').skip(1).step_by(2)).first()?))
}

/// serde quotes a key or string that it did not expect, and the file may be another one, with secrets.
fn without_secrets(message: &str) -> String {
    let quoted = [("unknown field `", "`, expected"), ("string \"", "\", expected")];
    let shown = quoted.into_iter().find_map(|(opening, closing)| {
        let (before, rest) = message.split_once(opening)?;
        let (text, after) = rest.rsplit_once(closing)?;
        Some([before, opening, shown_value(text, after.split('`')), closing, after].concat())
    });
    shown.unwrap_or_else(|| message.into())
}

/// What a line pasted from a web page or a chat holds in place of TOML's own characters.
fn look_alike(line: &str) -> Option<&'static str> {
    line.chars().take_while(|&c| c != '#').find_map(|c| match c {
        '\u{a0}' => Some("a no-break space"),
        '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' => Some("a curly quote"),
        _ => None,
    })
}
