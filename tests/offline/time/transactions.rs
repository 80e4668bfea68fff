//! Markers, which look like a stall and are none, and transactions that do hold a group up.

use serde_json::json;

use super::timeline::Timeline;
use super::{app, app_at, ask, checked, place};
use crate::sim::Cluster;

/// `app` has a member. Each step is ten minutes after the one before, and gives its commit and the log's start and end.
fn steps(steps: &'static [(i64, i64, i64)]) -> Timeline {
    let seconds = Vec::from_iter((0..).step_by(600).take(steps.len()));
    Timeline::of(app(1, 1), &seconds, |cluster, second| {
        let (commit, start, end) = steps[usize::try_from(second / 600).unwrap()];
        place(cluster, 0, commit, end);
        cluster.partition_mut("events", 0).log_start = start;
    })
}

#[test]
fn an_idle_lag_of_1_is_no_stall_until_the_log_grows() {
    let idle = steps(&[(10, 0, 11), (10, 0, 11), (12, 0, 13), (12, 0, 13)]);
    idle.is("ok", &[]);
    steps(&[(10, 0, 11), (10, 0, 11)])
        .is("unknown", &[])
        .finds("may-be-markers", &["note", "events-0", "--read-batches"]);
    idle.is_with("--allowed-lag 0", "stalled", &["stalled"])
        .finds("stalled", &["suspected", "--read-batches"]);
    steps(&[(10, 0, 11), (10, 0, 13), (10, 0, 13)]).is("stalled", &["stalled"]);
    // With no transaction open, what arrives is a record.
    steps(&[(10, 0, 10), (10, 0, 11), (10, 0, 11)]).is("stalled", &["stalled"]);
}

#[test]
fn a_marker_that_retention_deletes_is_no_loss_and_a_waiting_record_is() {
    let emptied = steps(&[(10, 0, 11), (10, 11, 11), (12, 11, 13)]);
    emptied.before_last().is("ok", &[]).finds("marker-deleted", &["note", "1 offset"]);
    emptied.before_last().replay("lag").run().shows(&["1 deleted, may be markers"]).hides("lost");
    emptied.before_last().is_with("--allowed-lag 0", "ok", &["commit-before-log-start"]);
    emptied.is("ok", &[]);
    let lost = steps(&[(10, 0, 10), (10, 0, 11), (10, 0, 11), (10, 11, 11), (11, 11, 11)]);
    lost.before_last().is("ok", &["commit-before-log-start"]);
    lost.is("ok", &["offsets-skipped"]);
}

#[test]
fn a_group_that_stands_at_an_open_transaction_is_blocked_by_it() {
    let at_commit = |commit| {
        Timeline::of(app(1, 1), &[0, 600], move |cluster, second| {
            place(cluster, 0, commit, 100 + second);
            cluster.partition_mut("events", 0).last_stable = Some(50);
        })
    };
    for commit in [49, 50] {
        let report = at_commit(commit).is("stalled", &["blocked-by-transaction"]);
        report
            .finds("blocked-by-transaction", &["for 10m", "describe-producers", "--start-offset"]);
    }
    at_commit(40).is("stalled", &["open-transaction", "stalled"]);
    // Only a consumer that ignores transactions can have got this far.
    at_commit(60).is("stalled", &["open-transaction", "stalled"]);
}

#[test]
fn a_pending_commit_is_named_as_the_cause_and_hides_no_lag() {
    let pend = |cluster: &mut Cluster| {
        let commits = cluster.group_mut("app").commits.get_mut("events").unwrap();
        commits.get_mut(&0).unwrap().is_pending = true;
    };
    let sim = app_at(1, 10, 100).start();
    let check = || ask(&sim, "check --window 20ms --stall-after 1ms");
    checked(check(), "CRITICAL").says(&["has not committed"]);
    sim.change(pend);
    checked(check(), "CRITICAL")
        .says(&["events-0, where an open transaction holds a pending commit"]);
    let report = ask(&sim, "lag --window 20ms --stall-after 1ms").json();
    report.group_has("app", json!({"lag": 90, "lag_exact": true})).warns(&["commit-pending"]);
}

#[test]
fn where_transactions_were_seen_several_can_end_together() {
    let ending = |last_stable| {
        Timeline::of(app(1, 1), &[0, 15, 600], move |cluster, second| {
            place(cluster, 0, if second == 0 { 5 } else { 10 }, if second == 0 { 10 } else { 15 });
            cluster.partition_mut("events", 0).last_stable =
                if second == 0 { last_stable } else { None };
        })
    };
    ending(Some(5)).is("ok", &[]);
    ending(None).is("stalled", &["stalled"]).finds("stalled", &["may be only transaction markers"]);
}
