"""Turns a validation error into one line that names the setting, the cause and the fix."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from stillwatch.settings.document import KeyPath
from stillwatch.settings.other_tools import EQUIVALENTS
from stillwatch.system.text import printable

_NAME_RULE = "use up to 40 letters a to z, digits, - and _, beginning with a letter or digit"
_ADVICE = {
    "string_pattern_mismatch": _NAME_RULE,
    "bool_parsing": "write on or off",
    "bool_type": "write on or off",
    "float_parsing": "write a plain number with a decimal point and no unit, such as 0.5",
    "int_parsing": "write a whole number with no unit",
    "byte_size": "write a size such as 200 MB",
    "byte_size_unit": "write a size such as 200 MB",
    "model_type": "this is a section; put `name: value` lines under it, indented",
    "tuple_type": "write a list, in [brackets] or with a - before each item",
    "missing": "this is needed; add it",
}
_SECRET = ("broker", "source", "clip_source")  # their values are never repeated


def describe(error: ValidationError, schema: type[BaseModel]) -> tuple[KeyPath, str]:
    """Where the first problem is, and what to tell the user."""
    problems = error.errors(include_url=False)
    # A misspelt name also makes the right one look missing, and the misspelling is the better thing to report.
    problem = next((problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0])
    place = problem["loc"]
    if problem["type"] == "extra_forbidden":
        return place, printable(_unknown(place, schema))
    given = problem["input"]
    shown = isinstance(given, str | int | float) and place and place[0] not in _SECRET
    subject = f"{_dotted(place)} cannot be {printable(repr(given), 40)}" if shown else _dotted(place)
    return place, printable(f"{subject}: {_advice(problem)}".removeprefix(": "))


def _advice(problem: ErrorDetails) -> str:
    if "could not convert" in problem["msg"]:
        return _ADVICE["float_parsing"]
    if problem["type"] == "less_than_equal" and {"points", "privacy"} & set(problem["loc"]):
        return "corners are fractions of the frame from 0 to 1, not pixels"
    message = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
    for subject in ("Input", "Tuple", "String", "Value", "Dictionary"):
        message = message.replace(f"{subject} should", "it should")
    return _ADVICE.get(problem["type"], message)


def _unknown(place: KeyPath, schema: type[BaseModel]) -> str:
    *section, name = (part for part in place if isinstance(part, str))
    if ":" in name or "=" in name:  # the rest may be a password
        return "write each setting as `name: value`, with a space after the colon"
    known = list(setting_names(schema))
    siblings = {path[-1]: path for path in known if list(path[:-1]) == section}
    everywhere = {path[-1]: path for path in reversed(known)}
    note = ""
    if (equivalent := EQUIVALENTS.get(name)) and equivalent.name in everywhere:
        name, note = equivalent
    nearest = [name] if name in everywhere else get_close_matches(name, siblings) or get_close_matches(name, everywhere)
    if not nearest:
        return f"there is no setting {_dotted(place)!r}; see docs/settings.md for the list"
    path = siblings.get(nearest[0]) or everywhere[nearest[0]]
    where = "" if list(path[:-1]) == section else f", under {path[-2]}:" if path[:-1] else ", at the top level"
    return f"there is no setting {_dotted(place)!r}; did you mean {path[-1]}{where}? {note}".rstrip()


def setting_names(schema: type[BaseModel]) -> Iterator[tuple[str, ...]]:
    """The path of every setting, those inside sections and lists of sections too."""
    for name, field in schema.model_fields.items():
        yield (name,)
        for kind in (field.annotation, *get_args(field.annotation)):
            if type(kind) is type(BaseModel):
                yield from ((name, *rest) for rest in setting_names(kind))


def _dotted(place: KeyPath) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
