//! Whether Kafka may be leaving things out without an error.
//!
//! Describing the name `*` is allowed only to those who may describe every name. Where that fails, the broker logs
//! a denial, so each test runs only when its answer is needed.

use std::cell::RefCell;
use std::collections::HashMap;

use kafka_protocol::messages::DescribeGroupsRequest;

use super::round::Round;
use crate::client::{Connection, retrying};
use crate::model::{Api, ErrorCode, Failure, FailureId, Observed, Operation};
use crate::wire::metadata::WITH_CLUSTER_OPERATIONS;
use crate::wire::{metadata_request, text};

pub(super) const EVERY_NAME: &str = "*";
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

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Test {
    /// Fetch on this topic.
    Read(String),
    EveryGroup,
    EveryTopic,
    OffsetsTopic,
    /// The made-up groups that show what a coordinator serves.
    ProbeGroup,
}

impl Round<'_> {
    pub(super) async fn unless_denied<T>(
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
