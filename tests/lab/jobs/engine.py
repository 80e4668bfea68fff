"""Fetches an engine's jars, and compiles its job against them."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from paging.stage import KAFKA_LAB, QUICK_START, QUIET, digest

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Engine:
    name: str
    release: str
    scala: str = ""

    def __str__(self) -> str:
        return f"{self.name}-{self.release}"

    @property
    def job(self) -> str:
        return f"{self.name.title()}Job"

    def java(self) -> list[str]:
        """The start of a command that runs its job, or Feed. Each step is done only once."""
        pom = HERE / f"{self.name}.xml"
        sources = [HERE / f"{self.job}.java", HERE / "Feed.java"]
        lab = Path(subprocess.check_output([KAFKA_LAB, "dir"], text=True).strip())
        jars = lab / "jobs" / f"{self}-{digest([pom])}"
        classes = jars / digest(sources)
        if not (jars / "complete").exists():
            jars.mkdir(parents=True, exist_ok=True)
            shutil.copy(pom, jars / "pom.xml")
            options = " ".join([*QUICK_START, os.environ.get("MAVEN_OPTS", "")])
            fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=."]
            fetch += ["-Dmdep.prependGroupId", f"-Drelease={self.release}", f"-Dscala={self.scala}"]
            subprocess.run(fetch, cwd=jars, env={**os.environ, "MAVEN_OPTS": options}, check=True)
            (jars / "complete").touch()
        if not (classes / "complete").exists():
            javac = ["javac", *(f"-J{option}" for option in QUICK_START), "-proc:none", "-Werror"]
            javac += ["-Xlint:all,-path", "-cp", f"{jars}/*", "-d", str(classes)]
            subprocess.run([*javac, *sources], check=True)
            (classes / "complete").touch()
        return ["java", *QUICK_START, "-Xmx1g", QUIET, "-cp", f"{classes}:{jars}/*"]
