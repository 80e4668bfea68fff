//! DescribeAcls.

use bytes::Bytes;
use kafka_protocol::messages::{DescribeAclsRequest, DescribeAclsResponse};

use super::request::{Guarded, Request, encode_generated, text};
use crate::model::{Acl, Api, Cause, EVERY_NAME, Operation, ResourceType};

/// In a filter, for a resource type, pattern type, operation or permission.
const ANY: i8 = 1;
const LITERAL: i8 = 3;
const PREFIXED: i8 = 4;
const DENY: i8 = 2;
const ALLOW: i8 = 3;

#[derive(Clone, Copy)]
pub(crate) enum DescribeAcls {
    All,
    OnTopics,
    DenyingTopics,
    /// Those on the name `*`.
    OnEveryTopic,
}

impl Request for DescribeAcls {
    const API: Api = Api::DescribeAcls;
    /// Those on topics and groups.
    type Reply = Vec<Acl>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let request = DescribeAclsRequest::default()
            .with_resource_type_filter(if let Self::All = self {
                ANY
            } else {
                ResourceType::Topic as i8
            })
            .with_resource_name_filter(matches!(self, Self::OnEveryTopic).then(|| text(EVERY_NAME)))
            .with_pattern_type_filter(if let Self::OnEveryTopic = self { LITERAL } else { ANY })
            .with_principal_filter(None)
            .with_host_filter(None)
            .with_operation(ANY)
            .with_permission_type(if let Self::DenyingTopics = self { DENY } else { ANY });
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Vec<Acl>, Cause> {
        const LONGEST_NAME: usize = 1000;
        let reply = DescribeAclsResponse::checked(body, version)?;
        Cause::check(reply.error_code, reply.error_message.as_deref())?;
        let mut acls = Vec::new();
        for resource in &reply.resources {
            let mut types = [ResourceType::Topic, ResourceType::Group].into_iter();
            let Some(resource_type) = types.find(|&it| it as i8 == resource.resource_type) else {
                continue;
            };
            // Each of its ACLs gets a copy of the name.
            if resource.resource_name.len() > LONGEST_NAME && resource.acls.len() > LONGEST_NAME {
                return Err(Cause::malformed("too many ACLs on a very long name"));
            }
            acls.extend(resource.acls.iter().map(|acl| Acl {
                resource_type,
                name: resource.resource_name.to_string(),
                is_prefix: resource.pattern_type == PREFIXED,
                principal: acl.principal.to_string(),
                host: acl.host.to_string(),
                operation: Operation::of_code(acl.operation),
                allows: acl.permission_type == ALLOW,
            }));
        }
        acls.sort();
        Ok(acls)
    }
}
