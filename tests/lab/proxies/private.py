"""A broker and a token endpoint, under names that only the proxies resolve."""

import base64
import json
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message

import posts
from paging.stage import Stage
from throwaway import GROUP, Broker, Listener, properties

KAFKA = "kafka.private.test"
IDP = "idp.private.test"
HTTP_PORT = 19730
HTTPS_PORT = 19731
CLOSED_PORT = 19739
PASSWORD = "probe-secret"
CLIENT_SECRET = "client-secret-41f9"

PLAIN = Listener("PRIVATE", "PLAINTEXT", 19721, KAFKA)
SECURE = Listener("SECURE", "SASL_SSL", 19722, KAFKA)
LOCAL = Listener("LOCAL", "PLAINTEXT", 19723, "localhost")
TOKENS = Listener("TOKENS", "SASL_PLAINTEXT", 19724)
ASTRAY = Listener("ASTRAY", "PLAINTEXT", 19725, KAFKA, advertised_port=CLOSED_PORT)

PLAIN_LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
OAUTH = "org.apache.kafka.common.security.oauthbearer"
OAUTH_LOGIN = f"{OAUTH}.OAuthBearerLoginModule required"
BROKER = Broker(
    port=19720,
    controller_port=19729,
    listeners=[PLAIN, SECURE, LOCAL, TOKENS, ASTRAY],
    settings={
        "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": f'{PLAIN_LOGIN} user_probe="{PASSWORD}";',
        "listener.name.tokens.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.tokens.oauthbearer.sasl.jaas.config": (
            f'{OAUTH_LOGIN} unsecuredLoginStringClaim_sub="broker";'
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "server-keystore.pem",
    },
)
SECURE_CLIENT = {
    "security.protocol": SECURE.protocol,
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": "ca.pem",
    "sasl.mechanism": "PLAIN",
    "sasl.jaas.config": f'{PLAIN_LOGIN} username="probe" password="{PASSWORD}";',
}
TOKEN_CLIENT = {
    "security.protocol": TOKENS.protocol,
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.login.callback.handler.class": f"{OAUTH}.OAuthBearerLoginCallbackHandler",
    "sasl.jaas.config": f'{OAUTH_LOGIN} clientId="probe" clientSecret="{CLIENT_SECRET}"'
    ' ssl.truststore.type="PEM" ssl.truststore.location="ca.pem";',
}


def make_certificates(stage: Stage) -> None:
    """The servers' certificate has the private names, and no address."""
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "365"]
    stage.run("openssl", [*new, "-subj", "/CN=lab-ca", "-keyout", "ca.key", "-out", "ca.pem"])
    server = ["-subj", "/CN=server", "-CA", "ca.pem", "-CAkey", "ca.key"]
    server += ["-addext", f"subjectAltName=DNS:{KAFKA},DNS:{IDP}"]
    server += ["-addext", "basicConstraints=CA:FALSE"]
    stage.run("openssl", [*new, *server, "-keyout", "server.key", "-out", "server.pem"])
    parts = [(stage.folder / name).read_text() for name in ("server.key", "server.pem")]
    stage.write("server-keystore.pem", "".join(parts))


def unsigned_token(headers: Message, _form: bytes) -> tuple[int, bytes]:
    if headers["Authorization"] != f"Basic {base64_of(f'probe:{CLIENT_SECRET}')}":
        return 401, b'{"error": "invalid_client"}'
    now = int(time.time())
    parts = [{"alg": "none"}, {"sub": "probe", "iat": now, "exp": now + 600}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts]
    token = "".join(f"{part.rstrip('=')}." for part in encoded)
    return 200, json.dumps({"access_token": token, "token_type": "Bearer"}).encode()


def base64_of(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


@contextmanager
def serving(stage: Stage) -> Iterator[None]:
    """Also writes secure.properties and token.properties, for the user probe."""
    make_certificates(stage)
    stage.write("secure.properties", properties(SECURE_CLIENT))
    stage.write("token.properties", properties(TOKEN_CLIENT))
    BROKER.start(stage)
    BROKER.seed(stage, {GROUP: "probe"})
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(stage.folder / "server-keystore.pem")
    with posts.serving(HTTP_PORT, unsigned_token), posts.serving(HTTPS_PORT, unsigned_token, tls):
        yield
