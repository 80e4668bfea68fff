"""The clients' settings, and who each must log in as."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from .keycloak import GATEWAY_URL, ISSUER, TOKEN_URL, fresh_refresh_token, spent_refresh_token
from .keys import PASSPHRASE, Keys
from .realm import CLIENT_SECRET, PARTNER, PARTNER_SUBJECT, PASSWORD, service_account

OAUTH = "org.apache.kafka.common.security.oauthbearer"
SERVICE = service_account("confidential")
USERS = ["alice", "bob", SERVICE, *map(service_account, ["rsa", "ec", "two-keys"])]
WRONG_PASSWORD = "wrong-password-55aa"
# Every JWT starts with eyJ.
SECRETS = [CLIENT_SECRET, PASSWORD.split()[0], WRONG_PASSWORD, "eyJ"]

Settings = Mapping[str, str]
NONE: Settings = {}


@dataclass(frozen=True)
class Client:
    settings: Settings
    env: Settings = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """Reads the group that only `user` may describe.

    `client` is called just before, since assertions and refresh tokens work once.
    `refusal` is the error that Keycloak must log. `denied` means that the broker must refuse.
    """

    user: str
    client: Callable[[], Client]
    refusal: str = ""
    denied: bool = False


def prefixed(prefix: str, settings: Settings) -> dict[str, str]:
    return {f"{prefix}.{key}": value for key, value in settings.items()}


def java(handler: str, settings: Settings, options: Settings) -> Client:
    text = "".join(f' {key}="{value}"' for key, value in options.items())
    jaas = f"{OAUTH}.OAuthBearerLoginModule required{text};"
    login = {"sasl.login.callback.handler.class": handler, "sasl.jaas.config": jaas}
    return Client({**login, **settings})


def kafka(settings: Settings, **options: str) -> Client:
    settings = prefixed("sasl.oauthbearer", {"token.endpoint.url": TOKEN_URL, **settings})
    return java(f"{OAUTH}.OAuthBearerLoginCallbackHandler", settings, options)


def librdkafka(settings: Settings) -> Client:
    settings = {"method": "oidc", "token.endpoint.url": TOKEN_URL, **settings}
    return Client(prefixed("sasl.oauthbearer", settings))


def strimzi(options: Settings, variables: Settings = NONE, system: Settings = NONE) -> Client:
    """Its options may be in JAAS, in variables, or in system properties."""
    env = {f"OAUTH_{key.upper().replace('.', '_')}": value for key, value in variables.items()}
    if system:
        env["KAFKA_OPTS"] = " ".join(f"-Doauth.{key}={value}" for key, value in system.items())
    handler = "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"
    return replace(java(handler, {}, prefixed("oauth", options)), env=env)


def cases(keys: Keys) -> dict[str, Case]:
    """A name starts with the dialect of its settings."""

    def file(text: str) -> str:
        path = keys.folder / "given"
        path.write_text(text)
        return str(path)

    def signed(key: str, issuer: str, subject: str) -> dict[str, str]:
        claims = {"iss": issuer, "sub": subject, "aud": ISSUER, "jti.include": "true"}
        key_file = {"assertion.private.key.file": str(keys.file(key))}
        return {**key_file, **prefixed("assertion.claim", claims)}

    def signed_by(client_id: str, key: str) -> dict[str, str]:
        return {"client.credentials.client.id": client_id, **signed(key, client_id, client_id)}

    def from_template() -> Client:
        settings = signed_by("two-keys", "rsa")
        payload = {claim: settings.pop(f"assertion.claim.{claim}") for claim in ("sub", "aud")}
        template = json.dumps({"header": {"kid": "rsa"}, "payload": payload})
        return kafka({**settings, "assertion.template.file": file(template)})

    def assertion() -> str:
        return keys.assertion("rsa", "rsa", "rsa", ISSUER)

    def grant_file() -> dict[str, str]:
        return {"assertion.file": file(keys.assertion("issuer", PARTNER, PARTNER_SUBJECT, ISSUER))}

    def grant(key: str) -> dict[str, str]:
        return signed(key, PARTNER, PARTNER_SUBJECT)

    endpoint = {"token.endpoint.uri": TOKEN_URL}
    secret = {"client.id": "confidential", "client.secret": CLIENT_SECRET}
    confidential = {**endpoint, **secret}
    public = {**endpoint, "client.id": "public"}
    asserting = {**endpoint, "client.id": "rsa"}
    alice = {"password.grant.username": "alice", "password.grant.password": PASSWORD}
    passphrase = {"assertion.private.key.passphrase": PASSPHRASE}
    via_gateway = {"token.endpoint.url": GATEWAY_URL}
    retriever = {**via_gateway, "jwt.retriever.class": f"{OAUTH}.JwtBearerJwtRetriever"}
    grant_type = {**via_gateway, "grant.type": "urn:ietf:params:oauth:grant-type:jwt-bearer"}
    rsa = service_account("rsa")

    return {
        "kafka-secret": Case(SERVICE, lambda: kafka(prefixed("client.credentials", secret))),
        "kafka-secret-in-jaas": Case(
            SERVICE, lambda: kafka({}, clientId="confidential", clientSecret=CLIENT_SECRET)
        ),
        "librdkafka-secret": Case(SERVICE, lambda: librdkafka(secret)),
        "strimzi-secret": Case(SERVICE, lambda: strimzi(confidential)),
        "strimzi-secret-is-not-the-user": Case("alice", lambda: strimzi(confidential), denied=True),
        "strimzi-password": Case("alice", lambda: strimzi(confidential | alice)),
        "strimzi-password-public": Case("alice", lambda: strimzi(public | alice)),
        "strimzi-refresh": Case(
            "alice", lambda: strimzi(confidential | {"refresh.token": fresh_refresh_token()})
        ),
        "strimzi-refresh-location": Case(
            "alice",
            lambda: strimzi(confidential | {"refresh.token.location": file(fresh_refresh_token())}),
        ),
        "strimzi-variables": Case(SERVICE, lambda: strimzi({}, variables=confidential)),
        "strimzi-variables-password": Case("alice", lambda: strimzi(confidential, variables=alice)),
        "strimzi-system-properties": Case(SERVICE, lambda: strimzi({}, system=confidential)),
        "strimzi-variables-over-jaas": Case(
            SERVICE,
            lambda: strimzi(confidential | {"client.secret": WRONG_PASSWORD}, variables=secret),
        ),
        "strimzi-system-over-variables": Case(
            SERVICE,
            lambda: strimzi(endpoint, variables={"client.secret": WRONG_PASSWORD}, system=secret),
        ),
        "strimzi-assertion": Case(
            rsa, lambda: strimzi(asserting | {"client.assertion": assertion()})
        ),
        "strimzi-assertion-location": Case(
            rsa, lambda: strimzi(asserting | {"client.assertion.location": file(assertion())})
        ),
        "kafka-assertion-file": Case(rsa, lambda: kafka({"assertion.file": file(assertion())})),
        "kafka-assertion-rs256": Case(rsa, lambda: kafka(signed_by("rsa", "rsa"))),
        "kafka-assertion-es256": Case(
            service_account("ec"),
            lambda: kafka(signed_by("ec", "ec") | {"assertion.algorithm": "ES256"}),
        ),
        "kafka-assertion-passphrase": Case(
            rsa, lambda: kafka(signed_by("rsa", "rsa-encrypted") | passphrase)
        ),
        "kafka-assertion-template": Case(service_account("two-keys"), from_template),
        "kafka-jwt-bearer": Case("bob", lambda: kafka(retriever | grant("issuer"))),
        "kafka-jwt-bearer-file": Case("bob", lambda: kafka(retriever | grant_file())),
        "librdkafka-jwt-bearer": Case("bob", lambda: librdkafka(grant_type | grant("issuer"))),
        "librdkafka-jwt-bearer-file": Case("bob", lambda: librdkafka(grant_type | grant_file())),
        "librdkafka-jwt-bearer-passphrase": Case(
            "bob", lambda: librdkafka(grant_type | grant("issuer-encrypted") | passphrase)
        ),
        "strimzi-wrong-password": Case(
            "alice",
            lambda: strimzi(confidential | alice | {"password.grant.password": WRONG_PASSWORD}),
            refusal="invalid_user_credentials",
        ),
        "strimzi-spent-refresh": Case(
            "alice",
            lambda: strimzi(confidential | {"refresh.token": spent_refresh_token()}),
            refusal="reuse exceeded",
        ),
        "kafka-assertion-wrong-key": Case(
            rsa, lambda: kafka(signed_by("rsa", "stranger")), refusal="invalid_client_credentials"
        ),
        "kafka-jwt-bearer-wrong-key": Case(
            "bob", lambda: kafka(retriever | grant("stranger")), refusal="Invalid signature"
        ),
    }
