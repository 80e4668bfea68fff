//! Ages, health and retention, with real producers and consumers.

mod segments;

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{LAGPROBE, Lab, Outcome, succeed, word};

const HOUR: f64 = 3600.0;

/// Each group of `java/Scenes.java` that runs, its health, and the code of its finding if it has one.
const SCENES: [&str; 9] = [
    "scene-catching-up catching_up",
    "scene-falling-behind falling_behind falling-behind",
    "scene-ok ok",
    "scene-rebalancing rebalancing rebalancing",
    "scene-rewound rewound rewound",
    "scene-spout ok",
    "scene-stalled stalled stalled",
    "scene-stopped stopped no-members",
    "scene-unknown unknown no-commit",
];

#[track_caller]
fn assert_within_a_hundredth(found: &Value, seconds: f64) {
    let is_close = |age: f64| (age - seconds).abs() <= seconds / 100.0;
    assert!(found.as_f64().is_some_and(is_close), "{found} is not {seconds}");
}

fn findings_about<'a>(outcome: &'a Outcome, group: &str) -> Vec<&'a Value> {
    let findings = outcome.json["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["subject"]["group"] == group).collect()
}

#[track_caller]
fn finding<'a>(outcome: &'a Outcome, group: &str, code: &str) -> &'a Value {
    let found = findings_about(outcome, group).into_iter().find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} about {group} in {outcome}"))
}

#[test]
#[ignore = "needs the lab"]
fn an_age_takes_only_describe_rights_and_no_fetch() {
    let lab = Lab::take();
    let truth = 20.0 * HOUR + lab.uptime().as_secs_f64();
    let outcome = lab.as_user("probe").lag(&["-g", "slow", "--age", "--trace"]);
    assert_within_a_hundredth(
        &outcome.assert_coverage("complete", 0).group("slow")["age_seconds"],
        truth,
    );
    assert!(
        outcome.stderr.contains(" ListOffsets ") && !outcome.stderr.contains(" Fetch "),
        "{outcome}"
    );

    // This client has every right, so nothing but the design keeps it from reading records.
    let (outcome, counts) = lab.as_admin().tapped_lag(&["-g", "slow", "--age"]);
    assert_within_a_hundredth(&outcome.group("slow")["age_seconds"], truth);
    assert_eq!(outcome.group("slow").get("age_bounds_seconds"), None);
    let sent = &counts["by_api"];
    assert!(sent["Fetch"].is_null() && sent["Api1"].is_null(), "{counts}");
    assert!((4..=20).contains(&sent["ListOffsets"].as_u64().unwrap()), "{counts}");
}

#[test]
#[ignore = "needs the lab"]
fn every_release_gives_an_age_and_so_does_a_marker_or_a_trimmed_log() {
    let lab = Lab::take();
    let old = lab.old_brokers().map(|(_, port)| (port, "billing"));
    let current = ["markers", "blocked", "lost", "jobs", "wordcount"].map(|group| (19100, group));
    for (port, group) in old.into_iter().chain(current) {
        let outcome = lab.as_admin().at(&format!("127.0.0.1:{port}")).lag(&["-g", group, "--age"]);
        let most = lab.uptime().as_secs() * 101 / 100 + 2;
        let age = outcome.group(group)["age_seconds"].as_u64();
        // The old brokers may have been started before the others.
        assert!(age.is_some_and(|age| age <= most || port != 19100), "{outcome}");
        assert_eq!(outcome.group(group).get("age_bounds_seconds"), None, "{outcome}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn doctor_sees_the_retention_risk_where_it_may_read_the_settings() {
    let lab = Lab::take();
    let outcome = lab.as_user("reader").run("doctor", &["-g", "slow"]);
    let risk = finding(outcome.assert_coverage("complete", 0), "slow", "retention-risk");
    assert!(word(&risk["summary"]).contains("at least "), "{risk}");
    assert!(risk["fixes"][0].to_string().contains("retention.ms=172800000"), "{risk}");

    let outcome = lab.as_user("probe").run("doctor", &["-g", "slow"]);
    assert!(
        outcome.json["steps"].to_string().contains("retention.ms was not checked on aged"),
        "{outcome}"
    );
}

/// One test, since the scenes share a JVM and the wait for compaction.
#[test]
#[ignore = "needs the lab"]
fn real_consumers_show_every_health_and_every_way_of_losing_records() {
    let lab = Lab::take();
    let mut scenes = lab.start("Scenes", "ready");
    let state = tempfile::tempdir().unwrap();
    let check = || {
        let mut check = Command::new(LAGPROBE);
        check.args(["check", "-b", "127.0.0.1:19100", "--timeout", "1m", "-g", "scene-skipping"]);
        let output = check.arg("--state").arg(state.path().join("state")).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };

    one_window_shows_every_health(&lab);
    let (status, said) = check();
    assert!(
        status == Some(2) && said.contains("50 offsets of scene-trimmed-0 were deleted"),
        "{said}"
    );

    scenes.proceed("ready");
    let (status, said) = check();
    assert!(status == Some(2) && said.contains("skipped between 50 and 90 offsets"), "{said}");
    assert!(said.contains("'scene-skipping lag'=0;"), "{said}");
    the_retention_fix_works_as_printed(&lab);
    compaction_leaves_bounds_around_the_true_age(&lab);
}

fn one_window_shows_every_health(lab: &Lab) {
    let groups = SCENES.map(|scene| scene.split(' ').next().unwrap()).join("|");
    let arguments = ["--group-regex", &groups, "--window", "6s", "--stall-after", "5s"];
    let deadline = Instant::now() + Duration::from_secs(90);
    let outcome = loop {
        let outcome = lab.as_user("probe").lag(&arguments);
        let scene = |group: &Value| {
            let codes = findings_about(&outcome, &word(&group["name"]))
                .into_iter()
                .map(|finding| &finding["code"]);
            [&group["name"], &group["health"]]
                .into_iter()
                .chain(codes)
                .map(word)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let seen: Vec<_> = outcome.groups().iter().map(scene).collect();
        // On a loaded machine the healthy consumers can really stall for a window.
        if seen == SCENES || Instant::now() > deadline {
            assert_eq!(seen, SCENES, "{outcome}");
            break outcome;
        }
    };
    let figure = |group, key| outcome.group(group)[key].as_f64().unwrap();
    let [lag, produced, consumed, eta] = ["lag", "produce_rate", "consume_rate", "eta_seconds"]
        .map(|key| figure("scene-catching-up", key));
    assert!(0.0 < produced && produced < consumed, "{outcome}");
    assert!((eta - lag / (consumed - produced)).abs() <= eta / 100.0 + 1.0, "{outcome}");
    let advice = finding(&outcome, "scene-falling-behind", "falling-behind").to_string();
    assert!(advice.contains("add partitions"), "{advice}");
    assert!(finding(&outcome, "scene-stalled", "stalled").to_string().contains("scene-stalled-1"));
}

fn the_retention_fix_works_as_printed(lab: &Lab) {
    let doctor = || lab.as_admin().run("doctor", &["-g", "scene-at-risk"]);
    let before = doctor();
    let command = &finding(&before, "scene-at-risk", "retention-risk")["fixes"][0]["command"];
    let (script, arguments) = command.as_array().unwrap().split_first().unwrap();
    assert_eq!(script, "kafka-configs.sh");
    succeed(lab.program("org.apache.kafka.tools.ConfigCommand").args(arguments.iter().map(word)));

    // Each broker learns of the change in its own time.
    let deadline = Instant::now() + Duration::from_secs(60);
    while doctor().json["findings"].to_string().contains("retention-risk") {
        assert!(Instant::now() < deadline, "{}", doctor());
    }
    assert_eq!(doctor().assert_coverage("complete", 0).group("scene-at-risk")["lag"], 1);
}

fn compaction_leaves_bounds_around_the_true_age(lab: &Lab) {
    let outcome =
        lab.as_user("reader").lag(&["-g", "scene-in-gap", "-g", "scene-on-survivor", "--age"]);
    let survivor = &outcome.group("scene-on-survivor")["age_seconds"];
    let true_age = survivor.as_f64().unwrap();
    assert!((2.0 * HOUR..2.2 * HOUR).contains(&true_age), "{outcome}");

    let in_gap = outcome.group("scene-in-gap");
    assert!(in_gap["age_seconds"].is_null(), "{outcome}");
    assert_eq!(&in_gap["age_bounds_seconds"][0], survivor);
    assert_within_a_hundredth(&in_gap["age_bounds_seconds"][1], true_age + 18.0 * HOUR);
    finding(&outcome, "scene-in-gap", "age-unknown");
}
