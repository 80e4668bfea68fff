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
    let duration = parse_duration(text)?;
    if duration.is_zero() { Err("it must be more than 0".into()) } else { Ok(duration) }
}

pub(super) fn reroute(text: &str) -> Result<(String, String), &'static str> {
    let (advertised, instead) =
        text.split_once('=').ok_or("expected two addresses with `=` between them")?;
    Ok((advertised.to_owned(), instead.to_owned()))
}

pub(super) fn size(text: &str) -> Result<usize, &'static str> {
    const EXPECTED: &str = "expected a number of bytes, KiB, MiB or GiB, such as 512MiB";
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit: usize = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        _ => return Err(EXPECTED),
    };
    let bytes = digits.parse().ok().and_then(|count| unit.checked_mul(count));
    bytes.filter(|&bytes| bytes > 0).ok_or(EXPECTED)
}

pub(super) fn percent(text: &str) -> Result<u8, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(percent @ 1..=100) => Ok(percent),
        _ => Err("expected a whole number from 1 to 100"),
    }
}

/// An empty one counts as not set.
pub(super) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
