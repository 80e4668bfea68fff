//! `lagprobe upgrade`.

use serde_json::json;

use crate::sim::{Group, Member};
use crate::support::{Report, at, lagprobe, shop};

fn upgrade(arguments: &str, status: i32) -> Report {
    let report = lagprobe(&format!("upgrade {arguments}")).json();
    assert_eq!(report.output.status, Some(status), "{report}");
    report
}

#[test]
fn it_needs_no_cluster_and_names_the_api_and_the_lowest_release() {
    upgrade("--to 3.9 --client kafka-clients:0.10.2", 0).warns(&[]);
    let report = upgrade("--to 4.1 --client kafka-clients:0.10.2 --client kafka-clients:3.9", 1);
    let client =
        &report.finds("client-incompatible", &["cannot consume, or produce"]).json["clients"][0];
    assert_eq!(
        (&client["broken_apis"], &client["lowest_working"]),
        (&json!(["Produce", "Fetch"]), &json!("kafka-clients:0.11.0"))
    );
    assert_eq!(report.json["clients"][1]["breaks"], false);
    upgrade("--to 4.1 --client librdkafka:2.3", 1)
        .finds("client-incompatible", &["log in with SCRAM", "2.6.1"]);
    upgrade("--to 4.1 --client sarama:1.38.1@0.10.2", 1)
        .finds("client-incompatible", &["Config.Version 0.10.2"]);
    upgrade("--to 9 --client spark:3.5", 3).finds("client-incompatible", &["newer than any"]);
    lagprobe("upgrade --to 4.1 --client storm:1.1.0").run().exits(1).shows(&["storm:1.1.0 breaks"]);
}

#[test]
fn live_groups_are_guesses_and_unknown_stays_unknown() {
    let members = |name, id| Group::classic(name).member(Member::new(id).assigned("orders", [0]));
    let sim = shop().groups([members("c", "rdkafka"), members("py", "kafka-python-1.3.5")]).start();
    let output = at(&sim, "upgrade --to 4.1 --format json").run().exits(0);
    let report: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    let guesses = report["groups"].as_array().unwrap().iter();
    let guesses = Vec::from_iter(
        guesses.map(|it| json!([it["group"], it["guess"]["library"], it["guess"]["breaks"]])),
    );
    assert_eq!(
        json!(guesses),
        json!([["billing", null, null], ["c", "librdkafka", null], ["py", "kafka-python", true]])
    );
}
