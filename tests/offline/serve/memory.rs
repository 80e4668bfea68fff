//! What survives a restart, and where it is kept.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::Value;

use super::webhook::{await_states, posting, receiver};
use super::{serve, started};
use crate::support::server::eventually;
use crate::support::shop;

const STATE: &str = r#"lagprobe_group_check_state{group="billing"}"#;

fn state_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "gz")).collect()
}

/// Waits until a state file in the folder holds this text, and gives all of it.
fn await_saved(folder: &Path, part: &str) -> String {
    eventually(|| {
        let mut text = String::new();
        for path in state_files(folder) {
            GzDecoder::new(fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
        }
        if text.contains(part) { Ok(text) } else { Err(text) }
    })
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_stall_its_chart_and_its_post_survive_a_kill_and_the_recovery_is_posted() {
    let (sim, receiver, home) = (shop().start(), receiver(), tempfile::tempdir().unwrap());
    let start = || {
        let run = posting(&sim, &receiver.url).env("HOME", home.path().to_str().unwrap());
        run.args("--alert-after 0s --stall-after 1s").start()
    };
    let first = start();
    await_states(&receiver, Some("billing"), &["CRITICAL"]);
    let text = await_saved(&home.path().join(".local/state/lagprobe"), r#""billing":"CRITICAL""#);
    assert!(!text.contains("hunter2"), "{text}");
    drop(first);

    let second = start();
    let is_never_ok = || assert_ne!(second.metrics().get(STATE), Some(0.0));
    (0..20).for_each(|_| is_never_ok());
    second.await_metric(STATE, 2.0).has("lagprobe_state_saved 1");
    let saved: Value = serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
    let first_time = saved["past"]["trail"]["times"][0].to_string();
    assert!(second.get("/api/page/group?name=billing").text().contains(&first_time));
    second.await_rounds(3);
    drop(second);

    sim.change(|cluster| {
        (0..).zip([100, 200]).for_each(|(number, end)| {
            cluster.group_mut("billing").set_commit("orders", number, end)
        })
    });
    let third = start();
    await_states(&receiver, Some("billing"), &["CRITICAL", "OK"]);
    third.await_log("group billing has recovered");
}

#[test]
fn remembered_groups_are_unknown_while_kafka_is_down() {
    let (sim, folder) = (shop().start(), tempfile::tempdir().unwrap());
    let run = || serve(&sim).env("STATE_DIRECTORY", folder.path().to_str().unwrap());
    let mut first = started(run(), "complete");
    first.signal("TERM");
    assert_eq!(first.await_exit(), Some(0));
    (1..=3).for_each(|broker| sim.stop(broker));
    run().start().await_rounds(1).has(&format!("{STATE} 3")).lacks(&["_lag{"]);
    run().args("--no-state").start().await_rounds(1).lacks(&["billing", "state_saved"]);
}

#[test]
fn two_servers_keep_apart() {
    let (ours, theirs, folder) = (shop().start(), shop().start(), tempfile::tempdir().unwrap());
    let run = |sim| serve(sim).env("XDG_STATE_HOME", folder.path().to_str().unwrap());
    let servers = [&ours, &theirs].map(|sim| started(run(sim), "complete"));
    eventually(|| {
        (state_files(&folder.path().join("lagprobe")).len() == 2).then_some(()).ok_or("not two")
    });
    let twin = started(run(&ours), "complete");
    twin.await_log("another process holds its lock");
    twin.metrics().has("lagprobe_state_saved 0");
    for server in servers {
        server.metrics().has("lagprobe_state_saved 1");
    }
}

#[test]
fn with_nowhere_to_write_it_runs_and_says_so_once() {
    let sim = shop().start();
    for run in [
        serve(&sim),
        serve(&sim).env("HOME", "/proc/none"),
        serve(&sim).args("--state absent/state"),
    ] {
        let server = started(run, "complete");
        server.await_rounds(3).has("lagprobe_state_saved 0");
        assert_eq!(server.log().matches("After a restart,").count(), 1, "{}", server.log());
    }
}

#[test]
fn a_file_that_cannot_be_used_is_never_lost() {
    let header = |version| format!(r#"{{"format":"lagprobe-serve-state","version":{version}}}"#);
    let sim = shop().start();
    for (contents, words, name) in [
        (b"precious".to_vec(), "not a state file of serve", "state"),
        (gzip(&header(99)), "Upgrade lagprobe", "state"),
        (gzip(&format!("{}\n{{\"past\":", header(1))), "was damaged", "state.damaged"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("state"), &contents).unwrap();
        let server =
            started(serve(&sim).arg("--state").path(folder.path().join("state")), "complete");
        server.await_log(words);
        server.await_rounds(3);
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), contents);
    }
}

#[test]
fn a_server_waits_for_the_lock_of_one_that_is_stopping() {
    let (sim, folder) = (shop().start(), tempfile::tempdir().unwrap());
    let lock = fs::File::create(folder.path().join("state.lock")).unwrap();
    lock.lock().unwrap();
    let server = serve(&sim).arg("--state").path(folder.path().join("state")).start();
    server.await_ok("/healthz");
    drop(lock);
    server.await_rounds(1).has("lagprobe_state_saved 1");
}

/// The sample is frozen. It was saved on real Kafka, and every key that the run had left out was then added.
#[test]
fn a_file_of_version_1_loses_nothing() {
    const SAMPLE: &str = include_str!("../stored/serve-state-1.json");
    let (sim, folder) = (shop().start(), tempfile::tempdir().unwrap());
    (1..=3).for_each(|broker| sim.stop(broker));
    fs::write(folder.path().join("state.gz"), gzip(SAMPLE)).unwrap();
    let _server = serve(&sim).arg("--state").path(folder.path().join("state.gz")).start();
    let saved = await_saved(folder.path(), "blind_at");
    let [before, after] = [SAMPLE, &saved]
        .map(|text| serde_json::from_str::<Value>(text.lines().nth(1).unwrap()).unwrap());
    for part in [
        "/past/history/groups",
        "/past/history/alarms",
        "/past/history/topic_ids",
        "/past/trail/groups/billing/3",
        "/posted",
    ] {
        assert_eq!(after.pointer(part), Some(before.pointer(part).unwrap()), "{part}");
    }
}
