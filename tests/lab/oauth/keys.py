"""Signing keys, made and used through OpenSSL."""

import base64
import json
import subprocess
import time
import uuid
from pathlib import Path

PASSPHRASE = "key-passphrase-7d1c"


def openssl(*arguments: str | Path, given: bytes = b"") -> bytes:
    done = subprocess.run(["openssl", *arguments], input=given, capture_output=True, check=True)
    return done.stdout


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Keys:
    """Each is NAME.key in the folder. The two that are encrypted are copies of others."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("rsa", "issuer", "stranger"):
            openssl("genpkey", "-algorithm", "RSA", "-out", self.file(name))
        curve = ["-pkeyopt", "ec_paramgen_curve:P-256"]
        openssl("genpkey", "-algorithm", "EC", *curve, "-out", self.file("ec"))
        # Kafka's client on Java 17 cannot decrypt PBES2, which is OpenSSL's default.
        for name, scheme in ("rsa", ["-v1", "PBE-SHA1-3DES"]), ("issuer", ["-v2", "aes-256-cbc"]):
            encrypt = ["pkcs8", "-topk8", *scheme, "-passout", f"pass:{PASSPHRASE}"]
            openssl(*encrypt, "-in", self.file(name), "-out", self.file(f"{name}-encrypted"))

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.key"

    def secrets(self) -> list[str]:
        """The passphrase, and a line from the private part of each key."""
        lines = [file.read_text().splitlines()[-3] for file in self.folder.glob("*.key")]
        return [PASSPHRASE, *lines]

    def public_pem(self, name: str) -> str:
        return openssl("pkey", "-in", self.file(name), "-pubout").decode()

    def jwk(self, name: str) -> dict[str, str]:
        der = openssl("pkey", "-in", self.file(name), "-pubout", "-outform", "DER")
        if name == "ec":
            point = {"x": base64url(der[-64:-32]), "y": base64url(der[-32:])}
            return {"kid": name, "use": "sig", "alg": "ES256", "kty": "EC", "crv": "P-256", **point}
        modulus = base64url(der[-261:-5])  # 2048 bits, before the five bytes of the exponent
        return {"kid": name, "use": "sig", "alg": "RS256", "kty": "RSA", "n": modulus, "e": "AQAB"}

    def assertion(self, name: str, issuer: str, subject: str, audience: str) -> str:
        """Signed with RS256. Keycloak takes it once."""
        now = int(time.time())
        claims = {"iss": issuer, "sub": subject, "aud": audience, "jti": str(uuid.uuid4())}
        parts = [{"alg": "RS256", "typ": "JWT"}, {**claims, "iat": now, "exp": now + 300}]
        signed = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        signature = openssl("dgst", "-sha256", "-sign", self.file(name), given=signed.encode())
        return f"{signed}.{base64url(signature)}"
