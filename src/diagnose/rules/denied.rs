//! Groups and topics that we may not describe.

use std::collections::BTreeSet;

use super::failure_group::FailureGroup;
use super::grants::{Grant, deny_rule_hint, would_widen};
use super::principal::principal;
use crate::findings::Finding;
use crate::model::{EVERY_NAME, ErrorCode, Operation, named};

pub(super) const TOPICS_NEXT: &str = "Then run this again: lag also needs Describe on the group's topics, which are not known until the group can be described";

const LEAVE_OUT_STAR: &str = "A grant on the group named * would cover every group, so leave it out with --exclude-group '[*]'";

pub(super) fn groups(failures: &FailureGroup<'_>) -> Finding {
    let who = principal(failures.analysis).name;
    let groups = &failures.cost.groups;
    let mut codes = failures.incidents.iter().filter_map(|incident| incident.failure.code());
    let needs_cluster = codes.any(|code| code == ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    let summary = match groups.is_empty() {
        true => format!("{who} may not list groups"),
        false => format!("{who} may not describe {}", named("group", groups)),
    };
    let grant = Grant { cluster: needs_cluster, ..Grant::of(Operation::Describe) };
    let grant = if groups.is_empty() && !needs_cluster {
        grant.on_groups([EVERY_NAME])
    } else {
        grant.on_groups(groups.iter().copied().filter(|name| !would_widen(failures.snapshot, name)))
    };
    let may_be_a_typo =
        failures.snapshot.query.groups.iter().any(|name| groups.contains(name.as_str()));
    failures
        .finding(summary)
        .with_evidence_if(may_be_a_typo, "Kafka answers the same whether or not a group exists")
        .fix_if(!grant.is_empty(), grant.fix(failures.analysis))
        .fix_if(groups.iter().any(|name| would_widen(failures.snapshot, name)), LEAVE_OUT_STAR)
        .fix_if(failures.snapshot.topics.is_empty(), TOPICS_NEXT)
        .fix_if(failures.cost.listing, "Or name the groups with -g, which needs no listing")
        .fix(deny_rule_hint(failures.analysis))
}

pub(super) fn topics(failures: &FailureGroup<'_>) -> Finding {
    let who = principal(failures.analysis).name;
    // A member can claim any name, and in an ACL this one would mean every topic.
    let topics: Vec<_> =
        failures.cost.topics.keys().copied().filter(|&name| name != EVERY_NAME).collect();
    let nameless = failures.incidents.iter().filter(|incident| incident.cost.topics.is_empty());
    let nameless: BTreeSet<_> = nameless.flat_map(|incident| &incident.cost.groups).collect();
    let readers = named("group", &failures.cost.groups);
    let summary = match topics.is_empty() {
        true => format!("{who} may not describe a topic that is read by {readers}"),
        false => format!("{who} may not describe {}", named("topic", &topics)),
    };
    let describe = |topics| Grant::of(Operation::Describe).on_topics(topics).fix(failures.analysis);
    let is_silent = !failures.cost.groups.is_empty() && failures.snapshot.query.topics.is_empty();
    let silent = "Kafka leaves the commits on such a topic out with no error, so other tools show a lag that is too low";
    let unsure = named("group", &nameless);
    let unnamed = format!("for {unsure} the broker does not say which topic it is");
    let may_be_a_typo = topics.iter().any(|&name| failures.snapshot.query.topics.contains(name));
    let finding = failures
        .finding(summary)
        .with_evidence_if(is_silent, silent)
        .with_evidence_if(!nameless.is_empty(), unnamed)
        .with_evidence_if(may_be_a_typo, "Kafka answers the same whether or not a topic exists");
    let again = format!("Then run this again, as {unsure} may read yet another topic");
    let finding = match topics.is_empty() {
        true => finding
            .fix(describe(vec![EVERY_NAME]))
            .fix("To grant less, name the application's topics with -t, and see which is denied"),
        false => finding.fix(describe(topics)).fix_if(!nameless.is_empty(), again),
    };
    let is_remembered = |name: &&str| {
        let group = failures.analysis.group(name);
        group.is_some_and(|it| it.member_count() == Some(0) && it.past().is_some())
    };
    let remembered = Vec::from_iter(failures.cost.groups.iter().copied().filter(is_remembered));
    let is_from_history = is_silent && !remembered.is_empty();
    finding
        .with_evidence_if(is_from_history, format!("the history has commits of {} there", named("group", &remembered)))
        .fix(deny_rule_hint(failures.analysis))
        .fix_if(is_from_history, "If those commits were deleted since, start a new history: delete the --state file, or restart lagprobe")
}
