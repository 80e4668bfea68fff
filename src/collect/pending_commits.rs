//! Commits that lie in an open transaction. Kafka gives a consumer no position on such a partition until that ends.

use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::group_table::GroupId;
use super::round::Round;
use crate::model::{Answer, Api, BrokerId, ErrorCode, Observed};
use crate::wire::offset_fetch::{BATCHED_FROM, CommitsRequest, REQUIRE_STABLE_FROM};

const GROUPS_PER_REQUEST: usize = 1000;

impl Round<'_> {
    /// It is not retried, since it only explains a stall, and the next round asks again.
    pub(super) async fn read_pending_commits(&self) {
        let mut by_coordinator = BTreeMap::<_, Vec<_>>::new();
        for (id, group) in self.groups.borrow_mut().iter_mut() {
            if self.query.held_up_groups.contains(&group.name)
                && group.pending_commits.is_not_asked()
                && !group.is_share()
                && !group.committed().is_empty()
                && let Some(coordinator) = group.coordinator
            {
                by_coordinator.entry(coordinator).or_default().push(id);
            }
        }
        join_all(by_coordinator.into_iter().map(async |(broker, ids)| {
            let Err(failure) = self.ask_for_stable_commits(broker, &ids).await else { return };
            ids.iter().for_each(|&id| {
                self.groups.borrow_mut()[id].pending_commits = Answer::Failed(failure)
            });
        }))
        .await;
    }

    async fn ask_for_stable_commits(&self, broker: BrokerId, ids: &[GroupId]) -> Observed<()> {
        let connection = &self.client.broker(broker).await?;
        let size = match connection.versions.chosen(Api::OffsetFetch) {
            Some(BATCHED_FROM..) => GROUPS_PER_REQUEST,
            Some(REQUIRE_STABLE_FROM..) => 1,
            // Such a broker makes no consumer wait.
            _ => return Ok(()),
        };
        join_all(ids.chunks(size).map(async |ids| {
            let mut batch = self.groups.borrow().batch(ids);
            let first = batch.names.first().cloned().unwrap_or_default();
            let request = |_| CommitsRequest { groups: batch.names.clone(), require_stable: true };
            let reply = connection.ask(request).await.map(|(reply, origin)| {
                reply.each_group(|group| {
                    batch.answer(group.name.unwrap_or(&first), |id| {
                        origin.check(group.error_code, None)?;
                        let pending = group.by_topic().flat_map(|(topic, commits)| {
                            let commits = commits.iter().filter(|it| {
                                ErrorCode(it.error_code) == ErrorCode::UNSTABLE_OFFSET_COMMIT
                            });
                            commits.map(move |it| (topic.to_owned(), it.partition))
                        });
                        self.groups.borrow_mut()[id].pending_commits =
                            Answer::Ok(pending.collect());
                        Ok(())
                    });
                });
                origin
            });
            for (id, failure) in batch.close(reply) {
                self.groups.borrow_mut()[id].pending_commits = Answer::Failed(failure);
            }
        }))
        .await;
        Ok(())
    }
}
