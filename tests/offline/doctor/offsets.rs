//! Names and commits that are not there, and lag that is not what it seems.

use super::{Diagnosis, doctor};
use crate::sim::{Api, Group, Member, Profile, Sim, Topic};
use crate::support::shop;

/// The shop, and a group `g` on a topic `t` that runs from 600 to 1000.
fn reading(group: Group, topic: impl FnOnce(Topic) -> Topic) -> Sim {
    shop().topic(topic(Topic::new("t", [1000]).log_start(0, 600))).group(group).start()
}

fn at(offset: i64) -> Group {
    Group::memberless("g").commits("t", [offset])
}

#[test]
fn a_commit_and_a_given_offset_are_judged_alike() {
    for (offset, diagnosis, facts) in [
        (599, "commit-before-log-start", &["1 offset of t-0 was", "skips the 400 offsets"][..]),
        (600, "", &[]),
        (1000, "", &[]),
        (1001, "commit-beyond-log-end", &["1 offset past", "reads 400 offsets"]),
    ] {
        let sim = reading(at(offset), |topic| topic);
        for selection in ["-g g".into(), format!("-t t --offset 0:{offset}")] {
            doctor(&sim).args(&selection).json().diagnoses(diagnosis).cites(facts);
        }
    }
}

#[test]
fn the_users_own_reset_policy_comes_first() {
    let sim = reading(at(100), |topic| topic);
    for (policy, named) in
        [("none", "none"), ("largest", "latest"), ("by_duration:PT1H", "by_duration:PT1H")]
    {
        let run = doctor(&sim).properties_file(&format!("group.id=g\nauto.offset.reset={policy}"));
        let finding = run.json().finding("commit-before-log-start").to_string();
        let (_, first) = finding.split_once("with auto.offset.reset=").unwrap();
        assert!(first.starts_with(&format!("{named} (your setting)")), "{finding}");
    }
}

#[test]
fn a_reset_is_a_dry_run_with_the_tool_for_that_type_of_group() {
    for (group, script, option) in [
        (Group::memberless("g"), "kafka-consumer-groups.sh", "--topic"),
        (Group::streams("g"), "kafka-streams-groups.sh", "--input-topic"),
    ] {
        let sim = reading(group.commits("t", [100]), |topic| topic);
        let report = doctor(&sim).args("-g g").json();
        report.cites(&["Stop the consumers first", "Storm or Flink"]);
        let (address, reset) = (sim.bootstrap(), "--reset-offsets --to-earliest --dry-run");
        assert_eq!(
            report.commands().concat().join(" "),
            format!("{script} --bootstrap-server {address} --group g {option} t:0 {reset}")
        );
    }
}

#[test]
fn retention_is_blamed_only_where_there_is_any() {
    for (millis, is_blamed) in [("3600000", true), ("-1", false)] {
        let sim = reading(at(100), |topic| topic.config("retention.ms", millis));
        let report = doctor(&sim).args("-g g").json();
        assert_eq!(report.json.to_string().contains("retention deleted"), is_blamed, "{report}");
    }
}

#[test]
fn lag_that_may_mislead_gets_a_remark() {
    let live = || Group::classic("g").member(Member::new("m").assigned("t", [0]));
    let plain: fn(Topic) -> Topic = |topic| topic;
    let open: fn(Topic) -> Topic = |topic| topic.last_stable(0, 900);
    for (group, topic, diagnosis, fact) in [
        (live(), plain, "warning no-commit", "skips the 400 offsets"),
        (live(), |topic| topic.log_start(0, 1000), "warning no-commit", "no record is waiting"),
        (live().commits("t", [700]), plain, "", ""),
        (at(700), open, "warning open-transaction", "lag of 300 there, of which 100"),
        (at(1000), open, "", ""),
        (
            at(700),
            |topic| topic.config("cleanup.policy", "compact"),
            "note topic-compacted",
            "t has",
        ),
        (
            live().commits("t", [700]).commits("payments", [10]),
            plain,
            "warning topic-abandoned",
            "topic payments",
        ),
        (at(700).commits("payments", [10, 50]), plain, "", ""),
    ] {
        doctor(&reading(group, topic)).args("-g g").json().diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
fn a_missing_name_suggests_a_close_one() {
    let sim = shop().start();
    for (selection, diagnosis, facts) in [
        ("-g biling", "group-not-found", &["Did you mean billing?", "ZooKeeper", "Trident"][..]),
        ("-g billing -t ordres", "topic-not-found", &["Did you mean orders?"]),
        ("-t orders --offset 3:0", "topic-not-found", &["orders-3", "has 3 partitions"]),
        ("-g billing -t orders", "", &[]),
    ] {
        doctor(&sim).args(selection).json().diagnoses(diagnosis).cites(facts);
    }
}

#[test]
fn a_given_offset_that_is_the_groups_commit_is_one_finding() {
    let sim = reading(at(100), |topic| topic);
    let report = doctor(&sim).args("-g g -t t --offset 0:100").json();
    report.diagnoses("commit-before-log-start").cites(&["group g"]);
}

#[test]
fn a_topic_that_the_group_does_not_read_gets_no_reset() {
    let report = doctor(&shop().start()).args("-g billing -t payments").json();
    report
        .diagnoses("warning no-commit")
        .cites(&["none of its members subscribes to topic payments"]);
    assert!(report.commands().is_empty(), "{report}");
}

#[test]
fn offsets_are_to_be_deleted_only_where_the_broker_can() {
    for (profile, commands) in [
        (Profile::kafka_4_4(), 1),
        (Profile::kafka_4_4().without(Api::OffsetDelete), 0),
        (Profile::kafka_1_1(), 0),
        (Profile::redpanda().with(Api::OffsetDelete, 0..=0), 1),
    ] {
        let live = Group::classic("g").member(Member::new("m").assigned("payments", [0]));
        let group = live.commits("payments", [10, 50]).commits("orders", [10]);
        let report = doctor(&shop().profile(profile).group(group).start()).args("-g g").json();
        assert_eq!(report.diagnoses("warning topic-abandoned").commands().len(), commands);
    }
}

#[test]
fn a_given_offset_is_reset_for_the_one_group_that_is_named() {
    let sim = reading(Group::streams("g").commits("t", [700]), |topic| topic);
    for (selection, script, group) in [
        ("-g g", "kafka-streams-groups.sh", "g"),
        ("", "kafka-consumer-groups.sh", "<group>"),
        ("-g g -g billing", "kafka-consumer-groups.sh", "<group>"),
    ] {
        let report = doctor(&sim).args("-t t --offset 0:2000").args(selection).json();
        let fixes = &report.finding("commit-beyond-log-end")["fixes"];
        assert_eq!([&fixes[0]["command"][0], &fixes[0]["command"][4]], [script, group]);
        assert_eq!(fixes.to_string().contains("<group>"), group == "<group>");
    }
}
