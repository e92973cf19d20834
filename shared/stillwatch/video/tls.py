"""Checks a stream's TLS certificate, of which FFmpeg says only "Input/output error"."""

import re
import socket
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stillwatch.errors import SourceError

_PORTS = {"rtsps": 322, "https": 443, "rtmps": 443}
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.S)


def trust_options(url: str, name: str, certificate: Path, timeout: float | None) -> dict[str, str]:
    """FFmpeg's options for trusting a certificate. Raises SourceError if the camera shows another.

    A camera's own certificate seldom names its address, so that one is accepted under whatever name it has.
    """
    try:
        trusted = [ssl.PEM_cert_to_DER_cert(pem) for pem in _PEM.findall(certificate.read_text("latin-1"))]
        context = ssl.create_default_context(cafile=certificate)
    except (ssl.SSLError, ValueError):
        raise SourceError(f"{certificate} holds no certificate; source_certificate takes a PEM file") from None
    except OSError as error:
        raise SourceError(f"cannot read {certificate}: {error.strerror}; check source_certificate") from None
    options = {"ca_file": str(certificate), "tls_verify": "1"}
    context.check_hostname = False
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # cameras' certificates lack the extensions that it asks for
    if not (peer := _handshake(url, name, context, timeout)):
        return options
    encoded, fields = peer
    if encoded in trusted:
        names = [value for kind, value in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
        names += [value for part in fields["subject"] for kind, value in part if kind == "commonName"]
        return options | {"verifyhost": names[0]} if names else options
    context.check_hostname = True
    _handshake(url, name, context, timeout)
    return options


def check_certificate(url: str, name: str, timeout: float | None) -> None:
    """Raises SourceError if the address is one with TLS, and the system does not trust its certificate."""
    _handshake(url, name, ssl.create_default_context(), timeout)


def _handshake(url: str, name: str, context: ssl.SSLContext, timeout: float | None) -> tuple[bytes | None, Any] | None:
    """The peer's certificate, in DER and as fields. None without TLS, or after a failure that FFmpeg can name."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname:
            return None
        with (
            socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), timeout) as plain,
            context.wrap_socket(plain, server_hostname=parts.hostname) as secure,
        ):
            return secure.getpeercert(binary_form=True), secure.getpeercert()
    except ssl.SSLCertVerificationError as error:
        raise SourceError(
            f"the certificate of {name} is not trusted ({error.verify_message}); "
            "save the camera's current certificate in a file, and name that in source_certificate"
        ) from None
    except (OSError, ValueError):
        return None
