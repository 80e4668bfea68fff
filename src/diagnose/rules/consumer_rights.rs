//! `--as-consumer`: whether these credentials could consume.
//!
//! It goes by the operations that the broker says we may perform, so nothing is joined or fetched.

use super::grants::{Grant, would_widen};
use super::principal::principal;
use crate::analysis::Analysis;
use crate::findings::{Code, Finding, Severity};
use crate::model::{EVERY_NAME, FailureId, Operation, Snapshot};

/// Whether we may read a group or a topic.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Allowed,
    Denied,
    /// Read implies Describe, so whatever may not be described may not be read.
    DescribeDenied,
    NotReported,
}

impl Access {
    fn of(authorized_operations: Option<i32>) -> Self {
        match authorized_operations {
            Some(operations) if Operation::Read.is_among(operations) => Self::Allowed,
            Some(_) => Self::Denied,
            None => Self::NotReported,
        }
    }
}

struct Rights<'a> {
    groups: Vec<(&'a str, Access)>,
    topics: Vec<(&'a str, Access)>,
}

impl<'a> Rights<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        let is_denial = |failure: FailureId| snapshot.failures[failure].is_denial();
        let existing = snapshot
            .groups
            .iter()
            .filter(|group| !group.is_external() && !would_widen(snapshot, &group.name));
        let existing = existing.map(|group| match group.commits.failure() {
            Some(failure) if is_denial(failure) => (group.name.as_str(), Access::DescribeDenied),
            _ => (group.name.as_str(), Access::of(group.authorized_operations)),
        });
        let missing = snapshot.missing_groups.iter();
        let missing =
            missing.map(|group| (group.name.as_str(), Access::of(group.authorized_operations)));
        let topics = snapshot.topics.iter().filter_map(|topic| match topic.partition_count {
            Ok(_) => Some((topic.name.as_str(), Access::of(topic.authorized_operations))),
            Err(failure) => (is_denial(failure) && topic.name != EVERY_NAME)
                .then_some((topic.name.as_str(), Access::DescribeDenied)),
        });
        Self { groups: existing.chain(missing).collect(), topics: topics.collect() }
    }

    fn any(&self, wanted: Access) -> bool {
        self.groups.iter().chain(&self.topics).any(|&(_, access)| access == wanted)
    }

    fn read_where(&self, wanted: &[Access]) -> Grant<'a> {
        let pick = |&(name, access): &(&'a str, Access)| wanted.contains(&access).then_some(name);
        Grant::of(Operation::Read)
            .on_groups(self.groups.iter().filter_map(pick))
            .on_topics(self.topics.iter().filter_map(pick))
    }
}

pub(super) fn finding(analysis: &Analysis) -> Option<Finding> {
    let rights = analysis.options.as_consumer.then(|| Rights::of(&analysis.snapshot))?;
    let who = principal(analysis).name;
    let (is_reported, is_implied) =
        (rights.any(Access::Denied), rights.any(Access::DescribeDenied));
    if is_reported || is_implied {
        let grant = rights.read_where(&[Access::Denied, Access::DescribeDenied]);
        let summary = format!("{who} cannot consume, as it lacks Read on {}", grant.scope());
        let implied = "even Describe is denied. Read implies it, so this one grant gives both";
        let finding = Finding::new(Code::ClientRightsMissing, summary)
            .about_groups(&grant.groups)
            .about_topics(&grant.topics)
            .with_evidence_if(
                is_reported,
                "Read is not among the operations that the broker allows us there",
            )
            .with_evidence_if(is_implied, implied);
        return Some(finding.fix(grant.fix(analysis)));
    }
    rights.any(Access::NotReported).then(|| {
        let scope = rights.read_where(&[Access::NotReported]).scope();
        let summary = format!("the broker does not say whether {who} may read {scope}");
        Finding::new(Code::ClientRightsMissing, summary)
            .with_severity(Severity::Warning)
            .suspected()
            .with_evidence(
                "its replies hold no authorized operations, which Kafka gives from 2.3 on",
            )
            .fix("Look for Read on them in kafka-acls.sh --list")
    })
}
