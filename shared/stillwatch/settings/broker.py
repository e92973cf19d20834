"""Where the MQTT broker is, and how to log in to it."""

import os
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator, model_validator

from stillwatch.errors import SettingsError
from stillwatch.settings.fields import Section
from stillwatch.settings.paths import SettingsPath, resolve_path

PREFIX = "stillwatch"
DISCOVERY_PREFIX = "homeassistant"
PASSWORD_VARIABLE = "STILLWATCH_BROKER_PASSWORD"
PEM_START = "-----BEGIN "
_PORTS = {"mqtt": 1883, "mqtts": 8883}


def _check_prefix(prefix: str) -> str:
    prefix = prefix.strip().strip("/")
    if not prefix or prefix.startswith("$") or set(prefix) & set("+#") or not prefix.isprintable():
        raise ValueError("a prefix is one or more topic levels, such as home/stillwatch, without +, # or a leading $")
    return prefix


Prefix = Annotated[str, Field(max_length=200), AfterValidator(_check_prefix)]


class BrokerSettings(Section):
    """A bare address is short for `url`. A login inside the address is moved to `username` and `password`."""

    url: str = Field("mqtt://localhost:1883", description="`mqtt://host:port`, or `mqtts://host:port` for TLS")
    username: str | None = Field(None, max_length=1000, description="The user to log in as")
    password: SecretStr | None = Field(
        None, max_length=1000, description=f"Otherwise taken from `password_file`, or else `{PASSWORD_VARIABLE}`"
    )
    password_file: SettingsPath | None = Field(None, description="A file that holds the password")
    ca: str | None = Field(None, description="The certificate to trust instead of the system's: a file, or PEM text")
    certificate: SettingsPath | None = Field(None, description="This client's certificate, if the broker wants one")
    key: SettingsPath | None = Field(None, description="Its private key, unless that is in the same file")

    @classmethod
    def from_url(cls, url: str, **others: object) -> Self:
        """For command-line flags. Raises SettingsError, which never repeats a password."""
        try:
            return cls.model_validate({"url": url, **others})
        except ValidationError as error:
            raise SettingsError(f"broker: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or _PORTS["mqtts" if self.tls else "mqtt"]

    @property
    def tls(self) -> bool:
        return self.url.startswith("mqtts:")

    def read_password(self) -> bytes | None:
        if self.password is not None:
            return self.password.get_secret_value().encode()
        if self.password_file is None:
            return os.environ.get(PASSWORD_VARIABLE, "").encode() or None
        try:
            return self.password_file.read_text("utf-8-sig").rstrip("\n").encode()
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise SettingsError(f"cannot read {self.password_file}: {cause}; check broker.password_file") from None

    @model_validator(mode="before")
    @classmethod
    def _split_login(cls, given: object) -> object:
        given = {"url": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(url := given.get("url"), str):
            return given
        # By hand, because people leave /, # and @ in a password unescaped.
        scheme, _, rest = url.strip().partition("://") if "://" in url else ("mqtt", "", url.strip())
        login, _, address = rest.rpartition("@")
        username, colon, password = login.partition(":")
        given = given | {"url": f"{scheme.lower()}://{address.rstrip('/')}"}
        if username:
            given["username"] = unquote(username)
        if colon:
            given["password"] = unquote(password)
        return given

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").encode("idna")
            valid = parts.scheme in _PORTS and host and parts.port != 0 and url == f"{parts.scheme}://{parts.netloc}"
        except ValueError:
            valid = False
        if not valid or " " in url or not url.isprintable():
            raise ValueError("write the address as mqtt://host:1883, or mqtts://host:8883 for TLS")
        return url

    @field_validator("ca")
    @classmethod
    def _locate_ca(cls, ca: str | None, info: ValidationInfo) -> str | None:
        return ca if ca is None or PEM_START in ca else str(resolve_path(Path(ca), info))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.ca or self.certificate) and not self.tls:
            raise ValueError("a certificate is given but the address is not encrypted; begin it with mqtts://")
        if self.key and not self.certificate:
            raise ValueError("key is given without certificate; add that")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password is given without username; add that")
        return self
