//! The few settings of topics and brokers that bear on lag. Those that cannot be read are simply absent.

use std::time::Duration;

use futures_util::future::join_all;
use kafka_protocol::messages::DescribeConfigsRequest;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;

use super::round::Round;
use crate::model::{BrokerId, Observed, Operation, TopicConfigs};
use crate::wire::text;

const TOPIC_RESOURCE: i8 = 2;
const BROKER_RESOURCE: i8 = 4;
const TOPICS_PER_REQUEST: usize = 500;
const OFFSETS_RETENTION: &str = "offsets.retention.minutes";

impl Round<'_> {
    pub(super) async fn read_topic_configs(&self) {
        if !self.query.needs_topic_configs() {
            return;
        }
        let mut names = Vec::new();
        for (_, topic) in self.topics.borrow_mut().iter_mut() {
            let allowed = topic
                .authorized_operations
                .is_none_or(|bits| Operation::DescribeConfigs.is_among(bits));
            if allowed && topic.metadata == Some(Ok(())) && topic.configs.is_none() {
                topic.configs = Some(TopicConfigs::default());
                names.push(topic.name.clone());
            }
        }
        join_all(names.chunks(TOPICS_PER_REQUEST).map(|names| self.read_config_batch(names))).await;
    }

    async fn read_config_batch(&self, names: &[String]) -> Observed<()> {
        let request = request(TOPIC_RESOURCE, names, &TopicConfigs::KEYS);
        let connection = self.client.any().await?;
        for result in connection.ask(|_| request).await?.0.results {
            let configs = result.configs.iter().filter_map(|config| {
                Some((config.name.to_string(), config.value.as_ref()?.to_string()))
            });
            if let Some(topic) = self.topics.borrow_mut().named_mut(&result.resource_name) {
                topic.configs = Some(configs.collect());
            }
        }
        Ok(())
    }

    /// It takes DescribeConfigs on the cluster.
    pub(super) async fn offsets_retention(&self, broker: BrokerId) -> Option<Duration> {
        let request = request(BROKER_RESOURCE, &[broker.to_string()], &[OFFSETS_RETENTION]);
        let connection = self.client.broker(broker).await.ok()?;
        let (reply, _) = connection.ask(|_| request).await.ok()?;
        let configs = &reply.results.first()?.configs;
        let config = configs.iter().find(|config| &*config.name == OFFSETS_RETENTION)?;
        let minutes: u32 = config.value.as_ref()?.parse().ok()?;
        Some(Duration::from_secs(u64::from(minutes) * 60))
    }
}

fn request(resource_type: i8, names: &[String], keys: &[&str]) -> DescribeConfigsRequest {
    let resource = |name: &String| {
        DescribeConfigsResource::default()
            .with_resource_type(resource_type)
            .with_resource_name(text(name))
            .with_configuration_keys(Some(keys.iter().copied().map(text).collect()))
    };
    DescribeConfigsRequest::default().with_resources(names.iter().map(resource).collect())
}
