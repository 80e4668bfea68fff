//! The page's document and its JSON. tests/live/page has it in a browser.

mod findings;
mod unseen;

use serde_json::{Value, json};

use super::{serve, started};
use crate::sim::{Cluster, Group, Topic};
use crate::support::server::Server;
use crate::support::{guarded, shop};

fn view(server: &Server, path: &str) -> Value {
    server.get(&format!("/api/page/{path}")).json()["view"].take()
}

/// These keys of each row.
fn rows(listing: &Value, keys: &[&str]) -> Value {
    let rows = listing["rows"].as_array().unwrap().iter();
    rows.map(|row| keys.iter().map(|&key| row[key].clone()).collect::<Value>()).collect()
}

#[test]
fn the_document_is_whole_and_runs_under_a_strict_policy() {
    let sim = shop().start();
    let page = serve(&sim).start().get("/");
    let policy = page.header("content-security-policy").unwrap();
    assert!(policy.starts_with("default-src 'none'; script-src 'sha256-"), "{policy}");
    assert!(!policy.contains("unsafe"), "{policy}");
    let counts = ["</script", "</style", "<!--", "\nimport ", " src="];
    assert_eq!(counts.map(|text| page.text().matches(text).count()), [1, 1, 0, 0, 0]);
}

#[test]
fn a_group_is_split_by_partition_member_and_topic() {
    let sim = shop().start();
    let server = started(serve(&sim), "complete");
    let tab =
        |rest| view(&server, &format!("group?name=billing&{rest}"))["found"]["listing"].take();
    assert_eq!(
        rows(&tab("sort=lag"), &["partition", "committed", "log_end", "lag"]),
        json!([[2, "300", "300", "0"], [1, "150", "200", "50"], [0, "40", "100", "60"]])
    );
    assert_eq!(rows(&tab("search=TILL-2+orders"), &["partition"]), json!([[1]]));
    assert_eq!(
        rows(&tab("tab=members&sort=name"), &["assignment", "lag"]),
        json!([["orders-0 and orders-2", "60"], ["orders-1", "50"]])
    );
    assert_eq!(rows(&tab("tab=topics"), &["name", "lag"]), json!([["orders", "110"]]));
}

#[test]
fn answers_stay_small_however_many_groups_there_are() {
    let cluster = (0..1000).fold(Cluster::new(1).topic(Topic::new("t", [1000])), |cluster, n| {
        cluster.group(Group::classic(&format!("g{n:03}")).commits("t", [n]))
    });
    let sim = cluster.start();
    let server = started(serve(&sim).args("--no-age"), "complete");
    for (query, matching, page, first) in [
        ("sort=-lag", 1000, 1, "g000"),
        ("sort=lag&page=2", 1000, 2, "g949"),
        ("sort=-name&search=g12", 10, 1, "g129"),
        ("sort=name&page=18446744073709551615", 1000, 20, "g950"),
        ("sort=nonsense&page=-1&%ff=%&&=", 1000, 1, "g000"),
    ] {
        let groups = &view(&server, &format!("groups?{query}"))["groups"];
        let found = json!([groups["matching"], groups["page"], groups["rows"][0]["name"]]);
        assert_eq!(found, json!([matching, page, first]), "{query}");
    }
    for path in ["groups", "topic?name=t", "topics", "findings", "brokers"] {
        assert!(server.get(&format!("/api/page/{path}")).body.len() < 100_000, "{path}");
    }
}

#[test]
fn a_dead_broker_makes_every_sum_a_lower_bound() {
    let sim = Cluster::new(2)
        .topic(Topic::new("orders", [100, 200]).only_on([1, 2]))
        .group(Group::classic("billing").commits("orders", [40, 150]).coordinator(1))
        .start();
    sim.stop_and_fence(2);
    let server = serve(&sim).start();
    server.await_rounds(2);
    let sums = ["lag", "produced", "consumed", "health"];
    let partial = json!([[">=60", null, null, "unknown"]]);
    assert_eq!(rows(&view(&server, "groups")["groups"], &sums), partial);
    assert_eq!(rows(&view(&server, "topic?name=orders")["found"]["listing"], &sums), partial);
    assert_eq!(
        rows(&view(&server, "topics"), &["largest_lag", "retained", "produced"]),
        json!([[">=60", ">=100", null]])
    );
    assert_eq!(view(&server, "group?name=billing")["series"][0][1], ">=60");
    assert_eq!(
        rows(&view(&server, "brokers")["brokers"], &["id", "state"]),
        json!([[1, "answering"], [2, "absent"]])
    );
}

#[test]
fn a_topics_largest_lag_is_a_lower_bound_while_a_group_is_out_of_sight() {
    let sim = Cluster::new(2)
        .topic(Topic::new("orders", [100]).only_on([1]))
        .group(Group::classic("near").commits("orders", [99]).coordinator(1))
        .group(Group::classic("far").commits("orders", [0]).coordinator(2))
        .start();
    let server = started(serve(&sim), "complete");
    let largest = || rows(&view(&server, "topics"), &["largest_lag"]);
    assert_eq!(largest(), json!([["100"]]));
    sim.stop(2);
    server.await_rounds(2);
    assert_eq!(largest(), json!([[">=1"]]));
    assert_eq!(view(&server, "topic?name=orders")["found"]["topic"]["largest_lag"], ">=1");
}

#[test]
fn a_broker_that_does_not_answer_has_no_count_of_groups() {
    let sim = shop().start();
    sim.stop(2);
    let server = started(serve(&sim), "partial");
    assert_eq!(
        rows(&view(&server, "brokers")["brokers"], &["state", "problem", "groups"]),
        json!([
            ["answering", null, ">=1"],
            ["failing", "connection refused", null],
            ["answering", null, ">=0"]
        ])
    );
    let unseen = view(&server, "group?name=stopped");
    assert_eq!(unseen["found"], Value::Null);
    assert_eq!(unseen["findings"]["rows"][0]["severity"], "error");
}

#[test]
fn a_denied_group_is_unknown_and_comes_with_its_fix() {
    let sim = guarded(&["billing"], &["*"]).start();
    let server = started(serve(&sim).args("-g billing -g stopped --no-age"), "partial");
    assert_eq!(
        rows(
            &view(&server, "groups?sort=-lag")["groups"],
            &["name", "lag", "partitions", "members"]
        ),
        json!([["stopped", "unknown", "unknown", null], ["billing", "110", "3", 2]])
    );
    assert_eq!(view(&server, "group?name=stopped")["found"]["topics"], ">=0");
    let finding = &view(&server, "group?name=stopped")["findings"]["rows"][0];
    assert_eq!(finding["code"], "group-denied");
    assert!(finding["fixes"][0]["lines"][0].as_str().unwrap().starts_with("kafka-acls.sh "));
    assert_eq!(view(&server, "group?name=billing")["findings"]["rows"], json!([]));
}

#[test]
fn while_kafka_is_down_the_list_gives_way_to_the_cause() {
    let sim = shop().start();
    sim.stop(1);
    let server = serve(&sim).start();
    server.await_rounds(1);
    let answer = server.get("/api/page/groups").json();
    assert_eq!(answer["status"]["round"]["coverage"], "none");
    assert_eq!(rows(&answer["view"]["causes"], &["code"]), json!([["connection-refused"]]));
}

#[test]
fn an_exact_name_comes_first_in_any_order() {
    let names = ["APP", "a-app", "app", "app-2"];
    let cluster = names.iter().zip(1..).fold(Cluster::new(1), |cluster, (name, end)| {
        cluster.topic(Topic::new(name, [end])).group(Group::classic(name).commits(name, [0]))
    });
    let sim = cluster.start();
    let server = started(serve(&sim), "complete");
    let by_lag = json!([["app"], ["APP"], ["app-2"], ["a-app"]]);
    assert_eq!(rows(&view(&server, "groups?search=app+&sort=-lag")["groups"], &["name"]), by_lag);
    let by_name = json!([["app"], ["APP"], ["a-app"], ["app-2"]]);
    assert_eq!(rows(&view(&server, "topics?search=app&sort=name"), &["name"]), by_name);
}

#[test]
fn a_paused_page_is_answered_from_its_round() {
    let sim = shop().start();
    let server = started(serve(&sim), "complete");
    let lag_and_round = |round: &Value| {
        let answer = server.get(&format!("/api/page/group?name=billing&round={round}")).json();
        let lag = answer["view"]["found"]["group"]["lag"].clone();
        (lag, answer["status"]["round"]["taken_at"].clone())
    };
    // No such round is held, so the latest is given, and held.
    let (_, paused) = lag_and_round(&json!(0));
    sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 100));
    server.await_metric(r#"lagprobe_group_lag{group="billing"}"#, 50.0);
    assert_eq!(lag_and_round(&Value::Null).0, "50");
    assert_eq!(lag_and_round(&paused), (json!("110"), paused));
}
