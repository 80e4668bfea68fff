//! Groups that Kafka may be leaving out with no error.

use super::denied::TOPICS_NEXT;
use super::grants::Grant;
use super::principal::principal;
use super::wording::absent_brokers;
use crate::analysis::listing::{self, Doubt, absent_broker_may_hide_groups};
use crate::analysis::{Analysis, Coverage};
use crate::findings::{Code, Finding, Severity};
use crate::model::{EVERY_NAME, ErrorCode, FailureId, OFFSETS_TOPIC, Operation, PROBE_GROUP};

/// With nothing visible at all, the rights are the likeliest reason.
pub(super) fn severity_of_doubt(analysis: &Analysis) -> Severity {
    if analysis.coverage() == Coverage::None { Severity::Error } else { Severity::Warning }
}

pub(super) fn wildcard_evidence(analysis: &Analysis, failure: FailureId) -> String {
    let failure = &analysis.snapshot.failures[failure];
    match failure.call.filter(|_| failure.is_denial()) {
        Some(call) => format!("{call} for the name `*` was answered with {}", failure.cause),
        None => format!("asking for the name `*`: {failure}"),
    }
}

pub(super) fn finding(analysis: &Analysis) -> Option<Finding> {
    let snapshot = &analysis.snapshot;
    let doubt = |summary: &str| Finding::new(Code::GroupsMayBeHidden, summary);
    let finding = match listing::doubt(snapshot)? {
        Doubt::Rights(failure) if snapshot.failures[failure].is_denial() => {
            let who = principal(analysis).name;
            let grant = Grant::of(Operation::Describe).on_groups([EVERY_NAME]).fix(analysis);
            let finding = if snapshot.groups.is_empty() {
                doubt(&format!("no group is visible, and {who} lacks the right to see them all"))
                    .with_severity(severity_of_doubt(analysis))
            } else {
                doubt(&format!("groups may be missing: {who} may not describe every group"))
            };
            finding
                .with_evidence(wildcard_evidence(analysis, failure))
                .with_evidence("Kafka lists only the groups that we may describe, with no error")
                .fix(grant)
                .fix_if(snapshot.groups.is_empty(), TOPICS_NEXT)
        }
        Doubt::Rights(failure) => doubt("whether rights hide any group could not be checked")
            .with_evidence(wildcard_evidence(analysis, failure)),
        Doubt::EventHubs => {
            doubt("groups may be missing: Azure Event Hubs may list a group only while it runs")
                .with_severity(severity_of_doubt(analysis))
                .with_evidence("the brokers' host names are those of Event Hubs")
        }
        Doubt::Unproved(failure) => unproved(analysis, failure),
    };
    let absent = snapshot.cluster.as_ref().filter(|_| absent_broker_may_hide_groups(snapshot));
    let absent = absent.map(|cluster| absent_brokers(&cluster.absent_brokers));
    let accept = "Name the groups with -g, or accept the risk with --ignore groups-may-be-hidden";
    Some(finding.with_evidence_all(absent).suspected().fix(accept))
}

fn unproved(analysis: &Analysis, failure: Option<FailureId>) -> Finding {
    let snapshot = &analysis.snapshot;
    let failure = failure.map(|id| &snapshot.failures[id]);
    let is_broker_absent = absent_broker_may_hide_groups(snapshot);
    let summary = match is_broker_absent {
        true => {
            "a broker is down, and lagprobe cannot see whether its groups are missing from the list"
        }
        false => "whether the brokers' lists hold every group could not be checked",
    };
    let finding = Finding::new(Code::GroupsMayBeHidden, summary)
        .with_severity(if snapshot.groups.is_empty() { severity_of_doubt(analysis) } else { Severity::Warning })
        .with_evidence(format!("while a partition of {OFFSETS_TOPIC} changes its leader, no broker lists its groups, and none gives an error"));
    let describe = Grant::of(Operation::Describe);
    let Some(failure) = failure else {
        return finding.fix_if(is_broker_absent, describe.on_topics([OFFSETS_TOPIC]).fix(analysis));
    };
    let who = principal(analysis).name;
    match failure.code() {
        Some(ErrorCode::TOPIC_AUTHORIZATION_FAILED) => finding
            .with_evidence(format!("{who} may not describe {OFFSETS_TOPIC}: {}", failure.cause))
            .fix(describe.on_topics([OFFSETS_TOPIC]).fix(analysis)),
        Some(ErrorCode::GROUP_AUTHORIZATION_FAILED) => finding
            .with_evidence(format!("{who} may not ask the coordinators which groups they serve: {}", failure.cause))
            .fix(format!("Allow Describe on the group prefix {PROBE_GROUP}. No such group exists, so that reveals nothing")),
        _ if failure.is_missing_topic() => {
            finding.with_evidence(format!("this cluster has groups, but shows no {OFFSETS_TOPIC}"))
        }
        _ => finding.with_evidence(failure).fix("Run this again: a broker may be restarting"),
    }
}
