//! The Kafka APIs that lagprobe speaks, and their versions.

use std::collections::BTreeMap;
use std::fmt;

/// Every API that can be sent. None of them changes a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(i16)]
#[expect(clippy::enum_variant_names, reason = "these are Kafka's names")]
pub(crate) enum Api {
    Fetch = 1,
    ListOffsets = 2,
    Metadata = 3,
    OffsetFetch = 9,
    FindCoordinator = 10,
    DescribeGroups = 15,
    ListGroups = 16,
    SaslHandshake = 17,
    ApiVersions = 18,
    DescribeAcls = 29,
    DescribeConfigs = 32,
    SaslAuthenticate = 36,
    ConsumerGroupDescribe = 69,
    ShareGroupDescribe = 77,
    StreamsGroupDescribe = 89,
    DescribeShareGroupOffsets = 90,
}

impl Api {
    pub const ALL: [Self; 16] = [
        Self::ApiVersions,
        Self::SaslHandshake,
        Self::SaslAuthenticate,
        Self::Metadata,
        Self::FindCoordinator,
        Self::ListGroups,
        Self::DescribeGroups,
        Self::OffsetFetch,
        Self::ListOffsets,
        Self::ConsumerGroupDescribe,
        Self::ShareGroupDescribe,
        Self::DescribeShareGroupOffsets,
        Self::StreamsGroupDescribe,
        Self::DescribeConfigs,
        Self::Fetch,
        Self::DescribeAcls,
    ];

    pub fn key(self) -> i16 {
        self as i16
    }

    /// The versions that lagprobe can send.
    pub fn ours(self) -> VersionRange {
        let (min, max) = match self {
            // Version 4 is the first with transactions; 13 has topic ids in place of names.
            Self::Fetch => (4, 12),
            // Version 2 is the first with an isolation level.
            Self::ListOffsets => (2, 10),
            // Before version 4, naming a topic can create it.
            Self::Metadata => (4, 13),
            // Version 2 is the first that can ask for all topics; 10 has topic ids in place of names.
            Self::OffsetFetch => (2, 9),
            Self::FindCoordinator | Self::DescribeGroups => (0, 6),
            Self::ListGroups | Self::ApiVersions => (0, 5),
            Self::SaslHandshake | Self::ConsumerGroupDescribe | Self::DescribeShareGroupOffsets => {
                (0, 1)
            }
            Self::DescribeAcls => (1, 3),
            Self::DescribeConfigs => (1, 4),
            Self::SaslAuthenticate => (0, 2),
            Self::ShareGroupDescribe => (1, 1),
            Self::StreamsGroupDescribe => (0, 0),
        };
        VersionRange { min, max }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// An API at one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub api: Api,
    pub version: i16,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} v{}", self.api, self.version)
    }
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VersionRange {
    pub min: i16,
    pub max: i16,
}

impl VersionRange {
    pub fn highest_shared(self, other: Self) -> Option<i16> {
        let highest = self.max.min(other.max);
        (highest >= self.min.max(other.min)).then_some(highest)
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.min == self.max {
            write!(f, "{}", self.min)
        } else {
            write!(f, "{}-{}", self.min, self.max)
        }
    }
}

/// What one listener advertises, by API key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ApiRanges(pub BTreeMap<i16, VersionRange>);

impl ApiRanges {
    pub fn of(&self, api: Api) -> Option<VersionRange> {
        self.0.get(&api.key()).copied()
    }

    /// The version that lagprobe would send.
    pub fn chosen(&self, api: Api) -> Option<i16> {
        self.of(api)?.highest_shared(api.ours())
    }
}
