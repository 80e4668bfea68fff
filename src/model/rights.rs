//! ACLs, and what they allow.

use std::fmt;

/// Numbered as in Kafka's bit fields of authorized operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Operation {
    /// One that bears on no right that lagprobe asks about.
    Other = 0,
    All = 2,
    Read = 3,
    Write = 4,
    Delete = 6,
    Alter = 7,
    Describe = 8,
    DescribeConfigs = 10,
    AlterConfigs = 11,
}

impl Operation {
    pub fn of_code(code: i8) -> Self {
        use Operation::*;
        let known = [All, Read, Write, Delete, Alter, Describe, DescribeConfigs, AlterConfigs];
        known.into_iter().find(|&it| it as i8 == code).unwrap_or(Other)
    }

    /// A reply's bit field, unless it stands for "not worked out".
    pub fn reported(authorized_operations: i32) -> Option<i32> {
        (authorized_operations != i32::MIN).then_some(authorized_operations)
    }

    pub fn is_among(self, authorized_operations: i32) -> bool {
        authorized_operations & (1 << self as i32) != 0
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// In a literal ACL, it matches every name.
pub(crate) const EVERY_NAME: &str = "*";

/// Numbered as Kafka does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResourceType {
    Topic = 2,
    Group = 3,
}

impl fmt::Display for ResourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Topic { "topic" } else { "group" })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Acl {
    pub resource_type: ResourceType,
    pub name: String,
    pub is_prefix: bool,
    pub principal: String,
    pub host: String,
    pub operation: Operation,
    pub allows: bool,
}

impl Acl {
    pub fn is_for_every_name(&self) -> bool {
        !self.is_prefix && self.name == EVERY_NAME
    }

    /// `topic orders`, `every topic that starts with or`.
    pub fn resources(&self) -> String {
        let Self { resource_type, name, .. } = self;
        match self.is_prefix {
            true => format!("every {resource_type} that starts with {name}"),
            false if self.is_for_every_name() => format!("every {resource_type}"),
            false => format!("{resource_type} {name}"),
        }
    }
}

/// `allow User:ann Read on topic orders from 10.0.0.1`.
impl fmt::Display for Acl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { principal, operation, host, .. } = self;
        let verb = if self.allows { "allow" } else { "deny" };
        write!(f, "{verb} {principal} {operation} on {}", self.resources())?;
        if host == "*" { Ok(()) } else { write!(f, " from {host}") }
    }
}

/// The ACLs on topics and groups.
#[derive(Clone, Debug)]
pub(crate) struct AclList {
    pub acls: Vec<Acl>,
    /// `None` without DescribeConfigs on the cluster.
    pub authorizer: Option<AuthorizerSettings>,
}

/// What decides besides the ACLs.
#[derive(Clone, Debug)]
pub(crate) struct AuthorizerSettings {
    pub class: BrokerSetting,
    pub super_users: BrokerSetting,
    pub allows_everyone: BrokerSetting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum BrokerSetting {
    Unset,
    /// A broker gives no value for a key that it has no definition of, since that may be a secret.
    Hidden,
    Is(String),
}
