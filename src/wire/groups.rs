//! ListGroups and FindCoordinator.

use bytes::Bytes;
use kafka_protocol::messages::{
    FindCoordinatorRequest, FindCoordinatorResponse, ListGroupsRequest, ListGroupsResponse,
};

use super::metadata::BrokerMetadata;
use super::request::{ByName, Guarded, Request, encode_generated, text, texts};
use crate::model::{Api, Cause, ErrorCode, Name};

pub(crate) struct ListGroups;

pub(crate) struct ListedGroup {
    pub name: Name,
    pub protocol_type: String,
    /// Old brokers leave these empty.
    pub state: String,
    pub group_type: String,
}

impl Request for ListGroups {
    const API: Api = Api::ListGroups;
    type Reply = Vec<ListedGroup>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        encode_generated(&ListGroupsRequest::default(), version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let reply = ListGroupsResponse::checked(body, version)?;
        Cause::check(reply.error_code, None)?;
        let groups = reply.groups.iter().map(|group| ListedGroup {
            name: group.group_id.as_str().into(),
            protocol_type: group.protocol_type.to_string(),
            state: group.group_state.to_string(),
            group_type: group.group_type.to_string(),
        });
        Ok(groups.collect())
    }
}

/// It makes a cluster that has no `__consumer_offsets` create it, so it must not be sent to one.
pub(crate) struct FindCoordinators(pub Vec<Name>);

impl FindCoordinators {
    /// Below this version a request names one group.
    pub const BATCHED_FROM: i16 = 4;
}

impl Request for FindCoordinators {
    const API: Api = Api::FindCoordinator;
    type Reply = ByName<BrokerMetadata>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = FindCoordinatorRequest::default();
        let request = match self.0.as_slice() {
            [only] if version < Self::BATCHED_FROM => request.with_key(text(only)),
            groups => request.with_coordinator_keys(texts(groups)),
        };
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let reply = FindCoordinatorResponse::checked(body, version)?;
        macro_rules! coordinator {
            ($it:expr) => {
                Cause::check($it.error_code, $it.error_message.as_deref()).and(
                    match $it.node_id.0 {
                        ..0 => Err(Cause::kafka(ErrorCode::COORDINATOR_NOT_AVAILABLE)),
                        id => Ok(BrokerMetadata { id, host: $it.host.to_string(), port: $it.port }),
                    },
                )
            };
        }
        if version < Self::BATCHED_FROM {
            return Ok(vec![(None, coordinator!(reply))]);
        }
        Ok(reply
            .coordinators
            .iter()
            .map(|it| (Some(it.key.to_string()), coordinator!(it)))
            .collect())
    }
}
