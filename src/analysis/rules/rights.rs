//! Rights that are missing, and what Kafka may be hiding for want of them.

use std::collections::BTreeSet;

use super::case::Case;
use super::grants::{EVERY_NAME, Grant, deny_wins, principal};
use super::wording::absent_brokers;
use crate::analysis::coverage::{
    absent_broker_may_hide_groups, is_event_hubs, may_hide_groups, may_hide_topics,
};
use crate::analysis::{Coverage, Report};
use crate::findings::{Code, Finding, Severity};
use crate::model::{ErrorCode, FailureId, OFFSETS_TOPIC, Operation, named};

const TOPICS_NEXT: &str =
    "Then run this again: lag also takes Describe on the topics, which stay unknown until then";

pub(super) fn group_denied(case: &Case<'_>) -> Finding {
    let who = principal(case.report).name;
    let groups = &case.cost.groups;
    let needs_cluster = case
        .incidents
        .iter()
        .any(|incident| incident.failure.code() == Some(ErrorCode::CLUSTER_AUTHORIZATION_FAILED));
    let summary = match groups.is_empty() {
        true => format!("{who} may not list groups"),
        false => format!("{who} may not describe {}", named("group", groups)),
    };
    let grant = Grant { cluster: needs_cluster, ..Grant::of(Operation::Describe) };
    let grant = if groups.is_empty() && !needs_cluster {
        grant.on_groups([EVERY_NAME])
    } else {
        grant.on_groups(groups.iter().copied())
    };
    let may_be_a_slip =
        case.snapshot.query.groups.iter().any(|name| groups.contains(name.as_str()));
    case.finding(summary)
        .seen_if(may_be_a_slip, "Kafka answers the same whether or not a group exists")
        .fix(grant.fix(case.report))
        .fix_if(case.snapshot.topics.is_empty(), TOPICS_NEXT)
        .fix_if(case.cost.listing, "Or name the groups with -g, which needs no listing")
        .fix(deny_wins(case.report))
}

pub(super) fn topic_denied(case: &Case<'_>) -> Finding {
    let who = principal(case.report).name;
    // A member can claim any name, and in an ACL this one would mean every topic.
    let topics: Vec<_> =
        case.cost.topics.keys().copied().filter(|&name| name != EVERY_NAME).collect();
    let nameless = case.incidents.iter().filter(|incident| incident.cost.topics.is_empty());
    let nameless: BTreeSet<_> = nameless.flat_map(|incident| &incident.cost.groups).collect();
    let summary = match topics.is_empty() {
        true => format!(
            "{who} may not describe a topic that is read by {}",
            named("group", &case.cost.groups)
        ),
        false => format!("{who} may not describe {}", named("topic", &topics)),
    };
    let describe = |topics| Grant::of(Operation::Describe).on_topics(topics).fix(case.report);
    let is_silent = !case.cost.groups.is_empty() && case.snapshot.query.topics.is_empty();
    let silent = "Kafka leaves the commits on such a topic out with no error, so other tools show a lag that is too low";
    let unnamed =
        format!("for {} the broker does not say which topic it is", named("group", &nameless));
    let may_be_a_slip = topics.iter().any(|&name| case.snapshot.query.topics.contains(name));
    let finding = case
        .finding(summary)
        .seen_if(is_silent, silent)
        .seen_if(!nameless.is_empty(), unnamed)
        .seen_if(may_be_a_slip, "Kafka answers the same whether or not a topic exists");
    let finding = match (topics.is_empty(), nameless.is_empty()) {
        (true, _) => finding
            .fix(describe(vec![EVERY_NAME]))
            .fix("To grant less, name the application's topics with -t, and see which is denied"),
        (false, true) => finding.fix(describe(topics)),
        (false, false) => finding.fix(describe(topics)).fix(format!(
            "Then run this again, as {} may read yet another topic",
            named("group", &nameless)
        )),
    };
    finding.fix(deny_wins(case.report))
}

pub(super) fn findings(report: &Report) -> impl Iterator<Item = Finding> {
    [groups_may_be_hidden(report), topics_may_be_hidden(report), consumer_rights(report)]
        .into_iter()
        .flatten()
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
    let finding = match snapshot.visibility.groups? {
        Err(failure) if snapshot.failures[failure].is_denial() => {
            let who = principal(report).name;
            let grant = Grant::of(Operation::Describe).on_groups([EVERY_NAME]).fix(report);
            let finding = match report.groups().len() {
                0 => Finding::new(
                    Code::GroupsMayBeHidden,
                    format!("no group is visible, and {who} lacks the right to see them all"),
                )
                .with_severity(severity_of_doubt(report))
                .fix(grant)
                .fix(TOPICS_NEXT),
                _ => Finding::new(
                    Code::GroupsMayBeHidden,
                    format!("groups may be missing: {who} may not describe every group"),
                )
                .fix(grant),
            };
            finding
                .seen(wildcard_evidence(report, failure))
                .seen("Kafka lists only the groups that we may describe, with no error")
        }
        Err(failure) => Finding::new(
            Code::GroupsMayBeHidden,
            "whether rights hide any group could not be checked",
        )
        .seen(wildcard_evidence(report, failure)),
        Ok(()) if is_event_hubs(snapshot) => Finding::new(
            Code::GroupsMayBeHidden,
            "groups may be missing: Azure Event Hubs may list a group only while it runs",
        )
        .with_severity(severity_of_doubt(report))
        .seen("the brokers' host names are those of Event Hubs"),
        Ok(()) if snapshot.visibility.listing_doubt.is_some() => Finding::new(
            Code::GroupsMayBeHidden,
            "whether the brokers' lists hold every group could not be checked",
        )
        .fix("Run this again: a broker may be restarting"),
        Ok(()) => Finding::new(
            Code::GroupsMayBeHidden,
            "a broker is down, and whether it took groups with it cannot be seen",
        )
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

/// Read from the operations that the broker says we may perform, so nothing is joined or fetched.
fn consumer_rights(report: &Report) -> Option<Finding> {
    let snapshot = &report.snapshot;
    if !report.options.as_consumer {
        return None;
    }
    let is_denial = |failure: FailureId| snapshot.failures[failure].is_denial();
    let may_read = |operations: Option<i32>| operations.map(|bits| Operation::Read.is_among(bits));
    // Read implies Describe, so whatever may not be described may not be read.
    let existing = snapshot.groups.iter().map(|group| {
        (
            group.name.as_str(),
            if group.commits.is_err_and(is_denial) {
                Some(false)
            } else {
                may_read(group.authorized_operations)
            },
        )
    });
    let missing = snapshot
        .missing_groups
        .iter()
        .map(|group| (group.name.as_str(), may_read(group.authorized_operations)));
    let groups: Vec<_> = existing.chain(missing).collect();
    let topics = snapshot.topics.iter().filter_map(|topic| match topic.partition_count {
        Ok(_) => Some((topic.name.as_str(), may_read(topic.authorized_operations))),
        Err(failure) => (is_denial(failure) && topic.name != EVERY_NAME)
            .then_some((topic.name.as_str(), Some(false))),
    });
    let topics: Vec<_> = topics.collect();
    let those = |verdict| {
        let names = |all: &[(_, Option<bool>)]| {
            all.iter().filter(|(_, own)| *own == verdict).map(|&(name, _)| name).collect::<Vec<_>>()
        };
        let grant = Grant::of(Operation::Read).on_groups(names(&groups)).on_topics(names(&topics));
        (!grant.groups.is_empty() || !grant.topics.is_empty()).then_some(grant)
    };
    let who = principal(report).name;
    if let Some(grant) = those(Some(false)) {
        let reported = snapshot
            .groups
            .iter()
            .map(|group| group.authorized_operations)
            .chain(snapshot.missing_groups.iter().map(|group| group.authorized_operations))
            .chain(snapshot.topics.iter().map(|topic| topic.authorized_operations));
        let is_told = reported.map(may_read).any(|verdict| verdict == Some(false));
        let is_implied = snapshot.groups.iter().any(|group| group.commits.is_err_and(is_denial))
            || snapshot.topics.iter().any(|topic| topic.partition_count.is_err_and(is_denial));
        let summary = format!("{who} cannot consume, as it lacks Read on {}", grant.scope());
        let finding = Finding::new(Code::ClientRightsMissing, summary)
            .about_groups(&grant.groups)
            .about_topics(&grant.topics)
            .seen_if(is_told, "Read is not among the operations that the broker allows us there")
            .seen_if(
                is_implied,
                "even Describe is denied. Read implies it, so this one grant gives both",
            );
        return Some(finding.fix(grant.fix(report)));
    }
    let summary =
        format!("the broker does not say whether {who} may read {}", those(None)?.scope());
    let finding = Finding::new(Code::ClientRightsMissing, summary)
        .with_severity(Severity::Warning)
        .suspected()
        .seen("its replies hold no authorized operations, which Kafka gives from 2.3 on");
    Some(finding.fix("Look for Read on them in kafka-acls.sh --list"))
}
