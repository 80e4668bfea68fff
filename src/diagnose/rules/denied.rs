//! Groups and topics that we may not describe.

use std::collections::BTreeSet;

use super::case::Case;
use super::grants::{EVERY_NAME, Grant, deny_wins, would_widen};
use super::principal::principal;
use crate::findings::Finding;
use crate::model::{ErrorCode, Operation, named};

pub(super) const TOPICS_NEXT: &str =
    "Then run this again: lag also takes Describe on the topics, which stay unknown until then";

const LEAVE_OUT_STAR: &str = "A grant on the group named * would cover every group, so leave it out with --exclude-group '[*]'";

pub(super) fn groups(case: &Case<'_>) -> Finding {
    let who = principal(case.analysis).name;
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
        grant.on_groups(groups.iter().copied().filter(|name| !would_widen(case.snapshot, name)))
    };
    let may_be_a_slip =
        case.snapshot.query.groups.iter().any(|name| groups.contains(name.as_str()));
    case.finding(summary)
        .seen_if(may_be_a_slip, "Kafka answers the same whether or not a group exists")
        .fix_if(!grant.is_empty(), grant.fix(case.analysis))
        .fix_if(groups.iter().any(|name| would_widen(case.snapshot, name)), LEAVE_OUT_STAR)
        .fix_if(case.snapshot.topics.is_empty(), TOPICS_NEXT)
        .fix_if(case.cost.listing, "Or name the groups with -g, which needs no listing")
        .fix(deny_wins(case.analysis))
}

pub(super) fn topics(case: &Case<'_>) -> Finding {
    let who = principal(case.analysis).name;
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
    let describe = |topics| Grant::of(Operation::Describe).on_topics(topics).fix(case.analysis);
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
    let is_remembered = |name: &&str| {
        let group = case.analysis.group(name);
        group.is_some_and(|it| it.member_count() == Some(0) && it.past().is_some())
    };
    let remembered = Vec::from_iter(case.cost.groups.iter().copied().filter(is_remembered));
    let is_from_history = is_silent && !remembered.is_empty();
    finding
        .seen_if(is_from_history, format!("history holds commits of {} there", named("group", &remembered)))
        .fix(deny_wins(case.analysis))
        .fix_if(is_from_history, "If those commits were deleted since, start a new history: delete the --state file, or restart lagprobe")
}
