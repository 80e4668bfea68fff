//! The few settings of topics and brokers that bear on lag.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use kafka_protocol::messages::DescribeConfigsRequest;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::describe_configs_response::DescribeConfigsResult;

use super::round::Round;
use crate::client::{Connection, Failed, retrying};
use crate::model::{BrokerId, Cause, FailureId, Observed, Operation, Retry, TopicConfigs};
use crate::wire::text;

const TOPIC_RESOURCE: i8 = 2;
const BROKER_RESOURCE: i8 = 4;
const TOPICS_PER_REQUEST: usize = 500;
const TIERED: &str = "remote.storage.enable";
const OFFSETS_RETENTION: &str = "offsets.retention.minutes";

#[derive(Default)]
pub(super) enum ConfigsDraft {
    #[default]
    NotAsked,
    Waiting,
    /// `is_tiered` is known only if the settings were read.
    Done {
        configs: TopicConfigs,
        is_tiered: Option<bool>,
    },
}

impl ConfigsDraft {
    pub fn known(&self) -> Option<&TopicConfigs> {
        if let Self::Done { configs, .. } = self { Some(configs) } else { None }
    }

    pub fn is_tiered(&self) -> Option<bool> {
        if let Self::Done { is_tiered, .. } = self { *is_tiered } else { None }
    }

    fn read(result: &DescribeConfigsResult) -> Self {
        // A broker that gives other settings and not this one has no tiered storage.
        let is_tiered = values(result).any(|(key, value)| key == TIERED && value == "true");
        let configs: TopicConfigs = values(result).collect();
        Self::Done { is_tiered: (!configs.is_empty()).then_some(is_tiered), configs }
    }

    fn unread(configs: TopicConfigs) -> Self {
        Self::Done { configs, is_tiered: None }
    }

    pub fn finish(self, out_of_time: FailureId) -> TopicConfigs {
        match self {
            Self::NotAsked => TopicConfigs::NotAsked,
            Self::Waiting => TopicConfigs::Failed(out_of_time),
            Self::Done { configs, .. } => configs,
        }
    }
}

impl Round<'_> {
    pub(super) async fn read_topic_configs(&self) {
        if !self.query.needs_topic_configs() {
            return;
        }
        let mut names = Vec::new();
        for (_, topic) in self.topics.borrow_mut().iter_mut() {
            if topic.metadata != Some(Ok(())) || !matches!(topic.configs, ConfigsDraft::NotAsked) {
                continue;
            }
            // A request that is sure to be denied would only add a line to the broker's authorizer log.
            let rights = topic.authorized_operations;
            if rights.is_none_or(|bits| Operation::DescribeConfigs.is_among(bits)) {
                topic.configs = ConfigsDraft::Waiting;
                names.push(topic.name.clone());
            } else {
                topic.configs = ConfigsDraft::unread(TopicConfigs::Denied);
            }
        }
        join_all(names.chunks(TOPICS_PER_REQUEST).map(|names| self.read_config_batch(names))).await;
    }

    async fn read_config_batch(&self, names: &[String]) {
        let mut unsettled = names.to_vec();
        // Each topic keeps its own last failure.
        let _ = retrying(self.context, async || {
            let reply = async { self.ask_configs(&*self.client.any().await?, &unsettled).await };
            let all = |failure| unsettled.iter().map(|name| (name.clone(), failure)).collect();
            let mut failed = reply.await.unwrap_or_else(all);
            failed.iter().for_each(|(name, failure)| self.fail_configs(name, *failure));
            failed.retain(|&(_, failure)| self.context.failure(failure).retry() != Retry::Never);
            let outcome = failed.first().map_or(Ok(()), |&(_, failure)| Err(failure));
            unsettled = failed.into_iter().map(|(name, _)| name).collect();
            outcome
        })
        .await;
    }

    /// Stores the settings that it gets, and gives back the other topics.
    async fn ask_configs(
        &self,
        connection: &Connection,
        names: &[String],
    ) -> Observed<Failed<String>> {
        let keys = [TopicConfigs::KEYS.as_slice(), &[TIERED]].concat();
        let request = request(TOPIC_RESOURCE, names, &keys);
        let (reply, origin) = connection.ask(|_| request).await?;
        let mut waiting: BTreeSet<_> = names.iter().map(String::as_str).collect();
        let mut failed = Vec::new();
        for result in reply.results.iter().filter(|result| waiting.remove(&*result.resource_name)) {
            let name = &*result.resource_name;
            match origin.check(result.error_code, result.error_message.as_deref()) {
                Ok(()) => self.store_configs(name, ConfigsDraft::read(result)),
                Err(failure) => failed.push((name.to_owned(), failure)),
            }
        }
        failed.extend(waiting.into_iter().map(|name| (name.to_owned(), origin.omitted())));
        Ok(failed)
    }

    fn fail_configs(&self, topic: &str, failure: FailureId) {
        let configs = match self.context.failure(failure).is_denial() {
            true => TopicConfigs::Denied,
            false => TopicConfigs::Failed(failure),
        };
        self.store_configs(topic, ConfigsDraft::unread(configs));
    }

    fn store_configs(&self, topic: &str, configs: ConfigsDraft) {
        if let Some(topic) = self.topics.borrow_mut().named_mut(topic) {
            topic.configs = configs;
        }
    }

    /// It needs the DescribeConfigs permission on the cluster.
    pub(super) async fn offsets_retention(&self, broker: BrokerId) -> Observed<Duration> {
        retrying(self.context, async || {
            let request = request(BROKER_RESOURCE, &[broker.to_string()], &[OFFSETS_RETENTION]);
            let connection = self.client.broker(broker).await?;
            let (reply, origin) = connection.ask(|_| request).await?;
            let result = reply.results.first().ok_or_else(|| origin.omitted())?;
            origin.check(result.error_code, result.error_message.as_deref())?;
            let (_, value) = values(result)
                .find(|(key, _)| key == OFFSETS_RETENTION)
                .ok_or_else(|| origin.omitted())?;
            let minutes: u32 = value.parse().map_err(|_| {
                origin.fail(Cause::malformed(format!("{OFFSETS_RETENTION} is not a number")))
            })?;
            Ok(Duration::from_secs(u64::from(minutes) * 60))
        })
        .await
    }
}

fn values(result: &DescribeConfigsResult) -> impl Iterator<Item = (String, String)> {
    let configs = result.configs.iter();
    configs.filter_map(|config| Some((config.name.to_string(), config.value.as_ref()?.to_string())))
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
