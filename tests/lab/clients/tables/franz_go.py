"""franz-go, from its source. By default it speaks up to the Kafka release of `kversion.Stable`."""

import re
from collections.abc import Iterator

from ..artifacts import go_module
from . import kafka
from .lines import MECHANISMS, Ranges, each, find, library, text

MODULE = "github.com/twmb/franz-go"
RELEASES = [*(f"1.{minor}.0" for minor in range(23)), "1.22.5"]
# From pkg/sasl/scram/scram.go, and ScramSaslServer in Kafka's jars.
BREAK = (
    "breaks franz-go 0 1.2.5 kafka=3.7.2 stops=SCRAM it leaves the broker's nonce out of the last"
    " message of SCRAM, so every Kafka from 3.7.2 but 3.8.0 reports the right password as wrong"
)


def ranges(release: str) -> Ranges:
    folder = go_module(MODULE, release)
    stable = r"(?:maxStable += max|Stable\(\).*\((?:max|b))(\d\d)"
    major, minor = tuple(find(stable, text(folder, "pkg/kversion/kversion.go")))
    kmsg = go_module(f"{MODULE}/pkg/kmsg", find(r"/kmsg v(\S+)", text(folder, "go.mod")))
    messages = text(kmsg, "generated.go")
    # These two are encoded by the client itself, which may lag behind kmsg.
    client = text(folder, "pkg/kgo/source.go", "pkg/kgo/sink.go")
    own = {
        api: find(rf"\*{api.lower()}Request\) MaxVersion\(\) int16 +(.*\}}|(?s:.*?)\n\}})", client)
        for api in ("Fetch", "Produce")
    }
    own["Produce"] += " ".join(re.findall(r"\tproduceMax = (\d+)", client))
    found = {}
    for api, (_, allowed) in kafka.defined()[f"{major}.{minor}.0"].items():
        code = own.get(api) or find(rf"(?i)\*{api}Request\) MaxVersion(.*)", messages)
        found[api] = (0, min(allowed, max(map(int, re.findall(r"\b\d+\b", code)))))
    return found


def lines() -> Iterator[str]:
    kafka.defined()
    # pkg/sasl has had plain, scram, oauth and kerberos from the start.
    mechanisms = dict.fromkeys(MECHANISMS, RELEASES[0])
    yield from library("franz-go", each(RELEASES, ranges), mechanisms, RELEASES[0])
    yield BREAK
