//! The table, JSON and CSV.

use serde_json::json;

use crate::sim::{Cluster, Group, Member, Topic};
use crate::support::{lag, shop};

/// The shop, and a group with a row of each status that a healthy cluster can give.
fn with_trouble() -> Cluster {
    let troubled = Group::classic("troubled")
        .member(Member::new("m").assigned("trimmed", [2]))
        .commits("trimmed", [100, 70]);
    shop().topic(Topic::new("trimmed", [1000, 50, 30]).log_start(0, 600)).group(troubled)
}

#[test]
fn the_json_document_has_the_promised_fields() {
    let sim = shop().start();
    let started = jiff::Timestamp::now().as_second();
    let report = lag(&sim).args("-g stopped").json();
    let document = &report.json;

    assert_eq!(document["schema"], 1);
    let taken_at: jiff::Timestamp = document["taken_at"].as_str().unwrap().parse().unwrap();
    assert!((started..=jiff::Timestamp::now().as_second()).contains(&taken_at.as_second()));
    assert_eq!(document["cluster"]["id"], "simulated-cluster");
    let broker = |id| json!({"id": id, "host": "127.0.0.1", "port": sim.address(id).port()});
    assert_eq!(document["cluster"]["brokers"], json!([broker(1), broker(2), broker(3)]));
    assert!(document["findings"].is_array());
    let group = json!({
        "name": "stopped", "type": "classic", "state": "Empty", "members": 0,
        "coverage": "complete", "lag": 40, "unknown_partitions": 0,
    });
    let row = json!({
        "topic": "payments", "partition": 0, "status": "ok",
        "committed": 10, "log_start": 0, "log_end": 50, "lag": 40, "member": null,
    });
    report.group_has("stopped", group).row_has("stopped", 0, row);
}

#[test]
fn findings_go_into_the_json_document_and_otherwise_to_standard_error() {
    let sim = with_trouble().start();
    let codes = ["commit-before-log-start", "commit-beyond-log-end", "no-commit"];
    assert_eq!(lag(&sim).json().warns(&codes).output.stderr, "");
    for format in ["table", "csv"] {
        let output = lag(&sim).arg("--format").arg(format).run().exits(0).says(&codes);
        assert!(!output.stdout.contains(codes[0]), "{}", output.stdout);
    }
}

#[test]
fn csv_has_a_row_per_partition_and_leaves_the_unknown_empty() {
    let csv = lag(&with_trouble().start()).args("--format csv").run().exits(0).stdout;
    let promised = |line: &str| line.split(',').take(8).collect::<Vec<_>>().join(",");
    assert_eq!(
        csv.lines().map(promised).collect::<Vec<_>>(),
        [
            "group,topic,partition,status,committed,log_start,log_end,lag",
            "billing,orders,0,ok,40,0,100,60",
            "billing,orders,1,ok,150,0,200,50",
            "billing,orders,2,ok,300,0,300,0",
            "stopped,payments,0,ok,10,0,50,40",
            "stopped,payments,1,ok,50,0,50,0",
            "troubled,trimmed,0,before_log_start,100,600,1000,400",
            "troubled,trimmed,1,beyond_log_end,70,0,50,",
            "troubled,trimmed,2,no_commit,,0,30,",
        ]
    );
}

#[test]
fn the_table_has_a_row_per_group_and_a_healthy_run_says_nothing_else() {
    let output = lag(&shop().start()).run().exits(0);
    let output = output.shows(&["GROUP LAG", "billing Stable 110", "stopped Empty 40"]);
    assert!(!output.stdout.contains("till-1"), "{}", output.stdout);
    assert_eq!(output.stderr, "");
}

#[test]
fn the_table_of_a_named_group_has_a_row_per_partition_and_a_total() {
    lag(&shop().start()).args("-g billing").run().exits(0).shows(&[
        "orders 0 40 100 60 till-1",
        "orders 1 150 200 50 till-2",
        "orders 2 300 300 0 till-1",
        "110",
    ]);
}

#[test]
fn the_table_marks_a_partial_sum_and_never_writes_zero_for_unknown() {
    let fresh = Group::classic("fresh").member(Member::new("m").assigned("payments", 0..2));
    let output = lag(&with_trouble().group(fresh).start()).run().shows(&["troubled >=400"]);
    let row = output.stdout.lines().find(|line| line.starts_with("fresh")).unwrap();
    assert!(row.split_whitespace().all(|word| !["0", ">=0", "-1"].contains(&word)), "{row}");
}

#[test]
fn by_chooses_what_a_row_stands_for() {
    let both =
        Group::memberless("both").commits("orders", [99, 198, 300]).commits("payments", [43, 50]);
    let sim = shop().group(both).start();
    for (arguments, rows) in [
        ("-g billing --by group", &["billing Stable 110"][..]),
        ("--by topic", &["orders 110", "orders 3", "payments 7", "payments 40"]),
        ("--by partition", &["orders 1 150 200 50", "orders 1 198 200 2", "payments 0 10 50 40"]),
        ("--by member", &["till-1 60", "till-2 50", "10", "40"]),
    ] {
        lag(&sim).args(arguments).run().exits(0).shows(rows);
    }
}

#[test]
fn groups_are_sorted_by_name_or_by_lag() {
    let sim = with_trouble().start();
    for (arguments, rows) in [
        ("", ["billing", "stopped", "troubled"]),
        ("--sort name", ["billing", "stopped", "troubled"]),
        ("--sort lag", ["troubled", "billing", "stopped"]),
    ] {
        lag(&sim).args(arguments).run().shows(&rows);
    }
}

#[test]
fn partitions_are_sorted_by_topic_and_number_or_by_lag() {
    let member = Member::new("m").assigned("wide", [10, 9]).assigned("payments", [1]);
    let group = Group::classic("g").member(member).commit("wide", 10, 0).commit("wide", 2, 5);
    let sim = shop().topic(Topic::new("wide", [77; 11])).group(group).start();
    let rows = ["payments-1 no_commit ?", "wide-2 ok 72", "wide-9 no_commit ?", "wide-10 ok 77"];
    lag(&sim).args("--ignore partition-unread").json().rows("g", &rows);
    lag(&sim).args("-g g --sort lag").run().shows(&["wide 10", "wide 2"]);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sim = shop().start();
    for format in ["table", "json", "csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(lag(&sim).arg("--format").arg(format).run_into(writer).exits(0).stderr, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_not_success() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    lag(&shop().start()).run_into(full).exits(1).says(&["space"]);
}
