//! What every request has in common.

use std::collections::HashMap;

use bytes::Bytes;
use kafka_protocol::messages as kafka;
use kafka_protocol::protocol::{Decodable, Encodable, StrBytes};

use super::reader::Reader;
use super::tables::is_flexible;
use super::{guard, shape};
use crate::model::{Api, Call, Cause, Name};

pub(crate) trait Request: Send {
    const API: Api;
    type Reply: Send;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String>;
    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause>;
}

/// A reply of kafka-protocol's, whose layout the guard knows.
pub(super) trait Guarded: Decodable {
    const API: Api;
    const SHAPE: shape::Shape;

    fn checked(body: Bytes, version: i16) -> Result<Self, Cause> {
        let reader = Reader::new(&body, is_flexible(Call { api: Self::API, version }));
        guard::check(Self::SHAPE, version, reader)?;
        decode_generated(body, version)
    }
}

macro_rules! guarded_replies {
    ($($api:ident: $reply:ident in $shape:ident;)*) => {
        $(impl Guarded for kafka::$reply {
            const API: Api = Api::$api;
            const SHAPE: shape::Shape = shape::$shape;
        })*

        #[cfg(test)]
        const GENERATED: &[tests::Generated] = &[$((Api::$api, shape::$shape, tests::reencode::<kafka::$reply>)),*];
    };
}

guarded_replies! {
    SaslHandshake: SaslHandshakeResponse in SASL_HANDSHAKE;
    SaslAuthenticate: SaslAuthenticateResponse in SASL_AUTHENTICATE;
    Metadata: MetadataResponse in METADATA;
    FindCoordinator: FindCoordinatorResponse in FIND_COORDINATOR;
    ListGroups: ListGroupsResponse in LIST_GROUPS;
    DescribeGroups: DescribeGroupsResponse in DESCRIBE_GROUPS;
    ConsumerGroupDescribe: ConsumerGroupDescribeResponse in CONSUMER_GROUP_DESCRIBE;
    ShareGroupDescribe: ShareGroupDescribeResponse in SHARE_GROUP_DESCRIBE;
    StreamsGroupDescribe: StreamsGroupDescribeResponse in STREAMS_GROUP_DESCRIBE;
    DescribeShareGroupOffsets: DescribeShareGroupOffsetsResponse in DESCRIBE_SHARE_GROUP_OFFSETS;
    ListOffsets: ListOffsetsResponse in LIST_OFFSETS;
    DescribeAcls: DescribeAclsResponse in DESCRIBE_ACLS;
    DescribeConfigs: DescribeConfigsResponse in DESCRIBE_CONFIGS;
    Fetch: FetchResponse in FETCH;
}

/// A reply's entry for each group or topic. Old versions answer for one group, and do not name it.
pub(crate) type ByName<T> = Vec<(Option<String>, Result<T, Cause>)>;

/// An entry for each name. They are matched by name, since brokers reorder denied entries.
pub(crate) fn in_order_of<T>(names: &[Name], entries: ByName<T>) -> Vec<Result<T, Cause>> {
    let first = names.first().map_or("", |name| name);
    let entries = entries.into_iter().rev();
    let mut entries: HashMap<_, _> =
        entries.map(|(name, entry)| (name.unwrap_or_else(|| first.into()), entry)).collect();
    names
        .iter()
        .map(|name| entries.remove(&**name).unwrap_or_else(|| Err(Cause::omitted())))
        .collect()
}

pub(super) fn text(value: &str) -> StrBytes {
    StrBytes::from_string(value.to_owned())
}

pub(super) fn topic_name(name: &str) -> Result<Name, Cause> {
    if name.is_empty() { Err(Cause::malformed("a topic with no name")) } else { Ok(name.into()) }
}

pub(super) fn texts<T: From<StrBytes>>(names: &[Name]) -> Vec<T> {
    names.iter().map(|name| text(name).into()).collect()
}

pub(super) fn encode_generated(
    request: &impl Encodable,
    version: i16,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    request.encode(out, version).map_err(|error| error.to_string())
}

pub(super) fn decode_generated<M: Decodable>(mut body: Bytes, version: i16) -> Result<M, Cause> {
    M::decode(&mut body, version).map_err(|error| Cause::malformed(error.to_string().trim_end()))
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    pub(super) type Generated = (Api, shape::Shape, fn(&[u8], i16) -> Result<Vec<u8>, Cause>);

    pub(super) fn reencode<R: Guarded + Encodable>(
        body: &[u8],
        version: i16,
    ) -> Result<Vec<u8>, Cause> {
        let mut out = Vec::new();
        R::checked(Bytes::copy_from_slice(body), version)?.encode(&mut out, version).unwrap();
        Ok(out)
    }

    pub fn versions(api: Api) -> impl Iterator<Item = i16> {
        api.ours().min..=api.ours().max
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
                let body = guard::sample(shape, call, &mut noise.iter().copied().cycle());
                prop_assert_eq!(reencode(&body, call.version), Ok(body), "{}", call);
            }
        }

        #[test]
        fn a_damaged_reply_is_an_error_or_a_value_but_never_an_abort(
            noise in prop::collection::vec(any::<u8>(), 256),
            place in any::<prop::sample::Index>(),
        ) {
            for (call, (_, shape, reencode)) in each_version() {
                let mut body = guard::sample(shape, call, &mut noise.iter().copied().cycle());
                let at = place.index(body.len());
                prop_assert!(reencode(&body[..at], call.version).is_err(), "{} cut at {}", call, at);
                let huge = if is_flexible(call) { [0xff, 0xff, 0xff, 0xff, 7] } else { [0x7f, 0xff, 0xff, 0xff, 0] };
                body.splice(at..=at, huge);
                if let Ok(decoded) = reencode(&body, call.version) {
                    prop_assert!(decoded.len() <= body.len());
                }
            }
        }
    }
}
