//! Whether the brokers' lists hold every group.

use crate::model::{FailureId, ListingProof, Snapshot};

/// Why groups may be missing where nothing failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// The test of whether we may see every group was denied, or failed.
    Rights(FailureId),
    /// It may list a group only while that runs.
    EventHubs,
    /// Nothing shows that every partition of the offsets topic was answered for.
    Unproved(Option<FailureId>),
}

/// Whether some broker, or some partition of the offsets topic, is known not to have given its groups.
pub(super) fn listing_failed(snapshot: &Snapshot) -> bool {
    snapshot.cluster.as_ref().is_none_or(|cluster| {
        !cluster.leaderless_offsets_partitions.is_empty()
            || cluster.brokers.iter().any(|broker| matches!(broker.listing, Some(Err(_))))
            || matches!(snapshot.visibility.listing, ListingProof::Unanswered(_))
    })
}

/// The list is complete only if it has not failed and is not in doubt.
pub(super) fn is_complete(snapshot: &Snapshot) -> bool {
    !listing_failed(snapshot) && doubt(snapshot).is_none()
}

pub(crate) fn doubt(snapshot: &Snapshot) -> Option<Doubt> {
    let (query, visibility) = (&snapshot.query, &snapshot.visibility);
    let needs_proof = match visibility.listing {
        ListingProof::Unrecorded => visibility.groups.is_some(),
        _ => snapshot.cluster.is_some() && query.needs_listing() && !query.accepted.hidden_groups,
    };
    let unproved = match (&visibility.listing, visibility.groups) {
        _ if !needs_proof => return None,
        (_, Some(Err(failure))) => return Some(Doubt::Rights(failure)),
        _ if snapshot.brokers().iter().any(|broker| broker.address.is_event_hubs()) => {
            return Some(Doubt::EventHubs);
        }
        (ListingProof::NotAsked, _) | (_, None) => None,
        (ListingProof::Proved | ListingProof::Unanswered(_), Some(Ok(()))) => return None,
        // A failed listing is already reported.
        (ListingProof::Unchecked(_), _) if listing_failed(snapshot) => return None,
        (&ListingProof::Unchecked(failure), _) => Some(failure),
        (ListingProof::Unrecorded, _) => match visibility.listing_doubt {
            None if !absent_broker_may_hide_groups(snapshot) => return None,
            failure => failure,
        },
    };
    Some(Doubt::Unproved(unproved))
}

pub(crate) fn absent_broker_may_hide_groups(snapshot: &Snapshot) -> bool {
    !snapshot.visibility.offsets_topic_seen
        && snapshot.cluster.as_ref().is_some_and(|cluster| !cluster.absent_brokers.is_empty())
}
