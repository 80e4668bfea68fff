//! What is posted, and when.

use serde_json::Value;

use super::{covered, serve};
use crate::sim::{
    ANONYMOUS, Authority, ClosedPort, Cluster, Group, Listener, Member, Operation, Resource, Sim,
    Tls, Topic,
};
use crate::support::endpoint::{Endpoint, reply};
use crate::support::server::{Server, eventually};
use crate::support::{Invocation, guarded, shop};

const SECRET: &str = "hunter2";

pub fn posting(sim: &Sim, url: &str) -> Invocation {
    serve(sim).env("LAGPROBE_WEBHOOK", &format!("{url}/hooks/{SECRET}?key={SECRET}"))
}

pub fn at_once(sim: &Sim, url: &str, flags: &str) -> Server {
    posting(sim, url).args("--alert-after 0s").args(flags).start()
}

pub fn receiver() -> Endpoint {
    Endpoint::start(None, |_| reply(200, "ok"))
}

pub fn posts(receiver: &Endpoint) -> Vec<Value> {
    let body = |request: &String| serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1);
    receiver.requests().iter().map(|request| body(request).unwrap()).collect()
}

/// Waits until these are the states that a group, or else the cluster, has been said to have.
#[track_caller]
pub fn await_states(receiver: &Endpoint, group: Option<&str>, expected: &[&str]) {
    eventually(|| {
        let posts = posts(receiver);
        let changes = posts.iter().flat_map(|post| post["changes"].as_array().unwrap());
        let about = changes.filter(|change| change["group"].as_str() == group);
        let states: Vec<_> = about.map(|change| change["state"].as_str().unwrap()).collect();
        assert!(expected.starts_with(&states), "{states:?} in {posts:#?}");
        if states == expected { Ok(()) } else { Err(posts.clone()) }
    });
}

#[test]
fn each_group_is_judged_by_its_own_rule_and_recovers_alone() {
    let (sim, receiver) = (shop().start(), receiver());
    let server = posting(&sim, &receiver.url)
        .file("rules.toml", "[[group]]\nmatch = 'stop.*'\nwarn-lag = 40")
        .args("--alert-after 0s --crit-lag 100 --rules rules.toml --cluster-name prod")
        .start();
    await_states(&receiver, Some("billing"), &["CRITICAL"]);
    sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 100));
    await_states(&receiver, Some("billing"), &["CRITICAL", "OK"]);
    server.await_rounds(3);
    server.await_metric(r#"lagprobe_webhook_posts_total{outcome="delivered"}"#, 2.0);

    let texts: Vec<_> = posts(&receiver).iter().map(|post| post["text"].clone()).collect();
    let expected = [
        "Kafka lag on prod\n\
         CRITICAL: group billing has a lag of 110 (limit 100)\n\
         WARNING: group stopped has a lag of 40 (limit 40)",
        "Kafka lag on prod\nOK: group billing has recovered from CRITICAL: its lag is 50",
    ];
    assert_eq!(texts, expected);
    let request = &receiver.requests()[0];
    assert!(request.starts_with("POST /hooks/hunter2?key=hunter2 HTTP/1.1"), "{request}");
    assert!(request.contains("Content-Type: application/json"), "{request}");
}

#[test]
fn nothing_is_posted_before_the_change_has_lasted() {
    let (sim, receiver) = (shop().start(), receiver());
    let server = posting(&sim, &receiver.url).args("--alert-after 1h --crit-lag 1").start();
    server.await_rounds(4).has(r#"lagprobe_group_check_state{group="billing"} 2"#);
    assert_eq!(receiver.requests(), [""; 0]);
}

#[test]
fn losing_sight_of_a_group_is_no_recovery_and_nor_is_its_deletion() {
    let sim = shop()
        .topic(Topic::new("solo", [500]).only_on([3]))
        .group(
            Group::memberless("late").commits("solo", [0]).commits("orders", [100]).coordinator(1),
        )
        .start();
    let receiver = receiver();
    let _server = at_once(&sim, &receiver.url, "--crit-lag 500");
    let states = ["CRITICAL", "UNKNOWN", "CRITICAL", "GONE"];
    await_states(&receiver, Some("late"), &states[..1]);
    sim.stop_and_fence(3);
    await_states(&receiver, Some("late"), &states[..2]);
    sim.restart(3);
    await_states(&receiver, Some("late"), &states[..3]);
    await_states(&receiver, None, &["UNKNOWN", "OK"]);
    // A deletion in the middle of a round would be seen first as a group with nothing to read.
    sim.on(crate::sim::Api::ListGroups).at(1).change(|cluster| drop(cluster.groups.remove("late")));
    await_states(&receiver, Some("late"), &states);
}

#[test]
fn a_lag_that_can_no_longer_be_measured_is_no_recovery() {
    let names = ["wiped", "half-wiped"];
    let [wiped, half_wiped] =
        names.map(|name| Group::classic(name).commits("orders", [100, 0, 300]));
    let half_wiped = half_wiped.member(Member::new("till").assigned("orders", [0, 1]));
    let (sim, receiver) = (shop().group(wiped).group(half_wiped).start(), receiver());
    let server = at_once(&sim, &receiver.url, "--crit-lag 200");
    let both_were = |states: &[&str]| {
        names.into_iter().for_each(|name| await_states(&receiver, Some(name), states));
    };
    both_were(&["CRITICAL"]);
    sim.change(|cluster| {
        cluster.group_mut("wiped").commits.clear();
        cluster.group_mut("half-wiped").commits.get_mut("orders").unwrap().remove(&1);
    });
    both_were(&["CRITICAL", "UNKNOWN"]);
    server.await_rounds(3);
    both_were(&["CRITICAL", "UNKNOWN"]);
    sim.change(|cluster| {
        for (name, (partition, offset)) in
            names.iter().flat_map(|name| (0..).zip([100, 200, 300]).map(move |it| (name, it)))
        {
            cluster.group_mut(name).set_commit("orders", partition, offset);
        }
    });
    both_were(&["CRITICAL", "UNKNOWN", "OK"]);
}

#[test]
fn a_history_that_starts_afresh_is_no_recovery() {
    let (sim, receiver) = (shop().start(), receiver());
    let server = at_once(&sim, &receiver.url, "--stall-after 1s");
    let commit = |offset| {
        sim.change(|cluster| cluster.group_mut("stopped").set_commit("payments", 0, offset));
    };
    covered(&server, "complete");
    commit(11);
    await_states(&receiver, Some("stopped"), &["CRITICAL"]);
    sim.change(|cluster| cluster.id = "replacement".into());
    server.await_metric(r#"lagprobe_group_watched{group="stopped"}"#, 0.0);
    server.await_rounds(3);
    await_states(&receiver, Some("stopped"), &["CRITICAL", "UNKNOWN"]);
    commit(50);
    await_states(&receiver, Some("stopped"), &["CRITICAL", "UNKNOWN", "OK"]);
}

#[test]
fn a_stall_on_a_log_that_is_cut_short_has_not_ended() {
    let (sim, receiver) = (shop().start(), receiver());
    let server = at_once(&sim, &receiver.url, "-g stopped --stall-after 1s");
    await_states(&receiver, Some("stopped"), &["CRITICAL"]);
    sim.change(|cluster| cluster.partition_mut("payments", 0).high_watermark = 45);
    server.await_metric(r#"lagprobe_group_lag{group="stopped"}"#, 35.0);
    server.await_metric(r#"lagprobe_group_check_state{group="stopped"}"#, 2.0);
    let requests = receiver.requests().concat();
    assert!(!requests.contains("recovered"), "{requests}");
}

#[test]
fn an_outage_is_one_post_that_names_the_cause_and_the_named_groups() {
    let (sim, receiver) = (shop().start(), receiver());
    (1..=3).for_each(|broker| sim.stop(broker));
    let _server = at_once(&sim, &receiver.url, "-g billing");
    await_states(&receiver, Some("billing"), &["UNKNOWN"]);
    let [post] = &*posts(&receiver) else { panic!("{:?}", receiver.requests()) };
    let text = post["text"].as_str().unwrap();
    assert!(text.contains("UNKNOWN: the cluster: no lag could be read: "), "{text}");
    assert!(text.contains(&sim.bootstrap()), "{text}");
    (1..=3).for_each(|broker| sim.restart(broker));
    await_states(&receiver, Some("billing"), &["UNKNOWN", "OK"]);
}

#[test]
fn a_name_stays_text() {
    let name = "<!channel> & \"x\"\nOK: all is well";
    let (sim, receiver) =
        (shop().group(Group::memberless(name).commits("orders", [0, 0, 300])).start(), receiver());
    let _server = at_once(&sim, &receiver.url, "--crit-lag 300 --cluster-name <prod>");
    await_states(&receiver, Some(name), &["CRITICAL"]);
    assert_eq!(
        posts(&receiver)[0]["text"],
        "Kafka lag on &lt;prod&gt;\nCRITICAL: group &lt;!channel&gt; &amp; \"x\"\\nOK: all is well has a lag of 300 (limit 300)"
    );
}

#[test]
fn many_changes_come_in_few_posts_with_short_texts() {
    let groups =
        (0..150).map(|number| Group::memberless(&format!("g{number}")).commits("orders", [0, 0]));
    let (sim, receiver) =
        (groups.fold(shop(), |shop, group| shop.group(group)).start(), receiver());
    let server = at_once(&sim, &receiver.url, "--crit-lag 300 --no-age");
    server.await_metric(r#"lagprobe_webhook_posts_total{outcome="delivered"}"#, 2.0);
    let posts = posts(&receiver);
    assert_eq!(
        Vec::from_iter(posts.iter().map(|post| post["changes"].as_array().unwrap().len())),
        [100, 50]
    );
    assert!(posts[0]["text"].as_str().unwrap().ends_with("\nand 90 more"));
}

#[test]
fn a_passing_failure_is_tried_again_and_a_dropped_post_is_made_good() {
    let mut statuses = [503, 429, 200, 404, 200].into_iter();
    let receiver = Endpoint::start(None, move |request| reply(statuses.next().unwrap(), request));
    let sim = shop().start();
    let server = at_once(&sim, &receiver.url, "--crit-lag 100");
    covered(&server, "complete");
    sim.change(|cluster| cluster.group_mut("billing").set_commit("orders", 0, 100));
    server.await_metric(r#"lagprobe_webhook_posts_total{outcome="delivered"}"#, 2.0).has(
        r#"lagprobe_webhook_posts_total{outcome="dropped"} 1
        lagprobe_webhook_posts_total{outcome="failed"} 3"#,
    );
    server.await_rounds(3);
    await_states(&receiver, Some("billing"), &["CRITICAL", "CRITICAL", "CRITICAL", "OK", "OK"]);
    assert_eq!(posts(&receiver)[4]["changes"][0]["previous"], "CRITICAL");
    let log = server.log();
    assert!(log.contains("dropped: the receiver answered 404") && !log.contains(SECRET), "{log}");
}

#[test]
fn a_dead_or_silent_receiver_delays_neither_rounds_nor_the_end() {
    let (closed, silent) = (ClosedPort::reserve(), Endpoint::start(None, |_| String::new()));
    let sim = shop().start();
    let urls = [format!("http://{}", closed.address()), silent.url.clone()];
    let mut servers = urls.map(|url| at_once(&sim, &url, "--crit-lag 100"));
    for server in &servers {
        server.await_rounds(5).has(r#"lagprobe_webhook_posts_total{outcome="delivered"} 0"#);
        server.signal("TERM");
    }
    for server in &mut servers {
        assert_eq!(server.await_exit(), Some(0));
        let log = server.log();
        assert!(log.contains("1 webhook post undelivered") && !log.contains(SECRET), "{log}");
    }
}

#[test]
fn an_https_receiver_must_be_trusted() {
    let (sim, authority) = (shop().start(), Authority::new("hooks"));
    let tls = Listener::tls(Tls::issued_by(&authority)).tls;
    let receiver = Endpoint::start(tls, |_| reply(200, "ok"));
    at_once(&sim, &receiver.url, "--crit-lag 100").await_log("SSL_CERT_FILE");
    assert_eq!(receiver.requests(), [""; 0]);
    let trusting =
        posting(&sim, &receiver.url).file("ca.pem", authority.pem()).env("SSL_CERT_FILE", "ca.pem");
    let _server = trusting.args("--alert-after 0s --crit-lag 100").start();
    await_states(&receiver, Some("billing"), &["CRITICAL"]);
}

#[test]
fn a_stall_is_posted_at_once_and_logged_while_a_threshold_waits() {
    let (sim, receiver) = (shop().start(), receiver());
    let server = posting(&sim, &receiver.url).args("--stall-after 1s --warn-lag 40").start();
    await_states(&receiver, Some("billing"), &["CRITICAL"]);
    await_states(&receiver, Some("stopped"), &[]);
    server.await_log("WARNING: group stopped has a lag of 40");
    server.await_log("CRITICAL: group billing, which was WARNING: group billing has not committed");
}

#[test]
fn a_deny_acl_is_neither_a_recovery_nor_the_end_of_a_group() {
    for resource in [Resource::group("stopped"), Resource::topic("payments")] {
        let (sim, receiver) = (guarded(&["*"], &["*"]).start(), receiver());
        let server = at_once(&sim, &receiver.url, "--warn-lag 40");
        await_states(&receiver, Some("stopped"), &["WARNING"]);
        sim.change(|cluster| {
            *cluster = std::mem::replace(cluster, Cluster::new(1)).deny(
                ANONYMOUS,
                Operation::Describe,
                resource,
            );
        });
        server.await_rounds(4).has(r#"lagprobe_group_check_state{group="stopped"} 3"#);
        await_states(&receiver, Some("stopped"), &["WARNING", "UNKNOWN"]);
    }
}
