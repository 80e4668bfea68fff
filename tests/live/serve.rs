//! `serve` on real brokers, under a real Prometheus.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread;

use crate::sim::{Cluster, Group, Topic};
use crate::support::server::{Metrics, Server, eventually};
use crate::support::{LAGPROBE, Lab, succeed};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");

/// The shipped rules run as they are, except that they do not wait.
fn prometheus(target: &Server, token: &Path) -> Server {
    let dir = tempfile::tempdir().unwrap();
    let rules = fs::read_to_string(format!("{DEPLOY}/alerts.yml")).unwrap();
    let rules = Vec::from_iter(rules.lines().filter(|line| !line.trim().starts_with("for:")));
    fs::write(dir.path().join("alerts.yml"), rules.join("\n")).unwrap();
    let settings = format!(
        "global: {{ scrape_interval: 1s, evaluation_interval: 1s }}
rule_files: [alerts.yml]
scrape_configs:
  - job_name: lagprobe
    authorization: {{ credentials_file: {token:?} }}
    static_configs: [{{ targets: ['{}'] }}]",
        target.address
    );
    fs::write(dir.path().join("prometheus.yml"), settings).unwrap();
    let mut command = Command::new("prometheus");
    command.current_dir(&dir).args([
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address=127.0.0.1:0",
    ]);
    Server::announcing(r#"msg="Listening on" address="#, &mut command, dir)
}

/// Waits for a query to give exactly these groups and values.
#[track_caller]
fn await_answer(prometheus: &Server, query: &str, expected: &[(&str, &str)]) {
    let query = percent_encoding::utf8_percent_encode(query, percent_encoding::NON_ALPHANUMERIC);
    eventually(|| {
        let response = prometheus.get(&format!("/api/v1/query?query={query}"));
        if response.status != 200 {
            return Err(response.text().to_owned());
        }
        let answer = response.json();
        let series = answer["data"]["result"].as_array().unwrap().iter();
        let mut found = Vec::from_iter(series.map(|series| {
            (series["metric"]["group"].as_str().unwrap(), series["value"][1].as_str().unwrap())
        }));
        found.sort_unstable();
        if found == expected { Ok(()) } else { Err(answer.to_string()) }
    });
}

/// What `promtool check metrics` has against a scrape.
fn complaints(server: &Server) -> String {
    let scrape = tempfile::NamedTempFile::new().unwrap();
    fs::write(&scrape, server.get("/metrics").body).unwrap();
    let mut promtool = Command::new("promtool");
    let output = promtool.args(["check", "metrics"]).stdin(File::open(&scrape).unwrap()).output();
    let output = output.unwrap();
    assert_eq!(output.status.success(), output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[ignore = "needs the lab and Prometheus"]
fn prometheus_scrapes_the_lab_and_a_shipped_rule_fires_for_the_stopped_consumer() {
    const ODD: &str = r#"odd "name", ü\"#;
    let lab = Lab::take();
    let token = tempfile::NamedTempFile::new().unwrap();
    fs::write(&token, "sesame\n").unwrap();
    let server = lab.as_user("probe").serve(&[
        "--interval=500ms",
        "--stall-after=1s",
        "--compat=kafka-exporter,kafka-lag-exporter",
        "--group-regex=stopped|lost|odd.*",
        "--group=no-such-group",
        // Lag of 1 is let off, which leaves the oddly named group as the near miss.
        "--allowed-lag=1",
        &format!("--web-token-file={}", token.path().display()),
    ]);
    let prometheus = prometheus(&server, token.path());
    let lags = [("lost", "400"), (ODD, "1"), ("stopped", "40")];
    await_answer(&prometheus, "lagprobe_group_lag", &lags);
    await_answer(&prometheus, "kafka_consumergroup_group_sum_lag", &lags);
    for (alert, groups) in [
        ("KafkaConsumerCritical", &[("lost", "1"), ("stopped", "1")][..]),
        ("KafkaGroupUnknown", &[("no-such-group", "1")]),
    ] {
        let query = format!(r#"ALERTS{{alertname="{alert}", alertstate="firing"}}"#);
        await_answer(&prometheus, &query, groups);
    }
}

#[test]
#[ignore = "needs the lab and promtool"]
fn promtool_accepts_the_metrics() {
    let lab = Lab::take();
    let server = lab.as_admin().serve(&["--interval=500ms", "--compat=kafka-exporter"]);
    server.await_rounds(2).has(r#"lagprobe_group_lag{group="billing"} 110"#);
    assert_eq!(complaints(&server), "");

    // That name is not ours to mend.
    let server = lab.as_admin().serve(&["--compat=kafka-lag-exporter"]);
    server.await_metric("lagprobe_ready", 1.0);
    assert_eq!(
        complaints(&server).trim(),
        "kafka_consumergroup_poll_time_ms metric names should not contain abbreviated units"
    );
}

#[test]
#[ignore = "needs Prometheus"]
fn prometheus_reads_back_any_name() {
    let names = ["\0nul", "\t\x1b[2J\r", "\"} 1\n# EOF\\n\\", "<script>", "\u{202e}ü"];
    let groups = names.map(|name| Group::memberless(name).commits("orders", [2]));
    let cluster = Cluster::new(1).topic(Topic::new("orders", [9]));
    let sim = groups.into_iter().fold(cluster, Cluster::group).start();
    let server = Server::start(
        Command::new(LAGPROBE).args(["serve", "--no-state", "-b", &sim.bootstrap()]),
        (),
    );
    let prometheus = prometheus(&server, Path::new("/dev/null"));
    await_answer(&prometheus, "lagprobe_group_lag", &names.map(|name| (name, "7")));
}

#[test]
#[ignore = "needs promtool"]
fn the_alert_rules_pass_their_tests() {
    succeed(Command::new("promtool").current_dir(DEPLOY).args([
        "test",
        "rules",
        "alerts.test.yml",
    ]));
}

/// The lab stands still, so a lag is either what it was with every broker up, or absent.
#[track_caller]
fn assert_no_false_lag(truth: &Metrics, metrics: &Metrics) {
    let is_lag = |series: &str| {
        let name = series.split('{').next().unwrap_or_default();
        name.contains("_lag") && name != "lagprobe_group_known_lag"
    };
    for (series, &value) in metrics.0.iter().filter(|(series, _)| is_lag(series)) {
        assert_eq!(truth.get(series), Some(value), "{series}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_broker_dies_and_comes_back_under_it() {
    const COMPLETE: &str = r#"lagprobe_coverage{coverage="complete"}"#;
    let lab = Lab::take();
    // The broker that dies is the only one that it was told of.
    let client = lab.as_user("probe").at("127.0.0.1:19301");
    let mut server = client.serve(&["--interval=500ms", "--compat=kafka-exporter"]);
    let truth = server.await_metric(COMPLETE, 1.0);
    truth.has(r#"lagprobe_group_lag{group="on-solo"} 30"#);

    thread::scope(|scope| {
        let outage = scope.spawn(|| {
            let _dead = lab.kill_broker("3");
            server
                .await_rounds(2)
                .has(
                    r#"lagprobe_ready 1
                    lagprobe_coverage{coverage="partial"} 1
                    lagprobe_group_lag{group="billing"} 110
                    lagprobe_group_known_lag{group="on-solo"} 15
                    lagprobe_group_unknown_partitions{group="on-solo"} 1
                    kafka_topic_partition_replicas{topic="orders",partition="0"} 3
                    kafka_topic_partition_in_sync_replica{topic="orders",partition="0"} 2
                    kafka_topic_partition_under_replicated_partition{topic="orders",partition="0"} 1"#,
                )
                .lacks(&[r#"lagprobe_group_lag{group="on-solo"}"#]);
        });
        while !outage.is_finished() {
            assert_no_false_lag(&truth, &server.await_rounds(1));
        }
    });

    let after = server.await_rounds(2);
    after.has(&format!("{COMPLETE} 1"));
    assert_no_false_lag(&after, &truth);
    assert!(server.log().contains("partition-offline"), "{}", server.log());
    server.signal("TERM");
    assert_eq!(server.await_exit(), Some(0));
}
