//! The client library of the user's application, as named with `doctor --client`.

mod libraries;
mod obstacle;
mod version;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use libraries::{KAFKA_CLIENTS, LIBRDKAFKA, Library};
pub(crate) use obstacle::{Abilities, Caveat, Obstacle};
use version::{Version, v};

use crate::model::VersionRange;
use crate::wire::ApiKey;

const FORM: &str = "expected kafka-clients:VERSION or librdkafka:VERSION, such as \
                    kafka-clients:0.10.2.2, kafka-clients:7.5.0-ccs or librdkafka:1.8";

/// One release of a client library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClientRelease {
    library: &'static Library,
    /// In the library's own numbering.
    version: Version,
    /// Confluent's number for it, where that was given.
    confluent: Option<Version>,
}

impl ClientRelease {
    fn at(self, version: Version) -> Self {
        Self { version, confluent: None, ..self }
    }

    fn is_java(self) -> bool {
        self.library == &KAFKA_CLIENTS
    }

    /// What it speaks, in order of API key.
    fn ranges(self) -> impl Iterator<Item = (ApiKey, VersionRange)> {
        let past = self.library.changes.iter().filter(|(since, _)| *since <= self.version);
        let latest: BTreeMap<_, _> = past
            .flat_map(|(_, apis)| *apis)
            .map(|&(api, min, max)| (api as i16, (api, VersionRange { min, max })))
            .collect();
        latest.into_values()
    }

    /// Whether it asks a broker for its versions at all.
    pub(crate) fn negotiates(self) -> bool {
        !self.is_java() || self.version >= v(0, 10, 2)
    }

    /// The newest known release, if this one is later and so has to be judged by it.
    pub(crate) fn newest_known(self) -> Option<Self> {
        let newest = self.library.newest;
        (self.version.series() > newest.series()).then(|| self.at(newest))
    }

    /// How this number would be written if it is Confluent's and lacks its suffix.
    pub(crate) fn as_confluent(self) -> Option<String> {
        let has_no_partitions = self.is_java() && self.confluent.is_none();
        (has_no_partitions && self.version.upstream_of_confluent().is_some())
            .then(|| format!("{}:{}-ccs", self.library.name, self.version))
    }

    /// The later releases that behave differently from the one before, oldest first.
    pub(crate) fn upgrades(self) -> Vec<Self> {
        let mut versions: Vec<_> = (self.library.changes.iter().map(|&(since, _)| since))
            .chain(self.library.mechanisms.iter().map(|&(_, since)| since))
            .chain(obstacle::fixed_in(self))
            .filter(|&version| version > self.version)
            .collect();
        versions.sort_unstable();
        versions.into_iter().map(|version| self.at(version)).collect()
    }
}

impl FromStr for ClientRelease {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, number) = text.split_once(':').ok_or(FORM)?;
        let library =
            [&KAFKA_CLIENTS, &LIBRDKAFKA].into_iter().find(|it| it.name == name).ok_or(FORM)?;
        let (version, confluent) = match number.split_once('-') {
            None => (Version::parse(number).ok_or(FORM)?, None),
            Some((number, "ccs" | "ce")) if library == &KAFKA_CLIENTS => {
                let confluent = Version::parse(number).ok_or(FORM)?;
                let version = confluent.upstream_of_confluent().ok_or(
                    "not a known release of Confluent Platform; give Apache Kafka's number, such as kafka-clients:3.5",
                )?;
                (version, Some(confluent))
            }
            Some(_) => return Err(FORM.into()),
        };
        match library.changes.first() {
            Some((oldest, _)) if version < *oldest => Err(format!(
                "lagprobe knows {name} from {oldest} on; to check that release, give {name}:{oldest}"
            )),
            _ => Ok(Self { library, version, confluent }),
        }
    }
}

impl fmt::Display for ClientRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (major, minor)) = (self.library.name, self.version.series());
        match self.confluent {
            Some(number) => write!(f, "{name} {number} (Confluent's build of {major}.{minor})"),
            None => write!(f, "{name} {}", self.version),
        }
    }
}
