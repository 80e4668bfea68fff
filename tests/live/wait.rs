//! `wait` on real Kafka.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::Lab;
use crate::support::clinic::Clinic;

const LAB: &str = "-b 127.0.0.1:19100";

fn start(arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagprobe"));
    command.env_clear().arg("wait").args(arguments.split(' ')).args(["--timeout", "30s"]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once it has read the cluster, and has to wait.
fn waiting(arguments: &str) -> Child {
    let (mut child, mut line) = (start(arguments), String::new());
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.starts_with("waiting"), "{line}");
    child
}

#[track_caller]
fn ends(child: Child, status: i32, words: &str) {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!((output.status.code(), text.contains(words)), (Some(status), true), "{text}");
}

#[test]
#[ignore = "needs the lab"]
fn it_ends_when_the_commit_arrives_or_has_passed_the_first_end() {
    let clinic = Clinic::shared();
    clinic.create_topic("draining", "");
    clinic.run("fill draining 100; commit drainer draining 40");
    let arguments = "-b localhost:19600 -g drainer --deadline 2m";
    let (to_first_end, mut to_zero) =
        (waiting(&format!("{arguments} --current-end")), waiting(arguments));
    clinic.run("fill draining 50; commit drainer draining 100");
    ends(to_first_end, 0, "drained");
    assert!(to_zero.try_wait().unwrap().is_none());
    clinic.run("commit drainer draining 150");
    ends(to_zero, 0, "drained");
}

#[test]
#[ignore = "needs the lab"]
fn only_what_is_proved_passes() {
    let _lab = Lab::take();
    let login = |user, password| {
        format!(
            "-b 127.0.0.1:19101 -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username={user} -X sasl.password={password}"
        )
    };
    for (arguments, status, words) in [
        (format!("{LAB} -g billing"), 1, "billing, orders-0: 60 left"),
        (format!("{LAB} -g billing --max-lag 110"), 0, "drained"),
        (format!("{LAB} -g storm-spout --max-lag 1M"), 1, "no commit and no owner"),
        (format!("{LAB} -g beyond --max-lag 1M"), 1, "past the log end"),
        (format!("{LAB} -g markers"), 1, "--read-batches"),
        (format!("{LAB} -g markers --read-batches"), 0, "drained"),
        (format!("{LAB} -g slow --max-age 1h"), 1, "limit 1h"),
        (format!("{LAB} -g absent"), 3, "does not exist"),
        (
            format!("{} -g mixed-idle --max-lag 5", login("partial", "partial-secret")),
            3,
            "rights may hide topics",
        ),
        (LAB.into(), 2, "no group is named"),
    ] {
        ends(start(&format!("{arguments} --deadline 2s")), status, words);
    }
    ends(start(&format!("{} -g billing --deadline 1h", login("probe", "wrong"))), 3, "refused");
}

#[test]
#[ignore = "needs the lab"]
fn it_rides_out_a_killed_broker() {
    let lab = Lab::take();
    let arguments = format!("{LAB} -g on-solo --max-lag 30");
    let mut holding = waiting(&format!("{arguments} --hold 20s --deadline 5m"));
    let dead = lab.kill_broker("3");
    ends(start(&format!("{arguments} --deadline 1s")), 3, "could not be read");
    assert!(holding.try_wait().unwrap().is_none());
    drop(dead);
    ends(holding, 0, "drained");
}
