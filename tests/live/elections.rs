//! Leaders that change, on two throwaway brokers.

use std::thread;
use std::time::{Duration, Instant};

use crate::support::clinic::{Broker, Clinic, Door};
use crate::support::proxy::ControllerProxy;
use crate::support::{Client, Mechanism, Outcome, TIMEOUT};

const OFFSETS: &str = "__consumer_offsets";

/// The first outcome that passes the test.
fn eventually(run: impl Fn() -> Outcome, passes: impl Fn(&Outcome) -> bool) -> Outcome {
    let started = Instant::now();
    loop {
        let outcome = run();
        if passes(&outcome) {
            return outcome;
        }
        assert!(started.elapsed() < TIMEOUT, "{outcome}");
        thread::sleep(Duration::from_millis(100));
    }
}

fn is_whole(outcome: &Outcome) -> bool {
    outcome.json["coverage"] == "complete" && outcome.groups().len() == 2
}

#[test]
#[ignore = "needs the lab"]
fn an_election_never_hides_a_group_and_one_that_leaves_too_few_replicas_is_named() {
    let (clinic, controller) = Clinic::for_elections();
    clinic.run("kafka-acls.sh --bootstrap-server localhost:19800 --add --allow-principal User:u1 --operation Describe --group * --topic t --topic strict");
    let second = clinic.add_broker_behind(&controller);
    clinic.create_topic(OFFSETS, "--replica-assignment 1:2,1:2");
    clinic.create_topic("t", "--replica-assignment 1");
    // By their hashes, b is on partition 0 of the offsets topic, and a on partition 1.
    // A coordinator shows only what is below its high watermark, and a follower learns that one write late.
    clinic.run("fill t 9; commit a t 4; commit b t 4; commit a t 4; commit b t 4");
    let admin = clinic.client(Door::Open);
    eventually(|| admin.lag(&[]), is_whole);

    the_new_leader_has_not_heard(&clinic, &controller, &admin);
    the_new_leader_is_alone(&clinic, second, &admin);
}

fn the_new_leader_has_not_heard(clinic: &Clinic, controller: &ControllerProxy, admin: &Client) {
    clinic.run(&format!("prefer {OFFSETS} 2,1"));
    let held = controller.hold_metadata();
    clinic.run(&format!("elect {OFFSETS}"));
    let during = eventually(|| admin.lag(&["--timeout", "4s"]), |it| it.groups().len() == 1);
    during.assert_coverage("partial", 3).assert_finding("coordinator-unavailable");
    assert!(during.to_string().contains("partition 0"), "{during}");

    // This user cannot see who leads the offsets topic.
    let limited = clinic.client(Door::Sasl).login(Mechanism::Plain, "u1").lag(&["-t", "t"]);
    limited.assert_coverage("unverified", 0).assert_finding("groups-may-be-hidden");

    thread::scope(|scope| {
        let waiting = scope.spawn(|| admin.lag(&[]));
        thread::sleep(Duration::from_secs(1));
        drop(held);
        let outcome = waiting.join().unwrap();
        assert!(is_whole(&outcome), "{outcome}");
    });
}

fn the_new_leader_is_alone(clinic: &Clinic, second: Broker, admin: &Client) {
    clinic.create_topic("strict", "--replica-assignment 2:1 --config min.insync.replicas=2");
    clinic.run("fill strict 9; commit a strict 4");
    // The follower learns the high watermark only from its next fetch, which waits for more records.
    clinic.run("fill strict 1");
    drop(second);
    clinic.run("unregister 2");
    let is_stalled = |outcome: &Outcome| outcome.to_string().contains("under-min-isr");
    let limited = clinic.client(Door::Sasl).login(Mechanism::Plain, "u1");
    for (client, certainty) in [(admin, "confirmed"), (&limited, "suspected")] {
        // A run that waited for this deadline would never end.
        let outcome = eventually(|| client.lag(&["-g", "a", "--timeout", "1h"]), is_stalled);
        let findings = outcome.assert_coverage("partial", 3).json["findings"].as_array().unwrap();
        let finding = findings.iter().find(|it| it["severity"] == "error").unwrap();
        assert_eq!([&finding["code"], &finding["certainty"]], ["under-min-isr", certainty]);
        assert!(finding.to_string().contains("1 of 2 replicas"), "{finding}");
        assert!(!outcome.to_string().contains("partition-offline"), "{outcome}");
    }

    // The leader looks at its high watermark again only when a record arrives.
    clinic.run("min-isr strict 1; fill strict 1");
    eventually(|| admin.lag(&["-g", "a"]), |outcome| outcome.json["coverage"] == "complete");
}
