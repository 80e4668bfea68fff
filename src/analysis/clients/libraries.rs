//! What each release of a client library speaks. docs/doctor.md says where the figures are from.

use super::version::{Version, v};
use crate::wire::ApiKey;
use crate::wire::ApiKey::*;

/// A release, and the lowest and highest version of each API that changed in it, among those that a consumer in a
/// classic group needs.
type Change = (Version, &'static [(ApiKey, i16, i16)]);

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Library {
    pub name: &'static str,
    /// Oldest first.
    pub changes: &'static [Change],
    /// The last release that was looked at.
    pub newest: Version,
    /// The start of a SASL mechanism's name, and the first release to have it.
    pub mechanisms: &'static [(&'static str, Version)],
}

pub(super) static KAFKA_CLIENTS: Library = Library {
    name: "kafka-clients",
    changes: KAFKA_CLIENTS_CHANGES,
    newest: v(4, 4, 0),
    mechanisms: &[("PLAIN", v(0, 10, 0)), ("SCRAM", v(0, 10, 2)), ("OAUTHBEARER", v(2, 0, 0))],
};

pub(super) static LIBRDKAFKA: Library = Library {
    name: "librdkafka",
    changes: LIBRDKAFKA_CHANGES,
    newest: v(2, 15, 0),
    mechanisms: &[("OAUTHBEARER", v(1, 1, 0))],
};

#[rustfmt::skip]
const KAFKA_CLIENTS_CHANGES: &[Change] = &[
    (v(0, 9, 0), &[(Metadata, 0, 0), (FindCoordinator, 0, 0), (OffsetFetch, 1, 1),
        (ListOffsets, 0, 0), (JoinGroup, 0, 0), (SyncGroup, 0, 0), (Heartbeat, 0, 0), (Fetch, 1, 1),
        (OffsetCommit, 2, 2)]),
    (v(0, 10, 0), &[(Metadata, 1, 1), (Fetch, 2, 2), (SaslHandshake, 0, 0)]),
    (v(0, 10, 1), &[(Metadata, 2, 2), (ListOffsets, 1, 1), (JoinGroup, 1, 1), (Fetch, 3, 3)]),
    (v(0, 10, 2), &[(Metadata, 0, 2), (OffsetFetch, 0, 2), (ListOffsets, 0, 1), (JoinGroup, 0, 1),
        (Fetch, 0, 3), (OffsetCommit, 0, 2)]),
    (v(0, 11, 0), &[(Metadata, 0, 4), (FindCoordinator, 0, 1), (OffsetFetch, 0, 3),
        (ListOffsets, 0, 2), (JoinGroup, 0, 2), (SyncGroup, 0, 1), (Heartbeat, 0, 1), (Fetch, 0, 5),
        (OffsetCommit, 0, 3)]),
    (v(1, 0, 0), &[(Metadata, 0, 5), (Fetch, 0, 6), (SaslHandshake, 0, 1)]),
    (v(1, 1, 1), &[(Fetch, 0, 7)]),
    (v(2, 0, 0), &[(Metadata, 0, 6), (FindCoordinator, 0, 2), (OffsetFetch, 0, 4),
        (ListOffsets, 0, 3), (JoinGroup, 0, 3), (SyncGroup, 0, 2), (Heartbeat, 0, 2), (Fetch, 0, 8),
        (OffsetCommit, 0, 4)]),
    (v(2, 1, 0), &[(Metadata, 0, 7), (OffsetFetch, 0, 5), (ListOffsets, 0, 4), (Fetch, 0, 10),
        (OffsetCommit, 0, 6)]),
    (v(2, 2, 0), &[(ListOffsets, 0, 5), (JoinGroup, 0, 4)]),
    (v(2, 3, 0), &[(Metadata, 0, 8), (JoinGroup, 0, 5), (SyncGroup, 0, 3), (Heartbeat, 0, 3),
        (Fetch, 0, 11), (OffsetCommit, 0, 7)]),
    (v(2, 4, 0), &[(Metadata, 0, 9), (FindCoordinator, 0, 3), (OffsetFetch, 0, 6),
        (JoinGroup, 0, 6), (SyncGroup, 0, 4), (Heartbeat, 0, 4), (OffsetCommit, 0, 8)]),
    (v(2, 5, 0), &[(OffsetFetch, 0, 7), (JoinGroup, 0, 7), (SyncGroup, 0, 5)]),
    (v(2, 7, 0), &[(Fetch, 0, 12)]),
    (v(2, 8, 0), &[(Metadata, 0, 11), (ListOffsets, 0, 6)]),
    (v(3, 0, 0), &[(FindCoordinator, 0, 4), (OffsetFetch, 0, 8), (ListOffsets, 0, 7)]),
    (v(3, 1, 0), &[(Metadata, 0, 12), (Fetch, 0, 13)]),
    (v(3, 2, 0), &[(JoinGroup, 0, 9)]),
    (v(3, 5, 0), &[(ListOffsets, 0, 8), (Fetch, 0, 15)]),
    (v(3, 7, 0), &[(OffsetFetch, 0, 9), (Fetch, 0, 16), (OffsetCommit, 0, 9)]),
    (v(3, 8, 0), &[(FindCoordinator, 0, 5)]),
    (v(3, 9, 0), &[(FindCoordinator, 0, 6), (ListOffsets, 0, 9), (Fetch, 0, 17)]),
    (v(4, 0, 0), &[(Metadata, 0, 13), (OffsetFetch, 1, 9), (ListOffsets, 1, 10), (JoinGroup, 2, 9),
        (Fetch, 4, 17), (OffsetCommit, 2, 9)]),
    (v(4, 0, 1), &[(JoinGroup, 0, 9)]),
    (v(4, 1, 0), &[(Fetch, 4, 18)]),
    (v(4, 2, 0), &[(OffsetFetch, 1, 10), (ListOffsets, 1, 11), (OffsetCommit, 2, 10)]),
];

/// Before 1.8, ListOffsets 1 is sent too, but only to look up a time.
#[rustfmt::skip]
const LIBRDKAFKA_CHANGES: &[Change] = &[
    (v(0, 11, 0), &[(Metadata, 0, 2), (FindCoordinator, 0, 0), (OffsetFetch, 1, 1),
        (ListOffsets, 0, 0), (JoinGroup, 0, 0), (SyncGroup, 0, 0), (Heartbeat, 0, 0), (Fetch, 0, 4),
        (OffsetCommit, 1, 1), (SaslHandshake, 0, 0)]),
    (v(1, 0, 0), &[(JoinGroup, 0, 2)]),
    (v(1, 2, 0), &[(SaslHandshake, 0, 1)]),
    (v(1, 3, 0), &[(FindCoordinator, 0, 2), (JoinGroup, 0, 5), (SyncGroup, 0, 3), (Heartbeat, 0, 3),
        (Fetch, 0, 11), (OffsetCommit, 0, 7)]),
    (v(1, 5, 0), &[(Metadata, 0, 4)]),
    (v(1, 6, 0), &[(OffsetFetch, 0, 7)]),
    (v(1, 8, 0), &[(ListOffsets, 0, 2)]),
    (v(2, 1, 0), &[(Metadata, 0, 9), (ListOffsets, 0, 5)]),
    (v(2, 3, 0), &[(Metadata, 0, 12), (ListOffsets, 0, 7)]),
    (v(2, 4, 0), &[(OffsetFetch, 0, 9), (OffsetCommit, 0, 9)]),
    (v(2, 5, 0), &[(Fetch, 0, 16)]),
    (v(2, 11, 0), &[(Metadata, 0, 13)]),
];
