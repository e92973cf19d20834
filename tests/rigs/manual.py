"""Reading the manual, so that tests can check it against the code."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def rows(page, heading=None):
    """The cells of each table row that begins with code, on the whole page or under one heading."""
    text = (DOCS / page).read_text()
    if heading:
        text = text.split(f"## {heading}\n")[1].split("\n## ")[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("| `")]


def code_in(text):
    return re.findall(r"`([^`]+)`", text)
