"""Whatever a program sends, the answer is never a server error."""

import json
import re
from random import Random

import pytest

from tests.host.cameras import Journal

WORDS = ["", " ", "-1", "0", "1e999", "nan", "9" * 30, "nan_1", "inf_-9", "1_" + "9" * 30, "\0", "é☃", "' OR 1=1 --"]
WORDS += ["0001-01-01", "9999-12-31", "9999-12-31T23:59:59-23:00", "999999999y", "2h", "now", "true", "real", "odd"]
BODIES = [b"", b"{", b"null", b"[]", b"\xff", b"[" * 100_000, b'{"zones":' + b"[" * 400 + b"]" * 400 + b"}"]
BODIES += [b'{"least_size": NaN}', b'{"least_size": 1e999}', b'{"mark": "\\ud800"}', b'{"\\ud800": 1}']
BODIES += [b'{"least_size": "x%"}', b'{"zones": [{"name": "a", "points": [[0, 0]]}]}', b'{"starred": null}']
BODIES += [json.dumps({"zones": "x" * 200_000}).encode()]


@pytest.fixture(scope="module")
def operations(site):
    site.add_camera("odd")
    known = {"id": site.ingester.add(Journal("odd")), "name": "odd", "command": "arm", "topic": "event"}
    known |= {"object": "1", "number": "0", "which": "before", "job": "0"}
    return [
        (method, re.sub(r"\{(\w+)\}", lambda part: known[part[1]], path), operation)
        for path, methods in site.get("/api/openapi.json")["paths"].items()
        for method, operation in methods.items()
        if path != "/api/stream"
    ]


def test_odd_queries(site, operations):
    chance, statuses = Random(1), set()
    for method, path, operation in operations:
        names = [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
        queries = [{name: word} for name in names for word in chance.sample(WORDS, 6)]
        if "bins" in names:
            queries += [{"since": word, "until": chance.choice(["now", "9999-12-30"])} for word in WORDS]
        for query in queries if method == "get" else ():
            statuses.add(status := site.api.get(path, params=query).status_code)
            assert status < 500, (path, query)
    for word in WORDS:
        assert site.api.get("/api/events", params={"before": word}).status_code < 500, word
    assert {200, 422} <= statuses


def test_odd_bodies(site, operations):
    taking_bodies = [(method, path) for method, path, operation in operations if "requestBody" in operation]
    assert len(taking_bodies) == 3
    for method, path in taking_bodies:
        for body in BODIES:
            response = site.api.request(method, path, content=body, headers={"Content-Type": "application/json"})
            assert response.status_code < 500, (path, body[:50])
            assert response.is_success or isinstance(response.json()["detail"], str)
