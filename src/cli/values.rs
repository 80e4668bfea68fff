//! Reading the values of flags and of environment variables.

use std::env;
use std::ffi::OsString;
use std::time::Duration;

use crate::model::{NamePattern, PatternError, parse_duration};

pub(super) fn name(text: &str) -> Result<String, &'static str> {
    match i16::try_from(text.len()) {
        Ok(0) => Err("a name cannot be empty"),
        Ok(_) => Ok(text.to_owned()),
        Err(_) => Err("a name cannot be longer than 32,767 bytes"),
    }
}

pub(super) fn pattern(text: &str) -> Result<String, PatternError> {
    NamePattern::check_syntax(text).map(|()| text.to_owned())
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "it must be more than 0".into())
}

pub(super) fn reroute(text: &str) -> Result<(String, String), &'static str> {
    let (advertised, instead) =
        text.split_once('=').ok_or("expected two addresses with `=` between them")?;
    Ok((advertised.to_owned(), instead.to_owned()))
}

pub(super) fn size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes =
        digits.parse::<usize>().ok().zip(unit).and_then(|(count, unit)| count.checked_mul(unit));
    bytes
        .filter(|&bytes| bytes > 0)
        .ok_or("expected a number of bytes, KiB, MiB or GiB, such as 512MiB")
}

pub(super) fn percent(text: &str) -> Result<u8, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (1..=100).contains(percent))
        .ok_or("expected a whole number from 1 to 100")
}

/// An empty one counts as not set.
pub(super) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
