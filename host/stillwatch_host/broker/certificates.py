"""The private broker's TLS certificates: a certificate authority and a server certificate."""

from collections.abc import Iterable
from datetime import UTC, datetime
from ipaddress import ip_address
from secrets import token_hex

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

# Valid for all time: a Pi has no battery-backed clock, and cameras are hard to reach for renewal.
_VALID_FROM, _VALID_UNTIL = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def make_authority() -> tuple[str, str]:
    """A certificate and its key, as PEM."""
    key, name = ec.generate_private_key(ec.SECP256R1()), _name(f"Stillwatch {token_hex(4)}")
    builder = _builder(name, key, authority=True).issuer_name(name)
    return _pem(builder.sign(key, hashes.SHA256()), key)


def make_server(authority_certificate: str, authority_key: str, hosts: Iterable[str]) -> tuple[str, str]:
    """A certificate for these names and addresses, and its key, as PEM."""
    signer = serialization.load_pem_private_key(authority_key.encode(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    builder = (
        _builder(_name("Stillwatch broker"), key, authority=False)
        .issuer_name(x509.load_pem_x509_certificate(authority_certificate.encode()).subject)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName([name for host in hosts for name in _entries(host)]), critical=False)
    )
    return _pem(builder.sign(signer, hashes.SHA256()), key)


def _builder(subject: x509.Name, key: ec.EllipticCurvePrivateKey, *, authority: bool) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _entries(host: str) -> list[x509.GeneralName]:
    """An address is listed as a name too: the TLS of microcontrollers compares only names."""
    try:
        return [x509.IPAddress(ip_address(host)), x509.DNSName(host)]
    except ValueError:
        return [x509.DNSName(host.encode("idna").decode())]


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _pem(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> tuple[str, str]:
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem).decode(), private.decode()
