use kafka_protocol::messages::describe_acls_response::{AclDescription, DescribeAclsResource};
use kafka_protocol::messages::{DescribeAclsRequest, DescribeAclsResponse};

use super::super::{Operation, Resource};
use super::{Call, text};

const SECURITY_DISABLED: i16 = 54;
const ANY: i8 = 1;

pub fn answer(call: &mut Call) -> Option<Vec<u8>> {
    let filter: DescribeAclsRequest = call.decode()?;
    let reply = DescribeAclsResponse::default().with_throttle_time_ms(call.throttle_ms);
    let allowed =
        call.unless_forced().and_then(|()| call.require(Operation::Describe, Resource::Cluster));
    let acls = match allowed.and(call.cluster.authorizer.as_ref().ok_or(SECURITY_DISABLED)) {
        Ok(authorizer) => &authorizer.acls,
        Err(error) => return call.encode(&reply.with_error_code(error)),
    };
    let resources = acls.iter().filter_map(|acl| {
        let (resource_type, pattern) = match &acl.resource {
            Resource::Topic(name) => (2, name.as_str()),
            Resource::Group(name) => (3, name.as_str()),
            Resource::Cluster => (4, "kafka-cluster"),
        };
        let prefix = pattern.strip_suffix('*').filter(|it| !it.is_empty());
        let (name, permission) = (prefix.unwrap_or(pattern), if acl.allow { 3 } else { 2 });
        let matches = [ANY, resource_type].contains(&filter.resource_type_filter)
            && [ANY, permission].contains(&filter.permission_type)
            && filter.resource_name_filter.as_deref().is_none_or(|it| it == name);
        let entry = AclDescription::default()
            .with_principal(text(&format!("User:{}", acl.user)))
            .with_host(text("*"))
            .with_operation(acl.operation as i8)
            .with_permission_type(permission);
        let resource = DescribeAclsResource::default()
            .with_resource_type(resource_type)
            .with_resource_name(text(name));
        matches.then(|| {
            resource.with_pattern_type(if prefix.is_some() { 4 } else { 3 }).with_acls(vec![entry])
        })
    });
    call.encode(&reply.with_resources(resources.collect()))
}
