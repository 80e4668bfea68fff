//! SaslHandshake and SaslAuthenticate.

use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::messages::{
    SaslAuthenticateRequest, SaslAuthenticateResponse, SaslHandshakeRequest, SaslHandshakeResponse,
};

use super::request::{Guarded, Request, encode_generated, text};
use crate::model::{Api, Cause, ErrorCode};

/// It names a mechanism.
pub(crate) struct Handshake(pub &'static str);

impl Request for Handshake {
    const API: Api = Api::SaslHandshake;
    /// With the mechanisms that the listener offers.
    type Reply = (ErrorCode, Vec<String>);

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        encode_generated(
            &SaslHandshakeRequest::default().with_mechanism(text(self.0)),
            version,
            out,
        )
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let reply = SaslHandshakeResponse::checked(body, version)?;
        Ok((
            ErrorCode(reply.error_code),
            reply.mechanisms.iter().map(ToString::to_string).collect(),
        ))
    }
}

pub(crate) struct Authenticate(pub Bytes);

impl Request for Authenticate {
    const API: Api = Api::SaslAuthenticate;
    /// The broker's message and the session's lifetime, or the text of a rejection.
    type Reply = Result<(Bytes, Option<Duration>), String>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = SaslAuthenticateRequest::default().with_auth_bytes(self.0.clone());
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let reply = SaslAuthenticateResponse::checked(body, version)?;
        let lifetime = u64::try_from(reply.session_lifetime_ms).ok().filter(|&millis| millis > 0);
        Ok(match (reply.error_code, reply.error_message) {
            (0, _) => Ok((reply.auth_bytes, lifetime.map(Duration::from_millis))),
            (_, Some(message)) => Err(message.to_string()),
            (code, None) => Err(ErrorCode(code).to_string()),
        })
    }
}
