use kafka_protocol::messages::find_coordinator_response::Coordinator;
use kafka_protocol::messages::{FindCoordinatorRequest, FindCoordinatorResponse};

use super::super::{Broker, OFFSETS_TOPIC, Operation, Resource, code};
use super::{Call, text};

const GROUP_KEY: i8 = 0;

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let request: FindCoordinatorRequest = call.decode()?;
    let reply = FindCoordinatorResponse::default().with_throttle_time_ms(call.throttle_ms);
    let batched = call.version >= 4;
    let mut entry = |key: &str| {
        let entry = Coordinator::default().with_key(text(key)).with_error_message(None);
        match find(call, request.key_type, key) {
            Ok(broker) => entry
                .with_node_id(broker.id.into())
                .with_host(text(&broker.host))
                .with_port(broker.port.into()),
            Err(error) => entry.with_error_code(error).with_node_id((-1).into()).with_port(-1),
        }
    };
    let reply = if batched {
        reply.with_coordinators(request.coordinator_keys.iter().map(|key| entry(key)).collect())
    } else {
        let Coordinator { error_code, node_id, host, port, .. } = entry(&request.key);
        reply.with_error_code(error_code).with_node_id(node_id).with_host(host).with_port(port)
    };
    call.encode(&reply)
}

fn find<'a>(call: &mut Call<'a>, key_type: i8, group: &str) -> Result<&'a Broker, i16> {
    call.unless_forced()?;
    if key_type != GROUP_KEY {
        return Err(code::INVALID_REQUEST);
    }
    call.require(Operation::Describe, Resource::group(group))?;
    if !call.cluster.topics.contains_key(OFFSETS_TOPIC) {
        call.log.auto_created.push(OFFSETS_TOPIC.into());
    }
    let coordinator = call.cluster.coordinator_seen_by(call.broker.id, group);
    let coordinator = coordinator.ok_or(code::COORDINATOR_NOT_AVAILABLE)?;
    Ok(&call.cluster.brokers[&coordinator])
}
