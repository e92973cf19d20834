"""Holds docs/api.md, docs/dashboard.md and docs/security.md to the code, and runs their examples."""

import re

import pytest
from typer.testing import CliRunner

from stillwatch_host import cli
from stillwatch_host.web import pages
from stillwatch_host.web.access import rate_limit, sessions
from tests.host.test_manual import commands
from tests.host.tuning.logs import Log, visitor
from tests.rigs.manual import DOCS, code_in, examples, rows


def run(site, line, *more, typed=None):
    arguments = [*line, *more, "--data", str(site.store.folder)]
    result = CliRunner().invoke(cli.build(line[0]), arguments, typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def logged(site):
    """The ids of porch's events, oldest first."""
    site.add_camera("porch", can=["set", "disarm"])
    log = Log(site.store, "porch")
    return [log.add(visitor(), "real"), log.add(visitor(size=0.002), "false"), log.add(visitor(size=0.001))]


def test_the_routes_and_views_are_those_listed(site):
    served = {path: {*map(str.upper, methods)} for path, methods in site.get("/api/openapi.json")["paths"].items()}
    assert {code_in(route)[0]: {*methods.split(", ")} for route, methods, _ in rows("api.md", "Routes")} == served
    assert {code_in(view)[0] for view, _ in rows("dashboard.md", "Views")} == {*pages.VIEWS} - {"/", "/settings"}


def test_a_token_from_the_examples_reads_every_page(site, logged, monkeypatch, capsys):
    token, _, listing, _ = (run(site, line) for line in commands("api.md"))
    assert "read-only" in listing
    monkeypatch.setenv("TOKEN", token.strip())
    monkeypatch.setenv("no_proxy", "*")
    [program] = examples("api.md", "python")
    exec(program.replace("http://127.0.0.1:8480", site.url).replace("500", "2"), {})
    assert capsys.readouterr().out.split()[1::2] == logged[::-1]


def test_the_requests_succeed(site, logged):
    [requests] = examples("api.md", "http")
    for line in requests.replace("3f9c1be07a42-17", logged[-1]).splitlines():
        method, path, *body = line.split(" ", 2)
        response = site.api.request(method, path, content="".join(body), headers={"Content-Type": "application/json"})
        assert response.is_success, line
    assert site.store.events.get(logged[-1]).starred


def test_the_metrics_that_are_named_exist(site):
    named = set(re.findall(r"`(stillwatch_\w+)`", (DOCS / "api.md").read_text()))
    assert named
    assert named <= set(re.findall(r"# HELP (\w+)", site.api.get("/metrics").text))


def test_the_examples_of_tune_suggest_and_apply(own_site):
    own_site.add_daemon("porch", clips=False, speed=1)
    log = Log(own_site.store, "porch")
    log.add(visitor(), "real")
    log.add(visitor(size=0.01), "false")
    looked, applied = (run(own_site, line, "--broker", own_site.broker.url) for line in commands("dashboard.md"))
    assert "Nothing is changed" in looked
    assert "porch confirmed" in applied


def test_the_password_can_be_generated_or_chosen(site):
    generate, choose, _ = commands("security.md")  # tests/host/test_manual.py starts the last
    assert site.access.is_password(run(site, generate))
    run(site, choose, typed="correct horse\n" * 2)
    assert site.access.is_password("correct horse")


def test_the_stated_limits_are_the_real_ones():
    page = (DOCS / "security.md").read_text()
    assert (
        f"{rate_limit.MAX_PER_ADDRESS} wrong passwords a minute from one address, and {rate_limit.MAX_TOTAL} " in page
    )
    assert f"for {sessions.LIFETIME // 86_400} days" in page
