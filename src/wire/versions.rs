//! ApiVersions. It is read by hand, since its error replies change layout and kafka-protocol lacks version 5.

use bytes::Bytes;

use super::Request;
use super::reader::Reader;
use super::writer::Writer;
use crate::model::{Api, ApiRanges, BrokerId, Call, Cause, ErrorCode, VersionRange};

/// The first version at which a broker checks that it is the node we meant to reach.
pub(crate) const IDENTITY_VERSION: i16 = 5;

#[derive(Default)]
pub(crate) struct VersionsRequest<'a> {
    /// The cluster id and node id that we expect.
    pub identity: Option<(&'a str, BrokerId)>,
}

pub(crate) enum VersionsReply {
    Ranges(ApiRanges),
    /// We asked at too new a version. From Kafka 2.4 on, the reply says which it speaks.
    TooNew(Option<VersionRange>),
    Error(ErrorCode),
}

impl Request for VersionsRequest<'_> {
    const API: Api = Api::ApiVersions;
    type Reply = VersionsReply;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        if !(Call { api: Self::API, version }).is_flexible() {
            return Ok(());
        }
        let mut out = Writer::new(out, true);
        out.string(env!("CARGO_PKG_NAME"))?;
        out.string(env!("CARGO_PKG_VERSION"))?;
        if version >= IDENTITY_VERSION {
            out.string(self.identity.map(|(cluster, _)| cluster))?;
            out.fixed(self.identity.map_or(-1, |(_, node)| node).to_be_bytes());
        }
        out.end_structure();
        Ok(())
    }

    fn decode(body: Bytes, version: i16) -> Result<VersionsReply, Cause> {
        Ok(match ErrorCode(Reader::new(&body, false).i16()?) {
            ErrorCode(0) => VersionsReply::Ranges(ranges(
                &body,
                Call { api: Self::API, version }.is_flexible(),
            )?),
            ErrorCode::UNSUPPORTED_VERSION => VersionsReply::TooNew(
                ranges(&body, false).ok().and_then(|ranges| ranges.of(Self::API)),
            ),
            code => VersionsReply::Error(code),
        })
    }
}

fn ranges(body: &[u8], flexible: bool) -> Result<ApiRanges, Cause> {
    let mut reader = Reader::new(body, flexible);
    let _error = reader.i16()?;
    let ranges = reader
        .structs(|api| Ok((api.i16()?, VersionRange { min: api.i16()?, max: api.i16()? })))?;
    Ok(ApiRanges(ranges.into_iter().collect()))
}
