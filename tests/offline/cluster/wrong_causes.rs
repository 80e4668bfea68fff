//! Faults that look like others.

use kafka_protocol::messages::SaslAuthenticateResponse;
use kafka_protocol::protocol::{Encodable, StrBytes};

use crate::sim::{Action, Api, Cluster, Group, Listener, Sim, Topic, code};
use crate::support::{Invocation, PASSWORD, USER, guarded, lag, lagprobe_as, shop, with_login};

/// The shop with these brokers gone, and this `min.insync.replicas` on `orders`.
fn short_of_replicas(cluster: Cluster, fenced: &[i32], min_isr: &str) -> Sim {
    let sim = cluster.start();
    sim.change(|cluster| {
        fenced.iter().for_each(|&id| cluster.fence(id));
        let orders = cluster.topics.get_mut("orders").unwrap();
        orders.configs.insert("min.insync.replicas".into(), min_isr.into());
    });
    sim
}

fn stall(sim: &Sim, requests: usize) {
    let rule = sim.on(Api::ListOffsets).at(1).times(requests);
    rule.reply(Action::Error(code::OFFSET_NOT_AVAILABLE));
}

#[test]
fn a_partition_under_min_isr_is_named_without_waiting_for_the_deadline() {
    let describe_only = || guarded(&["*"], &["*"]);
    for (cluster, fenced, min_isr, certainty, evidence) in [
        (
            shop(),
            &[2, 3][..],
            "2",
            "confirmed",
            "1 of 3 replicas in sync, and min.insync.replicas is 2",
        ),
        (shop(), &[3], "3", "confirmed", "2 of 3 replicas in sync, and min.insync.replicas is 3"),
        (describe_only(), &[2, 3], "2", "suspected", "DescribeConfigs"),
        (describe_only(), &[3], "3", "suspected", "2 of 3 replicas"),
    ] {
        let sim = short_of_replicas(cluster, fenced, min_isr);
        stall(&sim, usize::MAX);
        let report = lag(&sim).args("-g billing").without_deadline().json();
        report.warns(&["under-min-isr"]);
        report.finds(
            "under-min-isr",
            &["orders-0", certainty, evidence, "--under-min-isr-partitions"],
        );
        assert_eq!(sim.log().count(Api::DescribeConfigs), 1);
    }
}

#[test]
fn a_new_leader_with_enough_replicas_is_waited_for() {
    for fenced in [&[][..], &[3]] {
        let sim = short_of_replicas(shop(), fenced, "2");
        stall(&sim, 3 * 8);
        lag(&sim).without_deadline().json().is_the_whole_shop();
    }
}

/// `lag`, after these arguments of the shell's `ulimit`.
fn lag_within(limit: &str, address: &str) -> Invocation {
    let script = format!(r#"ulimit {limit}; exec "$0" "$@""#);
    let run = lagprobe_as("/bin/sh", "-c").arg(&script).arg(env!("CARGO_BIN_EXE_lagprobe"));
    run.args(&format!("lag -b {address}")).without_deadline()
}

fn sixty_brokers() -> Sim {
    let group = Group::memberless("g").commits("wide", [9; 60]);
    Cluster::new(60).topic(Topic::new("wide", [10; 60])).group(group).start()
}

#[test]
fn a_low_soft_limit_on_open_files_is_raised() {
    let sim = sixty_brokers();
    lag_within("-Sn 8", &sim.bootstrap()).json().is("complete", 0).totals(&["g 60"]);
    assert_eq!(sim.log().connections.len(), 60);
}

#[test]
fn more_brokers_than_the_hard_limit_allows_are_read_in_turns() {
    let sim = sixty_brokers();
    sim.change(|cluster| cluster.brokers.values_mut().for_each(|it| it.host = "localhost".into()));
    lag_within("-n 32", &sim.bootstrap()).json().is("complete", 0).totals(&["g 60"]).warns(&[]);
}

#[test]
fn however_few_files_may_be_open_no_broker_or_name_is_blamed() {
    let sim = shop().each_broker(|broker| broker.host = "localhost".into()).start();
    let address = format!("localhost:{}", sim.address(1).port());
    let mut failures = 0;
    for limit in 4..=16 {
        let report = lag_within(&format!("-n {limit}"), &address).json();
        if report.json["coverage"] != "complete" {
            report.warns(&["too-many-open-files"]);
            report.finds("too-many-open-files", &[&format!("may have {limit} files"), "ulimit -n"]);
            failures += 1;
        }
    }
    assert!((1..13).contains(&failures), "{failures}");
}

/// As reported of MSK, for the next logins.
fn limit_rate(sim: &Sim, logins: usize) {
    let reply = SaslAuthenticateResponse::default()
        .with_error_code(code::SASL_AUTHENTICATION_FAILED)
        .with_error_message(Some(StrBytes::from_static_str("[5b1e]: Too many connects")));
    let mut body = Vec::new();
    reply.encode(&mut body, 2).unwrap();
    sim.on(Api::SaslAuthenticate).times(logins).reply(Action::body(body));
}

#[test]
fn msks_limit_on_new_connections_is_waited_out() {
    let sim = with_login(Listener::plaintext()).start();
    limit_rate(&sim, 2);
    lag(&sim).login("PLAIN", USER, PASSWORD).without_deadline().json().is_the_whole_shop();
}

#[test]
fn a_rate_limit_that_lasts_is_not_taken_for_bad_credentials() {
    let sim = with_login(Listener::plaintext()).start();
    limit_rate(&sim, usize::MAX);
    let report = lag(&sim).login("PLAIN", USER, PASSWORD).with_short_deadline().json();
    report.is("none", 1).warns(&["connection-rate-limited"]);
    report.finds("connection-rate-limited", &["Too many connects"]);
    // One attempt a second, at most.
    assert!(sim.log().count(Api::SaslAuthenticate) <= 4);
}

#[cfg(feature = "serve")]
#[test]
fn a_rate_limit_does_not_space_the_logins_of_later_rounds() {
    let sim = with_login(Listener::plaintext()).start();
    // Spaced as rejections are, this many would take most of an hour.
    limit_rate(&sim, 8);
    let serve = crate::support::at(&sim, "serve --interval 50ms --timeout 1400ms");
    let server = serve.login("PLAIN", USER, PASSWORD).start();
    server.await_metric(r#"lagprobe_coverage{coverage="complete"}"#, 1.0);
}

#[test]
fn a_name_too_long_for_kafkas_error_message_costs_no_other_group() {
    let long = "x".repeat(32_760);
    let sim = shop().start();
    sim.change(|cluster| cluster.move_coordinator(&long, 1));
    sim.intercept(|request, _| match request.api {
        Api::DescribeGroups if request.body.len() > 32_750 => {
            Action::Error(code::UNKNOWN_SERVER_ERROR)
        }
        _ => Action::Answer,
    });
    let report = lag(&sim).args("-g billing -g").arg(&long).json();
    report.is("partial", 3).totals(&["billing 110", &format!("{long} ? (?)")]);
    report.warns(&["group-name-too-long"]).finds("group-name-too-long", &["32760 bytes"]);
}

#[test]
fn a_name_that_the_protocol_cannot_carry_is_never_sent() {
    let sim = shop().start();
    let settings = lagprobe::Settings::builder().bootstrap_servers(sim.bootstrap());
    let query = lagprobe::Query::default().group("billing").group("x".repeat(40_000));
    let report = lagprobe::analyse(lagprobe::collect(&settings.build().unwrap(), &query));
    let coverage = Vec::from_iter(report.groups().map(|group| group.coverage().as_str()));
    assert_eq!(coverage, ["complete", "none"]);
    assert!(report.findings().iter().any(|finding| finding.code() == "group-name-too-long"));
    assert!(sim.log().requests.iter().all(|request| request.body.len() < 1000));
}
