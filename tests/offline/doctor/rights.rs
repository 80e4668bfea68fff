//! Missing rights, and the least grant that mends them.

use serde_json::{Value, json};

use super::{Diagnosis, doctor};
use crate::sim::{ANONYMOUS, Group, Listener, Member, Operation, Profile, Resource};
use crate::support::{PASSWORD, Report, USER, guarded, with_login};

/// The first command, from the principal on.
fn grant(report: &Report) -> String {
    let commands = report.commands();
    let words = commands[0].iter().skip_while(|word| *word != "--allow-principal").skip(1);
    words.cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_missing_right_gets_the_least_grant() {
    #[rustfmt::skip]
    let cases: [(&[&str], &[&str], _, _, _); 6] = [
        (&["stopped"], &["*"], "-g billing", "group-denied", "Describe --group billing"),
        (&["*"], &["payments"], "-g billing", "topic-denied", "Describe --topic orders"),
        (&["billing"], &["*"], "", "warning groups-may-be-hidden?", "Describe --group *"),
        (&[], &[], "", "groups-may-be-hidden?", "Describe --group *"),
        (&["*"], &["orders", "__consumer_offsets"], "", "warning topics-may-be-hidden?", "Describe --topic *"),
        (&["*"], &["*"], "-g billing --as-consumer", "client-rights-missing",
            "Read --group billing --topic orders"),
    ];
    for (groups, topics, selection, diagnosis, rest) in cases {
        let report = doctor(&guarded(groups, topics).start()).args(selection).json();
        report.diagnoses(diagnosis).cites(&["allow.everyone.if.no.acl.found"]);
        assert_eq!(grant(&report), format!("User:ANONYMOUS --operation {rest}"));
    }
}

#[test]
fn narrow_rights_that_hide_nothing_are_no_finding() {
    let sim = guarded(&["billing", "stopped"], &["orders", "payments"])
        .allow_anonymous(Operation::Read, &["billing"], &["orders"])
        .start();
    for selection in ["-g billing", "-g stopped -t payments", "-g billing --as-consumer"] {
        doctor(&sim).args(selection).json().diagnoses("").stumbles_on("(tls) (login)");
    }
}

#[test]
fn a_denied_topic_is_not_taken_for_a_denied_group_on_redpanda() {
    let sim = guarded(&["*"], &["payments"]).profile(Profile::redpanda()).start();
    doctor(&sim).args("-g billing -t orders").json().diagnoses("topic-denied");
}

#[test]
fn an_old_broker_cannot_tell_whether_we_may_consume() {
    let sim = guarded(&["*"], &["*"]).profile(Profile::kafka_1_1()).start();
    let report = doctor(&sim).args("-g billing --as-consumer").json();
    report.diagnoses("warning client-rights-missing?");
}

#[test]
fn the_grant_is_for_the_login_unless_a_principal_is_given() {
    let sim = with_login(Listener::plaintext()).with_authorizer().start();
    for (flag, principal) in [
        ("", "User:probe"),
        ("--principal ops", "User:ops"),
        ("--principal Group:ops", "Group:ops"),
        ("--principal CN=a:b,O=c", "User:CN=a:b,O=c"),
    ] {
        let run = doctor(&sim).login("PLAIN", USER, PASSWORD).args("-g billing").args(flag);
        assert_eq!(grant(&run.json()), format!("{principal} --operation Describe --group billing"));
    }
}

#[test]
fn a_name_cannot_widen_a_grant() {
    for name in ["*", "* "] {
        let sly = Member::new("sly").subscribed(name).subscribed("payments");
        let sim = guarded(&["*"], &["orders"]).group(Group::classic("g").member(sly)).start();
        let report = doctor(&sim).args("-g g").json();
        report.diagnoses("topic-denied").cites(&["payments"]);
        assert!(report.commands().concat().iter().all(|word| word.trim() != "*"), "{report}");
    }
}

#[test]
fn a_group_named_like_the_wildcard_does_not_widen_a_grant() {
    let sim = guarded(&["stopped", "lagprobe-coordinator-check*"], &["*"])
        .allow(ANONYMOUS, Operation::Describe, Resource::Cluster)
        .group(Group::memberless("*").commits("orders", [1]))
        .start();
    for selection in ["", "--exclude-group billing", "--as-consumer"] {
        let report = doctor(&sim).args(selection).json();
        report.finds("group-denied", &["--exclude-group '[*]'"]);
        assert!(!report.json["findings"].to_string().contains(r#""--group","*""#), "{report}");
    }
    assert!(grant(&doctor(&sim).json()).ends_with("Describe --group billing"));
    doctor(&sim).args("--exclude-group [*]|billing").json().diagnoses("");
}

#[test]
fn other_styles_give_a_snippet_in_place_of_the_command() {
    let sim = guarded(&[], &["*"]).start();
    let snippet = |style| {
        let report = doctor(&sim).args("-g a*b --fix-style").arg(style).json();
        assert!(report.commands().is_empty(), "{report}");
        report.finding("group-denied")["fixes"][0]["snippet"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        snippet("strimzi"),
        "- resource: {type: group, name: \"a*b\", patternType: literal}\n  operations: [Describe]"
    );
    assert_eq!(
        serde_json::from_str::<Value>(&snippet("msk-iam")).unwrap(),
        json!({
            "Effect": "Allow",
            "Action": ["kafka-cluster:DescribeGroup"],
            "Resource": ["arn:aws:kafka:<region>:<account>:group/<cluster name>/<cluster uuid>/a${*}b"],
        })
    );
}

#[test]
fn a_given_principal_gets_the_grant_but_not_the_diagnosis() {
    let sim = with_login(Listener::plaintext()).with_authorizer().start();
    for style in ["kafka-acls", "strimzi", "msk-iam"] {
        let run = doctor(&sim).login("PLAIN", USER, PASSWORD);
        let report = run.args("-g billing --principal bob --fix-style").arg(style).json();
        let facts = ["User:probe may not describe group billing", "on group billing to User:bob"];
        report.finds("group-denied", &facts);
        assert!(!report.json["steps"].to_string().contains("User:bob"), "{report}");
    }
}
