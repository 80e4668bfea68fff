//! One reply at a time: its frame, its shape, and the bytes that other clients put inside it.

use bytes::Bytes;
use kafka_protocol::messages::DescribeGroupsResponse;
use kafka_protocol::protocol::Decodable;

use super::fixtures::captures;
use crate::model::{Api, Call};
use crate::wire::offset_fetch::CommitsRequest;
use crate::wire::share_offsets::ShareOffsetsRequest;
use crate::wire::versions::VersionsRequest;
use crate::wire::{self, Awaited, FIRST_CORRELATION_ID, Progress, Request};

/// The API key, the version, and a reply from after its correlation id.
pub(super) fn frame(input: &[u8]) {
    for correlation_id in [None, Some(0), Some(FIRST_CORRELATION_ID)] {
        let awaited = Awaited { correlation_id, size_limit: 1 << 20 };
        match awaited.check(input) {
            Ok(Progress::Complete { payload }) => assert!(payload.end <= input.len()),
            Ok(Progress::Needs(missing)) => assert!((1..=awaited.size_limit).contains(&missing)),
            Err(cause) => drop(cause.to_string()),
        }
        awaited.cut_short(input).to_string();
    }
    let Some((call, body)) = body(input) else { return };
    wire::throttle(call, &body);
    fn decode<R: Request>(body: Bytes, version: i16) {
        let _ = R::decode(body, version);
    }
    let decode = match call.api {
        Api::ApiVersions => decode::<VersionsRequest>,
        Api::SaslHandshake => decode::<wire::sasl::Handshake>,
        Api::SaslAuthenticate => decode::<wire::sasl::Authenticate>,
        Api::Metadata => decode::<wire::metadata::MetadataRequest>,
        Api::FindCoordinator => decode::<wire::groups::FindCoordinators>,
        Api::ListGroups => decode::<wire::groups::ListGroups>,
        Api::DescribeGroups => decode::<wire::describe::DescribeClassic>,
        Api::ConsumerGroupDescribe => decode::<wire::describe::DescribeConsumer>,
        Api::ShareGroupDescribe => decode::<wire::describe::DescribeShare>,
        Api::StreamsGroupDescribe => decode::<wire::DescribeStreams>,
        Api::OffsetFetch => decode::<CommitsRequest>,
        Api::DescribeShareGroupOffsets => decode::<ShareOffsetsRequest>,
        Api::Fetch => decode::<wire::fetch::Fetch>,
        Api::ListOffsets => decode::<wire::list_offsets::OffsetsRequest>,
        Api::DescribeAcls => decode::<wire::acls::DescribeAcls>,
        Api::DescribeConfigs => decode::<wire::configs::DescribeConfigs>,
    };
    decode(body, call.version);
}

fn body(input: &[u8]) -> Option<(Call, Bytes)> {
    let (&[key, version], reply) = input.split_first_chunk()?;
    let api = Api::ALL.into_iter().find(|api| api.key() == i16::from(key))?;
    let call = Call { api, version: i16::from(version).clamp(api.ours().min, api.ours().max) };
    Some((call, wire::reply_body(call, [&[0; 4], reply].concat().into()).ok()?))
}

pub(super) fn frames() -> Vec<Vec<u8>> {
    let exchanges = captures().into_iter().flat_map(|(_, exchanges)| exchanges);
    exchanges.map(|it| [&[it.request[1], it.request[3]], it.reply.as_slice()].concat()).collect()
}

pub(super) fn member(input: &[u8]) {
    let subscribed = wire::member::subscribed_topics(input).ok().flatten().unwrap_or_default();
    let assigned = wire::member::assigned_partitions(input).unwrap_or_default();
    let topics = subscribed.iter().chain(assigned.iter().map(|(topic, _)| topic));
    assert!(topics.into_iter().all(|topic| !topic.is_empty()));
    assert!(assigned.iter().flat_map(|(_, partitions)| partitions).all(|&number| number >= 0));
}

pub(super) fn members() -> Vec<Vec<u8>> {
    let bodies = frames().into_iter().filter_map(|frame| body(&frame));
    bodies
        .filter(|(call, _)| call.api == Api::DescribeGroups)
        .flat_map(|(call, body)| {
            DescribeGroupsResponse::decode(&mut body.clone(), call.version).unwrap().groups
        })
        .flat_map(|group| group.members)
        .flat_map(|member| [member.member_metadata.to_vec(), member.member_assignment.to_vec()])
        .collect()
}
