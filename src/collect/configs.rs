//! The few settings of topics and brokers that bear on lag.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::step::ask_about_topics;
use crate::client::{Client, retrying};
use crate::model::{BrokerId, Cause, Name, Observed, TopicConfigs};
use crate::wire::configs::{DescribeConfigs, Resource};

const REUSED_FOR: Duration = Duration::from_secs(60);
const REUSED_BY_ROUNDS: u8 = 3;
const TIERED: &str = "remote.storage.enable";
const OFFSETS_RETENTION: &str = "offsets.retention.minutes";

#[derive(Clone, Default)]
pub(crate) struct Configs {
    pub values: TopicConfigs,
    /// Known only if the settings were read.
    pub is_tiered: Option<bool>,
    /// Until when, and by how many more rounds, they may be used again.
    reuse: Option<(Instant, u8)>,
}

impl Configs {
    pub fn unread(why: TopicConfigs) -> Self {
        Self { values: why, is_tiered: None, reuse: None }
    }

    pub fn for_another_round(&self) -> Option<Self> {
        let (until, rounds) = self.reuse.filter(|&(until, _)| Instant::now() < until)?;
        Some(Self { reuse: Some((until, rounds.checked_sub(1)?)), ..self.clone() })
    }

    fn of(values: BTreeMap<String, String>) -> Self {
        // A broker that gives other settings and not this one has no tiered storage.
        let is_tiered = values.get(TIERED).is_some_and(|value| value == "true");
        let values = TopicConfigs::from_iter(values);
        let reuse = Some((Instant::now() + REUSED_FOR, REUSED_BY_ROUNDS));
        Self { is_tiered: (!values.is_empty()).then_some(is_tiered), values, reuse }
    }
}

pub(super) async fn of_topics(client: &Client, names: Vec<Name>) -> Vec<(Name, Configs)> {
    let outcomes = ask_about_topics(client, &names, |connection, names| async move {
        let keys = [TopicConfigs::KEYS.as_slice(), &[TIERED]].concat();
        let request = DescribeConfigs { resource: Resource::Topic, names: names.clone(), keys };
        let (entries, origin) = connection.ask(request).await?;
        Ok(origin.outcomes(&names, entries))
    });
    let configs = |outcome| match outcome {
        Ok(values) => Configs::of(values),
        Err(failure) if client.context.failure(failure).is_denial() => {
            Configs::unread(TopicConfigs::Denied)
        }
        Err(failure) => Configs::unread(TopicConfigs::Failed(failure)),
    };
    outcomes.await.into_iter().map(|(name, outcome)| (name, configs(outcome))).collect()
}

/// It needs the DescribeConfigs permission on the cluster.
pub(super) async fn offsets_retention(client: &Client, broker: BrokerId) -> Observed<Duration> {
    retrying(&client.context, || async {
        let (names, keys) = (vec![broker.to_string().into()], vec![OFFSETS_RETENTION]);
        let connection = client.broker(broker).await?;
        let (mut entries, origin) =
            connection.ask(DescribeConfigs { resource: Resource::Broker, names, keys }).await?;
        let minutes = entries.pop().ok_or_else(Cause::omitted).and_then(|(_, values)| {
            let minutes = values?.get(OFFSETS_RETENTION).ok_or_else(Cause::omitted)?.parse::<u32>();
            minutes.map_err(|_| Cause::malformed(format!("{OFFSETS_RETENTION} is not a number")))
        });
        Ok(Duration::from_secs(u64::from(minutes.map_err(|cause| origin.fail(cause))?) * 60))
    })
    .await
}
