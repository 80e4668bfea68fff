//! Each status of a partition, and the numbers that go with it.

use serde_json::json;

use crate::sim::{Api, Cluster, Commit, Group, Member, Topic};
use crate::support::{Report, lag, shop};

/// The report on one group with this commit on the only partition of the topic `t`.
fn committed_at(offset: i64, topic: Topic) -> Report {
    let group = Group::memberless("g").commits("t", [offset]);
    lag(&Cluster::new(1).topic(topic).group(group).start()).json()
}

#[test]
fn lag_is_the_log_end_minus_the_commit() {
    lag(&shop().start())
        .json()
        .is_the_whole_shop()
        .rows("billing", &["orders-0 ok 60", "orders-1 ok 50", "orders-2 ok 0"])
        .rows("stopped", &["payments-0 ok 40", "payments-1 ok 0"]);
}

#[test]
fn a_commit_is_in_range_from_the_log_start_to_the_log_end() {
    for (commit, row) in [
        (0, "t-0 before_log_start 400"),
        (599, "t-0 before_log_start 400"),
        (600, "t-0 ok 400"),
        (1000, "t-0 ok 0"),
        (1001, "t-0 beyond_log_end ?"),
    ] {
        let topic = Topic::new("t", [1000]).log_start(0, 600);
        committed_at(commit, topic).is("complete", 0).rows("g", &[row]);
    }
}

#[test]
fn a_commit_of_zero_is_a_commit() {
    committed_at(0, Topic::new("t", [0])).rows("g", &["t-0 ok 0"]).warns(&[]);
    committed_at(0, Topic::new("t", [7])).rows("g", &["t-0 ok 7"]).warns(&[]);
}

#[test]
fn offsets_deleted_unread_are_lost_and_not_lag() {
    let report = committed_at(100, Topic::new("t", [1000]).log_start(0, 600));
    report
        .row_has("g", 0, json!({"committed": 100, "log_start": 600, "lag": 400, "lost": 500}))
        .warns(&["commit-before-log-start"])
        .finds("commit-before-log-start", &["500", "100", "600"]);
    let finding = report.finding("commit-before-log-start");
    assert_eq!([&finding["severity"], &finding["certainty"]], ["error", "confirmed"]);
    assert_eq!(finding["subject"]["group"], "g");
}

#[test]
fn a_topic_emptied_by_retention_has_no_lag() {
    committed_at(10, Topic::new("t", [1000]).log_start(0, 1000))
        .rows("g", &["t-0 before_log_start 0"])
        .row_has("g", 0, json!({"lost": 990}));
}

#[test]
fn a_commit_past_the_end_is_its_own_fault_and_keeps_both_numbers() {
    let sim = shop().group(Group::memberless("mirror").commits("payments", [1000, 45])).start();
    lag(&sim)
        .args("-g mirror")
        .json()
        .is("complete", 0)
        .totals(&["mirror 5 (1)"])
        .row_has("mirror", 0, json!({"status": "beyond_log_end", "committed": 1000, "log_end": 50}))
        .warns(&["commit-beyond-log-end"])
        .finds("commit-beyond-log-end", &["1000", "50"]);
}

#[test]
fn a_partition_with_no_commit_shows_what_is_retained_and_no_lag() {
    let fresh = Group::classic("fresh").member(Member::new("new").assigned("t", 0..3));
    let topic = Topic::new("t", [1000; 3]).log_start(1, 600).log_start(2, 1000);
    let report = lag(&Cluster::new(1).topic(topic).group(fresh).start()).json();
    report.is("complete", 0).totals(&["fresh ? (2)"]).warns(&["no-commit"]);
    for (row, retained) in [1000, 400, 0].into_iter().enumerate() {
        let fields = json!({"status": "no_commit", "committed": null, "retained": retained});
        report.row_has("fresh", row, fields);
    }
    assert_eq!(report.finding("no-commit")["severity"], "warning");
}

#[test]
fn a_quiet_partition_whose_commit_is_gone_is_said_to_have_none_or_an_expired_one() {
    let group = Group::classic("g").member(Member::new("m").assigned("payments", 0..2));
    let report = lag(&shop().group(group.commits("payments", [45])).start()).args("-g g").json();
    report.totals(&["g 5 (1)"]).finds("no-commit", &["payments-1", "never committed", "expired"]);
}

#[test]
fn a_stored_offset_of_minus_one_is_no_commit() {
    let group = Group::classic("g").member(Member::new("m").assigned("payments", 0..2));
    let sim = shop().group(group.commits("payments", [-1, 20])).start();
    lag(&sim).json().rows("g", &["payments-0 no_commit ?", "payments-1 ok 30"]);
}

#[test]
fn rows_are_the_union_of_committed_and_assigned_partitions() {
    let group = Group::classic("g")
        .member(Member::new("m").assigned("orders", [1, 2]))
        .commits("orders", [90, 190]);
    lag(&shop().group(group).start())
        .json()
        .rows("g", &["orders-0 ok 10", "orders-1 ok 10", "orders-2 no_commit ?"])
        .row_has("g", 0, json!({"member": null}));
}

#[test]
fn an_open_transaction_shows_as_a_last_stable_offset_below_the_log_end() {
    committed_at(6, Topic::new("t", [106]).last_stable(0, 6)).is("complete", 0).row_has(
        "g",
        0,
        json!({"lag": 100, "log_end": 106, "last_stable": 6}),
    );
    let settled = committed_at(6, Topic::new("t", [106]));
    assert_eq!(settled.group("g")["partitions"][0].get("last_stable"), None);
}

#[test]
fn steady_production_is_not_mistaken_for_an_open_transaction() {
    let sim = shop().start();
    sim.on(Api::ListOffsets)
        .change(|cluster| cluster.partition_mut("orders", 0).high_watermark += 1);
    let report = lag(&sim).json();
    assert_eq!(report.group("billing")["partitions"][0].get("last_stable"), None, "{report}");
}

#[test]
fn the_log_end_is_the_high_watermark_and_not_the_leaders_last_record() {
    let sim = shop().start();
    sim.change(|cluster| cluster.partition_mut("orders", 0).unreplicated = 25);
    lag(&sim).json().is_the_whole_shop();
}

#[test]
fn a_partition_that_no_longer_exists_is_unavailable() {
    let group = Group::memberless("g").commits("payments", [45, 45, 45]).commits("deleted", [3]);
    lag(&shop().group(group).start()).args("-g g").without_deadline().json().is("partial", 3).rows(
        "g",
        &[
            "deleted-0 unavailable ?",
            "payments-0 ok 5",
            "payments-1 ok 5",
            "payments-2 unavailable ?",
        ],
    );
}

#[test]
fn offsets_beyond_the_precision_of_a_float_stay_exact() {
    committed_at(1, Topic::new("t", [i64::MAX])).totals(&["g 9223372036854775806"]);
}

#[test]
fn commit_metadata_does_not_disturb_the_offset() {
    let commit = Commit::with_metadata(75, r#"{"topologyId":"spout-1","taskId":3}"#);
    let sim = shop().group(Group::memberless("storm").commit("orders", 0, commit)).start();
    lag(&sim)
        .json()
        .rows("storm", &["orders-0 ok 25", "orders-1 no_commit ?", "orders-2 no_commit ?"]);
}
