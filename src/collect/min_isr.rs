//! Telling a partition with too few in-sync replicas from one whose new leader only needs a moment.
//!
//! A new leader answers OFFSET_NOT_AVAILABLE until its high watermark reaches the end of the log that it took over.
//! From Kafka 3.7 the high watermark stands still under `min.insync.replicas`, so that lasts until a replica is back.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use kafka_protocol::messages::DescribeConfigsRequest;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;

use super::leaders::PartitionKey;
use super::round::Round;
use crate::client::{Connection, Failed};
use crate::model::{Cause, ErrorCode, Failure, FailureId, Operation, Placement, TopicId};
use crate::wire::text;

const TOPIC_RESOURCE: i8 = 2;
const MIN_ISR: &str = "min.insync.replicas";

/// Each topic's setting is asked for once. `None` if it could not be read.
#[derive(Default)]
pub(super) struct MinIsrs(RefCell<BTreeMap<TopicId, Option<u16>>>);

impl Round<'_> {
    /// Replaces each failure that too few in-sync replicas explain.
    pub(super) async fn explain_stalled_leaders(
        &self,
        leader: &Connection,
        failed: &mut Failed<PartitionKey>,
        known: &MinIsrs,
    ) {
        let suspects =
            failed.iter().filter(|&&(key, it)| self.stalled_and_short(key, it).is_some());
        let topics: BTreeSet<_> = suspects.map(|&((topic, _), _)| topic).collect();
        self.read_min_isrs(leader, topics, known).await;
        for (key, failure) in failed {
            let Some(Placement { in_sync, replicas, .. }) = self.stalled_and_short(*key, *failure)
            else {
                continue;
            };
            let min_isr = known.0.borrow().get(&key.0).copied().flatten();
            if min_isr.is_none_or(|min_isr| in_sync < min_isr) {
                let cause = Cause::UnderMinIsr { in_sync, replicas, min_isr };
                let explained = Failure { cause, ..self.context.failure(*failure).clone() };
                *failure = self.context.fail(explained);
            }
        }
    }

    fn stalled_and_short(&self, key: PartitionKey, failure: FailureId) -> Option<Placement> {
        let placement = self.topics.borrow().partition(key.0, key.1)?.placement;
        let is_stalled = self.context.has_code(failure, ErrorCode::OFFSET_NOT_AVAILABLE);
        (is_stalled && placement.in_sync < placement.replicas).then_some(placement)
    }

    async fn read_min_isrs(&self, leader: &Connection, topics: BTreeSet<TopicId>, known: &MinIsrs) {
        let mut resources = Vec::new();
        for id in topics.into_iter().filter(|id| !known.0.borrow().contains_key(id)) {
            known.0.borrow_mut().insert(id, None);
            let table = self.topics.borrow();
            let rights = table.get(id).and_then(|topic| topic.authorized_operations);
            if rights.is_none_or(|bits| Operation::DescribeConfigs.is_among(bits)) {
                let resource = DescribeConfigsResource::default()
                    .with_resource_type(TOPIC_RESOURCE)
                    .with_resource_name(text(table.name(id)))
                    .with_configuration_keys(Some(vec![text(MIN_ISR)]));
                resources.push(resource);
            }
        }
        if resources.is_empty() {
            return;
        }
        let request = DescribeConfigsRequest::default().with_resources(resources);
        // The finding says so where the setting is not known.
        let Ok((reply, _)) = leader.ask(|_| request).await else { return };
        for result in reply.results {
            let config = result.configs.iter().find(|config| &*config.name == MIN_ISR);
            let value = config.and_then(|config| config.value.as_ref()?.parse().ok());
            let id = self.topics.borrow().id(&result.resource_name);
            known.0.borrow_mut().extend(id.map(|id| (id, value)));
        }
    }
}
