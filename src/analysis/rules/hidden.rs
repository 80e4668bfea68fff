//! What Kafka may be leaving out with no error.

use super::denied::TOPICS_NEXT;
use super::grants::{EVERY_NAME, Grant};
use super::principal::principal;
use super::wording::absent_brokers;
use crate::analysis::coverage::{
    absent_broker_may_hide_groups, is_event_hubs, may_hide_groups, may_hide_topics,
};
use crate::analysis::{Coverage, Report};
use crate::findings::{Code, Finding, Severity};
use crate::model::{FailureId, OFFSETS_TOPIC, Operation, named};

pub(super) fn findings(report: &Report) -> impl Iterator<Item = Finding> {
    groups_may_be_hidden(report).into_iter().chain(topics_may_be_hidden(report))
}

/// With nothing visible at all, the rights are the likeliest reason.
fn severity_of_doubt(report: &Report) -> Severity {
    if report.coverage() == Coverage::None { Severity::Error } else { Severity::Warning }
}

fn wildcard_evidence(report: &Report, failure: FailureId) -> String {
    let failure = &report.snapshot.failures[failure];
    match failure.call.filter(|_| failure.is_denial()) {
        Some(call) => format!("{call} for the name `*` was answered with {}", failure.cause),
        None => format!("asking for the name `*`: {failure}"),
    }
}

fn groups_may_be_hidden(report: &Report) -> Option<Finding> {
    let snapshot = &report.snapshot;
    if !may_hide_groups(snapshot) {
        return None;
    }
    let doubt = |summary: &str| Finding::new(Code::GroupsMayBeHidden, summary);
    let finding = match snapshot.visibility.groups? {
        Err(failure) if snapshot.failures[failure].is_denial() => {
            let who = principal(report).name;
            let grant = Grant::of(Operation::Describe).on_groups([EVERY_NAME]).fix(report);
            let finding = if snapshot.groups.is_empty() {
                doubt(&format!("no group is visible, and {who} lacks the right to see them all"))
                    .with_severity(severity_of_doubt(report))
            } else {
                doubt(&format!("groups may be missing: {who} may not describe every group"))
            };
            finding
                .seen(wildcard_evidence(report, failure))
                .seen("Kafka lists only the groups that we may describe, with no error")
                .fix(grant)
                .fix_if(snapshot.groups.is_empty(), TOPICS_NEXT)
        }
        Err(failure) => doubt("whether rights hide any group could not be checked")
            .seen(wildcard_evidence(report, failure)),
        Ok(()) if is_event_hubs(snapshot) => {
            doubt("groups may be missing: Azure Event Hubs may list a group only while it runs")
                .with_severity(severity_of_doubt(report))
                .seen("the brokers' host names are those of Event Hubs")
        }
        Ok(()) if snapshot.visibility.listing_doubt.is_some() => {
            doubt("whether the brokers' lists hold every group could not be checked")
                .fix("Run this again: a broker may be restarting")
        }
        Ok(()) => doubt("a broker is down, and whether it took groups with it cannot be seen")
        .fix(match report.ignores(Code::TopicsMayBeHidden, None) {
            true => format!("Leave out --ignore topics-may-be-hidden, which also skips the look at {OFFSETS_TOPIC}").into(),
            false => Grant::of(Operation::Describe).on_topics([OFFSETS_TOPIC]).fix(report),
        }),
    };
    let absent = snapshot.cluster.as_ref().filter(|_| absent_broker_may_hide_groups(snapshot));
    let absent = absent.map(|cluster| absent_brokers(&cluster.absent_brokers));
    Some(
        finding
            .seen_all(absent)
            .seen_all(snapshot.visibility.listing_doubt.map(|id| &snapshot.failures[id]))
            .suspected()
            .fix("Name the groups with -g, or accept the risk with --ignore groups-may-be-hidden"),
    )
}

fn topics_may_be_hidden(report: &Report) -> Option<Finding> {
    let failure = report.snapshot.visibility.topics?.err()?;
    let unsure = report
        .groups()
        .filter(|group| group.group.commits.is_ok() && group.member_count().is_some());
    let groups: Vec<_> = unsure
        .filter(|group| may_hide_topics(&report.snapshot, group.group))
        .map(|group| group.name())
        .collect();
    if groups.is_empty() {
        return None;
    }
    let is_denial = report.snapshot.failures[failure].is_denial();
    let reason = match is_denial {
        true => format!("{} may not describe every topic", principal(report).name),
        false => "whether rights hide any topic could not be checked".into(),
    };
    let finding = Finding::new(Code::TopicsMayBeHidden, format!("the lag of {} may be too low: {reason}", named("group", &groups)))
        .about_groups(&groups)
        .with_severity(severity_of_doubt(report))
        .suspected()
        .seen(wildcard_evidence(report, failure))
        .seen("Kafka leaves out commits on topics that we may not describe, and no member's subscription says what is read")
        .fix_all(is_denial.then(|| Grant::of(Operation::Describe).on_topics([EVERY_NAME]).fix(report)))
        .fix("Name the topics with -t, or accept the risk with --ignore topics-may-be-hidden");
    Some(finding)
}
