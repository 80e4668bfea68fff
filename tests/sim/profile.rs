//! What a kind of broker supports, and where it departs from current Kafka.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::Api::{self, *};
use super::code;

#[derive(Clone)]
pub struct Profile {
    pub versions: BTreeMap<Api, RangeInclusive<i16>>,
    pub too_new: TooNew,
    /// Before Kafka 2.1, ListGroups is refused outright without Describe on the cluster.
    pub listing_needs_cluster_rights: bool,
    pub lists_empty_groups: bool,
    /// A service that keeps offsets elsewhere has coordinators, yet no such topic to name.
    pub shows_offsets_topic: bool,
    /// What OffsetFetch says of a denied topic that was asked for by name.
    pub denied_topic_code: i16,
    /// APIs that are advertised but switched off, and so answer 35 for each group.
    pub disabled: Vec<Api>,
}

/// The answer to an ApiVersions request of an unsupported version.
#[derive(Clone, Copy)]
pub enum TooNew {
    /// Error 35 and the range of ApiVersions itself, as from Kafka 2.4.
    ErrorAndRange,
    ErrorAlone,
    Reset,
}

impl Profile {
    /// Advertises OffsetFetch 10 as Kafka does, but closes the connection if it is used.
    pub fn kafka_4_4() -> Self {
        Self::supporting([
            (Produce, 0..=13),
            (Fetch, 4..=18),
            (ListOffsets, 1..=11),
            (Metadata, 0..=13),
            (OffsetCommit, 2..=10),
            (OffsetFetch, 1..=10),
            (FindCoordinator, 0..=6),
            (JoinGroup, 0..=9),
            (Heartbeat, 0..=4),
            (SyncGroup, 0..=5),
            (DescribeGroups, 0..=6),
            (ListGroups, 0..=5),
            (SaslHandshake, 0..=1),
            (ApiVersions, 0..=5),
            (DescribeAcls, 1..=3),
            (DescribeConfigs, 1..=4),
            (SaslAuthenticate, 0..=2),
            (OffsetDelete, 0..=0),
            (DescribeCluster, 0..=2),
            (ConsumerGroupDescribe, 0..=1),
            (ShareGroupDescribe, 1..=1),
            (StreamsGroupDescribe, 0..=1),
            (DescribeShareGroupOffsets, 0..=1),
        ])
    }

    pub fn kafka_1_1() -> Self {
        let profile = Self::supporting([
            (Produce, 0..=5),
            (Fetch, 0..=7),
            (ListOffsets, 0..=2),
            (Metadata, 0..=5),
            (OffsetCommit, 0..=3),
            (OffsetFetch, 0..=3),
            (FindCoordinator, 0..=1),
            (JoinGroup, 0..=2),
            (Heartbeat, 0..=1),
            (SyncGroup, 0..=1),
            (DescribeGroups, 0..=1),
            (ListGroups, 0..=1),
            (SaslHandshake, 0..=1),
            (ApiVersions, 0..=1),
            (DescribeAcls, 0..=0),
            (DescribeConfigs, 0..=1),
            (SaslAuthenticate, 0..=0),
        ]);
        Self { too_new: TooNew::ErrorAlone, listing_needs_cluster_rights: true, ..profile }
    }

    /// Redpanda of late 2024, which batches neither FindCoordinator nor OffsetFetch.
    pub fn redpanda() -> Self {
        let profile = Self::supporting([
            (Fetch, 4..=11),
            (ListOffsets, 0..=4),
            (Metadata, 0..=8),
            (OffsetFetch, 1..=7),
            (FindCoordinator, 0..=3),
            (DescribeGroups, 0..=5),
            (ListGroups, 0..=4),
            (SaslHandshake, 0..=1),
            (ApiVersions, 0..=3),
            (DescribeAcls, 0..=1),
            (DescribeConfigs, 0..=4),
            (SaslAuthenticate, 0..=1),
        ]);
        Self { denied_topic_code: code::GROUP_AUTHORIZATION_FAILED, ..profile }
    }

    /// MSK Serverless as reported in 2022: the minimum versions are high.
    pub fn msk_serverless() -> Self {
        Self::supporting([
            (Fetch, 10..=12),
            (ListOffsets, 5..=6),
            (Metadata, 7..=11),
            (OffsetFetch, 5..=7),
            (FindCoordinator, 2..=3),
            (DescribeGroups, 2..=5),
            (ListGroups, 2..=4),
            (SaslHandshake, 1..=1),
            (ApiVersions, 2..=3),
            (SaslAuthenticate, 0..=2),
        ])
    }

    /// The quirks reported of Azure Event Hubs, on ranges chosen to show them: OffsetFetch goes
    /// up to the version that needs topic ids, and Metadata stops short of giving any.
    pub fn event_hubs() -> Self {
        let profile = Self::redpanda().with(OffsetFetch, 0..=10).without(DescribeAcls);
        Self {
            too_new: TooNew::Reset,
            lists_empty_groups: false,
            shows_offsets_topic: false,
            denied_topic_code: code::TOPIC_AUTHORIZATION_FAILED,
            ..profile
        }
    }

    /// A KRaft controller's listener, which has neither Metadata nor the group APIs.
    pub fn controller() -> Self {
        let mut profile = Self::kafka_4_4().with(Vote, 0..=2);
        profile.versions.retain(|api, _| {
            matches!(
                api,
                Fetch
                    | Vote
                    | ApiVersions
                    | SaslHandshake
                    | SaslAuthenticate
                    | DescribeAcls
                    | DescribeConfigs
                    | DescribeCluster
            )
        });
        profile
    }

    pub fn supporting(versions: impl IntoIterator<Item = (Api, RangeInclusive<i16>)>) -> Self {
        Self {
            versions: versions.into_iter().collect(),
            too_new: TooNew::ErrorAndRange,
            listing_needs_cluster_rights: false,
            lists_empty_groups: true,
            shows_offsets_topic: true,
            denied_topic_code: code::TOPIC_AUTHORIZATION_FAILED,
            disabled: Vec::new(),
        }
    }

    pub fn with(mut self, api: Api, versions: RangeInclusive<i16>) -> Self {
        self.versions.insert(api, versions);
        self
    }

    pub fn without(mut self, api: Api) -> Self {
        self.versions.remove(&api);
        self
    }

    pub fn supports(&self, api: Api, version: i16) -> bool {
        self.versions.get(&api).is_some_and(|range| range.contains(&version))
    }
}
