"""microsocks, tinyproxy and `ssh -D`. nss_wrapper gives them a hosts file of their own."""

import getpass
import os
import socket
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import verdicts
from paging.stage import SetUpError, Stage

from . import private

SSHD = "/usr/sbin/sshd"
SSHD_PORT = 19745
USER = "operator"


@dataclass(frozen=True)
class Proxy:
    name: str
    scheme: str
    port: int
    password: str = ""

    @property
    def url(self) -> str:
        login = f"{USER}:{quote(self.password, safe='')}@" if self.password else ""
        return f"{self.scheme}://{login}127.0.0.1:{self.port}"


SOCKS = Proxy("socks", "socks5h", 19740)
SOCKS_LOGIN = Proxy("socks-login", "socks5h", 19741, "socks-password-6c1d@:/%")
HTTP = Proxy("http", "http", 19742)
HTTP_LOGIN = Proxy("http-login", "http", 19743, "http-password-83be")
SSH = Proxy("ssh", "socks5h", 19744)
PROXIES = [SOCKS, SOCKS_LOGIN, HTTP, HTTP_LOGIN, SSH]


def start(stage: Stage) -> None:
    stage.write("hosts", f"127.0.0.1 {private.KAFKA} {private.IDP} localhost\n")
    for proxy in SOCKS, SOCKS_LOGIN:
        start_microsocks(stage, proxy)
    for proxy in HTTP, HTTP_LOGIN:
        start_tinyproxy(stage, proxy)
    start_ssh(stage)
    for proxy in PROXIES:
        stage.wait(proxy.name, partial(listens, proxy.port))
        prove(stage, proxy)


def private_names(stage: Stage) -> list[str]:
    return ["env", "LD_PRELOAD=libnss_wrapper.so", f"NSS_WRAPPER_HOSTS={stage.folder}/hosts"]


def start_microsocks(stage: Stage, proxy: Proxy) -> None:
    login = ["-u", USER, "-P", proxy.password] if proxy.password else []
    listen = ["-i", "127.0.0.1", "-p", str(proxy.port)]
    stage.start(proxy.name, [*private_names(stage), "microsocks", *listen, *login])


def start_tinyproxy(stage: Stage, proxy: Proxy) -> None:
    login = f"BasicAuth {USER} {proxy.password}\n" if proxy.password else ""
    file = f"{proxy.name}.conf"
    stage.write(file, f"Listen 127.0.0.1\nPort {proxy.port}\nTimeout 60\nLogLevel Connect\n{login}")
    stage.start(proxy.name, [*private_names(stage), "tinyproxy", "-d", "-c", file])


def start_ssh(stage: Stage) -> None:
    for key in "host-key", "user-key":
        stage.run("ssh-keygen", ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key])
    host_key = (stage.folder / "host-key.pub").read_text()
    stage.write("known-hosts", f"[127.0.0.1]:{SSHD_PORT} {host_key}")
    stage.write(
        "sshd.conf",
        f"""\
ListenAddress 127.0.0.1:{SSHD_PORT}
HostKey {stage.folder}/host-key
AuthorizedKeysFile {stage.folder}/user-key.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
MaxSessions 0
AllowTcpForwarding local
""",
    )
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # root's sshd does not start without it
    stage.start("sshd", [*private_names(stage), SSHD, "-D", "-e", "-f", stage.folder / "sshd.conf"])
    stage.wait("sshd", lambda: "Server listening" in stage.log("sshd"))
    stage.write(
        "ssh.conf",
        f"""\
Port {SSHD_PORT}
User {getpass.getuser()}
IdentityFile {stage.folder}/user-key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {stage.folder}/known-hosts
BatchMode yes
ExitOnForwardFailure yes
""",
    )
    forward = ["-N", "-D", f"127.0.0.1:{SSH.port}"]
    stage.start(SSH.name, ["ssh", "-F", "ssh.conf", *forward, "127.0.0.1"])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def prove(stage: Stage, proxy: Proxy) -> None:
    """curl gets a token by the private name, so a case that fails is not the proxy's fault."""
    curl = ["curl", "--silent", "--show-error", "--fail", "--cacert", "ca.pem", "--data", ""]
    curl += ["--user", f"probe:{private.CLIENT_SECRET}", "--proxy", proxy.url]
    done = verdicts.run([*curl, f"https://{private.IDP}:{private.HTTPS_PORT}"], stage.folder, {})
    if done.returncode != 0:
        raise SetUpError(f"curl fails through {proxy.name}: {done.stderr}{stage.log(proxy.name)}")
