//! The requests that can be sent, each paired with its reply.
//!
//! A connection sends nothing but a [`Request`], and only requests that read are given that trait.

use bytes::Bytes;
use kafka_protocol::messages as kafka;
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};

use super::shape;
use crate::model::{Api, Call, Cause};

pub(crate) trait Request {
    const API: Api;
    type Reply;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String>;
    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause>;
}

macro_rules! generated_requests {
    ($($api:ident: $request:ident => $reply:ident in $shape:ident;)*) => {
        $(impl Request for kafka::$request {
            const API: Api = Api::$api;
            type Reply = kafka::$reply;

            fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
                encode_generated(self, version, out)
            }

            fn decode(mut body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
                shape::check(shape::$shape, Call { api: Self::API, version }, &body)?;
                Decodable::decode(&mut body, version).map_err(|error| Cause::malformed(error.to_string()))
            }
        })*

        #[cfg(test)]
        const GENERATED: &[tests::Generated] = &[$((Api::$api, shape::$shape, tests::reencode::<kafka::$request>)),*];
    };
}

generated_requests! {
    SaslHandshake: SaslHandshakeRequest => SaslHandshakeResponse in SASL_HANDSHAKE;
    SaslAuthenticate: SaslAuthenticateRequest => SaslAuthenticateResponse in SASL_AUTHENTICATE;
    FindCoordinator: FindCoordinatorRequest => FindCoordinatorResponse in FIND_COORDINATOR;
    ListGroups: ListGroupsRequest => ListGroupsResponse in LIST_GROUPS;
    DescribeGroups: DescribeGroupsRequest => DescribeGroupsResponse in DESCRIBE_GROUPS;
    ConsumerGroupDescribe: ConsumerGroupDescribeRequest => ConsumerGroupDescribeResponse in CONSUMER_GROUP_DESCRIBE;
    ShareGroupDescribe: ShareGroupDescribeRequest => ShareGroupDescribeResponse in SHARE_GROUP_DESCRIBE;
    DescribeConfigs: DescribeConfigsRequest => DescribeConfigsResponse in DESCRIBE_CONFIGS;
}

pub(crate) fn text(value: &str) -> StrBytes {
    StrBytes::from_string(value.to_owned())
}

pub(super) fn encode_generated(
    request: &impl Encodable,
    version: i16,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    request.encode(out, version).map_err(|error| error.to_string())
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    pub(super) type Generated = (Api, shape::Shape, fn(&[u8], i16) -> Result<Vec<u8>, Cause>);

    pub(super) fn reencode<R: Request<Reply: Encodable>>(
        body: &[u8],
        version: i16,
    ) -> Result<Vec<u8>, Cause> {
        let mut out = Vec::new();
        R::decode(Bytes::copy_from_slice(body), version)?.encode(&mut out, version).unwrap();
        Ok(out)
    }

    pub fn versions(api: Api) -> impl Iterator<Item = i16> {
        api.ours().min..=api.ours().max
    }

    /// What a decoder of our own makes of the crate's encoding. It must refuse anything shorter or longer.
    pub fn decoded<R: Request>(reply: &impl Encodable, version: i16) -> R::Reply {
        let mut body = Vec::new();
        reply.encode(&mut body, version).unwrap();
        let decode = |body: &[u8]| R::decode(Bytes::copy_from_slice(body), version);
        assert!((0..body.len()).all(|length| decode(&body[..length]).is_err()));
        assert!(decode(&[&body[..], &[0]].concat()).is_err());
        decode(&body).unwrap()
    }

    fn each_version() -> impl Iterator<Item = (Call, &'static Generated)> {
        GENERATED.iter().flat_map(|entry @ &(api, ..)| {
            versions(api).map(move |version| (Call { api, version }, entry))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Random bytes laid out by a shape survive the crate's decoder and encoder only if the layouts agree.
        #[test]
        fn each_shape_is_the_layout_that_the_crate_encodes(noise in prop::collection::vec(any::<u8>(), 256)) {
            for (call, (_, shape, reencode)) in each_version() {
                let body = shape::sample(shape, call, &mut noise.iter().copied().cycle());
                prop_assert_eq!(reencode(&body, call.version), Ok(body), "{}", call);
            }
        }

        /// Without the shape check, a count this large aborts the process.
        #[test]
        fn a_damaged_reply_is_an_error_or_a_value_but_never_an_abort(
            noise in prop::collection::vec(any::<u8>(), 256),
            place in any::<prop::sample::Index>(),
        ) {
            for (call, (_, shape, reencode)) in each_version() {
                let mut body = shape::sample(shape, call, &mut noise.iter().copied().cycle());
                let at = place.index(body.len());
                prop_assert!(reencode(&body[..at], call.version).is_err(), "{} cut at {}", call, at);
                let huge = if call.is_flexible() { [0xff, 0xff, 0xff, 0xff, 7] } else { [0x7f, 0xff, 0xff, 0xff, 0] };
                body.splice(at..=at, huge);
                if let Ok(decoded) = reencode(&body, call.version) {
                    prop_assert!(decoded.len() <= body.len());
                }
            }
        }
    }
}
