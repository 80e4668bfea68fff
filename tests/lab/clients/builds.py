"""Makes the command that runs a program of programs/ with one release of its library."""

import os
import platform
import shutil
import sys
from pathlib import Path

from paging.stage import digest

from .artifacts import HERE, SMALL_JVM, cached, maven, pip_install, run, sarama_module
from .tables import frameworks
from .tables.lines import order

PROGRAMS = HERE / "programs"
CLIENTS = "org.apache.kafka:kafka-clients"
# Each library's package and program, and the first release of it that is run on today's Python.
PYTHON = {
    "librdkafka": ("confluent-kafka", "with_librdkafka.py", "2.0"),
    "kafka-python": ("kafka-python", "with_kafka_python.py", "2.0"),
    "aiokafka": ("aiokafka", "with_aiokafka.py", "0.8"),
}

Command = list[str | Path]


def command(client: str) -> Command:
    """`client` is written as for `--client`."""
    library, version = client.split(":")
    if library in frameworks.FRAMEWORKS:
        [lineage] = frameworks.lineages([frameworks.FRAMEWORKS[library][version]])
        return java(frameworks.shipped(lineage))
    if library in PYTHON:
        return python(library, version)
    if library == "sarama":
        version, *configured = version.split("@")
        # sarama wants four numbers before 1.0.
        setting = [f"{it}.0" if it.startswith("0.") else it for it in configured]
        return [go(library, sarama_module(version), version), *setting]
    if library == "franz-go":
        return [go(library, "github.com/twmb/franz-go", version)]
    return {"kafka-clients": java, "kafkajs": node}[library](version)


def java_classes() -> Path:
    source = PROGRAMS / "JavaClient.java"
    javac = ["javac", *(f"-J{it}" for it in SMALL_JVM), "-Xlint:all", "-Werror", "-cp"]
    [jar] = maven([f"{CLIENTS}:4.4.0"], "jar")
    return cached(f"java/{digest([source])}", lambda to: run(*javac, jar, "-d", to, source))


def java(version: str) -> Command:
    # Before 1.0, SCRAM takes its Base64 from JAXB, which Java no longer has.
    needs = ["org.slf4j:slf4j-api:1.7.36", "javax.xml.bind:jaxb-api:2.3.1"]
    path = [java_classes(), *maven([f"{CLIENTS}:{version}", *needs], "jar")]
    return ["java", *SMALL_JVM, "-Xmx128m", "-cp", ":".join(map(str, path)), "JavaClient"]


def python(library: str, version: str) -> Command:
    package, program, modern = PYTHON[library]
    interpreter, target = sys.executable, platform.python_version()
    if order(version) < order(modern):
        interpreter, target = os.environ.get("OLD_PYTHON", "python3.6"), "3.6"
        if not shutil.which(interpreter):
            sys.exit(f"{library} {version} needs Python 3.6: install it, or name it in OLD_PYTHON")
    name, wanted = f"{package}-{version}-for-{target}", f"{package}=={version}"
    if library == "librdkafka":
        # Only a wheel holds its own librdkafka, and Python 3.6's pip does not know them all.
        wheel = ["--only-binary=:all:", f"--python-version={target}"]
        folder = pip_install(name, sys.executable, wanted, *wheel)
    else:
        folder = pip_install(name, interpreter, wanted)
    return ["env", f"PYTHONPATH={folder}", interpreter, PROGRAMS / program]


def node(version: str) -> Command:
    install = ["npm", "install", "--ignore-scripts", f"kafkajs@{version}", "--prefix"]
    folder = cached(f"npm/kafkajs-{version}-whole", lambda to: run(*install, to))
    return ["env", f"NODE_PATH={folder}/node_modules", "node", PROGRAMS / "with-kafkajs.js"]


def go(library: str, module: str, version: str) -> Path:
    source = PROGRAMS / library / "main.go"

    def build(folder: Path) -> None:
        (folder / "main.go").write_text(source.read_text().replace("github.com/IBM/sarama", module))
        run("go", "mod", "init", "client", cwd=folder)
        run("go", "get", f"{module}@v{version}", cwd=folder)
        run("go", "build", "-mod=mod", cwd=folder)

    return cached(f"go/{library}-{version}-{digest([source])}", build) / "client"
