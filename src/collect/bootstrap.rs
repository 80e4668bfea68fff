//! Finding the cluster, making sure that the bootstrap addresses lead to only one, and learning why any failed.

use std::collections::BTreeMap;
use std::future::pending;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::client::{Client, probe_listener};
use crate::model::{Address, Api, Cause, FailureId, ListenerProbe, Observed, TlsFault};

/// Above this size, a few named groups are likely to need only a small part of the cluster.
const MOST_BROKERS_DIALLED_AHEAD: usize = 12;
/// How many round trips to the first cluster another may take to accept a connection, where no round runs beside it.
const ROUND_TRIPS_TO_CONNECT: u32 = 4;
const MOST_PROBES: usize = 8;

/// The cluster id behind each address that was asked, or why it gave none.
type ClusterIds = Vec<(Address, Observed<Option<String>>)>;

pub(crate) struct Bootstrap {
    pub is_connected: bool,
    pub cluster_ids: ClusterIds,
    pub probes: Vec<ListenerProbe>,
}

impl Bootstrap {
    fn connected(cluster_ids: ClusterIds) -> Self {
        Self { is_connected: true, cluster_ids, probes: Vec::new() }
    }

    pub fn failed(failures: Vec<(Address, FailureId)>) -> Self {
        let cluster_ids = failures.into_iter().map(|(address, id)| (address, Err(id))).collect();
        Self { is_connected: false, cluster_ids, probes: Vec::new() }
    }
}

/// Runs `work` once a bootstrap address has answered. `waits_for_all` gives each address all the time that it needs.
pub(super) async fn with_cluster(
    client: &Client,
    waits_for_all: bool,
    work: BoxFuture<'_, ()>,
) -> Bootstrap {
    let main = async {
        if let Err(failures) = client.bootstrap().await {
            return Bootstrap::failed(failures);
        }
        let checked = async {
            if waits_for_all {
                work.map(|()| Vec::new()).await
            } else {
                while_one_cluster(client, work).await
            }
        };
        tokio::select! {
            biased;
            cluster_ids = checked => Bootstrap::connected(cluster_ids),
            never = dial_ahead(client) => never,
        }
    };
    let addresses = client.context.settings.bootstrap.iter().filter(|_| waits_for_all);
    let surveys = join_all(Vec::from_iter(addresses.map(|address| async move {
        Vec::from_iter(client.survey(address).await.into_iter().map(|id| (address.clone(), id)))
    })));
    let (mut bootstrap, surveys) = tokio::join!(main, surveys);
    bootstrap.cluster_ids.extend(surveys.concat());
    bootstrap.probes = probe_failed_listeners(client, &bootstrap.cluster_ids).await;
    bootstrap
}

/// For work that prints as it reads. It runs only if the addresses have been seen to lead to one cluster.
pub(super) async fn before<T>(
    client: &Client,
    work: impl Future<Output = T>,
) -> (Bootstrap, Option<T>) {
    let mut bootstrap = match client.bootstrap().await {
        Err(failures) => Bootstrap::failed(failures),
        Ok(()) => {
            let round_trip = client.context.journal().reply_times.get(&Api::ApiVersions).copied();
            let allowance = round_trip.unwrap_or_default().saturating_mul(ROUND_TRIPS_TO_CONNECT);
            Bootstrap::connected(client.check_bootstrap(sleep(allowance)).await)
        }
    };
    let value = if bootstrap.is_connected && !client.has_seen_other_cluster() {
        Some(work.await)
    } else {
        None
    };
    bootstrap.probes = probe_failed_listeners(client, &bootstrap.cluster_ids).await;
    (bootstrap, value)
}

/// Stops `work` if a bootstrap address turns out to lead to another cluster.
async fn while_one_cluster(client: &Client, mut work: BoxFuture<'_, ()>) -> ClusterIds {
    let (done, round_over) = oneshot::channel::<()>();
    let mut check = pin!(client.check_bootstrap(round_over.map(drop)));
    tokio::select! {
        biased;
        () = &mut work => {
            drop(done);
            check.await
        }
        cluster_ids = &mut check => {
            if !client.has_seen_other_cluster() {
                work.await;
            }
            cluster_ids
        }
    }
}

/// Opens the connections that later steps will want, while earlier steps wait for replies. It never ends.
async fn dial_ahead<T>(client: &Client) -> T {
    let brokers = client.brokers();
    if brokers.len() <= MOST_BROKERS_DIALLED_AHEAD {
        join_all(brokers.into_keys().map(|id| client.broker(id).map(drop))).await;
    }
    pending().await
}

/// Probes each listener whose failure admits more than one cause, or may hide a second one.
async fn probe_failed_listeners(client: &Client, cluster_ids: &ClusterIds) -> Vec<ListenerProbe> {
    let context = &client.context;
    let is_unclear = |&id: &FailureId| match context.failure(id).cause {
        Cause::Tls(TlsFault::CpuUnsupported) => false,
        cause => matches!(cause, Cause::Closed | Cause::Tls(_)) || cause.is_tls_record(),
    };
    let records = context.journal().connections.clone();
    let of_bootstrap = cluster_ids.iter().filter_map(|(_, answer)| answer.clone().err());
    let of_brokers = records.iter().filter_map(|record| record.endpoint.broker.and(record.failure));
    let mut targets = BTreeMap::new();
    for id in of_bootstrap.chain(of_brokers).filter(is_unclear) {
        let endpoint = context.failure(id).endpoint;
        let reached = records.iter().filter(|record| {
            record.endpoint == endpoint && record.failure.is_none_or(|own| own == id)
        });
        if let Some(socket) =
            reached.max_by_key(|record| record.failure).and_then(|record| record.socket)
        {
            targets.entry(endpoint.address.clone()).or_insert((endpoint, socket));
        }
    }
    let probes = targets.values().take(MOST_PROBES);
    let probes =
        Vec::from_iter(probes.map(|(endpoint, socket)| probe_listener(context, endpoint, *socket)));
    join_all(probes).await.into_iter().flatten().collect()
}
