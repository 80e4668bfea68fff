//! Groups that were seen before an outage.

use serde_json::{Value, json};

use super::{rows, view};
use crate::serve::{serve, started};
use crate::sim::{Cluster, Group, Sim, Topic};
use crate::support::server::Server;

/// Broker 2 coordinates `far` and `other`, and leads nothing.
fn cluster() -> Sim {
    Cluster::new(2)
        .topic(Topic::new("orders", [100]).only_on([1]))
        .topic(Topic::new("mail", [5]).only_on([1]))
        .group(Group::classic("far").commits("orders", [0]).coordinator(2))
        .group(Group::classic("near").commits("orders", [100]).coordinator(1))
        .group(Group::classic("other").commits("mail", [5]).coordinator(2))
        .start()
}

fn lags(server: &Server, query: &str) -> Value {
    rows(&view(server, &format!("groups?{query}"))["groups"], &["name", "lag"])
}

#[test]
fn a_group_that_an_outage_hides_stays_listed_as_unknown() {
    let sim = cluster();
    let server = started(serve(&sim), "complete");
    sim.stop(2);
    server.await_rounds(2);

    let (far, near, other) = (["far", "unknown"], ["near", "0"], ["other", "unknown"]);
    assert_eq!(lags(&server, "sort=name"), json!([far, near, other]));
    assert_eq!(lags(&server, "sort=-lag"), json!([far, other, near]));
    assert_eq!(lags(&server, "health=unknown"), json!([far, other]));
    assert_eq!(lags(&server, "search=mail"), json!([other]));
    let all = view(&server, "groups");
    assert_eq!(all["total"], ">=3");
    assert_eq!(all["healths"], json!([["unknown", ">=2"], ["ok", ">=1"]]));

    let readers = &view(&server, "topic?name=orders")["found"]["listing"];
    assert_eq!(rows(readers, &["name", "lag"]), json!([far, near]));
    assert_eq!(readers["may_be_short"], true);
}

#[test]
fn while_kafka_is_down_the_cause_stands_above_the_groups_seen_before() {
    for selection in ["--no-age", "-g far -g near -g other"] {
        let sim = cluster();
        let server = started(serve(&sim).args(selection), "complete");
        (1..=2).for_each(|broker| sim.stop(broker));
        server.await_rounds(2);
        let all = view(&server, "groups");
        let unknown = ["far", "near", "other"].map(|name| [name, "unknown"]);
        assert_eq!(rows(&all["groups"], &["name", "health"]), json!(unknown), "{selection}");
        assert_eq!(all["causes"]["rows"][0]["severity"], "error", "{selection}");
    }
}

#[test]
fn a_deleted_group_leaves_the_list_and_no_outage_brings_it_back() {
    let sim = cluster();
    let server = started(serve(&sim), "complete");
    sim.change(|cluster| drop(cluster.groups.remove("other")));
    server.await_rounds(2);
    assert_eq!(lags(&server, "sort=name"), json!([["far", "100"], ["near", "0"]]));
    sim.stop(2);
    server.await_rounds(2);
    assert_eq!(lags(&server, "sort=name"), json!([["far", "unknown"], ["near", "0"]]));
}
