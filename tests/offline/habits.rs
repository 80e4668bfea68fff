//! What people type by habit.

use serde_json::json;

use crate::sim::{Group, Topic};
use crate::support::{Report, at, guarded, lag, lagprobe, lagprobe_as, shop};

#[test]
fn flags_come_before_the_command_too_and_a_bare_word_is_a_group() {
    let sim = shop().start();
    for arguments in [
        "-b ADDRESS lag billing --json",
        "--json --bootstrap-server=ADDRESS --trace lag billing",
        "lag --json -b ADDRESS billing",
    ] {
        let report = Report::parse(lagprobe(&arguments.replace("ADDRESS", &sim.bootstrap())).run());
        assert_eq!(report.is("complete", 0).json["groups"].as_array().unwrap().len(), 1);
    }
    lag(&sim).args("--all-groups").json().is_the_whole_shop();
    lag(&sim).args("--exclude-group billing stopped").run().exits(2);
    let link = format!("--bootstrap-server {} --list", sim.bootstrap());
    let folder = tempfile::tempdir().unwrap();
    for name in ["kafka-consumer-groups", "kafka-consumer-groups.sh"] {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_lagprobe"), &path).unwrap();
        lagprobe_as(path.to_str().unwrap(), &link).run().exits(0).shows(&["billing", "stopped"]);
    }
}

#[test]
fn a_tip_is_related_or_there_is_none() {
    for (arguments, tip) in [
        ("list", "`lagprobe lag` lists"),
        ("groups", "`lagprobe lag` lists"),
        ("describe", "`lagprobe lag GROUP`"),
        ("docter", "`lagprobe doctor`"),
        ("--describe", "consumer-groups"),
        ("lag --brokers x", "--bootstrap-server?"),
        ("lag --groups x", "mean --group?"),
        ("lag -t a billing", "write -g"),
        ("lag --fromat x", "--format?"),
        ("lag --deadline 5m", "a flag of wait"),
    ] {
        lagprobe(arguments).run().exits(2).says(&[tip]);
    }
    for arguments in ["lag --state-only", "lag --members-of", "zzz"] {
        lagprobe(arguments).run().exits(2).hides("tip:");
    }
    let sim = shop().start();
    lag(&sim).args("-g billing,stopped").json().finds("group-not-found", &["-g a -g b"]);
    lag(&sim).args("-g bill*").json().finds("group-not-found", &["--group-regex=bill.*"]);
}

#[test]
fn topics_are_selected_by_pattern() {
    let both =
        || Group::memberless("both").commits("orders", [99, 200, 300]).commits("payments", [0, 0]);
    let sim = shop().group(both()).start();
    for flags in ["--topic-regex ord.*", "--exclude-topic pay.*"] {
        let report = lag(&sim).args(flags).json();
        report.is("complete", 0).group_has("both", json!({"lag": 1, "lag_exact": true}));
        assert_eq!(report.json["groups"].as_array().unwrap().len(), 2);
    }
    at(&sim, "check --topic-regex ordrs").run().exits(3).shows(&["selects no topic"]);
    // A hidden topic may match, so its group cannot be left out.
    let sim = guarded(&["*"], &["orders"]).start();
    lag(&sim)
        .args("--topic-regex .*s")
        .json()
        .is("unverified", 0)
        .group_has("stopped", json!({"lag": null}));
}

#[test]
fn sorting_by_age_finds_the_ages() {
    let now = jiff::Timestamp::now().as_millisecond();
    let topic = Topic::new("aged", [100]).written_at(0, 0..10, now - 9_000_000).written_at(
        0,
        10..100,
        now - 1000,
    );
    let groups =
        [Group::memberless("a").commits("aged", [10]), Group::memberless("b").commits("aged", [0])];
    let sim = shop().topic(topic).groups(groups).start();
    assert_eq!(lag(&sim).args("-t aged --sort age").json().json["groups"][0]["name"], "b");
}

#[test]
fn check_takes_short_thresholds_and_gives_json() {
    let sim = shop().start();
    let rules = "[[group]]\nmatch = 'billing'\nlabels = { team = 'payments' }";
    let output = at(&sim, "check -w 0.1k -c 10k --rules r --json").file("r", rules).run().exits(1);
    let report = Report::parse(output);
    assert_eq!(
        (&report.json["state"], &report.json["reasons"][0]["state"]),
        (&json!("WARNING"), &json!("WARNING"))
    );
    report.group_has(
        "billing",
        json!({"check_state": "WARNING", "lag": 110, "labels": {"team": "payments"}}),
    );
    report.group_has("stopped", json!({"check_state": "OK", "labels": {}}));
    let refused = at(&sim, "check -w 5m --json").run().exits(3);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&refused.stdout).unwrap()["state"],
        "UNKNOWN"
    );
}
