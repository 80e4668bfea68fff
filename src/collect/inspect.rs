//! Requests that serve only the diagnosis. A healthy `lag` sends none of them.

use futures_util::Stream;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tokio::time::timeout;

use super::groups::names_listed_by;
use super::metadata;
use crate::client::{Client, retrying};
use crate::model::{Api, BrokerId, Name, Observed, VersionRange};
use crate::wire::describe::{DescribeClassic, Groups};
use crate::wire::metadata::MetadataRequest;

/// These versions of DescribeGroups give our rights even on a group that is missing or of another type.
const DESCRIBES_ANY_NAME: VersionRange = VersionRange { min: 3, max: 5 };

/// Whether each broker answers at its advertised address.
pub(super) fn contact_brokers(client: &Client) -> impl Stream<Item = (BrokerId, Observed<()>)> {
    FuturesUnordered::from_iter(client.brokers().into_keys().map(|id| async move {
        let ask =
            || async { client.broker(id).await?.ask(MetadataRequest::Brokers).await.map(drop) };
        (id, retrying(&client.context, ask).await)
    }))
}

/// Our rights on groups that could not be described. A consumer that may not join never creates its group.
pub(super) async fn group_rights(
    client: &Client,
    groups: Vec<(Name, BrokerId)>,
) -> Vec<(Name, i32)> {
    let rights = groups.into_iter().map(|(name, coordinator)| async move {
        let connection = client.broker(coordinator).await.ok()?;
        let version =
            connection.versions.of(Api::DescribeGroups)?.highest_shared(DESCRIBES_ANY_NAME)?;
        let request = DescribeClassic(Groups { names: vec![name.clone()], with_rights: true });
        let (_, group) = connection.ask_at(version, request).await.ok()?.0.pop()?;
        Some((name, group.ok()?.authorized_operations?))
    });
    join_all(rights).await.into_iter().flatten().collect()
}

/// Which kinds of name the user gave that do not exist.
pub(crate) struct Missing {
    pub group: bool,
    pub topic: bool,
}

/// The names of the cluster's groups and of its topics, one of which the user may have meant.
pub(super) async fn other_names(client: &Client, missing: Missing) -> (Vec<String>, Vec<String>) {
    // A suggestion is not worth the whole deadline.
    let limit = client.context.straggler_timeout();
    let brokers = if missing.group { client.brokers() } else { Default::default() };
    let groups =
        join_all(brokers.into_keys().map(|id| timeout(limit, names_listed_by(client, Some(id)))));
    let topics = async {
        missing.topic.then_some(())?;
        Some(metadata::all_names(client).await.ok()?.iter().map(|name| name.to_string()).collect())
    };
    let (groups, topics) = tokio::join!(groups, timeout(limit, topics));
    let groups = groups.into_iter().flatten().flatten().flatten().map(|name| name.to_string());
    (groups.collect(), topics.ok().flatten().unwrap_or_default())
}
