"""Brokers and kafka-clients, from `ApiKeys` in the published jars, which both sides use."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from ..artifacts import SMALL_JVM, maven, run
from .lines import API_KEYS, Ranges, changes, first_releases, library, order, parse, patches

RELEASES = patches("""
    0.9.0.1 0.10.0.1 0.10.1.1 0.10.2.2 0.11.0.3 1.0.2 1.1.1 2.0.1 2.1.1 2.2.2 2.3.1 2.4.1 2.5.1
    2.6.3 2.7.2 2.8.2 3.0.2 3.1.2 3.2.3 3.3.2 3.4.1 3.5.2 3.6.2 3.7.2 3.8.1 3.9.2 4.0.2 4.1.2
    4.2.2 4.3.2 4.4.0""")
NEEDED_TO_LOAD = [
    "org.slf4j:slf4j-api:1.7.36",
    *(f"com.fasterxml.jackson.core:jackson-{it}:2.16.2" for it in ("core", "databind")),
]
CLASSES = {
    "PLAIN": "/PlainLoginModule",
    "SCRAM": "/ScramLoginModule",
    "OAUTHBEARER": "/OAuthBearerLoginModule",
    "GSSAPI": "/KerberosLogin|/kerberos/Login",
    "negotiates": "/NodeApiVersions",
}


@cache
def jars() -> dict[str, Path]:
    files = maven((f"org.apache.kafka:kafka-clients:{it}" for it in RELEASES), "jar")
    short = (it.removesuffix(".0") if it.count(".") == 3 else it for it in RELEASES)
    return dict(zip(short, files, strict=True))


@cache
def defined() -> dict[str, Ranges]:
    reader = Path(__file__).with_name("JarRanges.java")
    path = ":".join(map(str, maven(NEEDED_TO_LOAD, "jar")))
    lines = run("java", *SMALL_JVM, "-cp", path, reader, *jars().values()).splitlines()
    return {
        release: {api: keys[str(key)] for api, key in API_KEYS.items() if str(key) in keys}
        for release, keys in zip(jars(), map(parse, lines), strict=True)
    }


def brokers() -> Iterator[str]:
    yield "# What a broker accepts. Kafka 4 advertises Produce from 0, but refuses 0 to 2."
    since = order("0.10.0")
    yield from changes("broker", {it: r for it, r in defined().items() if order(it) >= since})


def clients() -> Iterator[str]:
    contents = {}
    for release, jar in jars().items():
        with ZipFile(jar) as archive:
            contents[release] = " ".join(archive.namelist())
    first = first_releases(contents, CLASSES)
    history = {
        release: ranges
        if order(release) >= order(first["negotiates"])
        else {api: (high, high) for api, (_, high) in ranges.items()}
        for release, ranges in defined().items()
    }
    yield from library("kafka-clients", history, first, first["negotiates"])
    # SaslServerAuthenticator of 4.0 no longer takes a first packet for a Kerberos token.
    yield (
        "breaks kafka-clients 0 0.10.0 kafka=4.0.0 stops=GSSAPI it starts Kerberos without a"
        " SaslHandshake, which Kafka 4 requires"
    )
