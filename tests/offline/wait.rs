//! `lagprobe wait`. `tests/live/wait.rs` has each exit status on real Kafka.

use std::process::{Command, Stdio};

use crate::sim::{Action, Api, Group, Topic};
use crate::support::{Terminal, at, shop};

#[test]
fn the_current_end_is_passed_while_the_log_still_grows() {
    let sim = shop()
        .topic(Topic::new("busy", [100]))
        .group(Group::memberless("slow").commits("busy", [0]))
        .start();
    let mut commit = 0;
    sim.intercept(move |request, cluster| {
        if request.api == Api::OffsetFetch {
            commit += 20;
            cluster.partition_mut("busy", 0).high_watermark += 30;
            cluster.group_mut("slow").set_commit("busy", 0, commit);
        }
        Action::Answer
    });
    at(&sim, "wait slow --interval 10ms --current-end").run().exits(0).says(&["110 left"]);
    at(&sim, "wait slow --interval 10ms --deadline 300ms").run().exits(1).shows(&["not drained"]);
}

#[test]
fn a_hold_starts_again_when_the_lag_returns() {
    let sim = shop().start();
    let mut round = 0;
    sim.intercept(move |request, cluster| {
        round += i64::from(request.api == Api::OffsetFetch);
        cluster.group_mut("stopped").set_commit("payments", 0, 50 - round % 2);
        Action::Answer
    });
    at(&sim, "wait stopped --interval 10ms --hold 1ms --deadline 500ms").run().exits(1);
    at(&sim, "wait stopped --interval 10ms --hold 50ms --max-lag 1").run().exits(0);
}

#[test]
fn a_lag_of_0_that_retention_made_is_not_drained() {
    let sim = shop()
        .topic(Topic::new("gone", [900]).log_start(0, 900))
        .group(Group::memberless("late").commits("gone", [100]))
        .start();
    let wait = || at(&sim, "wait late --deadline 1ms");
    wait().run().exits(1).shows(&["800 deleted before they were read"]);
    wait().args("--max-age 1h").run().exits(1);
    wait().args("--ignore commit-before-log-start").run().exits(0);
}

#[test]
fn a_selection_of_nothing_never_passes() {
    let sim = shop().start();
    for flags in
        ["--group-regex none.*", "-g billing --topic-regex none.*", "-g billing --exclude-topic .*"]
    {
        assert_ne!(
            at(&sim, "wait --max-lag 1M --deadline 1ms").args(flags).run().status,
            Some(0),
            "{flags}"
        );
    }
}

#[test]
fn a_terminal_gets_a_bar_and_no_lines() {
    let sim = shop().start();
    let (terminal, stderr) = Terminal::open(100);
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagprobe"));
    command.env_clear().env("TERM", "xterm").args([
        "wait",
        "billing",
        "--max-lag=110",
        "--hold=1ms",
        "--timeout=1m",
        "-b",
        &sim.bootstrap(),
    ]);
    assert!(command.stdout(Stdio::null()).stderr(stderr).status().unwrap().success());
    drop(command);
    let shown = terminal.contents();
    assert!(shown.contains("deadline in 9m") || shown.contains("deadline in 10m"), "{shown:?}");
    assert!(shown.ends_with("\r\x1b[2K") && !shown.contains("waiting,"), "{shown:?}");
}
