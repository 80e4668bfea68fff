use kafka_protocol::messages::list_groups_response::ListedGroup;
use kafka_protocol::messages::{ListGroupsRequest, ListGroupsResponse};
use kafka_protocol::protocol::StrBytes;

use super::super::{Group, Operation, Resource};
use super::{Call, text};

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let request: ListGroupsRequest = call.decode()?;
    let reply = ListGroupsResponse::default().with_throttle_time_ms(call.throttle_ms);
    if let Err(error) = admit(call) {
        return call.encode(&reply.with_error_code(error));
    }
    let listed = call.cluster.groups.values().filter(|group| {
        is_listed(call, group)
            && passes(&request.states_filter, group.state())
            && passes(&request.types_filter, group.kind.name())
    });
    let groups = listed.map(|group| {
        ListedGroup::default()
            .with_group_id(text(&group.name))
            .with_protocol_type(text(&group.protocol_type))
            .with_group_state(text(group.state()))
            .with_group_type(text(group.kind.name()))
    });
    call.encode(&reply.with_groups(groups.collect()))
}

fn admit(call: &mut Call) -> Result<(), i16> {
    if call.broker.profile.listing_needs_cluster_rights {
        call.require(Operation::Describe, Resource::Cluster)?;
    }
    call.unless_forced()
}

fn is_listed(call: &Call, group: &Group) -> bool {
    (call.cluster.serves(call.broker.id, &group.name)
        || group.also_listed_by == Some(call.broker.id))
        && (call.broker.profile.lists_empty_groups || !group.members.is_empty())
        && (call.may(Operation::Describe, &Resource::Cluster)
            || call.may(Operation::Describe, &Resource::group(&group.name)))
}

fn passes(filter: &[StrBytes], value: &str) -> bool {
    filter.is_empty() || filter.iter().any(|wanted| wanted.eq_ignore_ascii_case(value))
}
