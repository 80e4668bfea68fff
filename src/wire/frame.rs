//! Frames and their headers.

use std::time::Duration;

use bytes::{Buf, Bytes};
use kafka_protocol::messages::RequestHeader;

use super::reader::Reader;
use super::request::{Request, encode_generated, text};
use super::tables::{header_version, is_flexible};
use crate::model::{Api, Call, Cause};

/// These bytes end a line, so a port that speaks HTTP or another text protocol answers instead of waiting.
pub(crate) const FIRST_CORRELATION_ID: i32 = i32::from_be_bytes(*b"\r\n\r\n");

const SIZE_FIELD: usize = 4;
const EVIDENCE_BYTES: usize = 16;

pub(crate) fn request_frame<R: Request>(
    request: &R,
    version: i16,
    id: i32,
    client_id: &str,
) -> Result<Vec<u8>, String> {
    let header = RequestHeader::default()
        .with_request_api_key(R::API.key())
        .with_request_api_version(version)
        .with_correlation_id(id)
        .with_client_id(Some(text(client_id)));
    let mut message = Vec::new();
    encode_generated(&header, header_version(Call { api: R::API, version }), &mut message)?;
    request.encode(version, &mut message)?;
    Ok(bare_frame(&message))
}

/// A size and a payload, as SASL messages travel after a version 0 handshake.
pub(crate) fn bare_frame(payload: &[u8]) -> Vec<u8> {
    [&i32::try_from(payload.len()).unwrap_or(i32::MAX).to_be_bytes(), payload].concat()
}

/// What the next reply must look like.
#[derive(Clone, Copy)]
pub(crate) struct Awaited {
    /// `None` for a bare frame.
    pub correlation_id: Option<i32>,
    pub size_limit: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// At least this many more bytes must arrive.
    Needs(usize),
    /// The frame ends here, and its payload starts after the size.
    Complete { payload: std::ops::Range<usize> },
}

impl Awaited {
    /// Judges the bytes so far, so that a foreign or absurd reply is refused without waiting for its end.
    pub fn check(self, received: &[u8]) -> Result<Progress, Cause> {
        let Some((size, rest)) = received.split_first_chunk() else {
            return Ok(Progress::Needs(SIZE_FIELD - received.len()));
        };
        let size = i32::from_be_bytes(*size);
        let id_matches = rest
            .first_chunk()
            .zip(self.correlation_id)
            .map(|(id, ours)| i32::from_be_bytes(*id) == ours);
        let smallest = if self.correlation_id.is_some() { 4 } else { 0 };
        let problem = match usize::try_from(size) {
            _ if id_matches == Some(false) => {
                Cause::malformed("its correlation id is not the request's")
            }
            Ok(declared) if declared > self.size_limit => {
                Cause::ReplyTooLarge { declared, limit: self.size_limit }
            }
            Ok(declared) if declared > rest.len() && declared >= smallest => {
                return Ok(Progress::Needs(declared - rest.len()));
            }
            Ok(declared) if declared >= smallest => {
                return Ok(Progress::Complete { payload: SIZE_FIELD..SIZE_FIELD + declared });
            }
            _ => Cause::malformed(format!("it declares a size of {size}")),
        };
        Err(if self.is_first() && id_matches != Some(true) { foreign(received) } else { problem })
    }

    /// Why the reply is missing, when the connection ended after `received`.
    pub fn cut_short(self, received: &[u8]) -> Cause {
        match received.split_first_chunk() {
            _ if received.is_empty() => Cause::Closed,
            Some((size, rest)) => Cause::CutFrame {
                declared: u32::from_be_bytes(*size) as usize,
                received: rest.len(),
            },
            None if self.is_first() => foreign(received),
            None => Cause::CutFrame { declared: SIZE_FIELD, received: received.len() },
        }
    }

    fn is_first(self) -> bool {
        self.correlation_id == Some(FIRST_CORRELATION_ID)
    }
}

fn foreign(received: &[u8]) -> Cause {
    Cause::NotKafka { first_bytes: received.iter().copied().take(EVIDENCE_BYTES).collect() }
}

/// A reply's payload without its header.
pub(crate) fn reply_body(call: Call, mut payload: Bytes) -> Result<Bytes, Cause> {
    // The header of an ApiVersions reply is never flexible, so that any client can read it.
    let mut header = Reader::new(&payload, is_flexible(call) && call.api != Api::ApiVersions);
    let _correlation_id = header.i32()?;
    header.skip_tagged_fields()?;
    payload.advance(payload.len() - header.remaining());
    Ok(payload)
}

/// How long the broker will ignore this connection because of a quota.
pub(crate) fn throttle(call: Call, body: &[u8]) -> Option<Duration> {
    let leads_the_body_from = match call.api {
        Api::ApiVersions | Api::SaslHandshake | Api::SaslAuthenticate => return None,
        Api::OffsetFetch => 3,
        Api::FindCoordinator | Api::ListGroups | Api::DescribeGroups => 1,
        _ => 0,
    };
    let millis = u64::try_from(i32::from_be_bytes(*body.first_chunk()?)).ok()?;
    (call.version >= leads_the_body_from && millis > 0).then(|| Duration::from_millis(millis))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: Awaited = Awaited { correlation_id: Some(FIRST_CORRELATION_ID), size_limit: 100 };
    const LATER: Awaited = Awaited { correlation_id: Some(7), size_limit: 100 };

    #[test]
    fn a_frame_is_complete_only_with_its_last_byte() {
        let frame = [0, 0, 0, 6, 0, 0, 0, 7, 1, 2];
        assert_eq!(LATER.check(&frame[..1]), Ok(Progress::Needs(3)));
        assert_eq!(LATER.check(&frame[..9]), Ok(Progress::Needs(1)));
        assert_eq!(LATER.check(&frame), Ok(Progress::Complete { payload: 4..10 }));
        assert_eq!(LATER.cut_short(&frame[..9]), Cause::CutFrame { declared: 6, received: 5 });
    }

    #[test]
    fn another_protocol_is_recognised_by_its_first_bytes() {
        let tls_alert = b"\x15\x03\x03\x00\x02\x02\x50".as_slice();
        let http2_settings = b"\0\0\0\x04\0\0\0\0\0";
        for reply in [tls_alert, b"HTTP/1.1 400", b"SSH-2.0", http2_settings] {
            assert_eq!(FIRST.check(reply), Err(Cause::NotKafka { first_bytes: reply.to_vec() }));
        }
    }

    #[test]
    fn an_absurd_size_is_refused_at_once() {
        assert_eq!(
            LATER.check(&[0, 0, 1, 0]),
            Err(Cause::ReplyTooLarge { declared: 256, limit: 100 })
        );
        assert_eq!(
            FIRST.check(b"\0\0\x01\0\r\n\r\n"),
            Err(Cause::ReplyTooLarge { declared: 256, limit: 100 })
        );
        for reply in [[0xff; 4].as_slice(), &[0, 0, 0, 3], &[0, 0, 0, 4, 0, 0, 0, 8]] {
            assert!(matches!(LATER.check(reply), Err(Cause::Malformed { .. })));
        }
    }
}
