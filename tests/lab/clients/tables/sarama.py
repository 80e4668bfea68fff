"""sarama, from its source. It picks each version by the Kafka release in `Config.Version`."""

import re
from collections.abc import Iterator

from ..artifacts import go_module, sarama_module
from .lines import Ranges, changes, each, find, first_releases, library, order, patches

# Consumer groups came with 1.19.
RELEASES = patches("""
    1.19.0 1.20.1 1.21.0 1.22.1 1.23.1 1.24.1 1.25.0 1.26.4 1.27.2 1.28.0 1.29.1 1.30.1 1.31.1
    1.32.0 1.33.0 1.34.1 1.35.0 1.36.0 1.37.2 1.38.1 1.40.1 1.41.3 1.42.2 1.43.3 1.44.0 1.45.2
    1.46.3 1.47.0 1.48.2 1.49.0 1.50.3 1.60.2 1.61.1 1.62.0""")
SENDERS = {
    "Metadata": "tryRefreshMetadata",
    "FindCoordinator": "findCoordinator|getConsumerMetadata",
    "OffsetFetch": "fetchInitialOffset",
    "ListOffsets": "getOffset",
    "JoinGroup": "joinGroupRequest",
    "SyncGroup": "syncGroupRequest",
    "Heartbeat": "heartbeatRequest",
    "Fetch": "fetchNewMessages",
    "OffsetCommit": "constructRequestFor|constructRequest",
    "Produce": "buildRequest",
}
SIGNS = {
    "PLAIN": "func .*SASLPlainAuth|SASLTypePlaintext",
    "SCRAM": "SASLTypeSCRAM",
    "OAUTHBEARER": "SASLTypeOAuth",
    "GSSAPI": "SASLTypeGSSAPI",
    "handshakes": "AuthorizeV2",
    "negotiates": "func restrictApiVersion",
}
LOWEST = "0.8.2"
# consumer_group.go refuses to make a consumer group with a lower Config.Version.
GROUPS_SINCE, GROUP_APIS = "0.10.2", ("JoinGroup", "SyncGroup", "Heartbeat")
# broker.go sent Kerberos tokens with no SaslHandshake until it had AuthorizeV2.
BREAK = (
    "breaks sarama 0 {} kafka=4.0.0 stops=GSSAPI it starts Kerberos without a SaslHandshake,"
    " which Kafka 4 requires"
)

# Each version of an API, after the lowest Config.Version that selects it.
Ladder = list[tuple[str, int]]


def read(release: str) -> str:
    files = sorted(go_module(sarama_module(release), release).glob("*.go"))
    return "".join(it.read_text() for it in files if not re.search("_test|mock", it.name))


def kafka_release(constant: str) -> str:
    return ".".join(constant.removeprefix("V").split("_")[:3])


def body(names: str, source: str) -> str:
    """The first of these functions that exists, and the request constructors that it calls."""
    name = next(it for it in names.split("|") if re.search(rf"\nfunc (\(.*?\) )?{it}\(", source))
    own = find(rf"\nfunc (?:\([^)]*\) )?{name}\(((?s:.*?))\n}}\n", source)
    return own + "".join(body(it, source) for it in re.findall(r"\b(New\w+Request)\(", own))


def ladder(code: str) -> Ladder:
    """Follows the blocks by their indentation. None marks one that default settings skip."""
    steps = [(LOWEST, 0)]
    gates: dict[int, str | None] = {}
    for line in code.splitlines():
        depth, line = len(line) - len(line.lstrip("\t")), line.strip()
        if gate := re.fullmatch(r"(?:if|} else if|case) [\w.]+IsAtLeast\((\w+)\)(?: {|:)", line):
            gates[depth] = kafka_release(gate[1])
        elif line in ("} else {", "default:"):
            gates[depth] = None if gates[depth] == LOWEST else LOWEST
        elif re.match(r"(if|} else if|case) ", line):
            gates[depth] = LOWEST if line.endswith("Retention == 0 {") else None
        elif line.endswith("{"):
            gates[depth] = LOWEST
        elif version := re.match(r"(?:\w+\.Version =|Version:) +(\d+)", line):
            around = [gates.get(outer, LOWEST) for outer in range(depth)]
            if all(around):
                steps.append((max(filter(None, around), key=order), int(version[1])))
    return steps


def sent(steps: Ladder, configured: str) -> int:
    return max(version for since, version in steps if order(since) <= order(configured))


def lines() -> Iterator[str]:
    sources = each(RELEASES, read)
    ladders = {
        release: {api: ladder(body(names, source)) for api, names in SENDERS.items()}
        for release, source in sources.items()
    }
    first = first_releases(sources, SIGNS)
    history = {}
    for release, apis in ladders.items():
        tops = {api: max(version for _, version in steps) for api, steps in apis.items()}
        lowers = order(release) >= order(first["negotiates"])
        history[release] = {api: (0 if lowers else top, top) for api, top in tops.items()}
        # The mechanism and Config.Net.SASL.Version choose between the two.
        history[release]["SaslHandshake"] = (0, int("SASLHandshakeV1" in sources[release]))
    yield "# sarama's MAX is the lower of its release's and its Config.Version's (sarama-version)."
    yield "# Its MIN is the lower of that and its release's. It needs the API in both tables."
    yield from library("sarama", history, first, first["negotiates"])
    yield from changes("speaks sarama-version", by_configured(ladders[RELEASES[-1]]))
    yield BREAK.format(first["handshakes"])
    before = None
    for release, source in sources.items():
        default = re.search(r"\tDefaultVersion += (\w+)", source)
        if (configured := kafka_release(default[1]) if default else LOWEST) != before:
            yield f"default-version sarama {release} {configured}"
        before = configured


def by_configured(apis: dict[str, Ladder]) -> dict[str, Ranges]:
    gates = {GROUPS_SINCE, *(since for steps in apis.values() for since, _ in steps)}
    return {
        gate: {"SaslHandshake": (0, 1)}
        | {
            api: (sent(steps, gate),) * 2
            for api, steps in apis.items()
            if api not in GROUP_APIS or order(gate) >= order(GROUPS_SINCE)
        }
        for gate in sorted(gates, key=order)
    }
