"""Listens to the scenes and to the four ways in which lagprobe pages, and records what they say."""

import http.client
import json
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from .stage import Port

CHANNELS = ("metric", "webhook", "alertmanager", "check")
CLUSTER = "(no group)"
STATES = {0: "OK", 1: "WARNING", 2: "CRITICAL", 3: "UNKNOWN"}
GROUP_SERIES = re.compile(r"^lagprobe_group_(\w+)\{(.*)\} (\S+)$", re.M)


@dataclass(frozen=True)
class Said:
    at: float
    state: str
    text: str = ""


class Record:
    """All that was heard. Times are seconds since `start_clock`."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        # By group and channel: each post of the webhook, and each change in the other channels.
        self.said: dict[tuple[str, str], list[Said]] = defaultdict(list)
        # By group, at each scrape: its health, the codes of its findings, and "eta" if it has one.
        self.shown: dict[str, list[tuple[float, set[str]]]] = defaultdict(list)
        self.events: dict[tuple[str, str], Said] = {}
        self.last_check: dict[str, str] = {}
        self.last_findings: list[dict[str, Any]] = []

    def start_clock(self) -> None:
        self.started = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self.started

    def note(self, group: str, channel: str, state: str, text: str = "") -> None:
        said = self.said[group, channel]
        if channel == "webhook" or not said or said[-1].state != state:
            said.append(Said(self.now(), state, text))

    def hear_scenes(self, lines: Iterable[str]) -> None:
        for line in lines:
            if heard := re.fullmatch(r"(\S+) (\S+) ?(.*)\n", line):
                self.events[heard[1], heard[2]] = Said(self.now(), heard[2], heard[3])


def get(path: str) -> str | None:
    """None while `serve` is down, or has nothing to give."""
    connection = http.client.HTTPConnection(Port.SERVE.address, timeout=10)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else None
    except (ConnectionError, TimeoutError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def scrape(record: Record, groups: Sequence[str]) -> None:
    page = get("/metrics") or ""
    states: dict[str, str] = {}
    shown: dict[str, set[str]] = defaultdict(set)
    for metric, label_text, value in GROUP_SERIES.findall(page):
        labels = dict(re.findall(r'(\w+)="([^"]*)"', label_text))
        group = labels["group"]
        if metric == "check_state":
            states[group] = STATES[int(value)]
        elif metric == "health":
            shown[group].add(labels["health"])
        elif metric == "findings":
            shown[group].add(labels["code"])
        elif metric == "eta_seconds":
            shown[group].add("eta")
    for group in groups:
        # Until its first round ends, a server need not have a series.
        if group in states or "\nlagprobe_ready 1\n" in page:
            words = ", ".join(sorted(shown[group]))
            record.note(group, "metric", states.get(group, "ABSENT"), words)
            record.shown[group].append((record.now(), shown[group]))


def read_findings(record: Record) -> None:
    record.last_findings = json.loads(get("/api/report") or "{}").get("findings", [])


def check(
    record: Record,
    command: Sequence[str | Path],
    folder: Path,
    env: Mapping[str, str],
    groups: Sequence[str],
    group: str,
) -> None:
    """The exit status is one group's, as the others are left out. That selects no group."""
    others = "|".join(other for other in groups if other != group)
    flags = ["--exclude-group", others, "--state", f"check/{group}"]
    done = subprocess.run([*command, *flags], cwd=folder, env=env, capture_output=True, text=True)
    record.last_check[group] = output = done.stdout + done.stderr
    state = STATES.get(done.returncode, f"EXIT {done.returncode}")
    record.note(group, "check", state, re.split(r" \||\n", output)[0])


def receiver(record: Record) -> HTTPServer:
    """Takes the posts of `serve` at /webhook, and those of Alertmanager at /alertmanager."""
    firing: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)

    def hear_webhook(post: dict[str, Any]) -> None:
        for change in post["changes"]:
            group = change["group"] or CLUSTER
            record.note(group, "webhook", change["state"], "; ".join(change["reasons"]))

    def hear_alertmanager(post: dict[str, Any]) -> None:
        for alert in post["alerts"]:
            group = alert["labels"].get("group", CLUSTER)
            firing[group].pop(alert["fingerprint"], None)
            if alert["status"] == "firing":
                firing[group][alert["fingerprint"]] = alert["labels"]
            alerts = firing[group].values()
            is_critical = any(labels.get("severity") == "critical" for labels in alerts)
            state = "CRITICAL" if is_critical else "WARNING" if alerts else "OK"
            names = ", ".join(labels["alertname"] for labels in alerts)
            record.note(group, "alertmanager", state, names)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            {"/webhook": hear_webhook, "/alertmanager": hear_alertmanager}[self.path](post)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, format: str, *args: object) -> None:
            pass

    return HTTPServer(("127.0.0.1", Port.RECEIVER), Handler)
