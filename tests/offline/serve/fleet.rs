//! Several clusters and teams in one server.

use serde_json::json;

use super::webhook::{await_states, posts, receiver};
use crate::sim::{ClosedPort, Sim, Topic};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::server::Metrics;
use crate::support::{Invocation, at, lagprobe, shop};

const TEAMS: &str = "
[[group]]
match = 'billing'
cluster = 'east'
crit-lag = 100
labels = { team = 'payments' }
webhook = '${env:PAYMENTS}'
[[group]]
match = 'stopped'
warn-lag = 1
labels = { team = 'audit' }
webhook = '${file:audit}'";

fn fleet(command: &str, east: &Sim, west: &str) -> Invocation {
    let config = format!(
        "[cluster.east]\nbootstrap-server = '{}'\n[cluster.west]\nbootstrap-server = '{west}'",
        east.bootstrap()
    );
    lagprobe(command)
        .args("--config config.toml --interval 200ms")
        .file("config.toml", config)
        .without_deadline()
}

#[test]
fn a_dead_cluster_costs_the_other_nothing() {
    let (east, dead) = (shop().start(), ClosedPort::reserve());
    let server = fleet(
        "serve --all-clusters --compat kafka-exporter,kafka-lag-exporter",
        &east,
        &dead.address().to_string(),
    )
    .start();
    server.await_metric(r#"lagprobe_last_round_success{cluster="west"}"#, 0.0);
    let metrics =
        server.await_metric(r#"lagprobe_group_lag{cluster="east",group="billing"}"#, 110.0);
    assert_eq!(metrics.0.keys().find(|series| !series.contains("{cluster=")), None);
    let status = |path| server.get(path).status;
    let paths = [
        "/readyz",
        "/readyz?cluster=west",
        "/api/report",
        "/api/report?cluster=east",
        "/api/report?cluster=north",
        "/api/page/groups?cluster=north",
    ];
    assert_eq!(paths.map(status), [200, 503, 400, 200, 404, 404]);
    Metrics::parse(server.get("/metrics?cluster=west").text()).lacks(&["east"]);
    let rows = &server.get("/api/page/clusters").json()["view"]["clusters"]["rows"];
    assert_eq!(
        (&rows[0]["name"], &rows[0]["groups"], &rows[1]["largest_lag"]),
        (&json!("west"), &json!(null), &json!("110"))
    );
    assert!(
        server
            .log()
            .lines()
            .any(|line| line.contains("west") && line.contains("connection-refused")),
        "{}",
        server.log()
    );
}

#[test]
fn each_team_hears_only_of_its_own_groups_even_while_anothers_receiver_fails() {
    let (east, west) = (shop().start(), shop().start());
    let (payments, audit) = (receiver(), Endpoint::start(None, |_| reply(500, "")));
    let run = fleet(
        "serve --cluster east --cluster west --rules r --alert-after 0s",
        &east,
        &west.bootstrap(),
    );
    let server = run
        .file("r", TEAMS)
        .file("audit", format!("{}/hunter2\n", audit.url))
        .env("PAYMENTS", &payments.url)
        .start();
    await_states(&payments, Some("billing"), &["CRITICAL"]);
    server.await_metric(r#"lagprobe_group_check_state{cluster="west",group="billing"}"#, 0.0);
    server.await_metric(r#"lagprobe_partition_lag{cluster="east",group="billing",team="payments",topic="orders",partition="0"}"#, 60.0);
    let [post] = &posts(&payments)[..] else { panic!("{:?}", payments.requests()) };
    assert_eq!(
        (&post["cluster"], &post["changes"][0]["labels"]),
        (&json!("east"), &json!({"team": "payments"}))
    );
    assert_eq!(post["changes"].as_array().unwrap().len(), 1);
    let rows = &server.get("/api/page/groups?cluster=east&label=team%3Daudit").json()["view"]["groups"]
        ["rows"];
    assert_eq!((&rows[0]["name"], &rows[1]), (&json!("stopped"), &json!(null)));

    // With no --webhook, an outage goes to the teams. Their labels stay, so that Alertmanager still routes it.
    (1..=3).for_each(|broker| east.stop(broker));
    server.await_metric(
        r#"lagprobe_group_check_state{cluster="east",group="billing",team="payments"}"#,
        3.0,
    );
    await_states(&payments, Some("billing"), &["CRITICAL", "UNKNOWN"]);
    assert!(payments.requests().iter().any(|post| post.contains(r#""group":null"#)));
    assert!(audit.requests().iter().all(|post| !post.contains(r#""group":"billing""#)));
    assert!(!server.log().contains("hunter2"));
}

#[test]
fn a_rule_or_flag_that_would_go_astray_is_refused() {
    let sim = shop().start();
    for (line, why) in [
        ("cluster = 'eats'", "Did you mean east?"),
        ("labels = { topic = 'a' }", "is set by lagprobe"),
        ("labels = { 'my-team' = 'a' }", "not a name that Prometheus allows"),
        ("webhook = 'https://example.invalid/hunter2'", "is a secret"),
        ("webhook = '${env:ABSENT}'", "is not set"),
    ] {
        let run =
            fleet("serve --listen 127.0.0.1:0 --all-clusters --rules r", &sim, &sim.bootstrap());
        run.file("r", format!("[[group]]\nmatch = 'a'\n{line}"))
            .run()
            .exits(2)
            .says(&[why, "line 3"])
            .hides("hunter2");
    }
    at(&sim, "check --rules r")
        .file("r", TEAMS)
        .run()
        .exits(3)
        .shows(&["this run names no cluster."]);
    let shared = fleet("serve --listen 127.0.0.1:0 --all-clusters", &sim, &sim.bootstrap())
        .env("LAGPROBE_SASL_PASSWORD", "hunter2");
    shared.run().exits(2).says(&["about one cluster"]);
}

#[cfg(feature = "watch")]
#[test]
fn watch_prints_the_rounds_of_each() {
    let (east, dead) = (shop().start(), ClosedPort::reserve());
    let output = fleet("watch --all-clusters --count 2 --json", &east, &dead.address().to_string())
        .run()
        .exits(3);
    assert_eq!(
        ["east", "west"]
            .map(|name| output.stdout.matches(&format!(r#""cluster":{{"name":"{name}""#)).count()),
        [2, 2]
    );
}

#[test]
fn lag_prints_the_series_of_serve_with_the_topics_that_nobody_reads() {
    let sim = shop().topic(Topic::new("unread", [7])).start();
    let flags = "--compat kafka-exporter";
    let once =
        Metrics::parse(&at(&sim, "lag --format prometheus").args(flags).run().exits(0).stdout);
    once.has(r#"kafka_topic_partition_current_offset{topic="unread",partition="0"} 7"#);
    let served = super::started(super::serve(&sim).args(flags), "complete").metrics();
    let is_lag =
        |(series, _): &(&String, &f64)| series.contains("_lag") || series.contains("_offset");
    assert_eq!(
        Vec::from_iter(once.0.iter().filter(is_lag)),
        Vec::from_iter(served.0.iter().filter(is_lag))
    );
}

#[test]
fn a_new_webhook_hears_of_a_group_that_is_already_in_trouble() {
    let (sim, old, new, file) =
        (shop().start(), receiver(), receiver(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &old.url).unwrap();
    let rules = format!(
        "[[group]]\nmatch = 'billing'\ncrit-lag = 1\nwebhook = '${{file:{}}}'",
        file.path().display()
    );
    let server = super::serve(&sim).args("--rules r --alert-after 0s").file("r", rules).start();
    await_states(&old, Some("billing"), &["CRITICAL"]);
    std::fs::write(&file, &new.url).unwrap();
    await_states(&new, Some("billing"), &["CRITICAL"]);
    let row = &server.get("/api/page/groups").json()["view"]["groups"]["rows"][0];
    assert_eq!(
        row["alarm"],
        json!({"state": "CRITICAL", "reasons": ["group billing has a lag of 110 (limit 1)"]})
    );
}
