//! `lagprobe commits`.

use std::time::Duration;

use serde_json::{Value, json};

use super::hours_ago;
use crate::sim::{
    Action, Api, Batch, ClosedPort, Cluster, Group, OFFSETS_TOPIC, Operation, Profile, Sim, Topic,
    Writer, code,
};
use crate::support::{Invocation, at, lagprobe};

/// 2026-01-31T09:30:00Z.
const THEN: i64 = 1_769_851_800_000;

fn commit(offset: i64) -> Batch {
    Batch::offset("g", "t", 0, Some(offset), THEN + offset)
}

fn with(batches: impl IntoIterator<Item = Batch>) -> Cluster {
    let mut cluster = Cluster::new(3).topic(Topic::new("t", [100]));
    cluster.offsets_partition_mut("g").append(batches);
    cluster.group(Group::memberless("g").commits("t", [1]).coordinator(2))
}

fn commits(sim: &Sim) -> Invocation {
    at(sim, "commits -g g")
}

/// With this, a reply holds about five of these tests' batches.
fn in_small_pages(sim: &Sim) -> Invocation {
    commits(sim).args("--max-reply-size 4KiB")
}

fn many() -> Cluster {
    let padded = |offset| Batch::offset_with("g", ("t", 0), Some((offset, &"m".repeat(300))), THEN);
    with((0..40).map(padded))
}

struct History {
    lines: Vec<Value>,
    summary: Value,
}

impl History {
    #[track_caller]
    fn of(run: Invocation, coverage: &str, status: i32) -> Self {
        let output = run.args("--format json").run().exits(status);
        let mut lines: Vec<Value> =
            output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let summary = lines.pop().unwrap();
        assert_eq!(
            (&summary["kind"], &summary["coverage"]),
            (&json!("summary"), &json!(coverage)),
            "{summary}"
        );
        Self { lines, summary }
    }

    fn whole(run: Invocation) -> Self {
        Self::of(run, "complete", 0)
    }

    fn offsets(&self) -> Vec<i64> {
        self.lines.iter().map(|line| line["offset"].as_i64().unwrap()).collect()
    }

    #[track_caller]
    fn finds(&self, facts: &[&str]) -> &Self {
        let findings = self.summary["findings"].to_string();
        assert!(facts.iter().all(|fact| findings.contains(fact)), "no {facts:?} in {findings}");
        self
    }
}

#[test]
fn the_table_shows_commits_rewinds_and_deletions_of_one_group() {
    let other_type =
        Batch::keyed(vec![(Writer::new(false).i16(5).string("g").finish(), Some(vec![9]))]);
    let batches = [
        commit(10),
        Batch::offset("h", "t", 0, Some(77), THEN),
        Batch::emptied("g", THEN),
        other_type,
        Batch::offset_with("g", ("t", 0), Some((50, "by \x1b[2Jhand")), THEN + 50),
        Batch::offset("g", "t", 0, Some(20), THEN + 60),
        Batch::offset("g", "t", 0, None, THEN + 70),
        Batch::offset("g", "t", 0, Some(5), THEN + 80),
    ];
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1(), Profile::msk_serverless()] {
        let output = commits(&with(batches.clone()).profile(profile).start()).run().exits(0);
        let expected = [
            "TIME                      TOPIC  PARTITION  OFFSET  CHANGE  NOTE     METADATA",
            "2026-01-31T09:30:00.010Z  t              0      10       -",
            "2026-01-31T09:30:00.050Z  t              0      50     +40           by \\u{1b}[2Jhand",
            "2026-01-31T09:30:00.060Z  t              0      20     -30  rewound",
            "2026-01-31T09:30:00.070Z  t              0       -       -  deleted",
            "2026-01-31T09:30:00.080Z  t              0       5       -",
        ];
        assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
        output.says(&[
            "last committed at 2026-01-31T09:30:00.080Z",
            "4 commits, 1 deletion and 1 rewind",
            "t-0 from 50 to 20",
        ]);
    }
}

#[test]
fn json_has_a_line_for_each_and_a_summary() {
    let history =
        History::whole(commits(&with([commit(9), commit(4).by(1), Batch::commit(1)]).start()));
    let expected = json!({
        "kind": "commit", "time": "2026-01-31T09:30:00.004Z", "topic": "t", "partition": 0, "offset": 4,
        "previous": 9, "rewound": true, "metadata": "", "leader_epoch": null, "transactional": true, "position": 1,
    });
    assert_eq!(history.lines[1], expected);
    let expected = json!({
        "kind": "summary", "schema": 1, "group": "g", "coverage": "complete", "offsets_partition": 3, "commits": 2,
        "deletions": 0, "rewinds": 1, "last_commit": "2026-01-31T09:30:00.009Z", "findings": [],
        "unsettled": 0, "last_unsettled": null,
    });
    assert_eq!(history.summary, expected);
}

#[test]
fn an_aborted_commit_is_left_out_and_an_open_transaction_hides_nothing() {
    let batches = [
        commit(1).by(7),
        Batch::abort(7),
        commit(2).by(7),
        Batch::commit(7),
        commit(99).by(8),
        commit(3),
    ];
    let history = History::whole(commits(&with(batches).start()));
    let kinds: Vec<_> = history.lines.iter().map(|line| line["kind"].as_str().unwrap()).collect();
    assert_eq!((history.offsets(), kinds), (vec![2, 99, 3], vec!["commit", "unsettled", "commit"]));
    assert_eq!((&history.summary["commits"], &history.summary["rewinds"]), (&json!(2), &json!(0)));
}

#[test]
fn commits_behind_a_hanging_transaction_are_not_passed_off_as_silence() {
    let hanging = Batch::offset("other", "t", 0, Some(1), THEN).by(9);
    let behind = [hanging, commit(7).by(1), Batch::commit(1)];
    let sim = with([commit(1)].into_iter().chain(behind.clone())).start();
    commits(&sim).run().exits(0).says(&[
        "made its last settled commit at 2026-01-31T09:30:00.001Z",
        "The latest was at 2026-01-31T09:30:00.007Z",
    ]);
    let summary = History::whole(commits(&sim)).summary;
    assert_eq!(
        json!([summary["unsettled"], summary["last_commit"], summary["last_unsettled"]]),
        json!([1, "2026-01-31T09:30:00.001Z", "2026-01-31T09:30:00.007Z"])
    );
    commits(&with(behind).start()).run().exits(0).says(&["Group g has no settled commit."]);
}

#[test]
fn since_skips_the_old_records_unread_and_topics_can_be_picked() {
    let aged = |topic, hours| Batch::offset("g", topic, 0, Some(hours), hours_ago(hours));
    let sim = with([aged("t", 9), aged("t", 5), aged("u", 3), aged("t", 2)]).start();
    assert_eq!(History::whole(commits(&sim).args("--since 4h")).offsets(), [3, 2]);
    let request: kafka_protocol::messages::FetchRequest =
        sim.log().of(Api::Fetch).next().unwrap().decode();
    assert_eq!(request.topics[0].partitions[0].fetch_offset, 2);
    assert_eq!(History::whole(commits(&sim).args("-t t")).offsets(), [9, 5, 2]);
    commits(&sim).args("--since 1h").run().exits(0).says(&["no commit within the last 1h"]);
}

#[test]
fn a_scan_outlives_its_timeout_a_new_leader_and_a_quota_and_repeats_nothing() {
    let sim = many().start();
    sim.on(Api::Fetch).skip(1).times(1).change(|cluster| cluster.move_coordinator("g", 3));
    sim.on(Api::Fetch).skip(3).times(1).reply(Action::Cut(100));
    sim.on(Api::Fetch).skip(4).times(1).reply(Action::Throttle(Duration::from_millis(5)));
    sim.on(Api::Fetch).reply(Action::Delay(Duration::from_millis(600)));
    let history = History::whole(in_small_pages(&sim).with_short_deadline());
    assert_eq!(history.offsets(), Vec::from_iter(0..40));
}

#[test]
fn a_scan_ends_where_the_log_ended_when_it_began() {
    let sim = many().start();
    sim.on(Api::Fetch)
        .change(|cluster| cluster.offsets_partition_mut("g").append(vec![commit(0); 50]));
    assert_eq!(History::whole(in_small_pages(&sim)).offsets(), Vec::from_iter(0..40));
}

#[test]
fn a_scan_that_stops_short_says_so_and_names_no_last_commit() {
    for (action, facts) in [
        (Action::Close, &["broker-unreachable"][..]),
        (Action::Error(code::KAFKA_STORAGE_ERROR), &["partition-offline", "__consumer_offsets-3"]),
        (Action::edit(|body| body[200] ^= 1), &["malformed-reply", "checksum is wrong"]),
    ] {
        let sim = many().start();
        sim.on(Api::Fetch).skip(1).reply(action);
        let history = History::of(in_small_pages(&sim), "partial", 3);
        assert!((1..40).contains(&history.finds(facts).lines.len()));
        assert_eq!(history.summary["last_commit"], Value::Null);
    }
    let mut hollow = with([commit(1)]);
    hollow.offsets_partition_mut("g").high_watermark += 5;
    History::of(commits(&hollow.start()).without_deadline(), "partial", 3)
        .finds(&["no records at offset 1"]);
}

#[test]
fn a_record_of_a_later_version_is_counted_and_the_rest_is_read() {
    let key = Writer::new(false).i16(1).string("g").string("t").i32(0).finish();
    let sim = with([commit(1), Batch::keyed(vec![(key, Some(vec![0, 9]))]), commit(2)]).start();
    let history = History::of(commits(&sim), "partial", 3);
    assert_eq!(history.finds(&["batches-unread", "offset 1", "version 9"]).offsets(), [1, 2]);
}

#[test]
fn a_denial_prints_the_acl_whether_or_not_the_topic_may_be_described() {
    let describes = with([commit(1)]).allow_anonymous(Operation::Describe, &[], &["*"]);
    for cluster in [with([commit(1)]).with_authorizer(), describes] {
        let output = commits(&cluster.start()).run().exits(1);
        assert_eq!(output.stdout, "");
        output.says(&["topic-denied", "--operation Read --topic __consumer_offsets"]);
    }
    let reads = with([commit(1)]).allow_anonymous(Operation::Read, &[], &[OFFSETS_TOPIC]);
    assert_eq!(History::whole(commits(&reads.start())).offsets(), [1]);
}

#[test]
fn an_empty_history_is_explained() {
    let sim = with([]).group(Group::share("queue")).group(Group::classic("billing")).start();
    let none = |group: &str| History::of(at(&sim, &format!("commits -g {group}")), "none", 1);
    none("biling").finds(&["group-not-found", "Did you mean billing?"]);
    none("queue").finds(&["share group"]);
    let ignoring = at(&sim, "commits -g biling --ignore group-not-found").run();
    ignoring.exits(1).says(&["hidden by --ignore"]).hides("has no commit");
    assert_eq!(none("g").finds(&["has commits, but none is in"]).summary["commits"], Value::Null);
    at(&sim, "commits -g billing").run().exits(0).says(&["Group billing has no commit."]);
    sim.change(|cluster| cluster.topics.remove(OFFSETS_TOPIC));
    none("g").finds(&["has no __consumer_offsets"]);
    assert_eq!(sim.log().auto_created, [""; 0]);
}

#[test]
fn bad_usage_bad_settings_and_a_dead_address_have_their_statuses() {
    for arguments in ["", "-g a -g b", "-g a --group-regex b", "-g a --since 0s"] {
        lagprobe("commits -b 127.0.0.1:1").args(arguments).run().exits(2);
    }
    History::of(lagprobe("commits -g g -F absent.properties"), "none", 2)
        .finds(&["config-invalid"]);
    let closed = ClosedPort::reserve();
    History::of(lagprobe(&format!("commits -g g -b {}", closed.address())), "none", 1)
        .finds(&["connection-refused"]);
}

#[test]
fn a_closed_pipe_ends_the_scan_quietly() {
    let sim = many().start();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(in_small_pages(&sim).run_into(writer).exits(0).stderr, "");
    assert_eq!(sim.log().count(Api::Fetch), 1);
}

#[test]
fn since_is_not_stopped_by_an_empty_segment() {
    let aged = |hours| Batch::offset("g", "t", 0, Some(hours), hours_ago(hours));
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1()] {
        for (empty_before, first_fetched) in [(2, 1), (0, 0)] {
            let mut cluster = with([900, 6, 3, 2].map(aged)).profile(profile.clone());
            cluster.offsets_partition_mut("g").empty_segments.push((empty_before, hours_ago(3)));
            let sim = cluster.start();
            assert_eq!(History::whole(commits(&sim).args("--since 4h")).offsets(), [3, 2]);
            let request: kafka_protocol::messages::FetchRequest =
                sim.log().of(Api::Fetch).next().unwrap().decode();
            assert_eq!(request.topics[0].partitions[0].fetch_offset, first_fetched);
            assert_eq!(History::whole(commits(&sim).args("--since 1h")).offsets(), [0; 0]);
        }
    }
}

#[test]
fn a_cluster_that_keeps_the_group_in_another_partition_gives_no_complete_history() {
    // The scan reads a partition that broker 2 leads. When the coordinator is asked for, it is broker 3.
    let sim = with([Batch::offset("h", "t", 0, Some(1), hours_ago(0))]).start();
    sim.on(Api::FindCoordinator).times(1).change(|cluster| cluster.move_coordinator("g", 3));
    History::of(commits(&sim).args("--since 1h"), "none", 1)
        .finds(&["batches-unread", "broker 2 leads that partition, but broker 3 coordinates"]);

    let mut cluster = with([]).profile(Profile::redpanda());
    cluster.id = "redpanda.0c1f".into();
    let sim = cluster.start();
    History::of(commits(&sim).args("--since 1h"), "none", 1).finds(&["Redpanda", "--window"]);
    sim.change(|cluster| cluster.offsets_partition_mut("g").append([commit(1)]));
    History::whole(commits(&sim).args("-t other"));
}
