"""Keycloak and Strimzi's OAuth client, kept in the lab's cache folder."""

import os
import shutil
import subprocess
from pathlib import Path

from paging.stage import KAFKA_LAB, QUICK_START, Stage

KEYCLOAK = "26.7.3"
STRIMZI = "0.16.2"
KEYCLOAK_JVM = " ".join([*QUICK_START, "-Xms256m", "-Xmx768m"])


def lab() -> Path:
    return Path(subprocess.check_output([KAFKA_LAB, "dir"], text=True).strip())


def maven(folder: Path, *arguments: str) -> None:
    options = " ".join([*QUICK_START, os.environ.get("MAVEN_OPTS", "")])
    command = ["mvn", "-q", "-B", *arguments, f"-DoutputDirectory={folder}"]
    subprocess.run(command, cwd=folder, env={**os.environ, "MAVEN_OPTS": options}, check=True)


def keycloak(stage: Stage) -> Path:
    """Its home, already built and with an empty database, which saves most of each start."""
    home = lab() / "oauth" / f"keycloak-{KEYCLOAK}"
    if not (home / "complete").exists():
        print("Fetching and building Keycloak, once", flush=True)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        artifact = f"org.keycloak:keycloak-quarkus-dist:{KEYCLOAK}:tar.gz"
        maven(stage.folder, "dependency:copy", f"-Dartifact={artifact}")
        archive = f"keycloak-quarkus-dist-{KEYCLOAK}.tar.gz"
        stage.run("unpack", ["tar", "-xf", archive, "-C", home, "--strip-components=1"])
        kc: list[str | Path] = ["env", f"JAVA_OPTS={KEYCLOAK_JVM}", home / "bin/kc.sh"]
        stage.run("build", [*kc, "build", "--db=dev-file"])
        stage.run("database", [*kc, "export", "--optimized", "--file=master.json"])
        (home / "complete").touch()
    return home


def java_class_path() -> str:
    """Kafka's tools, which starting a broker has fetched, and Strimzi's handler."""
    jars = lab() / "oauth" / f"strimzi-{STRIMZI}"
    if not (jars / "complete").exists():
        jars.mkdir(parents=True, exist_ok=True)
        (jars / "pom.xml").write_text(f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lab</groupId><artifactId>strimzi</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>io.strimzi</groupId><artifactId>kafka-oauth-client</artifactId>
    <version>{STRIMZI}</version>
  </dependency></dependencies>
</project>
""")
        maven(jars, "dependency:copy-dependencies")
        (jars / "complete").touch()
    return f"{lab()}/jars/4.4.0/*:{jars}/*"
