"""One HTML page of all that a scan found. Its pictures are inline, and it links to the clips and the sources."""

import os
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

from stillwatch_host.scanning.listing import describe_time, describe_totals
from stillwatch_host.scanning.outcomes import Finding, Outcome, Verdict
from stillwatch_host.scanning.progress import clock


def write_report(path: Path, title: str, outcomes: list[Outcome]) -> None:
    sections = [
        _section(verdict, matching, path.parent)
        for verdict in Verdict
        if (matching := [outcome for outcome in outcomes if outcome.verdict is verdict])
    ]
    template = Template(Path(__file__).with_name("report.html").read_text("utf-8"))
    page = template.substitute(title=escape(title), totals=describe_totals(outcomes), sections="\n".join(sections))
    with path.open("x", encoding="utf-8", errors="replace") as file:
        file.write(page)


def _section(verdict: Verdict, outcomes: list[Outcome], base: Path) -> str:
    if verdict is Verdict.MOTION:
        body = _cards(_event_card(outcome, finding, base) for outcome in outcomes for finding in outcome.findings)
    elif verdict is Verdict.UNJUDGED:
        body = _cards(_card(outcome, outcome.picture, None, [escape(_reason(outcome))], base) for outcome in outcomes)
    elif verdict is Verdict.UNREADABLE:
        body = _list(escape(outcome.summary) for outcome in outcomes)
    else:
        body = _list(_source_link(outcome, base) for outcome in outcomes)
    return f'<section id="{verdict.name.lower()}"><h2>{verdict.value.capitalize()}</h2>\n{body}</section>'


def _event_card(outcome: Outcome, finding: Finding, base: Path) -> str:
    event = finding.event
    heading = escape(describe_time(finding) or f"At {clock(event.started)}")
    facts = [f"{event.duration:.1f} s from {clock(event.started)}", *finding.labels, *event.zones]
    lines = [f"<strong>{heading}</strong>", escape(" · ".join(facts))]
    return _card(
        outcome, finding.picture, finding.clip, lines + [_link(finding.clip, "Clip", base)] * bool(finding.clip), base
    )


def _card(outcome: Outcome, jpeg: bytes | None, clip: Path | None, lines: list[str], base: Path) -> str:
    image = f'<img alt="" src="data:image/jpeg;base64,{b64encode(jpeg).decode()}">' if jpeg else ""
    warnings = [f'<span class="warning">{escape(warning)}</span>' for warning in outcome.warnings]
    caption = "<br>".join([*lines, _source_link(outcome, base), *warnings])
    target = clip or next(iter(outcome.files), None)
    return f"<figure>{image and _link(target, image, base)}<figcaption>{caption}</figcaption></figure>"


def _reason(outcome: Outcome) -> str:
    return outcome.summary.removeprefix(f"{outcome.name}: ")


def _source_link(outcome: Outcome, base: Path) -> str:
    return _link(next(iter(outcome.files), None), escape(outcome.name), base)


def _link(path: Path | None, html: str, base: Path) -> str:
    return f'<a href="{quote(os.fsencode(os.path.relpath(path, base)))}">{html}</a>' if path else html


def _cards(cards: Iterable[str]) -> str:
    return '<div class="cards">\n' + "\n".join(cards) + "\n</div>"


def _list(items: Iterable[str]) -> str:
    return "<ul>\n" + "\n".join(f"<li>{item}</li>" for item in items) + "\n</ul>"
