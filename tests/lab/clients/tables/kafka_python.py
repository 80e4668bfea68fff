"""kafka-python, from its source.

Before 2.1 it guesses the broker's release from ApiVersions, and sends that release's versions.
On Kafka 4 the guess is the newest that it knows, so it sends the top of each range.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ..artifacts import pypi
from .lines import API_KEYS, Ranges, accumulate, each, find, first_releases, library, text

# The branches on config['api_version'] in conn.py, client_async.py, coordinator/base.py,
# coordinator/consumer.py, consumer/fetcher.py and producer/sender.py.
GUESSING = {
    "1.3.0": """Metadata=0-1 FindCoordinator=0-0 OffsetFetch=0-1 ListOffsets=0-0 JoinGroup=0-0
        SyncGroup=0-0 Heartbeat=0-0 Fetch=0-2 OffsetCommit=0-2 Produce=0-2 SaslHandshake=0-0""",
    "1.3.3": "Fetch=0-3",
    "1.3.4": "ListOffsets=0-1",
    "1.4.0": "JoinGroup=0-2 SyncGroup=0-1 Heartbeat=0-1 Fetch=0-4 Produce=0-3",
    "2.0.2": "Produce=0-7",
}
NEGOTIATING = ["2.1.0", "2.1.6", "2.2.0", "2.2.21", "2.3.0", "2.3.3", "3.0.0", "3.0.13"]
# Each release that brought a mechanism, and the one before it.
LOGINS = ["1.3.0", "1.3.3", "1.3.4", "1.4.5", "1.4.6", "1.4.7", "2.0.0"]
SIGNS = {"PLAIN": "PLAIN'", "SCRAM": "SCRAM-SHA", "OAUTHBEARER": "OAUTHBEARER", "GSSAPI": "GSSAPI"}
SENDERS = ("cl*.py", "coordinator/*.py", "consumer/*.py", "producer/*.py")


def source(release: str) -> Path:
    return pypi("kafka-python", release) / "kafka"


def ranges(release: str) -> Ranges:
    folder = source(release)
    code = text(folder, *SENDERS)
    found = {"SaslHandshake": (0, 1)}
    for api in API_KEYS.keys() - found:
        if release.startswith("2."):
            found[api] = (0, int(find(rf"api_version\({api}Request, max_version=(\d+)", code)))
            continue
        # From 3.0 it has Kafka's own schemas, and the function that sends may set a lower limit.
        schema = text(folder, f"protocol/schemas/resources/{api}Request.json")
        low, high = map(int, find(r'"validVersions": "(\d+-\d+)"', schema).split("-"))
        for function in re.split(r"\n +(?:async )?def ", code):
            call = re.search(rf"\b{api}Request\(\n(?s:.*?)max_version=(\w+)", function)
            if call:
                limit = call[1] if call[1].isdigit() else find(rf"{call[1]} = (\d+)", function)
                high = min(high, int(limit))
        found[api] = (low, high)
    return found


def lines() -> Iterator[str]:
    logins = each(LOGINS, lambda it: text(source(it), "conn.py"))
    history = accumulate(GUESSING) | each(NEGOTIATING, ranges)
    yield from library("kafka-python", history, first_releases(logins, SIGNS), "1.3.0")
