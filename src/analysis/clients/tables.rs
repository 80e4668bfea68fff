//! What each release of Kafka and of each client library speaks. `scripts/client-tables` writes `tables.txt`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::version::Version;
use crate::model::{ApiRanges, VersionRange};
use crate::wire::ApiKey::{self, *};

pub(super) const APIS: [ApiKey; 11] = [
    Produce,
    Fetch,
    ListOffsets,
    Metadata,
    OffsetCommit,
    OffsetFetch,
    FindCoordinator,
    JoinGroup,
    Heartbeat,
    SyncGroup,
    SaslHandshake,
];

/// Oldest first: a release, and a value that holds from it on.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Timeline<T>(Vec<(Version, T)>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Timeline<T> {
    pub fn at(&self, release: Version) -> Option<&T> {
        self.0.iter().rfind(|(since, _)| *since <= release).map(|(_, value)| value)
    }

    pub fn changes(&self) -> impl Iterator<Item = Version> {
        self.0.iter().map(|&(since, _)| since)
    }
}

impl Timeline<ApiRanges> {
    fn add<'a>(&mut self, release: Version, words: impl Iterator<Item = &'a str>) -> Option<()> {
        let mut ranges = self.at(release).cloned().unwrap_or_default();
        for word in words {
            let (name, range) = word.split_once('=')?;
            let api = APIS.into_iter().find(|api| format!("{api:?}") == name)? as i16;
            match range.split_once('-') {
                Some((min, max)) => ranges
                    .0
                    .insert(api, VersionRange { min: min.parse().ok()?, max: max.parse().ok()? }),
                None => ranges.0.remove(&api),
            };
        }
        self.0.push((release, ranges));
        Some(())
    }
}

/// A fault of some releases that their API versions do not show.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(super) from: Version,
    /// `None` if no release has fixed it.
    pub(super) fixed_in: Option<Version>,
    pub(super) from_kafka: Version,
    /// `lag`, `consume`, `produce`, `login`, or a mechanism.
    pub(super) stops: Vec<&'static str>,
    pub reason: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Library {
    pub name: &'static str,
    /// The last release that was looked at.
    pub newest: Version,
    pub negotiates_from: Option<Version>,
    /// The start of a SASL mechanism's name, and the first release to have it, if any has.
    pub mechanisms: Vec<(&'static str, Option<Version>)>,
    pub speaks: Timeline<ApiRanges>,
    pub faults: Vec<Fault>,
    /// For a framework, its kafka-clients.
    pub ships: Timeline<Version>,
    /// For sarama, the default of `Config.Version`.
    pub default_version: Timeline<Version>,
}

#[derive(Default)]
pub(super) struct Tables {
    /// What a broker accepts.
    pub brokers: Timeline<ApiRanges>,
    /// The most that sarama sends, by its `Config.Version`.
    pub sarama_versions: Timeline<ApiRanges>,
    pub libraries: BTreeMap<&'static str, Library>,
}

/// A test holds that every line is read.
pub(super) static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut tables = Tables::default();
    lines().for_each(|line| _ = tables.add(line));
    tables
});

fn lines() -> impl Iterator<Item = &'static str> {
    include_str!("tables.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

impl Tables {
    fn add(&mut self, line: &'static str) -> Option<()> {
        let mut words = line.split(' ');
        let (kind, name) = (words.next()?, words.next()?);
        let release = |word: Option<&str>| Version::parse(word?.rsplit('=').next()?);
        match (kind, name) {
            ("broker", _) => return self.brokers.add(Version::parse(name)?, words),
            ("speaks", "sarama-version") => {
                return self.sarama_versions.add(release(words.next())?, words);
            }
            _ => {}
        }
        let library = self.libraries.entry(name).or_default();
        match kind {
            "library" => (library.name, library.newest) = (name, release(words.next())?),
            "negotiates" => library.negotiates_from = release(words.next()),
            "mechanism" => library.mechanisms.push((words.next()?, release(words.next()))),
            "speaks" => library.speaks.add(release(words.next())?, words)?,
            "ships" => library.ships.0.push((release(words.next())?, release(words.next())?)),
            "default-version" => {
                library.default_version.0.push((release(words.next())?, release(words.next())?))
            }
            "breaks" => library.faults.push(Fault {
                from: release(words.next()).unwrap_or_default(),
                fixed_in: release(words.next()),
                from_kafka: release(words.next())?,
                stops: words.next()?.strip_prefix("stops=")?.split(',').collect(),
                reason: Vec::from_iter(words).join(" "),
            }),
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read() {
        let mut tables = Tables::default();
        lines().for_each(|line| assert!(tables.add(line).is_some(), "{line}"));
        assert_eq!(tables.libraries.len(), 11);
    }
}
