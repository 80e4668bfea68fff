//! Client libraries, as named with `--client`, and whether they work with a broker.

mod fingerprint;
mod obstacle;
mod tables;
#[cfg(test)]
mod tests;
mod version;

use std::fmt;
use std::str::FromStr;

pub(crate) use fingerprint::Guess;
pub(crate) use obstacle::{Abilities, BrokerRelease, Caveat, MECHANISMS, Obstacle};
use tables::{APIS, Library, TABLES};
pub(crate) use version::Version;

use crate::model::VersionRange;
use crate::wire::ApiKey;

const JAVA: &str = "kafka-clients";

/// One release of a client library, or of a framework that ships one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClientRelease {
    named: &'static Library,
    /// In its own numbering.
    version: Version,
    /// Confluent's number for it, where that was given.
    confluent: Option<Version>,
    /// sarama's `Config.Version`, where that was given.
    configured: Option<Version>,
}

impl ClientRelease {
    fn at(self, version: Version) -> Self {
        Self { version, confluent: None, ..self }
    }

    /// The library that talks to Kafka, and its release.
    fn library(self) -> (&'static Library, Version) {
        let shipped = self.named.ships.at(self.version).copied();
        TABLES.libraries.get(JAVA).zip(shipped).unwrap_or((self.named, self.version))
    }

    fn is_java(self) -> bool {
        self.library().0.name == JAVA
    }

    pub(crate) fn is_framework(self) -> bool {
        self.named.ships.changes().next().is_some()
    }

    fn sarama_version(self) -> Option<Version> {
        self.configured.or(self.named.default_version.at(self.version).copied())
    }

    /// What it speaks, in order of API key.
    fn ranges(self) -> impl Iterator<Item = (ApiKey, VersionRange)> {
        let (library, version) = self.library();
        APIS.into_iter().filter_map(move |api| {
            let own = library.speaks.at(version)?.offered(api)?;
            let Some(configured) = self.sarama_version() else { return Some((api, own)) };
            let max = own.max.min(TABLES.sarama_versions.at(configured)?.offered(api)?.max);
            Some((api, VersionRange { min: own.min.min(max), max }))
        })
    }

    /// Whether it asks a broker for its versions at all.
    pub(crate) fn negotiates(self) -> bool {
        let (library, version) = self.library();
        library.negotiates_from.is_some_and(|first| version >= first)
    }

    /// The newest known release, if this one is later and so has to be judged by it.
    pub(crate) fn newest_known(self) -> Option<Self> {
        let newest = self.named.newest;
        (self.version.series() > newest.series()).then(|| self.at(newest))
    }

    /// How this number would be written if it is Confluent's and lacks its suffix.
    pub(crate) fn as_confluent(self) -> Option<String> {
        let has_no_suffix = self.named.name == JAVA && self.confluent.is_none();
        (has_no_suffix && self.version.upstream_of_confluent().is_some())
            .then(|| format!("{JAVA}:{}-ccs", self.version))
    }

    /// The later releases that behave differently from the one before, the smallest change first. For sarama, a
    /// higher `Config.Version` is a smaller change than a new release.
    pub(crate) fn upgrades(self) -> Vec<Self> {
        let library = self.named;
        let mut versions = Vec::from_iter(
            (library
                .speaks
                .changes()
                .chain(library.ships.changes())
                .chain(library.default_version.changes()))
            .chain(library.mechanisms.iter().filter_map(|&(_, since)| since))
            .chain(library.faults.iter().filter_map(|fault| fault.fixed_in))
            .chain(obstacle::kerberos_test_fixed_in(self))
            .filter(|&version| version > self.version),
        );
        versions.sort_unstable();
        let higher = |it: &Version| self.sarama_version().is_some_and(|now| *it > now);
        let settings = Vec::from_iter(
            [self.configured]
                .into_iter()
                .chain(TABLES.sarama_versions.changes().filter(higher).map(Some)),
        );
        let releases =
            [self].into_iter().chain(versions.into_iter().map(|version| self.at(version)));
        releases
            .flat_map(|it| settings.iter().map(move |&configured| Self { configured, ..it }))
            .skip(1)
            .collect()
    }

    /// As `--client` takes it.
    pub(crate) fn id(self) -> String {
        let configured = self.configured.map(|it| format!("@{it}")).unwrap_or_default();
        format!("{}:{}{configured}", self.named.name, self.version)
    }
}

impl FromStr for ClientRelease {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = Vec::from_iter(TABLES.libraries.keys().copied()).join(", ");
        let form = || {
            format!(
                "expected LIBRARY:VERSION, such as kafka-clients:3.9, kafka-clients:7.5.0-ccs, or sarama:1.38@2.1 with its Config.Version. The libraries are {names}"
            )
        };
        let (name, number) = text.split_once(':').ok_or_else(form)?;
        let named = TABLES.libraries.get(&*name.to_lowercase()).ok_or_else(form)?;
        let parse = |text: &str| Version::parse(text.trim_start_matches('v')).ok_or_else(form);
        let mut client =
            Self { named, version: Version::default(), confluent: None, configured: None };
        match (named.name, number.split_once(['-', '@'])) {
            // Spring's numbers once ended in a word.
            (_, None) => client.version = parse(number.trim_end_matches(".RELEASE"))?,
            (JAVA, Some((number, "ccs" | "ce"))) => {
                client.confluent = Some(parse(number)?);
                client.version = parse(number)?.upstream_of_confluent().ok_or(
                    "not a known release of Confluent Platform; give Apache Kafka's number, such as kafka-clients:3.5",
                )?;
            }
            ("sarama", Some((number, configured))) => {
                (client.version, client.configured) = (parse(number)?, Some(parse(configured)?))
            }
            // Flink's own release follows the dash.
            ("flink-connector-kafka", Some((number, _))) => client.version = parse(number)?,
            _ => return Err(form()),
        }
        let is_too_low = |it| TABLES.sarama_versions.at(it).is_none();
        match named.speaks.changes().chain(named.ships.changes()).next() {
            _ if client.configured.is_some_and(is_too_low) => {
                Err("sarama has no such Config.Version".into())
            }
            Some(oldest) if client.version < oldest => Err(format!(
                "lagprobe knows {name} from {oldest} on; to check that release, give {name}:{oldest}"
            )),
            _ => Ok(client),
        }
    }
}

impl fmt::Display for ClientRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, version, (major, minor)) =
            (self.named.name, self.version, self.version.series());
        match (self.confluent, self.sarama_version()) {
            (Some(number), _) => {
                write!(f, "{name} {number} (Confluent's build of {major}.{minor})")
            }
            (_, Some(setting)) if self.configured.is_some() => {
                write!(f, "{name} {version} (Config.Version {setting})")
            }
            (_, Some(setting)) => write!(f, "{name} {version} (default Config.Version, {setting})"),
            _ if self.is_framework() => write!(f, "{name} {version} ({JAVA} {})", self.library().1),
            _ => write!(f, "{name} {version}"),
        }
    }
}
