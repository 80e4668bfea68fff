//! A file per API. Each `answer` gives the reply's body, or `None` for a malformed request.

pub mod api_versions;
mod call;
mod consumer_group_describe;
mod describe_acls;
mod describe_configs;
mod describe_groups;
mod describe_share_group_offsets;
mod fetch;
mod find_coordinator;
mod list_groups;
mod list_offsets;
mod metadata;
mod offset_fetch;
mod share_group_describe;
mod streams_group_describe;

use kafka_protocol::messages::{ApiKey, SaslAuthenticateResponse, SaslHandshakeResponse};

use super::{Group, Writer, code};
pub use call::{Call, text};

macro_rules! apis {
    ($($name:ident = $key:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[allow(clippy::enum_variant_names, reason = "the names are Kafka's")]
        pub enum Api {
            $($name,)*
            Other(i16),
        }

        impl Api {
            pub fn from_key(key: i16) -> Self {
                match key {
                    $($key => Self::$name,)*
                    _ => Self::Other(key),
                }
            }

            pub fn key(self) -> i16 {
                match self {
                    $(Self::$name => $key,)*
                    Self::Other(key) => key,
                }
            }
        }
    };
}

apis! {
    Produce = 0,
    Fetch = 1,
    ListOffsets = 2,
    Metadata = 3,
    OffsetCommit = 8,
    OffsetFetch = 9,
    FindCoordinator = 10,
    JoinGroup = 11,
    Heartbeat = 12,
    SyncGroup = 14,
    DescribeGroups = 15,
    ListGroups = 16,
    SaslHandshake = 17,
    ApiVersions = 18,
    DescribeAcls = 29,
    DescribeConfigs = 32,
    SaslAuthenticate = 36,
    OffsetDelete = 47,
    Vote = 52,
    DescribeCluster = 60,
    ConsumerGroupDescribe = 69,
    ShareGroupDescribe = 77,
    StreamsGroupDescribe = 89,
    DescribeShareGroupOffsets = 90,
}

impl Api {
    /// Keys that kafka-protocol lacks are recent, and so flexible from their first version.
    pub fn is_flexible(self, version: i16) -> bool {
        ApiKey::try_from(self.key()).map_or(true, |key| key.request_header_version(version) >= 2)
    }
}

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    match call.request.api {
        Api::ApiVersions => api_versions::answer(call),
        Api::ConsumerGroupDescribe => consumer_group_describe::answer(call),
        Api::DescribeAcls => describe_acls::answer(call),
        Api::DescribeConfigs => describe_configs::answer(call),
        Api::DescribeGroups => describe_groups::answer(call),
        Api::DescribeShareGroupOffsets => describe_share_group_offsets::answer(call),
        Api::Fetch => fetch::answer(call),
        Api::FindCoordinator => find_coordinator::answer(call),
        Api::ListGroups => list_groups::answer(call),
        Api::ListOffsets => list_offsets::answer(call),
        Api::Metadata => metadata::answer(call),
        Api::OffsetFetch => offset_fetch::answer(call),
        Api::ShareGroupDescribe => share_group_describe::answer(call),
        Api::StreamsGroupDescribe => streams_group_describe::answer(call),
        // These two get this far only when no login is due.
        Api::SaslHandshake => {
            call.encode(&SaslHandshakeResponse::default().with_error_code(code::ILLEGAL_SASL_STATE))
        }
        Api::SaslAuthenticate => call
            .encode(&SaslAuthenticateResponse::default().with_error_code(code::ILLEGAL_SASL_STATE)),
        // The rest are advertised for realism, but not simulated.
        _ => None,
    }
}

/// The fields with which a described share or streams group starts.
fn write_group_head(writer: &mut Writer, name: &str, group: Result<&Group, i16>) {
    let (group_epoch, assignment_epoch) = (1, 1);
    writer.i16(group.err().unwrap_or(code::NONE)).null_string().string(name);
    writer.string(group.map_or("", Group::state)).i32(group_epoch).i32(assignment_epoch);
}
