//! The stored format: a line of JSON that names the format and its version, then a line with the contents.
//!
//! The contents are the model's types as serde writes them, so renaming one of their fields changes the format.
//! The frozen samples in the tests hold them to it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Unreadable, integrity};
use crate::model::{
    Address, Ages, Api, ClientProfile, Cluster, ConnectionRecord, Depth, Endpoint, Extent,
    Failures, Group, History, ListenerProbe, MissingGroup, NamePattern, Observed, Query,
    SettingsFault, Snapshot, Topic, Visibility,
};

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

#[derive(Deserialize)]
pub(crate) struct Stored {
    #[serde(with = "SnapshotFields")]
    pub snapshot: Snapshot,
    pub history: Option<History>,
}

#[derive(Serialize)]
struct Contents<'a> {
    #[serde(with = "SnapshotFields")]
    snapshot: &'a Snapshot,
    history: Option<&'a History>,
}

/// [`Snapshot`] and [`Query`] are public, and deriving serde's traits on them would put those in the public API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Snapshot")]
struct SnapshotFields {
    taken_at: Timestamp,
    #[serde(with = "QueryFields")]
    query: Query,
    client: ClientProfile,
    settings_fault: Option<SettingsFault>,
    connections: Vec<ConnectionRecord>,
    probes: Vec<ListenerProbe>,
    bootstrap: Vec<(Address, Observed<Option<String>>)>,
    cluster: Option<Cluster>,
    visibility: Visibility,
    groups: Vec<Group>,
    missing_groups: Vec<MissingGroup>,
    topics: Vec<Topic>,
    other_groups: Vec<String>,
    other_topics: Vec<String>,
    reply_times: BTreeMap<Api, Duration>,
    throttles: Vec<(Endpoint, Duration)>,
    failures: Failures,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Query")]
struct QueryFields {
    groups: BTreeSet<String>,
    topics: BTreeSet<String>,
    #[serde(deserialize_with = "NamePattern::deserialize_list")]
    included: Vec<NamePattern>,
    #[serde(deserialize_with = "NamePattern::deserialize_list")]
    excluded: Vec<NamePattern>,
    accepts_hidden_groups: bool,
    accepts_hidden_topics: bool,
    #[serde(skip)]
    accepts_unread_partitions: bool,
    #[serde(skip)]
    earlier_topics: BTreeSet<String>,
    #[serde(skip)]
    earlier_groups: BTreeSet<String>,
    #[serde(skip)]
    held_up_groups: BTreeSet<String>,
    depth: Depth,
    ages: Ages,
    #[serde(default)]
    read_batches: bool,
    #[serde(default)]
    accepts_expiry: bool,
    #[serde(skip)]
    extent: Extent,
}

pub(crate) fn write(
    out: impl Write,
    snapshot: &Snapshot,
    history: Option<&History>,
) -> io::Result<()> {
    Header { format: NAME.into(), version: VERSION }
        .write_with(out, &Contents { snapshot, history })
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
    let stored: Stored = serde_json::from_reader(input)?;
    integrity::check(&stored.snapshot).map_err(|what| Unreadable::Damaged(what.into()))?;
    Ok(Some(stored))
}
