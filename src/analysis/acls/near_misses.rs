//! The allow ACLs that were probably meant to give a right, and why they do not.

use super::{Requester, Right};
use crate::model::{Acl, EVERY_NAME, ResourceType};

pub(crate) fn near_misses<'a>(
    acls: &'a [Acl],
    who: Requester<'_>,
    right: Right<'_>,
) -> Vec<(&'a Acl, &'static str)> {
    let miss = |acl: &Acl| match (
        acl.is_for(who.principal),
        acl.covers(right),
        acl.is_from(who.host),
        acl.has(right.operation),
    ) {
        (false, true, true, true) => of_principal(&acl.principal, who.principal),
        (true, false, true, true) => of_resource(acl, right),
        (true, true, false, true) => Some(match acl.sample_host() {
            None => "a host must be an IP address, and a name never matches",
            Some(ip) if Some(ip) == who.host => {
                "an IPv6 host must be written in full, without `::`"
            }
            Some(_) => "it is limited to that host",
        }),
        (true, true, true, false) => Some("it is for another operation"),
        _ => None,
    };
    acls.iter().filter(|acl| acl.allows).filter_map(|acl| Some((acl, miss(acl)?))).collect()
}

fn of_resource(acl: &Acl, right: Right<'_>) -> Option<&'static str> {
    let with_name = |name: String, is_prefix| Acl { name, is_prefix, ..acl.clone() };
    let (lower, stem) = (right.name.to_lowercase(), acl.name.trim_end_matches(['*', '.']));
    Some(if acl.resource_type != right.resource_type {
        let is_same = Acl { resource_type: right.resource_type, ..acl.clone() }.covers(right);
        is_same.then_some(match right.resource_type {
            ResourceType::Group => "it is on a topic, and the group needs its own",
            ResourceType::Topic => "it is on a group, and the topic needs its own",
        })?
    } else if acl.name == EVERY_NAME {
        "as a prefix, `*` matches only names that start with a star"
    } else if acl.name.ends_with('*') && right.name.starts_with(stem) {
        "a `*` in a name is no wildcard; that needs a prefixed ACL without the star"
    } else if with_name(acl.name.to_lowercase(), acl.is_prefix)
        .covers(Right { name: &lower, ..right })
    {
        "its name has another letter case"
    } else if with_name(acl.name.trim().into(), acl.is_prefix).covers(right) {
        "its name has a space at one end"
    } else if !acl.is_prefix
        && acl.name.ends_with(['-', '.', '_'])
        && right.name.starts_with(&acl.name)
    {
        "it is literal, and not prefixed"
    } else {
        return None;
    })
}

fn of_principal(theirs: &str, ours: &str) -> Option<&'static str> {
    let name =
        |principal: &str| principal.split_once(':').map_or(principal, |(_, name)| name).to_owned();
    let parts = |principal: &str| {
        let mut parts = Vec::from_iter(
            name(principal).to_lowercase().split([',', '/']).map(|it| it.replace([' ', '"'], "")),
        );
        parts.retain(|part| !part.is_empty());
        parts.sort();
        parts
    };
    let is_part = |short: &str, long: &str| {
        let (short, long) = (name(short), name(long));
        long.split(',').any(|part| part.trim().strip_prefix("CN=") == Some(&short))
            || long.split(['/', '@']).next() == Some(&short)
    };
    Some(if theirs.eq_ignore_ascii_case(ours) {
        "its principal has another letter case"
    } else if name(theirs) == name(ours)
        || name(&name(theirs)) == name(ours)
        || name(theirs) == "*" && !theirs.starts_with("Group:")
    {
        "its principal must start with `User:`, once"
    } else if parts(theirs) == parts(ours) {
        "its principal is spelt differently: spaces, letter case and the order of a subject's parts all count"
    } else if is_part(theirs, ours) || is_part(ours, theirs) {
        "its principal is a shorter or longer form, which matches only if the broker's mapping rules give that"
    } else {
        return None;
    })
}
