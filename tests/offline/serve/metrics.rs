//! What `/metrics` and `/api/report` hold, and what they leave out.

use std::collections::BTreeSet;
use std::io::Read;

use flate2::read::GzDecoder;
use jiff::Timestamp;

use super::{covered, serve, started};
use crate::sim::{Cluster, Group, Member, Topic};
use crate::support::server::Metrics;
use crate::support::{guarded, lag, shop};

#[test]
fn gives_each_lag_and_its_sums() {
    let sim = shop().start();
    let server = serve(&sim).args("--warn-lag 100").start();
    covered(&server, "complete")
        .has(
            r#"lagprobe_ready 1
        lagprobe_last_round_success 1
        lagprobe_coverage{coverage="partial"} 0
        lagprobe_brokers 3
        lagprobe_group_present{group="billing"} 1
        lagprobe_group_info{group="billing",type="classic",state="Stable"} 1
        lagprobe_group_members{group="billing"} 2
        lagprobe_group_watched{group="billing"} 1
        lagprobe_group_check_state{group="billing"} 1
        lagprobe_group_check_state{group="stopped"} 0
        lagprobe_group_lag{group="billing"} 110
        lagprobe_group_known_lag{group="billing"} 110
        lagprobe_group_unknown_partitions{group="billing"} 0
        lagprobe_group_lost_offsets{group="billing"} 0
        lagprobe_group_topic_lag{group="stopped",topic="payments"} 40
        lagprobe_partition_lag{group="billing",topic="orders",partition="1"} 50
        lagprobe_partition_lag{group="billing",topic="orders",partition="2"} 0
        lagprobe_partition_committed_offset{group="billing",topic="orders",partition="1"} 150
        lagprobe_partition_log_start_offset{topic="orders",partition="1"} 0
        lagprobe_partition_log_end_offset{topic="orders",partition="1"} 200"#,
        )
        .lacks(&["kafka_", "lagprobe_partition_unknown", "webhook"]);
}

#[test]
fn an_unknown_lag_has_no_series_and_a_short_sum_has_another_name() {
    let reader = |name| Group::classic(name).member(Member::new("app").assigned("logs", [0, 1, 2]));
    let sim = Cluster::new(2)
        .topic(Topic::new("logs", [10, 10, 0]))
        .topic(Topic::new("trimmed", [100]).log_start(0, 60))
        .topic(Topic::new("solo", [20]).only_on([2]))
        .group(reader("unread").commits("logs", [10]))
        .group(reader("only-an-empty-log-unread").commits("logs", [10, 7]))
        .group(Group::memberless("beyond").commits("logs", [99, 10]))
        .group(Group::memberless("lost").commits("trimmed", [10]))
        .group(Group::memberless("offline").commits("solo", [5]).commits("logs", [10, 10]))
        .start();
    sim.stop_and_fence(2);
    covered(&serve(&sim).start(), "partial")
        .has(
            r#"lagprobe_group_known_lag{group="unread"} 0
            lagprobe_group_unknown_partitions{group="unread"} 1
            lagprobe_partition_unknown{group="unread",topic="logs",status="no_commit",partition="1"} 1
            lagprobe_group_lag{group="only-an-empty-log-unread"} 3
            lagprobe_partition_unknown{group="beyond",topic="logs",status="beyond_log_end",partition="0"} 1
            lagprobe_group_lag{group="lost"} 40
            lagprobe_group_lost_offsets{group="lost"} 50
            lagprobe_partition_lost_offsets{group="lost",topic="trimmed",partition="0"} 50
            lagprobe_group_findings{group="lost",code="commit-before-log-start",severity="error"} 1
            lagprobe_group_coverage{group="offline",coverage="partial"} 1
            lagprobe_group_check_state{group="offline"} 3
            lagprobe_group_check_state{group="unread"} 0
            lagprobe_group_topic_lag{group="offline",topic="logs"} 0
            lagprobe_partition_unknown{group="offline",topic="solo",status="unavailable",partition="0"} 1
            lagprobe_findings{code="partition-offline",severity="error"} 1"#,
        )
        .lacks(&[
            r#"lagprobe_group_lag{group="unread""#,
            r#"lagprobe_group_lag{group="beyond""#,
            r#"lagprobe_group_lag{group="offline""#,
            r#"lagprobe_group_age_seconds{group="offline""#,
            r#"lagprobe_group_lost_offsets{group="offline""#,
            r#"_lag{group="offline",topic="solo""#,
            r#"_lag{group="beyond",topic="logs",partition="0""#,
            r#"offset{topic="solo""#,
        ]);
}

#[test]
fn gives_age_and_the_time_that_retention_leaves() {
    const HOUR: f64 = 3600.0;
    let written = Timestamp::now().as_millisecond() - 20 * 3_600_000;
    let topic = Topic::new("aged", [100])
        .written_at(0, 0..100, written)
        .config("cleanup.policy", "delete")
        .config("retention.ms", "86400000");
    let group = Group::memberless("slow").commits("aged", [25]);
    let sim = Cluster::new(1).topic(topic).group(group).start();
    let metrics = covered(&serve(&sim).start(), "complete");
    for (series, hours) in [
        (r#"lagprobe_group_age_seconds{group="slow"}"#, 20.0),
        (r#"lagprobe_group_known_age_seconds{group="slow"}"#, 20.0),
        (r#"lagprobe_partition_age_seconds{group="slow",topic="aged",partition="0"}"#, 20.0),
        (r#"lagprobe_group_topic_retention_left_seconds{group="slow",topic="aged"}"#, 4.0),
    ] {
        let found = metrics.get(series).map(|seconds| (seconds / HOUR).round());
        assert_eq!(found, Some(hours), "{series}");
    }
    covered(&serve(&sim).args("--allowed-lag 75").start(), "complete")
        .has(r#"lagprobe_group_known_age_seconds{group="slow"} 0"#)
        .lacks(&["_left_"]);
    covered(&serve(&sim).args("--no-age").start(), "complete").lacks(&["age_seconds", "_left_"]);
}

#[test]
fn history_gives_health_and_tells_a_stopped_group_from_an_abandoned_one() {
    let sim = shop().group(Group::memberless("abandoned").commits("orders", [1])).start();
    let server = started(serve(&sim).args("--stall-after 1s"), "complete");
    sim.change(|cluster| cluster.group_mut("stopped").set_commit("payments", 0, 11));
    server.await_metric(r#"lagprobe_group_watched{group="stopped"}"#, 1.0);
    server.await_metric(r#"lagprobe_group_health{group="stopped",health="stopped"}"#, 1.0).has(
        r#"lagprobe_group_check_state{group="stopped"} 2
        lagprobe_group_produce_rate{group="stopped"} 0
        lagprobe_group_health{group="billing",health="stalled"} 1
        lagprobe_group_health{group="abandoned",health="stopped"} 1
        lagprobe_group_watched{group="abandoned"} 0
        lagprobe_group_check_state{group="abandoned"} 0"#,
    );
}

#[test]
fn a_deleted_groups_series_go_but_a_named_one_is_missed() {
    let sim = shop().start();
    let (all, named) = (serve(&sim).start(), serve(&sim).args("-g stopped -g billing").start());
    covered(&all, "complete");
    covered(&named, "complete").has(r#"lagprobe_group_present{group="stopped"} 1"#);
    sim.change(|cluster| cluster.groups.remove("stopped"));
    all.await_rounds(2).lacks(&["stopped", "payments"]);
    let mut metrics = named.await_rounds(2);
    assert_eq!(metrics.0.remove(r#"lagprobe_group_present{group="stopped"}"#), Some(0.0));
    assert_eq!(metrics.0.remove(r#"lagprobe_group_check_state{group="stopped"}"#), Some(3.0));
    metrics.has(r#"lagprobe_coverage{coverage="partial"} 1"#).lacks(&["stopped"]);
}

#[test]
fn a_denied_group_is_not_known_to_be_present() {
    let sim = guarded(&["billing"], &["orders"]).start();
    covered(&serve(&sim).args("-g billing -g stopped").start(), "partial")
        .has(
            r#"lagprobe_group_present{group="stopped"} 0
            lagprobe_group_check_state{group="stopped"} 3
            lagprobe_group_lag{group="billing"} 110"#,
        )
        .lacks(&[r#"lag{group="stopped""#]);
}

#[test]
fn a_sum_that_rights_may_cut_short_is_not_the_whole_lag() {
    let mixed =
        Group::memberless("mixed").commits("orders", [99, 200, 300]).commits("payments", [0]);
    let sim = guarded(&["mixed"], &["orders"]).group(mixed).start();
    covered(&serve(&sim).args("-g mixed").start(), "unverified")
        .has(
            r#"lagprobe_group_known_lag{group="mixed"} 1
            lagprobe_group_topic_lag{group="mixed",topic="orders"} 1"#,
        )
        .lacks(&[
            "lagprobe_group_lag{",
            "lagprobe_group_age_seconds{",
            "lagprobe_group_lost_offsets{",
        ]);
    let server = serve(&sim).args("-g mixed --ignore topics-may-be-hidden").start();
    covered(&server, "complete").has(r#"lagprobe_group_lag{group="mixed"} 1"#);
}

#[test]
fn a_name_stays_a_label() {
    let name = "<script>\"} 1\nforged{a=\"\\";
    let sim = shop().group(Group::memberless(name).commits("orders", [93, 200, 300])).start();
    let server = serve(&sim).args("--compat kafka-exporter,kafka-lag-exporter").start();
    let metrics = covered(&server, "complete");
    metrics.has(r#"lagprobe_group_lag{group="<script>\"} 1\nforged{a=\"\\"} 7"#);
    assert!(metrics.0.keys().all(|series| !series.starts_with("forged")));
}

#[test]
fn partition_series_can_be_left_out() {
    let sim = shop().start();
    let flags = "--no-partition-metrics --compat kafka-exporter --compat kafka-lag-exporter";
    covered(&serve(&sim).args(flags).start(), "complete")
        .has(
            r#"lagprobe_group_topic_lag{group="billing",topic="orders"} 110
            kafka_consumergroup_lag_sum{consumergroup="billing",topic="orders"} 110"#,
        )
        .lacks(&["partition="]);
}

#[test]
fn gzip_is_used_only_where_it_is_accepted() {
    let sim = shop().start();
    let server = started(serve(&sim), "complete");
    for accepted in ["gzip", "br, GZIP;q=0.5"] {
        let response = server.get_with("/metrics", &[&format!("Accept-Encoding: {accepted}")]);
        assert_eq!(response.header("content-encoding"), Some("gzip"));
        let mut text = String::new();
        GzDecoder::new(&*response.body).read_to_string(&mut text).unwrap();
        Metrics::parse(&text).has(r#"lagprobe_group_lag{group="billing"} 110"#);
    }
    for accepted in ["identity", "gzip; q=0.0", "notgzip"] {
        let response = server.get_with("/metrics", &[&format!("Accept-Encoding: {accepted}")]);
        assert_eq!(response.header("content-encoding"), None);
        assert!(response.text().starts_with("# HELP"));
    }
}

#[test]
fn the_report_is_that_of_lag() {
    let sim = shop().start();
    let server = started(serve(&sim).args("--no-age"), "complete");
    let (response, expected) = (server.get("/api/report?ignored=1"), lag(&sim).json().json);
    assert_eq!(response.header("content-type"), Some("application/json"));
    let report = response.json();
    for key in [
        "/schema",
        "/cluster",
        "/coverage",
        "/groups/0/lag",
        "/groups/1/name",
        "/groups/0/partitions/1/member",
    ] {
        assert_eq!(report.pointer(key).unwrap(), expected.pointer(key).unwrap(), "{key}");
    }
    assert_eq!(report["groups"][0]["health"], "unknown");
}

#[test]
fn the_manual_lists_every_metric_and_the_rules_use_no_other() {
    let sim = shop().start();
    let flags =
        format!("--compat kafka-exporter,kafka-lag-exporter --webhook http://{}", sim.bootstrap());
    let server = started(
        serve(&sim)
            .args(&flags)
            .args("--read-batches --rules r")
            .file("r", "[[group]]\nmatch = 'a'"),
        "complete",
    );
    let names = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        let is_name = |word: &&str| word.starts_with("lagprobe_") || word.starts_with("kafka_");
        words.filter(is_name).filter(|&word| word != "kafka_exporter").map(Into::into).collect()
    };
    let served = names(server.get("/metrics").text());
    assert_eq!(served, names(include_str!("../../../docs/serve.md")));
    assert!(served.is_superset(&names(include_str!("../../../deploy/alerts.yml"))));
}
