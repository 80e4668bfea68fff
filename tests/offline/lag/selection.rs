//! Choosing groups and topics, and what it means when the choice comes up empty.

use crate::sim::{Api, ClosedPort, Cluster, Group, OFFSETS_TOPIC};
use crate::support::{lag, lagprobe, shop};

fn cluster() -> Cluster {
    let both = Group::memberless("billing-eu").commits("orders", [99]).commits("payments", [48]);
    shop().group(both)
}

#[test]
fn flags_choose_groups_and_topics() {
    let sim = cluster().start();
    for (arguments, totals) in [
        ("", &["billing 110", "billing-eu 3 (3)", "stopped 40"][..]),
        ("-g billing", &["billing 110"]),
        ("--group stopped -g billing -g billing", &["billing 110", "stopped 40"]),
        ("--group-regex bill.*", &["billing 110", "billing-eu 3 (3)"]),
        ("--group-regex billing|stop", &["billing 110"]),
        ("--exclude-group billing", &["billing-eu 3 (3)", "stopped 40"]),
        ("--group-regex bill.* --exclude-group .*-eu", &["billing 110"]),
        ("-g stopped --group-regex .*-eu", &["billing-eu 3 (3)", "stopped 40"]),
        ("-t payments", &["billing-eu 2 (1)", "stopped 40"]),
        ("--topic orders -t payments", &["billing 110", "billing-eu 3 (3)", "stopped 40"]),
        ("-g billing-eu -t payments -t payments", &["billing-eu 2 (1)"]),
    ] {
        lag(&sim).args(arguments).json().is("complete", 0).totals(totals);
    }
}

#[test]
fn groups_that_are_filtered_out_are_never_asked_about() {
    for arguments in ["--exclude-group stopped", "--group-regex billing"] {
        let sim = shop().start();
        lag(&sim).args(arguments).json().totals(&["billing 110"]);
        assert!(!sim.log().requests.iter().any(|request| request.mentions("stopped")));
    }
}

#[test]
fn a_missing_group_gives_none_alone_and_partial_beside_another() {
    let sim = shop().start();
    let alone = lag(&sim).args("-g biling").without_deadline().json();
    alone.is("none", 1).warns(&["group-not-found"]).finds("group-not-found", &["biling"]);

    let beside = lag(&sim).args("-g biling -g billing").json();
    beside.is("partial", 3).warns(&["group-not-found"]);
    assert_eq!(beside.group("billing")["coverage"], "complete");
}

#[test]
fn a_missing_topic_is_reported() {
    lag(&shop().start())
        .args("-g billing -t orders -t ordrs")
        .without_deadline()
        .json()
        .is("partial", 3)
        .finds("topic-not-found", &["ordrs"])
        .rows("billing", &["orders-0 ok 60", "orders-1 ok 50", "orders-2 ok 0"]);
}

#[test]
fn an_empty_cluster_seen_in_full_is_complete() {
    let sim = Cluster::new(2).start();
    lag(&sim).json().is("complete", 0).totals(&[]);
    sim.change(|cluster| cluster.topics.remove(OFFSETS_TOPIC));
    lag(&sim).json().is("complete", 0).totals(&[]);
    assert_eq!(sim.log().count(Api::ListGroups), 4);
}

#[test]
fn a_pattern_that_matches_no_group_is_complete_and_empty() {
    lag(&shop().start()).args("--group-regex nothing").json().is("complete", 0).totals(&[]);
}

#[test]
fn ignoring_a_code_drops_the_finding_and_keeps_the_row() {
    let sim = shop().group(Group::memberless("mirror").commits("payments", [1000, 50])).start();
    lag(&sim)
        .args("--ignore commit-beyond-log-end")
        .json()
        .warns(&[])
        .rows("mirror", &["payments-0 beyond_log_end ?", "payments-1 ok 0"]);
}

#[test]
fn a_named_topic_adds_no_finding_to_a_cluster_that_cannot_be_reached() {
    let closed = ClosedPort::reserve();
    lagprobe(&format!("lag -b {} -t orders", closed.address()))
        .json()
        .warns(&["connection-refused"]);
}
