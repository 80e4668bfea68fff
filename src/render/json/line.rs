//! Any value as one line of JSON.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};

use crate::model::is_unprintable;

pub(crate) fn write_line(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    // Serde makes many tiny writes, which are cheap only on a buffer of a known type.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    append_line(&mut out, document)?;
    out.flush()
}

/// For one of many short lines, which should not each be flushed.
pub(crate) fn append_line(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Inert))?;
    writeln!(out)
}

/// Compact JSON in which the characters that JSON allows but a terminal acts on are escaped as well.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return CompactFormatter.write_string_fragment(out, fragment);
        }
        fragment.chars().try_for_each(|c| match is_unprintable(c) {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => write!(out, "{c}"),
        })
    }
}
