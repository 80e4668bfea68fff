//! Making sure that the bootstrap addresses lead to one cluster.

use std::pin::pin;

use futures_util::future::join_all;
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::round::Round;
use crate::model::Api;

/// How many round trips to the first cluster another may take to accept a connection, where no round runs beside it.
const ROUND_TRIPS_TO_CONNECT: u32 = 4;

impl Round<'_> {
    /// For work that prints as it reads. Whether a bootstrap address answered, and none leads to another cluster.
    pub(super) async fn connect(&self) -> bool {
        if !self.bootstrap().await {
            return false;
        }
        let round_trip = self.context.journal().reply_times.get(&Api::ApiVersions).copied();
        let allowance = round_trip.unwrap_or_default().saturating_mul(ROUND_TRIPS_TO_CONNECT);
        self.check_bootstrap(sleep(allowance)).await;
        !self.client.has_seen_other_cluster()
    }

    /// Runs `work`, and stops it if a bootstrap address turns out to lead to another cluster.
    pub(super) async fn while_one_cluster(&self, work: impl Future<Output = ()>) {
        // `doctor` waits for every address.
        if self.query.is_doctor() {
            return work.await;
        }
        let (done, round_over) = oneshot::channel::<()>();
        let mut check = pin!(self.check_bootstrap(async { round_over.await.unwrap_or_default() }));
        let mut work = pin!(work);
        tokio::select! {
            biased;
            () = &mut work => {
                drop(done);
                check.await;
            }
            () = &mut check => if !self.client.has_seen_other_cluster() {
                work.await;
            }
        }
    }

    async fn check_bootstrap(&self, round_over: impl Future<Output = ()>) {
        let answers = Box::pin(self.client.check_bootstrap(round_over)).await;
        self.notes.borrow_mut().bootstrap.extend(answers);
    }

    pub(super) async fn survey_bootstrap_addresses(&self) {
        let addresses = self.context.settings.bootstrap.iter().filter(|_| self.query.is_doctor());
        join_all(addresses.map(async |address| {
            let answers = self.client.survey(address).await;
            self.notes
                .borrow_mut()
                .bootstrap
                .extend(answers.into_iter().map(|answer| (address.clone(), answer)));
        }))
        .await;
    }
}
