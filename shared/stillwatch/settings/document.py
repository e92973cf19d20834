"""Parses YAML into string values, and keeps their line numbers for errors.

YAML's implicit typing is unsafe here: it reads `off` as false, `0123` as 83 and `22:30` as 1350. So every value stays
text, and the schema decides what it means.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from stillwatch.errors import SettingsError
from stillwatch.system.text import printable
from stillwatch.system.units import KIB

MAX_FILE = 256 * KIB
MAX_VALUES = 50_000
MAX_DEPTH = 12
KeyPath = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
_NO_BREAK = "\N{NO-BREAK SPACE}".encode()
_KEY_THEN_NO_BREAK = re.compile(rb"[\w -]*:" + _NO_BREAK)
_SETTING_IN_TEXT = re.compile(r"\s[a-z_]+:", re.IGNORECASE)
_QUOTING = "put quotes around a value that begins with !, #, &, *, @, % or a bracket, or that holds ': '"


class Document:
    """Raises SettingsError. No message repeats a value, which might be a password."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[KeyPath, int] = {}
        self._count = 0
        self._content = b""
        root = self._compose()
        values = None if root is None else self._convert(root, ())
        if not isinstance(values, dict | None):
            raise self.error((), "write the settings as lines of `name: value`, with a space after the colon")
        self.values: dict[str, object] = values or {}

    def error(self, place: KeyPath, problem: str) -> SettingsError:
        while place and place not in self._lines:
            place = place[:-1]
        return self._error_at(self._lines.get(place, 1), problem)

    def remove(self, place: KeyPath) -> None:
        section: Any = self.values
        for step in place[:-1]:
            section = section[step]
        del section[place[-1]]

    def _error_at(self, line: int, problem: str) -> SettingsError:
        lines = self._content.splitlines()[:line]
        # After a colon and a no-break space, the parser reports the error on a later line.
        pasted = [
            at
            for at, text in enumerate(lines, 1)
            if _NO_BREAK in text and (at == line or _KEY_THEN_NO_BREAK.match(text))
        ]
        if pasted:
            line, problem = pasted[0], "it holds a no-break space, as text from a web page can; type its spaces again"
        elif lines and lines[-1].startswith(b"```"):
            problem = "``` is not part of the settings; remove it"
        return SettingsError(f"{self.path}, line {line}: {printable(problem)}")

    def _compose(self) -> yaml.Node | None:
        try:
            with self.path.open("rb") as file:
                self._content = content = file.read(MAX_FILE + 1)
        except OSError as error:
            raise SettingsError(
                f"cannot read {self.path}: {error.strerror}; check the path given to --config"
            ) from None
        if len(content) > MAX_FILE:
            raise SettingsError(f"{self.path} is larger than {MAX_FILE // KIB} KiB; is it the settings file?")
        try:
            self._check_syntax()
            node: yaml.Node | None = yaml.compose(content, yaml.BaseLoader)
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise self._error_at(line, "this is not plain text in UTF-8; save the file as that") from None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark if not isinstance(error, yaml.scanner.ScannerError) else None
            mark = mark or error.context_mark or error.problem_mark
            raise self._error_at(mark.line + 1 if mark else 1, _explain(error)) from None
        return node

    def _check_syntax(self) -> None:
        """Refuse what would exhaust the parser, and what it would silently cut from a password."""
        depth, previous = 0, None
        for event in yaml.parse(self._content, yaml.BaseLoader):
            line = event.start_mark.line + 1  # type: ignore[union-attr]
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._error_at(line, f"values are nested more than {MAX_DEPTH} deep")
            if getattr(event, "tag", None) or (previous == "password" and getattr(event, "anchor", None)):
                raise self._error_at(line, _QUOTING)
            previous = getattr(event, "value", "").lower()

    def _convert(self, node: yaml.Node, place: KeyPath) -> object:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._count += 1
        if self._count > MAX_VALUES or len(place) > MAX_DEPTH:  # aliases can multiply, or hold themselves
            raise self.error(place, f"there are more than {MAX_VALUES} values, or an alias holds itself")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, place)
        if node.end_mark.line > node.start_mark.line and _SETTING_IN_TEXT.search(node.value):
            raise self.error(place, "a setting below is indented so far that it is part of this value; move it left")
        if getattr(node, "style", None) is None and node.value in _NULLS:
            if place[-1:] == ("password",):
                raise self.error(place, f"the password comes out empty; {_QUOTING}")
            return None
        return node.value

    def _convert_mapping(self, node: yaml.MappingNode, place: KeyPath) -> dict[str, object]:
        values: dict[str, object] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise self._error_at(line, _QUOTING)
            name = key.value if place == ("controls",) else setting_name(key.value)
            if earlier := self._lines.get((*place, name)):
                raise self._error_at(line, f"{name} is already set on line {earlier}; keep one of the two")
            self._lines[*place, name] = line
            values[name] = self._convert(value, (*place, name))
        return values


def setting_name(key: str) -> str:
    return "_".join(key.lower().replace("-", " ").split())


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    if r"'\t'" in problem:
        return "YAML does not allow tabs; use spaces"
    if "another document" in problem:
        return "a line of --- begins a second document; remove it"
    if "quoted scalar" in (error.context or ""):
        return "a quote is not closed, or a backslash is inside double quotes; use 'single quotes'"
    if "flow" in (error.context or ""):
        return "a bracket is not closed, or a comma is missing, here or just above"
    return f"this is not valid YAML; check the indentation and the `name: value` form here and above, and {_QUOTING}"
