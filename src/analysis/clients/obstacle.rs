//! What keeps one release of a client from working with one broker.

use super::ClientRelease;
use super::version::{Version, v};
use crate::analysis::release::{is_at_least_4_0, is_before_2_1};
use crate::model::{ApiRanges, VersionRange};
use crate::wire::ApiKey;

/// Until then librdkafka repeats its own nonce in SCRAM's last message. Kafka 4 insists on a match.
const SCRAM_NONCE_FIXED: Version = v(2, 6, 1);
/// Until then librdkafka takes JoinGroup 0, which Kafka 4.0.0 lacks, as the sign of Kerberos support.
const KERBEROS_TEST_FIXED: Version = v(2, 11, 0);

/// What keeps a client from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    NoSharedVersion { api: ApiKey, client: VersionRange, broker: Option<VersionRange> },
    NoSuchMechanism { since: Version },
    ScramNonce,
    KerberosUnrecognised,
}

impl Obstacle {
    pub fn stops_login(self) -> bool {
        !matches!(self, Self::NoSharedVersion { api, .. } if api != ApiKey::SaslHandshake)
    }
}

/// What is worth knowing of a client that works with these settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caveat {
    /// Apache Kafka does not support Java clients from 4.0 with brokers before 2.1,
    BrokerUnsupported,
    /// nor the reverse.
    ClientUnsupported,
    /// The settings do not use SCRAM, but the application's may.
    NoScram,
}

/// What an application can still do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Abilities {
    pub fetch_lag: bool,
    pub consume: bool,
    /// Consuming a partition that has no valid commit, which needs a lookup of its start or end.
    pub reset: bool,
}

impl Abilities {
    pub fn despite(obstacles: &[Obstacle]) -> Self {
        use ApiKey::*;
        let survives = |harmless: &[ApiKey]| {
            obstacles.iter().all(|obstacle| {
                matches!(obstacle, Obstacle::NoSharedVersion { api, .. } if harmless.contains(api))
            })
        };
        Self {
            fetch_lag: survives(&[JoinGroup, SyncGroup, Heartbeat, Fetch, OffsetCommit]),
            consume: survives(&[ListOffsets]),
            reset: survives(&[]),
        }
    }
}

impl ClientRelease {
    /// `mechanism` is the SASL mechanism that it logs in with, if any.
    pub(crate) fn obstacles(self, broker: &ApiRanges, mechanism: Option<&str>) -> Vec<Obstacle> {
        let needed =
            self.ranges().filter(|&(api, _)| api != ApiKey::SaslHandshake || mechanism.is_some());
        let unshared = needed.filter_map(|(api, client)| {
            let broker = broker.offered(api);
            let shared = broker.and_then(|broker| broker.highest_shared(client));
            shared.is_none().then_some(Obstacle::NoSharedVersion { api, client, broker })
        });
        let login = mechanism.and_then(|mechanism| self.login_obstacle(broker, mechanism));
        login.into_iter().chain(unshared).collect()
    }

    pub(crate) fn caveat(self, broker: &ApiRanges) -> Option<Caveat> {
        if !self.is_java() {
            self.login_obstacle(broker, "SCRAM").map(|_| Caveat::NoScram)
        } else if self.version >= v(4, 0, 0) {
            is_before_2_1(broker).then_some(Caveat::BrokerUnsupported)
        } else {
            (self.version < v(2, 1, 0) && is_at_least_4_0(broker))
                .then_some(Caveat::ClientUnsupported)
        }
    }

    fn login_obstacle(self, broker: &ApiRanges, mechanism: &str) -> Option<Obstacle> {
        let first = self.library.mechanisms.iter().find(|(name, _)| mechanism.starts_with(name));
        if let Some(&(_, since)) = first.filter(|&&(_, since)| self.version < since) {
            return Some(Obstacle::NoSuchMechanism { since });
        }
        let suffers = |family, fixed| {
            !self.is_java() && mechanism.starts_with(family) && self.version < fixed
        };
        if suffers("SCRAM", SCRAM_NONCE_FIXED) && is_at_least_4_0(broker) {
            return Some(Obstacle::ScramNonce);
        }
        let lacks_join_0 = broker.offered(ApiKey::JoinGroup).is_none_or(|range| range.min > 0);
        (suffers("GSSAPI", KERBEROS_TEST_FIXED) && lacks_join_0)
            .then_some(Obstacle::KerberosUnrecognised)
    }
}

/// The releases of this client's library that fixed a login bug.
pub(super) fn fixed_in(client: ClientRelease) -> impl Iterator<Item = Version> {
    [SCRAM_NONCE_FIXED, KERBEROS_TEST_FIXED].into_iter().filter(move |_| !client.is_java())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(text: &str) -> ClientRelease {
        text.parse().unwrap()
    }

    /// A broker offers what the Java client of its own release speaks.
    fn broker(release: &str) -> ApiRanges {
        let ranges = client(&format!("kafka-clients:{release}")).ranges();
        ApiRanges(ranges.map(|(api, range)| (api as i16, range)).collect())
    }

    #[test]
    fn a_login_fails_only_for_the_releases_and_brokers_that_have_the_fault() {
        let lacking = |since| Some(Obstacle::NoSuchMechanism { since });
        for (name, mechanism, release, expected) in [
            ("librdkafka:2.6.0", "SCRAM-SHA-512", "4.0.1", Some(Obstacle::ScramNonce)),
            ("librdkafka:2.6.1", "SCRAM-SHA-512", "4.0.1", None),
            ("librdkafka:2.6.0", "SCRAM-SHA-512", "3.9", None),
            ("librdkafka:2.6.0", "PLAIN", "4.4", None),
            ("kafka-clients:2.6.0", "SCRAM-SHA-512", "4.4", None),
            ("librdkafka:2.10.1", "GSSAPI", "4.0.0", Some(Obstacle::KerberosUnrecognised)),
            ("librdkafka:2.11", "GSSAPI", "4.0.0", None),
            ("librdkafka:2.10.1", "GSSAPI", "4.0.1", None),
            ("kafka-clients:0.10.1", "SCRAM-SHA-256", "2.8", lacking(v(0, 10, 2))),
            ("kafka-clients:0.10.2", "SCRAM-SHA-256", "2.8", None),
            ("kafka-clients:1.1.1", "OAUTHBEARER", "2.8", lacking(v(2, 0, 0))),
            ("librdkafka:1.0.1", "OAUTHBEARER", "2.8", lacking(v(1, 1, 0))),
        ] {
            let found = client(name).obstacles(&broker(release), Some(mechanism));
            assert_eq!(found, Vec::from_iter(expected), "{name}, {mechanism}, Kafka {release}");
        }
    }
}
