//! YAML as settings, with the keys that Spring gives it: `a.b[0].c`.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::config::Secret;
use crate::config::error::{MOST_SETTINGS, SyntaxError};
use crate::config::properties::syntax::Entry;

const MOST_DEPTH: usize = 64;
/// Nesting and aliases repeat keys and values, so the size of the file does not bound these.
const MOST_BYTES: usize = 8 << 20;
const LONGEST_KEY: usize = 1000;
const FIX: &str = "Correct the YAML. Indent with spaces, and quote a value that holds `: ` or ` #`, or starts with `@`. A file with @name@ needs Maven to fill it in";

struct Reader<E> {
    events: E,
    line: usize,
    entries: Vec<Entry>,
    bytes: usize,
    /// The length of the key that each anchor stands at, and the entries under it.
    anchors: HashMap<usize, (usize, Range<usize>)>,
}

/// The entries of each document.
pub(super) fn parse(text: &str) -> Result<Vec<Vec<Entry>>, SyntaxError> {
    // The parser's own message is not shown, since it may quote a character of a password.
    let events = Parser::new_from_str(text).map(|event| match event {
        Ok((event, span)) => Ok((event, span.start.line())),
        Err(error) => Err(SyntaxError::new(error.marker().line(), "it is not valid YAML", FIX)),
    });
    let mut reader =
        Reader { events, line: 1, entries: Vec::new(), bytes: 0, anchors: HashMap::new() };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            Event::StreamEnd => break,
            Event::DocumentStart(_) => {
                let (start, root) = (reader.entries.len(), reader.next()?);
                reader.node("", root, 0)?;
                documents.push(start..reader.entries.len());
            }
            _ => {}
        }
    }
    let documents = documents.into_iter().filter(|range| !range.is_empty());
    Ok(documents.filter_map(|range| Some(reader.entries.get(range)?.to_vec())).collect())
}

impl<'a, E: Iterator<Item = Result<(Event<'a>, usize), SyntaxError>>> Reader<E> {
    fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        let (event, line) = self.events.next().ok_or_else(|| self.error("it ends too soon"))??;
        self.line = line;
        Ok(event)
    }

    fn error(&self, cause: &str) -> SyntaxError {
        SyntaxError::new(self.line, cause, FIX)
    }

    fn node(&mut self, key: &str, event: Event<'a>, depth: usize) -> Result<(), SyntaxError> {
        if depth > MOST_DEPTH || key.len() > LONGEST_KEY {
            return Err(self.error("it is nested too deeply"));
        }
        let start = self.entries.len();
        let anchor = match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "~" | "null");
                self.add(key.into(), Secret::new(if is_null { "".into() } else { text.into() }))?;
                anchor
            }
            Event::SequenceStart(anchor, _) => {
                for index in 0.. {
                    match self.next()? {
                        Event::SequenceEnd => break,
                        // The list of a merge key.
                        item @ Event::Alias(_) if key.is_empty() || key.ends_with('.') => {
                            self.node(key, item, depth + 1)?
                        }
                        item => self.node(&format!("{key}[{index}]"), item, depth + 1)?,
                    }
                }
                anchor
            }
            Event::MappingStart(anchor, _) => self.mapping(key, depth).map(|()| anchor)?,
            Event::Alias(anchor) => return self.repeat(key, anchor),
            _ => return Err(self.error("it is not valid YAML")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (key.len(), start..self.entries.len()));
        }
        Ok(())
    }

    fn mapping(&mut self, key: &str, depth: usize) -> Result<(), SyntaxError> {
        let (start, dot) = (self.entries.len(), if key.is_empty() { "" } else { "." });
        loop {
            let name = match self.next()? {
                Event::MappingEnd => return Ok(()),
                Event::Scalar(name, ..) => name,
                _ => {
                    return Err(self
                        .error("a key is not plain text, as in a template that is not filled in"));
                }
            };
            let (before, value) = (self.entries.len(), self.next()?);
            if name != "<<" {
                self.node(&format!("{key}{dot}{name}"), value, depth + 1)?;
                continue;
            }
            self.node(&format!("{key}{dot}"), value, depth + 1)?;
            // The mapping's own keys win, wherever they stand, so they are given again.
            self.entries
                .get(start..before)
                .unwrap_or_default()
                .to_vec()
                .into_iter()
                .try_for_each(|own| self.add(own.key, own.value))?;
        }
    }

    fn repeat(&mut self, key: &str, anchor: usize) -> Result<(), SyntaxError> {
        let (length, range) = self
            .anchors
            .get(&anchor)
            .cloned()
            .ok_or_else(|| self.error("an alias refers to itself"))?;
        for entry in self.entries.get(range).unwrap_or_default().to_vec() {
            let rest = entry.key.get(length..).unwrap_or_default();
            let rest = if key.is_empty() || key.ends_with('.') {
                rest.trim_start_matches('.')
            } else {
                rest
            };
            self.add(format!("{key}{rest}"), entry.value)?;
        }
        Ok(())
    }

    fn add(&mut self, key: String, value: Secret) -> Result<(), SyntaxError> {
        self.bytes += key.len() + value.expose().len();
        if self.entries.len() == MOST_SETTINGS || self.bytes > MOST_BYTES {
            return Err(SyntaxError::too_many_settings(self.line));
        }
        self.entries.push(Entry { line: self.line, key, value, swallowed: None });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let line = |entry: &Entry| format!("{}={}", entry.key, entry.value.expose());
        parse(text)
            .unwrap()
            .iter()
            .map(|it| Vec::from_iter(it.iter().map(line)).join(" "))
            .collect()
    }

    #[test]
    fn reads_nesting_lists_documents_and_aliases() {
        for (text, expected) in [
            ("a:\n  b.c: 1\n  d: [x, y]\n  e: ~", &["a.b.c=1 a.d[0]=x a.d[1]=y a.e="][..]),
            ("a: 1\n---\n---\nb: >-\n  x\n  y", &["a=1", "=", "b=x y"]),
            ("a: &s {b: 1}\nc: *s", &["a.b=1 c.b=1"]),
            (
                "a: &s {b: 1, c: 1}\nd:\n  b: 2\n  <<: [*s]",
                &["a.b=1 a.c=1 d.b=2 d.b=1 d.c=1 d.b=2"],
            ),
            (r#"{"a": {"b": "1"}}"#, &["a.b=1"]),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn refuses_what_would_fill_memory_or_the_stack() {
        let doubling = (1..40).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1));
        let doubling = format!("a0: &a0 x\n{}", String::from_iter(doubling));
        for text in [doubling, format!("a: {}", "[".repeat(100_000)), "a: &a [*a]".into()] {
            assert!(parse(&text).is_err());
        }
    }
}
