"""Judges what was recorded against the rows, and prints the score."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .channels import CHANNELS, CLUSTER, Record, Said
from .rows import Form, Row

PAGES = ("WARNING", "CRITICAL")
CALM = ("OK", "ABSENT", "GONE")
POLLED = ("metric", "check")
TURN_SECONDS = 60


@dataclass
class Verdict:
    row: Row
    expected: str
    cells: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def judge(row: Row, form: Form, record: Record) -> Verdict:
    since = 0 if row.since == "start" else record.events[row.group, row.since].at
    earliest, latest = row.between or (0, form.page_within)
    window = f"in {earliest}-{latest}" if earliest else f"within {latest}"
    verdict = Verdict(row, "silent" if row.must == "silent" else f"{row.must} {window}")
    for channel in CHANNELS:
        said = record.said[row.group, channel]
        if row.unknown_from and channel in POLLED:
            start = record.events[row.group, row.unknown_from].at
            said = without_passing_unknown(said, start, since + 2 * form.check_every)
        if row.must == "silent":
            faults = list(judge_silence(said, channel, row.group))
            cell = "!" if faults else "-"
        else:
            faults = []
            if row.recovers:
                recovery = record.events[row.group, "recovery"].at
                faults += judge_recovery(said, recovery, form.recover_within)
                said = [each for each in said if each.at < recovery]
            faults += judge_page(said, row.must, since + earliest, since + latest)
            page = next((each for each in said if each.state in PAGES), None)
            cell = f"{page.at - since:.0f}{'!' if faults else ''}" if page else "MISS"
        verdict.cells.append(cell)
        verdict.faults += [f"{channel}: {fault}" for fault in faults]
    if row.names:
        verdict.faults += judge_cause(row.group, row.names, record)
    if row.catches_up:
        verdict.faults += judge_turn(record.shown[row.group], since)
    if times := [at for at, words in record.shown[row.group] if row.never in words]:
        verdict.faults.append(f"shows {row.never} from {times[0]:.0f} to {times[-1]:.0f}")
    return verdict


def without_passing_unknown(said: Sequence[Said], start: float, end: float) -> list[Said]:
    """Leaves out an UNKNOWN that both begins and is over between those times."""
    passing = [a for a, b in pairwise(said) if a.state == "UNKNOWN" and start <= a.at < b.at <= end]
    return [each for each in said if each not in passing]


def judge_silence(said: Sequence[Said], channel: str, group: str) -> Iterator[str]:
    if alarms := [each for each in said if each.state not in CALM or channel == "webhook"]:
        yield f"false alarm at {alarms[0].at:.0f}"
    elif channel in POLLED and group != CLUSTER and (not said or said[-1].state != "OK"):
        yield "does not give the group's state"


def judge_page(said: Sequence[Said], must: str, earliest: float, latest: float) -> Iterator[str]:
    alarm = next((each for each in said if each.state not in CALM), None)
    page = next((each for each in said if each.state in PAGES), None)
    if alarm and alarm.at < earliest:
        yield f"false alarm at {alarm.at:.0f}, {earliest - alarm.at:.0f} s too early"
    if not page:
        yield "missed"
    elif page.at > latest:
        yield f"{page.at - latest:.0f} s late"
    if must == "warn" and any(each.state == "CRITICAL" for each in said):
        yield "CRITICAL in place of WARNING"
    for before, after in pairwise(said):
        if after.state == before.state:
            yield f"posted twice at {after.at:.0f}"
        elif before.state not in CALM and after.state in CALM:
            yield f"false recovery at {after.at:.0f}"
        elif before.state in PAGES and after.state not in PAGES:
            yield f"forgot the fault at {after.at:.0f}"


def judge_recovery(said: Sequence[Said], recovery: float, within: int) -> Iterator[str]:
    after = [each for each in said if each.at >= recovery]
    if not after or after[-1].state != "OK":
        yield "no recovery"
    elif len(after) > 1:
        yield "says more than the recovery"
    elif after[0].at > recovery + within:
        yield f"the recovery is {after[0].at - recovery - within:.0f} s late"


def judge_cause(group: str, code: str, record: Record) -> Iterator[str]:
    findings = [f for f in record.last_findings if f.get("subject", {}).get("group") == group]
    if not any(finding["code"] == code and finding["fixes"] for finding in findings):
        yield f"the report has no {code} with a fix"
    if "thread dump" in json.dumps(findings):
        yield "the report blames the consumer, and asks for a thread dump"
    if f"[{code}]" not in record.last_check.get(group, ""):
        yield f"check: does not name {code}"
    if not any("transaction" in post.text for post in record.said[group, "webhook"]):
        yield "webhook: does not name the transaction"


def judge_turn(shown: Sequence[tuple[float, set[str]]], turn: float) -> Iterator[str]:
    after = [(at - turn, words) for at, words in shown if at >= turn]
    seen = next((at for at, words in after if {"catching_up", "eta"} <= words), None)
    if seen is None:
        yield "never shows catching_up with an ETA"
    elif seen > TURN_SECONDS:
        yield f"shows catching_up with an ETA only {seen:.0f} s after the turn"
    if wrong := [at for at, words in after if at > TURN_SECONDS and "falling_behind" in words]:
        yield f"shows falling_behind {wrong[-1]:.0f} s after the turn"


def evidence(group: str, record: Record) -> Iterator[str]:
    lines = [(said, "scene") for (name, _), said in record.events.items() if name == group]
    lines += [(said, channel) for channel in CHANNELS for said in record.said[group, channel]]
    for said, source in sorted(lines, key=lambda line: line[0].at):
        if said.state != "ready":
            yield f"{said.at:5.0f} {source:12} {said.state} {said.text}".rstrip()


def print_score(rows: Sequence[Row], form: Form, record: Record) -> bool:
    """Returns whether all is right."""
    verdicts = [judge(row, form, record) for row in rows]
    cluster = judge(Row(CLUSTER, "silent"), form, record)
    wrong = [verdict for verdict in [*verdicts, cluster] if verdict.faults]
    for verdict in wrong:
        print(f"\n{verdict.row.group}")
        print(*(f"  WRONG {fault}" for fault in verdict.faults), sep="\n")
        print(*(f"  {line}" for line in evidence(verdict.row.group, record)), sep="\n")

    def print_line(group: str, expected: str, cells: Sequence[str], result: str) -> None:
        print(f"{group:19}{expected:17}{''.join(f'{cell:>13}' for cell in cells)}  {result}")

    print("\nSeconds from the fault to the page. - is silence, and ! marks what is wrong.")
    print_line("group", "must", CHANNELS, "result")
    for verdict in [*verdicts, cluster]:
        result = "WRONG" if verdict.faults else "right"
        print_line(verdict.row.group, verdict.expected, verdict.cells, result)
    for kind, is_healthy in (("Faulty", False), ("Healthy", True)):
        right = [not v.faults for v in verdicts if (v.row.must == "silent") == is_healthy]
        print(f"{kind} groups judged right: {sum(right)} of {len(right)}")
    return not wrong
