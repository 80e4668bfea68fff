//! One line of CSV. csv-core quotes the names. The csv crate would also scan and copy each number, twice.

use std::io::{self, Write};

use crate::model::printable;

pub(super) struct Line {
    /// Each field so far, with a comma after it.
    bytes: Vec<u8>,
    rules: csv_core::Writer,
}

impl Line {
    pub fn new() -> Self {
        // Some locales split on the semicolon. As the comment character, it gets a field quoted.
        let rules = csv_core::WriterBuilder::new().comment(Some(b';')).build();
        Self { bytes: Vec::new(), rules }
    }

    /// One of our own, which needs no quotes.
    pub fn word(&mut self, word: Option<&str>) {
        if let Some(word) = word {
            self.bytes.extend_from_slice(word.as_bytes());
        }
        self.bytes.push(b',');
    }

    pub fn number(&mut self, number: Option<impl itoa::Integer>) {
        let mut digits = itoa::Buffer::new();
        self.word(number.map(|number| digits.format(number)));
    }

    /// A name from the cluster, as a field that neither a terminal nor a spreadsheet will act on.
    pub fn name(&mut self, name: Option<&str>) {
        let is_ordinary =
            |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'/');
        match name {
            Some(name) if name.starts_with('-') || !name.bytes().all(is_ordinary) => {
                self.unusual_name(name)
            }
            name => self.word(name),
        }
    }

    fn unusual_name(&mut self, name: &str) {
        let mut name = printable(name);
        if name.trim_start().starts_with(['=', '+', '-', '@']) {
            name = format!("'{name}").into();
        }
        if !self.rules.should_quote(name.as_bytes()) {
            return self.word(Some(&name));
        }
        let mut quoted = vec![0; name.len() * 2];
        let (.., length) = csv_core::quote(name.as_bytes(), &mut quoted, b'"', b'"', true);
        quoted.truncate(length);
        self.bytes.extend([b"\"", &quoted[..], b"\","].concat());
    }

    pub fn end(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.bytes.pop();
        self.bytes.push(b'\n');
        out.write_all(&self.bytes).map(|()| self.bytes.clear())
    }
}
