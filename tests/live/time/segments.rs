//! Ages in logs where a lookup by time goes wrong or does harm. The scenes are those of `java/Segments.java`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{HOUR, assert_within_a_hundredth};
use crate::support::{Client, Lab, Mechanism, Outcome, partitions};

struct Scenes {
    program: Child,
    output: BufReader<ChildStdout>,
    dir: TempDir,
    port: u16,
    /// When the last scene began, in milliseconds since 1970.
    began: i64,
}

impl Scenes {
    /// On a throwaway broker, which takes this port and the next two.
    fn on_own_broker(port: u16, more_settings: &str) -> Self {
        let (sasl, controller) = (port + 1, port + 2);
        let listeners = format!("PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://127.0.0.1:{sasl}");
        let settings = format!(
            r#"process.roles=broker,controller
            node.id=1
            log.dirs=data
            controller.quorum.voters=1@127.0.0.1:{controller}
            controller.listener.names=CONTROLLER
            listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
            listeners={listeners},CONTROLLER://127.0.0.1:{controller}
            advertised.listeners={listeners}
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            super.users=User:ANONYMOUS
            sasl.enabled.mechanisms=PLAIN
            listener.name.sasl_plaintext.plain.sasl.jaas.config=\
              org.apache.kafka.common.security.plain.PlainLoginModule required user_probe="probe-secret";
            broker.session.timeout.ms=3600000
            log.initial.task.delay.ms=0
            log.index.size.max.bytes=4096
            log.cleaner.backoff.ms=500
            log.cleaner.dedupe.buffer.size=4000000
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            offsets.topic.segment.bytes=1048576
            group.coordinator.append.linger.ms=0
            {more_settings}"#
        );
        let mut scenes = Self::start(port, Some(&settings));
        scenes.play("let-probe-describe");
        scenes
    }

    fn start(port: u16, settings: Option<&str>) -> Self {
        let dir = TempDir::new().unwrap();
        let mut command =
            Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/kafka-lab"));
        command.args(["java", "Segments", &format!("127.0.0.1:{port}")]).current_dir(&dir);
        if let Some(settings) = settings {
            fs::write(dir.path().join("broker.properties"), settings).unwrap();
            command.arg("broker.properties");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut program =
            command.stderr(File::create(dir.path().join("log")).unwrap()).spawn().unwrap();
        let output = BufReader::new(program.stdout.take().unwrap());
        Self { program, output, dir, port, began: 0 }
    }

    fn ask(&mut self, line: &str) -> i64 {
        writeln!(self.program.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        let answer = lines.find_map(|line| line.strip_prefix("= ")?.parse().ok());
        answer.unwrap_or_else(|| panic!("{line} failed:\n{}", self.log()))
    }

    fn play(&mut self, scene: &str) {
        self.began = self.ask(scene);
    }

    fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap()
    }

    fn as_admin(&self) -> Client {
        Client::speaking("PLAINTEXT", &format!("127.0.0.1:{}", self.port))
    }

    /// With Describe only.
    fn as_probe(&self) -> Client {
        let address = format!("127.0.0.1:{}", self.port + 1);
        Client::speaking("SASL_PLAINTEXT", &address).login(Mechanism::Plain, "probe")
    }

    /// The present age in seconds of a record that was so many hours old when the scene began.
    fn age(&self, hours: f64) -> f64 {
        hours * HOUR + (jiff::Timestamp::now().as_millisecond() - self.began) as f64 / 1000.0
    }

    #[track_caller]
    fn assert_exact(&self, client: &Client, group: &str, flags: &[&str], hours: f64) {
        let truth = self.age(hours);
        let outcome = ages(client, group, flags);
        assert!(!partitions(outcome.group(group)).is_empty(), "{outcome}");
        for row in partitions(outcome.group(group)) {
            assert!(row.get("age_bounds_seconds").is_none(), "{row}");
            assert_within_a_hundredth(&row["age_seconds"], truth);
        }
    }

    #[track_caller]
    fn assert_bounds(&self, outcome: &Outcome, group: &str, hours: [f64; 2]) {
        let bounds: &Value = &partitions(outcome.group(group))[0]["age_bounds_seconds"];
        assert_within_a_hundredth(&bounds[0], self.age(hours[0]));
        assert_within_a_hundredth(&bounds[1], self.age(hours[1]));
    }
}

impl Drop for Scenes {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let is_clean = self.program.wait().is_ok_and(|status| status.success());
        assert!(is_clean || std::thread::panicking(), "{}", self.log());
    }
}

fn ages(client: &Client, group: &str, flags: &[&str]) -> Outcome {
    client.lag(&[&["--age", "-g", group], flags].concat())
}

#[test]
#[ignore = "needs the lab"]
fn an_empty_segment_or_a_fast_clock_gives_no_false_age_and_hides_no_commit() {
    let mut scenes = Scenes::on_own_broker(19750, "");
    let (admin, probe) = (scenes.as_admin(), scenes.as_probe());

    // It comes first, while no other group has a commit that would keep the first segment from being emptied.
    scenes.play("cleaned-commits");
    let (summary, lines) = admin.commits(&["-g", "busy", "--since", "1h"]);
    summary.assert_coverage("complete", 0);
    assert_eq!(lines.last().map(|line| &line["offset"]), Some(&1000.into()));

    scenes.play("cleaned");
    for client in [&admin, &probe] {
        scenes.assert_exact(client, "cleaned-3", &[], 4.0);
        let hidden = ages(client, "cleaned-2", &[]);
        scenes.assert_bounds(hidden.assert_finding("age-unknown"), "cleaned-2", [4.0, 72.0]);
    }
    scenes.assert_exact(&admin, "cleaned-2", &["--read-batches"], 5.0);

    scenes.play("fast-clock");
    scenes.assert_exact(&probe, "fast-clock", &[], 1.0);
    let checked = ages(&admin, "fast-clock", &["--read-batches"]);
    scenes.assert_bounds(
        checked.assert_finding("timestamps-out-of-order"),
        "fast-clock",
        [1.0, 40.0],
    );
}

#[test]
#[ignore = "needs the lab"]
fn ages_are_found_right_after_delete_records() {
    let lab = Lab::take();
    let old = lab.old_brokers().into_iter().filter(|&(release, _)| release >= "2.8");
    for port in old.map(|(_, port)| port).chain([19100]) {
        let mut scenes = Scenes::start(port, None);
        scenes.play("trimmed");
        scenes.assert_exact(&scenes.as_admin(), "trimmed-1", &[], 5.0);
        scenes.assert_exact(&scenes.as_admin(), "trimmed-2", &[], 4.0);
    }
}

#[test]
#[ignore = "needs the lab"]
fn tiered_storage_rejects_nothing_and_is_read_only_for_commits_that_are_there() {
    let mut scenes = Scenes::on_own_broker(
        19753,
        "remote.log.storage.system.enable=true
        remote.log.storage.manager.class.name=MemoryTier
        remote.log.metadata.manager.listener.name=PLAINTEXT
        remote.log.manager.task.interval.ms=2000
        log.retention.check.interval.ms=1000
        rlmm.config.remote.log.metadata.topic.num.partitions=1
        rlmm.config.remote.log.metadata.topic.replication.factor=1
        rlmm.config.remote.log.metadata.topic.min.isr=1",
    );
    scenes.play("tiered");
    let (admin, probe) = (scenes.as_admin(), scenes.as_probe());
    for (group, hours) in [("tiered-4", 3.0), ("tiered-3", 6.0), ("tiered-2", 9.0)] {
        scenes.assert_exact(&probe, group, &[], hours);
    }
    scenes.assert_exact(&admin, "tiered-4", &["--read-batches"], 3.0);
    assert_eq!(scenes.ask("remote-reads"), 0);

    scenes.assert_exact(&probe, "tiered-1", &[], 89.0);
    assert!(scenes.ask("remote-reads") > 0);

    // Describe is enough to tell which of these must be asked about in two parts.
    scenes.play("not-uploaded");
    let requests = |group| ages(&probe, group, &["--trace"]).stderr.matches("ListOffsets").count();
    assert_eq!(requests("not-uploaded"), requests("not-tiered") + 1);
    assert!(!scenes.log().contains("RejectedExecutionException"));
}
