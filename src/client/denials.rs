//! Remembering what was denied, since the broker logs each denial.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Context;
use crate::model::{Failure, FailureId, Name};

/// A right that was granted since then goes unused for up to this long.
const LIFETIME: Duration = Duration::from_secs(180);

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Right {
    Read(Name),
    DescribeTopic(Name),
    DescribeCluster,
    DescribeEveryGroup,
    DescribeEveryTopic,
    DescribeOffsetsTopic,
    /// The made-up groups that show what a coordinator serves.
    DescribeProbeGroups,
}

#[derive(Default)]
pub(crate) struct Denials(Mutex<HashMap<Right, (Failure, Instant)>>);

impl Denials {
    pub(super) fn for_next_round(&self) -> Self {
        let mut denials = std::mem::take(&mut *self.0.lock());
        denials.retain(|_, (_, since)| since.elapsed() < LIFETIME);
        Self(denials.into())
    }

    pub fn recent(&self, context: &Context, right: &Right) -> Option<FailureId> {
        self.0.lock().get(right).map(|(denial, _)| context.fail(denial.clone()))
    }

    pub fn note(&self, context: &Context, right: Right, failure: Option<FailureId>) {
        if let Some(denial) = failure.map(|id| context.failure(id)).filter(Failure::is_denial) {
            self.0.lock().insert(right, (denial, Instant::now()));
        }
    }
}
