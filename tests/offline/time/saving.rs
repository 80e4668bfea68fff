//! `--save` and `--from`.

use serde_json::json;

use super::timeline::Timeline;
use super::{HOUR, ago, app_at, ask};
use crate::sim::{Authority, ClosedPort, Cluster, Group, Listener, Subject, Tls, Topic};
use crate::support::{
    Invocation, Output, PASSWORD, Saved, USER, guarded, lagprobe, shop, with_login,
};

const FORMS: [&str; 6] = [
    "lag",
    "lag --by member",
    "lag --format csv",
    "lag --format json",
    "doctor --api-versions",
    "doctor --format json",
];

/// Asserts that each form of report is the same from a snapshot, to the byte, as from the run that saved it.
#[track_caller]
fn assert_replayed(run: impl Fn(&str) -> Invocation) {
    let whole = |output: Output| (output.status, output.stdout, output.stderr);
    for form in FORMS {
        let (saved, live) = Saved::by(run(form));
        assert_eq!(whole(saved.replay(form).run()), whole(live), "{form}");
    }
}

/// Lag of every status, with ages.
fn troubled() -> Cluster {
    let events = Topic::new("events", [100; 4]).log_start(1, 60).last_stable(0, 70);
    let events = events.config("retention.ms", "86400000").written_at(0, 0..100, ago(20 * HOUR));
    let mut cluster = shop()
        .topic(events)
        .group(Group::memberless("odd \"one\",\n").commits("events", [5, 10, 900, 1]));
    cluster.partition_mut("events", 3).elect(None);
    cluster
}

#[test]
fn lag_ages_health_and_findings_are_replayed_in_every_form() {
    let sim = troubled().start();
    assert_replayed(|form| ask(&sim, form).args("--age --window 20ms"));
}

#[test]
fn denials_are_replayed_in_every_form() {
    let sim = guarded(&["billing"], &["payments"]).start();
    assert_replayed(|form| ask(&sim, form).args("-g billing -g stopped"));
}

#[test]
fn a_failure_to_connect_or_to_read_the_settings_is_replayed_in_every_form() {
    let sim = with_login(Listener::plaintext()).start();
    assert_replayed(|form| ask(&sim, form).login("SCRAM-SHA-256", USER, "wrong"));
    assert_replayed(|form| ask(&sim, form).property("security.protocol", "SSH"));
}

#[test]
fn a_snapshot_of_a_failure_answers_any_question_with_that_failure() {
    let closed = ClosedPort::reserve();
    let (saved, _) = Saved::by(lagprobe(&format!("lag -b {}", closed.address())));
    saved.replay("lag -g billing --age").json().is("none", 1).warns(&["connection-refused"]);
}

#[test]
fn a_replay_makes_no_connection_whatever_the_environment_says() {
    let sim = shop().start();
    let (saved, _) = Saved::by(ask(&sim, "doctor"));
    let connections = sim.log().connections.len();
    let replay =
        saved.replay("lag --ignore slow-broker").env("LAGPROBE_BOOTSTRAP_SERVER", &sim.bootstrap());
    replay.json().is_the_whole_shop();
    saved.replay("lag").args("-b").arg(&sim.bootstrap()).run().exits(2).says(&["--from"]);
    saved.replay("lag --window 1s").run().exits(2).says(&["--from", "--window"]);
    assert_eq!(sim.log().connections.len(), connections);
}

#[test]
fn no_secret_is_stored_whether_or_not_it_worked() {
    let ca = Authority::new("ca");
    let identity = ca.issue(Subject::new(USER));
    let tls = Tls::issued_by(&ca).requiring_clients_of(&ca);
    let sim = with_login(Listener::tls(tls)).start();
    let wrong = format!("{PASSWORD}-2");
    for (mechanism, password, status) in
        [("PLAIN", PASSWORD, 0), ("SCRAM-SHA-512", &wrong, 1), ("PLAIN", "hunter2\" x", 1)]
    {
        let run = ask(&sim, "doctor")
            .login_over_tls(&ca, mechanism, password)
            .property("ssl.keystore.type", "PEM")
            .property("ssl.keystore.key", &identity.key_pem())
            .property("ssl.keystore.certificate.chain", &identity.chain_pem())
            .property("ssl.key.pasword", PASSWORD)
            .property("basic.auth.user.info", PASSWORD);
        let (saved, output) = Saved::by(run);
        output.exits(status);
        let (text, key) = (saved.text(), identity.key_pem());
        assert!(text.contains("taken_at"));
        for secret in ["hunter2", key.lines().nth(2).unwrap()] {
            assert!(!text.contains(secret), "{secret} is in {text}");
        }
    }
}

#[test]
fn a_snapshot_can_be_narrowed_but_not_asked_for_what_it_lacks() {
    let (saved, _) = Saved::by(ask(&shop().start(), "lag"));
    saved.replay("lag -g stopped").json().is("complete", 0).totals(&["stopped 40"]);
    saved.replay("lag --exclude-group stop.*").json().totals(&["billing 110"]);
    saved.replay("lag -g audit").run().exits(2).says(&["does not contain group audit"]);
    saved.replay("lag --age").run().exits(2).says(&["contains no ages", "--age"]);
    lagprobe("lag --from absent.json").run().exits(2).says(&["absent.json", "no such file"]);
}

#[test]
fn a_saved_window_can_be_judged_again_by_other_limits() {
    let (saved, _) = Saved::by(ask(&app_at(1, 10, 15).start(), "lag --window 20ms"));
    for (flags, health) in [
        ("", "unknown"),
        ("--stall-after 1ms", "stalled"),
        ("--stall-after 1ms --allowed-lag 5", "ok"),
    ] {
        saved.replay("lag").args(flags).json().group_has("app", json!({ "health": health }));
    }
}

#[test]
fn snapshots_that_make_no_history_together_are_refused() {
    let twice = Timeline::of(shop(), &[5, 5], |_, _| {});
    twice.replay("lag").run().exits(2).says(&["0.json", "1.json", "same time"]);
    let strangers =
        Timeline::of(shop(), &[1, 2], |cluster, second| cluster.id = format!("site-{second}"));
    strangers.replay("lag").run().exits(2).says(&["site-1", "site-2"]);
}

#[test]
fn a_place_that_cannot_be_written_is_found_before_the_window_begins() {
    let sim = shop().start();
    ask(&sim, "lag --window 1h --save absent/lag.json")
        .run()
        .exits(2)
        .says(&["absent/lag.json", "cannot be written"]);
    assert_eq!(sim.log().connections, [0; 0]);
}
