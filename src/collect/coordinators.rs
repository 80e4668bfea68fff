//! Finding the broker that coordinates each group.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use kafka_protocol::messages::FindCoordinatorRequest;
use tokio::time::timeout;

use super::group_table::GroupId;
use super::groups::in_batches;
use super::round::Round;
use crate::client::{Connection, Failed, Origin};
use crate::model::{Address, Api, BrokerId, Cause, ErrorCode, OFFSETS_TOPIC, Observed};
use crate::wire;

pub(super) const BATCHED_FROM: i16 = 4;
const GROUPS_PER_REQUEST: usize = 2000;

impl Round<'_> {
    /// Sets the coordinator of each group that it does not give back.
    pub(super) async fn find_coordinators(&self, ids: &[GroupId]) -> Failed<GroupId> {
        if ids.is_empty() {
            return Vec::new();
        }
        let failed = self.client.ask_any(async |connection| {
            let batched = connection.versions.chosen(Api::FindCoordinator) >= Some(BATCHED_FROM);
            let size = if batched { GROUPS_PER_REQUEST } else { 1 };
            Ok(in_batches(ids, size, |ids| self.find_batch(connection, ids, batched)).await)
        });
        failed.await.unwrap_or_else(|failure| ids.iter().map(|&id| (id, failure)).collect())
    }

    async fn find_batch(
        &self,
        connection: &Connection,
        ids: &[GroupId],
        batched: bool,
    ) -> Failed<GroupId> {
        let mut batch = self.groups.borrow().batch(ids);
        let first = batch.names.first().cloned().unwrap_or_default();
        let request = match batched {
            true => FindCoordinatorRequest::default()
                .with_coordinator_keys(batch.names.iter().map(|name| wire::text(name)).collect()),
            false => FindCoordinatorRequest::default().with_key(wire::text(&first)),
        };
        let reply = connection.ask(|_| request).await.map(|(reply, origin)| {
            for found in &reply.coordinators {
                batch.answer(&found.key, |id| {
                    origin.check(found.error_code, found.error_message.as_deref())?;
                    self.set_coordinator(id, found.node_id.0, &found.host, found.port, origin)
                });
            }
            if !batched {
                batch.answer(&first, |id| {
                    origin.check(reply.error_code, reply.error_message.as_deref())?;
                    self.set_coordinator(id, reply.node_id.0, &reply.host, reply.port, origin)
                });
            }
            origin
        });
        batch.close(reply)
    }

    fn set_coordinator(
        &self,
        id: GroupId,
        broker: BrokerId,
        host: &str,
        port: i32,
        origin: Origin<'_>,
    ) -> Observed<()> {
        if broker < 0 {
            return Err(origin.fail(Cause::kafka(ErrorCode::COORDINATOR_NOT_AVAILABLE)));
        }
        self.client.learn_broker(broker, host, port);
        self.groups.borrow_mut()[id].coordinator = Some(broker);
        Ok(())
    }

    /// FindCoordinator creates the offsets topic on a cluster that has none, so it must not be sent to one.
    pub(super) async fn offsets_topic_is_absent(&self) -> bool {
        // Event Hubs needs no such topic, and may list none of the groups that it has.
        if self.client.brokers().values().any(Address::is_event_hubs) {
            return false;
        }
        // Any listed group proves that the topic exists. Asking for it by name comes last, as a denial is logged.
        let lists_a_group =
            async |broker| self.group_names(broker).await.is_ok_and(|names| !names.is_empty());
        let any_group = async {
            let brokers: FuturesUnordered<_> =
                self.client.brokers().into_keys().map(|id| lists_a_group(Some(id))).collect();
            lists_a_group(None).await || brokers.any(async |found| found).await
        };
        match timeout(self.context.patience() / 2, any_group).await {
            Ok(true) => return false,
            Ok(false) => {}
            Err(_) => self.client.abandon_busy_connections(),
        }
        let topic = self.look_up_topic(OFFSETS_TOPIC).await;
        let is_absent =
            topic.is_err_and(|failure| self.context.failure(failure).is_missing_topic());
        self.notes.borrow_mut().visibility.offsets_topic_absent = is_absent;
        is_absent
    }
}
