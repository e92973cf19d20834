"""The dashboard's password and the tokens of programs, kept as digests in the data folder."""

import hashlib
import hmac
import re
import secrets
import unicodedata
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from stillwatch.errors import SettingsError, StorageError
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch.system.files import write_atomically

MIN_PASSWORD = 8
MAX_PASSWORD = 256
_PLAIN_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is read as another


class Token(BaseModel):
    digest: str
    read_only: bool
    created: datetime


class _Stored(BaseModel):
    version: Literal[1] = 1
    salt: str = ""
    password: str = ""
    tokens: dict[str, Token] = {}


def digest_of(secret: str) -> str:
    """A fast digest, which is enough for a secret that is long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _hash_password(password: str, salt: str) -> str:
    typed = unicodedata.normalize("NFKC", password).strip()
    return hashlib.scrypt(typed.encode(), salt=salt.encode(), n=2**14, r=8, p=5, dklen=32).hex()


class Access:
    """Credentials that a command can change while the server is running."""

    def __init__(self, data: Path) -> None:
        self.folder = data
        self._path = data / "access.json"
        self._cached: tuple[tuple[int, int], _Stored] | None = None

    @classmethod
    def existing(cls, data: Path) -> Self:
        """Refuses a folder that is not there, since a password set in the wrong place would look like a reset."""
        if not data.is_dir():
            raise StorageError(f"{data} does not exist; give the --data that `stillwatch serve` uses.")
        return cls(data)

    def first_password(self) -> str | None:
        """Generate the password if there is none yet. This is the only time that it can be shown."""
        return None if self._read().password else self.reset_password()

    def reset_password(self, password: str | None = None) -> str:
        """Replace the password by this one or a generated one, which logs every browser out."""
        if password is None:
            password = "-".join("".join(secrets.choice(_PLAIN_CHARACTERS) for _ in range(4)) for _ in range(4))
        if not MIN_PASSWORD <= len(password.strip()) <= MAX_PASSWORD:
            raise SettingsError(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters; try another.")
        salt = secrets.token_hex(16)
        self._change(salt=salt, password=_hash_password(password, salt))
        return password

    def is_password(self, guess: str) -> bool:
        stored = self._read()
        return hmac.compare_digest(_hash_password(guess, stored.salt), stored.password)

    @property
    def password_id(self) -> str:
        """Changes whenever the password does."""
        return self._read().salt

    @property
    def tokens(self) -> dict[str, Token]:
        return self._read().tokens

    def add_token(self, name: str, *, read_only: bool = False) -> str:
        if not re.fullmatch(NAME_PATTERN, name):
            raise SettingsError(f"{name!r} cannot name a token; use up to 40 small letters, digits, - and _.")
        if name in self.tokens:
            raise SettingsError(f"There is already a token called {name!r}; remove it, or choose another name.")
        secret = f"sw_{secrets.token_hex(24)}"
        token = Token(digest=digest_of(secret), read_only=read_only, created=datetime.now(UTC))
        self._change(tokens=self.tokens | {name: token})
        return secret

    def remove_token(self, name: str) -> None:
        if name not in self.tokens:
            raise SettingsError(f"There is no token called {name!r}; `stillwatch token list` names them.")
        self._change(tokens={other: token for other, token in self.tokens.items() if other != name})

    def find_token(self, secret: str) -> Token | None:
        digest = digest_of(secret)
        return next((token for token in self.tokens.values() if hmac.compare_digest(token.digest, digest)), None)

    def _read(self) -> _Stored:
        try:
            stat = self._path.stat()
            stamp = stat.st_ino, stat.st_mtime_ns
            if self._cached is None or self._cached[0] != stamp:
                self._cached = stamp, _Stored.model_validate_json(self._path.read_bytes())
            return self._cached[1]
        except FileNotFoundError:
            return _Stored()
        except OSError as error:
            raise StorageError(f"Cannot read {self._path}: {error.strerror}. Run this as its owner.") from error
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("version",):
                raise StorageError(f"{self._path} was written by a newer Stillwatch; upgrade this one.") from None
            raise StorageError(f"{self._path} is damaged; delete it and run `stillwatch password`.") from None

    def _change(self, **changes: object) -> None:
        text = self._read().model_copy(update=changes).model_dump_json(indent=2) + "\n"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, text.encode())
        except OSError as error:
            raise StorageError(f"Cannot write {self._path}: {error.strerror}. Check --data.") from error
        self._cached = None
