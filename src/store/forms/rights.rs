//! ACLs.

use super::form::{Bounds, Damage, Form, enums, structs};

structs! {
    struct AclList { acls: Vec<Acl>, authorizer: Option<AuthorizerSettings> }
    struct Acl {
        resource_type: ResourceType,
        name: String,
        is_prefix: bool,
        principal: String,
        host: String,
        operation: Operation,
        allows: bool,
    }
    struct AuthorizerSettings { class: BrokerSetting, super_users: BrokerSetting, allows_everyone: BrokerSetting }
}

enums! {
    enum ResourceType { Topic, Group }
    enum Operation { Other, All, Read, Write, Delete, Alter, Describe, DescribeConfigs, AlterConfigs }
    enum BrokerSetting { Unset, Hidden, Is(it: String) }
}
