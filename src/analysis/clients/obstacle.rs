//! What keeps one release of a client from working with one broker.

use super::ClientRelease;
use super::tables::{Fault, TABLES};
use super::version::{Version, v};
use crate::analysis::likely_release;
use crate::model::{ApiRanges, VersionRange};
use crate::wire::ApiKey;

/// Each stands for the mechanisms that start with it.
pub(crate) const MECHANISMS: [&str; 4] = ["PLAIN", "SCRAM", "OAUTHBEARER", "GSSAPI"];
/// Until then librdkafka takes JoinGroup 0, which Kafka 4.0.0 lacks, as the sign of Kerberos support.
const KERBEROS_TEST_FIXED: Version = v(2, 11, 0);
const KAFKA_4: Version = v(4, 0, 0);
const KAFKA_2_1: Version = v(2, 1, 0);

/// A release of Kafka, and the versions that it accepts.
#[derive(Clone, Debug)]
pub(crate) struct BrokerRelease {
    pub release: Version,
    accepts: ApiRanges,
}

impl BrokerRelease {
    /// Kafka 4 advertises Produce from 0, for librdkafka's sake, and refuses 0 to 2.
    pub fn advertising(ranges: &ApiRanges) -> Self {
        let release =
            likely_release(ranges).split(' ').next().and_then(Version::parse).unwrap_or_default();
        let mut accepts = ranges.clone();
        accepts
            .0
            .entry(ApiKey::Produce as i16)
            .and_modify(|it| it.min = it.min.max(if release >= KAFKA_4 { 3 } else { 0 }));
        Self { release, accepts }
    }

    /// The newest known release, if this one is later and so has to be judged by it.
    pub fn newest_known(&self) -> Option<Version> {
        TABLES
            .libraries
            .get(super::JAVA)
            .map(|it| it.newest)
            .filter(|newest| self.release.series() > newest.series())
    }
}

impl std::str::FromStr for BrokerRelease {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let release = Version::parse(text).or_else(|| Version::parse(&format!("{text}.0")));
        let was_released =
            |it: &Version| !matches!(it.series(), (0, 12..) | (1, 2..) | (2, 9..) | (3, 10..));
        let known = release.filter(was_released).and_then(|release| {
            Some(Self { release, accepts: TABLES.brokers.at(release)?.clone() })
        });
        known.ok_or("expected a release of Apache Kafka from 0.10.0 on, such as 4.1")
    }
}

/// What keeps a client from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    NoSharedVersion {
        api: ApiKey,
        client: VersionRange,
        broker: Option<VersionRange>,
    },
    NoSuchMechanism {
        since: Option<Version>,
    },
    Fault(&'static Fault),
    KerberosUnrecognised,
    /// sarama has consumer groups only from `Config.Version` 0.10.2.
    NoGroups,
}

impl Obstacle {
    pub fn stops_login(self) -> bool {
        match self {
            Self::NoSharedVersion { api, .. } => api == ApiKey::SaslHandshake,
            Self::Fault(fault) => {
                !fault.stops.iter().any(|it| ["lag", "consume", "produce"].contains(it))
            }
            Self::NoSuchMechanism { .. } | Self::KerberosUnrecognised => true,
            Self::NoGroups => false,
        }
    }
}

/// What is worth knowing of a client that works with these settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caveat {
    /// Apache Kafka does not support Java clients from 4.0 with brokers before 2.1,
    BrokerUnsupported,
    /// nor the reverse.
    ClientUnsupported,
    /// The settings do not use SCRAM, but the application's may. That needs this release.
    NoScram(Version),
}

/// What an application can still do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Abilities {
    pub fetch_lag: bool,
    pub consume: bool,
    /// Consuming a partition that has no valid commit, which needs a lookup of its start or end.
    pub reset: bool,
    pub produce: bool,
}

impl Abilities {
    pub fn despite(obstacles: &[Obstacle]) -> Self {
        use ApiKey::*;
        let survives = |purpose: &str, is_harmless: fn(ApiKey) -> bool| {
            obstacles.iter().all(|&obstacle| match obstacle {
                _ if obstacle.stops_login() => false,
                Obstacle::NoSharedVersion { api, .. } => is_harmless(api),
                Obstacle::Fault(fault) => !fault.stops.contains(&purpose),
                Obstacle::NoGroups => purpose != "consume",
                _ => false,
            })
        };
        Self {
            fetch_lag: survives("lag", |api| {
                !matches!(api, Metadata | FindCoordinator | OffsetFetch | ListOffsets)
            }),
            consume: survives("consume", |api| matches!(api, Produce | ListOffsets)),
            reset: survives("consume", |api| api == Produce),
            produce: survives("produce", |api| !matches!(api, Metadata | Produce)),
        }
    }
}

impl ClientRelease {
    /// `mechanism` is the SASL mechanism that it logs in with, if any.
    pub(crate) fn obstacles(
        self,
        broker: &BrokerRelease,
        mechanism: Option<&str>,
    ) -> Vec<Obstacle> {
        let needed =
            self.ranges().filter(|&(api, _)| api != ApiKey::SaslHandshake || mechanism.is_some());
        let unshared = needed.filter_map(|(api, client)| {
            let broker = broker.accepts.offered(api);
            let shared = broker.and_then(|broker| broker.highest_shared(client));
            shared.is_none().then_some(Obstacle::NoSharedVersion { api, client, broker })
        });
        let faults = self.faults(broker).map(Obstacle::Fault).filter(|it| !it.stops_login());
        let login = mechanism.and_then(|mechanism| self.login_obstacle(broker, mechanism));
        let no_groups =
            self.ranges().all(|(api, _)| api != ApiKey::JoinGroup).then_some(Obstacle::NoGroups);
        login.into_iter().chain(faults).chain(no_groups).chain(unshared).collect()
    }

    /// What stops a login, even where nothing else works either.
    pub(crate) fn login_obstacles(self, broker: &BrokerRelease, mechanism: &str) -> Vec<Obstacle> {
        let is_relevant = |it: &Obstacle| {
            it.stops_login()
                || matches!(it, Obstacle::Fault(fault) if fault.stops.contains(&"login"))
        };
        self.obstacles(broker, Some(mechanism)).into_iter().filter(is_relevant).collect()
    }

    fn faults(self, broker: &BrokerRelease) -> impl Iterator<Item = &'static Fault> {
        let (library, version) = self.library();
        let applies = move |it: &&Fault| {
            it.from <= version
                && it.fixed_in.is_none_or(|fixed| version < fixed)
                && it.from_kafka <= broker.release
        };
        library.faults.iter().filter(applies)
    }

    pub(crate) fn caveat(self, broker: &BrokerRelease) -> Option<Caveat> {
        let version = self.library().1;
        if !self.is_java() {
            self.faults(broker).find(|it| it.stops == ["SCRAM"])?.fixed_in.map(Caveat::NoScram)
        } else if version >= KAFKA_4 {
            (broker.release < KAFKA_2_1).then_some(Caveat::BrokerUnsupported)
        } else {
            (version < KAFKA_2_1 && broker.release >= KAFKA_4).then_some(Caveat::ClientUnsupported)
        }
    }

    fn login_obstacle(self, broker: &BrokerRelease, mechanism: &str) -> Option<Obstacle> {
        let (library, version) = self.library();
        let first = library.mechanisms.iter().find(|(name, _)| mechanism.starts_with(name));
        if let Some(&(_, since)) =
            first.filter(|(_, since)| since.is_none_or(|since| version < since))
        {
            return Some(Obstacle::NoSuchMechanism { since });
        }
        let stops_it = |fault: &&Fault| {
            fault.stops.iter().any(|it| *it == "login" || mechanism.starts_with(it))
        };
        let fault =
            self.faults(broker).filter(stops_it).map(Obstacle::Fault).find(|it| it.stops_login());
        let lacks_join_0 =
            broker.accepts.offered(ApiKey::JoinGroup).is_none_or(|range| range.min > 0);
        let is_unfixed = kerberos_test_fixed_in(self).is_some_and(|fixed| version < fixed);
        fault.or((mechanism == "GSSAPI" && is_unfixed && lacks_join_0)
            .then_some(Obstacle::KerberosUnrecognised))
    }
}

pub(super) fn kerberos_test_fixed_in(client: ClientRelease) -> Option<Version> {
    (client.named.name == "librdkafka").then_some(KERBEROS_TEST_FIXED)
}
