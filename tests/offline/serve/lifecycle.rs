//! Starting, outages and stopping.

use std::net::TcpListener;

use super::{covered, serve};
use crate::sim::{Action, Api};
use crate::support::shop;

#[test]
fn starts_while_kafka_is_down_says_why_and_follows_it_up_and_down() {
    let sim = shop().start();
    (1..=3).for_each(|broker| sim.stop(broker));
    let server = serve(&sim).args("-g billing").start();
    let is_blind = || {
        server
            .await_metric("lagprobe_last_round_success", 0.0)
            .has("lagprobe_ready 0\nlagprobe_group_present{group=\"billing\"} 0")
            .lacks(&["_lag{", "offset{"]);
        assert_eq!((server.get("/healthz").status, server.get("/readyz").status), (200, 503));
        assert_eq!(server.get("/api/report").json()["coverage"], "none");
    };
    is_blind();
    server
        .await_rounds(2)
        .has(r#"lagprobe_findings{code="connection-refused",severity="error"} 1"#)
        .lacks(&["lagprobe_last_success", "lagprobe_brokers"]);
    let why = server.get("/readyz");
    assert!(why.text().contains("connection-refused") && !why.text().contains("127.0.0.1"));
    assert_eq!(server.log().matches("code=connection-refused").count(), 1, "{}", server.log());

    (1..=3).for_each(|broker| sim.restart(broker));
    covered(&server, "complete").has(r#"lagprobe_group_lag{group="billing"} 110"#);
    assert_eq!(server.get("/readyz").status, 200);
    server.await_log("coverage is complete");

    (1..=3).for_each(|broker| sim.stop(broker));
    server.await_rounds(2);
    is_blind();
    assert!(server.metrics().get("lagprobe_last_success_timestamp_seconds").is_some());
}

#[test]
fn neither_a_scrape_nor_a_signal_waits_for_kafka() {
    let sim = shop().start();
    sim.on(Api::ApiVersions).reply(Action::Silence);
    for signal in ["TERM", "INT"] {
        let mut server = serve(&sim).args("-g billing").start();
        let _idle = server.send("");
        server.metrics().has(
            r#"lagprobe_ready 0
            lagprobe_rounds_total 0
            lagprobe_coverage{coverage="none"} 1
            lagprobe_group_present{group="billing"} 0"#,
        );
        for path in ["/readyz", "/api/report"] {
            let response = server.get(path);
            assert_eq!(
                (response.status, response.text()),
                (503, "the first round has not ended yet\n")
            );
        }
        server.signal(signal);
        assert_eq!(server.await_exit(), Some(0), "{}", server.log());
    }
}

#[test]
fn bad_settings_end_it_before_it_listens() {
    let sim = shop().start();
    for (flags, facts) in [
        ("--listen 9308", &["expected a host and a port"][..]),
        ("--compat burrow", &["kafka-exporter"]),
        ("--interval 0s", &["more than 0"]),
        ("--rules absent.toml", &["absent.toml", "Correct --rules"]),
        ("--no-age --crit-age 5m", &["a threshold needs ages"]),
        ("--warn-lag 2 --crit-lag 1", &["above --crit-lag"]),
        ("--webhook hooks.test/hunter2", &["--webhook", "not an http or https URL"]),
        ("--web-token-file absent", &["absent", "cannot be read"]),
        ("--web-token-file empty", &["it is empty"]),
        ("--web-token-file two", &["several lines"]),
        ("--web-token-file two --web-open", &["cannot be used with"]),
    ] {
        let run = crate::support::lagprobe(&format!("serve -b {} {flags}", sim.bootstrap()));
        let output = run.file("empty", "\n").file("two", "hunter2\nb").run().exits(2).says(facts);
        output.hides("hunter2");
        output.hides("listening on");
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let (sim, taken) = (shop().start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    serve(&sim).arg("--listen").arg(&address).run().exits(1).says(&[&address, "--listen"]);
}

#[test]
fn the_log_has_levels_and_a_json_form() {
    let sim = shop().start();
    let server = serve(&sim).args("--log-format json --log-level debug --crit-lag 100").start();
    server.await_log("CRITICAL");
    let log = server.log();
    let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let lines: Vec<serde_json::Value> =
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let level_of = |words: &str| {
        let line = lines.iter().find(|line| line["message"].as_str().unwrap().contains(words));
        line.unwrap_or_else(|| panic!("no {words} in {log}"))["level"].clone()
    };
    assert_eq!(
        ["ListGroups v", "listening on", "CRITICAL"].map(level_of),
        ["DEBUG", "INFO", "WARN"]
    );
    assert!(lines.iter().any(|line| line["group"] == "billing" && line["state"] == "CRITICAL"));
    assert!(lines.iter().all(|line| line["timestamp"].is_string()));

    let quiet =
        serve(&sim).args("--log-level error --listen").arg(&sim.address(1).to_string()).run();
    quiet.exits(1).says(&["ERROR cannot listen"]);
}
