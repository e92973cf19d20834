"""The TLS context: trusted authorities and the client certificate."""

import ssl

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PEM_START, BrokerSettings


def tls_context(broker: BrokerSettings) -> ssl.SSLContext:
    """Always verifies the broker's certificate and name. Raises SettingsError."""
    pasted = broker.ca is not None and PEM_START in broker.ca
    try:
        context = ssl.create_default_context(cafile=None if pasted else broker.ca, cadata=broker.ca if pasted else None)
    except (OSError, TypeError, ValueError) as error:
        where = "the pasted certificate" if pasted else broker.ca
        raise SettingsError(f"cannot read {where}: {_cause(error)}; check broker.ca") from None
    # Fixed flags, because the defaults vary: Python 3.13 refuses a private authority that lacks optional extensions,
    # and earlier versions refuse the broker's own certificate as `ca`.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    if broker.certificate:
        try:
            context.load_cert_chain(broker.certificate, broker.key, password="")
        except OSError as error:
            advice = "check broker.certificate and broker.key, which must have no passphrase"
            raise SettingsError(f"cannot use {broker.certificate}: {_cause(error)}; {advice}") from None
    return context


def _cause(error: Exception) -> str | None:
    if isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
        return error.strerror
    return "it is not valid PEM"
