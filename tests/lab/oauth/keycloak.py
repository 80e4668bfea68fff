"""Starts Keycloak, and asks it for tokens."""

import base64
import json
import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import Message
from http.client import HTTPConnection
from urllib.parse import urlencode

from paging.stage import SetUpError, Stage

from . import downloads, realm
from .keys import Keys

PORT = 19710
GATEWAY_PORT = 19711
TOKEN_PATH = f"/realms/{realm.NAME}/protocol/openid-connect/token"
ISSUER = f"http://127.0.0.1:{PORT}/realms/{realm.NAME}"
TOKEN_URL = f"http://127.0.0.1:{PORT}{TOKEN_PATH}"
JWKS_URL = f"{ISSUER}/protocol/openid-connect/certs"
GATEWAY_URL = f"http://127.0.0.1:{GATEWAY_PORT}/token"


@contextmanager
def running(stage: Stage, keys: Keys) -> Iterator[None]:
    home = stage.folder / "keycloak"
    shutil.copytree(downloads.keycloak(stage), home)
    (home / "data/import").mkdir()
    (home / f"data/import/{realm.NAME}-realm.json").write_text(json.dumps(realm.realm(keys)))
    flags = ["--optimized", "--import-realm", "--cache=local", "--hostname-strict=false"]
    flags += ["--http-enabled=true", "--http-host=127.0.0.1", f"--http-port={PORT}"]
    jvm = f"JAVA_OPTS={downloads.KEYCLOAK_JVM}"
    # The JVM is a child of kc.sh, so the two get a process group to be ended by.
    script = stage.start("keycloak", ["setsid", "env", jvm, home / "bin/kc.sh", "start", *flags])
    try:
        stage.wait("Keycloak", lambda: "Listening on" in stage.log("keycloak"))
        form = b"grant_type=client_credentials"
        stage.wait("the realm", lambda: post("confidential", form)[0] == 200)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(script.pid, signal.SIGKILL)


def post(client_id: str, form: bytes) -> tuple[int, bytes]:
    login = base64.b64encode(f"{client_id}:{realm.CLIENT_SECRET}".encode()).decode()
    headers = {
        "Authorization": f"Basic {login}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    with closing(HTTPConnection("127.0.0.1", PORT, timeout=60)) as connection:
        connection.request("POST", TOKEN_PATH, form, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def gateway(_headers: Message, form: bytes) -> tuple[int, bytes]:
    """Passes a form on unchanged, with a client's login.

    Keycloak demands one with the jwt-bearer grant, and neither Kafka nor librdkafka sends one.
    """
    return post("gateway", form)


def refresh_token(**form: str) -> str:
    status, body = post("confidential", urlencode(form).encode())
    if status != 200:
        raise SetUpError(f"Keycloak answered {status}: {body.decode()}")
    return str(json.loads(body)["refresh_token"])


def fresh_refresh_token() -> str:
    return refresh_token(grant_type="password", username="alice", password=realm.PASSWORD)


def spent_refresh_token() -> str:
    token = fresh_refresh_token()
    refresh_token(grant_type="refresh_token", refresh_token=token)
    return token
