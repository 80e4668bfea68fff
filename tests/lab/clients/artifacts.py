"""Downloads published releases into the lab's cache, with each ecosystem's own tool."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAB = subprocess.check_output([HERE.parent / "kafka-lab", "dir"], text=True).strip()
CACHE = Path(LAB) / "clients"
SMALL_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Returns what the command prints, and ends the script if it fails."""
    environment = {"MAVEN_OPTS": " ".join(SMALL_JVM), "CGO_ENABLED": "0", **os.environ}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The cache's folder of that name, which exists only once `fill` has succeeded."""
    folder = CACHE / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            fill(Path(draft))
            Path(draft).rename(folder)
    return folder


def maven(coordinates: Iterable[str], kind: str) -> list[Path]:
    """The jar or the pom of each GROUP:ARTIFACT:VERSION, without its dependencies."""
    folder = CACHE / "maven"
    folder.mkdir(parents=True, exist_ok=True)
    parts = [it.split(":") for it in coordinates]
    files = [folder / f"{artifact}-{version}.{kind}" for _, artifact, version in parts]
    items = "".join(
        f"<artifactItem><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version><type>{kind}</type></artifactItem>"
        for (group, artifact, version), file in zip(parts, files, strict=True)
        if not file.exists()
    )
    if items:
        with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".xml") as pom:
            pom.write(
                "<project><modelVersion>4.0.0</modelVersion><groupId>lab</groupId>"
                "<artifactId>clients</artifactId><version>1</version><build><plugins><plugin>"
                "<artifactId>maven-dependency-plugin</artifactId><configuration>"
                f"<artifactItems>{items}</artifactItems>"
                "</configuration></plugin></plugins></build></project>"
            )
            pom.flush()
            run("mvn", "-q", "-B", "-f", pom.name, "dependency:copy", "-DoutputDirectory=.")
    return files


def go_module(module: str, version: str) -> Path:
    """The source of a Go module."""
    CACHE.mkdir(parents=True, exist_ok=True)
    found = json.loads(run("go", "mod", "download", "-json", f"{module}@v{version}", cwd=CACHE))
    return Path(found["Dir"])


def pip_install(name: str, python: str, *arguments: str) -> Path:
    install = [python, "-m", "pip", "install", "--no-compile", *arguments, "--target"]
    return cached(f"pypi/{name}", lambda folder: run(*install, folder))


def pypi(package: str, version: str) -> Path:
    """The files of a Python package, without its dependencies."""
    alone = ["--no-deps", "--ignore-requires-python"]
    return pip_install(f"{package}-{version}", sys.executable, f"{package}=={version}", *alone)


def npm(package: str, version: str) -> Path:
    """The files of an npm package, without its dependencies."""

    def unpack(folder: Path) -> None:
        archive = folder / run("npm", "pack", f"{package}@{version}", cwd=folder).strip()
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        archive.unlink()

    return cached(f"npm/{package}-{version}", unpack) / "package"


def sarama_module(version: str) -> str:
    owner = "IBM" if int(version.split(".")[1]) >= 40 else "Shopify"
    return f"github.com/{owner}/sarama"
