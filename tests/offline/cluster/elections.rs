//! Groups whose coordinator changes while they are listed.

use crate::sim::{
    ANONYMOUS, Action, Api, Cluster, OFFSETS_TOPIC, Operation, Profile, Resource, Sim, code,
};
use crate::support::{guarded, lag, lagprobe, shop};

/// The three ways to check a coordinator: DescribeGroups, a batched OffsetFetch, and one OffsetFetch each.
fn profiles() -> [Profile; 3] {
    let kafka_3 = Profile::kafka_4_4().without(Api::ConsumerGroupDescribe);
    [Profile::kafka_4_4(), kafka_3, Profile::kafka_1_1()]
}

/// Each leaves `stopped` out of every list.
const ELECTIONS: [fn(&mut Cluster); 3] = [
    |cluster| cluster.begin_election("stopped", 3),
    // The one that has not heard is the bootstrap broker.
    |cluster| cluster.begin_election("stopped", 1),
    |cluster| cluster.delay_loading("stopped"),
];

#[test]
fn an_election_is_waited_for() {
    for profile in profiles() {
        for begin in ELECTIONS {
            let sim = shop().profile(profile.clone()).start();
            sim.change(begin);
            sim.on(Api::ListGroups).skip(4).change(Cluster::settle_elections);
            lag(&sim).without_deadline().json().is_the_whole_shop();
        }
    }
}

#[test]
fn an_election_that_does_not_end_makes_the_result_partial() {
    for (begin, evidence) in ELECTIONS.into_iter().zip(["broker 3", "broker 1", "broker 2"]) {
        let sim = shop().start();
        sim.change(begin);
        let report = lag(&sim).with_short_deadline().json();
        report.is("partial", 3).totals(&["billing 110"]).warns(&["coordinator-unavailable"]);
        report.finds("coordinator-unavailable", &[OFFSETS_TOPIC, evidence, "NOT_COORDINATOR"]);
    }
}

#[test]
fn accepting_hidden_names_does_not_accept_an_election_that_can_be_seen() {
    for code in ["groups-may-be-hidden", "topics-may-be-hidden"] {
        let sim = shop().start();
        sim.change(|cluster| cluster.begin_election("stopped", 3));
        lag(&sim).with_short_deadline().arg("--ignore").arg(code).json().is("partial", 3);
    }
}

#[test]
fn a_deposed_leader_does_not_vouch_for_a_partition_that_its_heir_has_yet_to_load() {
    let sim = shop().start();
    sim.change(|cluster| {
        cluster.withhold_elections_from(2);
        cluster.begin_election("stopped", 3);
    });
    lag(&sim).with_short_deadline().json().is("partial", 3).warns(&["coordinator-unavailable"]);
}

#[test]
fn a_coordinator_that_resigns_before_its_metadata_says_so_is_not_believed() {
    let sim = shop().start();
    sim.on(Api::ListGroups).at(2).times(1).change(|cluster| cluster.delay_loading("stopped"));
    sim.on(Api::ListGroups).at(2).skip(1).change(Cluster::settle_elections);
    lag(&sim).json().is_the_whole_shop();
}

#[test]
fn a_coordinator_that_is_ready_only_just_after_its_list_is_asked_again() {
    let sim = shop().start();
    sim.change(|cluster| cluster.delay_loading("stopped"));
    let mut has_listed = false;
    sim.intercept(move |request, cluster| {
        if request.broker == 2 && std::mem::replace(&mut has_listed, request.api == Api::ListGroups)
        {
            cluster.settle_elections();
        }
        Action::Answer
    });
    lag(&sim).json().is_the_whole_shop();
}

#[test]
fn a_quiet_cluster_is_listed_once_between_two_checks() {
    for profile in profiles() {
        let sim = shop().profile(profile).start();
        lag(&sim).json().is_the_whole_shop();
        let log = sim.log();
        let mut order: Vec<_> = (log.requests.iter().filter(|request| request.broker == 2))
            .filter_map(|request| match request.api {
                Api::ListGroups => Some("list"),
                _ if request.checks_coordinator() => Some("check"),
                _ => request.mentions(OFFSETS_TOPIC).then_some("view"),
            })
            .collect();
        order.dedup();
        assert_eq!(order, ["view", "check", "list", "check", "view"]);
        assert_eq!(log.count(Api::ListGroups), 3);
    }
}

/// For this many ListGroups requests, `stopped` has just left the broker that is asked.
fn dodge_listings(sim: &Sim, mut times: usize) {
    sim.intercept(move |request, cluster| {
        if request.api == Api::ListGroups && times > 0 {
            times -= 1;
            cluster.move_coordinator("stopped", request.broker % 3 + 1);
        }
        Action::Answer
    });
}

#[test]
fn a_group_that_moves_between_two_brokers_listings_is_not_lost() {
    let without_sight_of_the_offsets_topic = guarded(&["*"], &["orders", "payments"]);
    for (cluster, coverage) in
        [(shop(), "complete"), (without_sight_of_the_offsets_topic, "unverified")]
    {
        let sim = cluster.start();
        dodge_listings(&sim, 3);
        let report = lag(&sim).args("-t orders -t payments").json();
        report.is(coverage, 0).totals(&["billing 110", "stopped 40"]);
    }
}

#[test]
fn a_listing_is_partial_while_groups_keep_moving() {
    let sim = shop().start();
    dodge_listings(&sim, usize::MAX);
    let report = lag(&sim).with_short_deadline().json();
    report.is("partial", 3).totals(&["billing 110"]).warns(&["coordinator-unavailable"]);
}

#[test]
fn a_listing_is_unverified_if_the_offsets_topic_cannot_be_looked_at() {
    let sim = shop().start();
    sim.change(|cluster| cluster.offsets_partition_mut("stopped").elect(None));
    sim.intercept(|request, _| match request.mentions(OFFSETS_TOPIC) {
        true => Action::Error(code::UNKNOWN_SERVER_ERROR),
        false => Action::Answer,
    });
    lag(&sim).json().is("unverified", 0).finds("groups-may-be-hidden", &["UNKNOWN_SERVER_ERROR"]);
}

#[test]
fn a_user_who_may_not_describe_the_offsets_topic_is_told_to_get_that_right() {
    let sim = guarded(&["*"], &["orders", "payments"]).start();
    let report = lag(&sim).args("--ignore topics-may-be-hidden").json();
    report.is("unverified", 0).warns(&["groups-may-be-hidden"]);
    report.finds("groups-may-be-hidden", &[&format!(r#""--topic","{OFFSETS_TOPIC}""#)]);
    let accepted = "--ignore topics-may-be-hidden --ignore groups-may-be-hidden";
    lag(&sim).args(accepted).json().is_the_whole_shop();
    assert_eq!(sim.log().denials, [Resource::topic(OFFSETS_TOPIC)]);

    let granted = guarded(&["*"], &["orders", "payments", OFFSETS_TOPIC]).start();
    lag(&granted).args("-t orders -t payments").json().is_the_whole_shop();
}

#[test]
fn a_user_who_may_not_check_the_coordinators_is_denied_once_and_not_for_each_partition() {
    let cluster = guarded(&["billing", "stopped"], &["*"]);
    let sim = cluster.allow(ANONYMOUS, Operation::Describe, Resource::Cluster).start();
    let report = lag(&sim).json();
    report.is("unverified", 0).totals(&["billing 110", "stopped 40"]);
    report.finds("groups-may-be-hidden", &["group prefix lagprobe-coordinator-check"]);
    assert_eq!(sim.log().requests.iter().filter(|it| it.checks_coordinator()).count(), 1);
}

#[test]
fn a_check_that_is_never_answered_costs_no_group() {
    let sim = shop().start();
    sim.intercept(|request, _| match request.checks_coordinator() {
        true => Action::Silence,
        false => Action::Answer,
    });
    lag(&sim).json().is("unverified", 0).totals(&["billing 110", "stopped 40"]);
}

#[test]
fn groups_without_an_offsets_topic_are_unverified_and_no_groups_are_complete() {
    let hidden = Profile { shows_offsets_topic: false, ..Profile::kafka_4_4() };
    let report = lag(&shop().profile(hidden).start()).json();
    report.is("unverified", 0).finds("groups-may-be-hidden", &["shows no __consumer_offsets"]);

    let sim = Cluster::new(2).start();
    sim.change(|cluster| cluster.topics.remove(OFFSETS_TOPIC));
    lag(&sim).json().is("complete", 0).totals(&[]);
    assert_eq!(sim.log().auto_created, [""; 0]);
}

#[test]
fn a_service_that_places_groups_by_another_hash_is_judged_by_its_brokers_views() {
    let mut cluster = shop().profile(Profile::redpanda());
    cluster.placement_shift = 1;
    let sim = cluster.start();
    lag(&sim).json().is_the_whole_shop();
    assert_eq!(sim.log().count(Api::ListGroups), 3);

    sim.change(|cluster| {
        cluster.begin_election("stopped", cluster.coordinator("stopped").unwrap() % 3 + 1)
    });
    lag(&sim).with_short_deadline().json().is("partial", 3).warns(&["coordinator-unavailable"]);
}

#[test]
fn a_stored_listing_is_complete_only_with_its_proof_or_from_before_there_was_one() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("saved.json");
    lag(&shop().start()).arg("--save").path(&path).run().exits(0);
    let (saved, proved) = (std::fs::read_to_string(path).unwrap(), r#""listing":"proved","#);
    assert!(saved.contains(proved), "{saved}");
    let with = |proof: &str| {
        lagprobe("lag --from saved.json").file("saved.json", saved.replace(proved, proof))
    };
    with(proved).json().is_the_whole_shop();
    with("").json().is_the_whole_shop();
    with(r#""listing":"not_asked","#).json().is("unverified", 0).warns(&["groups-may-be-hidden"]);
    with(r#""listing":"not_asked","#).args("-g billing").json().is("complete", 0);
    with(r#""listing":{"unanswered":[[3,999]]},"#).run().exits(2).says(&["damaged"]);
    with(r#""listing":{"unchecked":999},"#).run().exits(2).says(&["damaged"]);
}
