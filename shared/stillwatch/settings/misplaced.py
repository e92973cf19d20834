"""Finds settings that are indented under a section in which the schema alone would accept them, to no effect."""

from difflib import get_close_matches

from stillwatch.settings.document import Document, setting_name
from stillwatch.settings.problems import setting_names
from stillwatch.settings.schema import Settings

_MISSPELT = 0.85  # how like a setting's name a control's may be; no libcamera control comes near


def check_placement(document: Document) -> None:
    """Raises SettingsError."""
    homes = {path[-1]: path for path in sorted(setting_names(Settings), key=len, reverse=True)}
    controls, journal, zones = map(document.values.get, ("controls", "journal", "zones"))
    for control in controls if isinstance(controls, dict) else ():
        for name in get_close_matches(setting_name(control), homes, n=1, cutoff=_MISSPELT):
            raise document.error(("controls", control), _advice(homes[name], "is not a libcamera control"))
    if isinstance(journal, dict) and str(journal.get("clips")).lower() in ("on", "off", "true", "false", "yes", "no"):
        raise document.error(("journal", "clips"), _advice(("clips",), "under journal: is a size, not a switch"))
    for index, zone in enumerate(zones if isinstance(zones, list) else ()):
        if isinstance(zone, dict) and str(zone.get("kind")).lower() == "ignore" and zone.get("least_size"):
            place = "zones", index, "least_size"
            raise document.error(place, _advice(("least_size",), "has no effect in an ignore zone"))


def _advice(path: tuple[str, ...], problem: str) -> str:
    remedy = f"put it under {path[-2]}:" if path[:-1] else "remove the spaces before it, to put it at the top level"
    return f"{path[-1]} {problem}; {remedy}"
