//! Brokers that are away, astray, slow or unlike each other.

use std::time::Duration;

use super::{Diagnosis, UNRESOLVABLE, doctor, doctor_at};
use crate::sim::{Action, Api, ClosedPort, Cluster, Group, Member, Profile, Topic, code};
use crate::support::{lag, shop};

#[test]
fn addresses_that_all_lead_nowhere_are_misadvertised() {
    let closed = ClosedPort::reserve();
    let sim = shop().each_broker(|broker| broker.port = closed.address().port()).start();
    doctor(&sim)
        .args("-g billing")
        .json()
        .diagnoses("advertised-unreachable")
        .cites(&[&sim.bootstrap(), &closed.address().to_string()])
        .stumbles_on("(tls) (login) brokers (rights) (offsets)");
}

#[test]
fn the_reroute_for_a_lone_broker_works_as_printed() {
    let sim = Cluster::new(1).each_broker(|broker| broker.host = UNRESOLVABLE.into()).start();
    let report = doctor(&sim).json();
    report.diagnoses("advertised-unreachable");
    let fix = report.finding("advertised-unreachable")["fixes"][1]["text"].as_str().unwrap();
    doctor(&sim).args(fix.split_once("add ").unwrap().1).json().diagnoses("");
}

#[test]
fn one_dead_broker_among_live_ones_is_an_outage() {
    let sim = shop().start();
    sim.stop(3);
    doctor(&sim)
        .json()
        .diagnoses("broker-unreachable?")
        .cites(&["broker 3", "connection refused", "group billing"])
        .stumbles_on("(tls) (login) brokers offsets");
    doctor(&sim).args("-g stopped").json().diagnoses("warning broker-unreachable?");

    sim.change(|cluster| cluster.fence(3));
    doctor(&sim).run().exits(0).shows(&["broker 3 holds replicas,"]);
}

#[test]
fn crossed_reroutes_are_blamed_and_not_the_cluster() {
    let sim = shop().start();
    let reroute = |from, to| format!("--resolve {}={}", sim.address(from), sim.address(to));
    let crossed = doctor(&sim).args(&reroute(2, 3)).args(&reroute(3, 2)).json();
    crossed.diagnoses("advertised-wrong-broker?").cites(&["brokers 2 and 3", "each --resolve"]);
    doctor(&sim).args(&reroute(2, 2)).json().diagnoses("");
}

#[test]
fn brokers_that_disown_their_partitions_are_crossed_only_if_several_do() {
    let sim = shop().start();
    for (broker, diagnosis) in [(2, "partition-offline?"), (3, "advertised-wrong-broker?")] {
        sim.on(Api::ListOffsets).at(broker).reply(Action::Error(code::NOT_LEADER_OR_FOLLOWER));
        doctor(&sim).json().diagnoses(diagnosis).cites(&["advertised"]);
    }
}

#[test]
fn a_stranger_at_a_brokers_address_is_no_unfinished_upgrade() {
    let mut other = Cluster::new(1).profile(Profile::kafka_1_1());
    other.id = "other".into();
    let (sim, other) = (shop().start(), other.start());
    sim.change(|cluster| cluster.broker_mut(3).port = other.address(1).port());
    doctor(&sim).json().diagnoses("advertised-wrong-broker").cites(&["advertised.listeners"]);
}

#[test]
fn bootstrap_addresses_must_lead_to_one_cluster() {
    let mut other = shop();
    other.id = "other".into();
    let (sim, other) = (shop().start(), other.start());
    let beside = |address| doctor_at(format!("{},{address}", sim.bootstrap())).json();
    beside(other.address(1)).diagnoses("clusters-differ").cites(&["other", "simulated-cluster"]);
    beside(sim.address(2)).diagnoses("");
}

#[test]
fn a_broker_is_slow_only_if_every_answer_is() {
    let sim = shop().start();
    sim.on(Api::ApiVersions).at(1).times(1).reply(Action::Delay(Duration::from_millis(1100)));
    sim.on(Api::ApiVersions).at(2).reply(Action::Delay(Duration::from_millis(1100)));
    let report = doctor(&sim).json();
    report.diagnoses("warning slow-broker?").cites(&["broker 2 took 1."]);
    report.omits("slow-broker", "broker 1 took 1.1s");
}

#[test]
fn a_quota_is_reported_with_its_pause() {
    for (millis, diagnosis, fact) in [(40, "warning throttled", "40ms"), (0, "", "")] {
        let sim = shop().start();
        sim.on(Api::OffsetFetch).reply(Action::Throttle(Duration::from_millis(millis)));
        doctor(&sim).json().diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
fn versions_are_a_fault_only_where_they_differ_or_do_not_overlap() {
    let current = Profile::kafka_4_4;
    for (most, third, diagnosis, fact) in [
        (Profile::kafka_1_1(), Profile::kafka_1_1(), "", ""),
        (current(), Profile::kafka_1_1(), "warning brokers-differ", "broker 3: likely Kafka 1.1"),
        (current().with(Api::ListOffsets, 0..=2), current().with(Api::ListOffsets, 0..=2), "", ""),
        (
            current().with(Api::ListOffsets, 0..=1),
            current().with(Api::ListOffsets, 0..=1),
            "api-version-mismatch",
            "brokers 1, 2 and 3 speak ListOffsets 0-1, and lagprobe 2-",
        ),
    ] {
        let mut cluster = shop().profile(most);
        cluster.broker_mut(3).profile = third;
        doctor(&cluster.start()).json().diagnoses(diagnosis).cites(&[fact]);
    }
}

#[test]
fn an_unreadable_assignment_is_malformed_only_in_a_consumer_group() {
    let odd = Group::classic("odd").member(Member::new("m").raw_assignment([0, 0, 0x7f]));
    let sim = shop().group(odd).group(Group::connect("workers")).start();
    doctor(&sim).args("-g odd").json().diagnoses("malformed-reply").cites(&["group odd", "m-id"]);
    doctor(&sim).args("-g workers").run().exits(0).shows(&["workers: a connect group,"]);
}

#[test]
fn a_partition_is_offline_only_when_its_last_replica_is() {
    let sim = shop()
        .topic(Topic::new("solo", [20, 20]).only_on([1, 3]))
        .group(Group::memberless("on-solo").commits("solo", [5, 5]))
        .start();
    sim.stop_and_fence(3);
    doctor(&sim).json().diagnoses("partition-offline").cites(&["solo-1", "Bring broker 3 back"]);
    doctor(&sim).args("-g billing").json().diagnoses("");
}

#[test]
fn a_missing_coordinator_is_one_finding_however_it_is_met() {
    let sim = shop().start();
    sim.change(|cluster| cluster.offsets_partition_mut("billing").elect(None));
    for selection in ["", "-g billing", "-g billing --group-regex s.*"] {
        let report = doctor(&sim).args(selection).json();
        report.diagnoses("coordinator-unavailable").cites(&["__consumer_offsets"]);
    }
}

#[test]
fn a_coordinator_that_finishes_loading_in_time_is_no_fault() {
    let sim = shop().start();
    sim.on(Api::OffsetFetch).times(2).reply(Action::Error(code::COORDINATOR_LOAD_IN_PROGRESS));
    doctor(&sim).json().diagnoses("");
}

#[test]
fn a_silent_broker_does_not_cost_the_rows_of_one_that_is_only_slow() {
    let sim = shop().start();
    sim.on(Api::ListGroups).at(3).reply(Action::Silence);
    sim.on(Api::OffsetFetch).at(2).reply(Action::Delay(Duration::from_secs(3)));
    let report = lag(&sim).args("--timeout 8s").json();
    report.is("partial", 3).totals(&["billing 110", "stopped 40"]);
}
