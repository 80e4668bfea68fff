//! Files that users have stored must open in every later release, and bad ones must do no harm.
//!
//! The samples are frozen. Each was saved by `doctor --age --window` from real Kafka 4.4.0; the new kinds of failure,
//! probe, position and record time that the run did not meet were then added, to hold their names too.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Invocation, lagprobe, shop};

const VERSION_1: &str = include_str!("version-1.json");
const VERSION_2: &str = include_str!("version-2.json");

fn from(command: &str, contents: impl AsRef<[u8]>) -> Invocation {
    lagprobe(&format!("{command} --from saved.json")).file("saved.json", contents)
}

fn parts(file: &str) -> (&str, Value) {
    let (header, contents) = file.split_once('\n').unwrap();
    (header, serde_json::from_str(contents).unwrap())
}

#[test]
fn version_1_gives_the_report_that_it_always_gave() {
    from("doctor", VERSION_1)
        .json()
        .is("partial", 1)
        .totals(&[
            "billing 110",
            "connect-cluster ?",
            "mixed 1 (2)",
            "mixed-idle 1",
            "mixed-modern 1 (?)",
            "modern 30",
            "queue 14 (2)",
        ])
        .group_has(
            "billing",
            json!({"age_seconds": 2471, "produce_rate": 0.0, "health": "unknown"}),
        )
        .group_has("modern", json!({"health": "rewound"}))
        .finds("topic-denied", &["payments", "User:partial"])
        .finds("group-not-found", &["biling", "billing"]);
}

#[test]
fn version_2_gives_the_report_that_it_always_gave() {
    from("lag", VERSION_2)
        .json()
        .is("complete", 0)
        .totals(&["billing 110", "blocked 100", "jobs 14", "slow 75", "storm-spout 25 (2)"])
        .finds("partition-unread", &["orders-1"])
        .finds("last-stable-unknown", &["orders-2"]);
}

#[test]
fn no_version_loses_anything_when_it_is_read_and_written_again() {
    fn holds(whole: &Value, part: &Value) -> bool {
        match (whole, part) {
            (Value::Object(whole), Value::Object(part)) => part
                .iter()
                .all(|(key, part)| whole.get(key).is_some_and(|whole| holds(whole, part))),
            (Value::Array(whole), Value::Array(part)) => {
                whole.len() == part.len()
                    && whole.iter().zip(part).all(|(whole, part)| holds(whole, part))
            }
            _ => whole == part,
        }
    }
    let directory = tempfile::tempdir().unwrap();
    let copy = directory.path().join("copy.json");
    for (sample, status) in [(VERSION_1, 3), (VERSION_2, 0)] {
        from(&format!("lag --save {}", copy.display()), sample).run().exits(status);
        assert!(holds(&parts(&fs::read_to_string(&copy).unwrap()).1, &parts(sample).1));
    }
}

#[test]
fn a_snapshot_survives_being_reformatted_or_mailed() {
    let (header, contents) = parts(VERSION_1);
    let file = format!("\u{feff}{header}\n{contents:#}\n").replace('\n', "\r\n");
    from("lag -g billing", file).json().totals(&["billing 110"]);
}

#[test]
fn a_bad_file_is_named_for_what_it_is_and_never_overwritten() {
    let cases = [
        (VERSION_1.split_at(5000).0.to_owned(), "cut short"),
        (VERSION_1.lines().next().unwrap().to_owned(), "cut short"),
        ("bootstrap.servers=kafka:9092\n".into(), "not a snapshot"),
        (r#"{"schema": 1, "groups": []}"#.into(), "not a snapshot"),
        (VERSION_1.replacen(r#""version":1"#, r#""version":3"#, 1), "version 3"),
        (VERSION_1.replacen(r#""topic":0"#, r#""topic":99"#, 1), "damaged"),
        (VERSION_1.replacen(r#"{"Err":0}"#, r#"{"Err":999}"#, 1), "damaged"),
        (VERSION_1.replacen(r#""topics":[0,1]"#, r#""topics":[1,0]"#, 1), "out of order"),
        (VERSION_1.replacen(r#""end":100"#, r#""end":-5"#, 1), "damaged"),
    ];
    let directory = tempfile::tempdir().unwrap();
    let (path, sim) = (directory.path().join("bad.json"), shop().start());
    for (contents, cause) in cases {
        fs::write(&path, &contents).unwrap();
        let path = path.display();
        lagprobe(&format!("lag --from {path}")).run().exits(2).says(&["bad.json", cause]);
        from(&format!("lag --save {path}"), VERSION_1).run().exits(2).says(&["bad.json", cause]);
        let check =
            lagprobe(&format!("check -b {} --state {path}", sim.bootstrap())).run().exits(3);
        assert!(check.stdout.contains(cause), "{check:?}");
        assert_eq!(fs::read_to_string(path.to_string()).unwrap(), contents);
    }
}

/// The runner fails any test whose program panics.
#[test]
fn extreme_numbers_in_any_field_give_a_report_or_an_error() {
    fn replace(value: &mut Value, field: &str, number: i64, is_within: bool) {
        match value {
            Value::Number(_) if is_within => *value = number.into(),
            Value::Array(items) => {
                items.iter_mut().for_each(|item| replace(item, field, number, is_within))
            }
            Value::Object(map) => {
                map.iter_mut().for_each(|(key, item)| replace(item, field, number, key == field))
            }
            _ => {}
        }
    }
    let fields = "committed lag at seen_at waiting_since commit start end from span member failure failed secs earliest";
    for field in fields.split(' ') {
        for number in [i64::MIN, i64::MAX] {
            let (header, mut contents) = parts(VERSION_1);
            replace(&mut contents, field, number, false);
            let output = from("doctor --format json", format!("{header}\n{contents}")).run();
            assert_eq!(output.status, Some(1), "{field}={number}: {output:?}");
        }
    }
}
