//! The syntax of a properties file: Java's, or kcat's where the keys are librdkafka's.

use super::keys::{self, Dialect};
use crate::config::error::{MOST_SETTINGS, SyntaxError};
use crate::config::{Secret, file};

const SEPARATORS: [char; 2] = ['=', ':'];
const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

#[derive(Clone)]
pub(super) struct Entry {
    pub line: usize,
    pub key: String,
    pub value: Secret,
    /// The first continuation line that reads as a setting of its own.
    pub swallowed: Option<usize>,
}

/// A client's file, in whichever dialect its keys show.
pub(super) fn parse(text: &str) -> Result<Vec<Entry>, SyntaxError> {
    let dialect = Dialect::of_file(lines(text).map(|line| split(line).0));
    entries(text, |key| keys::takes_escapes(key, dialect))
}

pub(super) fn parse_java(text: &str) -> Result<Vec<Entry>, SyntaxError> {
    entries(text, |_| true)
}

fn entries(text: &str, takes_escapes: impl Fn(&str) -> bool) -> Result<Vec<Entry>, SyntaxError> {
    let mut lines = lines(text).zip(1..);
    let mut entries = Vec::new();
    while let Some((first, line)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        if entries.len() == MOST_SETTINGS {
            return Err(SyntaxError::too_many_settings(line));
        }
        let (key, value) = split(first);
        if !takes_escapes(key) {
            // These two are the only escapes that kcat knows.
            let value = Secret::new(value.replace("\\:", ":").replace("\\=", "="));
            entries.push(Entry { line, key: key.to_owned(), value, swallowed: None });
            continue;
        }
        let (mut logical, mut last, mut swallowed) = (first.to_owned(), first, None);
        while last.chars().rev().take_while(|&c| c == '\\').count() % 2 == 1 {
            logical.pop();
            let Some((next, number)) = lines.next() else { break };
            swallowed = swallowed.or(keys::is_known(split(next).0).then_some(number));
            logical.push_str(next);
            last = next;
        }
        let logical = Secret::new(logical);
        let (key, value) = split(logical.expose());
        let unescaped = |text| {
            let cause = r"a \u escape needs four hexadecimal digits";
            unescape(text).ok_or_else(|| SyntaxError::new(line, cause, r"Write a backslash as \\"))
        };
        let (key, value) = (unescaped(key)?, Secret::new(unescaped(value)?));
        entries.push(Entry { line, key, value, swallowed });
    }
    Ok(entries)
}

/// Each line without its indent. Joining two files leaves a byte-order mark at the start of a line.
fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    file::lines(text).map(|line| {
        line.trim_start_matches(|c| BLANKS.contains(&c) || "\u{feff}\u{a0}".contains(c))
    })
}

/// The key ends at the first `=`, `:` or blank that is not escaped.
fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.find(|c: char| {
        let ends = !escaped && (SEPARATORS.contains(&c) || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (key, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (key, rest.strip_prefix(SEPARATORS).unwrap_or(rest).trim_start_matches(BLANKS))
}

fn unescape(text: &str) -> Option<String> {
    // UTF-16, since a character beyond the basic plane is written as two escapes.
    let mut units = Vec::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match if c == '\\' { chars.next() } else { None } {
            None => c,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some('u') => {
                let unit =
                    (0..4).try_fold(0, |unit, _| Some(unit * 16 + chars.next()?.to_digit(16)?))?;
                units.push(u16::try_from(unit).ok()?);
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(Secret::new(units).expose()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let entries = parse(text).unwrap();
        entries.iter().map(|e| format!("{} {}={}", e.line, e.key, e.value.expose())).collect()
    }

    #[test]
    fn reads_separators_comments_continuations_and_escapes() {
        for (text, expected) in [
            ("a=1\r\n# no\r\n b : 2\\\r\n   3\ne", &["1 a=1", "3 b=23", "5 e="][..]),
            ("a 1\rb\t=\t=2", &["1 a=1", "2 b==2"]),
            ("c\\=d \\u00e9\\n\\ud83d\\ude00\\q", &["1 c=d=\u{e9}\n\u{1f600}q"]),
            ("! a comment is not continued\\\na=1", &["2 a=1"]),
            ("a=1\\\\\nb=2\\", &["1 a=1\\", "2 b=2"]),
            ("a=1\\\n#2\\\n\nb=3", &["1 a=1#2", "4 b=3"]),
            ("a=1\n\u{feff}b=2", &["1 a=1", "2 b=2"]),
        ] {
            assert_eq!(read(text), expected, "{text:?}");
        }
    }

    #[test]
    fn a_backslash_means_what_it_means_to_the_client_that_owns_the_file() {
        for (text, expected) in [
            ("sasl.password=a\\tb\\\nx=1", "1 sasl.password=a\\tb\\"),
            ("sasl.password=a\\=b\\:c", "1 sasl.password=a=b:c"),
            ("ssl.key.password=a\\\\b\nssl.key.location=k", "1 ssl.key.password=a\\\\b"),
            ("ssl.key.password=a\\\\b\nssl.truststore.location=t", "1 ssl.key.password=a\\b"),
            ("ssl.key.password=a\\\\b", "1 ssl.key.password=a\\b"),
            ("ssl.ca.pem=a\\n\\\n b", "1 ssl.ca.pem=a\nb"),
        ] {
            assert_eq!(read(text)[0], expected, "{text:?}");
        }
    }

    #[test]
    fn a_broken_escape_names_its_line() {
        assert_eq!(parse("a=1\nb=C:\\users").err().map(|error| error.line), Some(2));
    }
}
