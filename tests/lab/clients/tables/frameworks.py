"""The kafka-clients that each framework names in its published pom."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from ..artifacts import maven
from .lines import patches

FLINK = "org.apache.flink:flink-connector-kafka"
SPARK = "org.apache.spark:spark-sql-kafka-0-10"
SPRING = "org.springframework.kafka:spring-kafka"


def published(pattern: str, lasts: str, but: str = "") -> dict[str, str]:
    return {it: pattern.format(it) for it in patches(lasts) if it not in but.split()}


# The releases to read, oldest first, and their coordinates. One left out counts as the one before.
FRAMEWORKS = {
    "storm": published(
        "org.apache.storm:storm-kafka-client:{}",
        "1.0.6 1.1.3 1.2.4 2.0.0 2.1.1 2.2.1 2.3.0 2.4.0 2.5.0 2.6.4 2.7.1 2.8.3",
        but="1.0.0 1.0.4 1.1.2 1.2.1",
    ),
    "flink-connector-kafka": {
        **published(FLINK + "_2.12:{}", "1.7.2 1.8.1 1.9.3 1.10.3 1.11.3", but="1.8.0"),
        **published(FLINK + "_2.12:{}", "1.12.2 1.13.3 1.14.0"),
        **published(FLINK + ":{}", "1.15.4 1.16.3 1.17.2"),
        **published(FLINK + ":{}-1.17", "3.0.2 3.1.0", but="3.0.1"),
        **published(FLINK + ":{}-1.19", "3.2.0 3.3.0"),
        **published(FLINK + ":{}-1.20", "3.4.0"),
        **published(FLINK + ":{}-2.0", "4.0.1"),
        **published(FLINK + ":{}-2.1", "5.0.0"),
    },
    "spark": {
        **published(SPARK + "_2.11:{}", "2.1.3 2.2.3 2.3.4 2.4.8", but="2.1.0"),
        **published(SPARK + "_2.12:{}", "3.0.2 3.1.3"),
        **published(SPARK + "_2.13:{}", "3.2.2 3.3.2 3.4.1 3.5.1 4.0.1 4.1.1 4.2.0 4.3.0"),
    },
    "spring-kafka": {
        **published(SPRING + ":{}.RELEASE", "1.0.6 1.1.8 1.2.3 1.3.11"),
        **published(SPRING + ":{}.RELEASE", "2.0.8 2.1.14", but="2.0.6 2.1.1 2.1.2"),
        **published(SPRING + ":{}.RELEASE", "2.2.15 2.3.14 2.4.9 2.5.17"),
        **published(SPRING + ":{}", "2.6.13 2.7.14 2.8.11 2.9.13 3.0.17 3.1.10 3.2.10 3.3.16"),
        **published(SPRING + ":{}", "4.0.9 4.1.3 4.2.1"),
    },
}


def lineages(coordinates: list[str]) -> list[list[ElementTree.Element]]:
    """Each pom and its parent, which holds the versions that it leaves open."""
    poms = [ElementTree.parse(file).getroot() for file in maven(coordinates, "pom")]
    parents = [
        ":".join(
            pom.findtext(f"{{*}}parent/{{*}}{it}", "")
            for it in ("groupId", "artifactId", "version")
        )
        for pom in poms
    ]
    wanted = sorted(set(parents) - {"::"})
    above = dict(zip(wanted, lineages(wanted), strict=True)) if wanted else {}
    return [[pom, *above.get(parent, [])] for pom, parent in zip(poms, parents, strict=True)]


def shipped(lineage: list[ElementTree.Element]) -> str:
    version = next(
        named
        for pom in lineage
        for dependency in pom.iterfind(".//{*}dependency")
        if dependency.findtext("{*}artifactId") == "kafka-clients"
        and (named := dependency.findtext("{*}version"))
    )
    while name := re.fullmatch(r"\$\{(.*)\}", version):
        values = (pom.findtext(f"{{*}}properties/{{*}}{name[1]}") for pom in lineage)
        version = next(filter(None, values))
    return version


def framework(name: str, releases: Mapping[str, str]) -> Iterator[str]:
    yield f"library {name} newest={list(releases)[-1]}"
    before = None
    for release, lineage in zip(releases, lineages(list(releases.values())), strict=True):
        if (version := shipped(lineage)) != before:
            yield f"ships {name} {release} kafka-clients={version}"
        before = version


def lines() -> Iterator[str]:
    yield "# An application's own build can replace these. Storm leaves the choice to it."
    for name, releases in FRAMEWORKS.items():
        yield from framework(name, releases)
