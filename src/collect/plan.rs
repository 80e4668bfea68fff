//! The request plan: what one round asks the brokers, and in which order.
//!
//! The draft says what is still to be asked, so a step that is not needed sends nothing.

use futures_util::FutureExt;

use super::ages::{self, AgeMemory};
use super::bootstrap::with_cluster;
use super::draft::Draft;
use super::round::{Round, StepId};
use super::{batches, configs, groups, inspect, logs, metadata, offsets_topic, visibility};
use crate::client::Client;
use crate::model::{Query, Snapshot};

pub(super) async fn run(client: &Client, query: &Query, ages: &mut AgeMemory) -> Snapshot {
    let mut round = Round::new(client, Draft::new(client, query, ages));
    let read = read_cluster(&mut round, client, query).boxed();
    let bootstrap = with_cluster(client, query.needs.diagnosis, read).await;
    round.draft.finish(bootstrap)
}

async fn read_cluster<'a>(round: &mut Round<'a>, client: &'a Client, query: &'a Query) {
    // Commits come before logs, or a busy group would show negative lag. `order` holds each row to that.
    round.start_stream(groups::read(client, query), Draft::merge_group);
    if query.needs.diagnosis {
        round.start_stream(inspect::contact_brokers(client), Draft::merge_contact);
    }
    round.wait_or_move_on().await;

    // A silent broker must not use up the time of the others. So this runs on what has arrived, and then runs again.
    loop {
        if let Some(topics) = round.draft.topic_visibility_test() {
            round.start(visibility::test_topics(client, topics), Draft::merge_topic_visibility);
        }
        start_logs(round, client, query).await;
        round.wait_or_move_on().await;
        read_details(round, client, query).await;
        if !round.wait_for_a_straggler().await {
            break;
        }
    }

    // Last, since it may take all the time that is left.
    let groups = round.draft.groups_that_can_expire();
    round.start_stream(offsets_topic::read_commit_times(client, groups), Draft::merge_commit_times);
    round.wait_for_all().await;
}

/// Metadata for the topics that are new, and then the start, end and last stable offset of their partitions.
async fn start_logs<'a>(round: &mut Round<'a>, client: &'a Client, query: &'a Query) -> StepId {
    let (topics, with_rights) = (round.draft.new_topics(), query.needs_topic_configs());
    let metadata = round.start(metadata::read(client, topics, with_rights), Draft::merge_metadata);
    round.wait_for(metadata).await;
    let partitions = round.draft.logs_to_read();
    round.start_stream(logs::read(client, partitions, with_rights), Draft::merge_log)
}

/// What confirms and explains the lag.
async fn read_details<'a>(round: &mut Round<'a>, client: &'a Client, query: &'a Query) {
    let topics = round.draft.configs_to_read();
    let configs = round.start(configs::of_topics(client, topics), Draft::merge_configs);
    let held_up = round.draft.held_up_groups();
    round.start(groups::pending_commits(client, held_up), Draft::merge_pending_commits);
    // These come after the others, since on some services DescribeGroups hangs, and holds up what follows it.
    if round.draft.needs_group_visibility_test() {
        round.start(visibility::test_groups(client), Draft::merge_group_visibility);
    }
    let undescribed = round.draft.groups_with_unknown_rights();
    round.start(inspect::group_rights(client, undescribed), Draft::merge_group_rights);
    let missing = round.draft.missing_names();
    round.start(inspect::other_names(client, missing), Draft::merge_other_names);

    // A commit out of range may only mean that something moved between two reads.
    while let Some(behind) = round.draft.commits_out_of_range() {
        let commits =
            round.start_stream(groups::read_again(client, query, behind), Draft::merge_group);
        round.wait_for(commits).await;
        let logs = start_logs(round, client, query).await;
        round.wait_for(logs).await;
    }

    // A topic's settings say how to search it.
    round.wait_for(configs).await;
    let searches = round.draft.age_searches();
    round.start(ages::search(client, searches, query.needs.batches), Draft::merge_ages);
    let tails = round.draft.tail_searches();
    round.start(batches::read_tails(client, tails), Draft::merge_tails);
    round.wait_for_all().await;
}
