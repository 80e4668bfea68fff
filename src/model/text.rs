//! Small pieces of wording that every layer shares.

use std::borrow::Cow;
use std::fmt::Display;
use std::time::Duration;

use jiff::SpanRelativeTo;
use jiff::fmt::friendly::SpanParser;

const UNITS: [(&str, u64); 5] =
    [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// `1 group`, `3 groups`.
pub(crate) fn counted<N: Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `a, b and c`; a long list is cut to its first few and a count.
pub(crate) fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    let last = match items.count() {
        0 => shown.pop().unwrap_or_else(|| "none".into()),
        more => format!("{more} more"),
    };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// `group a`, `groups a and b`.
pub(crate) fn named<T: Display>(
    noun: &str,
    names: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> String {
    let names = names.into_iter();
    format!("{noun}{} {}", if names.len() == 1 { "" } else { "s" }, listed(names))
}

/// Whether a terminal would act on the character, reorder the text around it, or hide it.
pub(crate) fn is_unprintable(c: char) -> bool {
    let invisible = matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_control() || invisible
}

/// The text with every unprintable character written as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    // The first test is the quick one, and nearly every name passes it.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_unprintable(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

/// `0.4/s`, `1250/s`.
pub(crate) fn per_second(rate: f64) -> String {
    let decimals = match rate.abs() {
        0.0 | 10.0.. => 0,
        0.1.. => 1,
        _ => 3,
    };
    format!("{rate:.decimals$}/s")
}

/// For a program to read: four decimals still tell one offset an hour from none.
pub(crate) fn rounded_rate(rate: f64) -> f64 {
    (rate * 10_000.0).round() / 10_000.0
}

pub(crate) fn hex(bytes: &[u8], separator: &str) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(separator)
}

/// The candidates that `name` may be a typo of, likeliest first.
pub(crate) fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    const LONGEST_COMPARED: usize = 300;
    let name = name.trim().to_lowercase();
    let allowed = (name.chars().count() / 4).clamp(1, 3);
    let mut near: Vec<(usize, &str)> = candidates
        .into_iter()
        .filter(|candidate| candidate.len().max(name.len()) <= LONGEST_COMPARED)
        .map(|candidate| {
            let lower = candidate.to_lowercase();
            let distance = strsim::osa_distance(&name, &lower);
            let extends = name.len() >= 4 && lower.contains(&name);
            (if extends { distance.min(allowed) } else { distance }, candidate)
        })
        .filter(|&(distance, _)| distance <= allowed)
        .collect();
    near.sort_unstable();
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// `10s`, `1.5s`, `1h30m`, `7d`. What is finer than a millisecond is dropped.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    let span = SpanParser::new().parse_span(text);
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let millis = duration.ok().and_then(|duration| duration.as_millis().try_into().ok());
    millis.map(Duration::from_millis).ok_or_else(|| {
        "expected a number and ms, s, m, h or d, such as 10s or 1h30m. Days must be whole".into()
    })
}

/// The largest unit and the one below it: `20h 5m`, `1.5s`, `12ms`.
pub(crate) fn human_duration(duration: Duration) -> String {
    let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
    match millis {
        0 if !duration.is_zero() => "<1ms".into(),
        0..1000 => format!("{millis}ms"),
        1000..60_000 if millis % 1000 >= 100 => {
            format!("{}.{}s", millis / 1000, millis % 1000 / 100)
        }
        _ => {
            let mut units =
                UNITS.iter().skip_while(|&&(_, size)| millis < size).filter(|&&(_, size)| size > 1);
            let Some(&(unit, size)) = units.next() else { return format!("{millis}ms") };
            match units.next().map(|&(unit, below)| (millis % size / below, unit)) {
                Some((rest @ 1.., below)) => format!("{}{unit} {rest}{below}", millis / size),
                _ => format!("{}{unit}", millis / size),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english_and_stay_short() {
        assert_eq!(listed(["a"]), "a");
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
        assert_eq!(listed(1..=9), "1, 2, 3, 4, 5, 6 and 3 more");
    }

    #[test]
    fn text_cannot_steer_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}ü"), "a\\u{1b}[2J\\n\\u{9b}\\u{202e}ü");
    }

    #[test]
    fn suggests_only_similar_names() {
        let groups = ["billing", "billing-v2", "shipping", "fresh"];
        assert_eq!(closest("biling", groups), ["billing"]);
        assert_eq!(closest("Billing", groups), ["billing", "billing-v2"]);
        assert!(closest("audit", groups).is_empty());
    }

    #[test]
    fn durations_are_read_and_written() {
        for (text, human) in [
            ("250ms", "250ms"),
            ("1500ms", "1.5s"),
            ("10s", "10s"),
            ("90m", "1h 30m"),
            ("1h30m", "1h 30m"),
            ("1.5s", "1.5s"),
            ("7d", "7d"),
        ] {
            assert_eq!(human_duration(parse_duration(text).unwrap()), human);
        }
        for bad in ["", "10", "s", "1M", "1mo", "-1s", "99999999999d"] {
            assert!(parse_duration(bad).is_err(), "{bad}");
        }
    }
}
