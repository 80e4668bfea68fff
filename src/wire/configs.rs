//! DescribeConfigs.

use std::collections::BTreeMap;

use bytes::Bytes;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::{DescribeConfigsRequest, DescribeConfigsResponse};

use super::request::{ByName, Guarded, Request, encode_generated, text};
use crate::model::{Api, Cause, Name};

/// It stands for a value that is set, and that the broker does not give.
pub(crate) const HIDDEN: &str = "[hidden]";

#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Topic = 2,
    Broker = 4,
}

pub(crate) struct DescribeConfigs {
    pub resource: Resource,
    pub names: Vec<Name>,
    pub keys: Vec<&'static str>,
}

impl Request for DescribeConfigs {
    const API: Api = Api::DescribeConfigs;
    type Reply = ByName<BTreeMap<String, String>>;

    fn encode(&self, version: i16, out: &mut Vec<u8>) -> Result<(), String> {
        let resources = self.names.iter().map(|name| {
            DescribeConfigsResource::default()
                .with_resource_type(self.resource as i8)
                .with_resource_name(text(name))
                .with_configuration_keys(Some(self.keys.iter().copied().map(text).collect()))
        });
        let request = DescribeConfigsRequest::default().with_resources(resources.collect());
        encode_generated(&request, version, out)
    }

    fn decode(body: Bytes, version: i16) -> Result<Self::Reply, Cause> {
        let results = DescribeConfigsResponse::checked(body, version)?.results;
        let entries = results.iter().map(|result| {
            let values = result.configs.iter();
            let values = values.filter_map(|it| {
                let value = it.value.as_deref().or(it.is_sensitive.then_some(HIDDEN))?;
                Some((it.name.to_string(), value.to_owned()))
            });
            let outcome = Cause::check(result.error_code, result.error_message.as_deref());
            (Some(result.resource_name.to_string()), outcome.map(|()| values.collect()))
        });
        Ok(entries.collect())
    }
}
