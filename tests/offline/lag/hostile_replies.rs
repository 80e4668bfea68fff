//! Replies that no broker should send. The runner fails any test whose program panics, hangs or
//! allocates a gigabyte.

use std::process::Stdio;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::sim::{Action, Api, Cluster, Group, Member, Profile, Sim, Subtopology, Topic, Writer};
use crate::support::{at, lag, shop};

const HUGE: [u8; 4] = i32::MAX.to_be_bytes();
const HUGE_VARINT: [u8; 5] = [0xff, 0xff, 0xff, 0xff, 0x07];
const PATCHES: &[&[u8]] = &[&HUGE, &HUGE_VARINT, &[0], &[0x80], &[0xff; 8]];

fn broken_replies() -> [(&'static str, Action); 9] {
    let after_throttle_time = |count: &[u8]| Action::body([&[0; 4], count, count].concat());
    [
        ("a frame of 2 GiB", Action::Raw(HUGE.into())),
        ("a frame of negative length", Action::Raw(vec![0xff; 8])),
        ("a frame too short for a header", Action::Raw(vec![0, 0, 0, 1, 0])),
        ("another request's reply", Action::Raw([&[0, 0, 0, 4], &HUGE[..]].concat())),
        ("a frame cut by a close", Action::Cut(11)),
        ("an empty body", Action::body([])),
        ("half a body", Action::edit(|body| body.truncate(body.len() / 2))),
        ("a count of two billion", after_throttle_time(&HUGE)),
        ("a compact count of two billion", after_throttle_time(&HUGE_VARINT)),
    ]
}

#[test]
fn a_broken_reply_about_log_ends_costs_only_that_brokers_rows() {
    for profile in [Profile::kafka_4_4(), Profile::kafka_1_1()] {
        for (name, action) in broken_replies() {
            println!("{name}");
            let sim = shop().profile(profile.clone()).start();
            sim.on(Api::ListOffsets).at(3).reply(action);
            let report = lag(&sim).without_deadline().json();
            report.is("partial", 3).totals(&["billing 110 (1)", "stopped 40"]);
        }
    }
}

#[test]
fn a_broken_reply_about_groups_costs_only_that_brokers_groups() {
    for api in [Api::ListGroups, Api::DescribeGroups, Api::OffsetFetch] {
        for (name, action) in broken_replies() {
            println!("{name} from {api:?}");
            let unlucky = Group::classic("unlucky").member(Member::new("m")).coordinator(3);
            let sim = shop().group(unlucky.commits("payments", [0])).start();
            sim.on(api).at(3).reply(action);
            let report = lag(&sim).without_deadline().json();
            report.is("partial", 3).group_has("stopped", json!({"lag": 40}));
        }
    }
}

#[test]
fn a_broken_greeting_or_metadata_gives_no_lag_and_a_reason() {
    for api in [Api::ApiVersions, Api::Metadata] {
        for (name, action) in broken_replies() {
            println!("{name} from {api:?}");
            let sim = shop().start();
            sim.on(api).reply(action);
            let report = lag(&sim).without_deadline().json();
            assert_eq!(report.is("none", 1).json["findings"][0]["severity"], "error");
        }
    }
}

#[test]
fn an_absurd_count_is_reported_as_a_malformed_reply() {
    let sim = shop().start();
    sim.on(Api::OffsetFetch).at(2).reply(Action::body([&[0; 4], &HUGE_VARINT[..]].concat()));
    lag(&sim).json().warns(&["malformed-reply"]).finds("malformed-reply", &["OffsetFetch"]);
}

#[test]
fn a_declared_length_is_not_allocated_before_the_bytes_come() {
    let sim = shop().start();
    sim.on(Api::ListOffsets).at(3).reply(Action::Raw(2_000_000_000u32.to_be_bytes().into()));
    let report = lag(&sim).args("--max-reply-size 2147483647").with_short_deadline().json();
    report.is("partial", 3).totals(&["billing 110 (1)", "stopped 40"]);
}

#[test]
fn a_reply_over_the_limit_names_the_flag_that_raises_it() {
    let wide = Group::memberless("wide").commits("wide", [0; 1000]);
    let sim = shop().topic(Topic::new("wide", [1; 1000])).group(wide).start();
    let run = |limit| lag(&sim).args("-g wide --max-reply-size").arg(limit).run();
    run("8000").exits(1).says(&["--max-reply-size"]);
    run("800000").exits(0);
}

#[test]
fn a_web_server_is_not_kafka() {
    let sim = shop().start();
    sim.intercept(|_, _| Action::Raw(b"HTTP/1.1 400 Bad Request\r\n\r\n".into()));
    lag(&sim).without_deadline().json().is("none", 1).finds("not-kafka", &["HTTP"]);
}

#[test]
fn a_reply_that_leaves_out_what_was_asked_for_gives_no_number() {
    let nothing = Writer::new(true).i32(0).count(0).finish();
    for (api, totals) in [
        (Api::ListOffsets, ["billing 60 (1)", "stopped 40 (1)"]),
        (Api::OffsetFetch, ["billing 110", "stopped ? (?)"]),
    ] {
        let sim = shop().start();
        sim.on(api).at(2).reply(Action::body(nothing.clone()));
        lag(&sim).without_deadline().json().is("partial", 3).totals(&totals);
    }
}

#[test]
fn an_impossible_log_offset_is_no_number() {
    for (start, end) in [(0, -1), (0, i64::MIN), (i64::MIN, -7), (400, 350)] {
        let sim = shop().start();
        sim.change(|cluster| {
            let partition = cluster.partition_mut("orders", 2);
            (partition.log_start, partition.high_watermark) = (start, end);
        });
        lag(&sim).json().is("partial", 3).row_has("billing", 2, json!({"status": "unavailable"}));
    }
}

#[test]
fn a_total_too_large_for_64_bits_is_a_lower_bound() {
    let group = Group::memberless("g").commits("t", [0; 3]);
    let sim = Cluster::new(1).topic(Topic::new("t", [i64::MAX; 3])).group(group).start();
    let table = lag(&sim).run().stdout;
    assert!(table.contains(&format!(">={}", u64::MAX - 1)), "{table}");
    at(&sim, "check --crit-lag 5").run().exits(2);
}

fn with_one_row() -> Sim {
    let group = Group::memberless("g").commits("t", [10]);
    Cluster::new(1).topic(Topic::new("t", [100])).group(group).start()
}

/// OffsetFetch's reply for group `g`, with this list of topics.
fn commits_reply(topics: &[u8]) -> Action {
    let mut body = Writer::new(true);
    Action::body(body.i32(0).count(1).string("g").raw(topics).i16(0).tags().finish())
}

#[test]
fn a_null_list_or_name_is_malformed_and_not_empty() {
    let unnamed = Writer::new(true).count(1).null_string().count(0).finish();
    for topics in [vec![0], unnamed] {
        let sim = with_one_row();
        sim.on(Api::OffsetFetch).reply(commits_reply(&topics));
        lag(&sim).json().is("none", 1).warns(&["malformed-reply"]);
    }
}

#[test]
fn two_answers_for_one_partition_give_a_number_only_if_they_agree() {
    let commits = |offsets: [i64; 2]| {
        let mut topics = Writer::new(true);
        topics.count(1).string("t").count(2);
        for offset in offsets {
            topics.i32(0).i64(offset).i32(-1).string("").i16(0).tags();
        }
        (Api::OffsetFetch, commits_reply(&topics.finish()))
    };
    let log_offsets = |offsets: [i64; 2]| {
        let mut body = Writer::new(true);
        body.i32(0).count(1).string("t").count(2);
        for offset in offsets {
            body.i32(0).i16(0).i64(-1).i64(offset).i32(-1).tags();
        }
        (Api::ListOffsets, Action::body(body.tags().finish()))
    };
    let report_with = |(api, action)| {
        let sim = with_one_row();
        sim.on(api).reply(action);
        lag(&sim).json()
    };
    report_with(commits([40, 40])).totals(&["g 60"]);
    report_with(log_offsets([10, 10])).totals(&["g 0"]);
    for contradiction in [commits([40, 100]), log_offsets([100, 10])] {
        report_with(contradiction).is("none", 1).finds("malformed-reply", &["two answers"]);
    }
}

#[test]
fn a_reply_padded_with_empty_topics_is_refused_within_a_memory_limit() {
    const PADDING: usize = 2_000_000;
    let empty = Writer::new(true).string("t").count(0).finish();
    let mut topics = Writer::new(true);
    let topics =
        topics.count(PADDING).raw(&empty.repeat(PADDING - 1)).string("t").count(0).finish();
    let log_offsets = Action::body(Writer::new(true).i32(0).raw(&topics).finish());
    for (api, action) in
        [(Api::OffsetFetch, commits_reply(&topics)), (Api::ListOffsets, log_offsets)]
    {
        let sim = with_one_row();
        sim.on(api).reply(action);
        lag(&sim).without_deadline().within_megabytes(128).run().exits(1).says(&["padded"]);
    }
}

#[test]
fn csv_far_larger_than_the_replies_is_not_held_in_memory() {
    let member = Member::new(&"m".repeat(30_000)).assigned("t", 0..5000);
    let group = Group::classic("g").member(member).commits("t", [0; 5000]);
    let sim = Cluster::new(1).topic(Topic::new("t", [1; 5000])).group(group).start();
    let run = lag(&sim).args("--format csv").without_deadline().within_megabytes(128);
    run.run_into(Stdio::null()).exits(0);
}

#[test]
fn garbage_member_bytes_leave_the_lag_of_the_commits() {
    let one_topic = || {
        let mut writer = Writer::new(false);
        writer.i16(0).count(1).string("payments");
        writer
    };
    for bytes in [
        vec![0],
        b"{\"json\": true}".into(),
        [&[0, 0], &HUGE[..]].concat(),
        [&[0, 0], &i32::MIN.to_be_bytes()[..]].concat(),
        one_topic().raw(&HUGE).finish(),
        one_topic().i32s(&[i32::MAX, i32::MIN]).i32(-1).finish(),
    ] {
        let member = Member::new("m").raw_subscription(&*bytes).raw_assignment(bytes);
        let sim = shop().group(Group::classic("odd").member(member).commits("payments", [45]));
        lag(&sim.start())
            .without_deadline()
            .json()
            .group_has("odd", json!({"lag": 5, "members": 1}))
            .group_has("billing", json!({"lag": 110, "coverage": "complete"}));
    }
}

fn with_every_api_in_use() -> Cluster {
    let member = || Member::new("m").assigned("orders", 0..3).tasks(0, 0..3);
    let streams = Group::streams("streams").subtopology(Subtopology::reading(["orders"]));
    [Group::consumer("consumer"), Group::share("share"), streams]
        .map(|group| group.member(member()).commits("orders", [1, 2, 3]))
        .into_iter()
        .fold(shop(), Cluster::group)
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    })]

    /// Metadata is left out: a changed host or port would have the client dial a stranger.
    #[test]
    fn overwriting_part_of_a_reply_still_gives_a_consistent_report(
        api in prop::sample::select(&[
            Api::ApiVersions,
            Api::ListGroups,
            Api::DescribeGroups,
            Api::ConsumerGroupDescribe,
            Api::ShareGroupDescribe,
            Api::StreamsGroupDescribe,
            Api::OffsetFetch,
            Api::DescribeShareGroupOffsets,
            Api::ListOffsets,
        ][..]),
        place: Index,
        patch in prop::sample::select(PATCHES),
    ) {
        let sim = with_every_api_in_use().start();
        sim.on(api).reply(Action::edit(move |body| {
            let start = place.index(body.len());
            body[start..].iter_mut().zip(patch).for_each(|(old, new)| *old = *new);
        }));
        let report = lag(&sim).with_short_deadline().json();
        let exit_status = match report.json["coverage"].as_str() {
            Some("complete" | "unverified") => 0,
            Some("partial") => 3,
            _ => 1,
        };
        prop_assert_eq!(report.output.status, Some(exit_status));
    }
}
