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

/// A number of offsets.
pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    let (number, zeros) = match (text.strip_suffix(['k', 'K']), text.strip_suffix('M')) {
        (Some(number), _) => (number, 3),
        (_, Some(number)) => (number, 6),
        _ if text.ends_with(['s', 'm', 'h']) => {
            return Err(
                "expected a count, such as 1000, 10k or 1.5M. A time goes with the flags for age",
            );
        }
        _ => (text, 0),
    };
    let (whole, fraction) = number.split_once('.').filter(|_| zeros > 0).unwrap_or((number, ""));
    let count = format!("{whole}{fraction:0<zeros$}")
        .parse()
        .ok()
        .filter(|_| !whole.is_empty() && fraction.len() <= zeros);
    count.ok_or("expected a whole number, such as 1000, 10k or 1.5M")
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

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn a_count_may_be_in_thousands_or_millions() {
        let counts = ["0", "10k", "10K", "1.5M", "0.001k"].map(|it| count(it).unwrap());
        assert_eq!(counts, [0, 10_000, 10_000, 1_500_000, 1]);
        for text in ["", "k", "5m", "1.5", "1.0001k", "-1", "1,000", "18446744073709551615k"] {
            assert!(count(text).is_err(), "{text}");
        }
    }
}
