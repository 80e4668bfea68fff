//! Missing rights, whether Kafka says so or silently leaves things out.

use serde_json::json;

use crate::sim::{
    ANONYMOUS, Api, Cluster, Group, Member, Operation, Profile, Resource, Subtopology,
};
use crate::support::{guarded, lag, shop};

/// A lag of 1 on `orders`, and of 100 on `payments`.
fn on_both_topics(group: Group) -> Group {
    group.commits("orders", [100, 200, 299]).commits("payments", [0, 0])
}

fn reader_of_both() -> Member {
    Member::new("m").assigned("orders", 0..3).assigned("payments", 0..2)
}

fn payments_hidden_from(group: Group) -> Cluster {
    guarded(&["*"], &["orders"]).group(on_both_topics(group))
}

#[test]
fn describe_on_every_group_and_topic_is_enough() {
    let sim = guarded(&["*"], &["*"]).start();
    lag(&sim).json().is_the_whole_shop();
}

#[test]
fn a_hidden_topic_that_a_member_reads_is_denied_and_marks_the_total() {
    let sim = payments_hidden_from(Group::classic("mixed").member(reader_of_both())).start();
    lag(&sim)
        .args("-g mixed -g billing")
        .without_deadline()
        .json()
        .is("partial", 3)
        .totals(&["billing 110", "mixed 1 (2)"])
        .group_has("billing", json!({"coverage": "complete"}))
        .group_has("mixed", json!({"coverage": "partial"}))
        .row_has("mixed", 3, json!({"topic": "payments", "status": "denied", "committed": null}))
        .warns(&["topic-denied"])
        .finds("topic-denied", &["payments"]);
    lag(&sim).args("-g mixed").run().exits(3).shows(&[">=1"]).says(&["payments"]);
}

#[test]
fn a_hidden_topic_that_a_member_only_subscribes_to_still_marks_the_total() {
    let member = Member::new("m").assigned("orders", 0..3).subscribed("payments");
    for group in [Group::classic("mixed"), Group::consumer("mixed")] {
        let sim = payments_hidden_from(group.member(member.clone())).start();
        let report = lag(&sim).args("-g mixed").json();
        report.is("partial", 3).totals(&["mixed 1 (?)"]).finds("topic-denied", &["payments"]);
    }
}

#[test]
fn a_group_refused_whole_for_one_hidden_topic_keeps_its_visible_lag() {
    for group in [
        Group::consumer("mixed").member(reader_of_both()),
        Group::share("mixed").member(reader_of_both()),
        Group::streams("mixed").subtopology(Subtopology::reading(["orders", "payments"])),
    ] {
        let kind = group.kind.name();
        lag(&payments_hidden_from(group).start())
            .args("-g mixed")
            .json()
            .is("partial", 3)
            .totals(&["mixed 1 (?)"])
            .group_has("mixed", json!({"type": kind, "members": null}))
            .finds("topic-denied", &["mixed"]);
    }
}

#[test]
fn a_group_without_members_is_unverified_when_topics_may_be_hidden() {
    let sim = payments_hidden_from(Group::memberless("idle")).start();
    lag(&sim)
        .args("-g idle")
        .json()
        .is("unverified", 0)
        .group_has("idle", json!({"coverage": "unverified", "lag": 1}))
        .warns(&["topics-may-be-hidden"]);
    lag(&sim).args("-g idle").run().exits(0).says(&["topics-may-be-hidden"]);
}

#[test]
fn csv_has_a_row_for_each_group_whose_partitions_are_out_of_sight() {
    let sim = guarded(&["billing", "stopped"], &["orders"]).start();
    let csv = lag(&sim).args("-g billing -g secret -g stopped --format csv").run().exits(3).stdout;
    assert_eq!(
        csv.lines().filter(|line| !line.starts_with("billing,")).skip(1).collect::<Vec<_>>(),
        ["secret,,,denied,,,,,,,,none,,,", "stopped,,,,,,,,,,,unverified,,,"]
    );
}

#[test]
fn members_whose_subscriptions_are_all_visible_rule_out_hidden_topics() {
    let member = Member::new("m").assigned("orders", 0..3);
    let modern = Group::consumer("modern").member(member).commits("orders", [99, 199, 299]);
    let sim = guarded(&["*"], &["orders"]).group(modern).start();
    let report = lag(&sim).args("-g billing -g modern").json();
    report.is("complete", 0).totals(&["billing 110", "modern 3"]).warns(&[]);
}

#[test]
fn naming_the_topics_or_accepting_the_risk_gives_complete() {
    let sim = payments_hidden_from(Group::memberless("idle")).start();
    for arguments in ["-t orders", "--ignore topics-may-be-hidden"] {
        let report = lag(&sim).args("-g idle").args(arguments).json();
        report.is("complete", 0).totals(&["idle 1"]).warns(&[]);
    }
    assert_eq!(sim.log().denials, [], "the test for hidden topics should have been skipped");
}

#[test]
fn a_named_topic_shows_its_denial_even_where_the_broker_blames_the_group() {
    for profile in [Profile::kafka_4_4(), Profile::redpanda(), Profile::kafka_1_1()] {
        let sim = payments_hidden_from(Group::memberless("idle")).profile(profile).start();
        let report = lag(&sim).args("-g idle -t orders -t payments").json();
        report.is("partial", 3).totals(&["idle 1 (?)"]).warns(&["topic-denied"]);
        lag(&sim).args("-g idle -t payments").json().is("none", 1).warns(&["topic-denied"]);
    }
}

#[test]
fn a_denied_group_is_listed_without_a_number() {
    let sim = guarded(&["billing"], &["*"]).start();
    lag(&sim)
        .args("-g billing -g stopped")
        .without_deadline()
        .json()
        .is("partial", 3)
        .totals(&["billing 110", "stopped ? (?)"])
        .group_has("stopped", json!({"coverage": "none", "members": null}))
        .warns(&["group-denied"])
        .finds("group-denied", &["stopped"]);
    lag(&sim).args("-g stopped").json().is("none", 1).warns(&["group-denied"]);
}

#[test]
fn describe_on_the_cluster_lists_groups_whose_offsets_stay_denied() {
    let cluster = guarded(&["billing", "lagprobe-coordinator-check*"], &["*"])
        .allow(ANONYMOUS, Operation::Describe, Resource::Cluster)
        .group(Group::memberless("secret").commits("orders", [0]).coordinator(1));
    lag(&cluster.start())
        .json()
        .is("partial", 3)
        .totals(&["billing 110", "secret ? (?)", "stopped ? (?)"])
        .warns(&["group-denied"]);
}

#[test]
fn a_listing_that_rights_may_have_filtered_is_unverified() {
    let sim = guarded(&["bill*"], &["*"]).start();
    lag(&sim).json().is("unverified", 0).totals(&["billing 110"]).warns(&["groups-may-be-hidden"]);
    lag(&sim).args("--ignore groups-may-be-hidden").json().is("complete", 0).warns(&[]);
    lag(&sim).args("-g billing").json().is("complete", 0).warns(&[]);
}

#[test]
fn an_empty_view_that_rights_may_explain_is_not_a_healthy_cluster() {
    let report = lag(&guarded(&[], &[]).start()).json();
    report.is("none", 1).totals(&[]);
    assert_eq!(report.finding("groups-may-be-hidden")["severity"], "error");
}

#[test]
fn groups_whose_topics_are_all_hidden_give_no_lag_and_not_zero() {
    let sim = guarded(&["*"], &[]).start();
    let report = lag(&sim).json();
    report.is("none", 1).group_has("billing", json!({"lag": null, "unknown_partitions": 3}));
    lag(&sim).args("-g stopped").json().is("none", 1).group_has("stopped", json!({"lag": null}));
}

#[test]
fn an_old_broker_that_refuses_to_list_still_gives_named_groups() {
    let sim = guarded(&["*"], &["*"]).profile(Profile::kafka_1_1()).start();
    lag(&sim).without_deadline().json().is("none", 1).totals(&[]);
    lag(&sim).args("-g billing").json().is("complete", 0).totals(&["billing 110"]);
}

#[test]
fn a_right_that_goes_between_two_requests_gives_denied_rows() {
    let sim = shop().start();
    sim.on(Api::ListOffsets).change(|cluster| {
        cluster.authorizer = guarded(&["*"], &["orders"]).authorizer;
    });
    lag(&sim)
        .without_deadline()
        .json()
        .is("partial", 3)
        .totals(&["billing 110", "stopped ? (2)"])
        .rows("stopped", &["payments-0 denied ?", "payments-1 denied ?"]);
}

#[test]
fn a_named_topic_that_is_denied_marks_the_total_of_a_listed_group_without_members() {
    let group = Group::memberless("both").commits("orders", [90]).commits("payments", [0]);
    let sim = guarded(&["*"], &["orders"]).group(group).start();
    let report = lag(&sim).args("-t orders -t payments").json();
    report.is("partial", 3).totals(&["billing 110", "both 10 (?)"]);
}
