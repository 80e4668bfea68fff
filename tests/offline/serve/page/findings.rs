//! Which findings a group, a topic and a search are given.

use serde_json::{Value, json};

use super::{rows, view};
use crate::serve::{serve, started};
use crate::sim::{Cluster, Group, Member, Operation, Topic};
use crate::support::guarded;

/// `app-00` to `app-12` each read a denied topic of their own. `fine` reads `open`, which is allowed.
fn thirteen_denied() -> Cluster {
    let with_reader = |cluster: Cluster, group: &str, topic: &str| {
        let group = Group::classic(group).member(Member::new("m").assigned(topic, [0]));
        cluster.topic(Topic::new(topic, [9])).group(group.commits(topic, [9]))
    };
    let cluster = (0..13).fold(with_reader(Cluster::new(1), "fine", "open"), |cluster, n| {
        with_reader(cluster, &format!("app-{n:02}"), &format!("t-{n:02}"))
    });
    cluster.allow_anonymous(Operation::Describe, &["*"], &["open"])
}

/// The values of this option in the command of a finding's first fix.
fn granted<'a>(finding: &'a Value, option: &str) -> Vec<&'a str> {
    let lines = finding["fixes"][0]["lines"].as_array().unwrap().iter();
    let words = Vec::from_iter(lines.flat_map(|line| line.as_str().unwrap().split_whitespace()));
    words.windows(2).filter(|pair| pair[0] == option).map(|pair| pair[1]).collect()
}

#[test]
fn a_group_and_a_topic_are_offered_only_their_own_grant() {
    let sim = thirteen_denied().start();
    let every_topic = String::from_iter((0..13).map(|n| format!("-t t-{n:02} "))) + "-t open";
    for selection in ["--no-age", &every_topic] {
        let server = started(serve(&sim).args(selection), "partial");
        let shared = &view(&server, "findings")["findings"]["rows"][0];
        assert_eq!(granted(shared, "--topic").len(), 13);

        for place in ["group?name=app-12", "topic?name=t-12"] {
            let findings = &view(&server, place)["findings"];
            assert_eq!(rows(findings, &["code"]), json!([["topic-denied"]]), "{place}");
            let own = &findings["rows"][0];
            assert_eq!(own["summary"], "User:ANONYMOUS may not describe topic t-12");
            assert_eq!(granted(own, "--topic"), ["t-12"]);
            assert_eq!(own["groups"]["names"], json!(["app-12"]));
        }
        for place in ["group?name=fine", "topic?name=open"] {
            assert_eq!(view(&server, place)["findings"]["rows"], json!([]), "{place}");
        }
    }
}

#[test]
fn a_denied_group_is_not_offered_a_grant_on_another() {
    let sim = guarded(&["other"], &["*"]).start();
    let server = started(serve(&sim).args("-g billing -g stopped"), "none");
    let shared = &view(&server, "findings")["findings"]["rows"][0];
    assert_eq!(granted(shared, "--group"), ["billing", "stopped"]);
    let own = &view(&server, "group?name=stopped")["findings"]["rows"][0];
    assert_eq!(granted(own, "--group"), ["stopped"]);
}

#[test]
fn the_search_finds_names_that_a_summary_has_no_room_for() {
    let sim = thirteen_denied().start();
    let server = started(serve(&sim), "partial");
    let found =
        |search| rows(&view(&server, &format!("findings?search={search}"))["findings"], &["code"]);
    assert_eq!(found("APP-12"), json!([["topic-denied"]]));
    assert_eq!(found("t-12"), json!([["topic-denied"]]));
    assert_eq!(found("fine"), json!([]));
}

#[test]
fn what_explains_the_lag_comes_before_a_doubt_and_names_no_other_group() {
    let groups = (0..12).map(|n| Group::memberless(&format!("job-{n:02}")).commits("held", [40]));
    let mut cluster = Cluster::new(1).topic(Topic::new("held", [100])).groups(groups);
    cluster.partition_mut("held", 0).last_stable = Some(40);
    let sim = cluster.allow_anonymous(Operation::Describe, &["*"], &["held"]).start();
    let server = started(serve(&sim).args("--no-age"), "unverified");
    let all = rows(&view(&server, "findings")["findings"], &["code"]);
    let place = |code| all.as_array().unwrap().iter().position(|row| row[0] == code).unwrap();
    assert!(place("topics-may-be-hidden") < place("open-transaction"), "{all}");

    let findings = &view(&server, "group?name=job-11")["findings"];
    assert_eq!(findings["unfolds_first"], true);
    assert_eq!(findings["rows"][0]["code"], "open-transaction");
    assert!(findings["rows"][0]["evidence"].to_string().contains("group job-11"), "{findings}");
    let text = findings.to_string();
    assert!(text.contains("topics-may-be-hidden") && !text.contains("job-0"), "{text}");
    let of_topic = &view(&server, "topic?name=held")["findings"]["rows"][0];
    assert_eq!(of_topic["code"], "open-transaction");
}

#[test]
fn a_dead_broker_is_told_of_only_where_it_cost_something() {
    let topics = [("a", 2), ("b", 2), ("well", 1)];
    let cluster = topics.into_iter().fold(Cluster::new(2), |cluster, (name, broker)| {
        let group = Group::classic(name).commits(name, [5]).coordinator(1);
        cluster.topic(Topic::new(name, [5]).only_on([broker])).group(group)
    });
    let sim = cluster.start();
    sim.stop_and_fence(2);
    let server = started(serve(&sim), "partial");
    for kind in ["group", "topic"] {
        let summaries =
            |name| rows(&view(&server, &format!("{kind}?name={name}"))["findings"], &["summary"]);
        assert_eq!(summaries("b"), json!([["there is no leader for b-0"]]), "{kind}");
        assert_eq!(summaries("well"), json!([]), "{kind}");
    }
}
