//! Partitions that have no commit and no owner.

use kafka_protocol::messages::ListOffsetsRequest;
use serde_json::json;

use super::check;
use crate::sim::{Api, Cluster, Group, Member, Subtopology, Topic};
use crate::support::{at, lag, lagprobe};

/// The topic has grown from one partition to two, and the second holds so many records.
fn grown(group: Group, records: i64) -> Cluster {
    Cluster::new(1).topic(Topic::new("t", [10, records])).group(group.commits("t", [10]))
}

fn member() -> Member {
    Member::new("m").assigned("t", [0]).tasks(0, [0])
}

fn every_kind() -> [Group; 6] {
    [
        Group::classic("g").member(member()),
        Group::consumer("g").member(member()),
        Group::share("g").member(member()),
        Group::streams("g").subtopology(Subtopology::reading(["t"])).member(member()),
        Group::classic("g"),
        Group::memberless("g"),
    ]
}

#[test]
fn one_that_holds_records_makes_the_total_a_lower_bound() {
    for group in every_kind() {
        let sim = grown(group, 5000).start();
        lag(&sim)
            .json()
            .is("complete", 0)
            .rows("g", &["t-0 ok 0", "t-1 no_commit ?"])
            .group_has("g", json!({"lag": 0, "lag_exact": false, "lag_bounds": [0, 5000]}))
            .warns(&["partition-unread"])
            .finds("partition-unread", &["5000 offsets on t-1", "--ignore partition-unread"]);
        lag(&sim).args("-g g").run().shows(&["1 unknown owner, 5000", "(total) >=0"]);
        check(&sim, "--crit-lag 100", 3, &["between 0 and 5000", "t-1", "[partition-unread]"]);
    }
}

#[test]
fn an_empty_one_leaves_the_total_exact() {
    for group in every_kind() {
        let sim = grown(group, 0).start();
        lag(&sim)
            .args("--age")
            .json()
            .rows("g", &["t-0 ok 0", "t-1 no_commit ?"])
            .group_has("g", json!({"lag_exact": true, "unknown_partitions": 0, "age_seconds": 0}))
            .warns(&[]);
        check(&sim, "--crit-lag 1 --crit-age 1s", 0, &["the largest lag is 0 in g"]);
    }
}

#[test]
fn a_subscribed_topic_counts_and_one_that_was_given_up_does_not() {
    let group = Group::classic("g").member(member().subscribed("new")).commits("old", [1]);
    let sim =
        grown(group, 0).topic(Topic::new("new", [7])).topic(Topic::new("old", [1, 9])).start();
    let rows = ["new-0 no_commit ?", "old-0 ok 0", "t-0 ok 0", "t-1 no_commit ?"];
    lag(&sim).json().rows("g", &rows).finds("partition-unread", &["7 offsets on new-0"]);
}

#[test]
fn it_is_not_called_unowned_while_the_owners_are_unknown() {
    let group = Group::classic("g").member(member()).in_state("PreparingRebalance");
    let sim = grown(group, 5000).start();
    lag(&sim).json().group_has("g", json!({"lag_exact": false})).warns(&["no-commit"]);
}

#[test]
fn a_topic_that_was_given_up_does_not_come_back_in_a_rebalance() {
    let group = Group::consumer("g").member(member()).in_state("Reconciling").commits("old", [1]);
    let sim = grown(group, 0).topic(Topic::new("old", [1, 9])).start();
    lag(&sim).json().group_has("g", json!({"lag": 0, "lag_exact": true}));
}

#[test]
fn ignoring_it_drops_the_rows_and_their_requests() {
    let sim = grown(Group::memberless("g"), 5000).start();
    for flags in ["", "-g g -t t"] {
        let report = lag(&sim).args("--ignore partition-unread").args(flags).json();
        report.rows("g", &["t-0 ok 0"]).group_has("g", json!({"lag_exact": true})).warns(&[]);
        if flags.is_empty() {
            let asked =
                sim.log().of(Api::ListOffsets).last().unwrap().decode::<ListOffsetsRequest>();
            assert_eq!(asked.topics[0].partitions.len(), 1);
        }
    }
    let by_rule = |pattern| {
        let rule = format!("[[group]]\nmatch = '{pattern}'\nignore = ['partition-unread']");
        at(&sim, "check --crit-lag 1 --rules rules.toml").file("rules.toml", rule).run()
    };
    by_rule("g").exits(0);
    by_rule("other").exits(3);
}

#[test]
fn a_snapshot_that_lacks_its_log_does_not_pass_for_exact() {
    let (sim, directory) =
        (grown(Group::memberless("g"), 5000).start(), tempfile::tempdir().unwrap());
    let file = directory.path().join("saved");
    lag(&sim).args("--ignore partition-unread --save").path(&file).run().exits(0);
    let report = lagprobe("lag --from").path(&file).json();
    report.is("complete", 0).totals(&["g 0 (1)"]).finds("partition-unread", &["may hold records"]);
    lagprobe("lag --ignore partition-unread --from").path(&file).json().totals(&["g 0"]);
}

#[test]
fn the_stand_in_for_kafkas_tool_keeps_its_rows() {
    let sim = grown(Group::memberless("g"), 5000).start();
    let tool =
        lagprobe("consumer-groups --describe --group g --bootstrap-server").arg(&sim.bootstrap());
    let output = tool.run().exits(0);
    assert_eq!(
        output.stdout.lines().filter(|line| line.starts_with("g ")).count(),
        1,
        "{output:?}"
    );
}

#[test]
fn too_many_are_refused_and_not_left_out_in_silence() {
    let groups =
        (0..201).map(|number| Group::memberless(&format!("g{number:03}")).commits("t", [0]));
    let sim = Cluster::new(1).topic(Topic::new("t", [0; 5001])).groups(groups).start();
    let output = lag(&sim).without_deadline().run().exits(3);
    output.shows(&["g199 5001 0", "g200 >=1 >=0"]).says(&["group g200 are too many", "1000000"]);
}

#[test]
#[cfg(feature = "serve")]
fn no_metric_passes_it_for_no_lag() {
    let sim = grown(Group::classic("g").member(member()), 5000).start();
    super::served(&sim, "--crit-lag 100")
        .metrics()
        .has(
            r#"lagprobe_group_known_lag{group="g"} 0
            lagprobe_group_check_state{group="g"} 3
            lagprobe_group_health{group="g",health="unknown"} 1
            kafka_consumergroup_lag_sum{consumergroup="g",topic="t"} 0"#,
        )
        .lacks(&[
            "lagprobe_group_lag{",
            "lagprobe_group_topic_lag{",
            "lagprobe_group_age_seconds{",
        ]);
}
