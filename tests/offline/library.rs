//! The crate as a service would embed it.

use std::time::Duration;

use kafka_protocol::messages::ListOffsetsRequest;
use lagprobe::{CheckState, Code, Health, Probe, Query, Report, Settings};
use serde_json::Value;

use crate::sim::{Api, Sim};
use crate::support::{guarded, lag, shop};

fn probe(sim: &Sim, query: Query) -> Probe {
    Probe::new(Settings::builder().bootstrap_servers(sim.bootstrap()).build().unwrap(), query)
}

fn lag_of(report: &Report, group: &str) -> Option<u64> {
    report.group(group)?.exact_lag()
}

/// The partitions whose last stable offset has been asked for.
fn stable_lookups(sim: &Sim) -> usize {
    let log = sim.log();
    let requests = log.of(Api::ListOffsets).map(|request| request.decode::<ListOffsetsRequest>());
    let topics = requests.filter(|it| it.isolation_level == 1).flat_map(|it| it.topics);
    topics.map(|topic| topic.partitions.len()).sum()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_probe_moves_between_tasks_and_keeps_its_connections_and_history() {
    let sim = shop().start();
    let mut probe = probe(&sim, Query::default());
    let (mut probe, first) = tokio::spawn(async move {
        let report = probe.poll().await;
        (probe, report)
    })
    .await
    .unwrap();
    assert_eq!(lag_of(&first, "billing"), Some(110));
    assert_eq!(first.group("billing").unwrap().rates().unwrap().produce_rate, None);

    let connections = sim.log().connections.len();
    sim.change(|cluster| cluster.partition_mut("orders", 0).high_watermark += 50);
    tokio::time::sleep(Duration::from_millis(1100)).await;
    let second = tokio::spawn(async move { probe.poll().await }).await.unwrap();
    let billing = second.group("billing").unwrap();
    assert_eq!((billing.exact_lag(), sim.log().connections.len()), (Some(160), connections));
    assert!(billing.rates().unwrap().produce_rate > Some(0.0));
    let idle = billing.partition("orders", 2).unwrap();
    assert_eq!(billing.health_of(&idle), Some(Health::Ok));
    assert_eq!(billing.rates_of(&idle).unwrap().produce_rate, Some(0.0));
    assert_eq!(second.check().state, CheckState::Ok);
}

#[tokio::test]
async fn a_poll_that_is_cancelled_at_any_moment_spoils_no_later_one() {
    let sim = shop().start();
    let mut probe = probe(&sim, Query::default().with_ages());
    for micros in (0..20_000).step_by(500) {
        let _ = tokio::time::timeout(Duration::from_micros(micros), probe.poll()).await;
        assert_eq!(lag_of(&probe.poll().await, "billing"), Some(110));
    }
}

#[tokio::test]
async fn a_denial_has_a_typed_code_a_subject_and_an_unknown_state() {
    let sim = guarded(&["stopped"], &["*"]).start();
    let report = probe(&sim, Query::default().group("billing").group("stopped")).poll().await;
    let finding = &report.findings()[0];
    assert_eq!(
        (finding.kind(), finding.subject().group.as_deref()),
        (Code::GroupDenied, Some("billing"))
    );
    let states = report.check_each_group().map(|(group, verdict)| (group.name(), verdict.state));
    assert_eq!(
        Vec::from_iter(states),
        [("billing", CheckState::Unknown), ("stopped", CheckState::Ok)]
    );
    assert_eq!(report.group("billing").unwrap().age().known(), None);
}

#[test]
fn a_report_serializes_to_the_json_of_the_command_line() {
    let sim = shop().start();
    let settings = Settings::builder().bootstrap_servers(sim.bootstrap()).build().unwrap();
    let ours =
        serde_json::json!(lagprobe::analyse(lagprobe::collect(&settings, &Query::default())));
    let mut printed: Value =
        serde_json::from_str(&lag(&sim).args("--format json").run().stdout).unwrap();
    printed["taken_at"] = ours["taken_at"].clone();
    assert_eq!(ours, printed);
}

#[tokio::test]
async fn a_steady_poll_asks_for_the_last_stable_offset_only_where_a_transaction_can_be_open() {
    let sim = shop().start();
    let mut probe = probe(&sim, Query::default().group("billing"));
    let mut poll = async || {
        let before = stable_lookups(&sim);
        let report = probe.poll().await;
        let partition = report.group("billing").unwrap().partition("orders", 1).unwrap();
        (stable_lookups(&sim) - before, partition.last_stable)
    };
    assert_eq!([poll().await, poll().await], [(3, None), (0, None)]);
    sim.change(|cluster| {
        let partition = cluster.partition_mut("orders", 1);
        (partition.high_watermark, partition.last_stable) = (210, Some(200));
    });
    assert_eq!([poll().await, poll().await], [(1, Some(200)); 2]);
    sim.change(|cluster| cluster.partition_mut("orders", 1).last_stable = None);
    assert_eq!([poll().await, poll().await], [(1, None), (0, None)]);
    sim.change(|cluster| cluster.partition_mut("orders", 0).leader_epoch += 1);
    assert_eq!(poll().await, (1, None));
}

#[tokio::test]
async fn topics_settings_are_read_in_every_fourth_poll() {
    let sim = shop().start();
    let (mut probe, mut reads) = (probe(&sim, Query::default().with_ages()), Vec::new());
    for _ in 0..6 {
        probe.poll().await;
        reads.push(sim.log().count(Api::DescribeConfigs));
    }
    assert_eq!(reads, [1, 1, 1, 1, 2, 2]);
}

#[tokio::test]
async fn thresholds_page_and_an_ignored_finding_is_left_out() {
    let sim = guarded(&["billing"], &["*"]).start();
    let mut probe = probe(&sim, Query::default()).lag_thresholds(Some(50), Some(100));
    let report = probe.poll().await;
    assert_eq!(report.check().state, CheckState::Critical);
    assert_eq!(report.findings()[0].kind(), Code::GroupsMayBeHidden);
    let mut probe = probe.ignore(Code::GroupsMayBeHidden).lag_thresholds(Some(200), None);
    assert_eq!(probe.poll().await.check().state, CheckState::Ok);
}
