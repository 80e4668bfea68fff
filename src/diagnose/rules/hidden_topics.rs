//! Topics that Kafka may be leaving out of a group's commits, with no error.

use std::collections::BTreeSet;

use super::access::remove_deny;
use super::grants::Grant;
use super::hidden_groups::{severity_of_doubt, wildcard_evidence};
use super::principal::principal;
use crate::analysis::topic_rights::{TopicRights, unchecked_topics};
use crate::analysis::{Analysis, GroupReport, Status};
use crate::findings::{Code, Finding};
use crate::model::{EVERY_NAME, Operation, named};

const EXCEPTION: &str = "The name * is allowed, so look for a rule that denies that topic, or for another user's ACL on it under allow.everyone.if.no.acl.found=true";

pub(super) fn finding(analysis: &Analysis) -> Option<Finding> {
    let snapshot = &analysis.snapshot;
    let rights = TopicRights::of(snapshot);
    let is_in_doubt = |group: &GroupReport<'_>| {
        !rights.show_all_of(snapshot, group.group, group.past())
            // One with rows on a denied topic has a finding that says so.
            && group.unusual_partitions().iter().all(|row| row.status != Status::Denied)
            && group.group.commits.is_ok()
            && group.member_count().is_some()
    };
    let groups = Vec::from_iter(analysis.groups().filter(is_in_doubt));
    let names =
        Some(Vec::from_iter(groups.iter().map(GroupReport::name))).filter(|it| !it.is_empty())?;
    let doubt = |reason: String| {
        let summary = format!("the lag of {} may be too low: {reason}", named("group", &names));
        Finding::new(Code::TopicsMayBeHidden, summary)
    };
    let who = principal(analysis).name;
    let finding = match rights {
        TopicRights::NoWildcard(failure) if snapshot.failures[failure].is_denial() => {
            doubt(format!("{who} may not describe every topic"))
                .with_evidence(wildcard_evidence(analysis, failure))
                .fix(Grant::of(Operation::Describe).on_topics([EVERY_NAME]).fix(analysis))
        }
        TopicRights::NoWildcard(failure) => {
            doubt("whether rights hide any topic could not be checked".into())
                .with_evidence(wildcard_evidence(analysis, failure))
        }
        TopicRights::TopicDenied(topic, failure) => {
            doubt(format!("{who} may not describe topic {topic}"))
                .with_evidence(format!("asking for {topic}: {}", snapshot.failures[failure].cause))
                .fix(EXCEPTION)
        }
        TopicRights::HiddenByAcl(acl, failure) => {
            let finding = doubt(format!(
                "because of {}, {who} may not describe {}",
                if acl.allows { "another user's ACL" } else { "a deny ACL" },
                acl.resources()
            ))
            .with_evidence(format!(
                "asking for {}: {}",
                acl.name, snapshot.failures[failure].cause
            ));
            match acl.allows {
                false => finding.with_evidence(format!("the ACL in the way: {acl}")).fix(remove_deny(analysis, acl, &[])),
                true => finding
                    .with_evidence(format!("under allow.everyone.if.no.acl.found=true, an ACL locks everyone else out: {acl}"))
                    .fix(Grant::beside(acl).fix(analysis)),
            }
        }
        TopicRights::ReaderDenied(reader, failure) => {
            doubt(format!("{who} may not describe a topic that group {reader} reads"))
                .with_evidence(&snapshot.failures[failure])
                .fix(EXCEPTION)
        }
        TopicRights::Untested => doubt("whether rights hide any topic was not checked".into())
            .fix("Read the cluster again, without --ignore topics-may-be-hidden"),
        TopicRights::Irrelevant | TopicRights::Unrestricted => {
            let gone =
                groups.iter().flat_map(|&it| unchecked_topics(snapshot, it.group, it.past()));
            doubt(format!("commits on {} are no longer shown", named("topic", BTreeSet::from_iter(gone))))
                .with_evidence("an earlier snapshot held them. They may have been deleted, or the topic may be denied now")
                .fix("Run lagprobe lag -t with that topic, to see whether it is denied")
        }
    };
    let finding = finding
        .about_groups(&names)
        .with_severity(severity_of_doubt(analysis))
        .suspected()
        .with_evidence("Kafka leaves out commits on topics that we may not describe, and no member's subscription says what is read")
        .fix("Name the topics with -t, or accept the risk with --ignore topics-may-be-hidden");
    Some(finding)
}
