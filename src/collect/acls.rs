//! The ACLs. Reading them needs Describe on the cluster, and the broker logs the attempt of a user who lacks that.

use futures_util::future::join_all;

use super::metadata;
use crate::client::{Client, Right};
use crate::model::{
    Acl, AclList, AuthorizerSettings, BrokerSetting, FailureId, Name, Observed, Operation,
};
use crate::wire::acls::DescribeAcls;
use crate::wire::configs::{DescribeConfigs, HIDDEN, Resource};

/// Each name that is denied is a line in the broker's log, so the likeliest few are tried first.
const TRIED_FIRST: usize = 4;
const MOST_TRIED: usize = 200;

async fn describe(client: &Client, which: DescribeAcls) -> Observed<Vec<Acl>> {
    let ask = client.ask_any(|connection| async move { Ok(connection.ask(which).await?.0) });
    client.unless_denied(Right::DescribeCluster, ask).await
}

pub(super) async fn read(client: &Client) -> Observed<AclList> {
    let acls = describe(client, DescribeAcls::All).await?;
    Ok(AclList { acls, authorizer: authorizer_settings(client).await })
}

async fn authorizer_settings(client: &Client) -> Option<AuthorizerSettings> {
    const KEYS: [&str; 3] =
        ["authorizer.class.name", "super.users", "allow.everyone.if.no.acl.found"];
    let broker = client.brokers().into_keys().next()?;
    let request = DescribeConfigs {
        resource: Resource::Broker,
        names: vec![broker.to_string().into()],
        keys: KEYS.into(),
    };
    let mut values = client.broker(broker).await.ok()?.ask(request).await.ok()?.0.pop()?.1.ok()?;
    // A managed service may leave out the settings that it keeps to itself.
    values.get(KEYS[0]).filter(|class| !class.is_empty())?;
    let [class, super_users, allows_everyone] = KEYS.map(|key| match values.remove(key) {
        None => BrokerSetting::Unset,
        Some(value) if value == HIDDEN => BrokerSetting::Hidden,
        Some(value) => BrokerSetting::Is(value),
    });
    Some(AuthorizerSettings { class, super_users, allows_everyone })
}

/// For a user who may describe the topic `*`: an ACL on a topic that it may not describe.
///
/// The ACLs only give names to try. The broker decides, since it may know us by another principal than we think.
pub(super) async fn find_hiding_acl(client: &Client) -> Observed<Option<(Acl, FailureId)>> {
    // With no ACL on `*`, we may be let in for lack of any ACL, and then anybody's ACL on a topic hides it.
    let has_wildcard = !describe(client, DescribeAcls::OnEveryTopic).await?.is_empty();
    let which = if has_wildcard { DescribeAcls::DenyingTopics } else { DescribeAcls::OnTopics };
    let mut acls = describe(client, which).await?;
    let denies =
        |acl: &Acl| !acl.allows && matches!(acl.operation, Operation::Describe | Operation::All);
    acls.retain(|acl| !acl.is_for_every_name() && (denies(acl) || !has_wildcard));
    let user = client.context.settings.profile(true).user.unwrap_or("ANONYMOUS".into());
    let is_ours =
        |acl: &Acl| acl.principal == "User:*" || acl.principal.strip_prefix("User:") == Some(&user);
    acls.sort_by_key(|acl| (is_ours(acl) != denies(acl), !denies(acl)));
    let mut names = std::collections::BTreeSet::new();
    acls.retain(|acl| names.len() < MOST_TRIED && names.insert(acl.name.clone()));

    let name_of = |acl: &Acl| Name::from(acl.name.as_str());
    let is_denial = |&id: &FailureId| client.context.failure(id).is_denial();
    let (first, rest) = acls.split_at(acls.len().min(TRIED_FIRST));
    let tests = first.iter().map(|acl| {
        client
            .unless_denied(Right::DescribeTopic(name_of(acl)), metadata::look_up(client, &acl.name))
    });
    let mut outcomes =
        Vec::from_iter(join_all(Vec::from_iter(tests)).await.into_iter().map(Result::err));
    if !outcomes.iter().flatten().any(is_denial) {
        let topics = metadata::read(client, rest.iter().map(name_of).collect(), false).await;
        let failure_of = |acl: &Acl| {
            topics.iter().find(|(name, _)| **name == acl.name)?.1.as_ref().err().copied()
        };
        outcomes.extend(rest.iter().map(failure_of));
    }
    let unanswered = outcomes
        .iter()
        .flatten()
        .copied()
        .find(|&id| !client.context.failure(id).is_missing_topic());
    let found = acls
        .into_iter()
        .zip(outcomes)
        .find_map(|(acl, failure)| Some((acl, failure.filter(is_denial)?)));
    if found.is_some() { Ok(found) } else { unanswered.map_or(Ok(None), Err) }
}
