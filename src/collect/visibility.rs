//! Whether Kafka may be leaving things out without an error.
//!
//! Describing the name `*` is allowed only to those who may describe every name. Where that fails, the broker logs
//! a denial, so each test runs only when its answer is needed.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::time::timeout;

use super::{acls, metadata};
use crate::client::{Client, Connection, Right, retrying};
use crate::model::{Acl, Answer, Api, EVERY_NAME, ErrorCode, FailureId, Name, Observed, Operation};
use crate::wire::describe::{DescribeClassic, Groups};
use crate::wire::in_order_of;
use crate::wire::metadata::{MetadataRequest, WITH_CLUSTER_RIGHTS};

/// A coordinator's errors, which come after the check of rights.
const GIVEN_ONLY_WITH_RIGHTS: [ErrorCode; 5] = [
    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
    ErrorCode::COORDINATOR_NOT_AVAILABLE,
    ErrorCode::NOT_COORDINATOR,
    ErrorCode::INVALID_GROUP_ID,
    ErrorCode::GROUP_ID_NOT_FOUND,
];

pub(crate) struct TopicVisibility {
    pub every_topic: Observed<()>,
    pub hiding_acl: Answer<Option<(Acl, FailureId)>>,
    /// For each topic that was asked about, whether it is known not to be denied.
    pub vanished: Vec<(Name, Observed<()>)>,
}

/// `vanished` had commits in an earlier round, and have none now. Either those were deleted, or the topic is denied.
pub(super) async fn test_topics(client: &Client, vanished: Vec<Name>) -> TopicVisibility {
    let wildcard =
        client.unless_denied(Right::DescribeEveryTopic, metadata::look_up(client, EVERY_NAME));
    let (wildcard, vanished) =
        tokio::join!(biased; wildcard, metadata::read(client, vanished, false));
    // The broker says that a topic is missing, or its name illegal, only to those who may describe it.
    let is_allowed = |outcome: Observed<()>| match outcome {
        Err(failure) if client.context.failure(failure).is_missing_topic() => Ok(()),
        outcome => outcome,
    };
    let vanished = vanished.into_iter().map(|(name, topic)| (name, is_allowed(topic.map(drop))));
    let (every_topic, vanished) = (is_allowed(wildcard.map(drop)), vanished.collect());
    // These replies may be slow on a service that has no ACLs, and they only add to what is known.
    let limit = client.context.straggler_timeout() / 2;
    let hiding_acl = match every_topic {
        Ok(()) if !client.is_event_hubs() => {
            timeout(limit, acls::find_hiding_acl(client).boxed()).await.ok()
        }
        _ => None,
    };
    let hiding_acl =
        hiding_acl.map_or(Answer::NotAsked, |it| it.map_or_else(Answer::Failed, Answer::Ok));
    TopicVisibility { every_topic, hiding_acl, vanished }
}

pub(super) async fn test_groups(client: &Client) -> Observed<()> {
    let test = retrying(&client.context, || client.ask_any(may_list_every_group));
    client.unless_denied(Right::DescribeEveryGroup, test).await
}

async fn may_list_every_group(connection: Arc<Connection>) -> Observed<()> {
    let names = vec![EVERY_NAME.into()];
    let (entries, origin) = connection
        .ask(DescribeClassic(Groups { names: names.clone(), with_rights: false }))
        .await?;
    let Some(Err(cause)) = in_order_of(&names, entries).pop() else { return Ok(()) };
    let denial = match cause.code() {
        Some(code) if GIVEN_ONLY_WITH_RIGHTS.contains(&code) => return Ok(()),
        Some(code) if code.is_denial() => origin.fail(cause),
        _ => return Err(origin.fail(cause)),
    };
    // Describe on the cluster lists every group too.
    let theirs = connection.versions.of(Api::Metadata);
    let version =
        theirs.and_then(|range| range.highest_shared(WITH_CLUSTER_RIGHTS)).ok_or(denial)?;
    let (reply, _) =
        connection.ask_at(version, MetadataRequest::ClusterRights).await.map_err(|_| denial)?;
    if Operation::Describe.is_among(reply.authorized_operations) { Ok(()) } else { Err(denial) }
}
