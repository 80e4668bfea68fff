//! The lag that never reaches 0.

use kafka_protocol::messages::FetchRequest;
use serde_json::json;

use crate::sim::{Action, Api, Batch, Cluster, Group, Operation, Profile, Topic, code};
use crate::support::{Report, Saved, at};

const SECRET: &str = "card-4111-1111";

fn data(count: usize) -> Batch {
    Batch::of(count, SECRET)
}

/// One partition `t-0` with these batches, and a group `gN` at each offset N.
fn log(batches: impl IntoIterator<Item = Batch>, commits: &[i64]) -> Cluster {
    let mut cluster = Cluster::new(2).topic(Topic::new("t", [0]));
    cluster.partition_mut("t", 0).append(batches);
    let group = |&offset| Group::memberless(&format!("g{offset}")).commits("t", [offset]);
    cluster.groups(commits.iter().map(group))
}

/// Ten records and their marker, read by `g10` to the last record and by `g9` all but.
fn one_transaction() -> Cluster {
    log([data(10).by(1), Batch::commit(1)], &[9, 10])
}

fn in_markers(report: &Report) -> Vec<String> {
    let groups = report.json["groups"].as_array().unwrap().iter();
    let line = |group: &serde_json::Value| {
        format!("{} {}", group["name"].as_str().unwrap(), group["partitions"][0]["in_markers"])
    };
    groups.map(line).collect()
}

#[test]
fn a_marker_is_told_from_a_record_at_every_version_and_the_lag_stays_as_it_is() {
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1(), Profile::redpanda()] {
        let sim = one_transaction().profile(profile).start();
        let report = at(&sim, "lag --read-batches").json();
        report.is("complete", 0).totals(&["g10 1", "g9 2"]).warns(&[]);
        assert_eq!(in_markers(&report), ["g10 1", "g9 0"]);
        report.finds("markers-only", &["group g10 is caught up on t-0"]).output.hides(SECRET);
        assert_eq!(report.json["findings"].as_array().unwrap().len(), 1, "{report}");
    }
}

#[test]
fn the_table_and_csv_say_so() {
    let sim = one_transaction().start();
    at(&sim, "lag --read-batches").run().shows(&["g10 1 1 in markers"]);
    let csv = at(&sim, "lag --read-batches --format csv").run().stdout;
    let last_cells: Vec<_> = csv.lines().map(|line| line.rsplit(',').next().unwrap()).collect();
    assert_eq!(last_cells, ["in_markers", "1", "0"]);
}

#[test]
fn fetch_is_sent_only_with_the_flag_and_opens_no_session() {
    let sim = one_transaction().start();
    for command in ["lag --age", "doctor --as-consumer", "check"] {
        at(&sim, command).run();
    }
    assert_eq!(sim.log().count(Api::Fetch), 0);
    at(&sim, "lag --read-batches -g g10").run().exits(0);
    let sent: Vec<FetchRequest> =
        sim.log().of(Api::Fetch).map(|request| request.decode()).collect();
    let fields = |one: &FetchRequest| {
        (one.replica_id.0, one.session_epoch, one.max_wait_ms, one.isolation_level)
    };
    assert_eq!(sent.iter().map(fields).collect::<Vec<_>>(), [(-1, -1, 0, 1)]);
}

#[test]
fn aborted_records_count_as_nothing_unless_a_delivered_one_follows() {
    let batches = [
        data(2).by(1),
        Batch::abort(1),
        data(1).by(1),
        data(2).by(2),
        Batch::commit(1),
        data(1).by(2),
        Batch::abort(2),
    ];
    let sim = log(batches, &[0, 3, 4, 5, 8, 9]).start();
    let report = at(&sim, "lag --read-batches").json();
    assert_eq!(in_markers(&report), ["g0 0", "g3 0", "g4 5", "g5 4", "g8 1", "g9 null"]);
    let of = |group: &str| {
        at(&sim, &format!("doctor --read-batches -g {group}"))
            .json()
            .finding("markers-only")
            .to_string()
    };
    assert!(of("g5").contains("only with isolation.level=read_committed"));
    assert!(of("g5").contains(r#""certainty":"suspected""#));
    assert!(!of("g8").contains("aborted") && of("g8").contains(r#""certainty":"confirmed""#));
}

#[test]
fn batches_larger_than_the_first_request_are_read_in_the_end() {
    let mut cluster = Cluster::new(1).topic(Topic::new("t", [0; 3]));
    for partition in 0..3 {
        let large = || Batch::of(100, &"x".repeat(2000)).by(1);
        let end = if partition == 1 { Batch::commit(1) } else { Batch::abort(1) };
        cluster.partition_mut("t", partition).append([large(), large(), end]);
    }
    let sim = cluster.group(Group::memberless("g").commits("t", [0; 3])).start();
    let report = at(&sim, "lag --read-batches").json();
    for (row, expected) in [201, 0, 201].into_iter().enumerate() {
        report.row_has("g", row, json!({"lag": 201, "in_markers": expected}));
    }
}

#[test]
fn a_marker_that_a_large_batch_crowds_out_of_the_reply_is_asked_for_again() {
    let mut cluster = Cluster::new(1).topic(Topic::new("t", [0; 2]));
    cluster.partition_mut("t", 0).append([Batch::of(1, &"x".repeat(5000))]);
    cluster.partition_mut("t", 1).append([Batch::commit(1)]);
    let sim = cluster.group(Group::memberless("g").commits("t", [0; 2])).start();
    at(&sim, "lag --read-batches --max-reply-size 8KiB")
        .json()
        .row_has("g", 0, json!({"in_markers": 0}))
        .row_has("g", 1, json!({"in_markers": 1}));
}

/// What takes one offset. A number is a producer.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Plain,
    Send(i64),
    Commit(i64),
    Abort(i64),
}

impl Step {
    fn batch(self) -> Batch {
        match self {
            Self::Plain => data(1),
            Self::Send(producer) => data(1).by(producer),
            Self::Commit(producer) => Batch::commit(producer),
            Self::Abort(producer) => Batch::abort(producer),
        }
    }
}

/// The right `in_markers`, worked out from how each transaction ends and not from a broker's list of aborts.
fn undelivered(steps: &[Step], commit: usize) -> Option<usize> {
    let is_delivered = |at: usize| match steps[at] {
        Step::Send(producer) => steps[at..].iter().find_map(|&step| {
            let commits = step == Step::Commit(producer);
            (commits || step == Step::Abort(producer)).then_some(commits)
        }),
        step => Some(step == Step::Plain),
    };
    let stable: Vec<bool> = (0..steps.len()).map_while(is_delivered).collect();
    let left = stable.get(commit..).filter(|left| !left.is_empty())?;
    Some(if left.contains(&true) { 0 } else { left.len() })
}

#[test]
fn no_interleaving_of_two_producers_hides_a_record_or_invents_one() {
    use Step::{Abort, Commit, Plain, Send};
    const LENGTH: usize = 4;
    const STEPS: [Step; 7] = [Plain, Send(1), Send(2), Commit(1), Commit(2), Abort(1), Abort(2)];
    const LOGS: usize = STEPS.len().pow(4);
    let steps_of = |log: usize| -> [Step; LENGTH] {
        [0, 1, 2, 3].map(|digit| STEPS[log / STEPS.len().pow(digit) % STEPS.len()])
    };
    let mut cluster = Cluster::new(2).topic(Topic::new("t", [0; LOGS]));
    for log in 0..LOGS {
        cluster.partition_mut("t", log).append(steps_of(log).map(Step::batch));
    }
    let group = |at| Group::memberless(&format!("g{at}")).commits("t", [at as i64; LOGS]);
    let sim = cluster.groups((0..LENGTH).map(group)).start();
    let report = at(&sim, "lag --read-batches").json();
    for (commit, log) in (0..LENGTH).flat_map(|commit| (0..LOGS).map(move |log| (commit, log))) {
        let (steps, row) = (steps_of(log), &report.json["groups"][commit]["partitions"][log]);
        assert_eq!(
            json!([row["lag"], row["in_markers"]]),
            json!([LENGTH - commit, undelivered(&steps, commit)]),
            "{steps:?} from {commit}"
        );
    }
}

#[test]
fn a_large_lag_costs_no_fetch_and_a_topic_without_transactions_one() {
    let sim = log([data(1000), data(500)], &[499, 500, 1400]).start();
    assert_eq!(in_markers(&at(&sim, "lag --read-batches -g g499").json()), ["g499 null"]);
    assert_eq!(sim.log().count(Api::Fetch), 0);
    assert_eq!(
        in_markers(&at(&sim, "lag --read-batches").json()),
        ["g1400 0", "g499 null", "g500 0"]
    );
    assert_eq!(sim.log().count(Api::Fetch), 1);
}

#[test]
fn a_marker_before_an_open_transaction_is_not_caught_up() {
    let sim = log([data(1).by(1), Batch::commit(1), data(5).by(1)], &[1]).start();
    let report = at(&sim, "lag --read-batches --window 20ms").json();
    report
        .row_has("g1", 0, json!({"lag": 6, "in_markers": 1, "health": "unknown"}))
        .warns(&["open-transaction"]);
    assert!(!report.to_string().contains("markers-only"));
}

#[test]
fn health_thresholds_and_age_take_markers_as_caught_up() {
    let sim = one_transaction().start();
    for limits in
        ["--crit-lag 1", "--crit-age 1ms", "--window 20ms --stall-after 1ms --allowed-lag 0"]
    {
        let check = |more: &str| at(&sim, &format!("check {limits} {more}")).run();
        check("-g g10").exits(2);
        check("-g g10 --read-batches").exits(0);
        check("-g g9 --read-batches").exits(2);
    }
    at(&sim, "lag --read-batches --age --window 20ms --stall-after 1ms")
        .json()
        .group_has("g10", json!({"lag": 1, "age_seconds": 0, "health": "ok"}))
        .group_has("g9", json!({"health": "stopped"}));
}

#[test]
fn a_snapshot_keeps_the_result_and_no_record() {
    let sim = one_transaction().start();
    let (saved, _) = Saved::by(at(&sim, "lag --read-batches"));
    assert!(!saved.text().contains(SECRET));
    assert_eq!(in_markers(&saved.replay("lag").json()), ["g10 1", "g9 0"]);
    let (without, _) = Saved::by(at(&sim, "lag"));
    without.replay("lag --read-batches").run().exits(2).says(&["Save it again"]);
}

#[test]
fn without_read_the_lag_stands_and_the_denial_is_provoked_once() {
    let sim = one_transaction().allow_anonymous(Operation::Describe, &["*"], &["*"]).start();
    let report = at(&sim, "lag --read-batches --window 20ms").json();
    report.is("complete", 0).totals(&["g10 1", "g9 2"]).warns(&["batches-unread"]);
    report.finds(
        "batches-unread",
        &["may not read topic t", r#""--operation","Read","--topic","t""#],
    );
    assert_eq!(sim.log().count(Api::Fetch), 1);
    at(&sim, "check --read-batches -g g10 --crit-lag 1").run().exits(2);
}

#[test]
fn a_fetch_that_fails_proves_nothing_and_one_that_is_put_off_is_repeated() {
    let spoil = Action::edit(|body| *body.iter_mut().nth_back(10).unwrap() ^= 1);
    for (action, evidence) in [
        (spoil, "checksum is wrong"),
        (Action::Error(code::OFFSET_OUT_OF_RANGE), "OFFSET_OUT_OF_RANGE"),
        (Action::Close, "closed"),
    ] {
        let sim = one_transaction().start();
        sim.on(Api::Fetch).reply(action);
        let report = at(&sim, "lag --read-batches -g g10").json();
        report.is("complete", 0).finds("batches-unread", &[evidence]);
        assert_eq!(in_markers(&report), ["g10 null"]);
    }
    let pause = std::time::Duration::from_millis(5);
    for action in [Action::Error(code::NOT_LEADER_OR_FOLLOWER), Action::Throttle(pause)] {
        let sim = one_transaction().start();
        sim.on(Api::Fetch).times(2).reply(action);
        assert_eq!(in_markers(&at(&sim, "lag --read-batches -g g10").json()), ["g10 1"]);
    }
}

#[test]
#[cfg(feature = "serve")]
fn serve_keeps_the_lag_and_raises_no_alarm_for_a_marker() {
    let sim = one_transaction().start();
    let server =
        at(&sim, "serve --read-batches --interval 200ms --crit-lag 1").without_deadline().start();
    server.await_metric(r#"lagprobe_group_marker_offsets{group="g10"}"#, 1.0).has(
        r#"lagprobe_group_lag{group="g10"} 1
        lagprobe_group_check_state{group="g10"} 0
        lagprobe_group_check_state{group="g9"} 2"#,
    );
}
