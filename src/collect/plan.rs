//! The request plan: what one round asks the brokers, and in which order.
//!
//! The draft says what is still to be asked, so a step that is not needed sends nothing.

use futures_util::{FutureExt, stream};

use super::bootstrap::with_cluster;
use super::draft::Draft;
use super::memory::Memory;
use super::runner::{Runner, StepId};
use super::{
    acls, ages, batches, configs, external, groups, inspect, logs, metadata, offsets_topic,
    visibility,
};
use crate::client::Client;
use crate::model::{Query, Snapshot};

pub(super) async fn run(client: &Client, query: &Query, memory: &mut Memory) -> Snapshot {
    let mut steps = Runner::new(client, Draft::new(client, query, memory));
    let read = read_cluster(&mut steps, client, query).boxed();
    let bootstrap = with_cluster(client, query.needs.diagnosis, read).await;
    steps.draft.finish(bootstrap)
}

async fn read_cluster<'a>(steps: &mut Runner<'a>, client: &'a Client, query: &'a Query) {
    // Commits come before logs, or a busy group would show negative lag. `order` holds each row to that.
    steps.start_stream(groups::read(client, query), Draft::merge_group);
    steps.start_stream(external::read(client, query), Draft::merge_group);
    if query.needs.all_topics {
        steps.start(metadata::all_names(client), Draft::merge_topic_names);
    }
    if query.needs.diagnosis {
        steps.start_stream(inspect::contact_brokers(client), Draft::merge_contact);
    }
    steps.wait_or_move_on().await;

    // A silent broker must not use up the time of the others. So this runs on what has arrived, and then runs again.
    loop {
        if let Some(topics) = steps.draft.topic_visibility_test() {
            steps.start(visibility::test_topics(client, topics), Draft::merge_topic_visibility);
        }
        start_logs(steps, client, query).await;
        steps.wait_or_move_on().await;
        read_details(steps, client, query).await;
        if !steps.wait_for_stragglers().await {
            break;
        }
    }

    if steps.draft.needs_acls() {
        steps.start(acls::read(client), Draft::merge_acls);
    }
    // Last, since it may take all the time that is left.
    let groups = steps.draft.groups_that_can_expire();
    steps.start_stream(offsets_topic::read_commit_times(client, groups), Draft::merge_commit_times);
    steps.wait_for_all().await;
}

/// Metadata for the topics that are new, and then the start, end and last stable offset of their partitions.
async fn start_logs<'a>(steps: &mut Runner<'a>, client: &'a Client, query: &'a Query) -> StepId {
    let (topics, with_rights) = (steps.draft.new_topics(), query.needs_topic_configs());
    let metadata = steps.start(metadata::read(client, topics, with_rights), Draft::merge_metadata);
    steps.wait_for(metadata).await;
    let partitions = steps.draft.logs_to_read();
    steps.start_stream(logs::read(client, partitions, with_rights), Draft::merge_log)
}

/// What confirms and explains the lag.
async fn read_details<'a>(steps: &mut Runner<'a>, client: &'a Client, query: &'a Query) {
    let topics = steps.draft.configs_to_read();
    let configs = steps.start(configs::of_topics(client, topics), Draft::merge_configs);
    let held_up = steps.draft.held_up_groups();
    steps.start(groups::pending_commits(client, held_up), Draft::merge_pending_commits);
    // These come after the others, since on some services DescribeGroups hangs, and holds up what follows it.
    if steps.draft.needs_group_visibility_test() {
        steps.start(visibility::test_groups(client), Draft::merge_group_visibility);
    }
    let undescribed = steps.draft.groups_with_unknown_rights();
    steps.start(inspect::group_rights(client, undescribed), Draft::merge_group_rights);
    let missing = steps.draft.missing_names();
    steps.start(inspect::other_names(client, missing), Draft::merge_other_names);

    // A commit out of range may only mean that something moved between two reads.
    while let Some(behind) = steps.draft.commits_out_of_range() {
        let outside = external::read_offsets(
            client,
            query,
            behind.iter().map(|(name, _)| name.clone()).collect(),
        );
        let again = stream::select(groups::read_again(client, query, behind), outside);
        let commits = steps.start_stream(again, Draft::merge_group);
        steps.wait_for(commits).await;
        let logs = start_logs(steps, client, query).await;
        steps.wait_for(logs).await;
    }

    // A topic's settings say how to search it.
    steps.wait_for(configs).await;
    let searches = steps.draft.age_searches();
    steps.start(ages::search(client, searches, query.needs.batches), Draft::merge_ages);
    let tails = steps.draft.tail_searches();
    steps.start(batches::read_tails(client, tails), Draft::merge_tails);
    steps.wait_for_all().await;
}
