"""KafkaJS, from its source, which has a table of versions for each request."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..artifacts import npm
from .lines import API_KEYS, Ranges, each, first_releases, library, text

RELEASES = [
    *(f"1.{minor}.0" for minor in range(3, 17)),
    *("2.0.0", "2.1.0", "2.2.0", "2.2.4"),
]
SIGNS = {"PLAIN": "PLAIN", "SCRAM": "SCRAM-SHA", "OAUTHBEARER": "OAUTHBEARER", "GSSAPI": "GSSAPI"}


def ranges(source: Path) -> Ranges:
    found = {}
    for api in API_KEYS:
        index = text(source, f"protocol/requests/{api[0].lower()}{api[1:]}/index.js")
        versions = [int(it) for it in re.findall(r"\n  (\d+): ", index)]
        found[api] = (min(versions), max(versions))
    if "allowExperimentalV011 = false" in text(source, "index.js"):
        # protocol/requests/index.js then withholds the versions that came with Kafka 0.11.
        found |= {"Fetch": (0, 3), "Produce": (0, 2)}
    return found


def lines() -> Iterator[str]:
    folders = each(RELEASES, lambda it: npm("kafkajs", it) / "src")
    logins = {it: text(at, "broker/saslAuthenticator/index.js") for it, at in folders.items()}
    history = {release: ranges(folder) for release, folder in folders.items()}
    yield from library("kafkajs", history, first_releases(logins, SIGNS), RELEASES[0])
