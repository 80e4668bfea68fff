//! The stored format: a line of JSON that names the format and its version, then a line with the contents.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};

use super::forms::{self, Form};
use super::{Unreadable, integrity};
use crate::model::{History, Snapshot};

const NAME: &str = "lagprobe-snapshot";
/// Version 2 has more kinds of value than version 1, and changes none. So one reader serves both.
pub(super) const VERSION: u32 = 2;
const LONGEST_HEADER: u64 = 4096;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: String,
    pub version: u32,
}

impl Header {
    /// A line for each.
    pub fn write_with(&self, mut out: impl Write, contents: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut out, self)?;
        writeln!(out)?;
        serde_json::to_writer(&mut out, contents)?;
        writeln!(out)?;
        out.flush()
    }

    /// `None` unless the input starts with a header that names this format.
    pub fn version_of(format: &str, input: impl Read) -> Option<u32> {
        let mut start = serde_json::Deserializer::from_reader(input.take(LONGEST_HEADER));
        Some(Self::deserialize(&mut start).ok().filter(|header| header.format == format)?.version)
    }
}

pub(crate) struct Stored {
    pub snapshot: Snapshot,
    pub history: Option<History>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    snapshot: forms::Snapshot,
    history: Option<forms::History>,
}

pub(crate) fn write(
    out: impl Write,
    snapshot: &Snapshot,
    history: Option<&History>,
) -> io::Result<()> {
    Header { format: NAME.into(), version: VERSION }
        .write_with(out, &Contents { snapshot: Form::of(snapshot), history: history.map(Form::of) })
}

/// `None` for an empty input.
pub(crate) fn read(mut input: impl BufRead) -> Result<Option<Stored>, Unreadable> {
    match input.fill_buf()? {
        [] => return Ok(None),
        [0xef, 0xbb, 0xbf, ..] => input.consume(3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(Unreadable::Utf16),
        [0x1f, 0x8b, ..] => return Err(Unreadable::Gzip),
        _ => {}
    }
    let version = Header::version_of(NAME, input.by_ref()).ok_or(Unreadable::NotASnapshot)?;
    if !(1..=VERSION).contains(&version) {
        return Err(Unreadable::OtherVersion(version));
    }
    let Contents { snapshot, history } = serde_json::from_reader(input)?;
    let bounds = snapshot.bounds();
    let (snapshot, history) =
        (snapshot, history).into_model(&bounds).map_err(Unreadable::Damaged)?;
    integrity::check(&snapshot).map_err(|what| Unreadable::Damaged(what.into()))?;
    Ok(Some(Stored { snapshot, history }))
}
