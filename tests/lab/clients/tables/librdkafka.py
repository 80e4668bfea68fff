"""librdkafka, from its source as its two Node.js bindings carry it."""

import re
from collections.abc import Iterator

from ..artifacts import npm
from .lines import API_KEYS, Ranges, each, find, first_releases, library, parse, text

# One for each series of librdkafka that a binding has carried, oldest first.
BINDINGS = {
    "node-rdkafka": "2.5.1 2.7.0 2.7.1 2.7.4 2.8.0 2.9.0 2.10.0 2.11.0 2.12.0 2.13.0 2.14.6 2.15.0"
    " 2.16.0 2.17.0 2.18.0",
    "@confluentinc/kafka-javascript": "0.2.0 1.0.0 1.2.0 1.3.2 1.4.0 1.6.0 1.8.0 1.9.0"
    " 1.10.0 1.11.1",
}
CARRIERS = [f"{name} {it}" for name, versions in BINDINGS.items() for it in versions.split()]
# What it sends until it negotiates an API with rd_kafka_broker_ApiVersion_supported. Read from
# rdkafka_request.c, rdkafka_broker.c and rdkafka_msgset_writer.c of 0.11.0. It also has
# ListOffsets 1, but only to look up a time.
AT_FIRST = parse("""
    Metadata=0-2 FindCoordinator=0-0 OffsetFetch=1-1 ListOffsets=0-0 JoinGroup=0-0 SyncGroup=0-0
    Heartbeat=0-0 Fetch=0-4 OffsetCommit=1-1 Produce=0-3 SaslHandshake=0-0""")
# No binding carries 2.4. Read from rdkafka_request.c and rdkafka_msgset_writer.c at its tag.
NEW_IN_2_4 = parse("OffsetFetch=0-9 OffsetCommit=0-9 Produce=0-8")
PROVIDERS = {
    "PLAIN": "rd_kafka_sasl_plain_provider",
    "SCRAM": "rd_kafka_sasl_scram_provider",
    "OAUTHBEARER": "rd_kafka_sasl_oauthbearer_provider",
    "GSSAPI": "rd_kafka_sasl_cyrus_provider",
}
# From rdkafka_sasl_scram.c, which until 2.6.1 put its own nonce before the broker's.
BREAK = (
    "breaks librdkafka 0 2.6.1 kafka=4.0.0 stops=SCRAM it repeats its own nonce in the last"
    " message of SCRAM, so the broker reports the right password as wrong"
)


def read(carrier: str) -> tuple[str, str]:
    """The first release of the series, and the source."""
    package, version = carrier.split()
    folder = npm(package, version) / "deps/librdkafka/src"
    number = bytes.fromhex(find(r"define RD_KAFKA_VERSION +0x(\w{8})", text(folder, "rdkafka.h")))
    names = ("request", "broker", "fetcher", "msgset_writer", "sasl")
    return f"{number[0]}.{number[1]}.0", text(folder, *(f"rdkafka_{it}.c" for it in names))


def number(expression: str, source: str) -> int:
    """Follows a variable to its first value."""
    while not expression.isdigit():
        expression = find(rf"int16_t {expression} *=\s*(\w+);", source)
    return int(expression)


def ranges(source: str) -> Ranges:
    found = dict(AT_FIRST)
    for api in API_KEYS:
        call = rf"ApiVersion_supported0?\(\s*rkb,\s*RD_KAFKAP_{api},\s*(\w+),\s*(\w+),"
        if match := re.search(call, source):
            # The names of variables repeat, so those in the same function come first.
            nearby = source[source.rfind("\n}\n", 0, match.start()) :] + source
            found[api] = (number(match[1], nearby), number(match[2], nearby))
    return found


def lines() -> Iterator[str]:
    sources = dict(each(CARRIERS, read).values())
    history = {release: ranges(source) for release, source in sources.items()}
    history["2.4.0"] = history["2.3.0"] | NEW_IN_2_4
    yield from library("librdkafka", history, first_releases(sources, PROVIDERS), "0.11.0")
    yield BREAK
