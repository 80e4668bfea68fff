//! Each type of group is read through its own APIs, with no flag from the user.

use serde_json::json;

use crate::sim::{Action, Api, Cluster, Commit, Group, Member, Profile, Subtopology, Writer, code};
use crate::support::{lag, shop};

fn every_type() -> Cluster {
    let modern = Group::consumer("modern")
        .member(Member::new("modern-1").assigned("orders", 0..3))
        .commits("orders", [90, 190]);
    let jobs = Group::share("jobs")
        .member(Member::new("jobs-1").assigned("payments", 0..2))
        .commit("payments", 0, Commit::share(30, Some(6)))
        .commit("payments", 1, Commit::share(50, Some(0)));
    let counting = Subtopology { repartition_sources: vec!["payments".into()], ..<_>::default() };
    let standby = Member { standby_tasks: vec![(0, vec![0, 1, 2])], ..Member::new("app-2") };
    let app = Group::streams("app")
        .subtopology(Subtopology::reading(["orders"]))
        .subtopology(counting)
        .member(Member::new("app-1").tasks(0, 0..3))
        .member(standby.tasks(1, 0..2))
        .commits("orders", [99, 198, 297])
        .commits("payments", [40]);
    let flink = Group::memberless("flink").commits("orders", [75, 200, 300]);
    [modern, jobs, app, flink, Group::connect("connect")].into_iter().fold(shop(), Cluster::group)
}

#[test]
fn each_type_is_labelled_and_read_whether_listed_or_named() {
    let named = "-g app -g billing -g connect -g flink -g jobs -g modern -g stopped";
    let without_types = Profile::kafka_4_4().with(Api::ListGroups, 0..=4);
    for (profile, arguments) in
        [(Profile::kafka_4_4(), ""), (Profile::kafka_4_4(), named), (without_types, "")]
    {
        let report = lag(&every_type().profile(profile).start()).args(arguments).json();
        report.is("complete", 0).totals(&[
            "app 16 (1)",
            "billing 110",
            "connect ?",
            "flink 25",
            "jobs 14",
            "modern 20 (1)",
            "stopped 40",
        ]);
        for (name, kind, state, members) in [
            ("app", "streams", "Stable", 2),
            ("billing", "classic", "Stable", 2),
            ("connect", "classic", "Stable", 1),
            ("flink", "classic", "Empty", 0),
            ("jobs", "share", "Stable", 1),
            ("modern", "consumer", "Stable", 1),
            ("stopped", "classic", "Empty", 0),
        ] {
            report.group_has(name, json!({"type": kind, "state": state, "members": members}));
        }
    }
}

#[test]
fn each_row_names_the_member_that_holds_it() {
    let report = lag(&every_type().start()).json();
    for (group, row, client, host) in [
        ("billing", 0, "till-1", "/10.0.0.1"),
        ("billing", 1, "till-2", "/10.0.0.2"),
        ("modern", 2, "modern-1", "/10.0.0.1"),
        ("jobs", 0, "jobs-1", "/10.0.0.1"),
        ("app", 0, "app-1", "/10.0.0.1"),
        ("app", 4, "app-2", "/10.0.0.1"),
    ] {
        let member = json!({"id": format!("{client}-id"), "client_id": client, "host": host});
        report.row_has(group, row, json!({"member": member}));
    }
}

#[test]
fn a_connect_group_is_labelled_and_is_no_error() {
    let sim = shop().group(Group::connect("workers")).start();
    lag(&sim).args("-g workers").json().is("complete", 0).rows("workers", &[]).warns(&[]);
    let table = lag(&sim).run().exits(0).stdout;
    assert!(table.lines().any(|row| row.contains("workers") && row.contains("connect")), "{table}");
}

#[test]
fn a_share_groups_lag_is_the_brokers_figure_and_not_end_minus_start() {
    let fields = json!({"status": "ok", "committed": 30, "log_end": 50, "lag": 14});
    lag(&every_type().start()).json().row_has("jobs", 0, fields);
}

#[test]
fn a_share_partition_is_unavailable_where_the_broker_gives_no_lag() {
    let sim = every_type().start();
    sim.change(|c| c.group_mut("jobs").set_commit("payments", 0, Commit::share(30, None)));
    let report = lag(&sim).args("-g jobs").json();
    report.is("partial", 3).rows("jobs", &["payments-0 unavailable ?", "payments-1 ok 0"]);

    let kafka_4_1 = Profile::kafka_4_4().with(Api::DescribeShareGroupOffsets, 0..=0);
    lag(&every_type().profile(kafka_4_1).start())
        .json()
        .is("partial", 3)
        .rows("jobs", &["payments-0 unavailable ?", "payments-1 unavailable ?"]);
}

#[test]
fn apis_that_are_advertised_but_switched_off_are_no_fault() {
    let disabled = vec![
        Api::ConsumerGroupDescribe,
        Api::ShareGroupDescribe,
        Api::StreamsGroupDescribe,
        Api::DescribeShareGroupOffsets,
    ];
    let sim = shop().profile(Profile { disabled, ..Profile::kafka_4_4() }).start();
    lag(&sim).args("-g billing -g stopped").json().is_the_whole_shop();
    lag(&sim).args("-g absent").json().is("none", 1).warns(&["group-not-found"]);
}

#[test]
fn a_kip_848_group_that_the_classic_api_calls_dead_is_alive() {
    let kafka_3_9 =
        Profile::kafka_4_4().with(Api::DescribeGroups, 0..=5).with(Api::ListGroups, 0..=4);
    lag(&every_type().profile(kafka_3_9).start())
        .args("-g modern")
        .json()
        .group_has("modern", json!({"type": "consumer", "state": "Stable", "members": 1}));
}

#[test]
fn a_rebalancing_group_with_no_assignments_has_the_lag_of_its_commits() {
    let joining = Group::classic("joining")
        .in_state("PreparingRebalance")
        .member(Member::new("m").raw_assignment([]))
        .commits("payments", [45, 45]);
    lag(&shop().group(joining).start())
        .args("-g joining")
        .json()
        .is("complete", 0)
        .group_has("joining", json!({"state": "PreparingRebalance", "members": 1, "lag": 10}));
}

#[test]
fn member_bytes_of_older_and_future_versions_are_read() {
    for (version, tail) in [(0, &b""[..]), (99, &[0xff; 40])] {
        let start = || {
            let mut writer = Writer::new(false);
            writer.i16(version).count(1).string("payments");
            writer
        };
        let member = Member::new("m")
            .raw_subscription(start().i32(-1).raw(tail).finish())
            .raw_assignment(start().i32s(&[1]).i32(-1).raw(tail).finish());
        let sim = shop().group(Group::classic("g").member(member)).start();
        let report = lag(&sim).args("--ignore partition-unread").json();
        report.is("complete", 0).rows("g", &["payments-1 no_commit ?"]);
    }
}

#[test]
fn a_share_group_that_cannot_be_described_is_not_said_to_have_no_commit() {
    let sim = every_type().start();
    sim.on(Api::ShareGroupDescribe).reply(Action::Error(code::UNKNOWN_SERVER_ERROR));
    let report = lag(&sim).args("-g jobs -t payments").json();
    report.is("none", 1).group_has("jobs", json!({"lag": null}));
    assert!(!report.to_string().contains("no_commit"), "{report}");
}
