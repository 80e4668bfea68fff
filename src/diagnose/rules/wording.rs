//! Phrases that several rules use. Those about rows are written only if shown, as there may be a million.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::analysis::{GroupReport, MemberReport, PartitionReport};
use crate::findings::{Code, Finding};
use crate::model::{BrokerId, human_duration, named};

/// `orders-3`.
pub(super) fn partition(topic: &str, number: i32) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{topic}-{number}"))
}

pub(crate) fn partition_of<'a>(row: &PartitionReport<'a>) -> impl Display + use<'a> {
    partition(row.topic, row.partition)
}

/// Empty if there is no value.
pub(crate) fn prefixed(prefix: &str, value: Option<impl Display>) -> String {
    value.map(|value| format!("{prefix}{value}")).unwrap_or_default()
}

/// `till-1 at /10.0.0.1`.
pub(super) fn member(member: MemberReport<'_>) -> String {
    format!("{} at {}", member.client_id, member.host)
}

/// The form of a verb that agrees with so many subjects.
pub(super) fn verb<'a>(subjects: usize, one: &'a str, several: &'a str) -> &'a str {
    if subjects == 1 { one } else { several }
}

pub(super) fn absent_brokers(brokers: &[BrokerId]) -> String {
    format!("replicas are on {}, which the cluster does not list", named("broker", brokers))
}

/// A measured time. Beyond a second, its milliseconds are only noise.
pub(super) fn seconds(time: Duration) -> String {
    human_duration(if time.as_secs() == 0 {
        time
    } else {
        Duration::from_secs(time.saturating_add(Duration::from_millis(500)).as_secs())
    })
}

/// A finding about one group, whose summary is `group NAME` and then the predicate.
pub(super) fn group_finding(code: Code, group: GroupReport<'_>, predicate: &str) -> Finding {
    Finding::new(code, format!("group {} {predicate}", group.name())).about_groups([group.name()])
}
