"""The clients and users that Keycloak imports."""

import json

from .keys import Keys

NAME = "lab"
AUDIENCE = "kafka"
CLIENT_SECRET = "client-secret-41f9"
PASSWORD = "user-password-9b2e &=+%"  # the end needs escapes in a form
PARTNER = "https://partner.lab.test"  # issues the jwt-bearer grant's assertions; never dialled
PARTNER_SUBJECT = "partner-7"

# The keys that each client may sign with. An assertion without a key id is held against the first.
SIGNERS = {"rsa": ["rsa"], "ec": ["ec"], "two-keys": ["stranger", "rsa"]}


def service_account(client_id: str) -> str:
    return f"service-account-{client_id}"


def client(client_id: str, **fields: object) -> dict[str, object]:
    config = {"included.custom.audience": AUDIENCE, "access.token.claim": "true"}
    mapper = {"name": "audience", "protocol": "openid-connect", "config": config}
    mappers = [{**mapper, "protocolMapper": "oidc-audience-mapper"}]
    return {"clientId": client_id, "protocolMappers": mappers, **fields}


def signer(client_id: str, keys: Keys) -> dict[str, object]:
    jwks = json.dumps({"keys": [keys.jwk(name) for name in SIGNERS[client_id]]})
    return client(
        client_id,
        serviceAccountsEnabled=True,
        clientAuthenticatorType="client-jwt",
        attributes={"use.jwks.string": "true", "jwks.string": jwks},
    )


def user(name: str, **fields: object) -> dict[str, object]:
    profile = {"firstName": name, "lastName": name, "email": f"{name}@lab.test"}
    return {"username": name, "enabled": True, **profile, **fields}


def realm(keys: Keys) -> dict[str, object]:
    jwt_bearer = {
        "oauth2.jwt.authorization.grant.enabled": "true",
        "oauth2.jwt.authorization.grant.idp": "partner",
    }
    partner = {
        "issuer": PARTNER,
        "useJwksUrl": "false",
        "publicKeySignatureVerifier": keys.public_pem("issuer"),
        "jwtAuthorizationGrantEnabled": "true",
    }
    link = {"identityProvider": "partner", "userId": PARTNER_SUBJECT, "userName": "bob"}
    return {
        "realm": NAME,
        "enabled": True,
        "revokeRefreshToken": True,
        "passwordPolicy": "hashAlgorithm(pbkdf2-sha256) and hashIterations(1000)",
        "clients": [
            client(
                "confidential",
                secret=CLIENT_SECRET,
                serviceAccountsEnabled=True,
                directAccessGrantsEnabled=True,
            ),
            client("public", publicClient=True, directAccessGrantsEnabled=True),
            client("gateway", secret=CLIENT_SECRET, attributes=jwt_bearer),
            *(signer(client_id, keys) for client_id in SIGNERS),
        ],
        "identityProviders": [
            {"alias": "partner", "providerId": "jwt-authorization-grant", "config": partner}
        ],
        "users": [
            user("alice", credentials=[{"type": "password", "value": PASSWORD}]),
            user("bob", federatedIdentities=[link]),
        ],
    }
