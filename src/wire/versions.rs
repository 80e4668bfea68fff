//! ApiVersions.

use bytes::Bytes;
use kafka_protocol::messages::{ApiVersionsRequest, ApiVersionsResponse};

use super::reader::Reader;
use super::request::{Request, decode_generated, encode_generated, text};
use crate::model::{Api, ApiRanges, BrokerId, Cause, ErrorCode, VersionRange};

/// A real reply has under 2 KiB. This limit bounds the memory that its lists take.
const LARGEST_REPLY: usize = 64 << 10;
/// The first version at which a broker checks that it is the node we meant to reach.
pub(crate) const IDENTITY_VERSION: i16 = 5;

#[derive(Default)]
pub(crate) struct VersionsRequest {
    /// The cluster id and node id that we expect.
    pub identity: Option<(String, BrokerId)>,
}

pub(crate) enum VersionsReply {
    Ranges(ApiRanges),
    /// We asked at too new a version. From Kafka 2.4 on, the reply says which it speaks.
    TooNew(Option<VersionRange>),
    Error(ErrorCode),
}

impl Request for VersionsRequest {
    const API: Api = Api::ApiVersions;
    type Reply = VersionsReply;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let mut request = ApiVersionsRequest::default()
            .with_client_software_name(text(env!("CARGO_PKG_NAME")))
            .with_client_software_version(text(env!("CARGO_PKG_VERSION")));
        if let Some((cluster, node)) = &self.identity {
            request = request.with_cluster_id(Some(text(cluster))).with_node_id(*node);
        }
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<VersionsReply, Cause> {
        Ok(match ErrorCode(Reader::new(&body, false).i16()?) {
            ErrorCode(0) => VersionsReply::Ranges(ranges(body, version)?),
            // This error comes in the layout of version 0, which every client can read.
            ErrorCode::UNSUPPORTED_VERSION => {
                VersionsReply::TooNew(ranges(body, 0).ok().and_then(|ranges| ranges.of(Self::API)))
            }
            code => VersionsReply::Error(code),
        })
    }
}

fn ranges(body: Bytes, version: i16) -> Result<ApiRanges, Cause> {
    if body.len() > LARGEST_REPLY {
        return Err(Cause::malformed(format!("its list of versions has {} bytes", body.len())));
    }
    let reply: ApiVersionsResponse = decode_generated(body, version)?;
    let ranges = reply.api_keys.iter();
    let ranges =
        ranges.map(|it| (it.api_key, VersionRange { min: it.min_version, max: it.max_version }));
    Ok(ApiRanges(ranges.collect()))
}
