//! What a list of ACLs allows, as Kafka's own authorizers decide it.

mod near_misses;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use ipnet::IpNet;
pub(crate) use near_misses::near_misses;

use crate::model::{Acl, EVERY_NAME, Operation, ResourceType};

/// The name `*` stands for every name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Right<'a> {
    pub resource_type: ResourceType,
    pub name: &'a str,
    pub operation: Operation,
}

impl std::fmt::Display for Right<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { operation, resource_type, name: EVERY_NAME } => {
                write!(f, "{operation} on every {resource_type}")
            }
            Self { operation, resource_type, name } => {
                write!(f, "{operation} on {resource_type} {name}")
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Requester<'a> {
    pub principal: &'a str,
    /// `None` for an address that no ACL names.
    pub host: Option<IpAddr>,
}

/// The ACLs that bear on one request.
pub(crate) struct Decision<'a> {
    /// Any of these wins.
    pub denies: Vec<&'a Acl>,
    pub allow: Option<&'a Acl>,
    /// Anybody's ACL on the resource, other than those denies. With none, `allow.everyone.if.no.acl.found` decides.
    pub guard: Option<&'a Acl>,
}

impl Decision<'_> {
    pub fn is_allowed(&self, allows_everyone: bool) -> bool {
        self.denies.is_empty() && (self.allow.is_some() || allows_everyone && self.guard.is_none())
    }
}

pub(crate) fn decide<'a>(acls: &'a [Acl], who: Requester<'_>, right: Right<'_>) -> Decision<'a> {
    let ours = || {
        acls.iter().filter(|acl| {
            acl.is_for(who.principal) && acl.is_from(who.host) && acl.has(right.operation)
        })
    };
    let denies = Vec::from_iter(ours().filter(|acl| !acl.allows && acl.touches(right)));
    Decision {
        allow: ours().find(|acl| acl.allows && acl.covers(right)),
        guard: acls.iter().find(|acl| acl.touches(right) && !denies.contains(acl)),
        denies,
    }
}

/// The ACLs that bear on the request only from some addresses.
pub(crate) fn limited_to_hosts<'a>(
    acls: &'a [Acl],
    principal: &str,
    right: Right<'_>,
) -> Vec<&'a Acl> {
    let bears =
        |acl: &&Acl| acl.is_for(principal) && acl.has(right.operation) && acl.touches(right);
    acls.iter().filter(bears).filter(|acl| acl.host != "*").collect()
}

impl Acl {
    fn covers(&self, right: Right<'_>) -> bool {
        let has_name = match self.is_prefix {
            true => right.name.starts_with(&self.name) && right.name != EVERY_NAME,
            // Kafka's search steps over the wildcard for a longer name that starts with `*`.
            false => {
                self.name == right.name
                    || self.name == EVERY_NAME && !right.name.starts_with(EVERY_NAME)
            }
        };
        self.resource_type == right.resource_type && has_name
    }

    /// A right on every name is lost by a deny on any.
    fn touches(&self, right: Right<'_>) -> bool {
        self.covers(right) || right.name == EVERY_NAME && self.resource_type == right.resource_type
    }

    fn is_for(&self, principal: &str) -> bool {
        self.principal == principal || self.principal == "User:*"
    }

    /// An address is compared as text, as Java writes it. Kafka 4.4 also takes a range.
    fn is_from(&self, host: Option<IpAddr>) -> bool {
        let matches = |ip: IpAddr| {
            self.host == as_java_writes(ip)
                || self.host.parse().is_ok_and(|range: IpNet| range.contains(&ip))
        };
        self.host == "*" || host.map(|ip| ip.to_canonical()).is_some_and(matches)
    }

    /// An allow implies other operations, and a deny does not.
    pub(crate) fn has(&self, operation: Operation) -> bool {
        use Operation::*;
        let implies = matches!(
            (self.operation, operation),
            (Read | Write | Delete | Alter, Describe) | (AlterConfigs, DescribeConfigs)
        );
        self.operation == operation || self.operation == All || self.allows && implies
    }

    /// An address that it applies to, if it names one.
    pub(crate) fn sample_host(&self) -> Option<IpAddr> {
        self.host.parse().or_else(|_| self.host.parse().map(|range: IpNet| range.network())).ok()
    }
}

/// IPv6 without `::`.
pub(crate) fn as_java_writes(ip: IpAddr) -> String {
    match ip.to_canonical() {
        IpAddr::V6(ip) => ip.segments().map(|part| format!("{part:x}")).join(":"),
        ip => ip.to_string(),
    }
}
