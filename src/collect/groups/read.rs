//! Which groups to read: those that the brokers list, those that the user named, and those of earlier rounds.

use std::collections::{BTreeSet, HashMap};

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::time::timeout;

use super::coordinators::{Coordinators, GroupJob};
use super::describe::LONGEST_STRING;
use super::listing::{ListedGroup, Lister, names_listed_by};
use super::listing_proof::list_every_group;
use super::update::{Fact, GroupInfo, Update};
use crate::client::Client;
use crate::collect::metadata;
use crate::collect::step::stream_of;
use crate::model::{Answer, Cause, Members, Name, OFFSETS_TOPIC, Query};

/// Each group's facts, as they arrive.
pub(crate) fn read<'a>(client: &'a Client, query: &'a Query) -> impl Stream<Item = Update> + Send {
    stream_of(move |out| async move {
        let coordinators = Coordinators { client, query, out };
        let listed = async {
            if query.needs_listing() {
                let listed = read_listed(&coordinators).boxed().await;
                // Only its coordinator can tell whether a group that left the lists is gone, or just out of sight.
                let mut vanished = names(&query.earlier.groups);
                vanished.retain(|name| !listed.contains(name) && !query.groups.contains(&**name));
                read_named(&coordinators, vanished).await;
            }
        };
        tokio::join!(listed, read_named(&coordinators, names(&query.groups)));
    })
}

/// Only their commits.
pub(crate) fn read_again<'a>(
    client: &'a Client,
    query: &'a Query,
    groups: Vec<(Name, GroupInfo)>,
) -> impl Stream<Item = Update> + Send {
    let jobs = Vec::from_iter(
        groups
            .into_iter()
            .filter(|(name, _)| !query.external.contains_key(&**name))
            .map(|(name, info)| GroupJob::new(name, &info, true, false)),
    );
    stream_of(move |out| async move { Coordinators { client, query, out }.read(jobs).await })
}

fn names(set: &BTreeSet<String>) -> Vec<Name> {
    set.iter().map(|name| name.as_str().into()).collect()
}

/// Each broker's groups are read as soon as it has listed them. Gives their names.
async fn read_listed(coordinators: &Coordinators<'_>) -> BTreeSet<Name> {
    let &Coordinators { client, query, ref out } = coordinators;
    let lists = stream_of(|lists| async move {
        out.give(Update::Listing(
            list_every_group(Lister::new(client, query, lists)).boxed().await,
        ));
    });
    let (mut listed_by, mut disputed) = (HashMap::new(), BTreeSet::new());
    let reading = lists.for_each_concurrent(None, |groups: Vec<ListedGroup>| {
        let mut jobs = Vec::new();
        for ListedGroup { name, info, members } in groups {
            match listed_by.insert(name.clone(), info.coordinator) {
                _ if query.external.contains_key(&*name) => {}
                None => jobs.push(coordinators.begin(name, info, members)),
                Some(earlier) if earlier != info.coordinator => disputed.extend([name]),
                Some(_) => {}
            }
        }
        coordinators.read(jobs)
    });
    reading.await;
    // A broker that has lost a group may still list it, and answer with old commits. FindCoordinator decides.
    let jobs =
        disputed.into_iter().map(|name| coordinators.begin(name, GroupInfo::default(), None));
    coordinators.read(jobs.collect()).await;
    listed_by.into_keys().collect()
}

async fn read_named(coordinators: &Coordinators<'_>, names: Vec<Name>) {
    let &Coordinators { client, query, ref out } = coordinators;
    let mut jobs = Vec::new();
    for name in names.into_iter().filter(|name| !query.external.contains_key(&**name)) {
        let members = (query.needs.members == Members::No).then_some(Answer::NotAsked);
        let job = coordinators.begin(name, GroupInfo::default(), members);
        match job.name.len() {
            ..=LONGEST_STRING => jobs.push(job),
            // Such a name would fail every request that held it.
            bytes => {
                coordinators.fail(&job, client.fail_locally(Cause::GroupNameTooLong { bytes }))
            }
        }
    }
    if jobs.is_empty() || !is_offsets_topic_absent(client).boxed().await {
        return coordinators.read(jobs).await;
    }
    out.give(Update::NoOffsetsTopic);
    for job in jobs {
        if job.needs_members {
            coordinators.give(&job, Fact::NotKnown);
        }
        coordinators
            .give(&job, Fact::Commits { of_share_group: false, commits: Answer::Ok(Vec::new()) });
    }
}

/// FindCoordinator creates the offsets topic on a cluster that has none, so it must not be sent to one.
async fn is_offsets_topic_absent(client: &Client) -> bool {
    // Event Hubs needs no such topic, and may list none of the groups that it has.
    if client.is_event_hubs() {
        return false;
    }
    // Any listed group proves that the topic exists. Asking for it by name comes last, as a denial is logged.
    let lists_a_group = |broker| async move {
        names_listed_by(client, broker).await.is_ok_and(|names| !names.is_empty())
    };
    let any_group = async {
        let brokers =
            FuturesUnordered::from_iter(client.brokers().into_keys().map(Some).map(lists_a_group));
        lists_a_group(None).await || brokers.any(std::future::ready).await
    };
    match timeout(client.context.straggler_timeout() / 2, any_group).await {
        Ok(true) => return false,
        Ok(false) => {}
        Err(_) => client.abandon_busy_connections(),
    }
    let topic = metadata::look_up(client, OFFSETS_TOPIC).await;
    topic.is_err_and(|failure| client.context.failure(failure).is_missing_topic())
}
