//! Why `commits` shows less than it should, or nothing.

use super::grants::allow_read;
use super::incident::{Cost, Incident};
use super::principal::principal;
use crate::analysis::Analysis;
use crate::findings::{Code, Finding, Severity};
use crate::model::{BrokerId, GroupType, OFFSETS_TOPIC, Position, Scan, counted};

const HIDDEN: &str = "Some managed services do not show that topic. lagprobe lag --window sees commits move without it";

/// `analysis` is of the round that made the scan.
pub(crate) fn scan_findings(analysis: &Analysis, scan: &Scan) -> Vec<Finding> {
    let mut findings = super::findings(analysis);
    findings.extend(stopped(analysis, scan));
    if scan.undecoded > 0 {
        let parts = counted(scan.undecoded, "part");
        let summary =
            format!("commits may be missing: {parts} of {OFFSETS_TOPIC} cannot be decoded");
        let finding = Finding::new(Code::BatchesUnread, summary)
            .with_severity(Severity::Error)
            .about_topics([OFFSETS_TOPIC])
            .with_evidence_all(&scan.reasons)
            .fix("If the brokers are newer than Kafka 4.4, upgrade lagprobe. To skip old records, use --since");
        findings.push(finding);
    }
    super::ranked(findings)
}

fn stopped(analysis: &Analysis, scan: &Scan) -> Vec<Finding> {
    let Some(id) = scan.failure else { return Vec::new() };
    let failure = &analysis.snapshot.failures[id];
    let about = |finding: Finding| finding.about_topics([OFFSETS_TOPIC]).with_evidence(failure);
    if failure.is_denial() {
        let summary = format!("{} may not read topic {OFFSETS_TOPIC}", principal(analysis).name);
        let finding = about(Finding::new(Code::TopicDenied, summary)).with_evidence(
            "that topic holds the commits and members of every group, and Read shows them all",
        );
        return vec![finding.fix_all(allow_read(analysis, [OFFSETS_TOPIC])).fix(HIDDEN)];
    }
    if failure.is_missing_topic() {
        let finding = about(Finding::new(Code::TopicNotFound, format!("this cluster has no {OFFSETS_TOPIC}")))
            .fix("Check that it is the right cluster: Kafka creates that topic when the first group appears");
        return vec![finding.fix(HIDDEN)];
    }
    let topics = [(OFFSETS_TOPIC, scan.partition.into_iter().collect())].into();
    let cost = Cost { topics, ..Cost::default() };
    super::from_incidents(analysis, &[Incident { id, failure, cost }])
}

/// Why a whole scan showed nothing, if it should have. `analysis` is the lag of the group.
pub(crate) fn empty_scan_findings(
    analysis: &Analysis,
    scan: &Scan,
    is_filtered: bool,
) -> Vec<Finding> {
    let absent =
        super::findings(analysis).into_iter().filter(|finding| finding.code == Code::GroupNotFound);
    let elsewhere = analysis.snapshot.groups.iter().filter_map(|group| {
        let name = &group.name;
        let has_commits = group.rows.iter().any(|row| matches!(row.position, Position::Committed(_)));
        let finding = if group.group_type == Some(GroupType::Share) {
            Finding::new(Code::NoCommit, format!("{name} is a share group, which makes no commits"))
                .with_evidence("Kafka keeps its progress in __share_group_state")
                .fix("lagprobe lag shows its start offsets, and with --window how they move")
        } else if let Some(finding) = wrong_partition(analysis, scan, name, group.coordinator) {
            finding
        } else if has_commits && !is_filtered {
            let summary = format!("group {name} has commits, but none is in {OFFSETS_TOPIC}-{}", scan.partition?);
            Finding::new(Code::BatchesUnread, summary)
                .suspected()
                .with_evidence("Apache Kafka would keep them in that partition")
                .fix("Try again, in case its first commit came just now. If the brokers are not Apache Kafka's, use lagprobe lag --window")
        } else {
            return None;
        };
        Some(finding.with_severity(Severity::Error).about_groups([name]))
    });
    super::ranked(absent.chain(elsewhere).collect())
}

/// In Apache Kafka, the leader of a group's partition is its coordinator.
fn wrong_partition(
    analysis: &Analysis,
    scan: &Scan,
    group: &str,
    coordinator: Option<BrokerId>,
) -> Option<Finding> {
    let number = scan.partition.filter(|_| !scan.has_wanted_records)?;
    // The wrong partition may well have the same leader, so the cluster id is checked too.
    let is_redpanda = analysis.cluster_id().is_some_and(|id| id.starts_with("redpanda."));
    let differing = scan.leader.zip(coordinator).filter(|(leader, other)| leader != other);
    let evidence = differing.map(|(leader, coordinator)| {
        format!(
            "broker {leader} leads that partition, but broker {coordinator} coordinates the group"
        )
    });
    let summary = format!(
        "the commits of group {group} were not found: this cluster does not keep them in {OFFSETS_TOPIC}-{number}, as Apache Kafka would"
    );
    let finding = Finding::new(Code::BatchesUnread, summary)
        .suspected_if(!is_redpanda)
        .with_evidence_all(evidence)
        .with_evidence_if(is_redpanda, "the cluster id is Redpanda's, and Redpanda places groups by another hash")
        .fix_if(!is_redpanda, "Try again, in case the coordinator moved just now")
        .fix("If the brokers are not Apache Kafka's, use lagprobe lag --window, which sees commits move");
    (is_redpanda || differing.is_some()).then_some(finding)
}
