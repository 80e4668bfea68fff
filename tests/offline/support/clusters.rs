//! Starting points. A test adds to one what it is about.

use crate::sim::{Cluster, Group, Listener, Mechanism, Member, Operation, Tls, Topic};

pub const USER: &str = "probe";
pub const PASSWORD: &str = "hunter2-swordfish";

/// Three healthy brokers. Partition N of each topic is led by broker N + 1.
///
/// | Group     | Coordinator | Members | Lag                     |
/// |-----------|-------------|---------|-------------------------|
/// | `billing` | 1           | 2       | `orders`: 60 + 50 + 0   |
/// | `stopped` | 2           | 0       | `payments`: 40 + 0      |
pub fn shop() -> Cluster {
    let billing = Group::classic("billing")
        .member(Member::new("till-1").assigned("orders", [0, 2]))
        .member(Member::new("till-2").host("/10.0.0.2").assigned("orders", [1]))
        .commits("orders", [40, 150, 300]);
    Cluster::new(3)
        .topic(Topic::new("orders", [100, 200, 300]))
        .topic(Topic::new("payments", [50, 50]))
        .group(billing.coordinator(1))
        .group(Group::classic("stopped").commits("payments", [10, 50]).coordinator(2))
}

/// The shop with an authorizer that lets a client without a login describe only these.
pub fn guarded(groups: &[&str], topics: &[&str]) -> Cluster {
    shop().allow_anonymous(Operation::Describe, groups, topics)
}

/// The shop behind this listener and a login by password, for [`USER`] and [`PASSWORD`].
pub fn with_login(listener: Listener) -> Cluster {
    shop().listener(listener.sasl(Mechanism::with_passwords())).user(USER, PASSWORD)
}

/// The shop behind TLS, with no login.
pub fn with_tls(tls: Tls) -> Cluster {
    shop().listener(Listener::tls(tls))
}
