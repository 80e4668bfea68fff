//! `--offsets`: jobs that keep their offsets outside Kafka.

use std::fs;

use serde_json::{Value, json};

use crate::sim::{Api, Cluster, Operation, Sim, Topic};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::{Invocation, Saved, at, lag, lagprobe, shop};

const CHECKPOINTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/checkpoints");
const PLAIN: &str = r#"{"orders": {"0": 90, "1": 200, "2": "295"}}"#;

fn with_file(sim: &Sim, command: &str, text: impl AsRef<[u8]>) -> Invocation {
    at(sim, command).args("--offsets job=offsets").file("offsets", text)
}

fn mirror(topic: &str, partition: i32, offset: Value) -> Value {
    json!({"partition": {"cluster": "east", "topic": topic, "partition": partition}, "offset": offset})
}

#[test]
fn a_real_checkpoint_gives_the_position_that_spark_resumed_from() {
    let topics = [
        Topic::new("clicks", [1000; 3]),
        Topic::new("views", [1000; 2]),
        Topic::new("stuck", [1000; 2]),
    ];
    let sim = topics.into_iter().fold(Cluster::new(1), Cluster::topic).start();
    let releases = ["spark-3.5.3", "spark-4.3.0"]
        .map(|it| fs::read_dir(format!("{CHECKPOINTS}/{it}")).unwrap());
    let folders = Vec::from_iter(
        releases.into_iter().flatten().map(|it| it.unwrap().path()).filter(|it| it.is_dir()),
    );
    assert_eq!(folders.len(), 9);
    for folder in folders {
        let report = lag(&sim).arg(&format!("--offsets=job={}", folder.display())).json();
        let mut said = json!({});
        for row in report.is("complete", 0).group("job")["partitions"].as_array().unwrap() {
            said[row["topic"].as_str().unwrap()][row["partition"].to_string()] =
                row["committed"].clone();
        }
        let truth: Value =
            serde_json::from_slice(&fs::read(folder.with_extension("json")).unwrap()).unwrap();
        assert_eq!(said, truth, "{folder:?}");
    }
}

#[test]
fn it_needs_no_right_on_any_group_and_asks_about_none() {
    let sim = shop().allow_anonymous(Operation::Describe, &[], &["orders"]).start();
    let utf16 =
        Vec::from_iter(format!("\u{feff}{PLAIN}\r\n").encode_utf16().flat_map(u16::to_le_bytes));
    for text in [PLAIN.into(), format!("\u{feff}{PLAIN}\n").into_bytes(), utf16] {
        let report = with_file(&sim, "lag", text).json();
        report
            .is("complete", 0)
            .warns(&[])
            .group_has("job", json!({"type": "external", "lag": 15, "lag_exact": true}));
        assert_eq!(report.json["groups"].as_array().unwrap().len(), 1);
    }
    with_file(&sim, "doctor", PLAIN).run().exits(0);
    with_file(&sim, "check -c 15", PLAIN).run().exits(2);
    let asks_of_groups = [Api::ListGroups, Api::FindCoordinator, Api::OffsetFetch];
    assert!(sim.log().requests.iter().all(|it| !asks_of_groups.contains(&it.api)));
}

#[test]
fn it_stands_beside_kafkas_groups_and_is_saved() {
    let sim = shop().start();
    let count =
        |run: Invocation| run.json().is("complete", 0).json["groups"].as_array().unwrap().len();
    assert_eq!(count(with_file(&sim, "lag -g billing", PLAIN)), 2);
    assert_eq!(count(with_file(&sim, "lag --all-groups", PLAIN)), 3);
    let config = format!(
        "[cluster.a]\nbootstrap-server = '{}'\noffsets = {{ job = 'job.json' }}",
        sim.bootstrap()
    );
    let configured = |flags| {
        lagprobe("lag --cluster a --config etc/c")
            .args(flags)
            .file("etc/c", &config)
            .file("etc/job.json", PLAIN)
    };
    assert_eq!(["", "-g job", "-g billing"].map(|flags| count(configured(flags))), [3, 1, 1]);
    let (saved, _) = Saved::by(with_file(&sim, "lag", PLAIN));
    saved
        .replay("lag")
        .json()
        .is("complete", 0)
        .group_has("job", json!({"type": "external", "lag": 15}));
}

#[test]
fn mirror_makers_position_is_one_past_the_last_record_that_it_copied() {
    let offsets = json!({"offsets": [mirror("payments", 0, json!({"offset": 39})), mirror("payments", 1, Value::Null)]});
    let connect = Endpoint::start(None, move |request| {
        reply(if request.contains("/copy/") { 200 } else { 404 }, &offsets)
    });
    let sim = shop().start();
    let run = |name| {
        lag(&sim).arg(&format!("--offsets=mm={}/connectors/{name}/offsets", connect.url)).json()
    };
    run("copy")
        .group_has("mm", json!({"lag": 10, "lag_exact": false}))
        .finds("partition-unread", &["payments-1"])
        .omits("partition-unread", "kafka-consumer-groups");
    run("other").is("none", 1).finds("offsets-unreadable", &["404"]);
}

#[test]
fn an_offset_out_of_range_is_diagnosed_without_kafkas_tools() {
    let sim = shop().topic(Topic::new("trimmed", [1000, 10]).log_start(0, 600)).start();
    let report = with_file(&sim, "doctor", r#"{"trimmed": {"0": 100, "1": 50}}"#).json();
    report
        .row_has("job", 0, json!({"lag": 400, "lost": 500}))
        .finds("commit-before-log-start", &["failOnDataLoss"]);
    report
        .omits("commit-before-log-start", "auto.offset.reset")
        .omits("commit-beyond-log-end", "kafka-consumer-groups");
}

#[test]
fn a_bad_file_gives_a_finding_and_no_number() {
    let sim = shop().start();
    let refuses = |run: Invocation, why| {
        let report = run.json();
        report
            .is("none", 1)
            .finds("offsets-unreadable", &[why])
            .group_has("job", json!({"lag": null}));
        report.output.hides("hunter2");
    };
    let checkpoints = json!({"offsets": [{"partition": {"group": "g", "cluster": "a", "topic": "orders", "partition": 0}, "offset": {"offset": 0}}]});
    for (text, why) in [
        ("", "half written"),
        (PLAIN.trim_end_matches('}'), "half written"),
        ("{}", "no offsets"),
        (r#"{"orders": {"0": 1, "0": 100}}"#, "twice"),
        ("password=hunter2", "not one JSON document"),
        (r#"{"password": "hunter2"}"#, "no known form"),
        (r#"{"orders": {"0": -1}}"#, "whole number"),
        (r#"{"error_code": 404, "message": "hunter2"}"#, "error 404"),
        (&checkpoints.to_string(), "MirrorSourceConnector"),
        (&" ".repeat(5 << 20), "limit of 4 MiB"),
    ] {
        refuses(with_file(&sim, "lag", text), why);
    }
    let spark = |files: &[(&str, &str)]| {
        files.iter().fold(lag(&sim).args("--offsets job=c"), |run, (name, text)| {
            run.file(&format!("c/{name}"), text)
        })
    };
    let batch = "v1\n{}\n{\"orders\":{\"0\":1}}";
    refuses(
        spark(&[("commits/3", "v1\n{}"), ("offsets/3", batch.trim_end_matches('}'))]),
        "half written",
    );
    refuses(
        spark(&[("commits/3", "v1\n{}"), ("offsets/3", batch), ("sources/1/0", "")]),
        "half written",
    );
    refuses(
        spark(&[("commits/3", "v1\n{}"), ("offsets/3", &batch.replace("v1", "v3"))]),
        "version",
    );
    refuses(spark(&[("commits/3", "v1\n{}"), ("offsets/3", "v1\n{}\n17")]), "no Kafka source");
    refuses(spark(&[("commits/3", ""), ("offsets/3", batch)]), "half written");
    refuses(spark(&[("offsets/3", batch)]), "no commit");
    refuses(spark(&[("notes", "")]), "not the checkpoint");
    refuses(spark(&[]), "cannot be read");
}

#[test]
fn what_cannot_be_read_again_or_at_all_is_refused_at_once() {
    let sim = shop().start();
    at(&sim, "wait --offsets job=/dev/null").run().exits(2).says(&["only once"]);
    lag(&sim).args("--offsets job=s3a://bucket/c").run().exits(2).says(&["Mount"]);
    lag(&sim).args("--offsets checkpoint").run().exits(2).says(&["NAME=PATH"]);
    let unread = shop().topic(Topic::new("clicks", [5])).start();
    lag(&unread).args("-t clicks").run().says(&["--offsets"]);
}
