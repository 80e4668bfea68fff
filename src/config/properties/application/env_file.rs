//! A file of environment variables, as Docker, systemd or a shell would read it.

use crate::config::error::{MOST_SETTINGS, SyntaxError};
use crate::config::properties::keys;
use crate::config::properties::syntax::Entry;
use crate::config::{Secret, file};

/// Stands for a `$` that starts no reference, until those are found.
const PLAIN_DOLLAR: char = '\0';

pub(super) fn is_one(text: &str) -> bool {
    let is_upper = |name: &str| !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let has_client_key =
        |line: &str| line.split([' ', '=', ':']).next().is_some_and(keys::is_relevant);
    file::lines(text).filter_map(assignment).any(|(name, _)| is_upper(name) && name.contains('_'))
        && !file::lines(text).any(|line| {
            has_client_key(line.trim())
                || line
                    .split_once('=')
                    .is_some_and(|(key, _)| key.contains('.') && !key.contains([' ', '#']))
        })
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let name = name.trim();
    name.chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_')
        .then_some((name, value.trim_start()))
}

/// Lines that set no variable are passed over.
pub(super) fn parse(text: &str) -> Result<Vec<Entry>, SyntaxError> {
    let (mut lines, mut entries) = (file::lines(text).zip(1..), Vec::new());
    while let Some((first, line)) = lines.next() {
        let Some((name, rest)) = assignment(first) else { continue };
        if entries.len() == MOST_SETTINGS {
            return Err(SyntaxError::too_many_settings(line));
        }
        let value = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let later = lines.by_ref().flat_map(|(line, _)| "\n".chars().chain(line.chars()));
                let unclosed = || SyntaxError::new(line, "a quote is never closed", "Close it");
                quoted(rest.chars().skip(1).chain(later), quote).ok_or_else(unclosed)?
            }
            // Docker takes spaces and quotes as they are. Compose and a shell end the value at a comment.
            _ => rest.split(" #").next().unwrap_or_default().to_owned(),
        };
        let value = with_placeholders(Secret::new(value).expose());
        entries.push(Entry { line, key: name.into(), value: Secret::new(value), swallowed: None });
    }
    Ok(entries)
}

/// Up to the closing quote. A backslash escapes what it does in a shell.
fn quoted(mut chars: impl Iterator<Item = char>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some(text),
            '\\' if quote == '"' => match chars.next()? {
                '\n' => {}
                '$' => text.push(PLAIN_DOLLAR),
                c @ ('"' | '\\' | '`') => text.push(c),
                c => text.extend(['\\', c]),
            },
            '$' if quote == '\'' => text.push(PLAIN_DOLLAR),
            c => text.push(c),
        }
    }
}

/// `$NAME` stays as it is if there is no such variable, since it may be part of a password.
fn with_placeholders(text: &str) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.map(|part| {
        match part.split_at(
            part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len()),
        ) {
            ("", _) => format!("${part}"),
            (name, after) => format!("${{{name}:${name}}}{after}"),
        }
    });
    (first + &String::from_iter(rest))
        .replace(&format!("{PLAIN_DOLLAR}{{"), "\\${")
        .replace(PLAIN_DOLLAR, "$")
}
