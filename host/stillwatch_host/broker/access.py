"""Mosquitto's password file and access list."""

from stillwatch.protocol.discovery import birth_topic, config_topic
from stillwatch.protocol.topics import REPLAY_PREFIX, Subtopic, Topics
from stillwatch.settings.broker import DISCOVERY_PREFIX
from stillwatch_host.broker.setup import HOST_USER, Role, Setup, hash_password


def password_file(setup: Setup) -> str:
    hashes = {name: login.password_hash for name, login in setup.logins.items()}
    return "".join(
        f"{name}:{hash}\n" for name, hash in {HOST_USER: hash_password(setup.host_password), **hashes}.items()
    )


def access_list(setup: Setup) -> str:
    lines = [f"user {HOST_USER}", "topic readwrite #"]
    for name, login in setup.logins.items():
        lines += [f"user {name}", *(f"topic {right}" for right in _rights(name, login.role, setup.prefix))]
    return "\n".join([*lines, ""])


def _rights(name: str, role: Role, prefix: str) -> list[str]:
    if role == "camera":
        return [
            f"readwrite {prefix}/{name}/#",
            f"readwrite {config_topic(Topics(prefix, name))}",
            f"read {birth_topic()}",
        ]
    reading = [f"read {prefix}/#", f"read {REPLAY_PREFIX}/#", f"read {DISCOVERY_PREFIX}/#"]
    if role == "subscriber":
        return reading
    return [*reading, f"write {Topics(prefix, '+')[Subtopic.COMMAND]}", f"write {birth_topic()}"]
