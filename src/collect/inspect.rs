//! Requests that serve only the diagnosis. A healthy `lag` sends none of them.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use kafka_protocol::messages::DescribeGroupsRequest;
use tokio::time::timeout;

use super::group_table::GroupDraft;
use super::round::Round;
use crate::client::{probe_listener, retrying};
use crate::model::{Answer, Api, Cause, FailureId, Observed, Operation, TlsFault, VersionRange};
use crate::wire::{metadata_request, text};

const MOST_PROBES: usize = 8;
/// These versions of DescribeGroups give our rights even on a group that is missing or of another type.
const DESCRIBES_ANY_NAME: VersionRange = VersionRange { min: 3, max: 5 };

impl Round<'_> {
    pub(super) async fn contact_every_broker(&self) {
        let brokers = self.client.brokers().into_keys().filter(|_| self.query.is_doctor());
        join_all(brokers.map(async |id| {
            let ask = async || {
                self.client.broker(id).await?.ask(|_| metadata_request([])).await.map(drop)
            };
            let outcome = retrying(self.context, ask).await;
            self.notes.borrow_mut().contacts.insert(id, outcome);
        }))
        .await;
    }

    /// Probes each listener whose failure admits more than one cause, or may hide a second one.
    pub(super) async fn probe_failed_listeners(&self) {
        let is_unclear = |&id: &FailureId| match &self.context.failure(id).cause {
            Cause::Tls(TlsFault::CpuUnsupported) => false,
            cause => matches!(cause, Cause::Closed | Cause::Tls(_)) || cause.is_tls_record(),
        };
        let failed_bootstrap: Vec<_> = self
            .notes
            .borrow()
            .bootstrap
            .iter()
            .filter_map(|(_, answer)| answer.clone().err())
            .collect();
        let records = self.context.journal().connections.clone();
        let failed_brokers = records
            .iter()
            .filter(|record| record.endpoint.broker.is_some())
            .filter_map(|record| record.failure);
        let mut targets = BTreeMap::new();
        for id in failed_bootstrap.into_iter().chain(failed_brokers).filter(is_unclear) {
            let endpoint = self.context.failure(id).endpoint.clone();
            let reached = records.iter().filter(|record| {
                record.endpoint == endpoint && record.failure.is_none_or(|own| own == id)
            });
            if let Some(socket) =
                reached.max_by_key(|record| record.failure).and_then(|record| record.socket)
            {
                targets.entry(endpoint.address.clone()).or_insert((endpoint, socket));
            }
        }
        let probes = targets
            .values()
            .take(MOST_PROBES)
            .map(|(endpoint, socket)| probe_listener(&self.client.context, endpoint, *socket));
        let probes = join_all(probes).await;
        self.notes.borrow_mut().probes.extend(probes.into_iter().flatten());
    }

    /// Fetches the names that a missing group or topic may be a slip for.
    pub(super) async fn look_for_similar_names(&self) {
        let is_named_and_missing =
            |group: &GroupDraft| group.is_missing() && self.query.groups.contains(&group.name);
        let lacks_group = self.groups.borrow().iter().any(is_named_and_missing)
            && self.notes.borrow().other_groups.is_empty();
        let brokers = self.client.brokers().into_keys().filter(|_| lacks_group).map(async |id| {
            let names = self.group_names(Some(id)).await.unwrap_or_default();
            self.notes.borrow_mut().other_groups.extend(names);
        });
        let is_missing = |failure| self.context.failure(failure).is_missing_topic();
        let lacks_topic =
            !self.query.topics.is_empty()
                && self.topics.borrow().iter().any(|(_, topic)| {
                    topic.metadata.is_some_and(|found| found.is_err_and(is_missing))
                });
        let topics = async {
            if lacks_topic && let Ok(names) = self.all_topic_names().await {
                self.notes.borrow_mut().other_topics = names;
            }
        };
        // A suggestion is not worth the whole deadline.
        let _ = timeout(self.context.patience(), async { tokio::join!(join_all(brokers), topics) })
            .await;
    }

    async fn all_topic_names(&self) -> Observed<Vec<String>> {
        let connection = self.client.any().await?;
        let (reply, _) = connection.ask(|_| metadata_request([]).with_topics(None)).await?;
        Ok(reply.topics.into_iter().map(|topic| topic.name).collect())
    }

    /// Our rights on the groups that could not be described. A consumer that may not join never creates its group.
    pub(super) async fn read_rights_of_undescribed_groups(&self) {
        let mut unknown = Vec::new();
        for (id, group) in self.groups.borrow_mut().iter_mut().filter(|_| self.query.is_doctor()) {
            if group.authorized_operations.is_none() && matches!(group.commits, Some(Answer::Ok(_)))
            {
                unknown.extend(group.coordinator.map(|broker| (id, broker, text(&group.name))));
            }
        }
        join_all(unknown.into_iter().map(async |(id, broker, name)| {
            let connection = self.client.broker(broker).await.ok()?;
            let version =
                connection.versions.of(Api::DescribeGroups)?.highest_shared(DESCRIBES_ANY_NAME)?;
            let request = DescribeGroupsRequest::default()
                .with_groups(vec![name.into()])
                .with_include_authorized_operations(true);
            let (reply, _) = connection.ask_at(version, request).await.ok()?;
            self.groups.borrow_mut()[id].authorized_operations =
                Operation::reported(reply.groups.first()?.authorized_operations);
            Some(())
        }))
        .await;
    }
}
