//! `check` on one look at the cluster: thresholds, states, and the lines that a monitoring system reads.

use super::{HOUR, ago, ask, checked, reading};
use crate::sim::{ClosedPort, Cluster, Group, Topic};
use crate::support::{guarded, lagprobe, shop};

const NO_HISTORY: &str = "stalls were not checked, because there is no history (use --state)";

fn five_hours_behind(commit: i64) -> Cluster {
    reading(Topic::new("events", [100]).written_at(0, 0..100, ago(5 * HOUR)), [commit])
}

#[test]
fn a_healthy_cluster_is_one_line_with_performance_data() {
    let output = ask(&shop().start(), "check --warn-lag 500 --crit-lag 1000").run().exits(0);
    let expected = format!(
        "KAFKA LAG OK - 2 groups, the largest lag is 110 in billing; {NO_HISTORY} | groups=2;;;0 max_lag=110;;;0 \
         unknown_partitions=0;;;0 max_known_lag=110;;;0 'billing lag'=110;500;1000;0 'stopped lag'=40;500;1000;0\n"
    );
    assert_eq!((output.stdout, output.stderr), (expected, String::new()));
}

#[test]
fn lag_thresholds_fire_at_or_above_a_groups_total() {
    let sim = shop().start();
    checked(ask(&sim, "check --warn-lag 111"), "OK");
    checked(ask(&sim, "check --warn-lag 110 --crit-lag 111"), "WARNING")
        .says(&["group billing has a lag of 110 (limit 110)"]);
    let both = checked(ask(&sim, "check --warn-lag 40 --crit-lag 110"), "CRITICAL");
    let reasons =
        "group billing has a lag of 110 (limit 110); group stopped has a lag of 40 (limit 40)";
    assert!(both.text.starts_with(reasons), "{}", both.text);
    checked(ask(&sim, "check --crit-lag 110 --exclude-group bill.*"), "OK");
}

#[test]
fn a_warning_threshold_above_the_critical_one_is_bad_usage() {
    let sim = shop().start();
    checked(ask(&sim, "check --warn-lag 501 --crit-lag 500"), "UNKNOWN")
        .says(&["--warn-lag", "above --crit-lag"]);
    checked(ask(&sim, "check --warn-age 61m --crit-age 1h"), "UNKNOWN")
        .says(&["--warn-age", "above --crit-age"]);
    checked(ask(&sim, "check --warn-lag 500 --crit-lag 500"), "OK");
}

#[test]
fn age_thresholds_fire_on_the_largest_age_and_spare_an_allowed_lag() {
    let sim = five_hours_behind(99).start();
    let fine = checked(ask(&sim, "check --warn-age 6h --crit-age 7h"), "OK");
    assert!(
        fine.data.contains(" 'app age'=180") && fine.data.ends_with("s;21600;25200;0"),
        "{}",
        fine.data
    );
    checked(ask(&sim, "check --warn-age 5h --crit-age 6h"), "WARNING")
        .says(&["group app is 5h", "(limit 5h)"]);
    checked(ask(&sim, "check --crit-age 5h"), "CRITICAL");
    checked(ask(&sim, "check --crit-age 5h --allowed-lag 1"), "OK");
    checked(ask(&five_hours_behind(100).start(), "check --crit-age 1ms"), "OK");
}

#[test]
fn an_age_that_a_threshold_needs_and_does_not_get_is_unknown() {
    let topic = Topic::new("events", [100, 100]).written_at(0, 0..100, ago(5 * HOUR));
    let sim = reading(topic, [25, 25]).start();
    let unknown = checked(ask(&sim, "check --crit-age 6h"), "UNKNOWN");
    let unknown = unknown.says(&["age of group app is 5h", "or more (limit 6h)", "events-1"]);
    assert!(unknown.data.contains("'app age'=U;"), "{}", unknown.data);
    assert!(unknown.details.contains("events-1 in app"), "{}", unknown.details);
    checked(ask(&sim, "check --crit-age 4h"), "CRITICAL").says(&[">=5h"]);
    checked(ask(&sim, "check --crit-age 6h --ignore age-unknown"), "OK");
    checked(ask(&sim, "check"), "OK");
}

#[test]
fn a_commit_out_of_range_pages_only_for_a_group_that_was_selected() {
    for (commit, code, fact) in [
        (10, "commit-before-log-start", "50 offsets"),
        (900, "commit-beyond-log-end", "800 offsets"),
    ] {
        let sim = reading(Topic::new("events", [100]).log_start(0, 60), [commit]).start();
        for selection in ["-g app", "--group-regex a.*"] {
            let paged = checked(ask(&sim, "check").args(selection), "CRITICAL").says(&[fact]);
            assert!(
                paged.details.contains(&format!("error[{code}]"))
                    && paged.details.contains("--reset-offsets")
            );
        }
        assert_eq!(checked(ask(&sim, "check"), "OK").details, "");
        checked(ask(&sim, "check -g app --ignore").arg(code), "OK");
    }
}

#[test]
fn partial_coverage_is_unknown_unless_what_was_read_is_critical() {
    let sim = shop().start();
    sim.change(|cluster| cluster.partition_mut("orders", 1).elect(None));
    let unknown = checked(ask(&sim, "check --warn-lag 1 --crit-lag 61"), "UNKNOWN");
    assert!(unknown.text.starts_with("part of the lag could not be read: "), "{}", unknown.text);
    assert!(unknown.details.contains("error[partition-offline]"));
    assert_eq!(
        unknown.data,
        "groups=U;;;0 max_lag=U;;;0 unknown_partitions=1;;;0 max_known_lag=60;;;0 'billing lag'=U;1;61;0 'stopped lag'=40;1;61;0"
    );
    checked(ask(&sim, "check --crit-lag 60"), "CRITICAL")
        .says(&["lag of >=60", "could not be read"]);
    checked(ask(&sim, "check -g stopped"), "OK");
}

#[test]
fn unverified_is_unknown_and_each_way_that_the_line_offers_settles_it() {
    let sim = guarded(&["billing", "stopped"], &["orders", "payments"]).start();
    let ways = [
        "unverified",
        "-g",
        "-t",
        "--ignore groups-may-be-hidden",
        "--ignore topics-may-be-hidden",
    ];
    checked(ask(&sim, "check"), "UNKNOWN").says(&ways);
    checked(ask(&sim, "check --ignore groups-may-be-hidden --ignore topics-may-be-hidden"), "OK");
    checked(ask(&sim, "check -g stopped -t payments"), "OK");
    checked(ask(&guarded(&["*"], &["*"]).start(), "check"), "OK");
}

#[test]
fn a_doubt_that_rights_on_groups_would_not_settle_is_not_blamed_on_them() {
    let sim = guarded(&["*"], &["orders", "payments"]).start();
    sim.stop_and_fence(3);
    let unsure = checked(ask(&sim, "check -t orders -t payments"), "UNKNOWN");
    let line = unsure.says(&["a broker is down", "-g", "--ignore groups-may-be-hidden"]).text;
    assert!(!line.contains("Describe"), "{line}");
}

#[test]
fn whatever_keeps_it_from_looking_is_unknown_with_the_cause() {
    let (sim, closed) = (shop().start(), ClosedPort::reserve());
    let refused = checked(lagprobe(&format!("check -b {}", closed.address())), "UNKNOWN");
    assert_eq!(
        refused.says(&["no lag could be read", "nothing accepts connections"]).data,
        "groups=U;;;0 max_lag=U;;;0 unknown_partitions=U;;;0 max_known_lag=U;;;0"
    );
    checked(ask(&sim, "check -g biling"), "UNKNOWN").says(&["biling does not exist"]);
    checked(lagprobe("check"), "UNKNOWN").says(&["no broker address", "-b HOST:PORT"]);
    checked(ask(&sim, "check -F absent.properties"), "UNKNOWN").says(&["absent.properties"]);
    checked(ask(&sim, "check --warn-age 15"), "UNKNOWN").says(&["--warn-age", "such as 10s"]);
    checked(ask(&sim, "check --critical 5"), "UNKNOWN").says(&["--critical"]);
    lagprobe("check --help").run().exits(0);
}

#[test]
fn no_group_or_no_commit_does_not_read_as_no_lag() {
    let sim = shop().group(Group::memberless("new")).start();
    let new = checked(ask(&sim, "check -g new -t orders"), "OK").says(&["a lag of at most 600"]);
    assert!(
        new.data.ends_with(
            "max_lag=U;;;0 unknown_partitions=3;;;0 max_known_lag=U;;;0 'new lag'=U;;;0"
        ),
        "{}",
        new.data
    );
}

#[test]
fn a_name_cannot_forge_a_line_or_share_a_label() {
    let names = ["a b", "a_b", "x'=1 |y=2\nKAFKA LAG OK"];
    let groups = names.map(|name| Group::memberless(name).commits("events", [0]));
    let sim = Cluster::new(1).topic(Topic::new("events", [9])).groups(groups).start();
    let paged = checked(ask(&sim, "check --crit-lag 1"), "CRITICAL").says(&["y=2\\nKAFKA"]);
    let labels: Vec<_> = paged.data.split('\'').skip(1).step_by(2).collect();
    assert_eq!(labels, ["a%20b lag", "a_b lag", "x%27%3D1%20%7Cy%3D2%0AKAFKA%20LAG%20OK lag"]);
}

#[test]
fn the_line_stays_short_however_many_groups_are_over() {
    let groups =
        (0..21).map(|number| Group::memberless(&format!("g{number:02}")).commits("events", [0]));
    let sim = Cluster::new(1).topic(Topic::new("events", [9])).groups(groups).start();
    let paged =
        checked(ask(&sim, "check --crit-lag 9"), "CRITICAL").says(&["g02", "; and 18 more"]);
    assert_eq!(
        paged.data,
        "groups=21;;;0 max_lag=9;;;0 unknown_partitions=0;;;0 max_known_lag=9;;;0"
    );
    assert_eq!(paged.details.lines().last(), Some("CRITICAL: group g20 has a lag of 9 (limit 9)"));
}
