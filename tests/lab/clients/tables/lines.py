"""Release numbers, and the lines of tables.txt."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

API_KEYS = {
    "Metadata": 3,
    "FindCoordinator": 10,
    "OffsetFetch": 9,
    "ListOffsets": 2,
    "JoinGroup": 11,
    "SyncGroup": 14,
    "Heartbeat": 12,
    "Fetch": 1,
    "OffsetCommit": 8,
    "Produce": 0,
    "SaslHandshake": 17,
}
MECHANISMS = ("PLAIN", "SCRAM", "OAUTHBEARER", "GSSAPI")

Ranges = dict[str, tuple[int, int]]
T = TypeVar("T")


def order(release: str) -> tuple[int, ...]:
    return (*map(int, release.split(".")), 0, 0, 0)[:4]


def patches(lasts: str) -> list[str]:
    """Every release of each series up to the one named: "2.1.1" gives 2.1.0 and 2.1.1."""
    parts = (last.rpartition(".") for last in lasts.split())
    return [f"{series}.{patch}" for series, _, last in parts for patch in range(int(last) + 1)]


def each(releases: Sequence[str], get: Callable[[str], T]) -> dict[str, T]:
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(releases, pool.map(get, releases), strict=True))


def text(folder: Path, *globs: str) -> str:
    files = (file for glob in globs for file in sorted(folder.glob(glob)))
    return "".join(file.read_text(errors="replace") for file in files)


def find(pattern: str, source: str) -> str:
    """The first group of the first match, which must exist."""
    if not (match := re.search(pattern, source)):
        raise ValueError(f"the source has changed: nothing matches {pattern}")
    return match[1]


def parse(words: str) -> Ranges:
    found = re.findall(r"(\w+)=(\d+)-(\d+)", words)
    return {api: (int(low), int(high)) for api, low, high in found}


def accumulate(differences: Mapping[str, str]) -> dict[str, Ranges]:
    """Reads a table that is written as the output is: each release names only what changed."""
    ranges: Ranges = {}
    return {release: (ranges := ranges | parse(words)) for release, words in differences.items()}


def changes(start: str, history: Mapping[str, Ranges]) -> Iterator[str]:
    before: Ranges = {}
    for release in sorted(history, key=order):
        ranges = history[release]
        words = [
            f"{api}={'-'.join(map(str, ranges[api])) if api in ranges else 'none'}"
            for api in API_KEYS
            if ranges.get(api) != before.get(api)
        ]
        if words:
            yield " ".join([start, release, *words])
        before = ranges


def first_releases(sources: Mapping[str, str], signs: Mapping[str, str]) -> dict[str, str]:
    """For each name in `signs`, the first release whose source matches its pattern."""
    return {
        name: next((it for it, source in sources.items() if re.search(sign, source)), "never")
        for name, sign in signs.items()
    }


def library(
    name: str, history: Mapping[str, Ranges], mechanisms: Mapping[str, str], negotiates: str
) -> Iterator[str]:
    yield f"library {name} newest={max(history, key=order)}"
    yield f"negotiates {name} {negotiates}"
    yield from (f"mechanism {name} {it} {mechanisms[it]}" for it in MECHANISMS)
    yield from changes(f"speaks {name}", history)
