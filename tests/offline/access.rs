//! `lagprobe access`, and the ACLs in `doctor` and in coverage.

use serde_json::{Value, json};

use crate::sim::Operation::{All, Describe, Read};
use crate::sim::{ANONYMOUS, Api, Cluster, Resource, Sim};
use crate::support::{Report, at, guarded, lag, shop};

/// We may read the ACLs, and describe everything.
fn audited() -> Cluster {
    guarded(&["*"], &["*"]).allow(ANONYMOUS, Describe, Resource::Cluster)
}

fn access(sim: &Sim, arguments: &str, status: i32) -> Report {
    let report = at(sim, &format!("access {arguments}")).json();
    assert_eq!(report.output.status, Some(status), "{report}");
    report
}

fn commands(finding: &Value) -> Vec<String> {
    let command = |fix: &Value| {
        Some(
            Vec::from_iter(fix["command"].as_array()?[3..].iter().filter_map(Value::as_str))
                .join(" "),
        )
    };
    finding["fixes"].as_array().unwrap().iter().filter_map(command).collect()
}

#[test]
fn another_principal_is_judged_by_the_acls_and_the_fix_is_the_least_change() {
    let cluster =
        audited().allow("app", Read, Resource::topic("*")).deny("*", All, Resource::topic("pay*"));
    let sim = cluster.allow("App", Read, Resource::group("billing")).start();
    access(&sim, "--principal app -t orders --for consume", 0).warns(&[]);
    let report = access(&sim, "--principal app -g billing -t orders -t payments --for consume", 1);
    report.finds(
        "right-missing",
        &[
            "suspected",
            "another letter case",
            "for every user, for every operation",
            "allow User:app Read on every topic",
        ],
    );
    let expected = [
        "--remove --deny-principal User:* --deny-host * --operation All --topic pay --resource-pattern-type prefixed --force",
        "--add --allow-principal User:app --operation Read --group billing",
    ];
    assert_eq!(commands(report.finding("right-missing")), expected);
    assert_eq!(report.json["rights"][4]["acls"][0]["permission"], "deny", "{report}");
    let strimzi = access(&sim, "--principal app -g billing --fix-style strimzi", 1);
    strimzi.finds("right-missing", &["operations: [Describe]"]);
}

#[test]
fn nothing_is_cut_from_a_long_fix() {
    let (sim, topics) =
        (audited().start(), String::from_iter((1..=12).map(|it| format!(" -t t{it}"))));
    access(&sim, &format!("--principal app{topics}"), 1)
        .finds("right-missing", &["topic t9"])
        .omits("right-missing", " more");
}

#[test]
fn without_the_acls_only_our_own_login_can_be_judged() {
    let sim = guarded(&["billing"], &["orders"]).start();
    assert_eq!(access(&sim, "-g billing", 0).json["rights"][1]["name"], "orders");
    access(&sim, "-g billing --for consume", 1)
        .finds("right-missing", &["confirmed", "the broker refuses it"]);
    access(&sim, "", 1)
        .finds("right-missing", &["Describe on every group, Describe on every topic"]);
    let other = access(&sim, "--principal app -g billing", 3);
    assert_eq!(
        other.finds("right-unknown", &["Describe on the cluster"]).json["held"],
        json!(null)
    );
    access(&shop().start(), "--principal app -t orders", 0);
}

#[test]
fn what_cannot_be_seen_is_not_stated() {
    let sim = guarded(&["*"], &[]).allow(ANONYMOUS, Describe, Resource::Cluster).start();
    access(&sim, "--principal app -t orders", 3)
        .finds("right-unknown", &["allow.everyone.if.no.acl.found"]);
    access(&sim, "-g absent", 3).finds("right-unknown", &["Name the topics with -t"]);
    let sim =
        audited().deny(ANONYMOUS, All, Resource::topic("orders")).super_user(ANONYMOUS).start();
    access(&sim, "-t orders", 0)
        .finds("acls-disagree", &["the broker allows it, although an ACL denies it"]);
}

#[test]
fn doctor_names_the_deny() {
    let sim = audited().deny(ANONYMOUS, Describe, Resource::topic("orders")).start();
    let report = at(&sim, "doctor -g billing").json();
    report
        .finds("topic-denied", &["deny User:ANONYMOUS Describe on topic orders"])
        .omits("topic-denied", "look for a deny");
    assert_eq!(commands(report.finding("topic-denied")).len(), 1, "{report}");
}

#[test]
fn a_deny_that_hides_a_topic_from_a_group_without_members_is_found() {
    let sim = audited().deny("other", Describe, Resource::topic("orders")).start();
    lag(&sim).json().is_the_whole_shop();
    assert!(sim.log().denials.is_empty());
    let hidden = audited().deny(ANONYMOUS, Describe, Resource::topic("pay*")).start();
    let report = lag(&hidden).args("-g stopped").json();
    report.finds("topics-may-be-hidden", &["every topic that starts with pay", "--remove"]);
    assert_eq!(report.group("stopped")["lag_exact"], false);
    hidden.forget_requests();
    lag(&hidden).args("-g billing").json().is("complete", 0);
    assert_eq!(hidden.log().count(Api::DescribeAcls), 0);
}

#[test]
fn every_topic_is_not_held_where_the_broker_refuses_one() {
    let sim = audited().deny(ANONYMOUS, Describe, Resource::topic("pay*")).start();
    access(&sim, "", 1).finds(
        "right-missing",
        &["the broker refuses every topic that starts with pay", "--remove"],
    );
    let blind = guarded(&["*"], &["*"]).deny(ANONYMOUS, Describe, Resource::topic("pay*")).start();
    access(&blind, "", 0)
        .finds("right-unknown", &["note", "a deny ACL on one name cannot be seen"]);
}
