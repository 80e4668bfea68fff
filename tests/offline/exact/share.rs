//! Share groups, whose lag is the broker's own figure.

use serde_json::json;

use super::check;
use crate::sim::{Api, Cluster, Commit, Group, Member, Sim, Topic};
use crate::support::{at, lag};

/// The log holds offsets 900 to 1000.
fn share_at(start: i64, completed: i64) -> Sim {
    let group = Group::share("jobs").commit("t", 0, Commit::share(start, Some(completed)));
    Cluster::new(1).topic(Topic::new("t", [1000]).log_start(0, 900)).group(group).start()
}

#[test]
fn deleted_records_are_lost_and_not_lag() {
    let sim = share_at(10, 0);
    lag(&sim)
        .json()
        .row_has("jobs", 0, json!({"status": "before_log_start", "lag": 100, "lost": 890}))
        .group_has("jobs", json!({"lag": 100, "lag_exact": true}))
        .finds("commit-before-log-start", &["890 offsets of t-0 were deleted before share group"])
        .omits("commit-before-log-start", "auto.offset.reset");
    check(&sim, "-g jobs", 2, &["890 offsets"]);
}

#[test]
fn finished_records_may_lie_on_either_side_of_the_log_start() {
    lag(&share_at(10, 30))
        .json()
        .row_has(
            "jobs",
            0,
            json!({"lag": null, "lag_bounds": [70, 100], "lost": 860, "lost_bounds": [860, 890]}),
        )
        .group_has("jobs", json!({"lag": 70, "lag_exact": false}))
        .finds("commit-before-log-start", &["up to 890", "at least 860"]);
}

/// The broker stores the start offset lazily, so this is what a healthy group looks like on a topic with short retention.
#[test]
fn a_stale_start_offset_is_no_proof_of_a_loss() {
    let sim = share_at(10, 950);
    lag(&sim)
        .json()
        .row_has("jobs", 0, json!({"lag_bounds": [0, 40], "lost": 0, "lost_bounds": [0, 40]}))
        .warns(&[])
        .finds("share-start-stale", &["up to 40 offsets"]);
    check(&sim, "-g jobs --crit-lag 41", 0, &["OK"]);
    check(&sim, "-g jobs --crit-lag 40", 3, &["between 0 and 40"]);
}

#[test]
fn a_partition_that_never_held_a_record_leaves_the_total_exact() {
    let member = Member::new("m").assigned("t", [0, 1]);
    let group = Group::share("jobs").member(member).commit("t", 0, Commit::share(4, Some(0)));
    let group = group.commit("t", 1, Commit::share(-1, None));
    let sim = Cluster::new(1).topic(Topic::new("t", [10, 0])).group(group).start();
    lag(&sim).json().is("complete", 0).group_has("jobs", json!({"lag": 6, "lag_exact": true}));
}

#[test]
fn a_group_that_is_done_has_lost_nothing_however_old_its_start_offset() {
    lag(&share_at(10, 990)).json().rows("jobs", &["t-0 ok 0"]).warns(&[]);
}

#[test]
fn a_group_that_moves_on_before_the_log_start_does_has_lost_nothing() {
    let sim = share_at(900, 0);
    sim.on(Api::ListOffsets).times(1).change(|cluster| {
        cluster.group_mut("jobs").set_commit("t", 0, Commit::share(950, Some(0)));
        cluster.partition_mut("t", 0).log_start = 950;
    });
    lag(&sim).json().rows("jobs", &["t-0 ok 50"]).warns(&[]);
}

/// One record in flight holds the start offset back, while the group finishes 20 others a round.
#[test]
fn the_trend_follows_the_brokers_lag() {
    let member = Member::new("m").assigned("t", [0]);
    let group = Group::share("jobs").member(member).commit("t", 0, Commit::share(0, Some(0)));
    let sim = Cluster::new(1).topic(Topic::new("t", [1000])).group(group).start();
    let mut completed = 0;
    sim.on(Api::DescribeShareGroupOffsets).change(move |cluster| {
        completed += 20;
        cluster.group_mut("jobs").set_commit("t", 0, Commit::share(0, Some(completed)));
    });
    let report = at(&sim, "lag --window 2s").without_deadline().json();
    report.group_has("jobs", json!({"health": "catching_up", "produce_rate": 0.0}));
    let number = |key: &str| report.group("jobs")[key].as_f64().unwrap();
    let eta = number("lag") / number("consume_rate");
    assert!((number("eta_seconds") - eta).abs() <= 1.0, "{report}");
}
