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

/// `scripts/test-clients` recorded what these did on real brokers.
#[test]
fn every_verdict_agrees_with_what_the_real_client_did() {
    let mut by_release = std::collections::BTreeMap::<_, Vec<_>>::new();
    for line in
        include_str!("../lab/clients/observed.txt").lines().filter(|it| !it.starts_with('#'))
    {
        let words = Vec::from_iter(line.split(' '));
        by_release.entry(words[1]).or_default().push(words);
    }
    assert_eq!(by_release.len(), 2);
    for (release, runs) in by_release {
        let clients = String::from_iter(runs.iter().map(|words| format!(" --client {}", words[0])));
        let report = lagprobe(&format!("upgrade --to {release}{clients}")).json();
        for (index, words) in runs.iter().enumerate() {
            let verdict = &report.json["clients"][index];
            for (task, worked) in words[2..].iter().map(|it| it.split_once('=').unwrap()) {
                let said = verdict.get(task).unwrap_or(&verdict["logins"][task]);
                assert_eq!(said == true, worked == "yes", "{task} in {words:?}: {verdict}");
            }
        }
    }
}
