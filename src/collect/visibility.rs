//! Whether Kafka may be leaving things out without an error.
//!
//! Describing the name `*` is allowed only to those who may describe every name. Where that fails, the broker logs
//! a denial, so each test runs only when its answer is needed.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use kafka_protocol::messages::DescribeGroupsRequest;

use super::group_table::GroupDraft;
use super::round::Round;
use crate::client::{Connection, retrying};
use crate::model::{
    Api, BrokerId, ErrorCode, Failure, FailureId, OFFSETS_TOPIC, Observed, Operation,
};
use crate::wire::metadata::WITH_CLUSTER_OPERATIONS;
use crate::wire::{metadata_request, text};

const EVERY_NAME: &str = "*";
/// A coordinator's errors, which come after the check of rights.
const GIVEN_ONLY_WITH_RIGHTS: [ErrorCode; 5] = [
    ErrorCode::COORDINATOR_LOAD_IN_PROGRESS,
    ErrorCode::COORDINATOR_NOT_AVAILABLE,
    ErrorCode::NOT_COORDINATOR,
    ErrorCode::INVALID_GROUP_ID,
    ErrorCode::GROUP_ID_NOT_FOUND,
];

/// The denials that these tests met in recent rounds, which need not be provoked again.
#[derive(Default)]
pub(super) struct Denials(RefCell<HashMap<Test, Failure>>);

/// One broker's time as the leader of a partition.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    partition: i32,
    pub leader: BrokerId,
    epoch: i32,
}

#[derive(PartialEq, Eq, Hash)]
enum Test {
    /// Fetch on this topic.
    Read(String),
    EveryGroup,
    EveryTopic,
    OffsetsTopic,
}

impl Round<'_> {
    async fn unless_denied<T>(
        &self,
        test: Test,
        run: impl Future<Output = Observed<T>>,
    ) -> Observed<T> {
        if let Some(denial) = self.recent_denial(&test) {
            return Err(denial);
        }
        run.await.inspect_err(|&failure| self.note_denial(test, failure))
    }

    fn recent_denial(&self, test: &Test) -> Option<FailureId> {
        self.denials.0.borrow().get(test).map(|denial| self.context.fail(denial.clone()))
    }

    fn note_denial(&self, test: Test, failure: FailureId) {
        let failure = self.context.failure(failure);
        if failure.is_denial() {
            self.denials.0.borrow_mut().insert(test, failure.clone());
        }
    }

    pub(super) fn recent_read_denial(&self, topic: &str) -> Option<FailureId> {
        self.recent_denial(&Test::Read(topic.into()))
    }

    pub(super) fn note_read_denial(&self, topic: &str, failure: FailureId) {
        self.note_denial(Test::Read(topic.into()), failure);
    }

    pub(super) async fn test_group_visibility(&self) {
        let needed = self.query.needs_listing()
            && !self.query.accepts_hidden_groups
            && self.notes.borrow().visibility.groups.is_none();
        if needed {
            let ask = async || self.client.ask_any(may_list_every_group).await;
            let outcome = self.unless_denied(Test::EveryGroup, retrying(self.context, ask)).await;
            self.notes.borrow_mut().visibility.groups = Some(outcome);
        }
    }

    /// Who leads each partition of the offsets topic, and so coordinates its groups. `None` if that cannot be seen.
    ///
    /// Once a dead broker has left the cluster's list, its groups are missing from every listing with no error.
    pub(super) async fn check_offsets_topic(&self) -> Option<BTreeSet<Term>> {
        if self.query.accepts_hidden_topics {
            return None;
        }
        let topic = self.unless_denied(Test::OffsetsTopic, self.look_up_topic(OFFSETS_TOPIC)).await;
        let mut notes = self.notes.borrow_mut();
        notes.visibility.listing_doubt = None;
        let partitions = match topic {
            Ok(topic) => topic.partitions,
            Err(failure) if self.context.failure(failure).is_missing_topic() => Vec::new(),
            Err(failure) if self.context.failure(failure).is_denial() => return None,
            Err(failure) => {
                notes.visibility.listing_doubt = Some(failure);
                return None;
            }
        };
        let terms = partitions.iter().map(|partition| Term {
            partition: partition.number,
            leader: partition.leader,
            epoch: partition.leader_epoch,
        });
        let (led, leaderless): (BTreeSet<_>, _) =
            terms.partition(|term| self.client.knows(term.leader));
        notes.visibility.offsets_topic_seen = true;
        notes.leaderless_offsets_partitions =
            leaderless.iter().map(|term| term.partition).collect();
        Some(led)
    }

    pub(super) async fn test_topic_visibility(&self) {
        let unsure = |group: &GroupDraft| {
            matches!(group.commits, Some(Ok(_)))
                && !matches!(&group.description, Some(Ok(known)) if known.topics_are_known)
        };
        let needed = self.query.topics.is_empty()
            && self.query.extent.has_offsets()
            && !self.query.accepts_hidden_topics
            && self.notes.borrow().visibility.topics.is_none()
            && self.groups.borrow().iter().any(unsure);
        if needed {
            let outcome = match self
                .unless_denied(Test::EveryTopic, self.look_up_topic(EVERY_NAME))
                .await
            {
                // The name is not a legal one, which the broker says only to those who may describe it.
                Err(failure) if !self.context.failure(failure).is_missing_topic() => Err(failure),
                _ => Ok(()),
            };
            self.notes.borrow_mut().visibility.topics = Some(outcome);
        }
    }
}

async fn may_list_every_group(connection: &Connection) -> Observed<()> {
    let request = DescribeGroupsRequest::default().with_groups(vec![text(EVERY_NAME).into()]);
    let (reply, origin) = connection.ask(|_| request).await?;
    let code = reply.groups.first().ok_or_else(|| origin.omitted())?.error_code;
    let denial = match origin.check(code, None) {
        Err(denial) if ErrorCode(code).is_denial() => denial,
        Err(failure) if !GIVEN_ONLY_WITH_RIGHTS.contains(&ErrorCode(code)) => return Err(failure),
        _ => return Ok(()),
    };
    // Describe on the cluster lists every group too.
    let theirs = connection.versions.of(Api::Metadata);
    let version =
        theirs.and_then(|range| range.highest_shared(WITH_CLUSTER_OPERATIONS)).ok_or(denial)?;
    let request = metadata_request([]).with_include_cluster_authorized_operations(true);
    let (reply, _) = connection.ask_at(version, request).await.map_err(|_| denial)?;
    if Operation::Describe.is_among(reply.authorized_operations) { Ok(()) } else { Err(denial) }
}
