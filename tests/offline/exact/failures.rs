//! Requests that the lag does not need, and whose failure must not pass for an answer.

use kafka_protocol::messages::ListOffsetsRequest;
use serde_json::json;

use crate::sim::{Action, Api, Cluster, Group, Sim, Topic, code};
use crate::support::{lag, lagprobe};

/// A transaction is open from offset 6, and the broker will not say so.
fn without_last_stable() -> Sim {
    let topic = Topic::new("t", [106]).last_stable(0, 6);
    let sim = Cluster::new(1).topic(topic).group(Group::memberless("g").commits("t", [6])).start();
    sim.intercept(|request, _| match request.api {
        Api::ListOffsets if request.decode::<ListOffsetsRequest>().isolation_level == 1 => {
            Action::Error(code::UNKNOWN_SERVER_ERROR)
        }
        _ => Action::Answer,
    });
    sim
}

#[test]
fn an_unread_last_stable_offset_is_not_taken_for_no_transaction() {
    let (sim, directory) = (without_last_stable(), tempfile::tempdir().unwrap());
    let file = directory.path().join("saved");
    for run in [lag(&sim).args("--read-batches --save"), lagprobe("lag --from")] {
        run.path(&file)
            .json()
            .is("complete", 0)
            .row_has("g", 0, json!({"lag": 100, "last_stable": null}))
            .warns(&["last-stable-unknown"])
            .finds("last-stable-unknown", &["t-0", "UNKNOWN_SERVER_ERROR"]);
    }
    lag(&sim).run().shows(&["g 100 last stable offset unknown"]);
}

#[test]
fn storm_gets_no_head_that_may_lie_behind_a_transaction() {
    let sim = without_last_stable();
    let monitor = |isolation| {
        let monitor =
            lagprobe("storm-monitor -t t -g g -c spout.properties -b").arg(&sim.bootstrap());
        monitor.file("spout.properties", format!("isolation.level={isolation}")).run().stdout
    };
    assert!(monitor("read_uncommitted").contains(r#""lag":100"#));
    assert!(monitor("read_committed").contains("[last-stable-unknown]"));
}

#[test]
#[cfg(feature = "serve")]
fn no_part_of_a_group_that_could_not_be_described_is_whole() {
    let sim = crate::support::shop().start();
    sim.on(Api::DescribeGroups).reply(Action::Error(code::UNKNOWN_SERVER_ERROR));
    let server = super::served(&sim, "-g billing");
    let metrics = server.metrics();
    metrics.has(r#"lagprobe_group_known_lag{group="billing"} 110"#);
    metrics.lacks(&["lagprobe_group_lag{", "lagprobe_group_topic_lag{", "sum_lag{"]);
    for tab in ["members", "topics"] {
        let page = server.get(&format!("/api/page/group?name=billing&tab={tab}")).json();
        assert_eq!(page["view"]["found"]["listing"]["rows"][0]["lag"], ">=110", "{tab}");
    }
    lag(&sim).args("-g billing --by member").run().shows(&["(unknown) >=3 >=110"]);
}

#[test]
fn a_spout_is_not_said_to_have_lost_all_that_it_did_not_commit() {
    let commit = crate::sim::Commit::with_metadata(50, r#"{"topologyId":"clicks-1","taskId":3}"#);
    let cluster = Cluster::new(1).topic(Topic::new("t", [300]).log_start(0, 200));
    let sim = cluster.group(Group::memberless("g").commit("t", 0, commit)).start();
    let facts =
        ["150 offsets of t-0 were deleted before group g committed them", "may be far smaller"];
    lag(&sim).json().finds("commit-before-log-start", &facts);
    lag(&sim).run().shows(&["up to 150 lost,"]);
}
