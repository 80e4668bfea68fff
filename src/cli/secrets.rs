//! Parsing the command line without repeating a secret that was typed in the wrong place.

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};

use crate::config::{HIDDEN, secret_in, shown_path, shown_value};
use crate::findings::Code;

/// The only flags whose values may hold secrets.
const PROPERTY_FLAG: &str = "-X";
const URL_FLAGS: [&str; 2] = ["--webhook", "--proxy"];

/// `correct` sees an error before its secrets are hidden.
pub(super) fn parse<P: Parser>(
    arguments: &[OsString],
    correct: impl FnOnce(Error) -> Error,
) -> Result<P, Error> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let parsed =
        P::try_parse_from(arguments).map_err(|error| without_secrets(correct(error), &words))?;
    refuse_secrets(&words).map(|()| parsed)
}

/// The value of any other flag is a name or path, which reports, snapshots and requests repeat.
fn refuse_secrets(words: &[&str]) -> Result<(), Error> {
    for (number, (&previous, &word)) in (1..).zip(words.iter().zip(words.iter().skip(1))) {
        let is_for_secrets = URL_FLAGS
            .into_iter()
            .chain([PROPERTY_FLAG])
            .any(|flag| previous == flag || word.starts_with(flag));
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, value),
            _ => (previous, word),
        };
        if !is_for_secrets
            && !Path::new(value).exists()
            && let Some(secret) = secret_in(value)
        {
            let has_flag = is_flag(flag) && (value != word || !word.starts_with('-'));
            let place = match has_flag {
                true => format!("the value of {flag}"),
                false => format!("argument {number}"),
            };
            let fix =
                "Give a name or a path there. A property goes in the properties file, or after -X";
            let message = format!("{place} holds {secret}. {fix}\n");
            return Err(Error::raw(ErrorKind::ValueValidation, message));
        }
    }
    Ok(())
}

/// Whether it has the form of `-g` or `--group-regex`, with nothing joined to it.
fn is_flag(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(name) => name.bytes().all(|byte| byte.is_ascii_lowercase() || b"-._".contains(&byte)),
        None => word.starts_with('-') && word.len() == "-g".len(),
    }
}

/// clap quotes what it refuses.
fn without_secrets(mut error: Error, words: &[&str]) -> Error {
    let context = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => ContextKind::InvalidValue,
    };
    let Some(ContextValue::String(word)) = error.get(context) else { return error };
    // A property without quotes falls apart into stray words, and a password may be any of them.
    let may_be_property = context == ContextKind::InvalidArg
        && !word.starts_with("--")
        && word.len() > "-x".len()
        && words.iter().any(|word| word.starts_with(PROPERTY_FLAG));
    let is_near_miss = [ContextKind::Suggested, ContextKind::SuggestedValue]
        .into_iter()
        .any(|suggestion| error.get(suggestion).is_some());
    let codes = Code::ALL.iter().map(|code| code.as_str());
    let is_plain = is_flag(word)
        || (is_near_miss && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
        || shown_path(Path::new(word)) == *word
        || (context == ContextKind::InvalidValue && shown_value(word, codes) == word);
    if is_plain && !may_be_property {
        return error;
    }
    let position = words.iter().position(|it| it == word).map(|it| format!("it is argument {it}"));
    let quoting = may_be_property.then(|| "write each property as -X 'KEY=VALUE'".into());
    let tips: Vec<_> = position.into_iter().chain(quoting).map(Into::into).collect();
    error.insert(context, ContextValue::String(HIDDEN.into()));
    // A tip may repeat the word.
    error.remove(ContextKind::Suggested);
    if !tips.is_empty() {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
    }
    error
}
