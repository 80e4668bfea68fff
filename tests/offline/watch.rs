//! `watch`, mostly off a terminal, and through it the loop that `serve` shares.
//!
//! A reader that is slow may miss rounds, so these tests look for what the rounds show and never count on one.

use std::io::{BufRead, BufReader};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use jiff::Timestamp;
use kafka_protocol::messages::ListOffsetsRequest;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use rustix::termios::{LocalModes, tcgetattr};
use serde_json::{Value, json};

use crate::sim::{Api, Cluster, Group, Log, Sim, Topic};
use crate::support::server::eventually;
use crate::support::{Invocation, Terminal, lagprobe, shop};

const HOUR: i64 = 3_600_000;

fn watch(sim: &Sim) -> Invocation {
    lagprobe(&format!("watch -b {} --interval 20ms", sim.bootstrap()))
}

/// The reports of a running `watch`. Dropping them closes its pipe, which must end it.
struct Reports(Receiver<Value>);

impl Reports {
    #[track_caller]
    fn until(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.0.iter().find(is_wanted).expect("it ended without such a report")
    }
}

fn follow(sim: &Sim, script: impl FnOnce(Reports)) {
    let ((reader, writer), (sender, receiver)) = (std::io::pipe().unwrap(), mpsc::channel());
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut lines = BufReader::new(reader).lines();
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
        });
        scope.spawn(|| watch(sim).args("--format json").run_into(writer).exits(0));
        script(Reports(receiver));
    });
}

/// A log of 100 records, one every 100 seconds, of which the last is `hours` old.
fn history(partitions: usize, hours: i64) -> Topic {
    let newest = Timestamp::now().as_millisecond() - hours * HOUR;
    let records = (0..partitions).flat_map(|partition| (0..100).map(move |at| (partition, at)));
    records.fold(Topic::new("orders", vec![100; partitions]), |topic, (partition, at)| {
        topic.written_at(partition, at..at + 1, newest - (99 - at) * 100_000)
    })
}

/// The partitions that each round looked up by time, once for each lookup.
fn lookups_by_round(log: &Log) -> Vec<Vec<i32>> {
    let rounds = log.requests.split(|request| request.api == Api::ListGroups).skip(1);
    let lookups = rounds.map(|requests| {
        let requests = requests.iter().filter(|request| request.api == Api::ListOffsets);
        let topics = requests.flat_map(|request| request.decode::<ListOffsetsRequest>().topics);
        let by_time =
            topics.flat_map(|topic| topic.partitions).filter(|asked| asked.timestamp >= 0);
        by_time.map(|asked| asked.partition_index).collect()
    });
    lookups.collect()
}

fn age_in_hours(report: &Value) -> Option<i64> {
    report["groups"][0]["age_seconds"].as_i64().map(|seconds| seconds / 3600)
}

#[test]
fn a_table_is_printed_for_each_round_over_kept_connections() {
    let sim = shop().start();
    let round =
        ["2 groups, coverage complete", "GROUP LAG AGE HEALTH", "billing 110", "stopped 40"];
    let output = watch(&sim).args("--count 3").run().exits(0).shows(&round.repeat(3));
    assert_eq!(output.stdout.matches("billing").count(), 3);
    assert!(!output.stdout.contains('\x1b'));
    assert_eq!(sim.log().connections.len(), 3);
    watch(&sim)
        .args("--count 1 -g billing --no-age")
        .run()
        .exits(0)
        .shows(&["billing orders 0 40 100 60"]);
}

#[test]
fn history_builds_up_from_round_to_round() {
    let sim = shop().start();
    follow(&sim, |reports| {
        assert_eq!(reports.until(|_| true)["groups"][0]["health"], "unknown");
        sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 5));
        reports.until(|report| report["groups"][0]["health"] == "rewound");
    });
}

#[test]
fn it_outlives_an_outage_and_starts_afresh_on_another_cluster() {
    let sim = shop().start();
    follow(&sim, |reports| {
        reports.until(|report| report["groups"][0]["lag"] == 110);
        (1..=3).for_each(|broker| sim.stop(broker));
        let is_refused = |report: &Value| report["findings"][0]["code"] == "connection-refused";
        // The round that the outage cut short may still have listed the groups.
        let down = reports.until(|report| report["groups"] == json!([]) && is_refused(report));
        assert_eq!(down["coverage"], "none");
        sim.change(|cluster| {
            cluster.id = "replacement".into();
            cluster.group_mut("billing").set_commit("orders", 0, 5);
        });
        (1..=3).for_each(|broker| sim.restart(broker));
        let up = reports.until(|report| report["coverage"] == "complete");
        let billing = &up["groups"][0];
        // On the same cluster, that commit would be a rewind.
        assert_eq!((&billing["lag"], &billing["health"]), (&json!(145), &json!("unknown")));
    });
}

#[test]
fn the_exit_status_is_that_of_lag() {
    let sim = shop().start();
    watch(&sim).args("--count 1 -g billing -g absent").run().exits(3).says(&["group-not-found"]);
    watch(&sim).args("-F absent.properties").run().exits(2).says(&["absent.properties"]);
    watch(&sim).args("-F absent.properties").json().is("none", 2);
    watch(&sim).args("--count 0").run().exits(2).says(&["--count"]);
    sim.stop(1);
    let output = watch(&sim).args("--count 2").run().exits(1).says(&["connection-refused"]);
    output.shows(&["no lag could be read"; 2]);
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_the_job_is_continued() {
    let (sim, (terminal, device)) = (shop().start(), Terminal::open(80));
    let is_raw = || !tcgetattr(&device).unwrap().local_modes.contains(LocalModes::ICANON);
    let await_raw = || eventually(|| is_raw().then_some(()).ok_or("it has not taken the terminal"));
    let mut invocation = watch(&sim);
    let mut job = invocation.spawn_as_job(&device);
    let pid = Pid::from_child(&job);
    await_raw();
    terminal.press("\x1a");
    let changed = || waitpid(Some(pid), WaitOptions::UNTRACED | WaitOptions::NOHANG).unwrap();
    let (_, status) = eventually(|| changed().ok_or("it still runs"));
    assert!(status.stopped() && !is_raw(), "{status:?}");

    kill_process(pid, Signal::CONT).unwrap();
    await_raw();
    terminal.press("q");
    assert!(job.wait().unwrap().success() && !is_raw());
    drop((invocation, device));
    let written = terminal.contents();
    let [entered, left] = ["\x1b[?1049h", "\x1b[?1049l"].map(|code| written.matches(code).count());
    assert_eq!((entered, left), (2, 2), "the alternate screen");
}

#[test]
fn an_age_is_searched_for_once_and_again_when_the_topic_is_replaced() {
    let group = Group::memberless("job").commits("orders", [50]);
    let sim = Cluster::new(1).topic(history(1, 2)).group(group).start();
    follow(&sim, |reports| {
        (0..5).for_each(|_| assert_eq!(age_in_hours(&reports.until(|_| true)), Some(3)));
        let lookups = lookups_by_round(&sim.log());
        assert!(lookups[0].len() > 3 && lookups[1..].concat().is_empty(), "{lookups:?}");
        // Its offsets are the same, so only its id tells.
        sim.change(|cluster| cluster.add_topic(history(1, 7)));
        reports.until(|report| age_in_hours(report) == Some(8));
    });
}

#[test]
fn the_lookups_of_a_round_are_limited_and_go_to_every_partition_in_turn() {
    let group = Group::memberless("job").commits("orders", [50; 150]);
    let sim = Cluster::new(1).topic(history(150, 2)).group(group).start();
    follow(&sim, |reports| {
        let done = reports.until(|report| report["findings"].to_string().contains("age-unknown"));
        assert_eq!(done["groups"][0]["lag"], 7500);
        let done = reports.until(|report| !report["findings"].to_string().contains("age-unknown"));
        assert_eq!(age_in_hours(&done), Some(3));
    });
    let lookups = lookups_by_round(&sim.log());
    assert!(lookups.iter().all(|round| round.len() <= 100), "{lookups:?}");
    let first_two = lookups[..2].concat();
    assert!((0..150).all(|partition| first_two.contains(&partition)), "{lookups:?}");
}
