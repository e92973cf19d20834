"""What the private broker keeps between runs: its address, its authority and its logins."""

import base64
import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from stillwatch.errors import SettingsError, StorageError
from stillwatch.settings.broker import PREFIX, BrokerSettings
from stillwatch.system.files import FolderLock, write_atomically
from stillwatch_host.addresses import Address

FORMAT_VERSION = 1
DEFAULT_ADDRESS = Address("0.0.0.0", 8483)  # clear of a system Mosquitto's 1883 and 8883
HOST_USER = "stillwatch.host"  # no camera's name has a dot
Role = Literal["camera", "subscriber", "controller"]


class Login(BaseModel):
    role: Role
    password_hash: str


class Setup(BaseModel):
    version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)
    address: Address = DEFAULT_ADDRESS
    prefix: str = PREFIX
    hosts: list[str] = []
    """Names that `pair` has handed out, which the certificate must go on covering."""
    authority: str
    authority_key: str = Field(repr=False)
    host_password: str = Field(default_factory=lambda: new_password(), repr=False)
    logins: dict[str, Login] = {}

    def pass_on_login(self, camera: str, successor: str | None) -> bool:
        """Take a camera's login away, and give its password to a successor that has none. Returns whether it did."""
        for name in camera, successor:
            if name in self.logins and (role := self.logins[name].role) != "camera":
                raise SettingsError(f"{name} is the login of a {role}, not of a camera; see `stillwatch pair`")
        login = self.logins.pop(camera, None)
        if login is None or successor is None or successor in self.logins:
            return False
        self.logins[successor] = login
        return True

    def host_settings(self) -> BrokerSettings:
        """How the recorder and the other host commands log in."""
        url = f"mqtts://{self.address.local}"
        return BrokerSettings.from_url(url, username=HOST_USER, password=self.host_password, ca=self.authority)


class SetupFile:
    def __init__(self, data: Path) -> None:
        self.folder = data.absolute() / "broker"
        self.path = self.folder / "setup.json"

    def read(self) -> Setup:
        try:
            return Setup.model_validate_json(self.path.read_bytes())
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("version",):
                raise StorageError(f"{self.path} was written by a newer Stillwatch; upgrade this one") from None
            raise StorageError(f"{self.path} is damaged; restore it, or delete it and pair the cameras again") from None

    @contextmanager
    def changing(self) -> Iterator[Setup]:
        """Load or create the setup under a folder lock, and save it on exit."""
        from stillwatch_host.broker.certificates import make_authority

        self.folder.mkdir(mode=0o700, exist_ok=True)
        with FolderLock(self.folder, wait=True):
            if self.path.exists():
                setup = self.read()
            else:
                certificate, key = make_authority()
                setup = Setup(authority=certificate, authority_key=key)
            yield setup
            self.write(self.path.name, setup.model_dump_json(indent=2))

    def write(self, name: str, text: str) -> None:
        write_atomically(self.folder / name, text.encode())


def new_password() -> str:
    """It begins with a letter, and needs no quotes in YAML or a shell."""
    return "s" + secrets.token_hex(16)


def hash_password(password: str) -> str:
    """In the form of Mosquitto's password file. Few rounds will do, as nobody can guess 128 random bits."""
    rounds, salt = 101, secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, rounds)
    return f"$7${rounds}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"
