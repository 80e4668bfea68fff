"""Runs named cases against the binary that LAGPROBE names, and judges what it prints."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from paging.stage import ROOT, SetUpError
from throwaway import LAGS

BINARY = Path(os.environ.get("LAGPROBE", ROOT / "target/debug/lagprobe")).absolute()


class WrongError(Exception):
    """A case failed."""


def expect(condition: bool, otherwise: str) -> None:
    if not condition:
        raise WrongError(otherwise)


@dataclass(frozen=True)
class Outcome:
    status: int
    document: dict[str, Any]

    def describe(self) -> str:
        found = [f"{each['code']}: {each['summary']}" for each in self.document["findings"]]
        return f"exit status {self.status}, {'; '.join(found) or 'no finding'}"

    def expect_lag(self, group: str) -> None:
        groups = [each for each in self.document["groups"] if each["name"] == group]
        lags = [partition["lag"] for each in groups for partition in each["partitions"]]
        expect(self.status == 0 and lags == LAGS, f"the lag is {lags}: {self.describe()}")

    def expect_finding(self, code: str, words: str = "") -> None:
        summaries = [each["summary"] for each in self.document["findings"] if each["code"] == code]
        found = any(words in summary for summary in summaries)
        expect(self.status != 0 and found, f"expected {code} {words!r}, got {self.describe()}")

    def expect_step(self, step: str, status: str) -> None:
        statuses = [each["status"] for each in self.document["steps"] if each["step"] == step]
        expect(statuses == [status], f"the step {step} is {statuses}, not {status}")


def run(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    """None of the caller's settings, such as a proxy, reach the command."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **env}
    return subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


def expect_hidden(secrets: Iterable[str], text: str, where: str) -> None:
    for secret in secrets:
        expect(secret not in text, f"{where} shows the secret {secret[:40]}")


def lagprobe(
    arguments: Sequence[str], folder: Path, env: Mapping[str, str], secrets: Sequence[str]
) -> Outcome:
    """Runs `lag` or `doctor`. Fails if the output, the trace or the snapshot shows a secret."""
    saved = folder / "snapshot.json"
    saved.unlink(missing_ok=True)
    done = run([BINARY, *arguments, "--format", "json", "--trace", "--save", saved], folder, env)
    expect_hidden(secrets, done.stdout, "standard output")
    expect_hidden(secrets, done.stderr, "standard error")
    complaint = done.stderr.strip().partition("\n")[0]
    expect(done.stdout.startswith("{"), f"exit status {done.returncode}, no JSON: {complaint}")
    outcome = Outcome(done.returncode, json.loads(done.stdout))
    expect(saved.exists(), f"no snapshot was saved: {outcome.describe()}")
    expect_hidden(secrets, saved.read_text(), "the snapshot")
    return outcome


def require_programs(*programs: str | Path) -> None:
    for program in programs:
        if not shutil.which(program):
            raise SetUpError(f"{program} is missing. Run cargo build and .ci/install")


def choose(known: Iterable[str], wanted: Sequence[str]) -> list[str]:
    names = list(known)
    for name in wanted:
        if name not in names:
            raise SetUpError(f"there is no case {name}. The cases are: {' '.join(names)}")
    return list(wanted) or names


def judge(names: Sequence[str], play: Callable[[str], None]) -> int:
    """Prints a line for each case, and returns the exit status."""
    failed = 0
    for name in names:
        start = time.monotonic()
        try:
            play(name)
            print(f"ok      {name} ({time.monotonic() - start:.1f} s)", flush=True)
        except (WrongError, subprocess.TimeoutExpired) as error:
            failed += 1
            print(f"FAILED  {name}: {error}", flush=True)
    print(f"{len(names) - failed} passed, {failed} failed")
    return 1 if failed else 0


def exit_with(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (SetUpError, subprocess.CalledProcessError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        sys.exit(2)
