"""aiokafka, from its source.

Before 0.13 it guesses the broker's release from ApiVersions, and sends that release's versions.
On Kafka 4 the guess is the newest that it knows, so it sends the top of each range.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ..artifacts import pypi
from .lines import API_KEYS, Ranges, accumulate, each, find, first_releases, library, text

# The branches on api_version in conn.py, client.py, group_coordinator.py, fetcher.py and
# producer.py or sender.py.
GUESSING = {
    "0.3.0": """Metadata=0-1 FindCoordinator=0-0 OffsetFetch=1-1 ListOffsets=0-1 JoinGroup=0-0
        SyncGroup=0-0 Heartbeat=0-0 Fetch=1-2 OffsetCommit=2-2 Produce=0-2""",
    "0.5.0": "FindCoordinator=0-1 Fetch=1-4 Produce=0-3",
    "0.5.1": "JoinGroup=0-2 SyncGroup=0-1 Heartbeat=0-1 SaslHandshake=0-1",
    "0.8.0": "Produce=0-7",
    "0.10.0": "JoinGroup=0-5 SyncGroup=0-3",
}
NEGOTIATING = ["0.13.0", "0.14.0", "0.15.0"]
# Each release that brought a mechanism, and the one before it.
LOGINS = ["0.5.0", "0.5.1", "0.5.2", "0.6.0", "0.7.0"]
SIGNS = {
    "PLAIN": "PLAIN\\b",
    "SCRAM": "SCRAM-SHA",
    "OAUTHBEARER": "OAUTHBEARER",
    "GSSAPI": "GSSAPI",
}
OWN_NAMES = {"ListOffsets": "Offset", "SaslHandshake": "SaslHandShake"}


def source(release: str) -> Path:
    return pypi("aiokafka", release) / "aiokafka"


def ranges(release: str) -> Ranges:
    """Each request has a union type of the versions that it can be sent in."""
    code = text(source(release), "protocol/*.py")
    found = {}
    for api in API_KEYS:
        union = find(rf"\n{OWN_NAMES.get(api, api)}RequestStruct\b.*= (\([^)]*\)|.*)", code)
        versions = [int(it) for it in re.findall(r"_v(\d+)", union)]
        found[api] = (min(versions), max(versions))
    return found


def lines() -> Iterator[str]:
    logins = each(LOGINS, lambda it: text(source(it), "conn.py"))
    history = accumulate(GUESSING) | each(NEGOTIATING, ranges)
    yield from library("aiokafka", history, first_releases(logins, SIGNS), "0.3.0")
